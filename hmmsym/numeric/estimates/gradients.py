"""The Fisher information per symbol by sampling, with the gradient of the belief beside it.

F is the mean of Σ_y ∇P(y | past)·∇P(y | past)ᵀ/P(y | past) along P's output. The derivative of the
belief along each parameter obeys the derivative of Bayes' rule, and forgets its start as it does.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.model.matrices import Matrices, StateEmitting
from hmmsym.model.process import Process
from hmmsym.numeric import costs, structure
from hmmsym.numeric.estimates import sampling
from hmmsym.numeric.estimates.filters import fits_doubles
from hmmsym.runtime.progress import track

_MET = 3e-3  # a distance between two beliefs. As many steps again leave about its square.
_OFTEN = 1000  # times that a sample must hold a move, for its spread to show the move's effect


def slope(values: Array, name: str) -> Array:
    """The derivatives of exact scalars with respect to a parameter, where that is 0."""
    return each(lambda value: taylor.expand(value, name, 1)[1], values)


class _Gradients:
    """P's filter in doubles, with the derivative of its belief along each parameter."""

    def __init__(self, p: Process, lines: Mapping[str, Process]) -> None:
        self.matrices = p.matrices.mapped(floats)
        self.slopes = np.array([floats(slope(line.G, name)) for name, line in lines.items()])
        self._emits = self.slopes.sum(axis=3)  # [parameter, y, state]
        # For each parameter, matrices whose sum is the derivative of P's, less any that are 0.
        self._parts: list[list[Matrices]] = []
        for name, line in lines.items():
            parts = [moved := line.matrices.mapped(partial(slope, name=name)).mapped(floats)]
            if isinstance(moved, StateEmitting):
                M, emits = self.matrices.M, self.matrices.emits
                parts = [replace(moved, M=M), replace(moved, emits=emits)]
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
            for own, parts in zip(slopes, self._parts):
                own[:] = sum((part.forward(belief, step) for part in parts), forward(own, step))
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


def sampled(p: Process, lines: Mapping[str, Process], seconds: float) -> Array | None:
    """F as an array of balls whose radii are its errors, or None if P is not seen to forget.

    For each parameter, `lines` has the models that pass through P as it passes through 0. They
    must have P's zeros, and P must be stationary.
    """
    if not fits_doubles(p) or not structure.is_one_piece(p, structure.plan(p, p)):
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
        means = gradients.information(stretches.symbols, paths.law, scored)
        batches.append((stretches.weights, means))
    weights, values = (np.concatenate(same, axis=-1) for same in zip(*batches))
    if not np.isfinite(values).all():
        return None
    unseen = gradients.unseen(paths.law, len(weights) * (length - scored.start))
    unseen += abs(values * weights).max(axis=2) / len(weights)
    found, no_controls = np.empty(unseen.shape, dtype=object), np.empty((len(weights), 0))
    for at in np.ndindex(found.shape):
        sample = sampling.Sample(weights, values[at], no_controls, float(unseen[at]))
        found[at] = arb(*sampling.mean(sample))
    return np.where(np.tri(len(found), dtype=bool), found, found.T)
