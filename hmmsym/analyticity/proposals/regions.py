"""Regions for Q's belief, and the other numbers that the proof on a circle checks.

A node's centre is the mean of the images of the centres that lead to it. Its axes are the principal
axes of the beliefs about that centre. The radii, and then h, come from iterating their own
inequalities, each with a small margin so that the proof's rounding errors do not matter.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.precision import working_bits, working_precision
from hmmsym.algebra.taylor import Ratio
from hmmsym.analyticity.proofs import circle
from hmmsym.analyticity.proofs.circle import Condition, Guess, Unproved, frames_of
from hmmsym.analyticity.proofs.problem import Problem, SuffixGraph, in_mass_coordinates
from hmmsym.analyticity.proofs.steps import FramedSteps, Influence, OnArcs

_WARM_UP = 12  # rounds that place the centres and axes
_ROUNDS = 300
_MARGIN, _FLOOR = 1.002, 1e-10


def on_arcs(functions: Ratio, radius: fmpq, count: int) -> OnArcs:
    """The proof's own enclosures, as floats."""
    with working_bits(circle.BITS):
        balls = circle.on_arcs(functions, radius, count)
    return OnArcs(
        balls.value.astype(complex), balls.change.astype(complex), balls.bend.astype(float)
    )


def _gathered(graph: SuffixGraph, by_edge: Array) -> Array:
    """The mean over the edges into each node. No edge enters node 0, which gets 0."""
    entering = graph.targets == np.arange(len(graph.words))[:, None]
    shares = entering / np.maximum(entering.sum(axis=1, keepdims=True), 1)
    return np.tensordot(shares, by_edge, axes=1)


def _outer(rows: Array) -> Array:
    return np.asarray(rows.conj().swapaxes(-1, -2) @ rows)


def _frames(graph: SuffixGraph, scores: OnArcs, start: Array) -> tuple[Array, Array]:
    """Centres at [node, arc, coordinate], and axes at [node, arc, axis, coordinate]."""
    matrices, changes = scores.value[graph.symbols], scores.change[graph.symbols]
    beliefs = np.tile(start.astype(complex), (len(graph.words), matrices.shape[1], 1, 1))
    scatter = _outer(beliefs[..., 1:]) * 0
    for _ in range(_WARM_UP):
        moved, shifted = beliefs[graph.sources] @ matrices, beliefs[graph.sources] @ changes
        mass = moved[..., :1]
        images = moved / mass
        beliefs[1:] = _gathered(graph, images)[1:]
        offsets = (images - beliefs[graph.targets])[..., 1:]
        wobbles = ((shifted - shifted[..., :1] * images) / mass)[..., 1:]
        slopes = (matrices[..., 1:, 1:] - matrices[..., 1:, :1] * images[..., 1:]) / mass
        carried = slopes.conj().swapaxes(-1, -2) @ scatter[graph.sources] @ slopes
        scatter = _gathered(graph, _outer(offsets) + _outer(wobbles) + carried)
    if not np.isfinite(scatter).all() or not np.isfinite(beliefs).all():
        raise Unproved(Condition.PREDICTIONS)
    _, vectors = np.linalg.eigh(scatter)
    return beliefs[:, :, 0, 1:], vectors.conj().swapaxes(-1, -2)


def _supersolution(advance: Callable[[Array], Array], zero: Array, check: Condition) -> Array:
    """An x with advance(x) < x for an increasing map, by iteration, or else `Unproved`."""
    x = zero + _FLOOR
    for _ in range(_ROUNDS):
        after = advance(x)
        if (after * np.sqrt(_MARGIN) + _FLOOR / 2 <= x).all():
            return x
        x = after * _MARGIN + _FLOOR
    raise Unproved(check)


@dataclass(frozen=True)
class Proposer:
    """A source of guesses for one term, at any radius."""

    problem: Problem
    graph: SuffixGraph
    arcs: int

    def guess(self, radius: fmpq) -> Guess:
        """A guess at this radius. It raises `Unproved` where the proof would probably fail."""
        if any(abs(pole) <= radius for pole in self.problem.poles()):
            raise Unproved(Condition.POLES)
        with working_precision(digits=16):
            return self._guess(radius)

    def _guess(self, radius: fmpq) -> Guess:
        problem, graph = self.problem, self.graph
        scores, weights, _ = (
            on_arcs(functions, radius, self.arcs)
            for functions in (problem.scores, problem.weights, problem.law)
        )
        centres, axes = _frames(graph, scores, in_mass_coordinates(problem.start).astype(float))
        frames = frames_of(centres, axes)
        steps = FramedSteps.of(graph, scores, frames, np.linalg.inv(frames))
        z = steps.prediction
        clearance = np.where(z.real > 0, abs(z), abs(z.imag))

        def widened(radii: Array) -> Array:
            images = steps.over(radii)
            if not (clearance > images.spread * _MARGIN).all():
                raise Unproved(Condition.PREDICTIONS)
            needed = radii * 0
            np.maximum.at(needed, graph.targets, images.radii)
            return needed

        radii = _supersolution(widened, np.zeros(centres.shape), Condition.INVARIANCE)
        influence = Influence(steps.over(radii), weights)
        nothing = np.zeros((*radii.shape[:2], problem.source.states, radii.shape[2]))
        h = _supersolution(influence.after_one_more, nothing, Condition.CONTRACTION)
        return Guess(graph.depth, centres, axes, radii, h)
