"""A source's likely words of one length, and what scorers predict of their last symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import chains, taylor
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.windows import memory
from hmmsym.windows.constraints import Windows

_NEVER = 10**6  # the cost of what cannot happen
_WORK_PER_ENTRY = 40  # and order, in the operations that the limit counts


def costs(values: Array, variable: str) -> Array:
    """The lowest power of the variable in each value."""
    return each(lambda x: taylor.lowest(x, variable)[0] if x else _NEVER, values).astype(int)


def by_order(values: Array, variable: str, order: int) -> list[Array]:
    """The Taylor coefficients of some values, as an array for each order."""
    expand = cache(lambda value: taylor.expand(value, variable, order))
    return list(np.array(list(map(expand, values)), dtype=object).T)


def recurrent(p: Process, variable: str) -> Process:
    """P on its one closed class, in its stationary law. At 0 it must still have only one."""
    steady = p.with_start(None).on_states(p.closed_classes[0])
    moves = steady.substituted({variable: ZERO}).moves
    if len(p.closed_classes) > 1 or len(chains.closed_classes(moves, range(len(moves)))) > 1:
        raise memory.LongMemoryError(
            f"{p.name or 'the model'} has several closed classes of states there, and so a memory "
            "that grows without bound"
        )
    return steady


class LogPredictions(NamedTuple):
    """For each window, a prediction is ε^drop·lead·exp(tail), with a tail at [order][window]."""

    drops: Array
    leads: Array
    tails: list[Array]


@dataclass(frozen=True, eq=False)
class LikelyWords:
    """The `windows` whose `cost` under a stationary source is at most an order.

    `laws` has the probability of each context together with the state after it.
    """

    source: Process
    windows: Windows
    cost: Array
    laws: Array
    variable: str
    order: int

    @staticmethod
    def of(p: Process, scorers: Sequence[Process], variable: str, order: int) -> LikelyWords:
        """On the shortest windows that fix each scorer's predictions to the order."""
        length = max(memory.window_length(p, q, variable, order) for q in scorers)
        words, laws = np.zeros((1, 0), dtype=int), p.long_run[None]
        price = _WORK_PER_ENTRY * p.G.size * (order + 1) * length * len(p.parameters) ** 2
        for _ in range(length):
            limits.WINDOW_WORK.check(price * len(words))
            before, extended = laws, np.array(list(map(p.matrices.after_each_symbol, laws)))
            cost = costs(extended.sum(axis=2), variable)
            kept, symbols = np.nonzero(cost <= order)
            words, laws = np.column_stack([words[kept], symbols]), extended[kept, symbols]
        return LikelyWords(p, Windows(words), cost[kept, symbols], before, variable, order)

    def predictions(self, q: Process) -> LogPredictions:
        """Q's prediction of each window's last symbol, to the order less the window's cost."""
        matrices = q.matrices.by_last_state().G
        start = q.long_run if q == self.source else filled((q.states,), ONE)

        @cache
        def forward(word: tuple[int, ...]) -> Array:
            return forward(word[:-1]) @ matrices[word[-1]] if word else start

        @cache
        def expanded(chance: Scalar, order: int) -> list[object]:
            drop, lead, tail = taylor.expand_log(chance, self.variable, order)
            return [drop, lead, *tail, *[ZERO] * (self.order - order)]

        rows = []
        for word, cost in zip(map(tuple, self.windows.words.tolist()), self.cost.tolist()):
            if not (weight := forward(word).sum()):
                raise HypothesisError("P can emit a word that Q cannot")
            rows.append(expanded(weight / forward(word[:-1]).sum(), self.order - cost))
        drops, leads, *tails = np.array(rows, dtype=object).T
        return LogPredictions(drops.astype(int), leads, tails)
