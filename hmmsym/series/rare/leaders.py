"""Q's closed classes at ε = 0, as one deterministic automaton.

A *leader* is a belief that recurs within a closed class. Between events Q's belief is a leader, up
to terms that vanish with ε. Each class must have finitely many: a state that never moves has one,
and a Markov chain or a unifilar machine has one for each state.
"""

from functools import cached_property

import numpy as np

from hmmsym.algebra import chains, sparse, taylor
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.series import hypotheses
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.skeleton.leading import Scorer, Source

DEAD = -1  # in place of the leader after a symbol that it cannot emit
_SPARE_BELIEFS = 16  # that a class may have, beyond four for each state
Belief = tuple[Scalar, ...]


class PastReachError(NoForgettingError):
    """Why a series has no coefficient past the order `reach`. That is −1 if it has none at all."""

    def __init__(self, reason: str, reach: int = -1) -> None:
        super().__init__(reason)
        self.reach = reach

    def with_reach(self) -> NoForgettingError:
        """The refusal as users read it, with the highest order first."""
        if self.reach < 0:
            return NoForgettingError(f"no order can be had: {self}")
        return NoForgettingError(f"the highest order that can be had is {self.reach}: {self}")


class HiddenClassError(PastReachError):
    """A closed class of Q was not seen to have finitely many leaders."""


class NearZero:
    """A model with the matrices `still` + ε·`slope` + …, at [symbol, state, next state]."""

    def __init__(self, model: Process, variable: str) -> None:
        self.model, self.variable, self.name = model, variable, model.name or "the model"
        self.source = Source(model.G, variable, 1)
        self.still, self.slope = self.source.series.swapaxes(0, 1)
        self.moves = self.still.astype(bool).any(axis=0)
        self.classes = chains.closed_classes(self.moves, range(model.states))

    @cached_property
    def powers(self) -> Array:
        """The lowest power of ε in each entry, at [symbol, state, next state]."""
        return Scorer(self.model.G, self.variable).powers

    @cached_property
    def longest_passage(self) -> float:
        """The greatest mean time to reach a closed class at ε = 0, for a model in numbers."""
        passing = sorted(set(range(self.model.states)).difference(*self.classes))
        moves = self.still.sum(axis=0)
        later = {j: [(i, moves[i, j]) for i in passing if moves[i, j]] for j in passing}
        times = sparse.Flow(later).solve(dict.fromkeys(passing, ONE))
        return float(min(max(times.values(), default=ZERO), 10**100))  # type: ignore[arg-type, type-var]

    @cached_property
    def costs(self) -> Array:
        """The least power of ε on a path from each state to each other one."""
        costs = self.powers.min(axis=0)
        np.fill_diagonal(costs, 0)
        for k in range(len(costs)):
            costs = np.minimum(costs, costs[:, k, None] + costs[k])
        return np.asarray(costs)

    @cached_property
    def law(self) -> list[taylor.Coefficients]:
        """The stationary probability of each state, to first order."""
        return [taylor.expand(value, self.variable, 1) for value in self.model.long_run]

    def started(self, law: Array) -> Process:
        """The process at ε = 0 from this law, on the states that it reaches."""
        process = Process(EdgeEmitting(self.still), law)
        return process.on_states(process.reachable)


class Leaders:
    """The leaders' `beliefs`, and at `steps[leader][symbol]` the next leader and the chance."""

    def __init__(self, q: NearZero) -> None:
        self.q = q
        found: dict[Belief, dict[int, tuple[Belief, Scalar]]] = {}
        for members in q.classes:
            found |= self._recurrent(members)
        number = {belief: s for s, belief in enumerate(found)}
        self.beliefs = np.array(list(found))
        self.supports = self.beliefs.astype(bool)
        self.steps = [
            {y: (number[after], chance) for y, (after, chance) in steps.items()}
            for steps in found.values()
        ]

    def after(self, leader: int, symbol: int) -> tuple[int, Scalar]:
        """The next leader, which may be DEAD, and the chance that this one gives the symbol."""
        return (DEAD, ZERO) if leader == DEAD else self.steps[leader].get(symbol, (DEAD, ZERO))

    def _recurrent(self, members: list[int]) -> dict[Belief, dict[int, tuple[Belief, Scalar]]]:
        """The leaders of one class, with their steps.

        They are sought from a sure state, and then from the stationary law. Unless the class is
        unifilar it must forget, so that every other belief tends to them.
        """
        q = self.q
        block = q.still[:, members][:, :, members]
        sure, steady = filled((2, q.model.states), ZERO)
        sure[members[0]], steady[members] = ONE, chains.stationary(block.sum(axis=0))
        if block.astype(bool).sum(axis=2).max() == 1 or hypotheses.forgetting_word(
            Source(block, q.variable, 0), Scorer(block, q.variable), 0
        ):
            for start in (sure, steady):
                if steps := self._closure(tuple(start), 4 * len(members) + _SPARE_BELIEFS):
                    after = {b: [target for target, _ in s.values()] for b, s in steps.items()}
                    closed = chains.closed_components(after, after.__getitem__)[0]
                    return {belief: steps[belief] for belief in closed}
        raise HiddenClassError(
            f"{q.name} is not seen to forget its past there, as when its transitions are rare or "
            "periodic, and between transitions its belief does not settle on a few values"
        )

    def _closure(self, start: Belief, most: int) -> dict[Belief, dict[int, tuple[Belief, Scalar]]]:
        """The steps of every belief that follows from this one; or none, if they are too many."""
        steps: dict[Belief, dict[int, tuple[Belief, Scalar]]] = {}
        pending = [start]
        for belief in pending:
            if belief not in steps:
                if len(steps) == most:
                    return {}
                held = np.flatnonzero(np.array(belief))
                rows = np.array(belief)[held] @ self.q.still[:, held]
                steps[belief] = {
                    y: (tuple(row / total), total)
                    for y, row in enumerate(rows)
                    if (total := row.sum())
                }
                pending += [after for after, _ in steps[belief].values()]
        return steps
