"""The Taylor series of the cost −Σ P(u·y)·log Q(y | u) over the contexts u of a growing tree.

Both models are stationary, and every number is a series in doubles, with the order as its first
axis. Coefficient k can depend on symbols that the models forget at once at the point itself, so
each coefficient has its own *gap*: a sum, over the contexts, of the change that knowing Q's state
before the context would make to that coefficient of the cost. For an entropy it is the mean change,
as in Birch's bounds, and otherwise the greatest. The tree grows where any gap is large.
"""

import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process
from hmmsym.numeric import costs
from hmmsym.numeric.estimates.resolutions import ContextRun

_ROUNDING = 2e-14  # relative to the sum of the sizes of a coefficient's terms
_NOISE = 1e-14  # relative: a smaller difference between two logarithms is no part of a gap
_BATCH_ENTRIES = 200_000  # so that a batch of words stays in the cache


def expanded(values: Array, variable: str, order: int) -> Array:
    """The Taylor coefficients of an array of exact scalars, at [order, ...]."""
    lists = [taylor.expand(value, variable, order) for value in values.flat]
    return np.array(lists, dtype=object).T.reshape(order + 1, *values.shape)


def series_product(
    a: Array, b: Array, multiply: Callable[[Array, Array], Array] = operator.mul
) -> Array:
    """The product of two arrays of series, whose first axis is the order."""
    return np.array(taylor.product(a, b, multiply, np.any))


def series_log(series: Array) -> Array:
    """The logarithm of each series in an array. It is 0 where the constant term is."""
    positive = series[0] > 0
    _, *tail = taylor.log(series / np.where(positive, series[0], np.inf), len(series) - 1)
    return np.array([np.log(np.where(positive, series[0], 1)), *tail])


class _Words(NamedTuple):
    """Suffixes u. Each array has the order as its first axis, and the word as its last."""

    source: Array  # P(u·y) from each state, at [order, state, y, word]
    scorer: Array  # the same for Q, scaled
    costs: Array  # the word's share of the series, at [order, word]
    gaps: Array
    sizes: Array  # the sum of the absolute values of the terms of its cost

    def taken(self, places: Array) -> "_Words":
        return _Words(*(array.take(places, axis=-1) for array in self))


class _SeriesTree:
    """The two models as series, with the steps that extend and score a batch of suffixes."""

    def __init__(self, p: Process, q: Process, variable: str, order: int) -> None:
        self.is_entropy = p == q
        self.steps = [
            floats(expanded(m.matrices.by_last_state().G, variable, order)) for m in (p, q)
        ]
        self.laws = [floats(expanded(model.long_run, variable, order)) for model in (p, q)]

    def root(self) -> _Words:
        return self._scored(*(G.sum(axis=3).swapaxes(1, 2)[..., None] for G in self.steps))

    def children(self, words: _Words) -> _Words:
        """The words with each symbol put before them, less those that P cannot emit."""

        def prepended(G: Array, table: Array) -> Array:  # at [state, y, (first symbol, word)]
            longer = G.swapaxes(0, 1)[:, None] @ table.swapaxes(0, 1)
            return np.asarray(longer.reshape(*table.shape[:2], -1))

        source, scorer = (series_product(*pair, prepended) for pair in zip(self.steps, words))
        possible = np.flatnonzero(source[0].any(axis=(0, 1)))
        source, scorer = source.take(possible, axis=-1), scorer.take(possible, axis=-1)
        return self._scored(source, scorer / scorer[0].sum(axis=(0, 1)))

    def _scored(self, source: Array, scorer: Array) -> _Words:
        weights, mixed = (
            series_product(law, table, lambda law, rows: np.tensordot(law, rows, 1))
            for law, table in zip(self.laws, (source, scorer))
        )
        rows = np.concatenate([scorer, mixed[:, None]], axis=1)  # the stationary start is last
        totals = rows.sum(axis=2, keepdims=True)
        above, below = series_log(rows), series_log(totals)
        scores, sizes = above - below, abs(above) + abs(below)
        changes, noise = (scores - scores[:, -1:])[:, :-1], _NOISE * (sizes + sizes[:, -1:])[:, :-1]
        if self.is_entropy:
            joint = series_product(self.laws[0][:, :, None, None], source)
            gaps = abs(series_product(joint, changes).sum(axis=(1, 2)))
            gaps = (gaps - series_product(abs(joint), noise).sum(axis=(1, 2))).clip(0)
        else:
            changes = (abs(changes) - noise).clip(0) * (scorer[0] > 0)
            changes[0] += (scorer[0] == 0) & (totals[0, :-1] > 0)  # the state rules the symbol out
            gaps = series_product(abs(weights), changes.max(axis=1)).sum(axis=1)
        cost, size = (
            series_product(-weights, scores[:, -1]),
            series_product(abs(weights), sizes[:, -1]),
        )
        return _Words(source, scorer, cost.sum(axis=1), gaps, size.sum(axis=1))


def _most_urgent(gaps: Array, most: int) -> Array:
    """The places of up to `most` words that hold a good share of each gap, at [order, word]."""
    shares = (gaps / gaps.sum(axis=1, keepdims=True)).max(axis=0)
    ranked = np.argsort(-shares)
    held = shares[ranked].cumsum()
    return np.asarray(ranked[: min(1 + held.searchsorted(costs.URGENT_SHARE * held[-1]), most)])


def runs(p: Process, q: Process, variable: str, order: int, seconds: float) -> Iterator[ContextRun]:
    """Coefficients 0 to `order` of C(P, Q) on ever larger trees, for as long as the budget lasts.

    No entry may vanish at the point unless it is 0 everywhere. There is no run at all while Q's
    state before the contexts still matters much at the point.
    """
    tree, symbols = _SeriesTree(p, q, variable, order), p.alphabet_size
    leaves = tree.root()
    entries = leaves.source.size + leaves.scorer.size
    price = costs.series_word(entries, max(p.states, q.states), order)
    while True:
        values, gaps, sizes = (array.sum(axis=1) for array in leaves[2:])
        count, rounding = leaves.costs.shape[1], _ROUNDING * (1 + sizes)
        if gaps[0] <= costs.TRUSTED_GAP:
            yield ContextRun(count, values, gaps, rounding)
        room = min(seconds / price.per_leaf, costs.MOST_CONTEXT_BYTES / 16 / entries - count)
        if room < max(symbols, count / 4) or not gaps.any() or not np.isfinite(gaps).all():
            return
        chosen = _most_urgent(leaves.gaps[gaps > 0], int(room / symbols))
        batches = np.array_split(chosen, 1 + len(chosen) * symbols * entries // _BATCH_ENTRIES)
        parts = [tree.children(leaves.taken(batch)) for batch in batches if len(batch)]
        parts.append(leaves.taken(np.setdiff1d(np.arange(count), chosen, assume_unique=True)))
        leaves = _Words(*(np.concatenate(same, axis=-1) for same in zip(*parts)))
        seconds -= price.of(len(chosen) * symbols + count // costs.COPIES_PER_WORD)
