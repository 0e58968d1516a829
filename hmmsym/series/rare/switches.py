"""The mean logarithm that the unknown time of a switch adds to Q's weight of the symbols.

Where P switches from one memoryless state to another, Q may place its own switch at any time. Over
the weight of the true time, these sum to 1 + U + V. U = Σ_n Π_{t≤n} ℓ(Y_t) sums the earlier times,
with Y drawn by P's first state and ℓ the ratio of Q's second emission law to its first. V sums the
later times likewise. The function ψ(s) = 1 − E exp(−s·U) solves

    ψ(s) = E[1 − exp(−s·ℓ)·(1 − ψ(s·ℓ))],

and E log(1 + U + V) = ∫ exp(−s)·(ψ_U + ψ_V − ψ_U·ψ_V) ds/s. Both use an even grid in log s.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, each, floats, logarithms
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.series.rare.leaders import PastReachError
from hmmsym.series.rare.rivals import tail_index

Ratios = frozenset[tuple[Scalar, Scalar]]  # each value of ℓ but 0, with its probability
_SPACINGS = 1 / 6, 1 / 8  # of the two grids
_NODES = np.arange(-10, 11)  # of the interpolation, in grid steps from the nearest point
_GAPS = _NODES[:, None] - _NODES
_INDEX = (
    0.9  # the greatest tail index that is counted on. Where Q emits as P does, the true one is 1.
)
_NEGLIGIBLE = 36.0  # e to minus this is lost beside 1
_ROUNDING = 2e-14  # in doubles, over the root of the mean of (log ℓ)² where that is below 1
_LEAST_SPREAD, _MOST_POINTS = 1e-10, 3000


def ratios(chances: Iterable[Scalar], own: Iterable[Scalar], other: Iterable[Scalar]) -> Ratios:
    """The law of other/own, where symbols have these chances."""
    law: dict[Scalar, Scalar] = {}
    for chance, bottom, top in zip(chances, own, other):
        if chance and top:
            law[top / bottom] = law.get(top / bottom, ZERO) + chance
    return frozenset(law.items())


def _transform(chances: Array, shifts: Array, ends: float, grid: Array, spacing: float) -> Array:
    """ψ on the grid, where log ℓ takes the values `shifts`, and ℓ is 0 with the chance `ends`.

    Left of the grid ψ is taken as 0. The equation is written in differences of ψ, so that it
    keeps its digits where ℓ is near 1.
    """
    rows, exponents = np.arange(len(grid)), np.exp(np.minimum(grid + shifts[:, None], _NEGLIGIBLE))
    right = -chances @ np.expm1(-exponents)
    matrix = np.diag(right + ends)
    for kept, shift in zip(chances[:, None] * np.exp(-exponents), shifts / spacing):
        offsets = round(shift) + _NODES
        stencil = np.where(_GAPS, (shift - offsets) / np.where(_GAPS, _GAPS, 1), 1).prod(axis=1)
        weights = kept[:, None] * (stencil * (offsets != 0))
        columns = rows[:, None] + offsets
        matrix[rows, rows] += weights.sum(axis=1)
        inside = (columns >= 0) & (columns < len(grid))  # further right, the weights are 0
        matrix[inside.nonzero()[0], columns[inside]] -= weights[inside]
    return np.linalg.solve(matrix, right)


class Switch(NamedTuple):
    """The constant −E log(1 + U + V) of a switch, by the laws of ℓ on its two sides.

    It is symmetric in them, so a switch and its reverse often share one.
    """

    sides: frozenset[Ratios]

    def estimate(self, _tolerance: float) -> arb:
        """The constant to about 12 digits, with the gap between two grids as its error."""
        sides, reach, spread = [], _NEGLIGIBLE, 1.0
        for side in sorted(self.sides, key=sorted):
            values, chances = np.array(sorted(side), dtype=object).reshape(-1, 2).T
            shifts = floats(each(lambda ratio: arb(ratio).log(), values))
            sides.append((floats(chances), shifts, float(1 - sum(chances, ZERO))))
            if side:
                size = float(np.sqrt(floats(chances) @ shifts**2 + sides[-1][2]))
                places = np.zeros((2, len(side)), dtype=int)
                index = (
                    tail_index(places, logarithms(chances), shifts, _INDEX) if size > 1e-4 else 1
                )
                spread = min(spread, size)
                reach = max(reach, _NEGLIGIBLE / max(index, 1e-3) - 2 * np.log(max(spread, 1e-99)))
        if spread < _LEAST_SPREAD or reach > _MOST_POINTS * _SPACINGS[-1]:
            raise PastReachError("two states emit too nearly alike for doubles to tell", 0)
        values = []
        for spacing in _SPACINGS:
            grid = np.arange(-reach, np.log(_NEGLIGIBLE) + spacing * (_NODES[-1] + 1), spacing)
            unseen = [1 - _transform(*side, grid, spacing) for side in sides]
            values.append(spacing * np.exp(-np.exp(grid)) @ (unseen[0] * unseen[-1] - 1))
        return arb(values[-1], abs(values[-1] - values[0]) + _ROUNDING * reach / spread)
