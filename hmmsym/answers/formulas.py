"""Closed forms for any alphabet, and their values at models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from hmmsym.algebra import relations
from hmmsym.answers import real_entries
from hmmsym.formulas import clusters, confirmation, evaluation, regimes
from hmmsym.formulas.clusters import Regime
from hmmsym.model import parameters
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import AsFormula
from hmmsym.question.question import Question
from hmmsym.question.subjects import DIVERGENCE, ENTROPY, Subject, Unit
from hmmsym.results.formula import ShownFormula
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.series import hypotheses

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sympy import Expr, Symbol


@dataclass(frozen=True, repr=False)
class ClosedForm(ShownFormula):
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
        subject = Subject.of(models, self._subject.kind, bits=self._subject.unit is Unit.BITS)
        form = replace(self.question.form, var=None if var is None else str(var))
        return _evaluated(
            replace(self, question=replace(self.question, subject=subject, form=form))
        )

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
        count, per_nat = (
            len(names) * (1 if self.entropy else 2),
            float(self._subject.unit.ball(arb(1))),
        )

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
        bits = self._subject.unit is Unit.BITS
        return confirmation.is_right(
            self.regime, self.terms, formula, where, entropy=self.entropy, bits=bits
        )


def _evaluated(formula: ClosedForm) -> ClosedForm:
    """The formula with its exact value at the models of its question."""
    question, subject = formula.question, formula.question.subject
    if len(subject.models) != (1 if formula.entropy else 2):
        raise InputError("the entropy takes one model, and the divergence two")
    variable = parameters.expansion_variable(question.form.var, subject)
    if any(variable in name.free for name in subject.hidden):
        raise HypothesisError(f"the formulas take no root or function of {variable}: use `series`")
    real_entries.require_one_formula(subject)
    matrices = [regimes.matrices(formula.regime, m.process, variable) for m in subject.models]
    value = evaluation.exact_value(formula.regime, formula.terms, matrices)
    return replace(
        formula,
        question=replace(question, form=replace(question.form, var=variable)),
        exact=relations.restored([value])[0],
        _facts=hypotheses.positive_leads(subject.quantity, variable),
    )


def derived(question: Question[AsFormula]) -> ClosedForm:
    """The formula by the cluster expansion, with its value if the subject has models."""
    subject, form = question.subject, question.form
    if subject.kind not in (ENTROPY, DIVERGENCE):
        raise HypothesisError(f"there is no closed form for the {subject.kind}")
    terms = clusters.derive(Regime(form.regime), form.order, subject.kind == ENTROPY)
    formula = ClosedForm(question, terms)
    return _evaluated(formula) if subject.models else formula
