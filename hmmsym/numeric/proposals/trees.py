"""The shapes of trees of contexts, and the trial functions h for the bounds on them.

A *sweep* applies a bound's operator to its trial function once, which brings h nearer to the
function for which the bound is sharpest.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.costs import SweepPrice
from hmmsym.numeric.proofs import contexts, rounding
from hmmsym.numeric.proofs.cells import Cells
from hmmsym.numeric.proofs.contexts import Contexts, Urgency
from hmmsym.numeric.proofs.jensen import FromAbove, FromBelow

_DAMPING = 0.9  # the share of the new h in a sweep, so that a period in the chain dies out
_TINY = 1e-300  # added where a 0 would be divided by, or have its logarithm taken
_HUGE = 1e6  # stands for an infinite logarithm in a sweep


def usual_belief(model: Weights) -> Array:
    """A positive belief to put before a context: the stationary law, if the model has one."""
    if not isinstance(model, Process):
        return np.full(model.states, 1 / model.states)
    return np.asarray(floats(rounding.stationary_law(model)) + contexts.SAFE)


def dependence(matrices: Array, start: Array) -> Array:
    """For each word's matrix, Pearson's χ² between the states before and after the word."""
    joint = matrices * start[:, None]  # [word, state before, state after]
    before, after = joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
    independent = before * after / (before.sum(axis=1, keepdims=True) + _TINY)
    excess = joint - independent
    unscaled = (excess * excess / (independent + _TINY)).sum(axis=(1, 2))
    return np.asarray(unscaled / (before.sum(axis=(1, 2)) + _TINY))


def second_order(models: Sequence[Weights], level: float) -> Urgency:
    """Extend a word while its probability, times the scorers' `dependence`, exceeds exp(−level)."""
    starts = [usual_belief(model) for model in models]

    def urgency(matrices: Sequence[Array], scales: Sequence[Array], depth: int) -> Array:
        weight = np.ldexp(matrices[0].sum(axis=2) @ starts[0], scales[0])
        memory = sum(map(dependence, matrices[1:], starts[1:]))
        return np.asarray(weight * memory - math.exp(-level))

    return urgency


def room(
    models: Sequence[Weights], seconds: float, price: SweepPrice, sweeps: float
) -> tuple[float, float]:
    """The most words in a tree that is swept so often, and what each level costs, in words."""
    states, symbols = [model.states for model in models], models[0].alphabet_size
    per_word = costs.context(states, symbols) + sweeps * price.per_leaf
    fitting = costs.MOST_CONTEXT_BYTES / costs.context_bytes(states, symbols)
    return min(seconds / per_word, fitting), (costs.CONTEXT_LEVEL + 2 * price.fixed) / per_word


