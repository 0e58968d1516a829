"""A certified spectral radius of a nonnegative matrix Σ_y A_y ⊗ S_y."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce

import numpy as np
from flint import arb, arb_mat, ctx

from hmmsym.algebra import balls, chains
from hmmsym.algebra.arrays import Array, each, from_flint, to_flint
from hmmsym.numeric import costs
from hmmsym.numeric.proofs.operator import total
from hmmsym.numeric.proposals.refinement import Eigenpair, leading

_SETTLED = 2e-15  # a relative spread of (Av)_i/v_i that doubles cannot improve


class KroneckerSum:
    """The matrix Σ_y A_y ⊗ S_y, which acts on arrays v[x, α] as Σ_y A_y · v · S_yᵀ.

    The factors are arrays of `arb`, each exactly 0 or surely positive, with A_y at most 1.
    `doubles` is the matrix divided by `unit`, which keeps it in range.
    """

    def __init__(self, factors: Sequence[tuple[Array, Array]]) -> None:
        self.factors, self.shape = factors, (len(factors[0][0]), len(factors[0][1]))
        self._steps = [(balls.multiplier(a), balls.multiplier(s)) for a, s in factors]
        self.pattern: Array = total(np.kron(a != 0, s != 0) for a, s in factors)
        self.unit = max(arb(1), *(s.max().mid() for _, s in factors))
        self.doubles: Array = total(
            np.kron(balls.midpoints(a), balls.midpoints(s / self.unit)) for a, s in factors
        )

    def _apply(self, members: list[int], values: Array) -> Array:
        vector = balls.precise(np.zeros(len(self.doubles)))
        vector[members] = values
        vector = vector.reshape(self.shape)
        return np.asarray(
            total(left(right(vector.T).T) for left, right in self._steps).ravel()[members]
        )

    def _enclosure(self, members: list[int], vector: Array) -> arb:
        """A ball that holds the root of a class: the hull of (Av)_i/v_i (Collatz and Wielandt).

        That holds for any positive v, so any other vector is replaced by ones.
        """
        vector = each(arb.mid, vector)
        vector = vector if (vector > 0).all() else balls.precise(np.ones(len(members)))
        return reduce(arb.union, map(arb, self._apply(members, vector) / vector))

    def _by_newton(self, members: list[int]) -> Array:
        """A guess at a class's Perron vector, which is poor if the spectral gap is tiny."""
        matrix = self.doubles[np.ix_(members, members)]
        scale, value = leading(matrix)
        for _ in range(20):  # positive steps make even the tiny entries accurate
            scale = abs(scale) + matrix @ abs(scale) / (value or 1)
        scale = np.maximum(scale / scale.max(), 1e-290)
        vector = balls.precise(scale)
        with suppress(np.linalg.LinAlgError):
            refined, _ = Eigenpair(matrix * scale / scale[:, None]).refined(
                scale.shape,
                lambda v: (self._apply(members, v * vector) / (vector * self.unit), v),
                np.asarray,
            )
            return np.asarray(refined * vector)
        return vector

    def _class_root(self, members: list[int]) -> arb:
        """A ball that holds the Perron root of a communicating class.

        Where Newton's method falls short, the vector comes from squaring the matrix, which never
        subtracts.
        """
        root, wanted = self._enclosure(members, self._by_newton(members)), ctx.prec - 60
        if root.rel_accuracy_bits() >= wanted or len(self.doubles) > costs.MOST_SQUARED_ROWS:
            return root
        matrix = total(np.kron(a, s) for a, s in self.factors)[np.ix_(members, members)]
        shift = to_flint(arb_mat, np.identity(len(members)))  # it damps any period
        power = to_flint(arb_mat, matrix) / root.upper() + shift
        for _ in range(2 * ctx.prec):
            power = (power * power).mid()
            vector = from_flint(power).sum(axis=1)
            power /= vector.max()
            root = root.intersection(self._enclosure(members, vector))
            if root.rel_accuracy_bits() >= wanted:
                break
        return root

    def radius(self, start: Array) -> arb:
        """The growth rate of the powers of the matrix on a nonnegative vector with this support."""
        found = chains.classes(self.pattern.T, np.flatnonzero(start).tolist())
        roots = (self._class_root(c) for c in found if self.pattern[np.ix_(c, c)].any())
        return reduce(arb.max, roots, arb(0))


def of_matrix(matrix: Array) -> arb:
    """A ball that holds the spectral radius of a matrix of balls, each exactly 0 or positive."""
    return KroneckerSum([(balls.precise(np.ones((1, 1))), matrix)]).radius(np.ones(len(matrix)))


def of_moves(origins: Array, targets: Array, weights: Array) -> arb:
    """A ball that holds the Perron root of an irreducible matrix, given by its positive entries.

    Entries in one place add up. A large matrix stays sparse, and gets the accuracy of doubles.
    """
    rows = int(origins.max()) + 1
    if rows <= costs.MOST_PERRON_ROWS:
        matrix = balls.precise(np.zeros((rows, rows)))
        np.add.at(matrix, (origins, targets), weights)
        return of_matrix(matrix)
    rounded, vector = balls.midpoints(weights / weights.max()), np.ones(rows)
    for _ in range(int(costs.CHAIN_SWEEP_ENTRIES / len(weights))):
        image = np.bincount(origins, rounded * vector[targets])
        if not np.ptp(image / vector) > _SETTLED * image.max():
            break
        vector = np.maximum(vector + image / image.max(), 1e-290)  # the sum damps any period
        vector /= vector.max()
    precise, image = balls.precise(vector), balls.precise(np.zeros(rows))
    np.add.at(image, origins, weights * precise[targets])
    return reduce(arb.union, map(arb, image / precise))
