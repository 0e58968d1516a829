"""Split a cross-entropy rate into pieces on which Q's belief forgets its start.

P's state with the support of Q's belief is a finite Markov chain, on *nodes* (x, S). The rate
averages over its closed classes. Within one, follow a single path i of Q as well, on *tracks* (x,
S, i). Q's matrices are block triangular in the communicating classes of tracks, so Q's likelihood
grows like that of its best block. A block that some word empties counts for nothing; one where each
track has one successor has an exact rate; and any other is a product of random matrices for the
numeric engines.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

import numpy as np

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.matrices import EdgeEmitting, StateEmitting
from hmmsym.model.process import Process, Weights, remembered
from hmmsym.model.supports import JointSupports, Support, mask, members
from hmmsym.numeric import costs, joint_chain
from hmmsym.numeric.finite_chains import CostedChain
from hmmsym.numeric.symbol_pairs import ScoredByPairs, after_one_symbol

Track = tuple[Support, int]


@dataclass(frozen=True)
class RandomProduct:
    """How fast `scorer`'s matrices shrink a positive vector, on a stationary `source`'s words."""

    source: Process
    scorer: Weights


Piece = LogLinear | CostedChain | RandomProduct
Plan = list[tuple[Scalar, list[Piece]]]  # the rate is Σ weight · (the least of the pieces)


class _TooLargeError(Exception):
    """The chain of supports is too large to analyse."""


@remembered
def forgets(q: Weights) -> bool:
    """Whether every belief of Q soon becomes positive and stays so, whatever symbols follow.

    It does if any symbol leaves every state possible, or if every symbol allows every move of a
    primitive chain.
    """
    if isinstance(q.matrices, StateEmitting):
        fills, any_move = q.moves.all(), q.can_emit.all()
    else:
        positive = q.G.astype(bool)
        fills = q.moves.all() and (positive.all(axis=2) == positive.any(axis=2)).all()
        any_move = (positive == q.moves).all()
    return bool(fills or (any_move and is_primitive(q.moves)))


def is_primitive(moves: Array) -> bool:
    """Whether some power is positive. If any is, that of exponent states² is (Wielandt)."""
    reach = moves.astype(float)
    for _ in range(2 * len(moves).bit_length()):
        reach = np.sign(reach @ reach)
    return bool(reach.all())


def only_piece(found: Plan | None) -> Piece | None:
    """The piece of a plan that has just one."""
    match found:
        case [(_, [piece])]:
            return piece
    return None


def is_one_piece(q: Weights, found: Plan | None) -> bool:
    """Whether Q's likelihood grows alike from every positive start, with no rival blocks."""
    if forgets(q):
        return True
    irreducible = len(chains.classes(q.moves, range(q.states))) == 1
    return irreducible and only_piece(found) is not None


@remembered
def steady(p: Process, which: int) -> Process:
    """P restricted to one of its closed classes, and started from its stationary law there."""
    states = p.closed_classes[which]
    if len(states) == p.states:
        return p if p.given_start is None else p.with_start(None)
    return p.with_start(None).on_states(states)


def _by_last_state(q: Process) -> Process:
    """The process on the state that emitted the last symbol, if the symbols then fix the path."""
    if isinstance(q.matrices, EdgeEmitting) or not q.is_unifilar:
        return q
    # One more state stands for the time before the first symbol, and is never entered.
    edges = np.vstack([q.M, q.initial]) * q.emits.T[:, None, :]  # [y, state, next state]
    edges = np.insert(edges, q.states, ZERO, axis=2)
    return Process(EdgeEmitting(edges), np.array([ZERO] * q.states + [ONE]))


