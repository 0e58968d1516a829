"""The coefficients a_k + b_k·log ε of an expansion, and the running sums that they come from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import arb

from hmmsym.algebra import taylor
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.logs import LogLinear, SparseVector
from hmmsym.algebra.rational import ZERO, Scalar


@dataclass(frozen=True)
class Expansion:
    """The exact coefficients of a series about 0, from above."""

    plain: list[LogLinear]  # a_k
    logs: list[Scalar]  # b_k
    facts: list[Scalar]  # symbolic values that are positive wherever the models are valid
    logarithmic: bool  # whether the remainder may hold log ε
    forgets: bool = True  # whether the skeleton's hypotheses hold, which a closed form needs not
    bounded: bool = True  # whether the remainder is of the next whole power, and not only o(ε^k)


class LogExpansion(NamedTuple):
    """Exact coefficients that are polynomials in logarithms, about 0 from above.

    The remainder past order k is O(ε^(k+1)) times the power `log_power` of log ε.
    """

    terms: Sequence[ExactValue]
    log_power: int
    facts: Sequence[Scalar] = ()  # as in `Expansion`


class BallExpansion(NamedTuple):
    """Such coefficients as balls: at each order, the weights of 1, log ε, its square and so on."""

    terms: list[list[arb]]
    log_power: int


@dataclass
class Tally:
    """A running sum rational(ε) + singular(ε)·log ε + Σ_c leads[c](ε)·log c, to an order."""

    order: int
    rational: SparseVector = field(default_factory=SparseVector)
    singular: SparseVector = field(default_factory=SparseVector)
    leads: dict[Scalar, SparseVector] = field(default_factory=dict)
    logarithmic: bool = False

    def add_log(self, weight: SparseVector, power: int, lead: Scalar) -> None:
        """Add weight(ε)·log(lead·ε^power)."""
        if power:
            self.singular.add(weight, power)
        if lead != 1:
            self.leads.setdefault(lead, SparseVector()).add(weight)

    def add_product(self, weight: SparseVector, series: taylor.Coefficients) -> None:
        """Add weight(ε)·series(ε)."""
        dense = [weight.get(k, ZERO) for k in range(self.order + 1)]
        self.rational.add(SparseVector(enumerate(taylor.product(dense, series))))

    def add(self, other: Tally, sign: int) -> None:
        self.rational.add(other.rational, sign)
        self.singular.add(other.singular, sign)
        for lead, weight in other.leads.items():
            self.leads.setdefault(lead, SparseVector()).add(weight, sign)
        self.logarithmic |= other.logarithmic

    def coefficients(self, facts: list[Scalar]) -> Expansion:
        """The sum by orders. Its leads are lowest terms of probabilities, and so are facts."""
        orders = range(self.order + 1)
        plain = LogLinear.several([self.rational.get(k, ZERO) for k in orders], self.leads.items())
        logs = [self.singular.get(k, ZERO) for k in orders]
        return Expansion(plain, logs, [*facts, *self.leads], self.logarithmic)
