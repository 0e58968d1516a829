"""The Fisher information per symbol: the F in D(P_θ‖P_{θ+v}) = vᵀFv/2 + O(v³).

For a chain or a unifilar machine it is a mean over the moves. Otherwise an entry comes from an
interior series of order 2, and where those are coarse, `gradients` samples the whole matrix.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls, chains
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import Scalar, parameter
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, joint_chain
from hmmsym.numeric.estimates import gradients, interior
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.runtime.errors import HypothesisError


def _line(family: Process, point: Mapping[str, fmpq], *moved: str) -> Process:
    """The models on which these parameters move together. The first of them is the distance."""
    step = parameter(moved[0])
    path: dict[str, Scalar] = {**point, **{name: step + point[name] for name in moved}}
    return family.substituted(path)


def _keeps_zeros(family: Process, point: Mapping[str, fmpq]) -> bool:
    """Whether every entry that is 0 at the point is 0 throughout the family."""
    generic, fixed = family.matrices.stored, family.substituted(point).matrices.stored
    return all((generic[name].astype(bool) == fixed[name].astype(bool)).all() for name in fixed)


def _of_unifilar(family: Process, point: Mapping[str, fmpq]) -> Array | None:
    """F for a family whose symbols reveal its path: the mean of ∇log G·∇log Gᵀ over the moves.

    None unless the family is unifilar, keeps its zeros at the point, and has there one closed class
    with no two states that predict alike for ever.
    """
    if not family.is_unifilar:
        return None
    p = family.substituted(point)
    if not _keeps_zeros(family, point) or len(chains.closed_classes(p.moves, range(p.states))) > 1:
        return None
    p = joint_chain.from_support(p.with_start(None))
    twins, own = joint_chain.of((p, p), (True, True)), joint_chain.of((p,), (True,))
    if twins is None or own is None:
        return None
    alike = twins.chances[0] == twins.chances[1]
    if sum(alike[moves].all() for moves in twins.classes(closed=True)) > 1:
        return None
    ((moves,), scores) = own.classes(closed=True), []
    for name in point:  # each line has the same moves as P, in the same order
        line = joint_chain.of((_line(family, point, name).with_start(p.initial),), (True,))
        assert line is not None
        scores.append(
            balls.precise(gradients.slope(line.chances[0][moves], name) / own.chances[0][moves])
        )
    chain = own.chain(moves)
    return np.array([[chain.solved(a * b)[0] for b in scores] for a in scores])


def by_series(family: Process, point: Mapping[str, fmpq], goal: Goal, enough: float) -> Array:
    """F at [parameter, parameter], from vᵀFv/2 along one parameter or two.

    It raises HypothesisError as soon as a diagonal entry has a relative error above `enough`.
    """
    fixed, names = family.substituted(point), list(point)
    share = max(1 / math.comb(len(names) + 1, 2), costs.LEAST_ENTRY_SHARE)
    finer = replace(goal.finer(1), quick=goal.quick * share)

    def curvature(*moved: str) -> Outcome:
        cost = Quantity.cross_entropy(fixed, _line(family, point, *moved))
        return interior.series(cost, moved[0], 2, finer)[2]

    negligible = goal.tolerance.max(arb(costs.COARSE))
    entries, own = np.empty((len(names),) * 2, dtype=object), []
    for a, name in enumerate(names):
        own.append(found := curvature(name))
        if found.ball.rad() > enough * abs(found.ball).upper() + negligible:
            raise HypothesisError("the series is too coarse")
        entries[a, a] = Outcome.derived(2 * found.ball, found)
    for a, b in combinations(range(len(names)), 2):
        both = curvature(names[a], names[b])
        mixed = both.ball - own[a].ball - own[b].ball
        entries[a, b] = entries[b, a] = Outcome.derived(mixed, both, own[a], own[b])
    return entries


def sampled(family: Process, point: Mapping[str, fmpq], seconds: float) -> Array | None:
    """F as balls from a sample, or None if an entry vanishes at the point or P does not forget."""
    if not _keeps_zeros(family, point):
        return None
    lines = {name: _line(family, point, name) for name in point}
    return gradients.sampled(family.substituted(point).with_start(None), lines, seconds)


def information(family: Process, point: Mapping[str, fmpq], goal: Goal) -> list[list[Outcome]]:
    """F at a point, in the order of its names, by the first of these that applies.

    1. The mean over the moves of a Markov chain or a unifilar machine.
    2. Series, if they are sharper than a sample would be.
    3. A sample, which takes several seconds.
    4. Series, however coarse they are.
    """

    def estimates(entries: Array, method: Method) -> list[list[Outcome]]:
        return [[Outcome.estimated(ball, method) for ball in row] for row in entries]

    with working_precision(goal.places):
        if (entries := _of_unifilar(family, point)) is not None:
            return estimates(entries, Method.FINITE_BELIEFS)
        with suppress(HypothesisError):
            return list(map(list, by_series(family, point, goal, costs.SAMPLED_FISHER)))
        if (entries := sampled(family, point, costs.FISHER_SECONDS)) is not None:
            return estimates(entries, Method.SAMPLING)
        return list(map(list, by_series(family, point, goal, math.inf)))
