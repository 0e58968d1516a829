"""Errors from comparing one computation at several resolutions. They are measured, not proved.

Two runs that agree prove nothing if both are blind to the same part of the past. So the operator
is compared only at degrees that can hold every value asked for. A run on contexts reports, for each
value, how much the past that it left out could still matter, and an error stays large until that
has been seen to fall.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, each
from hmmsym.numeric import costs
from hmmsym.numeric.outcome import Method, Outcome
from hmmsym.numeric.proofs.operator import Operator, OperatorFamily
from hmmsym.numeric.proposals import schedules

# A run on contexts is compared with one that is so many times smaller, or has so much wider a gap.
_SMALLER, _WIDER = 4, 30
_STALLED = 1.2  # a gap that fell by a smaller factor than this counts in full
_SCOPE = 1000  # an error is never taken to be further than this factor from its gap


def by_operator(
    family: OperatorFamily | None,
    compute: Callable[[Operator], Array],
    tolerance: arb,
    seconds: float,
    degree: int = 0,
    precise: bool = True,
) -> Array | None:
    """The balls that `compute` gives, each widened by its changes from coarser levels.

    Every level has the polynomials of `degree`. Each step adds a degree along every coordinate,
    and since a change can be small by chance or by symmetry, the one before it counts too, scaled
    by the fall that the step should bring. None means that the budget buys too few levels.
    """
    if family is None:
        return None
    slope = max(family.at(0, precise).space.slopes, default=0)
    step, least = max(slope, costs.LEVEL_STEP), max(slope * (degree - 0.5), 0)
    wanted = max(costs.COMPARED_LEVEL * balls.nats(tolerance), least + step)
    doubles = 0 if precise else np.inf
    if schedules.operator_seconds(family.at(wanted + step, precise)) > seconds:
        seconds = min(seconds, costs.BEST_EFFORT_SECONDS)
    top = schedules.affordable(family, costs.highest_compared_level(wanted), seconds, doubles)
    if top is None or top.space.level < least + 2 * step:
        return None
    highest = top.space.level
    levels = [min(wanted, max(highest / costs.COMPARED_RISE**2, least + step), highest - step)]
    levels.insert(0, levels[0] - step)
    runs = [compute(family.at(level, precise)) for level in levels]
    while True:
        levels.append(min(max(levels[-1] * costs.COMPARED_RISE, levels[-1] + step), highest))
        runs.append(compute(family.at(levels[-1], precise)))
        first, second, last = (each(arb.mid, run) for run in runs[-3:])
        fall = np.exp(costs.COMPARED_FALL * (levels[-3] - levels[-2]))
        changes = np.maximum(abs(last - second), abs(second - first) * fall)
        if balls.largest(changes) <= tolerance or levels[-1] + step > highest:
            return np.asarray(runs[-1] + each(lambda change: arb(0, change.upper()), changes))


class ContextRun(NamedTuple):
    """Values that were computed from a finite memory of the past, in `size` contexts."""

    size: int
    values: Array
    gaps: Array  # for each value, a measure of what the past before the contexts can change
    rounding: Array  # for each value, its rounding error


def _error(runs: Sequence[ContextRun], k: int) -> float:
    """The error of value k in the last run, which is taken to be in proportion to its gap.

    Two much coarser runs are chosen. The constant is the largest that the change from any run since
    the coarser of them gives, so that changes that are small by chance do no harm.
    """
    gap, chosen = float(runs[-1].gaps[k]), [runs[-1]]
    for run in reversed(runs):
        if _SMALLER * run.size <= chosen[-1].size or run.gaps[k] > _WIDER * chosen[-1].gaps[k]:
            chosen.append(run)
    if len(chosen) < 3 or not gap:
        return _SCOPE * gap
    middle, recent = chosen[1].gaps[k], (run for run in runs if run.size >= chosen[2].size)
    change = max(
        abs(run.values[k] - runs[-1].values[k]) * max(middle, gap) / max(run.gaps[k], middle, gap)
        for run in recent
    )
    error = change * max(1, 2 * gap / max(middle - gap, gap / _SCOPE))
    return float(np.clip(error, gap if middle < _STALLED * gap else gap / _SCOPE, _SCOPE * gap))


def by_contexts(runs: Iterable[ContextRun], tolerance: arb) -> Array | None:
    """The values of the first run that meets the tolerance, or of the last, with errors as radii.

    None means that there was no run, or that the doubles overflowed.
    """
    seen: list[ContextRun] = []
    for run in runs:
        seen.append(run)
        errors = np.array([_error(seen, k) for k in range(len(run.values))]) + run.rounding
        if (errors <= np.maximum(float(tolerance), 2 * run.rounding)).all():
            break
    if not seen or not np.isfinite(run.values + errors).all():
        return None
    return np.array([arb(float(value), float(error)) for value, error in zip(run.values, errors)])


def _sharper(a: Outcome, b: Outcome) -> Outcome:
    """The estimate with the smaller error, widened to cover the other if the two disagree."""
    best = min(a, b, key=lambda outcome: outcome.ball.rad())
    distance = abs(a.ball.mid() - b.ball.mid())
    if distance > 6 * (a.ball.rad() + b.ball.rad()):
        return Outcome.derived(best.ball + arb(0, distance.upper()), best)
    return best


def operator_then_contexts(
    operator: Array | None, runs: Iterable[ContextRun], tolerance: arb
) -> list[Outcome] | None:
    """The operator's values if they are sharp. Otherwise each is the sharper of the two methods'.

    `operator` is from `by_operator`. None means that neither method gave values.
    """

    def outcomes(found: Array | None, method: Method) -> list[Outcome] | None:
        return None if found is None else [Outcome.estimated(ball, method) for ball in found]

    first, sharp = outcomes(operator, Method.OPERATOR_TWICE), tolerance.max(arb(costs.COARSE))
    if first and all(outcome.ball.rad() <= sharp for outcome in first):
        return first
    second = outcomes(by_contexts(runs, tolerance), Method.WORDS_TWICE)
    return list(map(_sharper, first, second)) if first and second else first or second
