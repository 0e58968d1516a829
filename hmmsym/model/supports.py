"""Which words are possible: exact questions about the zeros of a pair of models.

A node (x, S) is P's hidden state x with the set S of states that Q's belief allows, as a bit mask.
"""

from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.runtime import limits

Support = tuple[int, int]


def mask(flags: Any) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def members(states: int) -> list[int]:
    """The states in a mask, in order."""
    found = []
    while states:
        found.append((states & -states).bit_length() - 1)
        states &= states - 1
    return found


class Automaton:
    """A model with its probabilities forgotten."""

    def __init__(self, model: Process) -> None:
        self.start = sum(1 << i for i in model.start_support)
        self._emits = model.can_emit
        self._emitters = [mask(column) for column in self._emits.T]
        self._moves = (
            model.G.astype(bool) if isinstance(model.matrices, EdgeEmitting) else model.moves[None]
        )
        self._after = cache(self._targets)

    def _targets(self, states: int, matrix: int) -> int:
        return mask(self._moves[matrix, members(states)].any(axis=0))

    def step(self, states: int, symbol: int) -> int:
        """The states that can follow these on the symbol."""
        return self._after(states & self._emitters[symbol], symbol % len(self._moves))

    def symbols(self, state: int) -> list[int]:
        return list(map(int, np.flatnonzero(self._emits[state])))


class JointSupports:
    """The graph of the nodes (x, S)."""

    def __init__(self, p: Process, q: Process) -> None:
        self.p, self.q = Automaton(p), Automaton(q)
        self.roots = [(x, self.q.start) for x in members(self.p.start)]

    def edges(self, node: Support) -> Iterator[tuple[int, Support]]:
        x, states = node
        for symbol in self.p.symbols(x):
            after = self.q.step(states, symbol)
            for target in members(self.p.step(1 << x, symbol)):
                yield symbol, (target, after)


def impossible_word(p: Process, q: Process) -> tuple[int, ...] | None:
    """A shortest word that P can emit and Q cannot, if there is one.

    Breadth-first search over Q's supports, each with the states of P that have not met it before.
    This is inclusion of automata, exponential in Q's states at worst.
    """
    if p is q or q.can_emit.all():
        return None
    source, scorer = Automaton(p), Automaton(q)
    seen = {scorer.start: source.start}
    queue: deque[tuple[int, int, tuple[int, ...]]] = deque([(source.start, scorer.start, ())])
    while queue:
        sources, states, word = queue.popleft()
        for symbol in range(p.alphabet_size):
            targets = source.step(sources, symbol)
            if not targets:
                continue
            after = scorer.step(states, symbol)
            if not after:
                return (*word, symbol)
            if new := targets & ~seen.get(after, 0):
                seen[after] = seen.get(after, 0) | new
                limits.SUPPORTS.check(len(seen))
                queue.append((new, after, (*word, symbol)))
    return None


def shared_alphabet(*models: Process) -> tuple[str, ...]:
    """The names of aligned models' symbols, from one that has them."""
    return next((m.labels.symbols for m in models if m.labels.symbols), models[0].alphabet)


def spelled(word: tuple[int, ...], *models: Process) -> str:
    alphabet = shared_alphabet(*models)
    names = [alphabet[y] for y in word]
    return (
        "".join(names) if all(len(symbol) == 1 for symbol in alphabet) else f"[{', '.join(names)}]"
    )
