"""A closed form for any alphabet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.formats.libraries import as_model
from hmmsym.formulas import confirmation, evaluation, notation, regimes
from hmmsym.formulas.clusters import Regime, WeightedTerms
from hmmsym.formulas.expanded import Expanded
from hmmsym.formulas.short import Short
from hmmsym.model import parameters
from hmmsym.model.alphabets import aligned
from hmmsym.model.hmm import ModelLike
from hmmsym.model.quantity import Kind
from hmmsym.results.base import Result, Symbolic, decorated
from hmmsym.results.checks import Verification
from hmmsym.results.requests import FormulaRequest, Json
from hmmsym.results.subject import Notation, Unit
from hmmsym.runtime.errors import InputError
from hmmsym.series import hypotheses
from hmmsym.typeset import symbolic, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Definitions, Equation, Remark

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sympy import Expr, Symbol


@dataclass(frozen=True, repr=False)
class ClosedForm(Result, Symbolic):
    """One coefficient of the rate, for any alphabet. Model λ generates the data and μ scores it.

    It prints as one mean over λ's symbols at parameter 0, with every letter defined.

    Attributes
    ----------
    regime : {"high-snr", "almost-memoryless"}
    order : int
    value : sympy.Expr
        The exact value, once `at` has given it models.
    verification : Verification or None

    Examples
    --------
    >>> formula = hs.closed_form("almost-memoryless", 2, entropy=True)
    >>> formula.to_dict()["short"]
    '-E[1/2*a_12**2 + b_123*log(p[Y_3])]'
    """

    request: FormulaRequest
    terms: WeightedTerms
    exact: LogLinear | None = None  # its value at the request's models, if it has any
    verification: Verification | None = None

    @property
    def regime(self) -> Regime:
        return Regime(self.request.regime)

    @property
    def order(self) -> int:
        return self.request.order

    @property
    def entropy(self) -> bool:
        return self.subject.kind is Kind.ENTROPY

    @property
    def _model_count(self) -> int:
        return 1 if self.entropy else 2

    @cached_property
    def notation(self) -> Notation:
        if self.request.var is None:
            return Notation(self.subject.unit)
        facts = hypotheses.positive_leads(self.subject.quantity, self.request.var)
        return Notation(self.subject.unit, self.subject.sympy_symbols, facts)

    @property
    def origin(self) -> dict[str, Scalar]:
        return {} if self.request.var is None else {self.request.var: ZERO}

    @cached_property
    def _short(self) -> Short:
        letters = notation.Letters(self.regime, self.entropy)
        return Short(letters, self.terms, bits=self.subject.unit is Unit.BITS)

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
        tree = self.subject.unit.tree(self._expanded.tree)
        return symbolic.expression(tree, {}, self._expanded.sizes)

    def _sympy_(self) -> Expr:
        return self.as_expr()

    def at(self, *models: ModelLike, var: str | Symbol | None = None) -> ClosedForm:
        """The formula together with its exact `value` at models.

        Parameters
        ----------
        *models : ModelLike
            One for an entropy. For a divergence, λ and then μ.
        var : str or sympy.Symbol, optional
            The small parameter, if it is not epsilon, delta or the only one.

        Returns
        -------
        ClosedForm

        Raises
        ------
        HypothesisError
            If a model is not of the regime's form.

        Examples
        --------
        >>> hs.closed_form("high-snr", 1, entropy=True).at(hs.binary_symmetric("1/4")).value
        log(3)
        """
        if len(models) != self._model_count:
            raise InputError("the entropy takes one model, and the divergence two")
        given = tuple(aligned(*map(as_model, models)))
        variable = parameters.expansion_variable(var, *given)
        matrices = [regimes.matrices(self.regime, model.process, variable) for model in given]
        request = replace(self.request, subject=replace(self.subject, models=given), var=variable)
        value = evaluation.exact_value(self.regime, self.terms, matrices)
        return replace(self, request=request, exact=value)

    @property
    def value(self) -> Expr:
        if self.exact is None:
            raise InputError("the formula has a value only at models: call .at(p, q) first")
        return self.notation.sympy(self.exact)

    def evaluate(self, *models: ModelLike, var: str | Symbol | None = None) -> Expr:
        """The exact value at models: `at(*models, var=var).value`."""
        return self.at(*models, var=var).value

    def numpy(self) -> Callable[..., float]:
        """The formula as a function of arrays of floats.

        Returns
        -------
        callable
            It takes, for each model in turn, M and T at high SNR, or q, T and R almost memoryless.

        Examples
        --------
        >>> entropy = hs.closed_form("high-snr", 0, entropy=True, bits=True).numpy()
        >>> round(entropy([[0.5, 0.5], [0.5, 0.5]], [[-1, 1], [1, -1]]), 12)
        1.0
        """
        names = regimes.ARRAYS[self.regime]
        count, per_nat = len(names) * self._model_count, float(self.subject.unit.ball(arb(1)))

        def function(*arrays: ArrayLike) -> float:
            if len(arrays) != count:
                raise InputError(f"expected {count} arrays: {', '.join(names)} of each model")
            given = [np.asarray(array, dtype=float) for array in arrays]
            models = [
                regimes.from_arrays(self.regime, given[first : first + len(names)])
                for first in range(0, count, len(names))
            ]
            return per_nat * evaluation.float_value(self.regime, self.terms, models)

        return function

    def is_spelled_by(self, formula: object, where: object) -> bool:
        """Whether a saved text, with its definitions, is this formula in some spelling."""
        bits = self.subject.unit is Unit.BITS
        return confirmation.is_right(
            self.regime, self.terms, formula, where, entropy=self.entropy, bits=bits
        )

    def confirms(self, key: str, saved: Mapping[str, object]) -> bool:
        if key == "formula":
            return self.is_spelled_by(saved[key], {})
        return key in ("short", "where") and self.is_spelled_by(
            saved.get("short"), saved.get("where")
        )

    @property
    def ok(self) -> bool:
        return self.verification is None or self.verification.ok

    def blocks(self, latex: bool) -> list[Block]:
        name, short = decorated(self.subject.kind.letter, above=self.order), self._short
        blocks: list[Block] = [Equation(name, short.tree), short.legend(name, self.order)]
        if where := short.where:
            blocks.append(Definitions(where))
        if self.exact is not None:
            blocks.append(Remark("At the given models,", printed=True))
            blocks += self.page().equations([name], [self.exact])
        return blocks + ([] if self.verification is None else self.verification.blocks(latex))

    def fields(self) -> dict[str, Json]:
        expanded: t.Tree = self.subject.unit.tree(self._expanded.tree)
        fields: dict[str, Json] = {
            "formula": text.sympy_source(expanded, self._expanded.sizes),
            "short": text.source(self._short.tree),
            "where": {text.source(left): text.source(right) for left, right in self._short.where},
        }
        if self.exact is not None:
            fields["value"] = self.notation.source(self.exact)
        if self.verification is not None:
            fields["verification"] = self.verification.fields()
        return fields
