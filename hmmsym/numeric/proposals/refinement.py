"""Solving to any precision with a Jacobian in doubles. Nothing here is verified, or needs to be."""

import math
from collections.abc import Callable

import numpy as np
from flint import arb, ctx

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, each
from hmmsym.runtime.progress import track

_DENSE_UP_TO = 300  # rows, for which all the eigenvalues are found
_ROUND = 75  # multiplications between two looks at how fast the residual falls
_SETTLED = 1e-15  # a residual, relative to the eigenvalue, that doubles cannot improve


def bordered(jacobian: Array, border: Array, pinned: int) -> Array:
    """The Jacobian for unknowns in which the constant or eigenvalue replaces entry `pinned` of h.

    That entry is held fixed, which removes the freedom to shift or scale h.
    """
    jacobian[:, pinned] = -border
    return jacobian


def _by_iteration(matrix: Array) -> tuple[Array, float]:
    """The leading eigenvector and eigenvalue, by the power method.

    It stops when the residual is lost in rounding, or falls too slowly to be worth more work.
    Adding a share of the vector to its image damps any period.
    """
    vector, earlier = np.ones(len(matrix)), math.inf
    while True:
        for _ in range(_ROUND):
            image = matrix @ vector
            value = float(abs(image).max())
            residual = abs(image - value * vector).max()
            if not residual > _SETTLED * value:
                return vector, value
            vector = image + value / 4 * vector
            vector /= abs(vector).max()
        if residual / value > earlier / 4:
            return vector, value
        earlier = residual / value


def leading(matrix: Array) -> tuple[Array, float]:
    """The eigenvalue with the greatest real part, after its eigenvector with a largest entry 1."""
    if len(matrix) <= _DENSE_UP_TO:
        values, vectors = np.linalg.eig(matrix)
        vector, value = vectors[:, values.real.argmax()].real, float(values.real.max())
    else:
        vector, value = _by_iteration(matrix)
    return vector / vector[abs(vector).argmax()], value


def refine(
    inverse: Array,
    pinned: int,
    h: Array,
    constant: arb,
    images: Callable[[Array], tuple[Array, Array]],
    residual: Callable[[Array, Array, arb], Array],
    project: Callable[[Array], Array],
) -> tuple[Array, arb]:
    """h and a constant for which project(residual(L h, B h, constant)) is 0 to full precision.

    `images` is linear, and gives (L h, B h). `inverse` is that of the `bordered` Jacobian in
    doubles, so a pass gains about 13 digits. Only the corrections, of 53 bits each, are multiplied
    by the operator, which at high precision is many times cheaper than multiplying h itself.
    """
    moved, kept = images(h)
    previous = arb.pos_inf()
    for _ in track(range(ctx.prec // 8), "refining", ctx.prec // 44):
        miss = each(arb.mid, residual(moved, kept, constant))
        scale = balls.largest(miss)
        if not scale > 0:
            break
        scale = arb(2) ** -round(1.4427 * balls.nats(scale))
        step = -(inverse @ project(balls.midpoints(miss / scale)).ravel())
        size = (arb(float(abs(step).max())) * scale).mid()
        if not size < previous / 2:
            break
        constant = (constant + scale * float(step[pinned])).mid()
        step[pinned], previous = 0, size
        change = balls.precise(step.reshape(h.shape)) * scale
        h = each(arb.mid, h + change)
        if size < arb(2) ** (24 - ctx.prec):
            break
        moved, kept = (old + new for old, new in zip((moved, kept), images(change)))
    return h, constant


class Eigenpair:
    """The leading eigenvalue and eigenvector in doubles, polished by Newton's method."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.vector, self.value = leading(matrix)
        self.pinned = int(self.vector.argmax())
        for _ in range(8):
            miss = self.value * self.vector - matrix @ self.vector
            if abs(miss).max() <= _SETTLED * self.value:
                break
            step = np.linalg.solve(self._system(), miss)
            self.value, step[self.pinned] = self.value + step[self.pinned], 0
            self.vector = self.vector + step

    def _system(self) -> Array:
        return bordered(
            self.matrix - self.value * np.identity(len(self.matrix)), self.vector, self.pinned
        )

    def refined(
        self,
        shape: tuple[int, ...],
        images: Callable[[Array], tuple[Array, Array]],
        project: Callable[[Array], Array],
    ) -> tuple[Array, arb]:
        """The pair at the working precision, for the operator that the matrix approximates."""

        def residual(moved: Array, kept: Array, value: arb) -> Array:
            return np.asarray(moved - kept * value)

        inverse, h = np.linalg.inv(self._system()), balls.precise(self.vector.reshape(shape))
        return refine(inverse, self.pinned, h, arb(self.value), images, residual, project)
