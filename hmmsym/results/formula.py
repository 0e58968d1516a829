"""A closed form for any alphabet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.formulas import notation
from hmmsym.formulas.clusters import Regime, WeightedTerms
from hmmsym.formulas.expanded import Expanded
from hmmsym.formulas.short import Short
from hmmsym.question.forms import AsFormula
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.question.statistics import decorated
from hmmsym.question.subjects import ENTROPY, Unit
from hmmsym.results.base import Result, Symbolic
from hmmsym.results.checks import Verification
from hmmsym.results.notation import Notation
from hmmsym.results.page import Page
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import symbolic, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Definitions, Equation, Remark

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, repr=False)
class ShownFormula(Result, Symbolic):
    """The terms of one coefficient for any alphabet, as they are shown and saved."""

    question: Question[AsFormula]
    terms: WeightedTerms
    exact: LogLinear | None = None  # its value at the question's models, if it has any
    verification: Verification | None = None
    _facts: Sequence[Scalar] = ()  # what is positive wherever those models are valid

    @property
    def regime(self) -> Regime:
        return Regime(self.question.form.regime)

    @property
    def order(self) -> int:
        return self.question.form.order

    @property
    def entropy(self) -> bool:
        return self._subject.kind == ENTROPY

    @cached_property
    def notation(self) -> Notation:
        return Notation(self._subject.unit, self._subject.sympy_symbols, self._facts)

    @cached_property
    def _short(self) -> Short:
        letters = notation.Letters(self.regime, self.entropy)
        return Short(letters, self.terms, bits=self._subject.unit is Unit.BITS)

    @cached_property
    def _expanded(self) -> Expanded:
        return Expanded(notation.Letters(self.regime, self.entropy), self.terms)

    def as_expr(self) -> Expr:
        """Nested `Sum`s of `IndexedBase` entries, with every definition written in.

        Indices run from 0. The alphabet has s symbols. Almost memoryless models have n_lambda and
        n_mu states, or n. `sympify` gives the same.

        Examples
        --------
        >>> hs.closed_form("high-snr", 0, entropy=True).as_expr()
        Sum(-log(m[i, j])*m[i, j]*pi[i], (i, 0, s - 1), (j, 0, s - 1))
        """
        tree = self.notation.in_unit(self._expanded.tree)
        return symbolic.expression(tree, {}, self._expanded.sizes)

    def _sympy_(self) -> Expr:
        return self.as_expr()

    @property
    def value(self) -> Expr:
        if self.exact is None:
            raise InputError("the formula has a value only at models: call .at(p, q) first")
        return self.notation.sympy(self.exact)

    @property
    def ok(self) -> bool:
        return self.verification is None or self.verification.ok

    def _blocks(self, latex: bool) -> list[Block]:
        name, short = decorated(self._subject.kind.letter, above=self.order), self._short
        blocks: list[Block] = [Equation(name, short.tree), short.legend(name, self.order)]
        if where := short.where:
            blocks.append(Definitions(where))
        if self.exact is not None:
            blocks.append(Remark("At the given models,", printed=True))
            origin = {str(self.question.form.var): ZERO}
            blocks += Page(self._subject, self.notation, origin).equations(
                [name], [self.exact], latex
            )
        return blocks + ([] if self.verification is None else self.verification._blocks(latex))

    def _fields(self) -> dict[str, Json]:
        expanded: t.Tree = self.notation.in_unit(self._expanded.tree)
        fields: dict[str, Json] = {
            "formula": text.sympy_source(expanded, self._expanded.sizes),
            "short": text.source(self._short.tree),
            "where": {text.source(left): text.source(right) for left, right in self._short.where},
        }
        if self.exact is not None:
            fields["value"] = self.notation.source(self.exact)
        if self.verification is not None:
            fields["verification"] = self.verification._fields()
        return fields
