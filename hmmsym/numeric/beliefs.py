"""The search for finitely many beliefs, which make a cross entropy the mean cost of a chain.

Q's filter is a deterministic automaton: a symbol takes an exact belief to one other. Its belief and
P's state form a Markov chain on *pairs*. Markov chains and unifilar machines are the case in which
a belief that is sure of the state stays sure.

A state-emitting model is followed by the state that emitted the last symbol, and not the next. One
more state, numbered last, then stands for the time before the first symbol.
"""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, nmod

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.rational import ONE, Scalar, quick_key, substitute
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, remembered
from hmmsym.numeric import costs
from hmmsym.numeric.finite_chains import CostedChain

IMPOSSIBLE = -1  # in place of the belief after a symbol that Q cannot emit
Mixture = list[tuple[Scalar, CostedChain]]  # the rate is Σ weight · (the chain's mean cost)
_PRIME = 2**61 - 1


class EndlessError(Exception):
    """The beliefs, or the work of finding them, are past the budget."""


class Exits(NamedTuple):
    """The moves from one state: move i emits symbols[i] and enters targets[i]."""

    symbols: Array
    targets: Array
    chances: Array


class Graph:
    """A model's moves from each state, with its entries in the arithmetic that `convert` gives."""

    def __init__(self, model: Process, convert: Callable[[Array], Array] = np.asarray) -> None:
        self._model, self._convert = model, convert
        self.by_last_state = isinstance(model.matrices, StateEmitting)
        self.one = convert(np.array([ONE]))[0]
        self._emitters, self._symbols = np.nonzero(model.can_emit)
        self._emissions = convert(model.emits[self._emitters, self._symbols])
        self._emits_surely = len(self._emitters) == model.states
        self.exits = cache(self._exits)

    def _exits(self, state: int) -> Exits:
        model = self._model
        if not self.by_last_state:
            symbols, targets = np.nonzero(model.G[:, state].astype(bool))
            return Exits(symbols, targets, self._convert(model.G[symbols, state, targets]))
        if state == model.states:
            law = model.initial_in(self._convert)
            possible = law.astype(bool)[self._emitters]
        else:
            law, possible = self._convert(model.M[state]), model.moves[state, self._emitters]
        targets = self._emitters[possible]
        chances = law[targets] if self._emits_surely else law[targets] * self._emissions[possible]
        return Exits(self._symbols[possible], targets, chances)

    @property
    def start(self) -> dict[int, Any]:
        """The law of the state before the first symbol."""
        if self.by_last_state:
            return {self._model.states: self.one}
        return {
            x: weight for x, weight in enumerate(self._model.initial_in(self._convert)) if weight
        }


@remembered
def graph(model: Process) -> Graph:
    return Graph(model)


@remembered
def is_unifilar(model: Process) -> bool:
    """Whether a state and the next symbol fix the next state, as in a Markov chain."""
    if isinstance(model.matrices, StateEmitting):
        return bool((model.moves.astype(float) @ model.can_emit).max() <= 1)
    return bool(model.G.astype(bool).sum(axis=2).max() <= 1)


class BeliefAutomaton:
    """Q's beliefs, numbered as they are met. Number i < Q's states is the belief sure of state i.

    `row(belief)` gives two arrays over the symbols: the next belief, and the symbol's chance. It
    raises EndlessError once it has followed `most` beliefs that are not sure.
    """

    def __init__(self, q: Process, most: float, moves: Graph | None = None) -> None:
        self._graph, self._symbols, self.states = moves or graph(q), q.alphabet_size, q.states
        self._laws: list[Mapping[int, Any]] = [{x: self._graph.one} for x in range(q.states)]
        self._numbers: dict[Hashable, int] = {}
        self._most, self._work = most, 0
        self.row = cache(self._row)

    @property
    def start(self) -> int:
        """The belief before the first symbol."""
        return self._number(self._graph.start)

    def _number(self, law: Mapping[int, Any]) -> int:
        if len(law) == 1 and (state := next(iter(law))) < self.states:
            return int(state)
        key = frozenset((x, quick_key(weight)) for x, weight in law.items())
        if self._numbers.setdefault(key, len(self._laws)) == len(self._laws):
            self._laws.append(law)
        return self._numbers[key]

    def _row(self, belief: int) -> tuple[Array, Array]:
        following = np.full(self._symbols, IMPOSSIBLE)
        chances = filled((self._symbols,), self._graph.one * 0)
        if belief < self.states:
            exits = self._graph.exits(belief)
            if np.bincount(exits.symbols).max() == 1:
                following[exits.symbols], chances[exits.symbols] = exits.targets, exits.chances
                return following, chances
        self._most -= belief >= self.states
        moved: dict[int, dict[int, Any]] = {}  # at [symbol][next state]
        for state, weight in self._laws[belief].items():
            symbols, targets, shares = self._graph.exits(state)
            self._work += len(symbols)
            if self._most < 0 or self._work > costs.BELIEF_SEARCH_STEPS:
                raise EndlessError
            for symbol, target, share in zip(symbols.tolist(), targets.tolist(), shares):
                law = moved.setdefault(symbol, {})
                law[target] = law.get(target, 0) + weight * share
        for symbol, law in moved.items():
            chances[symbol] = total = sum(law.values())
            following[symbol] = self._number({x: weight / total for x, weight in law.items()})
        return following, chances


