"""How far one symbol can move Q's belief, while the variable stays on a short arc of a circle.

Each node has, for each arc, a *frame*: a centre and axes. A belief is centre + Σ z_i·axis_i, and
the node's *region* is the polydisc |z_i| ≤ radius_i. In the frames of its two nodes, an edge has a
matrix F, and

    (1, z)·F = D(z)·(1, z'),        D(z) = F_00 + Σ z_i F_i0,

where D is Q's prediction of the edge's symbol. All the bounds here are the triangle inequality.
They hold in balls, and the search for regions runs the same lines in floats.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.analyticity.proofs.problem import SuffixGraph


@dataclass(frozen=True)
class OnArcs:
    """Enclosures of matrices on the arcs of a circle, at [symbol, arc, from, to].

    On its arc, each is value + u·change + a matrix whose moduli are at most `bend`, with |u| ≤ 1.
    """

    value: Array
    change: Array
    bend: Array

    @property
    def wobble(self) -> Array:
        """Bounds on how far each entry moves from its value at the centre of the arc."""
        return np.asarray(abs(self.change) + self.bend)

    @property
    def moduli(self) -> Array:
        return np.asarray(abs(self.value) + self.wobble)


@dataclass(frozen=True)
class FramedSteps:
    """The matrix F of each edge on each arc, at [edge, arc, i, j].

    `moduli` bounds |F|, and F_00 is within `wobble` of `prediction`.
    """

    graph: SuffixGraph
    prediction: Array
    wobble: Array
    moduli: Array

    @staticmethod
    def of(graph: SuffixGraph, scores: OnArcs, frames: Array, inverses: Array) -> FramedSteps:
        """The steps in these frames, which are at [node, arc, centre or axis, coordinate]."""
        before, after, y = frames[graph.sources], inverses[graph.targets], graph.symbols
        framed = OnArcs(
            before @ scores.value[y] @ after,
            before @ scores.change[y] @ after,
            abs(before) @ scores.bend[y] @ abs(after),
        )
        return FramedSteps(graph, framed.value[..., 0, 0], framed.wobble[..., 0, 0], framed.moduli)

    def over(self, radii: Array) -> Images:
        """What the steps do to regions with these radii, at [node, arc, axis]."""
        reach = (radii[self.graph.sources, :, None] @ self.moduli[:, :, 1:])[:, :, 0]
        spread = self.wobble + reach[..., 0]
        floor = abs(self.prediction) - spread
        image = (self.moduli[:, :, 0, 1:] + reach[..., 1:]) / floor[..., None]
        return Images(self, spread, floor, image)


@dataclass(frozen=True)
class Images:
    """Bounds on each step over its whole region, at [edge, arc].

    D is within `spread` of the prediction, and |D| ≥ `floor`. Where the floor is positive, |z'_j| ≤
    `radii` at [edge, arc, j].
    """

    steps: FramedSteps
    spread: Array
    floor: Array
    radii: Array

    @property
    def log_slopes(self) -> Array:
        """Bounds on |∂ log D/∂z_i| at [edge, arc, i]."""
        return np.asarray(self.steps.moduli[:, :, 1:, 0] / self.floor[..., None])

    @property
    def slopes(self) -> Array:
        """Bounds on |∂z'_j/∂z_i| = |F_ij − z'_j·F_i0|/|D| at [edge, arc, j, i]."""
        direct = self.steps.moduli[:, :, 1:, 1:].swapaxes(2, 3) / self.floor[..., None, None]
        return np.asarray(direct + self.radii[..., None] * self.log_slopes[:, :, None])


class Influence:
    """The recursion for h at [node, arc, P's state, i].

    h bounds the sum over all later symbols of |P's weight|·|∂(cost of that symbol)/∂z_i|.
    """

    def __init__(self, images: Images, weights: OnArcs) -> None:
        self._graph = images.steps.graph
        self._weights = weights.moduli[self._graph.symbols]
        self._now, self._slopes = images.log_slopes[:, :, None], images.slopes

    def after_one_more(self, h: Array) -> Array:
        by_edge = self._weights @ (self._now + h[self._graph.targets] @ self._slopes)
        total = h * 0
        np.add.at(total, self._graph.sources, by_edge)
        return total
