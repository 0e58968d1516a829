"""A certified spectral radius of a nonnegative matrix Σ_y A_y ⊗ S_y, which is never formed in Arb."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from flint import arb

from hmmsym.algebra import balls, chains
from hmmsym.algebra.arrays import Array, each
from hmmsym.numeric.refinement import Eigenpair, leading


class KroneckerSum:
    """It acts on arrays v[x, α] as Σ_y A_y · v · S_yᵀ. The factors are arrays of `arb`."""

    def __init__(self, factors: Sequence[tuple[Array, Array]]) -> None:
        self.shape = len(factors[0][0]), len(factors[0][1])
        self._steps = [(balls.multiplier(a), balls.multiplier(s)) for a, s in factors]
        self.pattern = sum(np.kron(a != 0, s != 0) for a, s in factors).astype(bool)  # type: ignore[union-attr]
        self.doubles: Array = sum(np.kron(balls.midpoints(a), balls.midpoints(s)) for a, s in factors)  # type: ignore[assignment]

    def _apply(self, members: list[int], values: Array) -> Array:
        vector = balls.precise(np.zeros(len(self.doubles)))
        vector[members] = values
        vector = vector.reshape(self.shape)
        return np.asarray(sum(left(right(vector.T).T) for left, right in self._steps).ravel()[members])  # type: ignore[union-attr]

    def _class_root(self, members: list[int]) -> arb:
        """By Collatz and Wielandt, the root lies between the least and greatest (Av)_i/v_i, for any v > 0."""
        matrix = self.doubles[np.ix_(members, members)]
        scale, value = leading(matrix)
        for _ in range(20):  # positive steps make even the tiny entries accurate
            scale = abs(scale) + matrix @ abs(scale) / (value or 1)
        scale = np.maximum(scale / scale.max(), 1e-290)
        vector = balls.precise(scale)
        try:
            pair = Eigenpair(matrix * scale / scale[:, None])
            steady = vector.copy()
            refined, _ = pair.refined(
                scale.shape, lambda v: (self._apply(members, v * steady) / steady, v), np.asarray
            )
            vector = each(arb.mid, refined * steady) if (refined > 0).all() else vector
        except np.linalg.LinAlgError:
            pass
        return reduce(arb.union, map(arb, self._apply(members, vector) / vector))

    def radius(self, start: Array) -> arb:
        """The growth rate of the powers of the matrix on a nonnegative vector with this support."""
        found = chains.classes(self.pattern.T, np.flatnonzero(start).tolist())
        roots = (self._class_root(c) for c in found if self.pattern[np.ix_(c, c)].any())
        return reduce(arb.max, roots, arb(0))
