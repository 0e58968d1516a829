"""The moments of the belief's coordinates, order by order, and the cost that they give.

P's state x, the node and its coordinates z form a Markov chain. So the moments
m[node][α, x] = E[1{node, x}·z^α] obey a linear recursion, in three stages for each edge:

    pull    h[α, x] = E[1{node, x}·Π_j (N_j/D)^α_j], by the edge's table or shears
    weigh   w[α, x] = Π_j factor_j(ε)^α_j · h[α, x]
    push    m[target][α, x'] += Σ_x w[α, x]·G_y(x, x'; ε), with P's matrix for the edge's symbol.

Order n of a moment is 0 unless n ≥ degree(α) + the node's cost. It depends on lower orders, and on
order n itself only through edges that cost nothing and keep z to lowest order. Nodes are taken in
the order of those edges, and their cycles are solved exactly. α = 0 is left to `masses`.

The scales of the belief telescope, so the cross entropy is −E log(lead·ε^drop·gain·D/bottom), where
bottom is the common denominator of Q's entries. That is linear in the moments. With d coordinates
an edge takes O(k^(d+2)) products to order k by shears, or O(k^(2d+1)) by a table, and one factor k
more if D or N_j hold ε.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import starmap
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import chains, fractions, sparse, taylor
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.fractions import Fractions
from hmmsym.algebra.logs import SparseVector
from hmmsym.algebra.monomials import Monomials, monomials
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.runtime import limits
from hmmsym.runtime.progress import track
from hmmsym.series.coefficients import Tally
from hmmsym.series.skeleton import arrivals, pricing, tables
from hmmsym.series.skeleton.arrivals import Arrival
from hmmsym.series.skeleton.integer_steps import IntegerStep, Shape
from hmmsym.series.skeleton.masses import Masses, Pair, fluxes
from hmmsym.series.skeleton.nodes import Skeleton
from hmmsym.series.skeleton.shears import Shears
from hmmsym.series.skeleton.steps import Polynomial, Step, Steps
from hmmsym.series.skeleton.tables import TaylorTable

MomentPlace = tuple[int, int, int]  # a node, the place of α among its monomials, and a state of P
Moments = list[dict[int, Fractions]]  # at [order][node], without the masses, which are α = 0


class _EdgeMap(NamedTuple):
    """An edge's step, its linear map, and the arrival that weighs what it pulls, if any does."""

    step: Step
    linear: TaylorTable | Shears
    arrival: Arrival | None

    @property
    def holds_epsilon(self) -> bool:
        return self.linear.integer.shape.holds_epsilon


def _edge_maps(
    steps: Steps, names: tuple[str, ...], states: int, passes: int
) -> Iterator[_EdgeMap]:
    """The maps of the edges on which the coordinates matter, after a check of what they cost."""
    edges = [
        IntegerStep(step, steps, names)
        for step in steps.steps
        if len(step.denominator) > 1 or step.numerators
    ]
    batches: dict[Shape, list[IntegerStep]] = defaultdict(list)
    for edge in edges:
        batches[edge.shape].append(edge)
    pricing.require_affordable(batches, states, passes)
    arrival = {edge: at for at, group in arrivals.grouped(edges, steps, names) for edge in group}
    for shape, batch in track(batches.items(), "tables"):
        scaled = [
            (edge, arrival[edge].tau if edge in arrival else edge.least_tau) for edge in batch
        ]
        by_shears = pricing.prefers_shears(shape, states, passes)
        maps: Sequence[TaylorTable | Shears]
        maps = list(starmap(Shears, scaled)) if by_shears else tables.built(scaled)
        yield from (_EdgeMap(e.step, linear, arrival.get(e)) for e, linear in zip(batch, maps))


