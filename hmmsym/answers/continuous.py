"""The way into the engines for a subject with Gaussian or Poisson emissions, or Gaussian noise.

Only the pairs of a form and a statistic that are listed here are answered. Any other is refused.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flint import arb

from hmmsym.algebra import reals
from hmmsym.algebra.precision import working_precision
from hmmsym.answers import numbers
from hmmsym.model.gaussian_channels import GaussianChannel
from hmmsym.model.hmm import HMM
from hmmsym.model.parameters import require_numbers
from hmmsym.model.quantity import Infinite
from hmmsym.numeric.continuous import renyi, statistics
from hmmsym.numeric.continuous.problem import DensityProblem
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question.forms import AsNumber, AsPairs, AsSeries, AtLength, Form
from hmmsym.question.question import Question
from hmmsym.question.statistics import Chernoff, Expectation, Optimum, Renyi, Statistic, Variance
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, ENTROPY, INFORMATION, Kind, Subject
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import HypothesisError, InputError, out_of_reach
from hmmsym.runtime.wording import either, option


def refusal(subject: Subject, wanted: str, advice: str = "") -> HypothesisError:
    """The error that says what a continuous subject does not have."""
    densities = subject.models[0].densities
    has = f"{densities.family} emissions" if densities else "a channel with Gaussian noise"
    return HypothesisError(f"there is no {wanted} for {has}: it needs a finite alphabet{advice}")


def observed(subject: Subject, n: int | None = None) -> tuple[Kind, list[HMM]]:
    """A kind and its models, whose value is the subject's but for the entropy of any noise.

    On n symbols, a filter's unknown first inputs would add to that entropy, so it is refused.
    """
    if not isinstance(subject.channel, GaussianChannel):
        return subject.kind, [subject.models[0], subject.models[-1]][
            : 1 + (subject.kind != ENTROPY)
        ]
    if n is not None and not subject.channel.is_memoryless:
        raise HypothesisError("the information at finite N is not computed for several taps")
    return ENTROPY, [subject.channel.output(subject.models[0])]


def _problem(subject: Subject, n: int | None = None) -> DensityProblem:
    require_numbers(subject)
    kind, models = observed(subject, n)
    return DensityProblem.of(kind.terms, models)


def _less_noise(subject: Subject, outcome: Outcome) -> Outcome:
    """An outcome for `_problem` as the subject's: an information lacks the noise's entropy."""
    if not isinstance(subject.channel, GaussianChannel):
        return outcome
    with working_precision(30):
        variance = reals.sharp_ball(subject.channel.tables["variance"].item(), 100)
        return Outcome.derived(outcome.ball - ((2 * arb.pi() * variance).log() + 1) / 2, outcome)


def conditionals(subject: Subject, n: int, goal: Goal, seed: int) -> list[Outcome]:
    """The values for N = 1 to n, as far as they are finite."""
    problem = _problem(subject, n)
    if infinite := problem.infinite():
        n = min(n, len(infinite.witness or ()) - 1)
    found = statistics.conditionals(problem, n, goal, seed) if n else []
    if goal.insists and not all(x.ball.rad() <= goal.tolerance for x in found):
        out_of_reach(goal.places)
    return [_less_noise(subject, outcome) for outcome in found]


def mean(
    subject: Subject, n: int | None, goal: Goal, method: str | None = None, seed: int = 0
) -> Outcome | Infinite:
    """The rate, or the value for observation n given those before it."""
    problem = _problem(subject, n)
    infinite = problem.infinite()
    if n is None:
        return infinite or _less_noise(subject, statistics.rate(problem, goal, method, seed))
    if infinite and len(infinite.witness or ()) <= n:
        return infinite
    return conditionals(subject, n, replace(goal, insists=False), seed)[-1]


def near_a_point(subject: Subject, n: int | None, goal: Goal) -> Outcome:
    """The `mean` of Gaussian models, which is always finite, for holding a series against."""
    found = mean(subject, n, goal)
    assert isinstance(found, Outcome)
    return found


def _mean(question: Question[AsNumber]) -> Outcome | Infinite:
    form = question.form
    return mean(question.subject, form.n, form.goal, form.method, form.seed)


def _variance(question: Question[AsNumber]) -> Outcome:
    if question.subject.kind == INFORMATION:
        raise refusal(question.subject, "variance of the information")
    problem = _problem(question.subject)
    if infinite := problem.infinite():
        raise HypothesisError(f"the variance is not finite: {infinite.reason}")
    return statistics.variance_rate(problem, question.form.goal, question.form.seed)


def _renyi(question: Question[AsNumber]) -> Outcome | Infinite:
    assert isinstance(question.statistic, Renyi)
    if question.subject.kind == INFORMATION:
        raise refusal(question.subject, "Rényi information")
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


def _series(question: Question[AsSeries]) -> object:
    from hmmsym.answers.series import series  # a series asks this file for numbers

    return series(question)


_KNOWN: dict[tuple[type[Form], type[Statistic]], Callable[[Question[Any]], Any]] = {
    (AsNumber, Expectation): _number(_mean),
    (AsNumber, Variance): _number(_variance),
    (AsNumber, Renyi): _number(_renyi),
    (AsNumber, Chernoff): _number(_chernoff),
    (AsSeries, Expectation): _series,
    (AsPairs, Expectation): numbers.pairs,
}


def answer(question: Question[Any]) -> Any:
    """The result for a question about a continuous subject, or a refusal that names what lacks."""
    subject, form, statistic = question.subject, question.form, question.statistic
    if subject.kind not in (ENTROPY, CROSS_ENTROPY, DIVERGENCE, INFORMATION):
        raise refusal(subject, str(subject.kind))
    if (known := _KNOWN.get((type(form), type(statistic)))) is not None:
        return known(question)
    if type(statistic) is Expectation and isinstance(form, AtLength):
        how = either(python="`conditional_values` gives", command="`plot convergence` draws")
        raise refusal(subject, form.noun, f". {how} D_N as decimals")
    if type(statistic) is Expectation:
        raise refusal(subject, form.noun)
    raise refusal(
        subject,
        statistic.noun if isinstance(form, AsNumber) else f"{form.noun} of the {statistic.noun}",
    )
