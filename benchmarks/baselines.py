"""What a user would do without hmmsym."""

import math
import time
from itertools import product
from unittest import mock

import numpy as np
import sympy as sp
from flint import arb, arb_mat, ctx

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.series import enumeration
from hmmsym.series.skeleton import pricing


def plain_sympy(p, q, order):
    """Zuk's method as section 4.3 gives it: write D_N for N = order + 2, and differentiate."""
    epsilon = sp.Symbol("epsilon")

    def probabilities(model, n):
        start, matrices = model.start, list(model.edges.values())
        return [sp.expand(sum(start * sp.prod(word))) for word in product(matrices, repeat=n)]

    def block(n):
        return sum(a * sp.log(a / b) for a, b in zip(probabilities(p, n), probabilities(q, n)))

    derivative, coefficients = block(order + 2) - block(order + 1), []
    for k in range(order + 1):
        coefficients.append(derivative.subs(epsilon, 0) / sp.factorial(k))
        derivative = derivative.diff(epsilon) if k < order else None
    return coefficients


def plain_collocation(p, q, nodes, digits):
    """A two-state divergence by Chebyshev collocation in Arb, with no certificate."""

    p, q = p.process, q.process

    def cross_entropy(q):
        low, high = sorted(arb(row[0]) for row in q.M)
        rows = []
        for m in range(nodes):
            t = (arb(2 * m + 1) / (2 * nodes)).cos_pi()
            w = (low + high + t * (high - low)) / 2
            moved = [np.array([w, 1 - w]) @ matrix for matrix in q.G]
            points = [t, *((2 * v[0] / v.sum() - low - high) / (high - low) for v in moved)]
            here, *there = (
                [(k * angle).cos() for k in range(nodes)] for angle in map(arb.acos, points)
            )
            for x in range(2):
                row = [
                    here[k] * (x == after) - sum(p.G[y, x, after] * there[y][k] for y in range(2))
                    for k in range(nodes)
                    for after in range(2)
                ]
                rows.append(
                    [arb(1), *row[1:], -sum(p.emits[x, y] * moved[y].sum().log() for y in range(2))]
                )
        matrix, right = arb_mat([row[:-1] for row in rows]), arb_mat([row[-1:] for row in rows])
        return matrix.solve(right, algorithm="approx")[0, 0]

    with ctx.workdps(digits + 10):
        return cross_entropy(q) - cross_entropy(p)


def enumerated_series(p, q, order, n):
    """hmmsym's own enumeration of the words of length n, which is the method of the papers."""
    quantity = Quantity.divergence(p.process, q.process) if q else Quantity.entropy(p.process)
    return list(enumeration.conditional_series(quantity, "epsilon", order, n, n))


def plain_rate(edges, scores):
    """The mean of −log scores over the moves at [..., state, next state], in doubles."""
    moves = edges.reshape(-1, *edges.shape[-2:])
    system = moves.sum(axis=0).T - np.identity(edges.shape[-1])
    system[0] = 1
    law = np.linalg.solve(system, np.identity(len(system))[0])
    return -law @ (moves * np.log(scores + (edges == 0))).sum(axis=(0, 2))


def by_tables(work):
    """A series with a table for each step, in place of shears."""
    with mock.patch.object(pricing, "prefers_shears", return_value=False):
        return work()


def hmmlearn_error(p, q, seconds, length=4000):
    """The standard error that sampling and scoring with hmmlearn reach in about this time."""
    models, values = [hs.to_hmmlearn(model) for model in (p, q) if model], []
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or len(values) < 20:
        word = models[0].sample(length, random_state=len(values))[0]
        own, *other = (model.score(word) / length for model in models)
        values.append(own - sum(other))
    overrun = (time.perf_counter() - deadline) / seconds
    return float(np.std(values, ddof=1) * math.sqrt((1 + overrun) / len(values)))


def _as_sofic(model):
    from sofic.generators.mealy import MealyHMM

    theirs = MealyHMM(observation_alphabet=frozenset(range(len(model.alphabet))))
    for state in range(model.states):
        theirs.graph.add_state(state)
    for (symbol, before, after), chance in np.ndenumerate(model.process.G):
        if chance:
            theirs.add_transition(before, after, symbol, float(chance))
    theirs.initial_distribution = dict(enumerate(map(float, model.stationary)))
    return theirs


def sofic_value(p, q, seconds):
    """The conditional value from sofic's word laws, at the last length begun within this time.

    Its own entropy rate is only for unifilar models.
    """
    models, blocks = [_as_sofic(model) for model in (p, q) if model], [0.0]
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        own, *other = (model.words_of_length(len(blocks)) for model in models)
        logs = ((a, math.log(a / other[0][w]) if other else -math.log(a)) for w, a in own.items())
        blocks.append(math.fsum(a * log for a, log in logs))
    return blocks[-1] - blocks[-2]


def golden_ceiling(noise, n, tolerance=1e-14):
    """The least ceiling on windows of n for the golden mean through flips, by plain iteration."""
    words = np.array([x for x in range(2**n) if not x & x >> 1])
    flips = np.bitwise_count(words[:, None] ^ np.arange(2**n))
    W = noise**flips * (1 - noise) ** (n - flips)
    first, last = (
        np.unique(part, return_inverse=True)[1] for part in (words >> 1, words % 2 ** (n - 1))
    )
    left = right = np.ones(first.max() + 1)
    weights, g = np.ones(len(words)), np.arange(len(words))
    while np.ptp(g + np.log(right[last] / right[first])) > tolerance:
        law = left[first] * weights * right[last]
        outputs = (law @ W).reshape(-1, 2)
        g = -W @ np.log(outputs / outputs.sum(axis=1, keepdims=True)).ravel()
        weights = np.exp(g) * law / np.bincount(first, law)[first]
        for _ in range(60):
            left = np.bincount(last, weights * left[first]) / left[0]
            right = np.bincount(first, weights * right[last]) / right[0]
    return (
        (g + np.log(right[last] / right[first])).max()
        + noise * np.log(noise)
        + (1 - noise) * np.log1p(-noise)
    )
