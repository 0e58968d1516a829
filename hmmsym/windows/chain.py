"""A weighted graph T = T_0 + ε·T_1 + …, perturbed order by order.

Every order solves one equation, (λ − T_0)·h = r less its part along the Perron vector. On windows
T_0 is large, but it only shifts symbols out until a small matrix with a known characteristic
polynomial takes over. So h is a short polynomial in T_0 times r, and costs a few passes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE
from hmmsym.runtime.progress import track
from hmmsym.windows.rings import Ring


def sums(places: Array, values: Array, size: int) -> Array:
    """The sum of the values at each place."""
    totals = np.zeros(size, dtype=object)
    np.add.at(totals, places, values)
    return totals


def _may_not_be_zero(value: Any) -> bool:
    is_zero = value == 0  # a ball is equal to 0, or unequal, only if that is certain
    return not is_zero


@dataclass(frozen=True, eq=False)
class PerturbedChain:
    """Move i goes from node origins[i] to targets[i], and has the weight Σ weights[k][i]·ε^k.

    The `annihilator` lists the coefficients of a polynomial that is 0 at T_0, and that has T_0's
    Perron `root` λ as a simple root.
    """

    ring: Ring
    origins: Array
    targets: Array
    weights: Sequence[Array]
    annihilator: Sequence[Any]
    root: Any

    @cached_property
    def nodes(self) -> int:
        return int(max(self.origins.max(), self.targets.max())) + 1

    @property
    def reversed(self) -> PerturbedChain:
        return replace(self, origins=self.targets, targets=self.origins)

    @cached_property
    def _moves(self) -> list[tuple[Array, Array, Array]]:
        """For each order, the origins, targets and weights of the moves that are not 0 there."""
        kept = (np.flatnonzero(list(map(_may_not_be_zero, row))) for row in self.weights)
        return [
            (self.origins[at], self.targets[at], row[at]) for at, row in zip(kept, self.weights)
        ]

    def _step(self, order: int, values: Array) -> Array:
        origins, targets, weights = self._moves[order]
        return sums(origins, weights * values[targets], self.nodes)

    @cached_property
    def _resolvent(self) -> Array:
        """The q with (λ − x)·q(x) = 1 − c(x)/c(λ), where c is the annihilator over x − λ.

        Its coefficients are from the highest. As c(T_0)/c(λ) projects on the Perron vector, q(T_0)
        solves the equation.
        """
        terms = np.array(self.annihilator[::-1], dtype=object)
        for _ in range(2):  # each divides by x − λ, and leaves the remainder last
            for k in range(1, len(terms)):
                terms[k : k + 1] = self.ring.tidy(terms[k : k + 1] + terms[k - 1] * self.root)
            terms, remainder = terms[:-1], terms[-1:]
        return self.ring.tidy(terms * self.ring.inverse(remainder))

    def _solved(self, right: Array) -> Array:
        h = right * 0
        for coefficient in self._resolvent:
            h = self._step(0, h)
            if _may_not_be_zero(coefficient):
                h += right * coefficient
        return self.ring.tidy(h)

    def _left_over(self, right: Array, h: Array) -> Array:
        """The part of a right side along the Perron vector, given its solution."""
        return self.ring.tidy(right - h * self.root + self._step(0, h))

    def _from_lower(self, series: Sequence[Array], start: Any) -> Array:
        """The start plus the next order of T times a series, but for T_0's part."""
        k = len(series)
        return sum(
            (self._step(j, series[k - j]) for j in range(1, min(k + 1, len(self.weights)))), start
        )

    def poisson(self, costs: Sequence[Array]) -> list[Array]:
        """An h with h − T·h = costs, for a stochastic T and costs whose stationary mean is 0."""
        h: list[Array] = []
        for cost in track(costs, "orders"):
            h.append(self._solved(self._from_lower(h, cost)))
        return h

    def perron(
        self, order: int, largest: Callable[[Array], int] = lambda _: 0
    ) -> tuple[list[Array], list[Array]]:
        """The series of the Perron root, in arrays of one entry, and of a right vector for it.

        If that vector can have zeros when ε is 0, `largest` must pick a node where it has none.
        """
        ones = self.ring.of(filled((self.nodes,), ONE))
        roots, vector = [filled((1,), self.root)], [self._left_over(ones, self._solved(ones))]
        node = largest(vector[0])
        scale = self.ring.inverse(vector[0][node : node + 1])
        for k in track(range(1, order + 1), "orders"):
            known = sum((vector[k - j] * roots[j] for j in range(1, k)), ones * 0)
            right = self.ring.tidy(self._from_lower(vector, -known))
            vector.append(self._solved(right))
            roots.append(self.ring.tidy(self._left_over(right, vector[k])[node : node + 1] * scale))
        return roots, vector
