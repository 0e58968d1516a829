"""Answers that are one number, or a matrix of numbers."""

from collections.abc import Sequence
from typing import TypeVar

from hmmsym.model.parameters import require_numbers
from hmmsym.numeric import pairwise
from hmmsym.numeric.estimates import fisher
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question.forms import AsCurvature, AsNumber, AsPairs
from hmmsym.question.question import Question
from hmmsym.question.statistics import Optimum
from hmmsym.question.subjects import DIVERGENCE, ENTROPY, Kind, Subject
from hmmsym.results.base import Result
from hmmsym.results.chernoff import at_order
from hmmsym.results.matrix import Cell, Distances, Matrix
from hmmsym.results.rates import Rate, rate_from
from hmmsym.runtime.errors import HypothesisError, InputError, out_of_reach

R = TypeVar("R", bound=Result)


def noted(result: R, digits: int | None) -> R:
    """The result, after a warning if it falls short of the digits."""
    if not result.ok:
        out_of_reach(digits)
    return result


def number(question: Question[AsNumber]) -> Rate:
    form = question.form
    found = question.statistic.number(question.subject, form)
    if isinstance(found, Optimum):
        return noted(
            at_order(rate_from(question, found.value, form.goal), found.alpha), form.digits
        )
    return noted(rate_from(question, found, form.goal), form.digits)


def _require(subject: Subject, kind: Kind, noun: str) -> None:
    if subject.kind != kind:
        raise HypothesisError(f"there is no {noun} for the {subject.kind}")


def _cells(
    table: Sequence[Sequence[Outcome | None]], goal: Goal, subject: Subject
) -> list[list[Cell]]:
    return [[Cell.of(outcome, goal, subject.unit) for outcome in row] for row in table]


def pairs(question: Question[AsPairs]) -> Distances:
    subject, form, goal = question.subject, question.form, Goal.of(question.form.digits)
    _require(subject, DIVERGENCE, form.noun)
    require_numbers(subject)
    if len(form.names) != len(subject.models):
        raise InputError(f"there are {len(form.names)} names for {len(subject.models)} models")
    rates = pairwise.divergences([m.process for m in subject.models], goal, form.seed, form.jobs)
    caption = "D(row||column)"
    if form.symmetric:
        rates = pairwise.symmetrised(rates, goal)
        caption = f"The mean of {caption} and D(column||row)"
    matrix = Distances(question, caption, list(form.names), _cells(rates, goal, subject))
    return noted(matrix, form.digits)


def curvature(question: Question[AsCurvature]) -> Matrix:
    subject, form, goal = question.subject, question.form, Goal.of(question.form.digits)
    _require(subject, ENTROPY, form.noun)
    require_numbers(subject.with_values(form.at))
    cells = _cells(fisher.information(subject.p, form.at, goal), goal, subject)
    matrix = Matrix(question, "Fisher information per symbol", list(form.at), cells)
    return noted(matrix, form.digits)
