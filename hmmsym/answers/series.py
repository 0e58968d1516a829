"""Answers that are series. The engines expand about 0 from above, so the point is moved there."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NoReturn

from hmmsym.algebra import functions, relations
from hmmsym.algebra.logs import LogLinear
from hmmsym.answers import continuous, real_entries
from hmmsym.answers.by_terms import ByTerms
from hmmsym.answers.coefficients import decimal_coefficient, limit_remark, rounded
from hmmsym.answers.low_snr import LowSnr
from hmmsym.answers.numbers import noted
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.model import parameters
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import closed_forms
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.question.forms import AsSeries
from hmmsym.question.question import Question
from hmmsym.question.statistics import Estimates, Expectation
from hmmsym.results.truncated import Tail
from hmmsym.runtime.errors import HmmsymError, HypothesisError
from hmmsym.runtime.wording import option
from hmmsym.series import hypotheses
from hmmsym.series.coefficients import Expansion
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.typeset.document import Prose

_LONE_PLACES = 10  # that the cost of lone events can reach
_TRIAL = Goal(places=3, quick=2.0)  # to which decimals are tried, before a refusal advises them


def _is_the_limit(value: LogLinear | None, found: Expansion) -> bool:
    """Whether a value, where None is infinity, is what an expansion tends to at its point."""
    is_finite = functions.is_zero(found.logs[0])
    if value is None or not is_finite:
        return value is None and not is_finite
    return relations.decided_equal(value, found.plain[0])


class _Centred:
    """A question about a series, with its quantity as a function of the distance from the point."""

    def __init__(self, question: Question[AsSeries]) -> None:
        self.question, self.form = question, question.form
        form = self.form
        whole, self.point = real_entries.about(question.subject, form.var, form.around, form.order)
        self.quantity: Quantity = self.point.centred(whole)
        self.variable = self.point.variable
        self._by_terms = cache(partial(ByTerms.of, point=self.point))

    def exact(self) -> Expansion:
        form = self.form
        try:
            return self.question.statistic.series(self.quantity, self.variable, form.order, form.n)
        except (InfiniteSumError, NoForgettingError) as error:
            if not self._is_mean_rate:
                raise
            first = getattr(error, "first", form.order)
        terms = self._by_terms(self.quantity)
        if first < form.order and not terms.rare.terms:  # so that a refusal comes early
            terms.exact(first)
        return terms.exact(form.order)

    @property
    def _is_mean_rate(self) -> bool:
        return isinstance(self.question.statistic, Expectation) and self.form.n is None

    def estimates(self, order: int, goal: Goal) -> tuple[Estimates, Tail]:
        """The decimal coefficients, and what is known of their remainder.

        Where the usual estimates are refused, lone events may still give the first order.
        """
        form, variable = replace(self.form, order=order), self.variable
        near = real_entries.rounded(self.quantity, variable, goal)
        terms = self._by_terms(near) if self._is_mean_rate and form.method is None else None
        if terms and terms.rare.terms:
            wider = terms.widened(order) if goal.places <= _LONE_PLACES and order <= 1 else terms
            with suppress(HypothesisError):  # cut sums would leave no bound on the remainder
                if wider != terms:
                    return self._by_lone_events(wider, form, goal)
            return self._by_lone_events(terms, form, goal)
        try:
            pairs = self.question.statistic.estimated_series(near, variable, form, goal)
        except HypothesisError:
            with suppress(HypothesisError):
                if terms and order <= 1 and (wider := terms.widened(order)).rare.terms:
                    return self._by_lone_events(wider, form, goal)
            raise
        analytic = hypotheses.keeps_support(self.quantity, variable)
        return pairs, Tail.PLAIN if analytic else Tail.UNKNOWN

    def _by_lone_events(self, terms: ByTerms, form: AsSeries, goal: Goal) -> tuple[Estimates, Tail]:
        pairs, exact_part = terms.estimates(form, goal)
        if self.question.subject.hidden:  # what is exact is so only for the rounded entries
            pairs = [(_inexact(a), _inexact(b)) for a, b in pairs]
        return pairs, Tail.UNKNOWN if exact_part is None else _tail(exact_part)

    def remark(self, found: Expansion | None) -> Prose | None:
        """A sentence, if the limit that the series has at the point may not be the rate there."""
        point, forgets = self.point, found is None or found.forgets
        if self.form.n or (forgets and not hypotheses.may_jump(self.quantity, self.variable)):
            return None
        if found is None or (there := closed_forms.at_zero(self.quantity, self.variable)) is None:
            doubt = "The rate at $point$ itself may differ, or depend on a start."
        elif _is_the_limit(there.value, found):
            return None
        else:
            doubt = "It differs from the rate at $point$ itself."
        return limit_remark(point, doubt)

    def advice(self, first: int) -> str:
        """How to get decimals from the order `first` on, if that can be seen to work."""
        if self.point.several:
            return ""
        if free := [name for name in self.question.subject.parameters if name != self.variable]:
            return f" Decimals need {option('digits')}, and a number for {', '.join(free)}."
        if first == 1 and self._is_mean_rate and self._by_terms(self.quantity).rare.terms:
            return f" For decimals, give {option('digits')}."  # a trial could take as long as they
        if hypotheses.keeps_support(self.quantity, self.variable):  # every order is as easy
            first = self.form.order
        reached = None
        with suppress(HmmsymError):
            for order in range(first, self.form.order + 1):
                self.estimates(order, _TRIAL)
                reached = order
        if reached is None:
            return ""
        extent = "" if reached == self.form.order else f" to order {reached} at least"
        return f" For decimals{extent}, give {option('digits')}."


class _AtLowSnr(_Centred):
    """The same for Gaussian densities that meet at the point. Their coefficients are exact."""

    def __init__(self, question: Question[AsSeries]) -> None:
        self.question, self.form, self._low = question, question.form, LowSnr(question)
        self.point, self.variable = self._low.point, self._low.variable

    def exact(self) -> Expansion:
        return self._low.expansion()

    def estimates(self, order: int, goal: Goal) -> NoReturn:
        raise continuous.refusal(self.question.subject, "decimal of an infinite sum")

    def remark(self, found: Expansion | None) -> None:
        return None

    def advice(self, first: int) -> str:
        return ""


def _tail(found: Expansion) -> Tail:
    if not found.bounded:
        return Tail.SMALLER
    return Tail.LOGARITHMIC if found.logarithmic else Tail.PLAIN


def _inexact(outcome: Outcome) -> Outcome:
    return Outcome.estimated(outcome.ball, Method.LONE_EVENTS)


def _exact(centred: _Centred) -> Series:
    point = centred.point
    try:
        found = centred.exact()
    except InfiniteSumError as error:
        scope = (
            " and with the real entries taken as free" if centred.question.subject.hidden else ""
        )
        raise InfiniteSumError(
            f"about {point}{scope}, {error}.{centred.advice(error.first)}"
        ) from None
    terms, facts = point.restored(found)
    terms = relations.restored(terms)
    return Series(centred.question, point, centred.remark(found), _tail(found), terms, facts)


def _exact_if_finite(centred: _Centred) -> Expansion | None:
    """The exact coefficients, unless they are infinite sums or the caller wants the operator."""
    if centred.form.method == "operator" and centred.form.n is None:
        return None
    try:
        return centred.exact()
    except InfiniteSumError:
        if centred.form.method == "exact":
            raise
        return None


def _decimal(centred: _Centred) -> DecimalSeries:
    """Exact coefficients, rounded, wherever they can be had; and otherwise estimates."""
    if found := _exact_if_finite(centred):
        pairs = [(rounded(a), rounded(LogLinear(b))) for a, b in zip(found.plain, found.logs)]
        tail = _tail(found)
    else:
        pairs, tail = centred.estimates(centred.form.order, Goal.of(centred.form.digits))
    terms = [
        decimal_coefficient(centred.question, centred.point, k, pair)
        for k, pair in enumerate(pairs)
    ]
    decimals = DecimalSeries(centred.question, centred.point, centred.remark(found), tail, terms)
    return noted(decimals, centred.form.digits)


def series(question: Question[AsSeries]) -> Series | DecimalSeries:
    if question.form.in_decimals:
        parameters.require_numbers(question.subject, but=question.form.var)
    centred = (_AtLowSnr if question.subject.is_continuous else _Centred)(question)
    try:
        return _decimal(centred) if question.form.in_decimals else _exact(centred)
    except NoForgettingError as error:
        raise NoForgettingError(f"about {centred.point}, {error}") from None
