"""Exact Taylor coefficients of the cross entropy in polynomial time, from the moments of Q's belief.

P's hidden state x and Q's belief, at coordinates z in a chart c (see `charts`), form a Markov chain.
Its moments m[α, c, x](ε) = E[1{c, x} z^α] obey a linear recursion. For each symbol y,

    pull    h[α, y, x] = Σ_{β, c} A[y, c][α, β] · m[β, c, x],   A = the coefficients of Π_j (N_j/D)^α_j
    weigh   w[α, y, x] = c^α(ε) · h[α, y, x]
    push    m'[α, chart of y, x'] += Σ_x w[α, y, x] · G^P_y(x, x'; ε).

Since c^α = O(ε^|α|), order k of a stationary moment needs only lower orders, and α = 0 is P's own law.
The scales s cancel in the long run, which leaves C = −E[log g + log D], linear in the moments.

With d coordinates, order k costs O(k^(2d+1)) ring operations. If D or N_j hold ε, it counts as one
more coordinate of β, and costs one more factor k.
"""

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, ring_product
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.monomials import monomials
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.model.hmm import HMM
from hmmsym.runtime.progress import track
from hmmsym.series.charts import Steps
from hmmsym.series.scaling import Scaling

Orders = list[Array]  # one array for each order k, whose first axis runs over |α| ≤ k


class Recursion:
    """The three stages of a step, one order at a time, and the expectations that the moments give."""

    def __init__(self, scaling: Scaling, source: Array) -> None:
        self.scaling, self.steps, self.order = scaling, scaling.steps, scaling.order
        self.rows = monomials(self.steps.dimension, self.order)
        self.columns = monomials(self.steps.dimension + self.steps.moving, self.order)
        self.table = scaling.pull_table()
        self.weights = scaling.powers(scaling.factors)
        self.live = [
            slice(min(np.flatnonzero(w.astype(bool).any(axis=1)), default=len(w)), len(w)) for w in self.weights
        ]
        moves = enumerate(scaling.series(source * scaling.mu))
        self.moves = {r: layer for r, layer in moves if layer.astype(bool).any()}
        self.symbols, self.states = source.shape[:2]

    def _vector(self, moments: Orders, k: int) -> Array:
        """Order k of E[z^β], or of E[z^β ε^r], at [(β, c), x]."""
        if not self.steps.moving:
            return moments[k].reshape(-1, self.states)
        wanted = self.columns.exponents[: self.columns.count(k)]
        return np.concatenate([moments[k - e[-1]][self.rows.index[e[:-1]]] for e in wanted])

    def pull(self, moments: Orders, k: int) -> Array:
        """Order k of h, for the α that can still reach the top order."""
        vector = self._vector(moments, k)
        matrix = np.concatenate([block[:, : len(vector)] for block in self.table[: self.order - k + 1]])
        return ring_product(matrix, vector).reshape(-1, self.symbols, self.states)

    def weigh(self, pulled: Orders, k: int) -> Array:
        """Order k of w. Only α = 0 needs order k of h."""
        result = self.scaling.zeros(self.rows.count(k), self.symbols, self.states)
        for j, h in enumerate(pulled[: k + 1]):
            live = self.live[k - j]
            result[live] += h[live] * self.weights[k - j][live, :, None]
        return result

    def push(self, weighed: Orders, k: int) -> Array:
        """Order k of μ·m'."""
        result = self.scaling.zeros(self.rows.count(k), len(self.steps.charts), self.states)
        for r, matrices in self.moves.items():
            for y, chart in enumerate(self.steps.target if r <= k else ()):
                result[: len(weighed[k - r]), chart] += ring_product(weighed[k - r][:, y], matrices[y])
        return result

    def expected_logs(self, forms: Array, moments: Orders) -> Array:
        """`multiple` times E[1{x} log(form of y)], at [order, y, x]."""
        table = self.scaling.log_table(forms)
        vectors = (self._vector(moments, k) for k in range(self.order + 1))
        return np.array([ring_product(table[:, : len(vector)], vector) for vector in vectors])

    def _emitting(self, series: Array) -> Array:
        """From series [order, ..., y, x] to μ times their sums over x, weighted by Pr(y | x)."""
        result = self.scaling.zeros(*series.shape[:-2], self.symbols)
        for r, matrices in self.moves.items():
            result[r:] += (series[: len(series) - r] * matrices.sum(axis=2)).sum(axis=-1)
        return result

    def cost(self, moments: Orders, divisor: Scalar) -> list[LogLinear]:
        """−E[log g + log D] for the next symbol, where `moments` are `divisor` times the true ones."""
        scaling, steps = self.scaling, self.steps
        divisor = divisor * scaling.mu
        logs = self._emitting(self.expected_logs(scaling.forms[..., 0], moments)).sum(axis=1)
        rational = scaling.unscaled(logs, divisor * scaling.multiple)
        joint = self._emitting(np.array([m[0] for m in moments])[:, :, None, :])
        pairs = {(y, c): scaling.unscaled(joint[:, c, y], divisor) for y, c in np.ndindex(steps.leads.shape)}
        for (y, _), probability in pairs.items():
            gain = taylor.expand_log(steps.gains.item(y), scaling.variable, self.order)[2]
            rational = [a + b for a, b in zip(rational, taylor.product(probability, gain))]
        return [
            LogLinear.of(-rational[k], [(steps.leads.item(place), -weight[k]) for place, weight in pairs.items()])
            for k in range(self.order + 1)
        ]


