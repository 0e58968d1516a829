"""Holding a series against the quantity itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from flint import arb, fmpq

from hmmsym.algebra.balls import decimal_places
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, rates
from hmmsym.numeric.estimates import conditional
from hmmsym.numeric.outcome import Certainty, Goal, Outcome
from hmmsym.runtime.errors import HypothesisError, LimitError

_FAR_NEARER = 4  # times, for a candidate to displace an earlier one


def value(quantity: Quantity, n: int | None, goal: Goal) -> Outcome:
    """The rate, or with n the value for symbol n given those before it."""
    if quantity.infinite():
        raise HypothesisError(
            "at this point P can emit a word that Q cannot, so the rate is infinite"
        )
    if n is None:
        return rates.rate(quantity, goal, None, 0)
    if conditional.is_quick(quantity, n):
        goal = replace(goal, insists=True)
    return conditional.values(quantity, n, goal, 0)[-1]


def nearest(
    quantity: Quantity, n: int | None, candidates: Mapping[str, arb], order: int
) -> tuple[str, Outcome, Goal]:
    """The candidate that is nearest to the truth, with its distance as its error, and its digits.

    The truth is made finer for as long as that is quick and its own error dominates.
    """
    goal = Goal()
    while True:
        truth = value(quantity, n, goal)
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


def remainders(
    quantity: Quantity, variable: str, series: Sequence[LogLinear], decades: int
) -> tuple[bool, int] | None:
    """Whether a series' remainder shrinks as it must, and through which order that was decided.

    The variable is 10^−decades, and then a thousandth of that. Past order k, the remainder over ε^k
    must fall by far, as it cannot if a coefficient up to k is wrong. k is the highest order at
    which quick certified rates are sharp enough to tell. None means that they are at no order.
    """
    scales = decades, decades + 3
    points = [fmpq(1, 10) ** scale for scale in scales]
    truths = []
    order = len(series) - 1
    for point, scale in zip(points, scales):
        goal = Goal(scale * (order + 1) + 2, quick=2 * costs.QUICK_SECONDS)
        try:
            truth = value(quantity.substituted({variable: point}), None, goal)
        except (HypothesisError, LimitError):
            return None
        if truth.certainty is Certainty.ESTIMATE:
            return None
        truths.append(truth.ball)
        order = int(min(order, (decimal_places(truth.ball.rad()) - 1) / scale - 1 + 1e-9))
    if order < 0:
        return None
    with working_precision((decades + 3) * (order + 2) + 10) as bits:

        def scaled_remainder(truth: arb, x: fmpq) -> arb:
            coefficients = (c.substitute({variable: x}).ball(bits) for c in series[: order + 1])
            partial_sum = sum(c * x**k for k, c in enumerate(coefficients))
            return abs(truth - partial_sum) / x**order

        far, near = map(scaled_remainder, truths, points)
        return bool(near.lower() <= far.upper() / 50), order
