"""A series with exact coefficients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.rational import Scalar
from hmmsym.algebra.signs import Signs
from hmmsym.question.options import Json
from hmmsym.results.notation import Notation
from hmmsym.results.page import Page, equation
from hmmsym.results.truncated import Truncated, as_balls
from hmmsym.typeset.document import Block, Equation
from hmmsym.typeset.writer import is_rounded

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, repr=False, eq=False)
class ShownSeries(Truncated["Expr"]):
    """Exact coefficients, as they are shown and saved."""

    terms: Sequence[ExactValue]
    _facts: Sequence[Scalar] = ()  # what is positive wherever the models are valid

    @cached_property
    def notation(self) -> Notation:
        return Notation(
            self._subject.unit,
            self._subject.sympy_symbols,
            self._facts,
            self.point.variables,
            self.question.statistic.dimension,
        )

    def _coefficient(self, k: int) -> Expr:
        return self.notation.sympy(self.terms[k])

    def __eq__(self, other: object) -> bool:
        def key(s: ShownSeries) -> tuple[object, ...]:
            return s.variable, s.around, s.question.unit, len(s)

        if not isinstance(other, ShownSeries):
            return NotImplemented
        pairs, signs = zip(self.terms, other.terms), Signs([*self._facts, *other._facts])
        return key(self) == key(other) and all(log_polynomials.equal(a, b, signs) for a, b in pairs)

    @property
    def _holds_logarithm(self) -> bool:
        return any(self.variable in term.names for term in self.terms)

    def _balls(self, at: Mapping[str, Scalar], bits: int) -> list[arb]:
        return as_balls(self.terms, at, bits)

    def _blocks(self, latex: bool) -> list[Block]:
        page = Page(self._subject, self.notation, self._origin)
        trees, where = page.written(self.terms, latex)
        if latex:
            whole = Equation(self.question.symbol, self._sum(trees))
            lines = [replace(whole, relation="≈") if any(map(is_rounded, trees)) else whole]
        else:
            decimals = map(self.notation.decimal, self.terms)
            lines = list(map(equation, self._symbols, trees, decimals))
        bound = self._bound.blocks(self._subject.kind.letter, self._step) if self._bound else []
        return self._with_sentences(latex, [*lines, *where], bound)

    def _fields(self) -> dict[str, Json]:
        coefficients: Json = [self.notation.source(term) for term in self.terms]
        fields = super()._fields() | {"kind": "exact", "coefficients": coefficients}
        return fields | {"remainder_bound": self._bound.text} if self._bound else fields
