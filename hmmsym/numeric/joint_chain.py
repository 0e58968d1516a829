"""Several models that read one word, as a finite graph whose nodes hold a position in each.

A model is followed along its *paths*, where the position is its state, or by its *beliefs*, where
the position is its exact belief. A source is always followed along its paths. So may a unifilar
scorer be, if only growth matters: it has at most one path for a word from each state, so its
likelihood is within a constant factor of the greatest path's. That avoids its transient beliefs,
which can be very many. A reader of a certified number must trust this file.
"""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, TypeVar

import numpy as np

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.process import Process
from hmmsym.numeric import beliefs, costs
from hmmsym.numeric.beliefs import BeliefAutomaton, EndlessError, Exits
from hmmsym.numeric.finite_chains import CostedChain

Mixture = list[tuple[Scalar, CostedChain]]  # the rate is Σ weight · (the chain's mean cost)
Found = TypeVar("Found")
Follower = Callable[[int], Exits]  # a model's moves from each of its positions


@dataclass(frozen=True)
class JointChain:
    """Move i goes from node origins[i] to targets[i] on symbols[i], with chances[b][i] in model b.

    The moves are in the order of their origins. `start` is the law of the first node. A node is
    `whole` if the other models can follow every move that the first one has there.
    """

    origins: Array
    targets: Array
    symbols: Array
    chances: list[Array]
    start: dict[int, Scalar]
    whole: Array

    def _by_origin(self, of_moves: Array) -> list[list[Any]]:
        ends = np.searchsorted(self.origins, range(1, len(self.whole)))
        return [part.tolist() for part in np.split(of_moves, ends)]

    @property
    def feeds(self) -> dict[int, list[tuple[int, Scalar]]]:
        """Each node's moves, as their targets with their chances in the first model."""
        moves = map(zip, self._by_origin(self.targets), self._by_origin(self.chances[0]))
        return dict(enumerate(map(list, moves)))

    def classes(self, closed: bool) -> list[Array]:
        """The moves within each communicating class, or each that the first model never leaves."""
        search = chains.closed_components if closed else chains.components
        number = np.full(len(self.whole), -1)
        for k, members in enumerate(search(self.start, self._by_origin(self.targets).__getitem__)):
            if not closed or self.whole[members].all():
                number[members] = k
        within = np.where(number[self.origins] == number[self.targets], number[self.origins], -1)
        return [np.flatnonzero(within == k) for k in np.unique(within[within >= 0])]

    def chain(self, moves: Array) -> CostedChain:
        """The first model's chain on the moves of one class, as the last model scores them."""
        nodes, origins = np.unique(self.origins[moves], return_inverse=True)
        targets = np.searchsorted(nodes, self.targets[moves])
        return CostedChain(origins, targets, self.chances[0][moves], self.chances[-1][moves])

    def mixture(self) -> Mixture:
        """The chain on each closed class, with the chance that the start ends in it."""
        closed = self.classes(closed=True)
        members = [np.unique(self.origins[moves]).tolist() for moves in closed]
        weights = sparse.absorption(self.feeds, self.start, members)
        return list(zip(weights, map(self.chain, closed)))


def _matches(symbols: Array, others: Array) -> tuple[Array, Array]:
    """The places i and j of every pair with symbols[i] = others[j]."""
    order = others.argsort(kind="stable")
    first, last = (others.searchsorted(symbols, side, order) for side in ("left", "right"))
    places = np.arange(len(symbols)).repeat(last - first)
    return places, order[np.arange(len(places)) + (last - (last - first).cumsum())[places]]


