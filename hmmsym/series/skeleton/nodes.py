"""The skeleton: Q's belief to lowest order in ε, with the cost at which P reaches each value.

A *node* is a pattern v with the coefficients c of w_j = c_j·ε^(v_j) + …, scaled so that those with
v_j = 0 sum to 1. An entry with a positive gap has c_j = 0. A symbol takes a node to one node, by
summing the tight terms. Only the nodes of cost at most k matter to order k.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hmmsym.algebra.rational import ONE, ZERO, Scalar, quick_key
from hmmsym.series.skeleton.exploration import Exploration
from hmmsym.series.skeleton.leading import NEVER, Scorer, ScorerEntry, Source
from hmmsym.series.skeleton.patterns import Pattern, Patterns


class Belief(NamedTuple):
    """A belief to lowest order, with all its coefficients."""

    pattern: Pattern
    coefficients: tuple[Scalar, ...]


def advanced(
    coefficients: Sequence[Scalar], tight: Sequence[Sequence[ScorerEntry]], target: Pattern
) -> tuple[tuple[Scalar, ...], Scalar]:
    """The coefficients after a step, and the sum that they were divided by."""
    sums = [sum([coefficients[e.row] * e.lead for e in column], ZERO) for column in tight]
    lead = sum([value for value, power in zip(sums, target) if not power], ZERO)
    return tuple([value / lead for value in sums]), lead


class Node:
    """A pattern's number with coefficients. Hashing rationals is slow, so it is done once."""

    __slots__ = ("_key", "coefficients", "pattern")

    def __init__(self, pattern: int, coefficients: tuple[Scalar, ...]) -> None:
        self.pattern, self.coefficients = pattern, coefficients
        self._key = hash((pattern, *map(quick_key, coefficients)))

    def __hash__(self) -> int:
        return self._key

    def __lt__(self, other: Node) -> bool:
        return False  # so that a heap may hold nodes, in no order of their own

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return False
        return self.pattern == other.pattern and self.coefficients == other.coefficients


class Edge(NamedTuple):
    """From a node, Q gives a symbol the probability lead·ε^drop + …, and moves to `target`."""

    target: int
    drop: int
    lead: Scalar


Roots = Mapping[tuple[Belief, int], int]  # the cost of each starting belief with a state of P
Advance = Callable[[Node, int], tuple[Node, Scalar]]


class LeadingFilter:
    """Q's filter to lowest order in ε, as a map from node to node, with the `roots` it starts at.

    An entry whose power of ε is past the `horizon` is dropped.
    """

    def __init__(self, source: Source, scorer: Scorer, roots: Roots, horizon: float) -> None:
        self.source, self.scorer = source, scorer
        self.patience = 4 * scorer.states + 8  # repeats of a word, within which a node must recur

        def cut(pattern: Pattern) -> Pattern:
            return tuple(power if power <= horizon else NEVER for power in pattern)

        starts = {(cut(belief.pattern), x): cost for (belief, x), cost in roots.items()}
        self.patterns = patterns = Patterns(source, scorer, starts, horizon)
        # At [pattern][symbol][entry]: its tight terms, or none if its coefficient is left out.
        self._tight = [
            {
                symbol: [
                    [] if gap else column
                    for column, gap in zip(step.tight, patterns.gaps[targets[symbol]])
                ]
                for symbol, step in steps.items()
            }
            for steps, targets in zip(patterns.steps, patterns.targets)
        ]

        def root(belief: Belief) -> Node:
            number = patterns.patterns.index(cut(belief.pattern))
            kept = zip(belief.coefficients, patterns.gaps[number])
            return Node(number, tuple(ZERO if gap else c for c, gap in kept))

        self.roots = {(root(belief), x): cost for (belief, x), cost in roots.items()}

    def advance(self, node: Node, symbol: int) -> tuple[Node, Scalar]:
        """The node after a symbol, and the leading coefficient of that symbol's probability."""
        number = self.patterns.targets[node.pattern][symbol]
        tight, target = self._tight[node.pattern][symbol], self.patterns.patterns[number]
        coefficients, lead = advanced(node.coefficients, tight, target)
        return Node(number, coefficients), lead

    def advance_pattern(self, node: Node, symbol: int) -> tuple[Node, Scalar]:
        """As `advance`, but with no coefficients, for what depends only on the powers of ε."""
        return Node(self.patterns.targets[node.pattern][symbol], ()), ONE


class Skeleton:
    """The `nodes` within the budget, with `costs[node][state of P]` and `edges[node][symbol]`.

    It raises InfiniteSumError if they are endless. A skeleton with fewer nodes passes its own
    `advance`. If it `is_cut`, they are known to be finite.
    """

    def __init__(
        self, leading: LeadingFilter, advance: Advance | None = None, *, is_cut: bool = False
    ) -> None:
        self.source, self.scorer, self.patterns = leading.source, leading.scorer, leading.patterns
        leads: dict[tuple[Node, int], Scalar] = {}

        def target(node: Node, symbol: int) -> Node:
            after, leads[node, symbol] = (advance or leading.advance)(node, symbol)
            return after

        patience = None if is_cut else leading.patience
        found = Exploration(self.source, leading.roots, target, patience)
        self.nodes, self.costs = found.beliefs, found.costs
        self.edges = [
            {
                y: Edge(after, self.patterns.steps[node.pattern][y].drop, leads[node, y])
                for y, after in targets.items()
            }
            for node, targets in zip(self.nodes, found.targets)
        ]
