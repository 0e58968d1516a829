"""Holding a claim with rounded decimals against a series, which may itself be an estimate.

Each decimal in turn is moved to both ends of its interval, and the claim is expanded again. The
moves add up to the range of each claimed number, exactly so where it is linear in the decimals. The
true number must lie in that range, for each power of ε and of log ε. With parameters it must do so
at seeded values of them, both tiny and huge ones, at which single terms stand out.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from flint import arb, fmpq

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ZERO, Scalar, parameter
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking.expressions import ClaimedCoefficient
from hmmsym.results.decimal_series import LogCoefficient
from hmmsym.results.rates import Estimate, Rate
from hmmsym.typeset import decimals

DEVIATIONS = 3  # errors by which an estimate may miss
_SCALES = fmpq(1), fmpq(1), fmpq(1), fmpq(1, 10**6), fmpq(10**6)  # of the parameters' values


class TrueNumber(NamedTuple):
    value: fmpq
    error: fmpq = ZERO


class Miss(NamedTuple):
    """An order at which a claim is not confirmed. It `is_wrong` unless the truth is too rough."""

    order: int
    is_wrong: bool


def in_parts(series: Series) -> list[ClaimedCoefficient]:
    """Each coefficient in the distance from the point, with the weight of its logarithm apart."""
    distance, parts = parameter(series.point.variable), []
    for term in series.point.in_distance(series.terms):
        plain = LogLinear(term.rational, tuple(log for log in term.logs if log[0] != distance))
        parts.append(ClaimedCoefficient(plain, dict(term.logs).get(distance, ZERO)))
    return parts


def _estimated(series: DecimalSeries, k: int, bits: int) -> list[TrueNumber]:
    """The weights of 1 and of log ε in a decimal coefficient, in nats."""
    term = series.terms[k]
    parts: list[Rate] = (
        [term.constant, term.logarithm] if isinstance(term, LogCoefficient) else [term]
    )
    with working_bits(bits):
        nats = decimals.rational(1 / series.question.subject.unit.ball(arb(1)))
    return [
        TrueNumber(
            part.digits.value * nats * series.point.side**k,
            part.digits.error * nats * (DEVIATIONS if isinstance(part, Estimate) else 1),
        )
        for part in parts
        if part.digits
    ]


def _points(names: Sequence[str]) -> Iterator[Mapping[str, Scalar]]:
    rng = random.Random(0)
    for scale in _SCALES if names else _SCALES[:1]:
        yield {name: scale * fmpq(rng.randrange(1, 10007), 10007) for name in names}


def first_miss(
    claimed: Sequence[ClaimedCoefficient],
    moved: Sequence[Sequence[Sequence[ClaimedCoefficient]]],
    truth: Series | DecimalSeries,
    least_log_power: Sequence[int],
    places: int,
) -> Miss | None:
    """The first order at which a true number is not shown to be in the range of the claimed one.

    `moved` has, for each decimal, the claim's coefficients at both ends of its interval. At order
    k, powers of log ε count from `least_log_power[k]`. No decimal has more than `places` places.
    """
    bits = 4 * places + 200
    exact = in_parts(truth) if isinstance(truth, Series) else []
    names = [name for name in truth.question.subject.parameters if name != truth.point.variable]
    for k, least in enumerate(least_log_power):
        for point in _points(names):
            if isinstance(truth, Series):
                true = list(map(TrueNumber, exact[k].numbers(point, bits)))
            else:
                true = _estimated(truth, k, bits)
            centre = claimed[k].numbers(point, bits)
            ends = [end[k].numbers(point, bits) for pair in moved for end in pair]
            by_power = zip_longest(centre, *ends, fillvalue=ZERO)
            for pair in list(zip_longest(true, by_power))[least:]:
                (value, error), (middle, *others) = pair[0] or TrueNumber(ZERO), pair[1] or [ZERO]
                pairs = list(zip(others[::2], others[1::2]))
                low = middle + sum(min(a, b, middle) - middle for a, b in pairs)
                high = middle + sum(max(a, b, middle) - middle for a, b in pairs)
                slack = error + (1 + abs(value)) * fmpq(1, 2) ** (bits - 50)
                if not low - slack <= value <= high + slack:
                    return Miss(k, is_wrong=True)
                if 0 < high - low < error / DEVIATIONS:
                    return Miss(k, is_wrong=False)
    return None
