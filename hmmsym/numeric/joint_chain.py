"""Several models that read one word, as a finite graph whose nodes hold a position in each.

A model is followed along its *paths*, where the position is its state, or by its *beliefs*, where
the position is its exact belief. A source is always followed along its paths. So may a unifilar
scorer be, if only growth matters: it has at most one path for a word from each state, so its
likelihood is within a constant factor of the greatest path's. That avoids its transient beliefs,
which can be very many. A reader of a certified growth rate must trust this file.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product

import numpy as np

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.process import Process
from hmmsym.numeric import beliefs, costs
from hmmsym.numeric.beliefs import BeliefAutomaton, EndlessError, Exits
from hmmsym.numeric.finite_chains import CostedChain


@dataclass(frozen=True)
class JointChain:
    """Move i goes from node origins[i] to targets[i], with the chance chances[b][i] in model b.

    The moves are in the order of their origins. `start` is the law of the first nodes. A node is
    `whole` if the other models can follow every move that the first one has there.
    """

    origins: Array
    targets: Array
    chances: list[Array]
    start: list[Scalar]
    whole: Array

    @cached_property
    def _successors(self) -> list[list[int]]:
        ends = np.searchsorted(self.origins, range(1, len(self.whole)))
        return [part.tolist() for part in np.split(self.targets, ends)]

    def classes(self, closed: bool) -> list[Array]:
        """The moves within each communicating class, or each that the first model never leaves."""
        search = chains.closed_components if closed else chains.components
        number = np.full(len(self.whole), -1)
        for k, members in enumerate(search(range(len(number)), self._successors.__getitem__)):
            if not closed or self.whole[members].all():
                number[members] = k
        within = np.where(number[self.origins] == number[self.targets], number[self.origins], -1)
        return [np.flatnonzero(within == k) for k in np.unique(within[within >= 0])]

    def chain(self, moves: Array) -> CostedChain:
        """The first model's chain on the moves of one class, whose nodes are numbered afresh."""
        nodes, origins = np.unique(self.origins[moves], return_inverse=True)
        chances = self.chances[0][moves]
        return CostedChain(origins, np.searchsorted(nodes, self.targets[moves]), chances, chances)


def _follower(model: Process, by_paths: bool) -> tuple[dict[int, Scalar], Callable[[int], Exits]]:
    """The law of the model's first position, and the moves from each position."""
    if by_paths:
        return beliefs.graph(model).start, beliefs.graph(model).exits
    few = costs.BELIEFS_PER_STATE * model.states if beliefs.is_unifilar(model) else 0
    if not few and model.states > costs.FEW_BELIEFS:
        raise EndlessError
    automaton = BeliefAutomaton(model, max(few, costs.FEW_BELIEFS))

    @cache
    def exits(belief: int) -> Exits:
        following, chances = automaton.row(belief)
        symbols = np.flatnonzero(following != beliefs.IMPOSSIBLE)
        return Exits(symbols, following[symbols], chances[symbols])

    return {automaton.start: ONE}, exits


def _explored(models: Sequence[Process], by_paths: Sequence[bool]) -> JointChain:
    starts, followers = zip(*map(_follower, models, by_paths))
    nodes = list(product(*starts))
    start = [np.prod([law[at] for law, at in zip(starts, node)]) for node in nodes]
    number = {node: k for k, node in enumerate(nodes)}
    targets: list[int] = []
    chances, whole = [], []
    for node in nodes:
        exits = [follow(at) for follow, at in zip(followers, node)]
        picks = [np.arange(len(exits[0].symbols))]  # of each model's move, in each joint move
        for other in exits[1:]:
            kept, own = np.nonzero(exits[0].symbols[picks[0], None] == other.symbols)
            picks = [*(pick[kept] for pick in picks), own]
        for after in zip(*(found.targets[pick].tolist() for found, pick in zip(exits, picks))):
            targets.append(number.setdefault(after, len(nodes)))
            if targets[-1] == len(nodes):
                nodes.append(after)
        chances.append([found.chances[pick] for found, pick in zip(exits, picks)])
        whole.append(len(picks[0]) == len(exits[0].symbols))
        if len(targets) > costs.MOST_JOINT_MOVES:
            raise EndlessError
    origins = np.arange(len(nodes)).repeat([len(own[0]) for own in chances])
    columns = [np.concatenate(column) for column in zip(*chances)]
    return JointChain(origins, np.array(targets, dtype=int), columns, start, np.array(whole))


@lru_cache(maxsize=2)
def of(models: tuple[Process, ...], by_paths: tuple[bool, ...]) -> JointChain | None:
    """The chain from the models' starts, or None if some beliefs seem endless, or it is too large.

    A model is followed by its beliefs wherever `by_paths` is false.
    """
    try:
        return _explored(models, by_paths)
    except EndlessError:
        return None


def synchronises(p: Process, q: Process) -> bool:
    """Whether Q is unifilar, and a seeded random word of P's leaves it only one possible state.

    P must have one closed class. It then emits that word sooner or later, and Q's paths merge.
    """
    if not beliefs.is_unifilar(q):
        return False
    rng, x, states = random.Random(0), p.closed_classes[0][0], set(range(q.states))
    for _ in range(costs.SYNCHRONISING_STEPS * q.states):
        symbols, targets, _ = beliefs.graph(p).exits(x)
        move = rng.randrange(len(symbols))
        exits = map(beliefs.graph(q).exits, states)
        states = {j for own in exits for j in own.targets[own.symbols == symbols[move]].tolist()}
        if len(states) == 1:
            return True
        x = int(targets[move])
    return False


def from_support(model: Process) -> Process:
    """A unifilar model from the uniform law on its start's support, and any other as it is.

    That changes its likelihood by a bounded factor, and spares an exact stationary law.
    """
    if not beliefs.is_unifilar(model):
        return model
    share, support = (
        ONE / len(model.start_support),
        np.isin(range(model.states), model.start_support),
    )
    return model.with_start(np.where(support, share, ZERO))
