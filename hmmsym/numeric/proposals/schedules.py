"""At which resolutions a bound is attempted, so that a budget buys the narrowest ball.

A resolution is given by its *level*: terms or words that should matter by less than exp(−level)
are left out. The *accuracy* of a ball is −log of its radius. A schedule is told only the radius
and the cost of each attempt, and never sees the ball.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from flint import arb, ctx

from hmmsym.algebra.arrays import floats
from hmmsym.algebra.balls import nats
from hmmsym.numeric import costs
from hmmsym.numeric.proofs.chebyshev import Grid
from hmmsym.numeric.proofs.operator import Operator, OperatorFamily


class Effort(NamedTuple):
    """One attempt at a bound. The last two fields matter only to the transfer operator."""

    level: float
    seconds: float
    precise: bool = False  # whether it works in Arb, and not in doubles
    tolerance: arb = arb(0)


Attempt = Callable[[Effort], tuple[arb, float]]  # gives the radius proved, and the seconds spent


class _TreeRun(NamedTuple):
    level: float
    log_seconds: float
    accuracy: float


class TreeSchedule:
    """Rising levels for a tree of words, whose cost and error are taken to be powers of exp(level).

    `floor` is a radius below which rounding errors keep the bound from going.
    """

    def __init__(self, floor: float = 0.0) -> None:
        self._floor = floor
        self.runs: list[_TreeRun] = []  # those that were not cut short
        self.radius, self.spent = arb.pos_inf(), 0.0

    @property
    def at_floor(self) -> bool:
        return bool(self.radius <= 2 * self._floor)

    def _slopes(self) -> tuple[float, float]:
        """How fast the logarithm of the cost, and the accuracy, have been rising with the level."""
        if len(self.runs) < 2:
            return 1.0, 1.0
        before, last = self.runs[-2:]
        rise, gained = last.level - before.level, last.accuracy - before.accuracy
        cost = max((last.log_seconds - before.log_seconds) / rise, costs.LEAST_COST_SLOPE)
        accuracy = min(gained / rise, 1) if math.isfinite(gained) else 0
        return cost, max(accuracy, costs.LEAST_ACCURACY_SLOPE)

    def extrapolated(self, seconds: float) -> float:
        """The accuracy that so many seconds would buy, were there no rounding errors."""
        if not self.runs:
            return -math.inf
        (cost_slope, accuracy_slope), last = self._slopes(), self.runs[-1]
        rise = max(math.log(seconds) - last.log_seconds, 0) / cost_slope
        return last.accuracy + accuracy_slope * rise

    def forecast(self, seconds: float) -> float:
        """The accuracy that so many seconds should buy."""
        best = -math.log(self._floor) if self._floor else math.inf
        return max(min(self.extrapolated(seconds), best), nats(self.radius))

    def _next_level(self, wanted: float, seconds: float) -> float | None:
        """The level of the next run, or None if the budget buys no run that is worth making.

        It is the level that should give the accuracy `wanted`, if that is near enough for the
        slopes to be trusted. Otherwise one more run comes first, which is cheap beside that one.
        """
        if not self.runs:
            return costs.FIRST_TREE_LEVEL
        (cost_slope, accuracy_slope), last = self._slopes(), self.runs[-1]
        room = math.log(costs.PLANNED_SHARE * seconds) - last.log_seconds
        if room < math.log(costs.LEAST_GROWTH) or last.level > costs.highest_tree_level(wanted):
            return None
        needed = costs.TREE_MARGIN * (wanted - last.accuracy) / accuracy_slope + costs.TREE_EXTRA
        final, trusted = min(room / cost_slope, needed), math.log(costs.TRUSTED_GROWTH) / cost_slope
        step = min(trusted, max(costs.LEVEL_STEP, last.level / 2))
        if final > costs.STEP_STRETCH * step:
            return last.level + min(step, max(final - trusted, step / 3))
        return last.level + final

    def _run(self, attempt: Attempt, level: float, seconds: float) -> float:
        """Make one attempt, record it, and return the seconds that it took."""
        radius, spent = attempt(Effort(level, seconds))
        self.radius, self.spent = min(self.radius, radius), self.spent + spent
        if spent < seconds:
            self.runs.append(_TreeRun(level, math.log(spent), nats(radius)))
        return spent

    def refine(self, attempt: Attempt, tolerance: arb, seconds: float) -> None:
        """Make attempts until the tolerance is met, or the next would pass the budget.

        A long step that is cut short with nothing to show is followed by a shorter one.
        """
        wanted = nats(tolerance.max(arb(self._floor)))
        while seconds > 0 and (before := nats(self.radius)) < wanted:
            if not (level := self._next_level(wanted, seconds)):
                return
            spent = self._run(attempt, level, costs.OVERRUN * seconds)
            if spent > seconds and self.runs and nats(self.radius) == before:
                last = self.runs[-1]
                if math.log(seconds) - last.log_seconds > math.log(costs.TRUSTED_GROWTH) / 2:
                    shorter = last.level + costs.RETREAT * (level - last.level)
                    self._run(attempt, shorter, seconds / 2)
            seconds -= spent


def pass_seconds(operator: Operator, grid: Grid) -> float:
    """The cost of applying the operator at every point of a grid."""
    symbols, states, _ = operator.source.shape
    terms = costs.operator_terms(operator.space.grid.counts)
    bits = operator.bits if operator.precise else None
    return costs.operator_pass(grid.size, terms, len(grid.counts), symbols, states, bits)


def operator_seconds(operator: Operator) -> float:
    """The cost of a solve on the operator's own grid, and of a certificate on a finer one."""
    symbols, states, _ = operator.source.shape
    grid, bits = operator.space.grid, operator.bits if operator.precise else None
    terms = costs.operator_terms(grid.counts)
    passes = 1 + costs.CERTIFICATE_GRID ** len(grid.counts)
    if operator.lift is floats:  # an estimate in plain doubles, which has no certificate
        passes = costs.PLAIN_PASS
    solve = costs.operator_solve(grid.size, terms, symbols, states, bits)
    return solve + passes * pass_seconds(operator, grid)


