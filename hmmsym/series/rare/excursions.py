"""The mean cost of a visible event of any kind, by following Q's weights through one lone event.

To first order Q's weights are the leader's, and ε times a vector of the paths that hold one event.
Together they move linearly. They are brought to their stationary law in the background, taken
through the event, and followed on the words that reveal it, until one class holds all the weight.

Their law is kept as a *swarm* of particles. Each has a probability, a pair, and the mean and the
covariance of the weights' logarithms. Particles in one cell of a grid are merged, so the error is
of the third order in the cells' width, which is greater for lighter particles.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, filled, floats
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.runtime import limits
from hmmsym.runtime.progress import track
from hmmsym.series.rare.backgrounds import Background, Pair, PairMove
from hmmsym.series.rare.leaders import DEAD, PastReachError

_COARSEST, _FINEST, _REFINEMENT = 1e-3, 1e-12, 20  # accuracies aimed at, and from run to run
_LIGHTEST = 1e-6  # of the resolution, below which a particle is dropped
_WIDEST = 0.5  # of a cell
_LEAST_ENTRY = 1e-50  # that doubles can follow
_STEP_WORK = 1500  # of any step, in entries of covariances, of which ten million take a second
_MOST_WORK, _PATIENT_WORK = 1e8, 1.5e7  # of one run; and past which no finer one is begun


class _Swarm(NamedTuple):
    """Particles, along the first axis. A weight that is 0 has the logarithm −∞ and no variance."""

    pairs: Array
    chances: Array
    means: Array
    covariances: Array


class _Moves:
    """Moves between numbered pairs, each with a chance and a matrix for Q's weights."""

    def __init__(self, origins: Array, targets: Array, chances: Array, matrices: Array) -> None:
        self._origins, self._targets, self._chances = origins, targets, chances
        self._matrices = matrices
        self._floor = 2 * math.log(matrices[matrices > 0].min()) - 50

    def applied(self, swarm: _Swarm, resolution: float) -> tuple[_Swarm, float]:
        """The swarm a symbol later with its weights rescaled, and the mean logarithm of the scale.

        The logarithm of a sum has the shares of its terms as its gradient. Its Hessian follows.
        """
        old, move = np.nonzero(swarm.pairs[:, None] == self._origins)
        chances = swarm.chances[old] * self._chances[move]
        old, move, chances = (a[chances > _LIGHTEST * resolution] for a in (old, move, chances))
        terms = np.exp(swarm.means)[old, :, None] * self._matrices[move]
        terms = np.concatenate([terms, terms.sum(axis=2, keepdims=True)], axis=2)  # with the total
        sums = terms.sum(axis=1)
        shares, before = terms / np.where(sums, sums, 1)[:, None], swarm.covariances[old]
        spread = before @ shares
        bend = np.einsum("pij,pii->pj", shares, before) - np.einsum("pij,pij->pj", shares, spread)
        logs = np.log(np.where(sums, sums, 1)) + bend / 2
        alive = sums[:, :-1] > 0
        means = np.maximum(logs[:, :-1] - logs[:, -1:], self._floor)
        gradients = (shares[..., :-1] - shares[..., -1:]) * (alive & (means > self._floor))[:, None]
        covariances = gradients.swapaxes(1, 2) @ before @ gradients
        after = _Swarm(self._targets[move], chances, means, covariances)
        return _merged(after, alive, resolution), float(chances @ logs[:, -1])


def _merged(swarm: _Swarm, alive: Array, resolution: float) -> _Swarm:
    """One particle for each cell. Cells widen in the logarithm of a weight as that weight falls."""
    pairs, chances, means, covariances = swarm
    fineness = np.ceil(np.log2(np.maximum(np.cbrt(chances / resolution), 1 / _WIDEST)))
    stretched = 3 * np.exp(means / 3) * 2 ** fineness[:, None] + means / 4
    cells = np.column_stack([pairs, fineness, np.where(alive, np.floor(stretched), 2.0**40)])
    keys = cells.astype(np.int64) @ _multipliers(cells.shape[1])
    order = keys.argsort(kind="stable")
    _, firsts, cell = np.unique(keys[order], return_index=True, return_inverse=True)
    totals = np.add.reduceat(chances[order], firsts)
    shares, means, alive = chances[order] / totals[cell], means[order], alive[order]
    centres = np.add.reduceat(shares[:, None] * means, firsts)
    offsets = (means - centres[cell]) * alive
    second = covariances[order] + offsets[:, :, None] * offsets[:, None]
    covariances = np.add.reduceat(shares[:, None, None] * second, firsts)
    centres[~alive[firsts]] = -np.inf
    return _Swarm(pairs[order[firsts]], totals, centres, covariances)


