"""A stored tree of suffixes, whose leaves are the states of a finite automaton.

A leaf, or *context*, is the stretch of the past that is remembered. A word is extended into the
past only if the word without its last symbol was. So after context u and symbol y, exactly one
context u' is a suffix of uy, and uy = w·u' for a word w in the tree.

Each word carries every model's matrix G_w in doubles, scaled by a power of 2. A word whose matrix
has a tiny entry is not extended, so nothing underflows, and a 0 is a true 0.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array, floats
from hmmsym.algebra.balls import read_only
from hmmsym.model.process import Weights
from hmmsym.numeric.proofs import rounding
from hmmsym.runtime.progress import track

SAFE = 2.0**-200

# From each model's scaled matrices, the powers of 2 that they were divided by, and the words'
# length, to each word's urgency. Those above 0 are extended.
Urgency = Callable[[Sequence[Array], Sequence[Array], int], Array]


def fits_doubles(models: Sequence[Weights]) -> bool:
    """Whether every entry that is not 0 is so large that a product of a few cannot underflow."""
    return all((floats(m.G)[m.G.astype(bool)] > SAFE).all() for m in models)


def _can_extend(matrices: Array) -> Array:
    """Whether each word is possible, and has no entry whose products could underflow."""
    tiny = (matrices > 0) & (matrices < SAFE)
    return np.asarray(matrices.any(axis=(1, 2)) & ~tiny.any(axis=(1, 2)))


class _Level(NamedTuple):
    """The words of one length, in the order of their parents and then of their first symbols."""

    first: int  # the number of its first word
    products: list[Array]  # for each model, at [word, i, j]
    scales: list[Array]  # for each model, the powers of 2 that the products were divided by
    prefixes: Array  # the place, in the level above, of each word without its last symbol
    first_child: Array  # for each word, or 0 for a leaf


class Contexts:
    """The tree for models that `fits_doubles`. Its words are numbered, with the empty word as 0.

    It has at most `most` words, where each level counts for `level_cost` more, and it `is_full` if
    that stopped its growth. `products[model][word]` is the word's matrix divided by 2 to the power
    `scales[model][word]`. `leaves` holds the numbers of the contexts that every model can emit.
    """

    def __init__(
        self, models: Sequence[Weights], urgency: Urgency, most: float, level_cost: float = 0
    ) -> None:
        self.matrices = [read_only(floats(model.G)) for model in models]
        self.symbols, self.is_full = len(self.matrices[0]), False
        root = np.zeros(1, dtype=np.int64)
        identities = [np.identity(G.shape[1])[None] for G in self.matrices]
        levels = [_Level(0, identities, [root] * len(models), root, root + 1)]
        self.extended = [root]  # for each level, the places within it of the words with children
        for depth in track(count(1), "contexts"):
            levels.append(level := self._next_level(levels))
            allowed = levels[-2].first_child[level.prefixes] > 0
            for products in level.products:
                allowed &= _can_extend(products)
            urgent = np.where(allowed, urgency((*level.products,), (*level.scales,), depth), 0)
            words = level.first + len(urgent)
            chosen = self._most_urgent(urgent, most - words - depth * level_cost)
            level.first_child[chosen] = words + self.symbols * np.arange(len(chosen))
            self.extended.append(chosen)
            if not len(chosen):
                break
        self.depth = len(levels) - 1
        self.first_child = np.concatenate([level.first_child for level in levels])
        self.products = [*map(np.concatenate, zip(*(level.products for level in levels)))]
        self.scales = [*map(np.concatenate, zip(*(level.scales for level in levels)))]
        possible = np.all([matrices.any(axis=(1, 2)) for matrices in self.products], axis=0)
        self.leaves = np.flatnonzero(possible & (self.first_child == 0))
        for array in (self.first_child, self.leaves, *self.products, *self.scales):
            array.flags.writeable = False

    def _next_level(self, levels: Sequence[_Level]) -> _Level:
        """The words that put each symbol before each word of the last level that is extended."""
        last, parents = levels[-1], self.extended[-1]
        products, scales = [], []
        for G, shorter, exponents in zip(self.matrices, last.products, last.scales):
            longer = (G @ shorter[parents, None]).reshape(-1, *G.shape[1:])
            shift = np.frexp(longer.sum(axis=(1, 2)))[1]
            products.append(read_only(longer * np.ldexp(1.0, -shift)[:, None, None]))
            scales.append(read_only(exponents[parents].repeat(self.symbols) + shift))
        prefixes = np.zeros(self.symbols, dtype=np.int64)
        if len(levels) > 1:
            starts = levels[-2].first_child[last.prefixes[parents]] - last.first
            prefixes = (starts[:, None] + np.arange(self.symbols)).ravel()
        first = last.first + len(last.prefixes)
        return _Level(first, products, scales, prefixes, np.zeros_like(prefixes))

    def _most_urgent(self, urgent: Array, room: float) -> Array:
        """The places of the words to extend, when there is room for so many children."""
        chosen = np.flatnonzero(urgent > 0)
        if len(chosen) * self.symbols <= room:
            return chosen
        self.is_full = True
        return np.sort(chosen[np.argsort(-urgent[chosen])[: int(max(room, 0)) // self.symbols]])

    def __len__(self) -> int:
        return len(self.first_child)

    def error(self, model: int) -> float:
        """A bound on the relative error of a word's matrix, even after two more products."""
        states = self.matrices[model].shape[1]
        return rounding.relative((self.depth + 3) * (states + 2) + self.symbols)

    @cached_property
    def _transitions(self) -> tuple[Array, Array]:
        """For each context u and symbol y, the longest suffix of uy in the tree, and the rest."""
        longest = [1 + np.arange(self.symbols)[None]]
        dropped = [np.zeros((1, self.symbols), dtype=np.int64)]
        earlier = np.arange(self.symbols)[:, None]
        for parents in self.extended[:-1]:
            suffix, before = longest[-1][parents, None], dropped[-1][parents, None]  # [u, a, y]
            grows = self.first_child[suffix] > 0  # and then nothing has been dropped yet
            kept = np.where(grows, self.first_child[suffix] + earlier, suffix)
            lost = np.where(grows, 0, self.first_child[before] + earlier)
            longest.append(kept.reshape(-1, self.symbols))
            dropped.append(lost.reshape(-1, self.symbols))
        return np.concatenate(longest)[self.leaves], np.concatenate(dropped)[self.leaves]

    @cached_property
    def follows(self) -> Array:
        """The next context at [symbol, context], or one past the last if it is impossible."""
        number = np.full(len(self), len(self.leaves))
        number[self.leaves] = np.arange(len(self.leaves))
        return read_only(np.ascontiguousarray(number[self._transitions[0]].T))

    @cached_property
    def dropped(self) -> Array:
        """The word w that is forgotten, where uy = w·(the next context), at [symbol, context]."""
        return read_only(np.ascontiguousarray(self._transitions[1].T))

    def futures(self, model: int) -> Array:
        """The scaled weight of each context and then a symbol, at [context, state before, y]."""
        products, emits = self.products[model][self.leaves], self.matrices[model].sum(axis=2).T
        futures = products.reshape(-1, len(emits)) @ emits
        return np.asarray(futures).reshape(len(products), len(emits), -1)

    def totals(self, model: int) -> Array:
        """The scaled weight of each context, at [context, state before]."""
        return np.asarray(self.products[model][self.leaves].sum(axis=2))

    def ends(self, model: int) -> Array:
        """Whether a context can end in a state, at [context, state]."""
        return np.asarray(self.products[model][self.leaves].any(axis=1))

    def predictions(self, model: int, start: Array) -> Array:
        """The law of the next symbol, from this start and the context alone, at [context, y]."""
        return np.asarray(start @ self.futures(model) / (self.totals(model) @ start)[:, None])

    def law(self, start: Array) -> Array:
        """The first model's probability of each context and next state, at [context, state]."""
        scaled = start @ self.products[0][self.leaves]
        return np.asarray(np.ldexp(scaled, self.scales[0][self.leaves, None]))