class Recursion:
    """The recursion on a skeleton, exactly or to so many `bits`.

    `names` are the other parameters. `passes` is how many times it is expected to run.
    """

    def __init__(
        self, skeleton: Skeleton, names: tuple[str, ...], bits: int | None = None, passes: int = 1
    ) -> None:
        self.skeleton, self.names, self.bits = skeleton, names, bits
        self._shortened = (
            Fractions.reduced if bits is None else partial(Fractions.rounded, bits=bits)
        )
        self.order, self.steps = skeleton.source.order, Steps(skeleton)
        self._gains = {(step.node, step.symbol): step.gain for step in self.steps.steps}
        self._leaving: dict[int, list[_EdgeMap]] = defaultdict(list)
        self._entering: dict[int, list[Arrival]] = defaultdict(list)
        for edge in _edge_maps(self.steps, names, skeleton.source.states, passes):
            self._leaving[edge.step.node].append(edge)
            if edge.arrival and edge.arrival not in self._entering[edge.step.target]:
                self._entering[edge.step.target].append(edge.arrival)
        self._moves = [_nonzero_terms(series, names) for series in skeleton.source.series]
        self._logs: dict[tuple[int, int], list[Fractions]] = {}  # E log D, at (symbol, order)
        self._with_epsilon: dict[int, Fractions] = {}  # each node's last order of E[z^β·ε^r]

    def _rows(self, node: int, order: int) -> int:
        """How many of a node's moments can be nonzero at this order."""
        return self.steps.monomials(node).count(order - self.steps.lowest[node])

    def _columns(
        self, node: int, earlier: Fractions | None, now: Fractions | None
    ) -> Fractions | None:
        """An order of E[z^β·ε^r], from the order before it and from this order of E[z^β].

        A table whose forms hold ε takes these, with ε as one more coordinate.
        """
        own = self.steps.monomials(node)
        columns = monomials((*own.weights, 1), own.degree)
        times_epsilon = columns.times(columns.unit(len(own.weights)))
        terms = [*_placed(earlier, times_epsilon), *_placed(now, _free_of_epsilon(columns))]
        return fractions.total(terms) if terms else None

    def _pull(
        self,
        edges: Iterable[_EdgeMap],
        order: int,
        plain: Fractions | None,
        with_epsilon: Fractions | None,
    ) -> None:
        """Apply these edges' maps to one order of their node's moments, and keep what they give."""
        for edge in edges:
            step, moments = edge.step, with_epsilon if edge.holds_epsilon else plain
            if moments is not None and order <= step.last_order:
                degree = order - self.steps.lowest[step.node]
                logarithm, h = edge.linear.apply(moments, degree, spare=step.last_order - order)
                self._logs.setdefault((step.symbol, order), []).append(logarithm)
                if edge.arrival:
                    edge.arrival.receive(order, h)

    def _next_columns(self, node: int, moments: Fractions | None) -> Fractions | None:
        """Move a node's E[z^β·ε^r] on by one order, if any of its edges needs them."""
        if not any(edge.holds_epsilon for edge in self._leaving[node]):
            return None
        columns = self._columns(node, self._with_epsilon.pop(node, None), moments)
        if columns is not None:
            self._with_epsilon[node] = columns
        return columns

    def _pushed(self, node: int, order: int) -> list[Fractions]:
        """The sum of what has been pushed to a node at an order, in a list that may be empty."""
        rows = self._rows(node, order)
        pairs = [
            (Fractions(w.numerators[:rows], w.denominator), matrix)
            for arrival in (self._entering.get(node, ()) if rows > 1 else ())
            for r, matrix in self._moves[arrival.symbol]
            if r <= order
            for w in arrival.weighed(order - r)
        ]
        return [fractions.total_of_products(pairs, np.matmul)] if pairs else []

    def _whole(
        self, node: int, masses: dict[Pair, Scalar], terms: list[Fractions]
    ) -> Fractions | None:
        """An order of a node's moments: the sum of the terms, with the masses in the first row."""
        row = np.array([[masses.get((node, x), ZERO) for x in range(self.skeleton.source.states)]])
        if any(row.flat):
            terms = [*terms, Fractions.of(row, self.names)]
        return self._shortened(fractions.total(terms)) if terms else None

    def _keeps_order(self, edge: _EdgeMap) -> bool:
        """Whether order n of the target's moments can depend, through this edge, on order n."""
        step, free = edge.step, self.skeleton.source.free_moves
        costless = any(
            move.symbol == step.symbol for x in self.skeleton.costs[step.node] for move in free[x]
        )
        return costless and any(
            not factor[0][0] and any(not r for _, r in form)
            for factor, form in step.numerators.values()
        )

    def _cycle(self, inner: list[_EdgeMap]) -> sparse.Flow[MomentPlace]:
        """The linear system by which one order of the moments feeds itself along these edges."""
        feeds: dict[MomentPlace, list[tuple[MomentPlace, Scalar]]] = defaultdict(list)
        for step, table, _ in inner:
            assert isinstance(
                table, TaylorTable
            )  # every factor of a step by shears raises the order
            own = self.steps.monomials(step.node)
            top_degree = len(own) - own.count(own.degree - 1)
            limits.SAME_ORDER_MOMENTS.check(top_degree * self.skeleton.source.states)
            moves = [
                (x, self.order - cost, move.target, move.probability[0])
                for x, cost in self.skeleton.costs[step.node].items()
                for move in self.skeleton.source.free_moves[x]
                if move.symbol == step.symbol
            ]
            for alpha, beta, value in table.at_zero():
                degree, place = own.degree_of(beta), own.index[beta]
                for x, highest, target, probability in moves:
                    if degree <= highest:
                        fed = step.target, alpha, target
                        feeds[step.node, place, x].append((fed, value * probability))
        return sparse.Flow(feeds, self.bits)

    def _solve_cycle(
        self,
        part: list[int],
        inner: list[_EdgeMap],
        flow: sparse.Flow[MomentPlace],
        order: int,
        masses: dict[Pair, Scalar],
    ) -> None:
        """Find and pull one order of the moments on a set of nodes whose edges form cycles.

        What lower orders give along the inner edges is pulled first. The system is solved with that
        as its source, and then the solution is pulled.
        """
        lower = {
            node: self._columns(node, self._with_epsilon.pop(node, None), None) for node in part
        }
        for edge in inner:
            self._pull([edge], order, None, lower[edge.step.node])
        known = {
            (node, alpha, x): value
            for node in part
            for block in self._pushed(node, order)
            for (alpha, x), value in np.ndenumerate(block.scalars(self.names))
            if value
        }
        states = self.skeleton.source.states
        solved = {node: filled((self._rows(node, order), states), ZERO) for node in part}
        for (node, alpha, x), value in flow.solve(known).items():
            solved[node][alpha, x] = value
        for node, values in solved.items():
            past_masses = [Fractions.of(values, self.names)] if len(values) > 1 else []
            moments = self._whole(node, masses, past_masses)
            present = self._columns(node, None, moments)
            terms = [block for block in (lower[node], present) if block is not None]
            if terms:
                self._with_epsilon[node] = fractions.total(terms)
            for edge in self._leaving[node]:
                is_inner = edge.step.target in solved and self._keeps_order(edge)
                self._pull(
                    [edge], order, moments, present if is_inner else self._with_epsilon.get(node)
                )

    def stationary(self, masses: Masses) -> Tally:
        """E log Q per symbol in the long run, given the stationary masses."""
        same_order = {
            node: [*filter(self._keeps_order, edges)] for node, edges in self._leaving.items()
        }
        targets = {node: [edge.step.target for edge in kept] for node, kept in same_order.items()}
        parts = chains.components(targets, lambda node: targets.get(node, ()))[::-1]
        inners = [
            [edge for node in part for edge in same_order.get(node, ()) if edge.step.target in part]
            for part in map(set, parts)
        ]
        flows = [self._cycle(inner) if inner else None for inner in track(inners, "cycles")]
        turns = [
            (order, i)
            for order in range(self.order + 1)
            for i, part in enumerate(parts)
            if self.steps.lowest[part[0]] <= order or len(part) > 1
        ]
        for order, i in track(turns, "moments"):
            if (flow := flows[i]) is not None:
                self._solve_cycle(parts[i], inners[i], flow, order, masses[order])
            elif (node := parts[i][0]) in self._leaving:
                moments = self._whole(node, masses[order], self._pushed(node, order))
                self._pull(self._leaving[node], order, moments, self._next_columns(node, moments))
        return self.log_likelihood(masses, range(len(self._moves)))

    def advance(self, masses: Masses, moments: Moments, unchanged: int) -> Moments:
        """The moments after one more symbol. `log_likelihood` then gives that of the symbol.

        The first `unchanged` orders of the masses and moments must be those of the last call. What
        they gave then is used again.
        """
        for entering in self._entering.values():
            for arrival in entering:
                arrival.forget(unchanged)
        self._logs = {at: logs for at, logs in self._logs.items() if at[1] < unchanged}
        self._with_epsilon = {}
        for node, edges in self._leaving.items():
            first = 0 if any(edge.holds_epsilon for edge in edges) else unchanged
            for order in range(max(first, self.steps.lowest[node]), self.order + 1):
                known = [moments[order][node]] if node in moments[order] else []
                whole = self._whole(node, masses[order], known)
                columns = self._next_columns(node, whole)
                self._pull(edges if order >= unchanged else (), order, whole, columns)
        return moments[:unchanged] + [
            {node: total for node in self._entering for total in self._pushed(node, order)}
            for order in range(unchanged, self.order + 1)
        ]

    def log_likelihood(self, masses: Masses, symbols: Container[int]) -> Tally:
        """The mean logarithm of the scale on the edges with these symbols, once all is pulled."""
        tally = Tally(self.order)
        by_gain: dict[Polynomial, SparseVector] = defaultdict(SparseVector)
        everything = SparseVector()
        for (node, symbol), flux in fluxes(self.skeleton, masses).items():
            if symbol in symbols:
                edge = self.skeleton.edges[node][symbol]
                tally.add_log(flux, edge.drop, edge.lead)
                if len(gain := self._gains.get((node, symbol), ())) > 1:
                    by_gain[gain].add(flux)
                if len(self.skeleton.scorer.bottom) > 1:
                    everything.add(flux, -1)
        tally.add_product(everything, taylor.log(self.skeleton.scorer.bottom, self.order))
        for gain, flux in by_gain.items():
            dense = [dict(gain).get(r, ZERO) for r in range(gain[-1][0] + 1)]
            tally.add_product(flux, taylor.log(dense, self.order))
        tally.rational.add(self._mean_log_denominator(symbols))
        return tally

    def _mean_log_denominator(self, symbols: Container[int]) -> SparseVector:
        """E log D over the edges with these symbols, from what has been pulled."""
        terms: dict[int, list[Fractions]] = defaultdict(list)
        for (symbol, order), logs in self._logs.items():
            if symbol not in symbols:
                continue
            by_state, denominator = _pairwise_total(logs, self._shortened)
            for r, matrix in self._moves[symbol]:
                if order + r <= self.order:
                    emitted = by_state @ matrix.numerators.sum(axis=1, keepdims=True)
                    terms[order + r].append(Fractions(emitted, denominator * matrix.denominator))
        totals = {k: fractions.total(found) for k, found in terms.items()}
        return SparseVector((k, total.scalars(self.names).item()) for k, total in totals.items())


