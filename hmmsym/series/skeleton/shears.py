"""A step applied to moments as a product of shears, which needs no table.

Where D and the N_j are free of ε, a step is a projective map of its d coordinates:

    z  ↦  u = z/(1 + a·z)  ↦  b + B·u.

The first arrow is d maps of the form z/(1 + a_i·z_i). Gaussian elimination writes B as shears
u_i ↦ q·u_i + p·u_j, and adding b is d more. Each of these changes a moment into a sum along one
line of exponents, with binomial coefficients. So order k costs O(k^(d+1)) products, where a table
has O(k^(2d)) entries.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.fractions import Element, Fractions
from hmmsym.algebra.monomials import monomials
from hmmsym.series.skeleton import powers
from hmmsym.series.skeleton.integer_steps import IntegerStep, Shape

_ONE = -1  # in place of a coordinate: the constant 1
_SHORT_BITS = 900  # of a moment, up to which Python's own integers are quicker than FLINT's


def applies(shape: Shape) -> bool:
    """Whether the step is such a map of numbers, and each factor brings a power of ε."""
    plain = not shape.symbolic and not shape.holds_epsilon
    ones = (1,) * len(shape.before)
    fits_a_word = (shape.orders_left + 1) ** len(ones) < 2**62  # see `_places`
    return plain and fits_a_word and shape.before == shape.after == shape.factor_orders == ones


class _Lines(NamedTuple):
    """Sums over moments: term t of a sum takes the moment `places`, and coefficient [key, t]."""

    places: Array
    keys: Array
    steps: Array  # the t
    starts: Array  # of each sum, among the terms


def _places(exponents: Array, degree: int) -> Array:
    """The place of each row of exponents among the monomials."""
    digits = (degree + 1) ** np.arange(exponents.shape[1])
    codes = monomials((1,) * exponents.shape[1], degree).table @ digits
    order = codes.argsort()
    return np.asarray(order[codes.searchsorted(exponents @ digits, sorter=order)])


@lru_cache(maxsize=2048)
def _lines(size: int, lowered: int, raised: int, given: int, wanted: int) -> _Lines:
    """For each monomial up to the degree `wanted`, those that differ by moving t units of exponent.

    The units go from one coordinate to another, either of which may be _ONE. The moments are
    `given` up to a degree.
    """
    table = monomials((1,) * size, wanted).table
    keys = table.sum(axis=1) if lowered == _ONE else table[:, lowered]
    counts = 1 + (given - keys if lowered == _ONE else keys)
    starts, rows = counts.cumsum() - counts, np.arange(len(table)).repeat(counts)
    steps = np.arange(len(rows)) - starts[rows]
    move = (np.arange(size) == raised).astype(int) - (np.arange(size) == lowered)
    places = _places(table[rows] + steps[:, None] * move, given)
    return _Lines(
        places.astype(np.int32), keys[rows].astype(np.int16), steps.astype(np.int16), starts
    )


def _binomials(q: int, p: int, degree: int) -> Array:
    """The coefficient of y^t in (q + p·y)^key, at [key, t]."""
    table = filled((degree + 1, degree + 1), 0)
    table[0, 0] = 1
    for key in range(degree):
        table[key + 1] = table[key] * q
        table[key + 1, 1:] += table[key, :-1] * p
    return table


def _negative_binomials(a: int, degree: int) -> Array:
    """The coefficient of y^t in (1 + a·y)^−key, at [key, t]."""
    table = filled((degree + 1, degree + 1), 0)
    table[:, 0] = 1
    for t in range(degree):
        table[:, t + 1] = table[:, t] * (-a * np.arange(t, t + degree + 1, dtype=object)) // (t + 1)
    return table


def _eliminated(matrix: Array, pivots: dict[int, int]) -> Iterator[tuple[int, int, int, int]]:
    """Shears (i, j, q, p), for u_i ↦ q·u_i + p·u_j, after which each row has one entry left.

    The matrix is changed to match. `pivots` receives the column of that entry, for each row. A row
    that depends on the others takes a coordinate that no row needs, which is first set to 0.
    """
    size = len(matrix)
    while len(pivots) < size:
        rows = [row for row in range(size) if row not in pivots]
        columns = [i for i in range(size) if i not in pivots.values()]
        row, i = max(((r, c) for r in rows for c in columns), key=lambda at: bool(matrix[at]))
        if not matrix[row, i]:
            yield i, (i + 1) % size, 0, 0
            matrix[row, i] = fmpq(1)
        pivots[row] = i
        for j in (j for j in range(size) if j != i and matrix[row, j]):
            ratio = matrix[row, j] / matrix[row, i]
            yield i, j, int(ratio.q), int(ratio.p)
            matrix[:, i] /= ratio.q
            matrix[:, j] -= matrix[:, i] * ratio.p


class Shears:
    """The linear map of one step, for which `applies` is true. It serves as a table does."""

    def __init__(self, integer: IntegerStep, tau: Element) -> None:
        self.integer, shape = integer, integer.shape
        self._size, degree = len(shape.before), shape.orders_left
        forms = filled(
            (self._size + 1, self._size + 1), fmpq(0)
        )  # D, then each N_j; the constant last
        for form, terms, values in zip(forms, shape.terms, integer.coefficients(tau)):
            form[[term.index(1) if any(term) else _ONE for term in terms]] = [*map(fmpq, values)]
        a, b = forms[0, :-1], forms[1:, -1]
        matrix, pivots = forms[1:, :-1] - np.outer(b, a), dict[int, int]()

        bottom = {term: filled((1,), int(a[term.index(1)])) for term in shape.terms[0]}
        multiple = self._multiple = math.lcm(*range(1, degree + 1))
        self._logarithm = powers.log_table(bottom, filled((1,), 1), shape.columns, multiple)[0]
        self._divisions = [
            (i, _negative_binomials(int(a[i]), degree)) for i in range(self._size) if a[i]
        ]
        self._shears = [
            (i, j, _binomials(q, p, degree)) for i, j, q, p in _eliminated(matrix, pivots)
        ]
        # Row j is now b_j + (p/q)·u_i. It is taken q times over, and divided at the end.
        order = [pivots[row] for row in range(self._size)]
        slopes = matrix[range(self._size), order]
        self._shifts = [
            (i, _binomials(int(slope.p), int(slope.q * constant), degree))
            for i, slope, constant in zip(order, slopes, b)
        ]
        exponents = shape.rows.table
        self._rows = _places(exponents[:, np.argsort(order)], degree)
        self._divisors = (each(lambda s: int(s.q), slopes) ** exponents.astype(object)).prod(axis=1)

    def _summed(self, moments: Array, coefficients: Array, *line: int) -> Array:
        places, keys, steps, starts = _lines(self._size, *line)
        terms = moments[places] * coefficients[keys, steps][:, None]
        return np.asarray(np.add.reduceat(terms, starts))

    def apply(self, moments: Fractions, degree: int, spare: int) -> tuple[Fractions, Fractions]:
        """As `TaylorTable.apply`."""
        shape = self.integer.shape
        degree, spare = min(degree, shape.orders_left), min(spare, shape.orders_left)
        given, denominator = self.integer.scaled(moments, degree)
        values = filled((shape.columns.count(degree), given.shape[1]), 0)
        values[: len(given)] = each(int, given) if denominator.bit_length() < _SHORT_BITS else given
        logarithm = each(fmpz, self._logarithm[:, : len(values)] @ values)

        low = min(degree, spare)  # past the divisions, no higher moment reaches a row that matters
        for count, (i, table) in enumerate(self._divisions, 1):
            wanted = low if count == len(self._divisions) else degree
            values = self._summed(values, table, _ONE, i, degree, wanted)
        for i, j, table in self._shears:
            values = self._summed(values, table, i, j, low, low)
        rows, kept = shape.rows.count(spare), shape.rows.count(low)
        values = np.vstack([values[:kept], filled((rows - kept, given.shape[1]), 0)])
        for i, table in self._shifts:
            values = self._summed(values, table, i, _ONE, spare, spare)
        result = each(fmpz, values[self._rows[:rows]] // self._divisors[:rows, None])
        result[0] = fmpz(0)
        return Fractions(logarithm, denominator * self._multiple), Fractions(result, denominator)
