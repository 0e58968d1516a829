"""How often the states of Q that do not lead come near to leading, for models in numbers.

Follow one path of Q beside a background. Its weight over the leader's is a product of ratios. In a
*block* of such paths, the chance that this product ever reaches R is about R^(−a), where a makes 1
the spectral radius of the matrix of P's chances times the ratios to the power a. A detour through
the block costs ε^m. So false alarms add a term of about ε^(m·a) to the rate.
"""

import math
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.arrays import Array, logarithms
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.series.rare.backgrounds import Background, Pair

Path = tuple[Pair, int]  # a pair, and the state that a rival path of Q is in
_GREATEST_INDEX = 2.0  # past which no power matters to a first order
_LEAST_INDEX, _BISECTIONS = 2.0**-16, 36
_MARGIN = 1e-9  # by which a power must exceed 1, for doubles to show that it does


class Alarms(NamedTuple):
    """The power of ε in the cost of false alarms. Unless it is `sharp`, it is a lower bound."""

    power: float
    sharp: bool

    @property
    def are_negligible(self) -> bool:
        """Whether they are past the first order."""
        return self.power > 1 + _MARGIN


def tail_index(places: Array, log_chances: Array, log_ratios: Array, most: float) -> float:
    """The greatest a, up to `most`, at which chances times ratios^a have a spectral radius below 1.

    Term i is at the row and column `places[:, i]`. The radius is log-convex in a. The result is 0
    if no such a is found.
    """

    def shrinks(a: float) -> bool:
        matrix = np.zeros((places.max() + 1,) * 2)
        np.add.at(matrix, tuple(places), np.exp(np.minimum(log_chances + a * log_ratios, 300)))
        return bool(abs(np.linalg.eigvals(matrix)).max() < 1 - 1e-14)

    low = most
    while not shrinks(low):
        if (low := low / 2) < _LEAST_INDEX:
            return 0
    for k in range(1, _BISECTIONS) if low < most else ():
        low *= 2 ** (2.0**-k) if shrinks(low * 2 ** (2.0**-k)) else 1
    return low


class Rivals:
    """The paths of Q beside a background, until they die or join the leader."""

    def __init__(self, background: Background) -> None:
        self._background, self._leaders = background, background.chain.leaders
        self._q = q = self._leaders.q
        # From each path: the next one, P's chance of the move, and the ratio to the leader.
        self._steps: dict[Path, list[tuple[Path, Scalar, Scalar]]] = {}
        for origin, y, target, chance, score in background.moves:
            for t, after in np.argwhere(q.still[y].astype(bool)).tolist():
                if not self._leads((origin, t)):
                    step = (target, after), chance, q.still[y, t, after] / score
                    self._steps.setdefault((origin, t), []).append(step)

    def _leads(self, path: Path) -> bool:
        (_, leader), t = path
        return bool(self._leaders.supports[leader, t])

    def _successors(self, path: Path) -> list[Path]:
        return [after for after, _, _ in self._steps.get(path, ())]

    @cached_property
    def _detours(self) -> list[dict[Path, float]]:
        """The least power of ε on the way from the leader to each path, and on the way back.

        A path beside the leader can be in the leader's own class, as after a false slip of phase.
        """
        steps = [
            ((move.origin, t), (move.target, after), power)
            for move in self._background.moves
            for (t, after), power in np.ndenumerate(self._q.powers[move.symbol])
            if power < math.inf
        ]
        paths = product(self._background.members, range(self._q.model.states))
        start = {path: 0 if self._leads(path) else math.inf for path in paths}
        found = []
        for edges in (steps, [(to, origin, power) for origin, to, power in steps]):
            found.append(costs := start.copy())
            while nearer := [(v, c) for u, v, power in edges if (c := costs[u] + power) < costs[v]]:
                costs.update(sorted(nearer, key=lambda offer: -offer[1]))
        return found

    def alarms(self) -> Alarms | None:
        """The least power of ε among the blocks; or None, if a block that Q leaves freely may lead.

        Where paths branch, the root bounds a from below if it is at most 1, as (x + y)^a is then at
        most x^a + y^a. If the radius at 1 is below 1, so that the mean falls, a exceeds 1.
        """
        q, found = self._q, [Alarms(math.inf, True)]
        for block in chains.components(self._steps, self._successors):
            place = {path: i for i, path in enumerate(block)}
            inside = [(v, *s) for v in block for s in self._steps.get(v, ()) if s[0] in place]
            if not inside:
                continue
            origins, targets, chances, ratios = zip(*inside)
            places = np.array([[place[path] for path in side] for side in (origins, targets)])
            states = sorted({t for _, t in block})
            sharp = q.still[:, states][:, :, states].astype(bool).sum(axis=2).max() == 1
            most = _GREATEST_INDEX if sharp else 1 + 2 * _MARGIN
            a = tail_index(
                places, logarithms(np.array(chances)), logarithms(np.array(ratios)), most
            )
            if not a and not any(states[0] in members for members in q.classes):
                return None
            detour = sum(costs[block[0]] for costs in self._detours)
            found.append(Alarms(a and float(a * detour), bool(sharp and 0 < a < most)))
        return min(found)

    def mean_gain(self) -> Scalar:
        """The mean per symbol of Q's first-order weight over the leader's, whose belief is sure.

        It is the weight that leaves the leader's path at cost 1 and joins it again. The sum over
        those detours converges if the alarms are negligible.
        """
        background, before = self._background, dict[Path, list[Path]]()
        for path in self._steps:
            for after in self._successors(path):
                before.setdefault(after, []).append(path)
        ends = filter(self._leads, before)
        joining = {v for part in chains.components(ends, lambda v: before.get(v, ())) for v in part}
        start: dict[Path, Scalar] = {}
        for origin, y, target, chance, score in background.moves:
            weights = self._leaders.beliefs[origin[1]] @ self._q.slope[y]
            for t, weight in enumerate(weights * (background.law[origin] * chance / score)):
                start[target, t] = start.get((target, t), ZERO) + weight
        feeds = {
            path: [(after, chance * ratio) for after, chance, ratio in steps if after in joining]
            for path, steps in self._steps.items()
        }
        return sum(
            (w for path, w in sparse.Flow(feeds).solve(start).items() if self._leads(path)), ZERO
        )
