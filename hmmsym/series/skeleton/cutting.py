"""A finite skeleton in place of an infinite one: edges that matter little lead to a nearby node.

A node's *weights*, at [cost, state of P], are about the probabilities of the likeliest word that
leads to it. An edge that is redirected has a *loss*: its weights, times their amplification (see
`tails`), times the distance between the true target and its stand-in. Nodes are taken heaviest
first, and again whenever a weight of theirs has doubled, so no edge is judged by a stale weight.
"""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import Scalar
from hmmsym.series.skeleton.nodes import LeadingFilter, Node
from hmmsym.series.skeleton.tails import Amplification

_LEAST_WEIGHT = 1e-150  # to which smaller ones are raised, so that none underflows
_SHORT_DISTANCE = 1e-11  # below which logarithms in doubles cannot measure it
_MOST_EXPONENT = 600


def _rounded(value: Scalar, bits: int) -> Scalar:
    """A coefficient with at most about so many significant bits."""
    if not isinstance(value, fmpq) or value.height_bits() <= bits:
        return value
    unit = fmpq(2) ** (bits + value.q.bit_length() - value.p.bit_length())
    return fmpq((value * unit).floor()) / unit


def _logarithms(node: Node) -> list[float]:
    """Of its coefficients. Those that a node leaves out are far below any other."""
    numbers = cast("tuple[fmpq, ...]", node.coefficients)
    return [math.log(int(c.p)) - math.log(int(c.q)) if c else -1e4 for c in numbers]


class _StandIn(NamedTuple):
    """The node that an edge leads to in place of its true target. `cost` is the edge's least."""

    node: Node
    loss: float
    distance: float
    cost: int


