"""How exact values are written: in a unit, and in the caller's own symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb, fmpq

from hmmsym.algebra.log_polynomials import ExactValue, Logarithm, LogPolynomial, logarithms_in
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, Scalar, parameter
from hmmsym.algebra.signs import Signs
from hmmsym.model import parameters
from hmmsym.model.entries import Symbols
from hmmsym.question.subjects import Subject, Unit
from hmmsym.typeset import decimals, exact, products, symbolic, text
from hmmsym.typeset import tree as t

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Notation:
    """Writes exact values in a unit, in the caller's own SymPy symbols.

    The `facts` are nonnegative wherever the models are valid, which spares logarithms their bars.
    `variables` are those of a series.
    """

    unit: Unit
    symbols: Symbols = field(default_factory=dict)
    facts: Sequence[Scalar] = field(default=(), repr=False)
    variables: tuple[str, ...] = ()
    dimension: int = 1  # the power of the unit

    @staticmethod
    def of(subject: Subject, dimension: int = 1) -> Notation:
        """The notation whose facts are the probabilities of the subject's models."""
        processes = [model.discrete for model in subject.models]
        if subject.channel is not None and not subject.is_continuous:
            processes += subject.quantity.sources
        facts = tuple(parameters.probabilities(*dict.fromkeys(processes)))
        return Notation(subject.unit, subject.sympy_symbols, facts, (), dimension)

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.facts)

    def tree(self, value: ExactValue | None) -> t.Tree:
        """A value in nats. None is infinity."""
        if value is None:
            return t.INFINITY
        if self.unit is Unit.BITS and (multiple := self.without_logarithms(value)) is not None:
            return exact.factored(multiple)
        if isinstance(value, LogPolynomial):
            return self.in_unit(products.log_polynomial(value, self.signs, self.variables))
        return self.in_unit(exact.log_linear(value, self.signs, self.variables))

    def in_unit(self, nats: t.Tree) -> t.Tree:
        return exact.in_bits(nats, self.dimension if self.unit is Unit.BITS else 0)

    def without_logarithms(self, value: ExactValue) -> Scalar | None:
        """A value in nats as a scalar in the unit, if it is one."""
        if isinstance(value, LogLinear):
            if self.unit is Unit.NATS:
                return None if value.logs else value.rational
            return value.over_log2 if self.dimension == 1 or not value else None
        unit = parameter(Logarithm(fmpq(2))) ** self.dimension if self.unit is Unit.BITS else ONE
        return None if logarithms_in(scalar := value.polynomial / unit) else scalar

    def expression(self, tree: t.Tree) -> Expr:
        return symbolic.expression(tree, self.symbols)

    def sympy(self, value: ExactValue | None) -> Expr:
        return self.expression(self.tree(value))

    def source(self, value: ExactValue | None) -> str:
        """Text that `sympify` reads back."""
        return text.sympy_source(self.tree(value))

    def ball(self, value: ExactValue, bits: int) -> arb:
        """A value free of parameters, to so many bits."""
        return self.unit.ball(value.ball(bits), self.dimension)

    def decimal(self, value: ExactValue | None, digits: int = 12) -> str:
        """Significant digits of a value, or nothing if it is not a finite number."""
        if value is None or value.names:
            return ""
        return decimals.significant(decimals.rational(self.ball(value, 4 * digits + 60)), digits)
