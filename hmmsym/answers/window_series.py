"""Series of a variance, an excess, a Rényi rate or a capacity, with powers of log ε."""

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import parameter
from hmmsym.answers import real_entries
from hmmsym.answers.coefficients import decimal_coefficient, limit_remark, rounded
from hmmsym.answers.numbers import noted
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.model import parameters
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.question.forms import AsSeries
from hmmsym.question.question import Question
from hmmsym.question.subjects import Subject
from hmmsym.results.truncated import Tail
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.wording import option
from hmmsym.series import hypotheses
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.point import Point
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.windows.memory import LongMemoryError

_SPARE_PLACES = 10  # to which balls are sharper than their decimals, so that a 0 shows as one


def centred(question: Question[AsSeries]) -> tuple[Subject, Point]:
    """The subject as a rational function of the distance from the point, and that point."""
    form = question.form
    # One more order may be looked at, for the power of the logarithm in the remainder.
    subject, point = real_entries.rational_about(
        question.subject, form.var, form.around, form.order + 1
    )
    return subject.mapped(lambda process: process.substituted(point.substitution)), point


def _in_balls(
    question: Question[AsSeries], subject: Subject, variable: str
) -> tuple[list[list[Outcome]], int] | None:
    """The weights of the powers of log ε at each order, and the power in the remainder.

    The precision rises until they are sharp. A last weight that is then 0 is left out. None means
    that the statistic has only exact coefficients.
    """
    goal = Goal.of(question.form.digits).finer(_SPARE_PLACES)
    places = goal.places + 2 * question.form.order
    while True:
        with working_precision(places):
            if (
                found := question.statistic.ball_series(subject, variable, question.form.order)
            ) is None:
                return None
        if all(ball.rad() <= goal.tolerance for term in found.terms for ball in term):
            break
        limits.DIGITS.check(places := 2 * places)
    for term in found.terms:
        while term[1:] and term[-1].contains(0):
            term.pop()
    outcomes = [
        [Outcome.certified(ball, Method.WINDOW_SERIES) for ball in term] for term in found.terms
    ]
    return outcomes, found.log_power


def _in_decimals(
    question: Question[AsSeries], subject: Subject, variable: str
) -> tuple[list[list[Outcome]], int]:
    """What `_in_balls` gives, or else the same from exact coefficients."""
    parameters.require_numbers(question.subject, but=question.form.var[:1])
    if found := _in_balls(question, subject, variable):
        return found
    exact = question.statistic.exact_series(subject, variable, question.form.order)
    assert exact is not None
    powers = (log_polynomials.by_powers(term, parameter(variable)) for term in exact.terms)
    return [list(map(rounded, weights)) for weights in powers], exact.log_power


def _tail(log_power: int) -> Tail:
    return Tail.LOGARITHMIC if log_power else Tail.PLAIN


def _found(question: Question[AsSeries], subject: Subject, point: Point) -> Series | DecimalSeries:
    statistic, form, variable = question.statistic, question.form, point.variable
    may_jump = not statistic.is_formal and hypotheses.may_jump(subject.quantity, variable)
    remark = limit_remark(point, "The value at $point$ itself may differ.") if may_jump else None
    if not form.in_decimals and (exact := statistic.exact_series(subject, variable, form.order)):
        terms = log_polynomials.restored(
            [point.in_own_variables(x, k) for k, x in enumerate(exact.terms)]
        )
        facts = [
            *(map(parameter, point.variables) if point.several else [point.distance]),
            *exact.facts,
        ]
        return Series(
            question,
            point,
            remark,
            _tail(exact.log_power),
            terms,
            facts,
            _log_power=exact.log_power,
        )
    weights, power = _in_decimals(question, subject, variable)
    decimals = [decimal_coefficient(question, point, k, own) for k, own in enumerate(weights)]
    return noted(
        DecimalSeries(question, point, remark, _tail(power), decimals, _log_power=power),
        form.digits,
    )


def series(question: Question[AsSeries]) -> Series | DecimalSeries:
    statistic, form = question.statistic, question.form
    if form.n is not None or form.method == "operator":
        unwanted = option("n" if form.n else "method")
        raise HypothesisError(f"a series of the {statistic.noun} takes no {unwanted}")
    subject, point = centred(question)
    try:
        return _found(question, subject, point)
    except (LongMemoryError, NoForgettingError, InfiniteSumError) as error:
        title = statistic.title(question.subject.kind)
        raise HypothesisError(
            f"about {point}, the {title} has no series from finite windows: {error}"
        ) from None
