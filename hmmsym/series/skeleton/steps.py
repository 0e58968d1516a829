"""One edge of the skeleton, exactly, in coordinates z that vanish at its nodes.

At a node, the belief is scaled so that its leading entries sum to 1, and written

    w_j = ε^(v_j − gap_j) · (c_j + z_j).

The first leading entry needs no coordinate. Every other has z_j = O(ε^weight_j), where the weight
is the gap, or 1 if the gap is 0. A symbol multiplies the scale by lead·ε^drop·gain(ε)·D, over the
common denominator of Q's entries. The *gain* is a polynomial with gain(0) = 1. The symbol gives

    z'_j = factor_j(ε) · N_j / D,

where factor_j is a polynomial over the gain, D and N_j are affine in z, and D = 1 at z = 0, ε = 0.
As much of ε as possible is moved into the gain and the factors. At high SNR, for Markov sources
and almost memoryless, that is all of it, and the step is then one power of the order cheaper.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from hmmsym.algebra.monomials import Monomials, monomials
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.series.skeleton.leading import NEVER
from hmmsym.series.skeleton.nodes import Skeleton

CONSTANT = -1  # in place of a coordinate
AffineForm = dict[tuple[int, int], Scalar]  # Σ value·z_i·ε^r at (i, r), where z_CONSTANT = 1
Polynomial = tuple[tuple[int, Scalar], ...]  # in ε, as (power, coefficient), ascending
_UNIT: Polynomial = ((0, ONE),)


@dataclass
class Step:
    """The exact map along one edge.

    `orders_left` is how many orders past its own cost the edge matters to. `last_order` is the
    highest order of the node's moments that it can pass on.
    """

    node: int
    symbol: int
    target: int
    orders_left: int
    last_order: int
    gain: Polynomial
    denominator: AffineForm
    numerators: dict[
        int, tuple[Polynomial, AffineForm]
    ]  # gain·factor_j and N_j, where N_j is not 0


def _separated(form: AffineForm) -> tuple[Polynomial, AffineForm]:
    """A polynomial in ε, and a form whose product with it is this one.

    The form is free of ε if that is possible. Otherwise the polynomial is a power of ε.
    """
    layers: dict[int, dict[int, Scalar]] = defaultdict(dict)
    for (i, r), value in form.items():
        layers[r][i] = value
    low = min(layers)
    base = layers[low]
    some = next(iter(base))
    if all(layer.keys() == base.keys() for layer in layers.values()):
        shared = tuple((r, layers[r][some] / base[some]) for r in sorted(layers))
        if all(
            layers[r][i] == value * ratio for r, ratio in shared[1:] for i, value in base.items()
        ):
            return shared, {(i, 0): value for i, value in base.items()}
    return ((low, ONE),), {(i, r - low): value for (i, r), value in form.items()}


class Steps:
    """The steps of the edges that cost less than the order, and the coordinates that they move.

    `weights[node]` maps each such coordinate to its weight. A node that a symbol fixes exactly has
    none. `lowest[node]` is the node's least cost.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._terms = cache(self._scaled_terms)
        self.lowest = [min(costs.values()) for costs in skeleton.costs]
        edges = {edge: found for edge, found in self._orders().items() if found[0] > 0}
        forms = {edge: self._forms(*edge) for edge in edges}
        self.weights = self._moving(edges, forms)
        self.steps = [self._step(*edge, *edges[edge], *forms[edge]) for edge in edges]

    def monomials(self, node: int) -> Monomials:
        """The monomials in a node's coordinates whose moments can matter."""
        degree = self._skeleton.source.order - self.lowest[node]
        return monomials(tuple(self.weights[node].values()), degree)

    def _orders(self) -> dict[tuple[int, int], tuple[int, int]]:
        """`orders_left` and `last_order` for each edge (node, symbol)."""
        skeleton, source = self._skeleton, self._skeleton.source
        prices = {at: min(series) for at, series in source.emits.items()}
        orders = {}
        for node, costs in enumerate(skeleton.costs):
            if self.lowest[node] == source.order:
                continue
            for symbol in skeleton.edges[node]:
                paid = {x: prices[x, symbol] for x in costs if (x, symbol) in prices}
                left = source.order - min(costs[x] + price for x, price in paid.items())
                orders[node, symbol] = left, source.order - min(paid.values())
        return orders

    def _scaled_terms(self, pattern: int, symbol: int) -> dict[int, list[tuple[int, int, Scalar]]]:
        """For each entry j after the step, its terms (i, r, value): value·(c_i + z_i)·ε^r."""
        patterns = self._skeleton.patterns
        powers, gaps = patterns.patterns[pattern], patterns.gaps[pattern]
        target, drop, _ = patterns.steps[pattern][symbol]
        target_gaps = patterns.gaps[patterns.targets[pattern][symbol]]
        return {
            j: [
                (i, int(r + powers[i] - gaps[i] - drop - target[j] + target_gaps[j]), value)
                for i, _, _, terms in column
                if powers[i] < NEVER
                for r, value in terms
            ]
            for j, column in enumerate(self._skeleton.scorer.columns[symbol])
            if target[j] < NEVER
        }

    def _forms(self, number: int, symbol: int) -> tuple[AffineForm, dict[int, AffineForm]]:
        """The edge's gain·D, and for each coordinate j after it, gain·factor_j·N_j."""
        skeleton = self._skeleton
        node, edge = skeleton.nodes[number], skeleton.edges[number][symbol]
        after = skeleton.nodes[edge.target]
        pivot, *leading = _leading(skeleton, number)
        scale = ONE / edge.lead
        moved: dict[int, AffineForm] = {}
        for j, terms in self._terms(node.pattern, symbol).items():
            form: AffineForm = defaultdict(lambda: ZERO)
            moved[j] = form
            for i, r, value in terms:
                value = value * scale
                form[CONSTANT, r] += value * node.coefficients[i]
                if i == pivot:  # z_pivot = −Σ z_other
                    for other in leading:
                        form[other, r] -= value
                else:
                    form[i, r] += value
        new_pivot, *new_leading = _leading(skeleton, edge.target)
        total = moved.pop(new_pivot)
        for j in new_leading:
            for term, value in moved[j].items():
                total[term] += value
        for j, form in moved.items():
            if share := after.coefficients[j]:
                for term, value in total.items():
                    form[term] -= share * value
            form[CONSTANT, 0] = ZERO  # so it is already, unless a sum was cut
        return _nonzero(total), {j: _nonzero(form) for j, form in moved.items()}

    def _weight(self, node: int, j: int) -> int:
        return max(1, int(self._skeleton.patterns.gaps[self._skeleton.nodes[node].pattern][j]))

    def _moving(
        self,
        edges: dict[tuple[int, int], tuple[int, int]],
        forms: dict[tuple[int, int], tuple[AffineForm, dict[int, AffineForm]]],
    ) -> list[dict[int, int]]:
        """For each node, the weights of the coordinates that can be other than 0.

        They are those that a term in ε alone moves, and those that these move in turn.
        """
        moves: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for (node, symbol), (_, numerators) in forms.items():
            target = self._skeleton.edges[node][symbol].target
            for j, form in numerators.items():
                if self._weight(target, j) <= edges[node, symbol][0]:
                    for i in {i for i, _ in form}:
                        mover = (CONSTANT, CONSTANT) if i == CONSTANT else (node, i)
                        moves[mover].append((target, j))
        pending = list(moves[CONSTANT, CONSTANT])
        weights: list[dict[int, int]] = [{} for _ in self._skeleton.nodes]
        for node, j in pending:
            if j not in weights[node]:
                weights[node][j] = self._weight(node, j)
                pending += moves[node, j]
        return [dict(sorted(found.items())) for found in weights]

    def _step(
        self,
        node: int,
        symbol: int,
        orders_left: int,
        last: int,
        total: AffineForm,
        moved: dict[int, AffineForm],
    ) -> Step:
        target = self._skeleton.edges[node][symbol].target

        def alive(form: AffineForm) -> AffineForm:
            return {
                (i, r): v for (i, r), v in form.items() if i == CONSTANT or i in self.weights[node]
            }

        forms = {j: alive(moved[j]) for j in self.weights[target]}
        numerators = {j: _separated(form) for j, form in forms.items() if form}
        return Step(node, symbol, target, orders_left, last, *_separated(alive(total)), numerators)


def _leading(skeleton: Skeleton, node: int) -> list[int]:
    """The entries of a node's belief that do not vanish with ε."""
    pattern = skeleton.patterns.patterns[skeleton.nodes[node].pattern]
    return [j for j, power in enumerate(pattern) if not power]


def _nonzero(form: AffineForm) -> AffineForm:
    return {term: value for term, value in form.items() if value}
