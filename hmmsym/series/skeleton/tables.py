"""A step as a matrix on moments: the Taylor coefficients of Π_j (N_j/D)^α_j, and of log D.

The matrix is cut into tiles by degree, so that a product skips the parts that are 0 or not needed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from operator import add

import numpy as np

from hmmsym.algebra.arrays import Array, RingMatrices, filled
from hmmsym.algebra.fractions import Element, Fractions
from hmmsym.algebra.monomials import Exponents, Monomials
from hmmsym.algebra.rational import Scalar, quotient
from hmmsym.series.skeleton.integer_steps import IntegerStep
from hmmsym.series.skeleton.powers import log_table, power_table

# The rows and columns of a tile, for integers and for polynomials. A product in FLINT must be worth
# its call, but the corners of large tiles are wasted.
_TILE, _POLYNOMIAL_TILE = 12, 2


@lru_cache(maxsize=512)
def _bands(table: Monomials, least: int) -> list[tuple[range, slice]]:
    """Runs of degrees with about `least` monomials each, and the places of those monomials.

    A run ends early before a degree that has far more.
    """
    runs, first = [], 0
    for degree in range(table.degree):
        size = table.count(degree) - table.count(first - 1)
        following = table.count(degree + 1) - table.count(degree)
        if size >= least or following > 2 * size:
            runs.append(range(first, degree + 1))
            first = degree + 1
    runs.append(range(first, table.degree + 1))
    return [(run, slice(table.count(run.start - 1), table.count(run.stop - 1))) for run in runs]


def _log_multiple(orders: int) -> int:
    """What the row of log D is multiplied by, to make it whole."""
    return math.lcm(*range(1, orders + 1))


class TaylorTable:
    """The matrix of one step. `blocks` has its rows of each degree, with log D for that of 1."""

    def __init__(self, integer: IntegerStep, tau: Element, blocks: list[Array]) -> None:
        self.integer, self._tau, self._blocks = integer, tau, blocks
        shape = self._shape = integer.shape
        self._ring = RingMatrices(shape.symbolic)
        least = _POLYNOMIAL_TILE if shape.symbolic else _TILE
        self._row_bands, self._column_bands = (
            _bands(shape.rows, least),
            _bands(shape.columns, least),
        )

    def _strip(self, degrees: range, rows: slice) -> list[tuple[int, Element]]:
        """The tiles of a band of rows that are not 0, each with its band of columns."""
        low = min(self._shape.degrees[a].start for a in degrees)
        high = max(self._shape.degrees[a].stop for a in degrees)
        used = [
            (i, columns)
            for i, (run, columns) in enumerate(self._column_bands)
            if run.start < high and low < run.stop and columns.start < columns.stop
        ]
        if not used:
            return []
        strip = filled((rows.stop - rows.start, used[-1][1].stop), self.integer.sigma * 0)
        for a in degrees:
            block, top = self._blocks[a], self._shape.rows.count(a - 1) - rows.start
            strip[top : top + len(block), : block.shape[1]] = block[:, : strip.shape[1]]
        return [(i, self._ring.pack(strip[:, columns])) for i, columns in used]

    @cached_property
    def _tiles(self) -> list[list[tuple[int, Element]]]:
        """The tiles take the place of the blocks, which would double the memory."""
        tiles = [self._strip(*band) for band in self._row_bands]
        if 0 not in self._shape.factor_orders:  # otherwise `at_zero` may yet need them
            self._blocks = []
        return tiles

    def apply(self, moments: Fractions, degree: int, spare: int) -> tuple[Fractions, Fractions]:
        """One order of E[log D], and of E[Π_j (τ·N_j/D)^α_j] with 0 in place of α = 0.

        `moments` are that order's, at [column, state of P], and are 0 past `degree`. The factors
        can add only `spare` more orders.
        """
        shape, ring, zero = self._shape, self._ring, self.integer.sigma * 0
        degree = min(degree, shape.orders_left)
        given, denominator = self.integer.scaled(moments, degree)
        bands = [columns for run, columns in self._column_bands if run.start <= degree]
        vector = filled((bands[-1].stop, states := given.shape[1]), zero)
        vector[: len(given)] = given
        packed = [ring.pack(vector[columns]) for columns in bands]

        result = filled((needed := shape.needed_rows(degree, spare), states), zero)
        for (_, rows), tiles in zip(self._row_bands, self._tiles):
            if rows.start >= needed:
                break
            if products := [ring.times(tile, packed[i]) for i, tile in tiles if i < len(packed)]:
                block = ring.unpack([reduce(add, products)]).reshape(-1, states)
                result[rows] = block[: needed - rows.start]
        logarithm = Fractions(result[:1].copy(), denominator * _log_multiple(shape.orders_left))
        result[:1].fill(zero)
        return logarithm, Fractions(result, denominator)

    def at_zero(self) -> Iterator[tuple[int, Exponents, Scalar]]:
        """The terms (row α, β, value) of z^β in Π_j (N_j/D)^α_j at ε = 0, where no factor is 0."""
        shape, integer = self._shape, self.integer
        free = np.arange(len(shape.columns))
        if shape.holds_epsilon:
            free = np.flatnonzero(shape.columns.table[:, -1] == 0)
        for a, block in enumerate(self._blocks[1:], 1):
            first, columns = shape.rows.count(a - 1), free[free < block.shape[1]]
            for i in np.flatnonzero(shape.row_orders[shape.rows.block(a)] == 0).tolist():
                scale = self._tau ** sum(shape.rows.exponents[first + i])
                for column in columns[block[i, columns].astype(bool)].tolist():
                    bottom = scale * integer.sigma_powers[shape.columns.degrees[column]]
                    beta = shape.columns.exponents[column][: -1 if shape.holds_epsilon else None]
                    yield first + i, beta, quotient(block[i, column], bottom, integer.names)


def built(batch: Sequence[tuple[IntegerStep, Element]]) -> list[TaylorTable]:
    """The tables of steps that have one shape, each with its τ. They are worked out together."""
    first = batch[0][0]
    shape, values = first.shape, [integer.coefficients(tau) for integer, tau in batch]
    bottom, *tops = (
        {m: np.fromiter((forms[f][t] for forms in values), object) for t, m in enumerate(terms)}
        for f, terms in enumerate(shape.terms)
    )
    unit = filled((len(batch),), first.sigma**0)
    blocks = power_table(tops, bottom, unit, shape.rows, shape.columns, shape.degrees)
    blocks[0] = log_table(bottom, unit, shape.columns, _log_multiple(shape.orders_left))
    return [TaylorTable(*step, [block[i] for block in blocks]) for i, step in enumerate(batch)]
