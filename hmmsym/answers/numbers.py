"""Answers that are one number, or a matrix of numbers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, starmap
from typing import TypeVar

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO
from hmmsym.answers import real_entries
from hmmsym.answers.real_entries import Nearby
from hmmsym.model.hmm import wrapped
from hmmsym.model.parameters import require_numbers
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.numeric import pairwise
from hmmsym.numeric.capacity import Attained
from hmmsym.numeric.estimates import fisher
from hmmsym.numeric.likeliest import Repeated
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question.forms import AsCurvature, AsNumber, AsPairs
from hmmsym.question.question import Question
from hmmsym.question.statistics import Found, Optimum
from hmmsym.question.subjects import DIVERGENCE, ENTROPY, Kind, Subject
from hmmsym.results.attained import Capacity, on_cycle
from hmmsym.results.base import Result
from hmmsym.results.chernoff import at_order
from hmmsym.results.matrix import Cell, Distances, Matrix
from hmmsym.results.rates import Rate, rate_from
from hmmsym.runtime.errors import HypothesisError, InputError, LimitError, out_of_reach

R = TypeVar("R", bound=Result)
_MOST_WORK = 32  # states times the square of the constants, past which no closed form is sought


def noted(result: R, digits: int | None) -> R:
    """The result, after a warning if it falls short of the digits."""
    if not result.ok:
        out_of_reach(digits)
    return result


def _in_general(question: Question[AsNumber]) -> Outcome | None:
    """The closed form at the true values of real entries, if the general one is within reach."""
    subject, form = question.subject, question.form
    is_needed = subject.parameters or form.method == "exact"
    states = max(model.states for model in subject.models)
    if not is_needed and len(subject.hidden) ** 2 * (states - 1) > _MOST_WORK:
        return None
    try:
        found = question.statistic.number(subject, form)
        if isinstance(found, Outcome) and found.exact is not None:
            is_zero = log_polynomials.equal(found.exact, LogLinear())
            (value,) = log_polynomials.restored([found.exact * ZERO if is_zero else found.exact])
            return replace(found, exact=value)
    except (HypothesisError, LimitError):
        if subject.parameters:
            raise
    return None


def _of_real_entries(question: Question[AsNumber]) -> Found:
    """A closed form if there is one, or else the number of nearby models with a wider error."""
    subject, statistic, form = question.subject, question.statistic, question.form
    real_entries.require_one_formula(subject)
    if (exact := _in_general(question)) is not None:
        return exact
    if subject.parameters:  # it is infinite, or it is refused
        return statistic.number(subject, form)
    if form.method == "exact" and not subject.quantity.infinite():
        raise HypothesisError("no closed form was found for these real entries")
    near = Nearby(subject, form.goal, real_entries.error_bound(statistic, form.n))
    found = statistic.number(near.subject, form)
    if isinstance(found, Optimum | Repeated | Attained) and isinstance(found.value, Outcome):
        return found._replace(value=near.widened(found.value))
    if isinstance(found, Outcome):
        return near.widened(found, relative=not statistic.dimension)
    return found


def number(question: Question[AsNumber]) -> Rate:
    if question.subject.hidden:
        return shown(question, _of_real_entries(question))
    return shown(question, question.statistic.number(question.subject, question.form))


def shown(question: Question[AsNumber], found: Found) -> Rate:
    """What an engine found as the question's result, after a warning if it lacks digits."""
    form = question.form
    value = found if isinstance(found, Outcome | Infinite) else found.value
    rate = rate_from(question, value, form.goal)
    if isinstance(found, Optimum):
        rate = at_order(rate, found.alpha)
    elif isinstance(found, Repeated):
        rate = on_cycle(rate, found.cycle)
    elif isinstance(found, Attained):
        rate = Capacity.of(rate, found.value.ball, wrapped(found.source))
    return noted(rate, form.digits)


def _require(subject: Subject, kind: Kind, noun: str) -> None:
    if subject.kind != kind:
        raise HypothesisError(f"there is no {noun} for the {subject.kind}")


def _widened(table: Sequence[Sequence[Outcome | None]], near: Nearby) -> pairwise.RateTable:
    return [[x and near.widened(x) for x in row] for row in table]


def _cells(table: pairwise.RateTable, goal: Goal, subject: Subject) -> list[list[Cell]]:
    return [[Cell.of(x, goal, subject.unit) for x in row] for row in table]


def _divergences(subject: Subject, form: AsPairs, goal: Goal) -> pairwise.RateTable:
    if subject.is_continuous:
        return pairwise.of_densities(subject.models, goal, form.seed, form.jobs)
    ordered = permutations([model.process for model in subject.models], 2)
    divergences = list(starmap(Quantity.divergence, ordered)) if subject.hidden else []
    near = Nearby(subject, goal, real_entries.of_the_mean, divergences)
    processes = [model.process for model in near.subject.models]
    return _widened(pairwise.divergences(processes, goal, form.seed, form.jobs), near)


def pairs(question: Question[AsPairs]) -> Distances:
    subject, form, goal = question.subject, question.form, Goal.of(question.form.digits)
    _require(subject, DIVERGENCE, form.noun)
    require_numbers(subject)
    if len(form.names) != len(subject.models):
        raise InputError(f"there are {len(form.names)} names for {len(subject.models)} models")
    rates, caption = _divergences(subject, form, goal), "D(row||column)"
    if form.symmetric:
        rates = pairwise.symmetrised(rates, goal)
        caption = f"The mean of {caption} and D(column||row)"
    matrix = Distances(question, caption, list(form.names), _cells(rates, goal, subject))
    return noted(matrix, form.digits)


def curvature(question: Question[AsCurvature]) -> Matrix:
    subject, form, goal = question.subject, question.form, Goal.of(question.form.digits)
    _require(subject, ENTROPY, form.noun)
    require_numbers(subject.with_values(form.at))
    linear = real_entries.linearised(subject, form.at) if subject.hidden else subject
    near = Nearby(linear, goal, quantities=[linear.quantity.substituted({**form.at})])
    found = _widened(fisher.information(near.subject.p, form.at, goal), near)
    cells = _cells(found, goal, subject)
    matrix = Matrix(question, "Fisher information per symbol", list(form.at), cells)
    return noted(matrix, form.digits)
