"""Checking a result in ways that share no recursion with what made it."""

import random
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

from flint import arb

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO, parameter
from hmmsym.answers import real_entries
from hmmsym.answers.by_terms import ByTerms
from hmmsym.answers.formulas import ClosedForm
from hmmsym.answers.low_snr import LowSnr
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
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import option
from hmmsym.series import settling
from hmmsym.series.point import Point
from hmmsym.series.settling import Proof

_RATE_SECONDS = 1.0  # for each certified rate
_SHARP = 0.05  # the relative error in a coefficient that must show, for it to count as checked
_BITS = 2000
Verifiable = TypeVar("Verifiable", bound=Series | DecimalSeries | ClosedForm)


def _by_rates(
    quantity: Quantity,
    variable: str,
    series: list[tuple[arb, arb]],
    at: str = "",
    rate_at: reference.RateAt | None = None,
) -> list[Trial]:
    """The trial against certified rates near the point, unless they are sharp at no order."""
    terms = None if rate_at else ByTerms.of(quantity, Point((variable,)))
    if terms and not terms.shrinks_plainly(len(series) - 1):
        return []
    agrees, allowance, (far, near) = reference.judged(
        quantity, variable, series, _RATE_SECONDS, terms.onset if terms else 0, rate_at
    )
    name = "quadrature" if rate_at else "certified rates"
    sizes = [arb(1).max(abs(a) + abs(b)) for a, b in series]
    seen = list(takewhile(lambda k: allowance[k] < _SHARP * sizes[k], range(len(series))))
    span = f"from {variable} = 1e-{far} to 1e-{near}{at}, the remainder"
    if not agrees:
        return [Trial(name, False, len(series) - 1, f"{span} does not shrink")]
    if not seen:
        return []
    shown = f"an error of {float(allowance[seen[-1]]):.0e} in coefficient {seen[-1]} would show"
    found = f"{span} shrinks as it must"
    if far == near:  # one value shows no trend
        found = f"at {variable} = 1e-{far}{at}, the remainder is within the errors"
    return [Trial(name, True, seen[-1], f"{found}, and {shown}")]


def _exact_by_rates(
    quantity: Quantity,
    variable: str,
    terms: list[LogLinear],
    rate_at: reference.RateAt | None = None,
) -> list[Trial]:
    """That trial for exact coefficients, at arbitrary values of any other parameters."""
    others, series = trials.generic_values(quantity, variable), []
    for term in terms:
        value = term.substitute(others)
        weight = next((w for a, w in value.logs if a == parameter(variable)), ZERO)
        plain = value.substitute({variable: ONE})
        series.append((plain.ball(_BITS), LogLinear(weight).ball(_BITS)))
    at = "".join(f", {name} = {value}" for name, value in others.items())
    return _by_rates(trials.in_numbers(quantity, variable), variable, series, at, rate_at)


def _centred(series: Series | DecimalSeries) -> Quantity:
    """The quantity that the engines expanded, as a function of the distance from the point."""
    subject, point = series.question.subject, series.point
    return point.centred(
        real_entries.about(subject, point.variables, point.around, series.order)[0]
    )


def _of_decimals(series: DecimalSeries) -> list[Trial]:
    """The decimals as they are printed, against certified rates."""
    subject, point = series.question.subject, series.point
    if series.question.form.n is not None or subject.is_continuous:
        raise InputError(f"these decimals are exact values: verify without {option('digits')}")

    def in_nats(number: Rate, k: int) -> arb:
        assert number.digits is not None
        return number.digits.ball / subject.unit.ball(arb(point.side**k))

    with working_precision((series.question.form.digits or 0) + 20):
        balls = [
            (in_nats(c, k), arb(0))
            if isinstance(c, Rate)
            else (in_nats(c.constant, k), in_nats(c.logarithm, k))
            for k, c in enumerate(series)
        ]
    return _by_rates(trials.in_numbers(_centred(series), point.variable), point.variable, balls)


def _at_low_snr(series: Series) -> list[Trial]:
    """The trials on a stand-in with other nodes, and one on the Gaussian models themselves."""
    question, low = series.question, LowSnr(series.question)
    terms, variable, stretch = series.point.in_distance(series.terms), low.variable, low.stretch
    finite = low.stand_in(spare=2), variable, low.finite_part(terms)
    found = trials.of_series(*finite, question.form.n)
    if question.form.n is None and all(t.through_order < len(finite[2]) - 1 for t in found):
        found += _exact_by_rates(*finite)
    where = ", on other nodes" + f", with {variable} for its square root" * (stretch > 1)
    found = [
        replace(t, through_order=t.through_order // stretch, detail=t.detail + where) for t in found
    ]
    others = trials.generic_values(question.subject, variable)
    with suppress(InputError):  # the models may not be valid at those values
        if not low.point.several:
            low = LowSnr(replace(question, subject=question.subject.with_values(others)))
            numbers = [term.substitute(others) for term in terms]
            found += _exact_by_rates(low.components, variable, numbers, low.rate_at)
    return found


def _of_series(series: Series) -> list[Trial]:
    if series.question.subject.is_continuous:
        return _at_low_snr(series)
    point, n = series.point, series.question.form.n
    quantity, variable = _centred(series), point.variable
    terms = point.in_distance(series.terms)
    if n is None and ByTerms.of(quantity, point).rare.terms:  # no D_N settles to it
        return _exact_by_rates(quantity, variable, terms)
    found = trials.of_series(quantity, variable, terms, n)
    reach = max((trial.through_order for trial in found), default=-1)
    if (
        n is None
        and reach < series.order
        and settling.proof(quantity, variable) is Proof.FIXED_POINT
    ):
        found += [
            trial
            for trial in _exact_by_rates(quantity, variable, terms)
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


def verify(result: Series | DecimalSeries | ClosedForm) -> Verification:
    """Check a series or a closed form against the definition.

    One check enumerates the words of a D_N that has settled, exactly. Another evaluates that D_N in
    mpmath, where the remainder must shrink like the next power of the variable. Orders that no
    short D_N reaches are held against certified rates at tiny values, if the models have zeros.
    A decimal series is held against those rates alone.

    Parameters
    ----------
    result : Series, DecimalSeries or ClosedForm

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
    if not isinstance(result, Series | DecimalSeries | ClosedForm):
        raise InputError(f"verify takes a series or a closed form, not {type(result).__name__}")
    if not isinstance(result.question.statistic, Expectation):
        raise HypothesisError(f"there is no way to verify the {result.question.statistic.noun}")
    if isinstance(result, ClosedForm):
        found = _of_formula(result)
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
