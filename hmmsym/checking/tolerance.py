"""Holding a claim with rounded decimals against a series, which may itself be an estimate.

Each decimal in turn is moved to both ends of its interval, and the claim is expanded again. The
moves add up to the range of each claimed number, exactly so where it is linear in the decimals. The
true number must lie in that range, for each power of ε and of log ε. With parameters it must do so
at seeded values of them, both tiny and huge ones, at which single terms stand out.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from flint import arb, fmpq

from hmmsym.algebra import branches, log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ZERO, parameter
from hmmsym.algebra.reals import Hidden
from hmmsym.algebra.signs import Signs
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking.expressions import Claim
from hmmsym.results.decimal_series import weights_of
from hmmsym.results.rates import Estimate
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import decimals

_DEVIATIONS = 3  # errors by which an estimate may miss
_GUARD_BITS = 100  # of the working precision, which rounding errors may spoil
_SCALES = fmpq(1), fmpq(1), fmpq(1), fmpq(1, 10**6), fmpq(10**6)  # of the parameters' values


class TrueNumber(NamedTuple):
    value: fmpq
    error: fmpq = ZERO


class Miss(NamedTuple):
    """An order at which a claim is not confirmed. It `is_wrong` unless the truth is too rough."""

    order: int
    is_wrong: bool


def _weights(value: ExactValue, variable: str, point: Mapping[str, fmpq], bits: int) -> list[fmpq]:
    """The weight of each power of log ε from 0, to so many bits, at values of parameters."""
    weights = log_polynomials.by_powers(value, parameter(variable))
    return [decimals.rational(weight.substitute(point).ball(bits)) for weight in weights]


def _estimated(series: DecimalSeries, k: int, bits: int) -> list[TrueNumber]:
    """The weight of each power of log ε in a decimal coefficient, in nats."""
    question = series.question
    with working_bits(bits):
        nats = decimals.rational(
            1 / question.subject.unit.ball(arb(1), question.statistic.dimension)
        )
    return [
        TrueNumber(
            part.digits.value * nats * series.point.side**k,
            part.digits.error * nats * (_DEVIATIONS if isinstance(part, Estimate) else 1),
        )
        for part in weights_of(series.terms[k])
        if part.digits
    ]


def points(
    series: Series | DecimalSeries, claimed: Sequence[Hidden], region: Signs
) -> list[Mapping[str, fmpq]]:
    """Seeded values for the parameters that a coefficient of the series may hold.

    Any values will do for analytic functions. If the models or the `claimed` functions have
    branches, the values are in the `region` where the models are valid, on each branch.
    """
    subject, rng = series.question.subject, random.Random(0)
    names = [name for name in subject.parameters if name != series.point.variable]
    if not names:
        return [{}]
    if not branches.has_branches(hidden := [*subject.hidden, *claimed]):
        return [
            {n: scale * fmpq(rng.randrange(1, 10007), 10007) for n in names} for scale in _SCALES
        ]
    if not (valid := list(branches.points([*names, *hidden], region.facts))):
        raise InputError("no values were found at which the models are valid: set the parameters")
    return [{name: point[name] for name in names} for point in valid]


def _range(middle: fmpq, ends: Sequence[fmpq]) -> tuple[fmpq, fmpq]:
    """The least and greatest value of a number, from its values at both ends of each decimal."""
    moves = [(fmpq(), a - middle, b - middle) for a, b in zip(ends[::2], ends[1::2])]
    return middle + sum(min(move) for move in moves), middle + sum(max(move) for move in moves)


def _misses(
    true: Sequence[TrueNumber], claimed: Sequence[Sequence[fmpq]], least: int, bits: int
) -> Iterator[bool]:
    """For each power of log ε from `least` at which a claim is not confirmed, whether it is wrong.

    `claimed` has the weights of the powers as typed, and then at both ends of each decimal.
    """
    for power in range(least, max(map(len, [true, *claimed]))):
        value, error = true[power] if power < len(true) else TrueNumber(ZERO)
        middle, *ends = (weights[power] if power < len(weights) else ZERO for weights in claimed)
        low, high = _range(middle, ends)
        slack = error + (1 + abs(value)) * fmpq(1, 2) ** (bits - _GUARD_BITS)
        if not low - slack <= value <= high + slack:
            yield True
        elif 0 < high - low < error / _DEVIATIONS:
            yield False


def first_miss(
    moved: Callable[[Mapping[int, fmpq], Mapping[str, fmpq], int], Claim],
    radii: Sequence[fmpq],
    truth: Series | DecimalSeries,
    least_log_power: Sequence[int],
    places: int,
    at: Sequence[Mapping[str, fmpq]],
) -> Miss | None:
    """The first order at which a true number is not shown to be in the range of the claimed one.

    `moved(shifts, point, bits)` gives the claim with some decimals moved, at values of the
    parameters. Decimal j may move by `radii[j]`, and none has more than `places` places. At
    order k, the powers of log ε count from `least_log_power[k]`. It is tried `at` each point.
    """
    bits, misses = 4 * places + 3 * _GUARD_BITS, []
    variable = truth.point.variable
    exact = truth.point.in_distance(truth.terms) if isinstance(truth, Series) else []
    shifts = [{}, *({j: sign * radius} for j, radius in enumerate(radii) for sign in (1, -1))]
    for point in at:
        expansions = [moved(shift, point, 3 * bits).coefficients(truth.order) for shift in shifts]
        for k, least in enumerate(least_log_power):
            if isinstance(truth, Series):
                true = list(map(TrueNumber, _weights(exact[k], variable, point, bits)))
            else:
                true = _estimated(truth, k, bits)
            claimed = [_weights(expansion[k], variable, point, bits) for expansion in expansions]
            misses += [Miss(k, is_wrong) for is_wrong in _misses(true, claimed, least, bits)]
    return min(misses, key=lambda miss: (not miss.is_wrong, miss.order), default=None)
