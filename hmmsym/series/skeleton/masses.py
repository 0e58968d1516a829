"""The *mass* of each pair (node, state of P), which is its probability, as a series in ε.

Order n receives what lower orders send along moves of positive cost, and passes it on along the
moves of cost 0. In a closed class of those, that leaves one unknown free. P's own stationary law
fixes it, as the masses of a state sum to its probability.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.logs import SparseVector
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.runtime.progress import track
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.series.skeleton.nodes import Skeleton

Pair = tuple[int, int]  # a node and a state of P
Masses = list[dict[Pair, Scalar]]  # at [order][pair], with no zeros


def _send(
    skeleton: Skeleton,
    layer: Mapping[Pair, Scalar],
    order: int,
    into: Masses,
    least: int,
    symbols: Container[int] | None = None,
) -> None:
    """Move one order's masses along the terms ε^r of P's moves, for r ≥ `least`."""
    for (node, x), mass in layer.items():
        edges = skeleton.edges[node]
        for symbol, target, _, probability in skeleton.source.moves[x]:
            for r, term in probability.items():
                if order + r >= len(into):
                    break
                if r >= least and (symbols is None or symbol in symbols):
                    pair = edges[symbol].target, target
                    into[order + r][pair] = into[order + r].get(pair, ZERO) + mass * term


def after_symbol(skeleton: Skeleton, masses: Masses, symbols: Container[int]) -> Masses:
    """The masses one symbol later, where only these symbols are counted."""
    later: Masses = [{} for _ in masses]
    for order, layer in enumerate(masses):
        _send(skeleton, layer, order, later, least=0, symbols=symbols)
    return [{pair: mass for pair, mass in layer.items() if mass} for layer in later]


class _ClosedClass:
    """The equations for one order of the masses in a closed class of pairs.

    For each state of P, the total of its masses replaces one balance equation. The totals come
    first: where a few symbols fix the node, the rest then solve by substitution.
    """

    def __init__(self, members: list[Pair], feeds: sparse.Feeds[Pair], bits: int | None) -> None:
        self.members = members
        self.by_state: dict[int, list[Pair]] = defaultdict(list)
        for pair in members:
            self.by_state[pair[1]].append(pair)
        balances = dict(zip(members, sparse.balance_rows(members, feeds)))
        self._balanced = [pair for pairs in self.by_state.values() for pair in pairs[1:]]
        totals = [dict.fromkeys(pairs, ONE) for pairs in self.by_state.values()]
        self._solve = sparse.solver([*totals, *(balances[pair] for pair in self._balanced)], bits)

    def solve(self, inflow: Mapping[Pair, Scalar], totals: Sequence[Scalar]) -> dict[Pair, Scalar]:
        balances = (inflow.get(pair, ZERO) for pair in self._balanced)
        return self._solve([*(totals[x] for x in self.by_state), *balances])


def stationary(
    skeleton: Skeleton, law: Sequence[Sequence[Scalar]], bits: int | None = None
) -> Masses:
    """The stationary masses, exactly or to so many `bits`.

    `law[x][n]` is order n of P's stationary probability of x.
    """
    feeds = {
        (node, x): [
            ((skeleton.edges[node][move.symbol].target, move.target), move.probability[0])
            for move in skeleton.source.free_moves[x]
        ]
        for node, costs in enumerate(skeleton.costs)
        for x in costs
    }
    classes = [
        _ClosedClass(members, feeds, bits)
        for members in chains.closed_components(feeds, lambda pair: [to for to, _ in feeds[pair]])
    ]
    states = [x for closed in classes for x in closed.by_state]
    if len(set(states)) < len(states):  # only a skeleton whose sums were cut can do this
        raise InfiniteSumError("the belief does not return from some of its values")
    recurrent = {pair for closed in classes for pair in closed.members}
    transient = sparse.Flow(
        {pair: moves for pair, moves in feeds.items() if pair not in recurrent}, bits
    )

    masses: Masses = [{} for _ in range(skeleton.source.order + 1)]
    for order in track(range(len(masses)), "masses"):
        layer = transient.solve(masses[order])  # in a closed class, this is only the inflow
        remaining = [series[order] for series in law]
        for (node, x), mass in layer.items():
            if (node, x) not in recurrent:
                remaining[x] -= mass
        for closed in classes:
            layer |= closed.solve(layer, remaining)
        masses[order] = {pair: mass for pair, mass in layer.items() if mass}
        _send(skeleton, masses[order], order, masses, least=1)
    return masses


def fluxes(skeleton: Skeleton, masses: Masses) -> dict[tuple[int, int], SparseVector]:
    """The probability of being at a node and then emitting a symbol, at (node, symbol)."""
    result: dict[tuple[int, int], SparseVector] = defaultdict(SparseVector)
    emits = skeleton.source.emits
    for order, layer in enumerate(masses):
        for (node, x), mass in layer.items():
            for symbol in skeleton.edges[node]:
                for r, term in emits.get((x, symbol), {}).items():
                    if order + r < len(masses):
                        flux = result[node, symbol]
                        flux[order + r] = flux.get(order + r, ZERO) + mass * term
    return result
