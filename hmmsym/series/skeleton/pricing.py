"""What a series will cost, found before the work: to choose its route, and to refuse it.

Work is counted in steps of about 10 ns.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpz

from hmmsym.algebra import monomials
from hmmsym.algebra.fractions import Element
from hmmsym.algebra.rational import size
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.series.coefficients import Tally
from hmmsym.series.skeleton import shears
from hmmsym.series.skeleton.integer_steps import IntegerStep, Shape

_FEW_TERMS = 20_000  # in a symbolic coefficient, below which no forecast is needed
_FEW_MOMENTS = 30  # of a belief, below which no other route is looked for
_ENTRIES_PER_WORD = 100  # of a table, that cost as much as one enumerated word
_PRODUCT_IN_PYTHON = 4  # times the work of one in a matrix of FLINT's
_TABLE_ENTRY = 30  # in such products: the work of making an entry, for each term of a form
_SHEAR_CALL = 500  # and that of starting one shear


class _Size(NamedTuple):
    """Of one edge's linear map: the numbers that it holds, and its products for one state of P."""

    entries: float
    products: float


@lru_cache(maxsize=1024)
def _table_size(shape: Shape) -> _Size:
    most = shape.orders_left
    rows = np.diff([0, *monomials.counts(shape.after, most)])
    columns = np.array(monomials.counts(shape.before, most), dtype=float)
    rate = min((o / weight for o, weight in zip(shape.factor_orders, shape.after)), default=0)
    widths = [max(most - int(a * rate), 0) for a in range(most + 1)]
    return _Size(float(rows @ columns[widths]), float(rows @ columns.cumsum()[widths]))


def _shears_size(shape: Shape) -> _Size:
    """Each division and each shift sums a line for every moment. The other shears add little."""
    d, most = len(shape.before), shape.orders_left
    lines = math.comb(most + d + 2, d + 2)
    calls = (most + 1) * d * (d + 1)
    return _Size(
        math.comb(most + d, d), 2.5 * d * lines * _PRODUCT_IN_PYTHON + calls * _SHEAR_CALL / d
    )


def prefers_shears(shape: Shape, states: int, passes: int) -> bool:
    """Whether shears would be quicker than a table, for so many states of P and passes."""
    if not shears.applies(shape):
        return False
    table, uses = _table_size(shape), states * passes
    return (
        _shears_size(shape).products * uses
        < table.entries * _TABLE_ENTRY * (len(shape.before) + 1) + table.products * uses
    )


def cheaper_length(q: Process, order: int, length: Callable[[], int | None]) -> int | None:
    """The length that `length` finds, if its words are cheaper to enumerate than Q's moments."""
    moments = math.comb(q.states - 1 + order, order)
    if moments < _FEW_MOMENTS or (n := length()) is None:
        return None
    entries = moments**2 * max(
        len(q.parameters), 1
    )  # further symbols slow the moments' solves most
    return n if limits.power(q.alphabet_size, n) * _ENTRIES_PER_WORD <= entries else None


def _number_size(scale: Element, order: int) -> tuple[float, float]:
    """About the terms, and the bits in each, of a number whose denominator is scale^order."""
    if isinstance(scale, fmpz):
        return 1, order * scale.bit_length()
    bits = max(coefficient.bit_length() for coefficient in scale.coeffs())
    return 1 + order * max(1, int(scale.total_degree())) / 2, order * (bits + 2)


def require_affordable(
    batches: Mapping[Shape, Sequence[IntegerStep]], states: int, passes: int
) -> None:
    """Refuse maps that are too much work or too large. A product counts by its numbers' size."""
    work = memory = 0.0
    for shape, batch in batches.items():
        by_shears = prefers_shears(shape, states, passes)
        entries, products = _shears_size(shape) if by_shears else _table_size(shape)
        terms, bits = _number_size(batch[0].sigma * batch[0].least_tau, shape.orders_left)
        work += len(batch) * products * states * passes * (4 + bits / 200) * terms
        memory += len(batch) * entries * terms * (40 + bits / 16)
    limits.SERIES_WORK.check(work)
    limits.SERIES_BYTES.check(memory)


def require_short(expand: Callable[[int], Tally], order: int) -> None:
    """With several symbols, find how fast the coefficients lengthen from the low orders.

    Their terms grow like a power of the order. That power is measured until the forecast is
    either safely small, or past the limit.
    """
    before = 0
    for low in range(1, order):
        terms = max((size(value)[0] for value in expand(low).rational.values()), default=1)
        if before and terms > before:
            exponent = math.log(terms / before) / math.log(low / (low - 1))
            limits.SERIES_TERMS.check(terms * limits.power(order / low, exponent))
            if terms * limits.power(terms / before, order - low) < _FEW_TERMS:
                return
        before = terms
