"""A finite skeleton in place of an infinite one, with no error: nodes that predict alike are one.

A node whose cost uses up the whole budget has no moments. It matters only through the leading
coefficients of the probabilities that it gives to P's free words. Those are linear in the node's
own coefficients, so a few linear functionals tell whether two such nodes are alike. With Gilbert-
Elliott noise at two small rates, the belief after an error takes infinitely many values, and at
order 0 all of them predict a 0.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.series.skeleton.exploration import Exploration
from hmmsym.series.skeleton.nodes import LeadingFilter, Node, Skeleton
from hmmsym.series.skeleton.tails import PatternPair

Feeders = tuple[frozenset[int], ...]  # for each entry, the earlier entries that it is a sum of


def _free_steps(leading: LeadingFilter, pair: PatternPair) -> Iterator[tuple[PatternPair, Array]]:
    """For each free move from a pair, the next pair and the matrix of the tight terms."""
    patterns, (number, x) = leading.patterns, pair
    for move in leading.source.free_moves[x]:
        matrix = filled((leading.scorer.states,) * 2, ZERO)
        for j, column in enumerate(patterns.steps[number][move.symbol].tight):
            for entry in column:
                matrix[entry.row, j] = entry.lead
        yield (patterns.targets[number][move.symbol], move.target), matrix


def _predictions(leading: LeadingFilter) -> dict[int, list[Array]]:
    """For each pattern, functionals that span the leading probabilities of all P's free words.

    They are pulled back from the empty word, whose functional sums the entries of power 0.
    """
    patterns, entering = leading.patterns, defaultdict(list)
    for pair in patterns.pairs:
        for after, matrix in _free_steps(leading, pair):
            entering[after].append((pair, matrix))
    bases: dict[PatternPair, list[tuple[int, Array]]] = defaultdict(list)
    functionals = defaultdict(list)
    pending = [
        (pair, np.where(np.array(patterns.patterns[pair[0]]) == 0, ONE, ZERO))
        for pair in patterns.pairs
    ]
    for pair, vector in pending:
        for pivot, row in bases[pair]:
            vector = vector - row * vector[pivot]
        if (nonzero := np.flatnonzero(vector)).size:
            bases[pair].append((nonzero[0], vector := vector / vector[nonzero[0]]))
            functionals[pair[0]].append(vector)
            pending += [(before, matrix @ vector) for before, matrix in entering[pair]]
    return functionals


def _last_cost(leading: LeadingFilter) -> int:
    """The greatest cost within the budget, where every power in the models is a multiple of one."""
    source, scorer = leading.source, leading.scorer
    powers = [r for moves in source.moves for move in moves for r in move.probability]
    powers += [r for by_y in scorer.columns for column in by_y for e in column for r, _ in e.terms]
    powers += [*leading.roots.values(), *(r for r, term in enumerate(scorer.bottom) if term)]
    return source.order - source.order % (math.gcd(*powers) or source.order + 1)


def merged(leading: LeadingFilter) -> Skeleton:
    """The skeleton in which each node of the last cost leads to the first one that is like it.

    It raises InfiniteSumError if the cheaper nodes are endless, or the kinds of the last ones are.
    """
    functionals, last = _predictions(leading), _last_cost(leading)
    first_of_kind: dict[tuple[Scalar | int, ...], Node] = {}

    def like(node: Node) -> Node:
        values = np.array(functionals[node.pattern]) @ np.array(node.coefficients)
        return first_of_kind.setdefault((node.pattern, *values), node)

    roots = {root: cost for root, cost in leading.roots.items() if cost < last}
    cheaper = Exploration(
        leading.source,
        roots,
        lambda node, y: leading.advance(node, y)[0],
        leading.patience,
        last - 1,
    ).beliefs
    kept = dict.fromkeys([*cheaper, *(node for node, _ in leading.roots)])
    for node in kept:
        like(node)

    def advance(node: Node, symbol: int) -> tuple[Node, Scalar]:
        after, lead = leading.advance(node, symbol)
        return after if after in kept else like(after), lead

    return Skeleton(leading, advance)


def stays_bounded(leading: LeadingFilter) -> bool:
    """Whether the nodes' coefficients are seen to keep away from 0, however many the nodes are.

    They do if, after every long enough free word, all entries are sums of the same earlier ones.
    """

    def following(state: tuple[PatternPair, Feeders]) -> list[tuple[PatternPair, Feeders]]:
        pair, feeders = state
        found = []
        for after, matrix in _free_steps(leading, pair):
            rows = (np.flatnonzero(column) for column in matrix.T)
            later = tuple(frozenset().union(*(feeders[i] for i in row)) for row in rows)
            found += [(after, later)] if len(set(filter(None, later))) > 1 else []
        return found

    alone = tuple(frozenset([i]) for i in range(leading.scorer.states))
    parts = chains.components([(pair, alone) for pair in leading.patterns.pairs], following)
    return not any(len(part) > 1 or part[0] in following(part[0]) for part in parts)
