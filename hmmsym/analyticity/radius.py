"""A rate's radius of convergence: as proved, as conjectured, and as its series shows it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flint import fmpq

from hmmsym.algebra.logs import LogLinear
from hmmsym.analyticity import discs
from hmmsym.analyticity.proofs.problem import Word
from hmmsym.analyticity.proposals import algebraic, growth, singularities
from hmmsym.analyticity.proposals.algebraic import RealRoot, SampleValues, Surd
from hmmsym.analyticity.proposals.singularities import Cause, Singularity
from hmmsym.model import reduction
from hmmsym.model.quantity import Quantity

_CLEARLY_NEARER = 0.85  # than the conjecture, for the growth of the coefficients to overrule it
# For Q's number of states, the order of a series that takes a fraction of a second.
_QUICK_ORDERS = {1: 40, 2: 40, 3: 16, 4: 10}
_LEAST_ORDER = 8


@dataclass(frozen=True)
class Conjecture:
    """The nearest `Singularity` that was found, with its distance as an exact number if known."""

    distance: float
    location: complex
    cause: Cause
    period: Word
    then: Word
    exact: Surd | RealRoot | None


@dataclass(frozen=True)
class Radius:
    """A proved lower bound on the radius, and two estimates of it.

    `growth` is the root test on the coefficients up to `order`, if enough of them are not 0.
    """

    proved: fmpq
    conjecture: Conjecture | None
    growth: float | None = None
    order: int = 0

    def against(self, coefficients: Sequence[LogLinear]) -> Radius:
        """The same radius with the root test on these exact coefficients, from order 0 on."""
        test = growth.root_test([term.ball(30) for term in coefficients])
        return replace(self, growth=test, order=len(coefficients) - 1)

    @property
    def overruled(self) -> bool:
        """Whether the coefficients grow so fast that the search must have missed something."""
        if self.growth is None:
            return False
        conjectured = self.conjecture.distance if self.conjecture else discs.WIDEST
        return max(self.growth, float(self.proved)) < _CLEARLY_NEARER * conjectured

    @property
    def estimate(self) -> float:
        if self.overruled and self.growth:
            return max(self.growth, float(self.proved))
        return self.conjecture.distance if self.conjecture else math.inf


def quick_order(quantity: Quantity) -> int:
    """The order of a series that takes a fraction of a second."""
    return min(_QUICK_ORDERS.get(term.scorer.states, _LEAST_ORDER) for term in quantity)


def _conjecture(found: Singularity, quantity: Quantity, sample: SampleValues) -> Conjecture:
    """The singularity, with its exact distance if one of the symbolic terms gives that."""
    symbolic = reduction.simplified(quantity)
    sampled = symbolic.substituted(dict(sample)).mapped(reduction.reduced)
    term = next((a for a, b in zip(symbolic, sampled) if b[1:] == found.problem.term[1:]), None)
    exact = term and algebraic.exact_radius(found, term, sample)
    distance, number = (exact.value, exact.number) if exact else (abs(found.location), None)
    return Conjecture(distance, found.location, found.cause, found.period, found.then, number)


def at_sample(quantity: Quantity, variable: str, sample: SampleValues) -> Radius:
    """The radius, with the numbers of `sample` for the other parameters.

    Only the exact form of the conjecture keeps them as symbols.
    """
    disc = discs.widest_disc(quantity.substituted(dict(sample)), variable)
    problems = [term.problem for term in disc.terms]
    found = singularities.nearest(problems, float(disc.radius), discs.WIDEST)
    conjecture = None if found is None else _conjecture(found, quantity, sample)
    return Radius(discs.proved_radius(disc), conjecture)
