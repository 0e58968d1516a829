"""Bounds on the growth rate ρ of Σ_w P(w)·Π_b Q_b(w)^(t_b), from a tree of contexts.

After a context, each scorer's prediction lies between its extremes over the states before it. So
each symbol's weight lies between two numbers that depend only on the context, and ρ lies between
the Perron roots of two matrices on pairs (context, state of P). Collatz and Wielandt bound those:
for h ≥ 0, the root is at least the least (Lh)/h where h > 0, and for h > 0 at most the greatest.
The gap is of first order. Weights and h are held as logarithms, so that any power is in range.

The tree's first model is P, and the others are the scorers. A word that a scorer cannot emit counts
for 0. The lower bound needs every pair (context, state) that the tree allows to be reached.
"""

import math
from collections.abc import Sequence

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import read_only
from hmmsym.numeric.proofs import rounding
from hmmsym.numeric.proofs.contexts import Contexts
from hmmsym.numeric.proofs.rounding import LOG_ERROR, TINY

_RANGE = 600.0  # terms this far below the greatest, in nats, are rounded outwards


def _log(values: Array) -> Array:
    """Logarithms within LOG_ERROR, and −∞ for a 0."""
    return np.where(values > 0, rounding.log(np.maximum(values, TINY)), -np.inf)


def _largest(logs: Array) -> float:
    """The greatest absolute value among the finite entries."""
    return float(abs(logs[np.isfinite(logs)]).max(initial=0))


def _log_extremes(tree: Contexts, model: int) -> tuple[Array, Array]:
    """The logarithms of the least and the greatest prediction, at [context, symbol].

    The extremes are over the states that the scorer may have been in before the context.
    """
    totals = tree.totals(model)[:, :, None]
    chances = tree.futures(model) / np.where(totals > 0, totals, 1)  # [context, state, symbol]
    return _log(np.where(totals > 0, chances, np.inf).min(axis=1)), _log(chances.max(axis=1))


class Cells:
    """The two operators on a tree. `light` and `heavy` are their weights at [symbol, context].

    These bound the logarithm of Π_b Q_b(y | past)^(t_b) from below and above. `allowed` says which
    pairs (context, state of P) can occur.
    """

    def __init__(self, tree: Contexts, powers: Sequence[fmpq]) -> None:
        self.tree, self.allowed = tree, read_only(tree.ends(0))
        self._moves = _log(tree.matrices[0])  # [symbol, x, x']
        self._error = LOG_ERROR * (2 + _largest(self._moves))
        light, heavy = np.zeros((2, len(tree.leaves), tree.symbols))
        impossible = len(tree.leaves) == tree.follows.T
        for model, power in enumerate(map(float, powers), 1):
            least, greatest = _log_extremes(tree, model)
            impossible |= greatest == -np.inf
            if power:
                light += power * (least if power > 0 else greatest)
                heavy += power * (greatest if power > 0 else least)
            light[least == -np.inf] = -np.inf  # the word may count for 0
            logarithms = 2 * LOG_ERROR * (1 + _largest(least) + _largest(greatest))
            self._error += abs(power) * (3 * tree.error(model) + logarithms)
        self.light = read_only(np.where(impossible, -np.inf, light).T.copy())
        self.heavy = read_only(np.where(impossible, -np.inf, heavy).T.copy())

    def terms(self, weights: Array, h: Array) -> Array:
        """The logarithms of the terms of Lh at [(symbol, next x), context, x], given log h."""
        padded = np.concatenate([h, np.full((1, h.shape[1]), -np.inf)])
        onward = padded.take(self.tree.follows, axis=0) + weights[:, :, None]  # [y, context, x']
        terms = onward.swapaxes(1, 2)[:, :, :, None] + self._moves.swapaxes(1, 2)[:, :, None, :]
        terms[np.isnan(terms)] = -np.inf  # an impossible move counts for 0, whatever its weight
        return np.asarray(terms.reshape(-1, *h.shape))

    def _ratios(self, weights: Array, h: Array) -> tuple[Array, float]:
        """log((Lh)/h) where h > 0, and a bound on its error."""
        counted = h > -np.inf
        terms = self.terms(weights, h)[:, counted]
        top = terms.max(axis=0)
        alive = np.isfinite(top)
        shares, exp_error = rounding.exp(np.maximum(terms[:, alive] - top[alive], -_RANGE))
        ratios = top - h[counted]
        ratios[alive] += rounding.log(shares.sum(axis=0))
        sizes = _largest(h) + _largest(weights) + _largest(self._moves) + _RANGE
        arithmetic = rounding.relative(len(terms) + 8 * sizes)
        return ratios, self._error + exp_error + arithmetic + 20 * LOG_ERROR

    def lower(self, h: Array) -> arb:
        """A lower bound on log ρ, from any log h, which may be −∞ in places."""
        h = np.where(self.allowed & np.isfinite(h), h, -np.inf)
        ratios, error = self._ratios(self.light, h)
        if not len(ratios) or not ratios.min() > -np.inf:
            return arb.neg_inf()
        return (arb(float(ratios.min())) - error).lower()

    def upper(self, h: Array) -> arb:
        """An upper bound on log ρ, from any log h, which is raised wherever h is 0."""
        floor = -_largest(h) - _RANGE
        positive = np.nan_to_num(h, nan=floor, neginf=floor, posinf=0)
        ratios, error = self._ratios(self.heavy, np.where(self.allowed, positive, -np.inf))
        greatest = float(ratios.max(initial=-np.inf))
        return (arb(greatest) + error).upper() if math.isfinite(greatest) else arb(greatest)
