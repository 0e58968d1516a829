"""Holding a series against the quantity itself: at a point, and near its point of expansion."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from flint import arb, arb_poly, fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.balls import decimal_places
from hmmsym.algebra.precision import working_precision
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, rates
from hmmsym.numeric.estimates import conditional
from hmmsym.numeric.outcome import UNKNOWN, Goal, Outcome
from hmmsym.runtime.errors import HmmsymError, HypothesisError
from hmmsym.typeset.decimals import magnitude

RateAt = Callable[[fmpq, Goal], arb]  # the rate at a distance from the point of a series
_FAR_NEARER = 4  # times, for a candidate to displace an earlier one


def value(quantity: Quantity, n: int | None, goal: Goal) -> Outcome:
    """The rate, or with n the value for symbol n given those before it."""
    if infinite := quantity.infinite():
        raise HypothesisError(f"at this point {infinite.reason}, so the rate is infinite")
    if n is None:
        return rates.rate(quantity, goal, None, 0)
    if conditional.is_quick(quantity, n):
        goal = replace(goal, insists=True)
    return conditional.values(quantity, n, goal, 0)[-1]


def nearest(
    true_value: Callable[[Goal], Outcome], candidates: Mapping[str, arb], order: int
) -> tuple[str, Outcome, Goal]:
    """The candidate that is nearest to the truth, with its distance as its error, and its digits.

    The truth is made finer for as long as that is quick and its own error dominates.
    """
    goal = Goal()
    while True:
        truth = true_value(goal)
        with working_precision(goal.places + 10):
            distances = {
                name: abs(guess - truth.ball).upper() for name, guess in candidates.items()
            }
            near = _FAR_NEARER * min(distances.values())
            name = next(name for name, distance in distances.items() if distance <= near)
            unsure = distances[name] < 4 * truth.ball.rad()
            can_refine = truth.ball.rad() <= goal.tolerance and goal.places < 20 + 2 * order
            if not (unsure and can_refine):
                ball = candidates[name].mid() + arb(0, distances[name])
                return name, Outcome.derived(ball, truth), Goal(max(goal.places, 1))
        goal = goal.finer(goal.places)


class Agreement(NamedTuple):
    """What certified rates near its point say of a series.

    `allowance[j]` is the least error in coefficient j that they cannot rule out. If the series does
    not agree with them, it is the error in coefficient j that would account for that.
    """

    agrees: bool
    allowance: list[arb]
    decades: tuple[int, int]  # the variable was from 10 to the minus one of these to the other


def extremity(quantity: Quantity, variable: str) -> int:
    """The decades between 1 and the most extreme low coefficient of a numeric family's entries."""
    entries = (value for model in quantity.processes for value in model.values())
    terms = (c for value in entries for c in taylor.expand(value, variable, 1))
    return max(abs(magnitude(c)) for c in terms if isinstance(c, fmpq) and c)


def certified_rates(quantity: Quantity, variable: str) -> RateAt:
    """The rate at each value, or UNKNOWN where there is no model or no certificate."""

    def at(x: fmpq, goal: Goal) -> arb:
        with suppress(HmmsymError, ZeroDivisionError):
            there = quantity.substituted({variable: x})
            if is_valid(there) and not there.infinite():
                return rates.certified(there, goal)
        return UNKNOWN

    return at


def is_valid(quantity: Quantity) -> bool:
    """Whether no entry of some models in numbers is negative."""
    return all(fmpq(value) >= 0 for p in quantity.processes for value in p.values())  # type: ignore[arg-type]


def first_decade(quantity: Quantity, variable: str, series: Sequence[Sequence[arb]]) -> int:
    """About where a series starts to hold: its radius, by its growth and by the models' entries."""
    sizes = (sum(map(abs, weights), arb(0)) for weights in series)
    growth = max((-decimal_places(size) / k for k, size in enumerate(sizes) if k), default=0)
    return math.ceil(max(growth, extremity(quantity, variable), 0))


def judged(
    truth_at: RateAt,
    series: Sequence[Sequence[arb]],
    seconds: float,
    onset: int,
    log_power: int = 0,
) -> Agreement:
    """Hold a series, as the weights of the powers of log ε, against true values at small ε.

    If the series is right to order k, its remainder over ε^k falls as ε does, from where ε
    outweighs the `log_power` of log ε that it may hold. If a coefficient is wrong, that quotient
    levels off or grows. So ε is lowered, from `onset` decades below 1, until the quotient is lost
    in the errors or has been seen to fall. Nothing here shares a recursion with a series' engine.
    """
    order = len(series) - 1
    stride = math.ceil(costs.JUDGED_DECADES / (order + 1))
    first = max(onset + stride, math.ceil(log_power / 2))
    agrees, allowance, earlier = True, [arb.pos_inf()] * len(series), arb.pos_inf()
    for count, decade in enumerate(range(first, first + stride * costs.JUDGED_POINTS, stride), 1):
        x, places = fmpq(1, 10) ** decade, decade * (order + 1) + 2
        with working_precision(places + 10):
            terms = (
                arb_poly(list(weights))(arb(x).log()) * x**k for k, weights in enumerate(series)
            )
            total = sum(terms, arb(0))
            places = int(min(places, decimal_places(total.rad()) + 1))
            truth = truth_at(x, Goal(max(places, 1), quick=seconds))
            residual = abs(truth - total.mid() + arb(0, costs.JUDGED_ERRORS * total.rad()))
            if not residual.is_finite():
                break
            bounds = [residual.upper() / x**k for k in range(order + 1)]
            # A polynomial in log ε can be small by chance at one point, and so rise to the next.
            usual = x * abs(arb(x).log()) ** log_power * sum(map(abs, series[-1]), arb(0))
            level = (costs.LEVEL_QUOTIENT * earlier).max(usual if log_power else arb(0))
            if residual.lower() / x**order > level:
                agrees, allowance = False, bounds
            elif agrees or bounds[-1] < costs.LEVEL_QUOTIENT * earlier:
                agrees, allowance = True, list(map(arb.min, allowance, bounds))
            earlier = bounds[-1]
        if not residual > 0 or (agrees and count >= costs.FEWEST_JUDGED_POINTS):
            break
    return Agreement(agrees, allowance, (first, decade))


def held(
    quantity: Quantity, variable: str, estimates: list[tuple[Outcome, Outcome]]
) -> list[tuple[Outcome, Outcome]]:
    """Estimates of a_k and b_k, with errors that cover any disagreement with certified rates."""
    balls = [(a.ball, b.ball) for a, b in estimates]
    judgement = judged(
        certified_rates(quantity, variable),
        balls,
        costs.JUDGE_SECONDS,
        first_decade(quantity, variable, balls),
    )
    if judgement.agrees:
        return estimates
    return [
        (replace(a, ball=a.ball + arb(0, 2 * allowed.upper())), b)
        for (a, b), allowed in zip(estimates, judgement.allowance)
    ]