def affordable(
    family: OperatorFamily, level: float, seconds: float, doubles: float
) -> Operator | None:
    """The operator at this level, or at the highest below it that the budget buys, if any.

    It works in doubles up to the level `doubles`, and in Arb past that.
    """
    while level >= costs.LOWEST_OPERATOR_LEVEL:
        if operator_seconds(operator := family.at(level, precise=level > doubles)) <= seconds:
            return operator
        level = math.floor(level * costs.LEVEL_RETREAT)
    return None


class OperatorSchedule:
    """Rising levels for the transfer operator, whose accuracy rises about as its level does."""

    def __init__(self, family: OperatorFamily) -> None:
        self._family = family
        self._doubles = costs.accuracy_of_doubles(family.dimension)
        self.radius = arb.pos_inf()
        self._level = 0.0  # the highest that has been tried

    def forecast(self, seconds: float) -> float:
        """The accuracy that so many seconds should buy."""
        accuracy = 0 if self._level and not self.radius.is_finite() else nats(self.radius)
        if (operator := affordable(self._family, ctx.prec, seconds, self._doubles)) is None:
            return accuracy
        if not self._level:
            return operator.space.level - costs.LOWEST_OPERATOR_LEVEL
        return accuracy + costs.ACCURACY_PER_LEVEL * max(operator.space.level - self._level, 0)

    def refine(self, attempt: Attempt, tolerance: arb, seconds: float) -> None:
        """Raise the level until an attempt meets the tolerance, stalls or costs too much."""
        wanted, doubles = nats(tolerance), self._doubles
        level = max(costs.first_operator_level(wanted, self._family.dimension), self._level + 2)
        if wanted < doubles - 2:  # a sticky model needs a level well above its accuracy
            doubles *= costs.STICKY_LEVELS
        while not self.radius <= tolerance:
            operator = affordable(self._family, level, seconds, doubles)
            if operator is None or operator.space.level <= self._level:
                return
            self._level = tried = operator.space.level
            aim = tolerance if tried >= level else arb(-tried).exp()
            radius, _ = attempt(Effort(tried, seconds, operator.precise, aim))
            if not costs.FAIR_PROGRESS * radius < self.radius:
                doubles = self._doubles
            if radius < self.radius:
                self.radius = radius
            elif operator.precise and (self.radius.is_finite() or tried > 2 * wanted):
                return  # it has stalled, and rounding is not to blame
            if tried < level:  # the budget buys no more
                return
            level = costs.next_operator_level(tried, nats(radius), wanted)