class _SupportChain:
    """The nodes that the start reaches, with their edges (symbol, node, probability).

    A set of Q's states is a bit mask. A block's *fibre* at a node is the set of its states there.
    """

    def __init__(self, p: Process, q: Process) -> None:
        self.q, most = (
            q,
            costs.MOST_UNIFILAR_SUPPORTS if q.is_unifilar else costs.MOST_SUPPORTS,
        )
        graph = JointSupports(p, q)
        self.nodes = list(graph.roots)
        self.index = {node: k for k, node in enumerate(graph.roots)}
        self.edges: dict[Support, list[tuple[int, Support, Scalar]]] = {}
        steps = 0
        for node in self.nodes:
            self.edges[node] = [
                (y, after, p.G[y, node[0], after[0]]) for y, after in graph.edges(node)
            ]
            for _, after, _ in self.edges[node]:
                steps += node[1].bit_count() * after[1].bit_count()
                if self.index.setdefault(after, len(self.nodes)) == len(self.nodes):
                    self.nodes.append(after)
            if len(self.nodes) > most or steps > costs.MOST_SPLITTING_STEPS:
                raise _TooLargeError
        # At [y][i]: the states that Q can enter from i on symbol y.
        self.targets = [[mask(row) for row in matrix] for matrix in q.G.astype(bool)]
        self._p = p

    def plan(self) -> Plan:
        feeds = {node: [edge[1:] for edge in edges] for node, edges in self.edges.items()}
        closed = chains.closed_components(feeds, lambda node: [after for after, _ in feeds[node]])
        start = dict(zip(self.nodes, self._p.initial[self._p.start_support])) if closed[1:] else {}
        weights = sparse.absorption(feeds, start, closed)
        ordered = (sorted(nodes, key=self.index.__getitem__) for nodes in closed)
        return [(weight, list(self._pieces(nodes))) for weight, nodes in zip(weights, ordered)]

    def _successors(self, track: Track) -> Iterator[Track]:
        node, i = track
        return ((after, j) for y, after, _ in self.edges[node] for j in members(self.targets[y][i]))

    def _pieces(self, nodes: list[Support]) -> Iterator[Piece]:
        """A piece for each block that survives, on one closed class of nodes."""
        tracks = [(node, i) for node in nodes for i in members(node[1])]
        for block in chains.components(tracks, self._successors):
            fibres = dict.fromkeys(nodes, 0)
            for node, i in block:
                fibres[node] |= 1 << i
            if not self._survives(fibres):
                continue
            widths = (
                (self.targets[y][i] & fibres[after]).bit_count()
                for n, i in block
                for y, after, _ in self.edges[n]
            )
            yield self._exact(block, fibres) if set(widths) == {1} else self._product(fibres)

    def _survives(self, fibres: dict[Support, int]) -> bool:
        """Whether no word of P empties the block."""

        @cache
        def image(states: int, y: int) -> int:
            return reduce(or_, (self.targets[y][i] for i in members(states)))

        pending = [next(iter(fibres.items()))]
        seen = set(pending)
        for node, states in pending:
            if not states:
                return False
            edges = self.edges[node]
            new = {(after, image(states, y) & fibres[after]) for y, after, _ in edges} - seen
            seen |= new
            pending += new
            if len(seen) > costs.MOST_BLOCK_IMAGES:
                raise _TooLargeError
        return True

    def _exact(self, block: list[Track], fibres: dict[Support, int]) -> CostedChain:
        """The chain on a block's tracks, each of which has one successor for each of P's moves."""
        place = {track: k for k, track in enumerate(block)}
        moves = []
        for (node, i), k in place.items():
            for y, after, probability in self.edges[node]:
                (j,) = members(self.targets[y][i] & fibres[after])
                moves.append((k, place[after, j], probability, self.q.G[y, i, j]))
        return CostedChain(*map(np.array, zip(*moves)))

    def _product(self, fibres: dict[Support, int]) -> RandomProduct:
        """The block as a pair of models, whose symbols also tell which states Q may be in."""
        place = {node: k for k, node in enumerate(fibres)}
        sources: dict[tuple[int, int, int], Array] = {}
        for node in fibres:
            for y, after, probability in self.edges[node]:
                if (symbol := (fibres[node], y, fibres[after])) not in sources:
                    sources[symbol] = np.full((len(place),) * 2, ZERO, dtype=object)
                sources[symbol][place[node], place[after]] += probability
        width = max(states.bit_count() for states in fibres.values())
        scorers = []
        for leaving, y, entering in sources:
            # Every fibre is given `width` states by repeating its own: {2, 5} becomes 2, 5, 2.
            # Copies share the weight that enters their state, so the belief stays positive.
            rows, columns = (np.resize(members(states), width) for states in (leaving, entering))
            copies = np.bincount(columns)[columns].astype(object)
            scorers.append(self.q.G[y][np.ix_(rows, columns)] / copies)
        source = Process(EdgeEmitting(np.array(list(sources.values()))))
        return RandomProduct(source, Weights(EdgeEmitting(np.array(scorers))))


def by_blocks(p: Process, q: Process) -> Plan | None:
    """The plan from the blocks of Q's matrices, or None if the analysis is too large."""
    if forgets(q):
        return [(w, [RandomProduct(steady(p, which), q)]) for which, w in enumerate(p.absorption)]
    if max(p.states, q.states) ** 2 * p.alphabet_size > costs.MOST_SPLITTING_STEPS:
        return None
    try:
        return _SupportChain(p, _by_last_state(q)).plan()
    except _TooLargeError:
        return None


def _by_pairs_of_symbols(p: Process, q: Process) -> Plan | None:
    """The plan for a hidden P and a Markov Q, from P's law of two symbols, or None."""
    if p.is_unifilar or (laws := after_one_symbol(q)) is None:
        return None
    return [(w, [ScoredByPairs.of(steady(p, which), laws)]) for which, w in enumerate(p.absorption)]


def _only_contracts(q: Process) -> bool:
    """Whether every step is positive, so that the beliefs are one for each symbol, or endless."""
    return bool(q.moves.all() and q.can_emit.all() and forgets(q))


def _by_recurrent_beliefs(p: Process, q: Process) -> Plan | None:
    """The plan if few beliefs of Q recur, and otherwise None."""
    if _only_contracts(q) and after_one_symbol(q) is None:
        return None
    return [(weight, [chain]) for weight, chain in joint_chain.after_forgetting(p, q) or ()] or None


def _by_all_beliefs(p: Process, q: Process) -> Plan | None:
    """The plan if Q's own start leads to few beliefs, and otherwise None."""
    if _only_contracts(q):
        return None
    return [(weight, [chain]) for weight, chain in joint_chain.from_start(p, q) or ()] or None


def products(found: Plan) -> list[RandomProduct]:
    """The pieces that are left to the numeric engines."""
    return [piece for _, pieces in found for piece in pieces if isinstance(piece, RandomProduct)]


def plan(p: Process, q: Process) -> Plan | None:
    """The pieces of C(P, Q), which must be finite. None if the analysis is too large.

    The first plan with nothing left to the numeric engines is taken, and otherwise the blocks.
    """
    found = _by_pairs_of_symbols(p, q) or _by_recurrent_beliefs(p, q) or by_blocks(p, q)
    return found if found and not products(found) else _by_all_beliefs(p, q) or found
