"""Checks of a series on the definition of D_N: by exact enumeration, and in mpmath.

The second shares no arithmetic with the engines.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from flint import fmpq

from hmmsym.algebra import reals
from hmmsym.algebra.functions import substitute
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import Scalar
from hmmsym.algebra.relations import decided_equal
from hmmsym.answers.real_entries import rounded
from hmmsym.model import real_entries
from hmmsym.model.parameters import Parametric
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import reference
from hmmsym.numeric.outcome import Goal
from hmmsym.results.checks import Trial
from hmmsym.series import enumeration, finite_memory, settling
from hmmsym.series.point import Point
from hmmsym.series.settling import Proof

_STEPS = 30, 45  # the variable is tried at about 10 to the minus these
_WORDS = 1100  # that a verification enumerates, or a quarter as many for each symbolic parameter
_ROUNDING = Goal(60)  # for which real constants are rounded, with twice its digits
_ORDERS = 30  # of one D_N


def generic_values(quantity: Parametric, variable: str) -> dict[str, Scalar]:
    """Arbitrary small numbers for the other parameters."""
    others = [name for name in reals.free(quantity.parameters) if name != variable]
    return {name: fmpq(1009 + 331 * i**2 % 1013, 7919) for i, name in enumerate(others)}


def in_numbers(quantity: Quantity, variable: str) -> Quantity:
    """The quantity at the `generic_values`, with any real constants rounded far down."""
    at = partial(real_entries.substituted, settings=generic_values(quantity, variable))
    return rounded(quantity.mapped(at), variable, _ROUNDING)


def _real(mp: Any, value: Scalar) -> Any:
    number = reals.approximate(value, mp.prec)
    return mp.mpf(int(number.p)) / int(number.q)


def _conditional_cost(mp: Any, p: Process, q: Process, point: Mapping[str, Scalar], n: int) -> Any:
    """−Σ P(w) log Q(w_n | w_1..w_{n−1})."""

    def numbers(values: Sequence[Scalar]) -> list[Any]:
        return [_real(mp, substitute(value, point)) for value in values]

    columns = [[[numbers(column) for column in matrix.T] for matrix in model.G] for model in (p, q)]

    def below(forward: list[Any], remaining: int) -> Any:
        total = mp.zero
        for y in range(p.alphabet_size):
            a, b = (
                [mp.fdot(vector, c) for c in model[y]] for vector, model in zip(forward, columns)
            )
            if any(a) and remaining > 1:
                total += below([a, b], remaining - 1)
            elif any(a):
                total -= sum(a) * mp.log(abs(sum(b) / sum(forward[1])))
        return total

    return below([numbers(list(p.initial)), numbers(list(q.initial))], n)


def remainder_order(
    quantity: Quantity, variable: str, series: Sequence[LogLinear], n: int
) -> float:
    """The power at which D_n minus the series vanishes, measured between two tiny values.

    Other parameters get arbitrary values: the identity is algebraic, and holds with log|·| at any.
    """
    import mpmath

    others = generic_values(quantity, variable)
    offset = 4 * reference.extremity(in_numbers(quantity, variable), variable)
    mp = mpmath.mp.clone()
    mp.dps = (_STEPS[1] + offset) * (len(series) + 1) + 60

    def number(value: LogLinear, point: Mapping[str, Scalar]) -> Any:
        logs = ((substitute(a, point), substitute(weight, point)) for a, weight in value.logs)
        rational = _real(mp, substitute(value.rational, point))
        return rational + sum(_real(mp, weight) * mp.log(abs(_real(mp, a))) for a, weight in logs)

    remainders = []
    for step in _STEPS:
        tiny = fmpq(1, 10) ** (step + offset)
        point = others | {variable: tiny}
        total = sum(sign * _conditional_cost(mp, p, q, point, n) for sign, p, q in quantity)
        coefficients = [number(value, point) for value in series]
        remainders.append(abs(total - mp.polyval(coefficients[::-1], _real(mp, tiny))))
    if remainders[1] < mp.mpf(10) ** (30 - mp.dps):
        return math.inf
    return float(mp.log10(remainders[0] / remainders[1])) / (_STEPS[1] - _STEPS[0])


def at_length(
    quantity: Quantity, variable: str, series: Sequence[LogLinear], n: int, where: str = ""
) -> list[Trial]:
    """Both checks of coefficients, with log(variable) in them, against D_n."""
    order = len(series) - 1
    (tally,) = enumeration.conditional_series(quantity, variable, order, n, n)
    truth, _ = Point((variable,)).restored(tally.coefficients([]))
    wrong = next(
        (k for k, (a, b) in enumerate(zip(series, truth)) if not decided_equal(a, b)), None
    )
    verdict = (
        f"orders 0 to {order} equal those" if wrong is None else f"order {wrong} differs from that"
    )
    slope = remainder_order(quantity, variable, series, n)
    power = f"({variable})" if " " in variable else variable
    shrinks = (
        "is 0 to working precision" if math.isinf(slope) else f"shrinks like {power}^{slope:.2f}"
    )
    needs = f"at N = {n}, the remainder past order {order} {shrinks}, and needs power {order + 1}"
    return [
        Trial(
            "exact enumeration",
            wrong is None,
            order,
            f"{verdict} of the definition at N = {n}{where}",
        ),
        Trial("mpmath", slope > order + 0.9, order, f"{needs}{where}"),
    ]


def of_series(
    quantity: Quantity, variable: str, series: Sequence[LogLinear], n: int | None
) -> list[Trial]:
    """The trials of the orders that have settled at a length whose words are few, if any have."""
    longest = settling.longest_words(quantity, _WORDS / 4 ** (len(quantity.parameters) - 1))
    starts_stationary = all(source.starts_stationary for source in quantity.sources)
    if n is not None and (n <= longest or not starts_stationary):
        return at_length(quantity, variable, series[: _ORDERS + 1], n)
    steady, where = (
        settling.stationary(quantity),
        "" if starts_stationary else ", from a stationary start",
    )
    top = min(len(series) - 1, longest, _ORDERS)
    if settling.proof(steady, variable) is not Proof.FIXED_POINT:
        lengths = [settling.horizon(steady, variable, k) for k in range(top + 1)]
        longest = max(longest, lengths[0])
    elif all(finite_memory.settled_length(term, variable, 0) for term in steady):
        # One symbol more than the engine takes, so that its claim to have settled is tested too.
        lengths = [
            1 + max(finite_memory.settled_length(term, variable, k) or 0 for term in steady)
            for k in range(top + 1)
        ]
    else:
        firsts = settling.by_fixed_point(steady, variable, min(top, longest // 2), 2 * longest)
        lengths = [max(found) for found in firsts if found]
    usable = [k for k in range(len(lengths)) if max(lengths[: k + 1]) <= longest]
    if not usable:
        return [] if n is None else at_length(quantity, variable, series[: _ORDERS + 1], n)
    return at_length(
        steady, variable, series[: usable[-1] + 1], max(lengths[: usable[-1] + 1]), where
    )