class _Cloud:
    """The nodes of one pattern, as points, for finding the nearest."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._points = np.empty((0, 0))  # at [coordinate, node], with the node's cost last

    def add(self, node: Node, logarithms: list[float], cost: int) -> None:
        if len(self.nodes) == self._points.shape[1]:
            room = np.empty((len(logarithms) + 1, len(self.nodes) + 8))
            self._points = np.hstack([self._points, room]) if self.nodes else room
        self._points[:, len(self.nodes)] = *logarithms, cost
        self.nodes.append(node)

    def nearest(self, logarithms: list[float], cost: int) -> tuple[Node | None, float]:
        """The nearest node of this cost or less, and its distance."""
        if not self.nodes:
            return None, math.inf
        points = self._points[:, : len(self.nodes)]
        distances = abs(points[:-1] - np.array(logarithms)[:, None]).max(axis=0)
        distances[points[-1] > cost] = math.inf
        best = distances.argmin()
        return self.nodes[best], float(distances[best])


class Cut:
    """The edges of a cut skeleton, which `refine` makes finer. Coefficients keep so many `bits`.

    A stand-in is the nearest node that costs no more than the true target. That can close a cycle
    which the true belief would leave. A `cautious` cut cannot, but takes more nodes: where a free
    move enters a pattern that recurs, its stand-in must recur too.
    """

    def __init__(
        self, leading: LeadingFilter, amplification: Amplification, bits: int, cautious: bool
    ) -> None:
        self._leading, self._amplification, self._bits = leading, amplification, bits
        source = leading.source
        self._states, self._order = source.states, source.order
        self._pair_numbers = {pair: i for i, pair in enumerate(leading.patterns.pairs)}
        size = (source.order + 1) * source.states  # weights are flat, at cost·states + x
        self._moves = np.zeros((len(source.series), size, size))
        for x, moves in enumerate(source.moves):
            for symbol, after, cost, probability in moves:
                rows = np.arange(x, size - cost * source.states, source.states)
                chance = max(float(probability[cost]), _LEAST_WEIGHT)  # type: ignore[arg-type]
                self._moves[symbol, rows, rows - x + cost * source.states + after] = chance
        free = np.any(source.series[:, 0].astype(bool), axis=2)  # at [symbol, x]
        self._is_free = np.tile(free, source.order + 1)
        self._recurrent_costs = {
            number: cost
            for number, costs in enumerate(leading.patterns.costs)
            if (cost := min(costs.values())) <= max(leading.roots.values(), default=0) and cautious
        }
        self.size = 0  # in nodes, where one that has moments counts once for each state of P
        self._weights: dict[Node, Array] = {}
        self._clouds: dict[int, _Cloud] = defaultdict(_Cloud)
        self._true_edges: dict[tuple[Node, int], tuple[Node, Scalar]] = {}
        self._stand_ins: dict[tuple[Node, int], _StandIn] = {}
        self._heap: list[tuple[float, int, Node]] = []
        self._waiting: set[Node] = set()
        for (node, x), cost in leading.roots.items():
            self._receive(node, np.identity(size)[cost * source.states + x])

    def advance(self, node: Node, symbol: int) -> tuple[Node, Scalar]:
        """As `LeadingFilter.advance`, but to the stand-in where there is one."""
        target, lead = self._true_edges[node, symbol]
        return self._stand_ins.get((node, symbol), (target,))[0], lead

    def losses(self) -> Array:
        """The total loss of the edges that matter to each order, at [0, order].

        At [1, order] each loss is multiplied again by its distance, up to 1. An entropy is often
        that much less sensitive, as the true belief is its best predictor.
        """
        totals = np.zeros((2, self._order + 1))
        for _, loss, distance, cost in self._stand_ins.values():
            totals[:, cost] += loss, loss * min(distance, 1)
        return totals.cumsum(axis=1)

    def greatest_amplification(self) -> float:
        """The logarithm of the greatest factor by which a node's terms exceed its probability."""
        found = [
            (self._pair_numbers[node.pattern, x], cost, _logarithms(node))
            for node, weights in self._weights.items()
            for cost, x in (divmod(place, self._states) for place in weights.nonzero()[0].tolist())
            if cost < self._order
        ]
        if not found:
            return 0
        pairs, costs, logarithms = map(np.array, zip(*found))
        return float(self._amplification(pairs, costs, np.exp(logarithms)).max())

    def refine(self, tolerance: float, most_nodes: float) -> float:
        """Add nodes until no edge's loss is above the tolerance, and return the tolerance reached.

        Past so many nodes it rises fast, so that the cut is soon whole.
        """
        for (node, _), stand_in in self._stand_ins.items():
            if stand_in.loss > tolerance:
                self._enqueue(node)
        allowed = tolerance
        while self._heap:
            self._waiting.remove(node := heapq.heappop(self._heap)[2])
            moved = self._weights[node] @ self._moves
            for symbol in np.flatnonzero(moved.any(axis=1)).tolist():
                self._receive(self._target(node, symbol, moved[symbol], allowed), moved[symbol])
            if self.size > most_nodes:
                allowed, most_nodes = 2 * allowed, 1.05 * most_nodes
        return allowed

    def _enqueue(self, node: Node) -> None:
        if node not in self._waiting:
            self._waiting.add(node)
            heapq.heappush(self._heap, (-self._weights[node].sum(), hash(node), node))

    def _receive(self, node: Node, weights: Array) -> None:
        """Record a word that leads to a node, which may be new."""
        known = self._weights.get(node)
        if known is None:
            cost = int(weights.nonzero()[0][0]) // self._states
            self._clouds[node.pattern].add(node, _logarithms(node), cost)
            self.size += self._states if cost < self._order else 1
        elif not (weights > 2 * known).any():
            return
        weights = np.maximum(weights, _LEAST_WEIGHT * (weights > 0))
        self._weights[node] = weights if known is None else np.maximum(known, weights)
        self._enqueue(node)

    def _target(self, node: Node, symbol: int, weights: Array, tolerance: float) -> Node:
        """Where an edge with these weights leads: to its true target, or to a stand-in."""
        if (edge := (node, symbol)) not in self._true_edges:
            after, lead = self._leading.advance(node, symbol)
            short = tuple(_rounded(c, self._bits) for c in after.coefficients)
            self._true_edges[edge] = Node(after.pattern, short), lead
        after = self._true_edges[edge][0]
        self._stand_ins.pop(edge, None)
        if after in self._weights:
            return after
        places, logarithms = weights.nonzero()[0], _logarithms(after)
        costs = places // self._states
        free = self._weights[node] @ self._is_free[symbol]
        most = self._recurrent_costs.get(after.pattern, costs[0]) if free else costs[0]
        nearest, distance = self._clouds[after.pattern].nearest(logarithms, min(most, costs[0]))
        if nearest is not None and distance < _SHORT_DISTANCE:
            pairs_of_entries = zip(after.coefficients, nearest.coefficients)
            distance = max(abs(float(a / b - 1)) for a, b in pairs_of_entries if b)  # type: ignore[arg-type]
        loss = distance * weights.sum()
        if loss <= tolerance and costs[0] < self._order:
            pairs = [self._pair_numbers[after.pattern, x] for x in (places % self._states).tolist()]
            exponents = self._amplification(np.array(pairs), costs, np.exp([logarithms]))
            exponents += (self._order - costs) * distance  # the stand-in's may be this much more
            loss = distance * weights[places] @ np.exp(np.minimum(exponents, _MOST_EXPONENT))
        if nearest is None or not loss <= tolerance:
            return after
        self._stand_ins[edge] = _StandIn(nearest, float(loss), distance, int(costs[0]))
        return nearest