class _Pairs:
    """The pairs that some roots reach. A pair is numbered belief·width + P's state."""

    def __init__(
        self, p: Process, beliefs: BeliefAutomaton, roots: Iterable[tuple[int, int]]
    ) -> None:
        self._graph, self.beliefs, self.width = graph(p), beliefs, p.states + 1
        self._targets: dict[int, Array] = {}  # of each pair's moves, and negative where Q has none
        self.successors: dict[int, list[int]] = {}
        pending, moves = [belief * self.width + x for belief, x in roots], 0
        while pending:
            if (pair := pending.pop()) in self._targets:
                continue
            belief, x = divmod(pair, self.width)
            symbols, targets, _ = self._graph.exits(x)
            self._targets[pair] = beliefs.row(belief)[0][symbols] * self.width + targets
            self.successors[pair] = np.maximum(self._targets[pair], IMPOSSIBLE).tolist()
            pending += [to for to in self.successors[pair] if to >= 0 and to not in self._targets]
            if (moves := moves + len(symbols)) > costs.MOST_CHAIN_MOVES:
                raise EndlessError
        self.successors[IMPOSSIBLE] = []

    def closed_classes(self) -> list[list[int]]:
        """The classes that are never left, and in which Q can emit whatever P does."""
        found = chains.closed_components(self._targets, self.successors.__getitem__)
        return [sorted(members) for members in found if members != [IMPOSSIBLE]]

    def feeds(self) -> sparse.Feeds[int]:
        return {
            pair: list(zip(targets.tolist(), self._graph.exits(pair % self.width).chances))
            for pair, targets in self._targets.items()
        }

    def chain(self, members: list[int]) -> CostedChain:
        exits = [self._graph.exits(pair % self.width) for pair in members]
        rows = (self.beliefs.row(pair // self.width)[1] for pair in members)
        return CostedChain(
            np.arange(len(members)).repeat([len(found.symbols) for found in exits]),
            np.searchsorted(members, np.concatenate([self._targets[pair] for pair in members])),
            np.concatenate([found.chances for found in exits]),
            np.concatenate([row[found.symbols] for row, found in zip(rows, exits)]),
        )


def _from_start(p: Process, beliefs: BeliefAutomaton) -> _Pairs:
    states = [p.states] if graph(p).by_last_state else p.start_support
    return _Pairs(p, beliefs, [(beliefs.start, x) for x in states])


def _after_word(
    p: Process, beliefs: BeliefAutomaton, x: int, starts: set[int], length: int
) -> _Pairs:
    """The pairs that follow a seeded random word of P's from state x, with Q at these beliefs."""
    rng = random.Random(0)
    for _ in range(length):
        symbols, targets, _ = graph(p).exits(x)
        move = rng.randrange(len(symbols))
        starts = {int(beliefs.row(b)[0][symbols[move]]) for b in starts} - {IMPOSSIBLE}
        x = int(targets[move])
    return _Pairs(p, beliefs, [(belief, x) for belief in starts])


def _recurrent(p: Process, q: Process, beliefs: BeliefAutomaton, length: int) -> list[CostedChain]:
    """For each closed class of P, the chain on which Q's belief ends, whatever it began as.

    Q's likelihood is a mixture of those from its sure beliefs. P emits the random word sooner or
    later, and each of them that lives on then falls into a closed class of pairs. If there is only
    one, its mean cost is the rate. An entropy rate is the same for an observer who is told the
    state once, so it needs only the belief that is sure of the true state.
    """
    found = []
    for x, *_ in p.closed_classes:
        pairs = _after_word(p, beliefs, x, {x} if p == q else set(range(q.states)), length)
        if len(closed := pairs.closed_classes()) != 1 and p != q:
            raise EndlessError
        found.append(pairs.chain(closed[0]))
    return found


def _modular(model: Process, names: tuple[str, ...]) -> Graph:
    """The model modulo a prime, at arbitrary values of its parameters."""
    point: dict[str, Scalar] = {name: fmpq(1009 + 331 * i, 7919) for i, name in enumerate(names)}

    def residue(value: Scalar) -> nmod:
        number: Any = substitute(value, point)
        return nmod(number.p, _PRIME) / nmod(number.q, _PRIME)

    return Graph(model, lambda values: each(residue, values))


def _if_finite(p: Process, q: Process, search: Callable[[BeliefAutomaton], Any]) -> Any:
    """What a search finds, or None if its beliefs are endless.

    Exact beliefs that never repeat soon grow long, so the search is first rehearsed modulo a prime.
    """
    most = costs.BELIEFS_PER_STATE * (p.states + q.states)
    try:
        if not is_unifilar(q):
            search(BeliefAutomaton(q, most, _modular(q, q.parameters)))
        return search(BeliefAutomaton(q, most))
    except (EndlessError, ZeroDivisionError):
        return None


def after_forgetting(p: Process, q: Process) -> Mixture | None:
    """C(P, Q) if the beliefs that recur are few, however many come before them.

    The rate must be finite. A short word is tried first, as it keeps exact beliefs short.
    """
    for length in (1, costs.FORGETTING_WORD_PER_STATE * q.states):
        if found := _if_finite(p, q, partial(_recurrent, p, q, length=length)):
            return list(zip(p.absorption, found))
    return None


def from_start(p: Process, q: Process) -> Mixture | None:
    """C(P, Q) if all the beliefs that Q's own start leads to are few. The rate must be finite."""
    if (pairs := _if_finite(p, q, partial(_from_start, p))) is None:
        return None
    start = {pairs.beliefs.start * pairs.width + x: weight for x, weight in graph(p).start.items()}
    closed = pairs.closed_classes()
    return list(zip(sparse.absorption(pairs.feeds(), start, closed), map(pairs.chain, closed)))
