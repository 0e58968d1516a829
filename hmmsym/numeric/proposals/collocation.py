"""Polynomials that nearly solve the operator's equations, for `certificate` to judge."""

from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats
from hmmsym.numeric.proofs.operator import Operator
from hmmsym.numeric.proposals import refinement


class Collocation:
    """The operator as a matrix: evaluate a polynomial on its grid, apply L, and interpolate."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        grid = operator.space.grid
        self.samples = next(operator.samples(grid, whole=True))
        self.weights = operator.weights(self.samples)
        self.projection = grid.projection(operator.space.terms)
        self.shape = len(self.projection), operator.source.shape[1]  # of h: [term, state]

    def matrix(self) -> Array:
        """That matrix in doubles, acting on coefficients at [(term, state)]."""
        tables = [table for table, _ in self.samples.steps]
        if self.weights:
            weights = map(balls.midpoints, self.weights)
            tables = [table * weight for table, weight in zip(tables, weights)]
        projected = self.projection @ np.array(tables)  # [y, term, term of h]
        source = floats(self.operator.source)  # [y, state, next state]
        blocks = np.tensordot(projected, source, (0, 0))  # [term, term of h, state, next state]
        return blocks.swapaxes(1, 2).reshape(self.shape[0] * self.shape[1], -1)

    def _images(self, h: Any) -> tuple[Any, Any]:
        return self.operator.apply(self.samples, self.weights, h), self.samples.evaluate(h)

    @cached_property
    def _poisson_system(self) -> Array:
        """The matrix of Poisson's equation, or for refinement in Arb its inverse."""
        matrix = self.matrix()
        matrix -= np.identity(len(matrix))
        # The function 1, whose first term is 1 in every state.
        one = np.where(np.arange(len(matrix)) < self.shape[1], 1.0, 0.0)
        system = refinement.bordered(matrix, one, 0)
        return np.linalg.inv(system) if self.operator.precise else system

    def poisson(self, cost: Any) -> tuple[Array, arb]:
        """h and c with cost + L h − h − c near 0. The cost is given at [point, x]."""
        if not self.operator.precise:
            projected = self.projection @ balls.midpoints(cost)
            h = np.linalg.solve(self._poisson_system, -projected.ravel())
            constant = arb(h[0])  # it was solved for in place of h's first entry, which is 0
            h[0] = 0
            return h.reshape(self.shape), constant
        return refinement.refine(
            self._poisson_system,
            0,
            balls.precise(np.zeros(self.shape)),
            arb(0),
            self._images,
            lambda moved, kept, constant: cost + moved - kept - constant,
            self.projection.__matmul__,
        )

    def eigenfunction(self) -> tuple[Array, arb]:
        """h and ρ with L h − ρ·h near 0, for the leading eigenvalue."""
        pair = refinement.Eigenpair(self.matrix())
        first_terms = pair.vector[: self.shape[1]]
        pair.vector *= np.sign(first_terms.sum())  # a positive h has a positive mean
        if not self.operator.precise:
            return pair.vector.reshape(self.shape), arb(pair.value)
        return pair.refined(self.shape, self._images, self.projection.__matmul__)


def mean_cost(operator: Operator) -> tuple[Array, arb]:
    """A polynomial h and a constant for the cost −log Q(y | w). The constant is near the rate."""
    solver = Collocation(operator)
    return solver.poisson(operator.expected(operator.combined(solver.samples, [fmpq(-1)])))


def two_means(operator: Operator) -> list[tuple[Array, arb]]:
    """What `mean_cost` gives, and then the same with its h for the cost."""
    solver = Collocation(operator)
    h, rate = solver.poisson(operator.expected(operator.combined(solver.samples, [fmpq(-1)])))
    return [(h, rate), solver.poisson(solver.samples.evaluate(operator.lift(h)))]