def rate_series(p: HMM, q: HMM, variable: str, order: int) -> list[LogLinear]:
    """Coefficients 0..order of the cross-entropy rate, under `hypotheses.require_forgetting`."""
    steps = Steps(p, q, variable)
    source = p.G[steps.symbols]
    laws = np.full((len(steps.charts), p.states), ZERO, dtype=object)
    for chart, matrix in zip(steps.target, source):
        laws[chart] += p.long_run @ matrix
    scaling = Scaling(steps, source, laws, laws[:0], variable, order)
    scaling.afford(1, p.states)
    recursion, mu = Recursion(scaling, source), scaling.series(np.array([scaling.mu]))[0]

    moments: Orders = []
    pulled: Orders = []
    weighed: Orders = []
    for k, law in enumerate(track(scaling.series(laws * scaling.nu), "orders")):
        weighed.append(recursion.weigh(pulled, k))
        moments.append(np.concatenate([law[None], recursion.push(weighed, k)[1:] // mu]))
        pulled.append(recursion.pull(moments, k))
    return recursion.cost(moments, scaling.nu)


def conditional_series(p: HMM, q: HMM, variable: str, order: int, n: int) -> list[LogLinear]:
    """Coefficients 0..order of −E log Q(Y_n | Y_1..Y_{n−1}), for n ≥ 3, from the models' own starts.

    The start need not be near the point of expansion, so the first two steps are taken exactly. The
    scales no longer cancel: Q(y | past) = g·D·total(z')/total(z), where total(z) is v's sum over s.
    """
    steps = Steps(p, q, variable)
    source = p.G[steps.symbols]
    words = [(a, b, p.initial @ source[a] @ source[b]) for a, b in np.ndindex(len(source), len(source))]
    words = [word for word in words if word[2].astype(bool).any()]
    laws = np.array([law for _, _, law in words])
    beliefs = np.array([steps.coordinates(q.initial @ steps.first[a] @ steps.matrices[b], b) for a, b, _ in words])
    scaling = Scaling(steps, source, laws, beliefs, variable, order)
    scaling.afford(n - 2, p.states)
    recursion, orders = Recursion(scaling, source), range(order + 1)

    powers, weights = scaling.powers(scaling.beliefs), scaling.series(laws * scaling.nu)
    moments = [scaling.zeros(len(powers[k]), len(steps.charts), p.states) for k in orders]
    for i, (_, b, _) in enumerate(words):
        for k in orders:
            for j in range(k + 1):
                moments[k][: len(powers[j]), steps.target[b]] += np.outer(powers[j][:, i], weights[k - j, i])

    before = moments
    for _ in track(range(n - 2), "symbols"):
        pulled = [recursion.pull(moments, k) for k in orders]
        weighed = [recursion.weigh(pulled, k) for k in orders]
        before, moments = moments, [recursion.push(weighed, k) for k in orders]

    totals = steps.totals[None].copy()
    totals[..., 1:] *= scaling.sigma
    divisor = scaling.nu * scaling.mu ** (n - 3)
    old, new = (
        scaling.unscaled(recursion.expected_logs(totals, m).sum(axis=(1, 2)), divisor * extra * scaling.multiple)
        for m, extra in ((before, 1), (moments, scaling.mu))
    )
    return [cost + LogLinear(a - b) for cost, a, b in zip(recursion.cost(before, divisor), old, new)]
