"""Bounds of second order on a cross-entropy rate, from Jensen's inequality on a tree of contexts.

The tree's first model is P, irreducible and stationary. Its second is Q, from a positive vector.
Each bound is a linear operator on functions h of (context, state of P, state of Q). It holds for
any h that is put in, however it was found. It is sharp for the operator's own solution.
"""

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import read_only
from hmmsym.numeric.proofs import rounding
from hmmsym.numeric.proofs.contexts import SAFE, Contexts
from hmmsym.numeric.proofs.rounding import LOG_ERROR, TINY


def _transitions(tree: Contexts) -> tuple[Array, Array]:
    """The next context at [symbol, context], and 0 or 1 for whether there is one."""
    possible = tree.follows < len(tree.leaves)
    return np.where(possible, tree.follows, 0), possible.astype(float)


class FromBelow:
    """The lower bound. If S scores each symbol from its context, E log Q ≤ E log S + log E[Q/S].

    E_P[Q/S] grows at most like the greatest (Lh)/h, for a positive h and the operator L with the
    weights G^P_y(x, x')·G^Q_y(i, i')/S(y | u). Here i is Q's state after the context, and h is at
    [context, x, i].
    """

    def __init__(self, tree: Contexts, law: Array, scores: Array) -> None:
        """`law` is P's stationary law, rounded. `scores` is any S, at [context, symbol]."""
        self.tree, (source, scorer) = tree, tree.matrices
        self.scores = read_only(np.clip(np.nan_to_num(scores), SAFE, 1 / SAFE))
        self.allowed = read_only(tree.ends(0)[:, :, None] & tree.ends(1)[:, None, :])
        self._steps = [np.kron(a, b).T.copy() for a, b in zip(source, scorer)]
        self._follows, possible = _transitions(tree)
        self._inverses = (possible / self.scores.T)[:, :, None]  # [symbol, context, 1]
        self._weights = tree.law(law) @ source.sum(axis=2).T  # P(uy), at [context, symbol]

    def apply(self, h: Array) -> Array:
        """Lh, in doubles."""
        flat = h.reshape(len(h), -1)
        result = np.zeros(flat.shape)
        for step, follows, inverse in zip(self._steps, self._follows, self._inverses):
            part = flat.take(follows, axis=0) @ step
            part *= inverse
            result += part
        return result.reshape(h.shape)

    def _mean_log_score(self) -> arb:
        """A ball that holds E log S per symbol."""
        logs = rounding.log(self.scores)
        terms = self._weights * logs
        error = (self.tree.error(0) + LOG_ERROR) * (float(abs(terms).sum()) + 1)
        return rounding.total(terms) + arb(0, 1.01 * error)

    def bound(self, h: Array) -> arb:
        """A lower bound on the cross-entropy rate."""
        h = np.where(self.allowed, np.clip(np.nan_to_num(h), SAFE, 1 / SAFE), 0)
        growth = float((self.apply(h)[self.allowed] / h[self.allowed]).max())
        error = rounding.relative(h[0].size + self.tree.symbols + 8)
        greatest = arb(growth) * (1 + arb(error)) + TINY
        return (-self._mean_log_score() - greatest.log()).lower()


class FromAbove:
    """The upper bound, from one path of Q's states that is drawn some way behind the symbols.

    Let i be Q's state before the context u, and b_u = G^Q_u·1. When y arrives and uy = w·u', move
    to j with probability G^Q_w(i, j)·b_u'(j)/b_uy(i). The likelihood sums all paths, so by Jensen's
    inequality the cross entropy is at most this chain's mean of the cost f = −log(b_uy(i)/b_u(i)),
    and so at most the greatest f + Lh − h. Here h is at [context, i, x].
    """

    def __init__(self, tree: Contexts) -> None:
        self.tree, source = tree, tree.matrices[0]
        totals, futures = tree.totals(1), tree.futures(1)
        self.allowed = read_only((totals > 0)[:, :, None] & tree.ends(0)[:, None, :])
        emits = source.sum(axis=2).T
        # At [context, i, y]: whether the chain can be at (context, i) when P emits y.
        needed = (tree.ends(0) @ (emits > 0))[:, None, :] & (totals > 0)[:, :, None]
        self.finite = bool((futures[needed] > 0).all())
        chances = np.where(futures > 0, futures / (totals[:, :, None] + TINY), 1)
        self._surprises = -rounding.log(np.maximum(chances, TINY))  # [context, i, y]
        self.cost = read_only(np.where(self.allowed, self._surprises @ emits.T, 0))
        self._follows, possible = _transitions(tree)
        self._kernels = []  # for each symbol, at [context, i, j]
        for follows, dropped, allows in zip(self._follows, tree.dropped, possible):
            weights = tree.products[1][dropped] * (totals[follows] * allows[:, None])[:, None, :]
            sums = weights.sum(axis=2, keepdims=True)
            self._kernels.append(weights / np.where(sums > 0, sums, 1))

    def apply(self, h: Array) -> Array:
        """f + Lh, in doubles."""
        result = self.cost.copy()
        for matrix, follows, kernel in zip(self.tree.matrices[0], self._follows, self._kernels):
            later = h.take(follows, axis=0).reshape(-1, len(matrix)) @ matrix.T
            result += kernel @ later.reshape(h.shape)
        return result

    def bound(self, h: Array) -> arb:
        """An upper bound on the cross-entropy rate, or ∞ if a path can meet a symbol it lacks."""
        if not self.finite:
            return arb.pos_inf()
        h = np.where(self.allowed, np.nan_to_num(h), 0)
        worst = float((self.apply(h) - h)[self.allowed].max())
        tree, size = self.tree, float(abs(h).max()) + float(abs(self._surprises).max()) + 1
        operations = 2 * sum(h.shape[1:]) + 2 * tree.symbols + 8
        error = 4 * tree.error(1) + LOG_ERROR + rounding.relative(operations)
        return (arb(worst) + 1.01 * error * size).upper()
