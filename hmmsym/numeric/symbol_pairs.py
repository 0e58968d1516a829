"""The cross entropy of any source against a scorer that remembers only the last symbol.

It depends only on the source's law of two symbols, so no chain on pairs of states is needed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, remembered
from hmmsym.numeric import costs
from hmmsym.numeric.finite_chains import CostedChain


@remembered
def after_one_symbol(q: Process) -> Array | None:
    """Q's chances at [symbol, next symbol], if the last symbol is all that they depend on.

    After a symbol that Q never emits they are 0.
    """
    if (q.emits == q.emits[0]).all():
        return np.tile(q.emits[0], (q.alphabet_size, 1))
    laws, (states, symbols) = filled((q.alphabet_size,) * 2, ZERO), np.nonzero(q.can_emit)
    for y, column in enumerate(q.can_emit.T):
        rows = (row / row.sum() for row in q.matrices.exits(y)[column])
        belief = next(rows, None)
        if any((row != belief).any() for row in rows):
            return None
        if belief is not None:
            np.add.at(laws[y], symbols, belief[states] * q.emits[states, symbols])
    return laws


@dataclass(frozen=True, eq=False)
class ScoredByPairs(CostedChain):
    """The chain of an irreducible `source`. Its `scores` are Q's, at [symbol, next symbol].

    A move costs the mean surprise of the symbol that follows its own.
    """

    source: Process

    @staticmethod
    def of(source: Process, laws: Array) -> ScoredByPairs:
        origins, targets = np.nonzero(source.moves)
        return ScoredByPairs(origins, targets, source.M[origins, targets], laws, source)

    @cached_property
    def is_short(self) -> bool:
        p = self.source
        return p.states <= costs.MOST_PAIR_STATES and p.alphabet_size <= costs.MOST_PAIR_SYMBOLS

    @cached_property
    def exact(self) -> LogLinear:
        p = self.source
        pairs = p.matrices.after_each_symbol(p.long_run) @ p.emits  # at [symbol, next symbol]
        return LogLinear.of(ZERO, zip(self.scores.flat, (-pairs).flat))

    def _surprises(self) -> Array:
        """A pair of symbols that Q lacks is one that P lacks too, so its cost may be taken as 0."""
        p, possible = self.source, np.where(self.scores.astype(bool), self.scores, ONE)
        emits = balls.precise(p.emits)
        ahead = balls.multiplier(-np.log(balls.precise(possible)))(emits.T)  # [symbol, next state]
        if isinstance(p.matrices, StateEmitting):
            return np.asarray(balls.multiplier(emits)(ahead)[self.origins, self.targets])
        shares = balls.precise(p.G[:, self.origins, self.targets] / self.chances)
        return np.asarray((shares * ahead[:, self.targets]).sum(axis=0))