def _settle(
    sweep: Callable[[], None],
    gap: Callable[[], float],
    tree: Contexts,
    price: SweepPrice,
    seconds: float,
) -> float:
    """Sweep until the gap between the bounds stops closing, and return the seconds spent.

    Those include the growth of the tree. One that the budget cut short has spent all of it.
    """
    states = [G.shape[1] for G in tree.matrices]
    spent = len(tree) * costs.context(states, tree.symbols) + tree.depth * costs.CONTEXT_LEVEL
    each, least = price.of(len(tree.leaves)), costs.SWEEP_BATCH
    sweeps, before, batch = 0, math.inf, min(max(tree.depth, least), 3 * least)
    while sweeps < max((seconds - spent) / each, least):
        for _ in range(batch):
            sweep()
        sweeps, now = sweeps + batch, gap()
        has_crossed_tree = sweeps > 2 * tree.depth or now < costs.SETTLING_GAP
        if has_crossed_tree and not now < costs.SWEEP_PROGRESS * before:
            break
        before, batch = now, max(least, sweeps // 4)
    return max(spent + sweeps * each, seconds * tree.is_full)


def jensen_functions(
    below: FromBelow, above: FromAbove, price: SweepPrice, seconds: float
) -> tuple[Array, Array, float]:
    """Trial functions for the two bounds, by iterating their operators, and the seconds spent."""
    low, high, sweeps = below.allowed * 1.0, np.zeros(above.cost.shape), 0

    def sweep() -> None:
        nonlocal low, high, sweeps
        earlier, sweeps = (low, high), sweeps + 1
        low, high = below.apply(low), above.apply(high)
        if sweeps % costs.SWEEP_BATCH == 0:  # average, so that a period in the chain dies out
            low, high = low + earlier[0], (high + earlier[1]) / 2
            low /= low.max()
            high -= high[above.allowed].max()

    def gap() -> float:
        return float(above.bound(high) - below.bound(low)) / 2

    spent = _settle(sweep, gap, below.tree, price, seconds)
    return low, high, spent


def _spread(matrices: Array) -> Array:
    """For each word's matrix, how far apart the beliefs after the word can be."""
    totals = matrices.sum(axis=2, keepdims=True)
    beliefs = matrices / np.where(totals > 0, totals, 1)  # [word, state before, state after]
    greatest = beliefs.max(axis=1)
    least = np.where(totals > 0, beliefs, greatest[:, None]).min(axis=1)
    return np.asarray((greatest - least).sum(axis=1))


def _log_apply(cells: Cells, weights: Array, h: Array) -> Array:
    """log(Lh) from log h, for the operator with these logarithms of weights."""
    terms = cells.terms(weights, h)
    top = np.nan_to_num(terms.max(axis=0), neginf=0)
    terms -= top
    return np.asarray(np.log(np.exp(terms, out=terms).sum(axis=0)) + top)


def _fastest_part(cells: Cells, h: Array) -> Array:
    """log h, or its restriction to where it grows fastest, whichever gives the better lower bound.

    The restriction is better where h has not settled, or cannot as the operator is reducible.
    """
    best, bound = h, cells.lower(h)
    for _ in range(4):
        ratios = np.nan_to_num(_log_apply(cells, cells.light, h) - h, nan=-np.inf, neginf=-np.inf)
        finite = ratios[np.isfinite(ratios)]
        if not len(finite) or finite.max() - float(bound) < costs.CELLS_FLOOR:
            break
        h = np.where(
            ratios >= finite.max() - max(np.ptp(finite) / 30, costs.CELLS_FLOOR), h, -np.inf
        )
        if (found := cells.lower(h)) > bound:
            best, bound = h, found
    return best


class GrowthProposer:
    """Trees and trial functions for `Cells`. Each run's guess at log ρ shapes the next tree."""

    def __init__(self, powers: Sequence[fmpq], price: SweepPrice) -> None:
        self._powers, self._price = list(map(float, powers)), price
        self._growth = _HUGE

    def urgency(self, level: float) -> Urgency:
        """Extend a word while its greatest share of ρ^n, times the scorers' spread, is large."""

        def urgency(matrices: Sequence[Array], scales: Sequence[Array], depth: int) -> Array:
            share = np.full(len(scales[0]), -min(self._growth, _HUGE) * depth)
            for power, products, scale in zip([1.0, *self._powers], matrices, scales):
                greatest = products.sum(axis=2).max(axis=1)
                share += power * (np.log(greatest + _TINY) + scale * math.log(2))
            spreads = (np.maximum(_spread(products) - 1e-14, 0) for products in matrices[1:])
            spread = sum(abs(power) * part for power, part in zip(self._powers, spreads))
            return np.asarray(np.minimum(share, 0) + np.log(spread + _TINY) + level)

        return urgency

    def functions(self, cells: Cells, seconds: float) -> tuple[Array, Array, float]:
        """log h for the lower bound, log h for the upper, and the seconds spent."""
        vectors = [np.where(cells.allowed, 0.0, -np.inf) for _ in range(2)]
        weights = cells.light, np.minimum(cells.heavy, _HUGE)

        def sweep() -> None:
            for i, h in enumerate(vectors):
                h = _DAMPING * _log_apply(cells, weights[i], h) + (1 - _DAMPING) * h
                vectors[i] = h - np.nan_to_num(h.max(), neginf=0)

        def gap() -> float:
            return float(cells.upper(vectors[1]) - cells.lower(vectors[0]))

        spent = _settle(sweep, gap, cells.tree, self._price, seconds)
        vectors[0] = _fastest_part(cells, vectors[0])
        typical = (weights[0] + weights[1]) / 2 if math.isfinite(gap()) else weights[1]
        self._growth = float(_log_apply(cells, typical, vectors[1]).flat[vectors[1].argmax()])
        return vectors[0], vectors[1], spent
