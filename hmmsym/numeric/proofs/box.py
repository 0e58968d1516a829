"""A box of log-odds that Q's belief never leaves, and proved bounds on the belief's step near it.

The coordinates are u_j = log(w_j/w_0). Symbol y sends them to ψ_j = log((w·G_y)_j / (w·G_y)_0),
which is analytic while one u_i has an imaginary part below π. docs/methods/operator.md derives the
bounds used here.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.balls import precise, read_only
from hmmsym.algebra.precision import working_precision
from hmmsym.model.process import Weights

_HEIGHTS = 0.1, 0.3, 0.6, 1.0, 1.4, 1.8, 2.2, 2.5, 2.8


class Basis(NamedTuple):
    """A choice of coordinates for a scorer's belief. Its matrix products grow alike in each.

    The belief is in the next state, or `by_last_state` in the one that emitted the last symbol. A
    `margin` m widens the cone of beliefs, so that the simplex lies inside it: the steps become
    B·G·B⁻¹, where B = (1 + m·states)·I − m·(all ones), so that B·1 = 1.
    """

    by_last_state: bool = False
    margin: fmpq = fmpq(0)

    def steps(self, scorer: Weights, symbols: tuple[int, ...]) -> Array:
        """The scorer's exact matrices for these symbols, at [symbol, state, next state]."""
        G = (scorer.matrices.by_last_state() if self.by_last_state else scorer).G[list(symbols)]
        if not self.margin > 0:
            return np.asarray(G)
        identity, margin = np.identity(scorer.states, dtype=object), self.margin
        scale = 1 + margin * scorer.states
        return np.asarray((identity * scale - margin) @ G @ (identity + margin) / scale)


class BoxPlace(NamedTuple):
    """All that a proposal says about a box. None of it is assumed to be right."""

    basis: Basis
    centre: Array
    radius: Array


@dataclass(frozen=True)
class Strip:
    """Bounds that hold while one coordinate ranges over a Bernstein ellipse, and the rest are real.

    The ellipse has its foci at the ends of the coordinate's interval, and rises to `height`.
    """

    ellipses: Array  # for each coordinate, that ellipse's parameter ρ
    images: Array  # for each coordinate, the parameter of an ellipse that holds every symbol's ψ_j
    moduli: Array  # for each symbol, a ball that holds log|Q(y | w)|
    height: arb  # a bound on |arg Q(y | w)|


def _hull(balls: Array) -> Array:
    """The union of balls along the first axis."""
    return np.asarray(reduce(np.frompyfunc(arb.union, 2, 1), balls), dtype=object)


def _corners(centre: Array, radius: Array) -> Array:
    """The beliefs at the corners of a box, with w_0 = 1."""
    signs = np.array(list(product([0], *[(-1, 1)] * len(centre))))
    logs = precise(np.zeros(signs.shape))
    logs[:, 1:] = centre + signs[:, 1:] * radius
    return np.asarray(np.exp(logs))


def _ellipse_through(x: arb, y: arb) -> arb:
    """A bound on the parameter of the ellipse through x + iy whose foci are ±1."""
    x, y = x.upper(), y.upper()
    distances = (((x - focus) ** 2 + y**2).upper().sqrt() for focus in (-1, 1))
    axis = (sum(distances, arb(0)) / 2).upper()
    return (axis + (axis**2 - 1).upper().sqrt()).upper()


def _displacement(spread: arb, height: arb) -> tuple[arb, arb]:
    """Bounds on how far Re ψ_j and Im ψ_j move as one coordinate rises from the real line.

    `spread` is the κ of `BeliefBox._spreads`, and `height` bounds the imaginary part.
    """
    tangent, swell = (height / 2).tan(), _swell(height)
    if not spread.is_finite():
        return swell, height
    slope = (tangent / 4).min(tangent * tangent / 5)
    return swell.min(spread * slope), 2 * ((spread / 4).tanh() * tangent).atan()


def _swell(height: arb) -> arb:
    """How far log|a + b·e^u| can fall, for a, b ≥ 0, as Im u goes from 0 to this height."""
    return -(height / 2).cos().log()


@dataclass(frozen=True, eq=False)
class BeliefBox:
    """The log-odds within `radius` of `centre`, and the exact matrices that step the belief.

    `matrices` are for the symbols that P emits, in the coordinates of `basis`. The centre and the
    radius are doubles, which are taken to be exact.
    """

    matrices: Array
    centre: Array
    radius: Array
    basis: Basis = field(default_factory=Basis)

    @staticmethod
    def of(scorer: Weights, symbols: tuple[int, ...], place: BoxPlace) -> BeliefBox:
        """The box at a proposed place, with the matrices taken from the scorer itself."""
        centre, radius = (read_only(array.copy()) for array in (place.centre, place.radius))
        return BeliefBox(read_only(place.basis.steps(scorer, symbols)), centre, radius, place.basis)

    @property
    def dimension(self) -> int:
        return len(self.centre)

    def _ranges(self, radius: Array) -> tuple[Array, Array]:
        """ψ − centre at [corner, y, j], and log Q(y | w) at [corner, y], for a real box.

        Each is the logarithm of a ratio of positive linear forms, so it peaks at the corners.
        """
        beliefs = _corners(precise(self.centre), radius)
        moved = (beliefs @ precise(self.matrices)).swapaxes(0, 1)  # [corner, y, state]
        odds = np.log(moved[..., 1:] / moved[..., :1]) - precise(self.centre)
        return odds, np.log(moved.sum(axis=2) / beliefs.sum(axis=1)[:, None])

    def is_invariant(self) -> bool:
        """Whether the steps are nonnegative, and each maps the box into itself."""
        if (self.matrices < 0).any():
            return False
        with working_precision(20):
            radius = precise(self.radius)
            return bool((abs(self._ranges(radius)[0]) < radius).all())

    @cached_property
    def _spreads(self) -> Array:
        """κ at [y, j]: the range of log(G_y[i, j]/G_y[i, 0]) over the rows i."""

        def spread(top: Array, bottom: Array) -> arb:
            if (top.astype(bool) != bottom.astype(bool)).any():
                return arb.pos_inf()
            ratios = [a / b for a, b in zip(top, bottom) if a]
            return arb(max(ratios) / min(ratios)).log()

        spreads = [
            spread(matrix[:, j + 1], matrix[:, 0])
            for matrix in self.matrices
            for j in range(self.dimension)
        ]
        return np.array(spreads, dtype=object).reshape(len(self.matrices), -1)

    def _strip(self, height: arb) -> Strip:
        radius = precise(self.radius)
        reach = np.sqrt(radius * radius + height * height)  # the ellipses' major semi-axes
        odds, scores = self._ranges(reach)
        images = [arb(1)] * self.dimension
        for (y, j), spread in np.ndenumerate(self._spreads):
            across, up = _displacement(spread, height)
            across += reduce(arb.max, abs(odds[:, y, j]))
            images[j] = images[j].max(_ellipse_through(across / radius[j], up / radius[j])).upper()
        ellipses = each(arb.lower, (reach + height) / radius)
        moduli = _hull(scores) + arb(0, _swell(height).upper())
        return Strip(ellipses, np.array(images, dtype=object), moduli, height)

    @cached_property
    def strips(self) -> list[Strip]:
        """The bounds for each of several heights, among which a certificate chooses."""
        with working_precision(20):
            return [self._strip(arb(height)) for height in _HEIGHTS]
