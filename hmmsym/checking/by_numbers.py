"""Holding a series against the numbers that it expands, at small values of its variable."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

from flint import arb, fmpq

from hmmsym.algebra import log_polynomials, reals
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import Scalar, parameter
from hmmsym.answers import window_series
from hmmsym.answers.by_terms import ByTerms
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking import trials
from hmmsym.model import real_entries
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.numeric import reference
from hmmsym.numeric.outcome import UNKNOWN, Goal, Outcome
from hmmsym.numeric.reference import Agreement
from hmmsym.question.forms import AsNumber
from hmmsym.question.subjects import Subject
from hmmsym.results.checks import Trial
from hmmsym.results.decimal_series import weights_of
from hmmsym.runtime.errors import HmmsymError
from hmmsym.series.point import Point

_SECONDS = 1.0  # for each number
_SHARP = 0.05  # of a term, below which the remainder must fall for it to count as checked
_BITS = 2000
SeriesBalls = list[list[arb]]  # at [order][power of the logarithm]
Settings = Mapping[str, Scalar]


class _Quickly(AsNumber):
    """A number whose digits are only aimed at, for a short time."""

    @property
    def goal(self) -> Goal:
        return Goal(self.digits or 1, quick=_SECONDS / 2)


def _exact_weights(terms: Sequence[ExactValue], variable: str, others: Settings) -> SeriesBalls:
    """The weights of the powers of the variable's logarithm, at values of the other parameters."""
    weights = (log_polynomials.by_powers(x.substitute(others), parameter(variable)) for x in terms)
    return [[weight.ball(_BITS) for weight in own] for own in weights]


def _decimal_weights(series: DecimalSeries) -> SeriesBalls:
    """Those weights as they are printed, in nats and in the distance from the point."""
    side, question = series.point.side, series.question
    with working_precision((question.form.digits or 15) + 20):
        unit = question.subject.unit.ball(arb(1), question.statistic.dimension)
        return [
            [weight.digits.ball * side**k / unit for weight in weights_of(term) if weight.digits]
            for k, term in enumerate(series)
        ]


def _trial(
    method: str, found: Agreement, series: SeriesBalls, variable: str, others: Settings
) -> list[Trial]:
    """What the numbers showed, unless they were sharp at no order."""
    agrees, allowance, (far, near) = found
    sizes = [arb(1).max(sum(map(abs, weights), arb(0))) for weights in series]
    seen = list(takewhile(lambda k: allowance[k] < _SHARP * sizes[k], range(len(series))))
    at = "".join(f", {name} = {value}" for name, value in others.items())
    span = f"at distances in {variable} from 1e-{far} to 1e-{near}{at}, the remainder"
    if not agrees:
        return [Trial(method, False, len(series) - 1, f"{span} does not shrink")]
    if not seen:
        return []
    size = f"{float(allowance[seen[-1]]):.0e} times the distance to the power {seen[-1]}"
    detail = f"{span} is as small as it must be, down to about {size}"
    if far == near:  # one value shows no trend
        detail = f"at the distance 1e-{far} in {variable}{at}, the remainder is within {size}"
    return [Trial(method, True, seen[-1], detail)]


def of_mean(
    quantity: Quantity,
    variable: str,
    series: Sequence[ExactValue] | DecimalSeries,
    by_quadrature: reference.RateAt | None = None,
) -> list[Trial]:
    """The trial of a rate's series, against certified rates unless others are given.

    Any other parameters take arbitrary values.
    """
    others, quantity = (
        trials.generic_values(quantity, variable),
        trials.in_numbers(quantity, variable),
    )
    weights = (
        _decimal_weights(series)
        if isinstance(series, DecimalSeries)
        else _exact_weights(series, variable, others)
    )
    onset = reference.first_decade(quantity, variable, weights)
    if by_quadrature is None:
        terms = ByTerms.of(quantity, Point((variable,)))
        if not terms.shrinks_plainly(len(weights) - 1):
            return []
        onset = max(onset, terms.onset)
    truth = by_quadrature or reference.certified_rates(quantity, variable)
    found = reference.judged(truth, weights, _SECONDS, onset)
    return _trial(
        "quadrature" if by_quadrature else "certified rates", found, weights, variable, others
    )


def with_rounded_constants(subject: Subject) -> Subject:
    """The subject with a very near fraction for each root or function of numbers."""
    constants = reals.approximations(subject.hidden, _BITS)
    return subject.mapped(lambda process: process.substituted(constants))


def on_windows(series: Series | DecimalSeries) -> list[Trial]:
    """The trial of a variance, excess, Rényi rate or capacity, by the engines for their numbers."""
    subject, point = window_series.centred(series.question)
    variable, statistic = point.variable, series.question.statistic
    others = trials.generic_values(subject.quantity, variable)
    family = with_rounded_constants(
        subject.mapped(partial(real_entries.substituted, settings=others))
    )

    def truth(x: fmpq, goal: Goal) -> arb:
        with suppress(HmmsymError, ZeroDivisionError):
            there = family.mapped(lambda process: process.substituted({variable: x}))
            if reference.is_valid(there.quantity):
                found = statistic.number(there, _Quickly(goal.places))
                outcome = found if isinstance(found, Outcome | Infinite) else found.value
                return outcome.ball if isinstance(outcome, Outcome) else UNKNOWN
        return UNKNOWN

    weights = (
        _decimal_weights(series)
        if isinstance(series, DecimalSeries)
        else _exact_weights(point.in_distance(series.terms), variable, others)
    )
    onset = reference.first_decade(family.quantity, variable, weights)
    found = reference.judged(truth, weights, _SECONDS, onset, series._log_power)
    return _trial(f"the {statistic.noun} as a number", found, weights, variable, others)
