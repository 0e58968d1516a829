"""Products of Chebyshev polynomials on a box, and the grids that they are sampled on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import Enclosures


@lru_cache(maxsize=64)
def degrees(slopes: tuple[float, ...], level: float) -> Array:
    """The degrees k, at [term, coordinate], with Σ k_i·slope_i ≤ level. The constant is first."""
    terms = np.zeros((1, 0), dtype=int)
    for i, slope in enumerate(slopes):
        counts = 1 + ((level - terms @ slopes[:i]) / slope).clip(0).astype(int)
        terms = np.column_stack(
            [terms.repeat(counts, axis=0), np.concatenate([np.arange(n) for n in counts])]
        )
    return balls.read_only(terms)


def values(points: Enclosures, terms: Array, one: Enclosures) -> Enclosures:
    """Each term at each point, at [point, term], for balls or series. `one` is a column of ones.

    T_{m+j} = 2·T_m·T_j − T_{m−j} doubles the degree at each pass, so radii grow only polynomially.
    """
    result = one
    for i, wanted in enumerate(terms.T):
        table = balls.join([one, points[:, i : i + 1]])
        while (m := table.shape[1] - 1) < wanted.max():
            j = np.arange(1, min(m, wanted.max() - m) + 1)
            twice = table[:, m:] + table[:, m:]
            table = balls.join([table, twice * table[:, j] - table[:, m - j]])
        result = result * table[:, wanted] if i else table[:, wanted]
    return result


@dataclass(frozen=True)
class Grid:
    """The product of the zeros of T_n, with n = counts[i] along coordinate i."""

    counts: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.counts)

    @cached_property
    def _indices(self) -> Array:
        return np.indices(self.counts).reshape(len(self.counts), self.size)

    def cosines(self, i: int) -> Array:
        """cos(πm/2n) for m < 4n, in Arb, where n is the count along coordinate i.

        The nodes are those with an odd m below 2n, and every T_k at a node is among the rest.
        """
        n = self.counts[i]
        quarter = [arb.cos_pi_fmpq(fmpq(m, 2 * n)) for m in range(n + 1)]
        half = quarter + [-c for c in quarter[-2::-1]]
        return np.array(half + half[-2:0:-1], dtype=object)

    def places(self, i: int, rows: slice, degrees: Array | Sequence[int]) -> Array:
        """Where `cosines(i)` holds T_k at these points, at [point, degree]."""
        return np.asarray(np.outer(2 * self._indices[i, rows] + 1, degrees) % (4 * self.counts[i]))

    def projection(self, terms: Array) -> Array:
        """The matrix, in doubles, from values at the points to coefficients of these terms."""
        matrix = np.full((self.size, len(terms)), 1 / self.size)
        for i, n in enumerate(self.counts):
            angles = np.pi / (2 * n) * self.places(i, slice(None), terms[:, i])
            matrix *= np.cos(angles) * np.where(terms[:, i] > 0, 2, 1)
        return matrix.T

    def lebesgue(self) -> list[arb]:
        """Bounds on the norm of interpolation along each coordinate."""
        return [2 / arb.pi() * arb(n).log() + 1 for n in self.counts]
