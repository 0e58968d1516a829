"""A search in floating point for a box that a scorer's belief never leaves."""

from itertools import product

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array, logarithms
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Weights
from hmmsym.numeric import costs
from hmmsym.numeric.proofs.box import Basis, BeliefBox, BoxPlace

_MARGIN = 1 / 128  # by which a box exceeds its images, in log-odds
_MOST_STEPS = 2000
_WIDEST = 2000  # a radius past which the search is given up


def search(
    scorer: Weights, symbols: tuple[int, ...], basis: Basis, holding: Array | None = None
) -> BoxPlace | None:
    """An invariant box in this basis, found by taking a box to the hull of its images repeatedly.

    It also holds the positive beliefs `holding`, at [belief, state]. None if none is found.
    """
    matrices = basis.steps(scorer, symbols)
    if (matrices < 0).any() or not matrices.astype(bool).any(axis=1).all():
        return None
    logs, states = logarithms(matrices), scorer.states  # [y, state, next state]
    held = np.empty((0, states)) if holding is None else np.log(holding)
    signs = np.array(list(product([0], *[(-1, 1)] * (states - 1))))
    centre = radius = np.zeros(states)
    for _ in range(_MOST_STEPS if states > 1 else 0):  # with one state, the box is a point
        corners = (centre + signs * radius)[:, None, :, None]  # [corner, y, state, next state]
        moved = np.vstack([np.logaddexp.reduce(corners + logs, axis=2).reshape(-1, states), held])
        odds = moved - moved[:, :1]
        low, high = odds.min(axis=0) - _MARGIN, odds.max(axis=0) + _MARGIN
        change = abs((low + high) / 2 - centre) + abs((high - low) / 2 - radius)
        centre, radius = (low + high) / 2, (high - low) / 2
        if change.max() < _MARGIN / 2 or not radius.max() < _WIDEST:
            break
    found = BoxPlace(basis, centre[1:], radius[1:])
    box = BeliefBox(matrices, found.centre, found.radius)
    return found if np.isfinite(radius).all() and box.is_invariant() else None


def _cost(found: BoxPlace) -> float:
    """A number in proportion to that of the polynomials which the box needs."""
    return float(np.prod([1 / costs.chebyshev_slope(radius) for radius in found.radius]))


def place(scorer: Weights, symbols: tuple[int, ...], widen: bool) -> BoxPlace | None:
    """The cheapest box that is found for these symbols, in any basis, or None.

    A state-emitting scorer with zeros may have a smaller box for its belief in the last state. A
    belief that is drawn to the edge of the simplex has one only if it may `widen` the cone.
    """
    if scorer.states > costs.MOST_OPERATOR_STATES:
        return None
    bases = [Basis()]
    if isinstance(scorer.matrices, StateEmitting) and not scorer.moves.all():
        bases.append(Basis(by_last_state=True))
    best = min(filter(None, (search(scorer, symbols, b) for b in bases)), key=_cost, default=None)
    if widen and (best is None or best.radius.max(initial=0) > costs.WIDE_BOX):
        wider = (search(scorer, symbols, Basis(margin=fmpq(1, 4**k))) for k in (1, 2, 3, 4))
        return next(filter(None, wider), best)
    return best
