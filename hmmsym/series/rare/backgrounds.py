"""P's state beside a leader of Q, as a Markov chain at ε = 0.

A closed class of this chain on *pairs*, unless its leader is dead, is a *background*. After an
event the chain may still end in a background that scores P best. If it does not, the event is
*visible*: Q must spend an event of its own to explain the symbols.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.arrays import filled
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.equivalence import same_process
from hmmsym.series.rare.leaders import DEAD, Leaders, NearZero

Pair = tuple[int, int]  # a state of P, and a leader


class PairMove(NamedTuple):
    """One order of a move of P from a pair. `score` is the chance that the leader gives it."""

    origin: Pair
    symbol: int
    target: Pair
    chance: Scalar
    score: Scalar


class PairChain:
    """The chain on pairs, with its `backgrounds`."""

    def __init__(self, p: NearZero, leaders: Leaders) -> None:
        self.p, self.leaders = p, leaders
        pairs = [(x, s) for x in range(p.model.states) for s in range(DEAD, len(leaders.steps))]
        self.moves = {pair: list(self.terms(pair, 0)) for pair in pairs}
        self.feeds = {
            pair: [(move.target, move.chance) for move in moves]
            for pair, moves in self.moves.items()
        }
        closed = chains.closed_components(pairs, lambda pair: [to for to, _ in self.feeds[pair]])
        self._recurrent = {pair for members in closed for pair in members}
        self.backgrounds = [Background(self, sorted(c)) for c in closed if c[0][1] != DEAD]

    def terms(self, pair: Pair, order: int) -> Iterator[PairMove]:
        """The terms ε^order of P's moves from a pair."""
        source = self.p.source
        for symbol, x, _, probability in (source.moves if order else source.free_moves)[pair[0]]:
            if chance := probability.get(order):
                leader, score = self.leaders.after(pair[1], symbol)
                yield PairMove(pair, symbol, (x, leader), chance, score)

    def chances_to_miss(self, best: Sequence["Background"]) -> dict[Pair, Scalar]:
        """From each pair, the chance of ending in none of these backgrounds. Zeros are left out."""
        backwards: dict[Pair, list[tuple[Pair, Scalar]]] = {pair: [] for pair in self.feeds}
        for pair, feeds in self.feeds.items():
            for target, chance in () if pair in self._recurrent else feeds:
                backwards[target].append((pair, chance))
        ends = self._recurrent.difference(*(background.members for background in best))
        return sparse.Flow(backwards).solve(dict.fromkeys(sorted(ends), ONE))

    def visits(
        self, start: Mapping[Pair, Scalar], best: Sequence["Background"]
    ) -> dict[Pair, Scalar]:
        """The visits to each pair from a signed start, summed over all time.

        In each of the `best` backgrounds they are infinite, and a multiple of its stationary law
        is taken off. In other closed classes they are not counted.
        """
        transient = {pair: to for pair, to in self.feeds.items() if pair not in self._recurrent}
        entered = sparse.Flow(transient).solve(start)
        visits = {pair: count for pair, count in entered.items() if pair in transient}
        for background in best:
            total = sum((entered.get(pair, ZERO) for pair in background.members), ZERO)
            rest = background.members[1:]
            excess = [entered.get(pair, ZERO) - total * background.law[pair] for pair in rest]
            visits |= sparse.solver(sparse.balance_rows(rest, self.feeds))(excess)
        return visits


class Background:
    """A closed class of pairs whose leader lives."""

    def __init__(self, chain: PairChain, members: list[Pair]) -> None:
        self.chain, self.members = chain, members
        self.states = sorted({x for x, _ in members})  # a closed class of P
        self.moves = [move for pair in members for move in chain.moves[pair]]

    @cached_property
    def law(self) -> dict[Pair, Scalar]:
        return sparse.stationary(self.members, self.chain.feeds)

    @cached_property
    def cost(self) -> LogLinear:
        """The cross entropy of P's class against the leaders."""
        return LogLinear.of(ZERO, [(m.score, -self.law[m.origin] * m.chance) for m in self.moves])

    @cached_property
    def matches(self) -> bool:
        """Whether the leaders predict P's class exactly, so that no scorer has a lower cost."""
        p, leaders, leader = self.chain.p, self.chain.leaders, self.members[0][1]
        given = filled((p.model.states,), ZERO)
        for x, s in self.members:
            given[x] += self.law[x, s] if s == leader else ZERO
        held = np.flatnonzero(given := given / given.sum())
        next_symbol = p.still[:, held].sum(axis=2) @ given[held]
        if any(chance != leaders.after(leader, y)[1] for y, chance in enumerate(next_symbol)):
            return False
        return same_process(p.started(given), leaders.q.started(leaders.beliefs[leader]))
