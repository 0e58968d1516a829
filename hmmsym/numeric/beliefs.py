"""A model's moves and its exact beliefs, as automata that are explored on demand.

Q's filter is a deterministic automaton: a symbol takes an exact belief to one other. Markov chains
and unifilar machines are the case in which a belief that is sure of the state stays sure.

A state-emitting model is followed by the state that emitted the last symbol, and not the next. One
more state, numbered last, then stands for the time before the first symbol.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, nmod

from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.rational import ONE, Scalar, quick_key, substitute
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, remembered
from hmmsym.numeric import costs

IMPOSSIBLE = -1  # in place of the belief after a symbol that Q cannot emit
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

    def exits(self, belief: int) -> Exits:
        """The symbols that are possible after a belief, with the next beliefs and the chances."""
        following, chances = self.row(belief)
        symbols = np.flatnonzero(following != IMPOSSIBLE)
        return Exits(symbols, following[symbols], chances[symbols])


def modular(model: Process, names: tuple[str, ...]) -> Graph:
    """The model modulo a prime, at arbitrary values of its parameters."""
    point: dict[str, Scalar] = {name: fmpq(1009 + 331 * i, 7919) for i, name in enumerate(names)}

    def residue(value: Scalar) -> nmod:
        number: Any = substitute(value, point)
        return nmod(number.p, _PRIME) / nmod(number.q, _PRIME)

    return Graph(model, lambda values: each(residue, values))