@cache
def _multipliers(count: int) -> Array:
    """Odd numbers that hash a row of whole numbers to one."""
    return np.random.default_rng(0).integers(2**62, size=count) | 1


class Excursion:
    """The constant of the visible events that leave one background.

    It is the mean of −log(Q's weight at first order) over the event and all that follows, less the
    `charges` of P's states after it. The events' chances are rates that sum to 1, and Q's own are
    divided by their `scale`, so that models which differ only in these share one constant.
    """

    def __init__(
        self,
        background: Background,
        events: list[PairMove],
        visible: Mapping[Pair, Scalar],
        charges: Mapping[int, list[tuple[Scalar, Scalar]]],
        best: Iterable[Background],
    ) -> None:
        self._ends = [pair for end in best for pair in end.members]  # where an event is over
        self._background, self._events, self._charges = background, events, charges
        self._chain = chain = background.chain
        self._q = q = chain.leaders.q
        entering = np.where(q.still.astype(bool), ZERO, q.slope)
        held = chain.leaders.supports[[s for _, s in background.members]].any(axis=0)
        self.scale: Scalar = entering[:, held].sum() or ONE
        self._entering = entering / self.scale
        self._matrix = cache(self._weights_step)

        def revealing(pair: Pair) -> list[PairMove]:
            """P's moves from the pair, given that the event is visible."""
            moves = (move for move in chain.moves[pair] if move.target in visible)
            return [m._replace(chance=m.chance * visible[m.target] / visible[pair]) for m in moves]

        parts = chains.components(
            [event.target for event in events], lambda pair: [m.target for m in revealing(pair)]
        )
        self._later = {pair: revealing(pair) for part in parts for pair in part}
        arrays = chain.p.still, q.still, self._entering[:, held]
        self._key = (tuple(events), *(tuple(array.flat) for array in arrays))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Excursion) and self._key == other._key

    def _weights_step(self, leader: int, symbol: int) -> Array:
        """The matrix for Q's states at first order, with the leader's own weight last.

        A path that rejoins the leader can only share its fate, and is dropped.
        """
        leaders, matrix = self._chain.leaders, filled((self._q.model.states + 1,) * 2, ZERO)
        after, matrix[-1, -1] = leaders.after(leader, symbol)
        matrix[:-1, :-1] = self._q.still[symbol]
        if leader != DEAD:
            matrix[-1, :-1] = leaders.beliefs[leader] @ self._entering[symbol]
        if after != DEAD:
            matrix[:, np.flatnonzero(leaders.supports[after])] = ZERO
        return matrix

    def is_explained(self) -> bool:
        """Whether one event of Q's always brings weight to the leaders of a best background."""
        Node = tuple[Pair, tuple[bool, ...]]  # a pair, and which weights are not 0

        def after(node: Node, moves: Iterable[PairMove]) -> list[Node]:
            (pair, held) = node
            steps = ((m.target, self._matrix(pair[1], m.symbol)) for m in moves if m.origin == pair)
            found = [(to, tuple(held @ matrix.astype(bool))) for to, matrix in steps]
            seen.update(found)
            limits.SUPPORTS.check(len(seen))
            return found

        def ends(roots: list[Node], moves: Mapping[Pair, list[PairMove]]) -> list[list[Node]]:
            return chains.closed_components(roots, lambda node: after(node, moves[node[0]]))

        seen: set[Node] = set()
        alone = self._background.members[0], (*[False] * self._q.model.states, True)
        past = (node for part in ends([alone], self._chain.moves) for node in part)
        pairs, supports = self._ends, self._chain.leaders.supports

        def leads(node: Node) -> bool:
            return any(x == node[0][0] and (supports[s] <= node[1][:-1]).all() for x, s in pairs)

        starts = [new for node in past for new in after(node, self._events)]
        return all(any(map(leads, part)) for part in ends(starts, self._later))

    @cached_property
    def _numbers(self) -> dict[Pair, int]:
        return {pair: i for i, pair in enumerate([*self._later, *self._background.members])}

    def _in_doubles(self, moves: list[PairMove]) -> _Moves:
        origins, symbols, targets, chances, _ = zip(*moves)
        exact = np.array([self._matrix(s, y) for (_, s), y in zip(origins, symbols)])
        if (floats(exact)[exact.astype(bool)] < _LEAST_ENTRY).any():
            raise PastReachError("an entry is too small for the first order's constant", 0)
        first, last = np.array([[self._numbers[p] for p in side] for side in (origins, targets)])
        return _Moves(first, last, floats(np.array(chances)), floats(exact))

    def _run(self, accuracy: float) -> tuple[float, float] | None:
        """The constant to about this accuracy, and the work that it took; or None, past the budget.

        The *resolution* is the most that a cell's probability times its width³ may be.
        """
        law, size, resolution = self._background.law, self._q.model.states + 1, accuracy ** (4 / 3)
        most, work = math.inf if limits.lifted() else _MOST_WORK, 0.0

        p, q = self._chain.p, self._q
        memory = size + p.model.states + int(2 * max(p.longest_passage, q.longest_passage))
        if 2 * memory * _STEP_WORK > most:
            return None

        def has_settled(history: list[float]) -> bool:
            """Whether its last steps have moved by no more than the accuracy, or than merging."""
            window = memory + len(history) // 8
            spaced = history[-window :: 1 + window // 64]
            noise = accuracy / 10 + 4 * resolution * len(swarm.pairs)
            return len(history) > window and max(spaced) - min(spaced) < noise

        pairs = np.array([self._numbers[pair] for pair in law])
        alone = np.tile([*[-np.inf] * (size - 1), 0], (len(law), 1))
        spreads = np.zeros((len(law), size, size))
        swarm = _Swarm(pairs, floats(np.array(list(law.values()))), alone, spreads)
        past, history = self._in_doubles(self._background.moves), list[float]()
        while not has_settled(history) and work < most:
            swarm, _ = past.applied(swarm, resolution)
            history.append(swarm.chances @ swarm.means[:, -1] / swarm.chances.sum())
            work += _STEP_WORK + swarm.covariances.size

        swarm = swarm._replace(means=swarm.means - swarm.means[:, -1:])  # over the leader's weight
        swarm, growth = self._in_doubles(self._events).applied(swarm, resolution)
        later = self._in_doubles([move for moves in self._later.values() for move in moves])
        charges, history = np.array([self._charge(x) for x, _ in self._numbers]), [-growth]
        while not (has_settled(history) and self._doubt(swarm) < accuracy / 10) and work < most:
            charge = swarm.chances @ charges[swarm.pairs]
            swarm, growth = later.applied(swarm, resolution)
            history.append(history[-1] - growth - charge)
            work += _STEP_WORK + swarm.covariances.size
        return (history[-1], work) if work < most else None

    def _doubt(self, swarm: _Swarm) -> float:
        """The mean distance of Q's belief from a leader that is best for P's state, up to 1."""
        weights = np.exp(swarm.means)
        beliefs, nearest = weights / weights.sum(axis=1, keepdims=True), np.ones(len(weights))
        states = np.array([x for x, _ in self._numbers])[swarm.pairs]
        for x, s in self._ends:
            leader, here = np.append(floats(self._chain.leaders.beliefs[s]), 0), states == x
            nearest[here] = np.minimum(nearest[here], abs(beliefs[here] - leader).sum(axis=1) / 2)
        return float(swarm.chances @ nearest)

    def _charge(self, x: int) -> float:
        return -sum(float(w) * math.log(score) for score, w in self._charges.get(x, ()))  # type: ignore[arg-type, misc]

    def estimate(self, tolerance: float) -> arb:
        """The constant from finer and finer runs, with an error from the gaps of the last three."""
        target = min(max(tolerance / 2, _FINEST), _COARSEST / _REFINEMENT**2)
        rungs = range(int(math.log(_COARSEST / target, _REFINEMENT) + 1e-9), -2, -1)
        values, error = list[float](), math.inf
        for accuracy in track([target * _REFINEMENT**k for k in rungs], "resolutions"):
            if accuracy < _FINEST or (found := self._run(accuracy)) is None:
                break
            values.append(found[0])
            if len(values) > 2:
                earlier, last = abs(np.diff(values[-3:]))
                error = max(last / 4, earlier / (4 * _REFINEMENT), accuracy)
                if error <= tolerance or found[1] > _PATIENT_WORK:
                    break
        if error == math.inf:
            raise PastReachError("its events last too long for their cost to be summed", 0)
        return arb(values[-1], error)