def _explored(
    followers: Sequence[Follower], starts: Sequence[Mapping[int, Scalar]], most: float
) -> JointChain:
    """The nodes that the laws of the first positions reach, or EndlessError past `most` moves.

    While it is explored, a node is a whole number with one digit for each model.
    """
    base = 1 << 62 // len(followers)
    units = [base**k for k in range(len(followers))]
    start = {
        sum(at * unit for (at, _), unit in zip(node, units)): math.prod(
            (w for _, w in node), start=ONE
        )
        for node in product(*(law.items() for law in starts))
    }
    nodes, seen, found = list(start), set(start), {}
    for node in nodes:
        exits = [follow(node // unit % base) for follow, unit in zip(followers, units)]
        picks = [np.arange(len(exits[0].symbols))]  # of each model's move, in each joint move
        for other in exits[1:]:
            kept, own = _matches(exits[0].symbols[picks[0]], other.symbols)
            picks = [*(pick[kept] for pick in picks), own]
        positions = np.array([own.targets[pick] for own, pick in zip(exits, picks)], dtype=np.int64)
        if (most := most - len(picks[0])) < 0 or positions.max(initial=0) >= base:
            raise EndlessError
        targets, chances = units @ positions, [own.chances[pick] for own, pick in zip(exits, picks)]
        is_whole = len(targets) == len(exits[0].symbols)
        found[node] = targets, exits[0].symbols[picks[0]], is_whole, *chances
        nodes += (new := sorted(set(targets.tolist()) - seen))
        seen.update(new)
    nodes.sort()
    reached, symbols, whole, *columns = zip(*map(found.get, nodes))
    return JointChain(
        np.arange(len(nodes)).repeat(list(map(len, reached))),
        np.searchsorted(nodes, np.concatenate(reached)),
        np.concatenate(symbols),
        list(map(np.concatenate, columns)),
        dict(zip(np.searchsorted(nodes, list(start)).tolist(), start.values())),
        np.array(whole),
    )


def _follower(model: Process, by_paths: bool) -> tuple[Follower, Mapping[int, Scalar]]:
    """The model's moves from each position, and the law of its first position."""
    if by_paths:
        return beliefs.graph(model).exits, beliefs.graph(model).start
    few = costs.BELIEFS_PER_STATE * model.states if model.is_unifilar else 0
    if not few and model.states > costs.FEW_BELIEFS:
        raise EndlessError
    automaton = BeliefAutomaton(model, max(few, costs.FEW_BELIEFS))
    return cache(automaton.exits), {automaton.start: ONE}


@lru_cache(maxsize=2)
def of(models: tuple[Process, ...], by_paths: tuple[bool, ...]) -> JointChain | None:
    """The chain from the models' starts, or None if some beliefs seem endless, or it is too large.

    A model is followed by its beliefs wherever `by_paths` is false.
    """
    try:
        followers, starts = zip(*map(_follower, models, by_paths))
        return _explored(followers, starts, costs.MOST_JOINT_MOVES)
    except EndlessError:
        return None


def _after_word(
    p: Process, automaton: BeliefAutomaton, x: int, starts: set[int], length: int
) -> tuple[int, set[int]]:
    """P's state after a seeded random word from x, and what is left of these beliefs of Q."""
    rng = random.Random(0)
    for _ in range(length):
        symbols, targets, _ = beliefs.graph(p).exits(x)
        move = rng.randrange(len(symbols))
        starts = {int(automaton.row(b)[0][symbols[move]]) for b in starts} - {beliefs.IMPOSSIBLE}
        x = int(targets[move])
    return x, starts


def _merged_pair(p: Process, q: Process) -> tuple[int, int] | None:
    """The two states after a seeded random word of P's, if Q is unifilar and has only one left."""
    if not q.is_unifilar:
        return None
    x, length = p.closed_classes[0][0], costs.SYNCHRONISING_STEPS * q.states
    x, left = _after_word(p, BeliefAutomaton(q, 0), x, set(range(q.states)), length)
    return (x, *left) if len(left) == 1 else None  # type: ignore[return-value]


def synchronises(p: Process, q: Process) -> bool:
    """Whether Q is unifilar, and a seeded random word of P's leaves it only one possible state.

    P must have one closed class. It then emits that word sooner or later, and Q's paths merge.
    """
    return _merged_pair(p, q) is not None


def after_merging(p: Process, q: Process) -> CostedChain | None:
    """A class of pairs whose Perron root is the growth of P's paths weighed by Q(w)^t, t < 0.

    P must be irreducible, Q must start in every state with some chance, and a word of P's must
    merge Q's paths. Otherwise the result is None. Q must be able to emit P's words.

    The words that begin with the merging one lead into the class, so the growth is at least its
    root. And each state x of P has a partner s in the class, with Q(w) ≥ start(s)·Q(w | s). Use
    that for the paths from x, and the growth is at most the root. No transient belief counts.
    """
    if len(p.closed_classes[0]) < p.states or len(q.start_support) < q.states:
        return None
    if (pair := _merged_pair(p, q)) is None:
        return None
    try:
        pairs = _pairs(p, BeliefAutomaton(q, 0), {pair[0]: ONE}, pair[1:])
    except EndlessError:
        return None
    return pairs.chain(pairs.classes(closed=True)[0]) if pairs.whole.all() else None


def _pairs(
    p: Process, automaton: BeliefAutomaton, states: Mapping[int, Scalar], starts: Iterable[int]
) -> JointChain:
    """The chain on P's state and Q's belief, from this law of the first and these of the second.

    Beliefs that are endless mostly show it along one word, which is far cheaper than all the pairs.
    """
    length = costs.FORGETTING_WORD_PER_STATE * automaton.states
    _after_word(p, automaton, next(iter(states)), starts := set(starts), length)
    followers = beliefs.graph(p).exits, cache(automaton.exits)
    return _explored(followers, [states, dict.fromkeys(starts, ONE)], costs.MOST_CHAIN_MOVES)


def _recurrent(
    p: Process, q: Process, automaton: BeliefAutomaton, length: int
) -> list[CostedChain]:
    """For each closed class of P, the chain on which Q's belief ends, whatever it began as.

    Q's likelihood is a mixture of those from its sure beliefs. P emits the random word sooner or
    later, and each of them that lives on then falls into a closed class of pairs. If there is only
    one, its mean cost is the rate. An entropy rate is the same for an observer who is told the
    state once, so it needs only the belief that is sure of the true state.
    """
    found = []
    for x, *_ in p.closed_classes:
        x, left = _after_word(p, automaton, x, {x} if p == q else set(range(q.states)), length)
        if not left:
            raise EndlessError
        pairs = _pairs(p, automaton, {x: ONE}, left)
        if len(closed := pairs.classes(closed=True)) != 1 and p != q:
            raise EndlessError
        found.append(pairs.chain(closed[0]))
    return found


def _if_finite(p: Process, q: Process, search: Callable[[BeliefAutomaton], Found]) -> Found | None:
    """What a search finds, or None if its beliefs are endless.

    Exact beliefs that never repeat soon grow long, so the search is first rehearsed modulo a prime.
    """
    most = costs.BELIEFS_PER_STATE * (p.states + q.states)
    try:
        if not q.is_unifilar:
            search(BeliefAutomaton(q, most, beliefs.modular(q, q.parameters)))
        return search(BeliefAutomaton(q, most))
    except (EndlessError, ZeroDivisionError):
        return None


def after_forgetting(p: Process, q: Process) -> Mixture | None:
    """C(P, Q) if the beliefs that recur are few, however many come before them.

    The rate must be finite. A short word is tried first, as it keeps exact beliefs short.
    """
    for length in (1, costs.FORGETTING_WORD_PER_STATE * q.states):
        if found := _if_finite(p, q, partial(_recurrent, p, q, length=length)):
            return list(zip(p.absorption, found))
    return None


def from_start(p: Process, q: Process) -> Mixture | None:
    """C(P, Q) if all the beliefs that Q's own start leads to are few. The rate must be finite."""
    start = beliefs.graph(p).start
    pairs = _if_finite(p, q, lambda automaton: _pairs(p, automaton, start, [automaton.start]))
    return None if pairs is None else pairs.mixture()


def from_support(model: Process) -> Process:
    """A unifilar model from the uniform law on its start's support, and any other as it is.

    That changes its likelihood by a bounded factor, and spares an exact stationary law.
    """
    if not model.is_unifilar:
        return model
    share, support = (
        ONE / len(model.start_support),
        np.isin(range(model.states), model.start_support),
    )
    return model.with_start(np.where(support, share, ZERO))
