"""The way into the engines for a subject with Gaussian or Poisson emissions, or Gaussian noise.

Only the pairs of a form and a statistic that are listed here are answered. Any other is refused.
"""

from collections.abc import Callable
from typing import Any

from flint import arb

from hmmsym.algebra import reals
from hmmsym.algebra.precision import working_precision
from hmmsym.answers import numbers
from hmmsym.model.gaussian_channels import GaussianChannel
from hmmsym.model.parameters import require_numbers
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.numeric.continuous import renyi, statistics
from hmmsym.numeric.continuous.problem import Problem
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question.forms import AsNumber, AsPairs, Form
from hmmsym.question.question import Question
from hmmsym.question.statistics import Chernoff, Expectation, Optimum, Renyi, Statistic, Variance
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, ENTROPY, INFORMATION, Subject
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import HypothesisError, InputError, out_of_reach
from hmmsym.runtime.wording import option


def _refusal(subject: Subject, wanted: str) -> HypothesisError:
    has = subject.models[0].densities or "a channel with Gaussian noise"
    return HypothesisError(f"there is no {wanted} for {has}")


def _problem(subject: Subject) -> Problem:
    """The subject for the engines. For an information, it is the entropy of the output."""
    require_numbers(subject)
    if isinstance(subject.channel, GaussianChannel):
        return Problem.of(Quantity.entropy, [subject.channel.output(subject.models[0])])
    if subject.kind == ENTROPY:
        return Problem.of(Quantity.entropy, subject.models)
    return Problem.of(subject.kind.terms, [subject.models[0], subject.models[-1]])


def _less_noise(subject: Subject, outcome: Outcome) -> Outcome:
    """An outcome for `_problem` as the subject's: an information lacks the noise's entropy."""
    if not isinstance(subject.channel, GaussianChannel):
        return outcome
    with working_precision(30):
        variance = reals.sharp_ball(subject.channel.tables["variance"].item(), 100)
        return Outcome.derived(outcome.ball - ((2 * arb.pi() * variance).log() + 1) / 2, outcome)


def conditionals(subject: Subject, n: int, goal: Goal, seed: int) -> list[Outcome]:
    """The values for N = 1 to n, as far as they are finite."""
    if subject.channel is not None and not subject.channel.is_memoryless:
        raise _refusal(subject, "information at finite N, once it has several taps,")
    problem = _problem(subject)
    if infinite := problem.infinite():
        n = min(n, len(infinite.witness or ()) - 1)
    found = statistics.conditionals(problem, n, goal, seed) if n else []
    if goal.insists and not all(x.ball.rad() <= goal.tolerance for x in found):
        out_of_reach(goal.places)
    return [_less_noise(subject, outcome) for outcome in found]


def _mean(question: Question[AsNumber]) -> Outcome | Infinite:
    subject, form = question.subject, question.form
    problem = _problem(subject)
    if form.n is not None:
        values = conditionals(subject, form.n, form.goal, form.seed)
        return values[-1] if len(values) == form.n else problem.infinite() or values[-1]
    return problem.infinite() or _less_noise(
        subject, statistics.rate(problem, form.goal, form.method, form.seed)
    )


def _variance(question: Question[AsNumber]) -> Outcome:
    if question.subject.kind == INFORMATION:
        raise _refusal(question.subject, "variance of the information")
    problem = _problem(question.subject)
    if infinite := problem.infinite():
        raise HypothesisError(f"the variance is not finite: {infinite.reason}")
    return statistics.variance_rate(problem, question.form.goal, question.form.seed)


def _renyi(question: Question[AsNumber]) -> Outcome | Infinite:
    assert isinstance(question.statistic, Renyi)
    alpha, is_entropy = question.statistic.alpha, question.subject.kind == ENTROPY
    if alpha < 0 or (alpha == 0 and not is_entropy):
        raise InputError(f"{option('alpha')} must be positive")
    if alpha == 1:
        return _mean(question)
    return renyi.rate(
        _problem(question.subject), alpha, question.form.goal, question.form.seed, is_entropy
    )


def _chernoff(question: Question[AsNumber]) -> Optimum:
    return Optimum(
        *renyi.chernoff(_problem(question.subject), question.form.goal, question.form.seed)
    )


def _number(
    find: Callable[[Question[AsNumber]], Outcome | Infinite | Optimum],
) -> Callable[[Question[AsNumber]], Rate]:
    return lambda question: numbers.shown(question, find(question))


_KNOWN: dict[tuple[type[Form], type[Statistic]], Callable[[Question[Any]], Any]] = {
    (AsNumber, Expectation): _number(_mean),
    (AsNumber, Variance): _number(_variance),
    (AsNumber, Renyi): _number(_renyi),
    (AsNumber, Chernoff): _number(_chernoff),
    (AsPairs, Expectation): numbers.pairs,
}


def answer(question: Question[Any]) -> Any:
    """The result for a question about a continuous subject, or a refusal that names what lacks."""
    subject, form, statistic = question.subject, question.form, question.statistic
    if subject.kind not in (ENTROPY, CROSS_ENTROPY, DIVERGENCE, INFORMATION):
        raise _refusal(subject, str(subject.kind))
    if (known := _KNOWN.get((type(form), type(statistic)))) is not None:
        return known(question)
    if type(statistic) is Expectation:
        raise _refusal(subject, form.noun)
    raise _refusal(
        subject,
        statistic.noun if isinstance(form, AsNumber) else f"{form.noun} of the {statistic.noun}",
    )
