"""The Fisher information per symbol: the F in D(P_θ‖P_{θ+v}) = vᵀFv/2 + O(v³).

An entry comes from an interior series of order 2. Where those are coarse, F is sampled as the mean
of Σ_y ∇P(y | past)·∇P(y | past)ᵀ/P(y | past), with the gradient of the belief carried beside it.
"""

import math
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls, chains, taylor
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import Scalar, parameter
from hmmsym.model.matrices import Matrices, StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import beliefs, costs, joint_chain, structure
from hmmsym.numeric.estimates import interior, sampling
from hmmsym.numeric.estimates.filters import fits_doubles
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track

_MET = 3e-3  # a distance between two beliefs. As many steps again leave about its square.
_OFTEN = 1000  # times that a sample must hold a move, for its spread to show the move's effect


def _line(family: Process, point: Mapping[str, fmpq], *moved: str) -> Process:
    """The models on which these parameters move together. The first of them is the distance."""
    step = parameter(moved[0])
    path: dict[str, Scalar] = {**point, **{name: step + point[name] for name in moved}}
    return family.substituted(path)


def _keeps_zeros(family: Process, point: Mapping[str, fmpq]) -> bool:
    """Whether no entry vanishes at the point, unless it does all along each parameter."""
    fixed, lines = family.substituted(point), (_line(family, point, name) for name in point)
    pairs = ((line.matrices.stored, fixed.matrices.stored) for line in lines)
    return all((a[k].astype(bool) == b[k].astype(bool)).all() for a, b in pairs for k in a)


def _slope(values: Array, name: str) -> Array:
    return each(lambda value: taylor.expand(value, name, 1)[1], values)


def _of_unifilar(family: Process, point: Mapping[str, fmpq]) -> Array | None:
    """F for a family whose symbols reveal its path: the mean of ∇log G·∇log Gᵀ over the moves.

    None unless the family is unifilar, keeps its zeros at the point, and has there one closed class
    with no two states that predict alike for ever.
    """
    if not beliefs.is_unifilar(family):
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
        scores.append(balls.precise(_slope(line.chances[0][moves], name) / own.chances[0][moves]))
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

    entries, own = np.empty((len(names),) * 2, dtype=object), []
    for a, name in enumerate(names):
        own.append(found := curvature(name))
        if found.ball.rad() > enough * abs(found.ball).upper() + goal.tolerance.max(
            arb(costs.COARSE)
        ):
            raise HypothesisError("the series is too coarse")
        entries[a, a] = Outcome.derived(2 * found.ball, found)
    for a, b in combinations(range(len(names)), 2):
        both = curvature(names[a], names[b])
        mixed = both.ball - own[a].ball - own[b].ball
        entries[a, b] = entries[b, a] = Outcome.derived(mixed, both, own[a], own[b])
    return entries


class _Gradients:
    """P's filter in doubles, with the derivative of its belief along each parameter."""

    def __init__(self, p: Process, lines: Mapping[str, Process]) -> None:
        self.matrices = p.matrices.mapped(floats)
        self.slopes = np.array([floats(_slope(line.G, name)) for name, line in lines.items()])
        self._emits = self.slopes.sum(axis=3)  # [parameter, y, state]
        # For each parameter, matrices whose sum is the derivative of P's, less any that are 0.
        self._parts: list[list[Matrices]] = []
        for name, line in lines.items():
            slope = line.matrices.mapped(lambda values, name=name: floats(_slope(values, name)))  # type: ignore[misc]
            parts = [slope]
            if isinstance(slope, StateEmitting):
                parts = [
                    replace(slope, M=self.matrices.M),
                    replace(slope, emits=self.matrices.emits),
                ]
            self._parts.append([part for part in parts if part.G.any()])

    def information(self, symbols: Array, start: Array, scored: range) -> Array:
        """The mean information over the scored times, at [parameter, parameter, chain]."""
        forward, emits = self.matrices.forward, self.matrices.emits.T
        belief = np.tile(start[:, None], symbols.shape[1])
        slopes = np.zeros((len(self._parts), *belief.shape))
        total = np.zeros((len(slopes), len(slopes), symbols.shape[1]))
        for time, step in enumerate(symbols):
            if time in scored:
                chances, changes = emits @ belief, emits @ slopes + self._emits @ belief
                total += np.einsum("ayc,byc->abc", changes, changes / (chances + 1e-300))
            step = step.astype(np.intp)
            for slope, parts in zip(slopes, self._parts):
                slope[:] = sum((part.forward(belief, step) for part in parts), forward(slope, step))
            belief = forward(belief, step)
            scale = 1 / belief.sum(axis=0)
            belief *= scale
            slopes -= slopes.sum(axis=1, keepdims=True) * belief
            slopes *= scale
        return total / len(scored)

    def unseen(self, law: Array, steps: int) -> Array:
        """A bound on what the moves that are rare in so many steps add to each entry.

        It is their information if the hidden states were seen too.
        """
        flows = law[:, None] * self.matrices.G
        rare = (flows > 0) & (flows * steps < _OFTEN / flows.size)
        scores = abs(self.slopes[:, rare]) / self.matrices.G[rare]
        return np.asarray(scores * flows[rare] @ scores.T)


