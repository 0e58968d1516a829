"""How soon a scorer forgets along each strand, where as a whole it never does.

A scorer with a hidden period, or a mixture of scorers, keeps rival guesses apart for ever. Pair
P's state x with a state i of Q, and split those pairs into their communicating classes. A *strand*
is x with the set of Q's states that one pair can have led to, within its class. Strands move as a
finite Markov chain. docs/methods/real-entries.md shows that its closed classes give the rate.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import chains
from hmmsym.model.process import Process
from hmmsym.model.supports import Automaton, Support, members

LONGEST_WORD = 200  # that is tried for making a scorer forget
_MOST_MOVES = 1_000_000  # between pairs of states, or between strands, that are followed

Moves = Callable[[Support], list[tuple[int, Support]]]  # each symbol, with the strand it leads to


class Forgetting(NamedTuple):
    """Bounds for every closed class of strands that are not empty.

    From any strand of the class, some path of at most `length` steps ends in one word that makes
    the scorer forget. The class has at most `size` strands.
    """

    length: int
    size: int


def _blocks(p: Process, q: Process) -> Iterator[Mapping[int, int]]:
    """Each communicating class of pairs, as the mask of Q's states that it has with each of P's."""
    source, scorer = Automaton(p), Automaton(q)

    def successors(pair: tuple[int, int]) -> Iterator[tuple[int, int]]:
        x, i = pair
        for y in source.symbols(x):
            targets = members(scorer.step(1 << i, y))
            yield from ((z, j) for z in members(source.step(1 << x, y)) for j in targets)

    pairs = [(x, i) for closed in p.closed_classes for x in closed for i in q.reachable]
    for block in chains.components(pairs, successors):
        masks: dict[int, int] = defaultdict(int)
        for x, i in block:
            masks[x] |= 1 << i
        yield masks


def _approach(strands: list[Support], moves: Moves) -> int:
    """The most steps that a strand of a closed class needs to reach the first."""
    near, steps = {strands[0]}, 0
    while len(near) < len(strands):
        near |= {s for s in strands if any(after in near for _, after in moves(s))}
        steps += 1
    return steps


def _word_length(strand: Support, moves: Moves, scorer: Automaton) -> int | None:
    """The length of a seeded path from a strand whose matrix has one support in each row not 0."""
    rng, rows = random.Random(0), {1 << i for i in members(strand[1])}
    for length in range(1, LONGEST_WORD + 1):
        symbol, strand = rng.choice(moves(strand))
        rows = {scorer.step(row, symbol) & strand[1] for row in rows} - {0}
        if len(rows) == 1:
            return length
    return None


def forgetting(p: Process, q: Process) -> Forgetting | None:
    """The bounds for Q on P's words, or None if the strands are too many or one did not forget."""
    counts = (np.count_nonzero(m.G.astype(bool), axis=(1, 2)) for m in (p, q))
    if np.dot(*counts) > _MOST_MOVES:
        return None
    source, scorer = Automaton(p), Automaton(q)
    length = size = followed = 0
    for block in _blocks(p, q):

        @cache
        def moves(strand: Support, block: Mapping[int, int] = block) -> list[tuple[int, Support]]:
            x, states = strand
            return [
                (y, (z, scorer.step(states, y) & block.get(z, 0)))
                for y in (source.symbols(x) if states else [])
                for z in members(source.step(1 << x, y))
            ]

        strands = [(x, 1 << i) for x, states in block.items() for i in members(states)]
        seen = set(strands)
        for strand in strands:
            new = sorted({after for _, after in moves(strand)} - seen)
            seen.update(new)
            strands += new
            if (followed := followed + len(moves(strand))) > _MOST_MOVES:
                return None
        for closed in chains.closed_components(strands, lambda s: [a for _, a in moves(s)]):
            if closed[0][1]:  # a strand that has become empty counts for nothing
                if (word := _word_length(closed[0], moves, scorer)) is None:
                    return None
                length, size = max(length, _approach(closed, moves) + word), max(size, len(closed))
    return Forgetting(length, size)
