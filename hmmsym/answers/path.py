"""The one way from any question to its result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hmmsym.algebra.rational import ONE
from hmmsym.answers import continuous, finite, formulas, numbers, radius, series, window_series
from hmmsym.question import forms
from hmmsym.question.question import Question
from hmmsym.question.statistics import Expectation, Renyi

# The forms that call a method of the statistic, and so serve every statistic that has it.
_OF_ANY_STATISTIC: dict[type[forms.Form], Callable[[Question[Any]], Any]] = {
    forms.AsNumber: numbers.number,
    forms.AsSeries: series.series,
    forms.AtLength: finite.values,
}
_OF_THE_MEAN: dict[type[forms.Form], Callable[[Question[Any]], Any]] = {
    forms.AsSettling: finite.settling,
    forms.AsRadius: radius.convergence,
    forms.AsFormula: formulas.derived,
    forms.AsPairs: numbers.pairs,
    forms.AsCurvature: numbers.curvature,
}


def answer(question: Question[Any]) -> Any:
    """The result for a question. Its type is the one that the function for the form returns."""
    if question.subject.is_continuous:
        return continuous.answer(question)
    form, statistic = type(question.form), question.statistic
    if form is forms.AsSeries and statistic == Renyi(ONE):
        return series.series(replace(question, statistic=Expectation()))
    if form is forms.AsSeries and statistic.is_on_windows:
        return window_series.series(question)
    if form in _OF_THE_MEAN and not isinstance(question.statistic, Expectation):
        question.statistic.refuse(form)
    return (_OF_ANY_STATISTIC | _OF_THE_MEAN)[form](question)