def _memory(simulation: sampling.Simulation, most: float) -> int | None:
    """The steps after which beliefs from far apart have met, or None if that is past `most`."""
    paths, chains, length = simulation.paths, costs.BURN_IN_CHAINS, costs.SHORTEST_BURN_IN
    while length <= most:
        stretches = paths.stationary(length + 1, chains, simulation.rng)
        count = len(stretches.weights)
        (usual,) = simulation.starts(count)
        sure = np.identity(paths.states)[:, np.arange(count) % paths.states] + _MET * usual
        walk = simulation.walk(np.tile(stretches.symbols, 2), [np.hstack([usual, sure])])
        (last,) = deque(walk, maxlen=1).pop()
        apart = abs(last[:, :count] - last[:, count:]).sum(axis=0)
        if np.average(apart, weights=stretches.weights) <= _MET:
            return length
        length *= 2
    return None


def sampled(family: Process, point: Mapping[str, fmpq], seconds: float) -> Array | None:
    """F as an array of balls whose radii are its errors, from stretches of P's output.

    None if an entry vanishes at the point, or if the belief is not seen to forget its start.
    """
    p = family.substituted(point).with_start(None)
    lines = {name: _line(family, point, name) for name in point}
    if not _keeps_zeros(family, point) or not fits_doubles(p):
        return None
    if not structure.is_one_piece(p, structure.plan(p, p)):
        return None
    simulation = sampling.Simulation(p, [(1, p)], np.random.default_rng(0), logarithmic=False)
    gradients, paths = _Gradients(p, lines), simulation.paths
    step = costs.gradient_step(simulation.price, len(lines), costs.FISHER_CHAINS)
    if not (memory := _memory(simulation, costs.PATIENT_SECONDS / 2 / step / costs.FISHER_STRETCH)):
        return None
    length, chains = costs.FISHER_STRETCH * memory, costs.FISHER_CHAINS
    scored, batches = range(2 * memory, length, costs.FISHER_STRIDE), []
    for _ in track(range(max(1, int(seconds / step / length))), "sampling"):
        stretches = paths.stationary(length, chains, simulation.rng)
        batches.append(
            (stretches.weights, gradients.information(stretches.symbols, paths.law, scored))
        )
    weights, values = (np.concatenate(same, axis=-1) for same in zip(*batches))
    if not np.isfinite(values).all():
        return None
    unseen = gradients.unseen(paths.law, len(weights) * (length - scored.start))
    unseen += abs(values * weights).max(axis=2) / len(weights)
    found, no_controls = np.empty(unseen.shape, dtype=object), np.empty((len(weights), 0))
    for at in np.ndindex(found.shape):
        found[at] = arb(
            *sampling.mean(sampling.Sample(weights, values[at], no_controls, float(unseen[at])))
        )
    return np.where(np.tri(len(found), dtype=bool), found, found.T)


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
