"""Checking a result in ways that share no recursion with what made it."""

import random
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, cast

from hmmsym.algebra.logs import LogLinear
from hmmsym.answers import real_entries
from hmmsym.answers.by_terms import ByTerms
from hmmsym.answers.formulas import ClosedForm
from hmmsym.answers.low_snr import LowSnr
from hmmsym.answers.path import answer
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking import by_numbers, cycles, trials
from hmmsym.formulas import regimes
from hmmsym.model import parameters
from hmmsym.model.hmm import HMM
from hmmsym.model.quantity import Quantity
from hmmsym.question.statistics import Expectation
from hmmsym.results.attained import OnCycle
from hmmsym.results.checks import Trial, Verification
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import option
from hmmsym.series import settling
from hmmsym.series.settling import Proof

Verifiable = TypeVar("Verifiable", bound=Series | DecimalSeries | ClosedForm | OnCycle)


def _centred(series: Series | DecimalSeries) -> Quantity:
    """The quantity that the engines expanded, as a function of the distance from the point."""
    subject, point = series.question.subject, series.point
    return point.centred(
        real_entries.about(subject, point.variables, point.around, series.order)[0]
    )


def _linear_terms(series: Series) -> list[LogLinear]:
    """The coefficients of a mean, in the distance from the point."""
    return cast(list[LogLinear], series.point.in_distance(series.terms))


def _of_decimals(series: DecimalSeries) -> list[Trial]:
    """The decimals as they are printed, against certified rates."""
    if series.question.form.n is not None or series.question.subject.is_continuous:
        raise InputError(f"these decimals are exact values: verify without {option('digits')}")
    return by_numbers.of_mean(_centred(series), series.point.variable, series)


def _at_low_snr(series: Series) -> list[Trial]:
    """The trials on a stand-in with other nodes, and one on the Gaussian models themselves."""
    question, low = series.question, LowSnr(series.question)
    terms, variable, stretch = _linear_terms(series), low.variable, low.stretch
    finite = low.stand_in(spare=2), variable, low.finite_part(terms)
    found = trials.of_series(*finite, question.form.n)
    if question.form.n is None and all(t.through_order < len(finite[2]) - 1 for t in found):
        found += by_numbers.of_mean(*finite)
    where = ", on other nodes" + f", with {variable} for its square root" * (stretch > 1)
    found = [
        replace(t, through_order=t.through_order // stretch, detail=t.detail + where) for t in found
    ]
    others = trials.generic_values(question.subject, variable)
    with suppress(InputError):  # the models may not be valid at those values
        if not low.point.several:
            low = LowSnr(replace(question, subject=question.subject.with_values(others)))
            numbers = [term.substitute(others) for term in terms]
            found += by_numbers.of_mean(low.components, variable, numbers, low.rate_at)
    return found


def _of_series(series: Series) -> list[Trial]:
    if series.question.subject.is_continuous:
        return _at_low_snr(series)
    point, n = series.point, series.question.form.n
    quantity, variable = _centred(series), point.variable
    terms = _linear_terms(series)
    if n is None and ByTerms.of(quantity, point).rare.terms:  # no D_N settles to it
        return by_numbers.of_mean(quantity, variable, terms)
    found = trials.of_series(quantity, variable, terms, n)
    reach = max((trial.through_order for trial in found), default=-1)
    if (
        n is None
        and reach < series.order
        and settling.proof(quantity, variable) is Proof.FIXED_POINT
    ):
        found += [
            trial
            for trial in by_numbers.of_mean(quantity, variable, terms)
            if trial.through_order > reach
        ]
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


def verify(result: Series | DecimalSeries | ClosedForm | Rate) -> Verification:
    """Check a series, a closed form or a rate of the order ∞ against the definition.

    One check enumerates the words of a D_N that has settled, exactly. Another evaluates that D_N in
    mpmath, where the remainder must shrink like the next power of the variable. Orders that no
    short D_N reaches are held against certified rates at tiny values, if the models have zeros.
    A decimal series is held against those rates alone. A series of a variance, an excess, a
    Rényi rate or a capacity is held against that quantity as a number. A rate of the order ∞,
    which has no series, is held against the repetitions of all short words.

    Parameters
    ----------
    result : Series, DecimalSeries, ClosedForm or Rate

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
    if isinstance(result, OnCycle):
        return Verification(result.question, 0, [cycles.trial(result)])
    if not isinstance(result, Series | DecimalSeries | ClosedForm):
        raise InputError(
            "verify takes a series, a closed form or a finite rate of the order inf, not "
            f"{'this number' if isinstance(result, Rate) else type(result).__name__}"
        )
    statistic = result.question.statistic
    if not (isinstance(statistic, Expectation) or statistic.is_on_windows):
        raise HypothesisError(f"there is no way to verify the {statistic.noun}")
    if isinstance(result, ClosedForm):
        found = _of_formula(result)
    elif statistic.is_on_windows:
        if not (found := by_numbers.on_windows(result)):
            raise HypothesisError(
                f"the {statistic.noun} as a number is not sharp enough to check this"
            )
    else:
        found = _of_series(result) if isinstance(result, Series) else _of_decimals(result)
    if not found:
        raise HypothesisError(
            "no D_N settles to this series, and no certified rate is sharp enough to check it"
        )
    return Verification(result.question, result.order, found)


def verified(result: Verifiable) -> Verifiable:
    """The result with its verification, which it then prints."""
    return replace(result, verification=verify(result))
