"""Checking a result in ways that share no recursion with what made it."""

import random
from dataclasses import replace
from typing import TypeVar

from hmmsym.algebra.logs import LogLinear
from hmmsym.answers.formulas import ClosedForm
from hmmsym.answers.path import answer
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking import trials
from hmmsym.formulas import regimes
from hmmsym.model import parameters
from hmmsym.model.hmm import HMM
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import reference
from hmmsym.question.statistics import Expectation
from hmmsym.results.checks import Trial, Verification
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.series import settling
from hmmsym.series.settling import Proof

Verifiable = TypeVar("Verifiable", bound=Series | DecimalSeries | ClosedForm)


def _by_rates(quantity: Quantity, variable: str, terms: list[LogLinear]) -> list[Trial]:
    """Against certified rates at two tiny values, for orders to which no short D_N has settled."""
    others = trials.generic_values(quantity, variable)
    numeric = quantity.substituted(others)
    coefficients = [term.substitute(others) for term in terms]
    decades = 3 + trials.extremity(numeric, variable)
    if (found := reference.remainders(numeric, variable, coefficients, decades)) is None:
        return []
    passed, order = found
    at = "".join(f", {name} = {value}" for name, value in others.items())
    behaviour = "shrinks as it must" if passed else "does not shrink"
    span = f"from {variable} = 1e-{decades} to 1e-{decades + 3}{at}"
    detail = f"{span}, the remainder past order {order} {behaviour}"
    return [Trial("certified rates", passed, order, detail)]


def _of_series(series: Series) -> list[Trial]:
    point, n = series.point, series.question.form.n
    quantity, variable = point.centred(series.question.subject.quantity), point.variable
    terms = point.in_distance(series.terms)
    found = trials.of_series(quantity, variable, terms, n)
    reach = max((trial.through_order for trial in found), default=-1)
    if (
        n is None
        and reach < series.order
        and settling.proof(quantity, variable) is Proof.FIXED_POINT
    ):
        found += [
            trial for trial in _by_rates(quantity, variable, terms) if trial.through_order > reach
        ]
    if not found:
        raise HypothesisError(
            "no D_N settles to this series, and no certified rate is sharp enough to check it"
        )
    return found


def _of_formula(formula: ClosedForm) -> list[Trial]:
    """On seeded random models of two and three symbols, and on the formula's own if it has any."""
    rng, order = random.Random(0), formula.order
    extra_states = [0] if formula.entropy else [0, 1]
    cases: list[tuple[str, list[HMM], str | None]] = [
        (
            f", for random models on {symbols} symbols",
            [
                regimes.random_model(formula.regime, states + more, symbols, rng)
                for more in extra_states
            ],
            None,
        )
        for states, symbols in ([(3, 2), (2, 3)] if order <= 4 else [(3, 2)])
    ]
    if given := [model.with_start(None) for model in formula.question.subject.models]:
        cases.append((", for the given models", given, formula.question.form.var))
    question = formula.question
    general = replace(question, subject=replace(question.subject, models=()))
    lower = [answer(replace(general, form=replace(question.form, order=k))) for k in range(order)]
    found = []
    for where, models, chosen in cases:
        variable = parameters.expansion_variable(chosen, *models)
        at = [form.at(*models, var=variable) for form in (*lower, formula)]
        values = [form.exact or LogLinear() for form in at]
        found += trials.at_length(
            at[-1].question.subject.quantity, variable, values, order + 2, where
        )
    return found


def verify(result: Series | DecimalSeries | ClosedForm) -> Verification:
    """Check an exact series or a closed form against the definition.

    One check enumerates the words of a D_N that has settled, exactly. Another evaluates that D_N in
    mpmath, where the remainder must shrink like the next power of the variable. Orders that no
    short D_N reaches are held against certified rates at tiny values, if the models have zeros.

    Parameters
    ----------
    result : Series or ClosedForm

    Returns
    -------
    Verification
        True if every check passed. It says which orders each reached.

    Raises
    ------
    HypothesisError
        If no order can be checked.

    Examples
    --------
    >>> bool(hs.verify(hs.entropy_series(hs.binary_symmetric(), 3)))
    True
    """
    if not isinstance(result, Series | ClosedForm):
        raise InputError(
            f"verify takes an exact series or a closed form, not {type(result).__name__}"
        )
    if not isinstance(result.question.statistic, Expectation):
        raise HypothesisError(f"there is no way to verify the {result.question.statistic.noun}")
    found = _of_series(result) if isinstance(result, Series) else _of_formula(result)
    return Verification(result.question, result.order, found)


def verified(result: Verifiable) -> Verifiable:
    """The result with its verification, which it then prints."""
    return replace(result, verification=verify(result))