def _nonzero_terms(series: Array, names: tuple[str, ...]) -> list[tuple[int, Fractions]]:
    """The powers of ε in a series of matrices, each with its matrix."""
    terms = ((r, matrix) for r, matrix in enumerate(series) if matrix.astype(bool).any())
    return [(r, Fractions.of(matrix, names)) for r, matrix in terms]


def _placed(block: Fractions | None, places: Array) -> list[Fractions]:
    """A block with its rows moved to these places, unless no row is left."""
    if block is None or not (count := min(len(block.numerators), len(places))):
        return []
    places, zero = places[:count], block.denominator * 0
    spread = filled((places.max() + 1, block.numerators.shape[1]), zero)
    spread[places] = block.numerators[:count]
    return [Fractions(spread, block.denominator)]


@cache
def _free_of_epsilon(columns: Monomials) -> Array:
    """The places of the monomials z^β·ε^0, in the order of the monomials z^β."""
    plain = monomials(columns.weights[:-1], columns.degree)
    return np.array([columns.index[(*beta, 0)] for beta in plain.exponents])


def _pairwise_total(
    terms: list[Fractions], shortened: Callable[[Fractions], Fractions]
) -> Fractions:
    """The sum, taken in a tree, as the common denominator of very many terms is very long."""
    while len(terms) > 1:
        terms = [shortened(fractions.total(terms[i : i + 8])) for i in range(0, len(terms), 8)]
    return terms[0]
