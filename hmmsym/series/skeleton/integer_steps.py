"""A step with its denominators cleared, so that the linear map on moments needs no gcd.

The coefficients become integers, or integer polynomials in the other parameters. For that, a
monomial of degree d is scaled by σ^d, which clears the denominators of D, and each N_j by τ.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from hmmsym.algebra import fractions
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.fractions import Element, Fractions
from hmmsym.algebra.monomials import Exponents, Monomials, monomials
from hmmsym.algebra.rational import ONE, integral, parts
from hmmsym.series.skeleton.steps import AffineForm, Polynomial, Step, Steps

_SHORT_DEGREE = 8


@dataclass(frozen=True)
class Shape:
    """Which monomials a step has, and which entries of its linear map can matter.

    Its columns are the monomials in the coordinates before the step, and its rows those after.
    """

    before: tuple[int, ...]  # the weights of the coordinates, and then 1 for ε if the forms hold it
    holds_epsilon: bool
    after: tuple[int, ...]
    factor_orders: tuple[int, ...]  # the lowest power of ε in each factor
    orders_left: int
    terms: tuple[tuple[Exponents, ...], ...]  # the monomials of D − 1, and of each N_j
    symbolic: bool

    @cached_property
    def columns(self) -> Monomials:
        return monomials(self.before, self.orders_left)

    @cached_property
    def rows(self) -> Monomials:
        return monomials(self.after, self.orders_left)

    @cached_property
    def row_orders(self) -> Array:
        """For each row α, the lowest power of ε in the Π_j factor_j^α_j that it is weighed by."""
        return np.asarray(self.rows.table @ np.array(self.factor_orders, dtype=int))

    @cached_property
    def degrees(self) -> list[range]:
        """For the rows of each degree, the degrees of the columns that can matter."""
        most = self.orders_left
        orders = (self.row_orders[self.rows.block(a)].tolist() or [0] for a in range(most + 1))
        return [range(max(a - max(o), 0), max(most - min(o), 0) + 1) for a, o in enumerate(orders)]

    @lru_cache(maxsize=4096)  # noqa: B019
    def needed_rows(self, degree: int, spare: int) -> int:
        """How many rows matter, for columns up to a degree, with so many orders to spare."""
        useful = (self.row_orders <= spare) & (self.rows.degrees - self.row_orders <= degree)
        return int(np.flatnonzero(useful)[-1]) + 1


_shared = lru_cache(maxsize=1024)(Shape)  # so that equal shapes share what they have cached


def _monomial(term: tuple[int, int], coordinates: Sequence[int], holds_epsilon: bool) -> Exponents:
    i, r = term
    exponents = tuple(1 if coordinate == i else 0 for coordinate in coordinates)
    return (*exponents, r) if holds_epsilon else exponents


class IntegerStep:
    """A step's `shape`, its `sigma`, and the `least_tau`, any multiple of which will serve as τ."""

    def __init__(self, step: Step, steps: Steps, names: tuple[str, ...]) -> None:
        self.step, self.names = step, names
        before, after, left = steps.weights[step.node], steps.weights[step.target], step.orders_left
        vanishing: tuple[Polynomial, AffineForm] = (((left + 1, ONE),), {})  # past every order
        numerators = [step.numerators.get(j, vanishing) for j in after]
        factor_orders = tuple(min(factor[0][0], left + 1) for factor, _ in numerators)

        def degree(term: tuple[int, int]) -> int:
            return before.get(term[0], 0) + term[1]

        forms = [step.denominator, *(form for _, form in numerators)]
        terms = [
            sorted(term for term in form if degree(term) + order <= left)
            for form, order in zip(forms, (0, *factor_orders))
        ]
        del terms[0][0]  # the 1 of D
        holds = any(r for found in terms for _, r in found)
        weights = (*before.values(), 1) if holds else tuple(before.values())
        exponents = tuple(tuple(_monomial(t, [*before], holds) for t in found) for found in terms)
        self.shape = _shared(
            weights, holds, tuple(after.values()), factor_orders, left, exponents, bool(names)
        )

        one = integral(1, names)
        values = [
            [(*parts(form[t], names), degree(t)) for t in found]
            for form, found in zip(forms, terms)
        ]
        self.sigma = fractions.lcm([one, *(bottom for _, bottom, _ in values[0])])
        self._scaled = [[(top * self.sigma**d, bottom) for top, bottom, d in f] for f in values]
        needed = (bottom / bottom.gcd(top) for form in self._scaled[1:] for top, bottom in form)
        self.least_tau = fractions.lcm([one, *needed])

    def coefficients(self, tau: Element) -> list[list[Element]]:
        """Those of D − 1 and of each τ·N_j, in the order of the shape's `terms`."""
        scales = [1, *[tau] * len(self.shape.after)]
        return [
            [top * scale / bottom for top, bottom in form]
            for form, scale in zip(self._scaled, scales)
        ]

    @cached_property
    def sigma_powers(self) -> Array:
        return fractions.powers(self.sigma, self.shape.orders_left)

    def scaled(self, moments: Fractions, degree: int) -> Fractions:
        """The moments up to a degree, with each divided by σ to its own degree."""
        count = min(len(moments.numerators), self.shape.columns.count(degree))
        if self.sigma == 1:
            return Fractions(moments.numerators[:count], moments.denominator)
        scales = self.sigma_powers[degree - self.shape.columns.degrees[:count], None]
        scaled = Fractions(
            moments.numerators[:count] * scales, moments.denominator * self.sigma_powers[degree]
        )
        # Much of σ's power cancels, which is worth finding where the numbers are long.
        worth = self.shape.symbolic or (not self.shape.holds_epsilon and degree > _SHORT_DEGREE)
        return scaled.reduced() if worth else scaled
