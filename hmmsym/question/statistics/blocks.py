"""What a block of n symbols has beside the rate: its variance nV, and the E of its mean nD + E."""

from dataclasses import dataclass

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue, LogPolynomial
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import parameter
from hmmsym.model.parameters import require_numbers
from hmmsym.model.quantity import Quantity
from hmmsym.model.reduction import reduced
from hmmsym.numeric import excess, finite_variance
from hmmsym.numeric.estimates import variance
from hmmsym.numeric.outcome import Outcome
from hmmsym.question.forms import AsNumber
from hmmsym.question.statistics.base import Statistic
from hmmsym.question.subjects import Kind, Subject
from hmmsym.runtime.errors import HypothesisError, LimitError
from hmmsym.series import excess as excess_series
from hmmsym.series import hypotheses
from hmmsym.series import variance as variance_series
from hmmsym.series.coefficients import LogExpansion
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.point import Point
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.typeset.tree import Literal
from hmmsym.windows.memory import LongMemoryError


def _expanded(value: ExactValue, quantity: Quantity, variable: str, order: int) -> LogExpansion:
    """The expansion of a closed form."""
    try:
        *terms, following = LogPolynomial.of(value).expanded(variable, order + 1)
    except ZeroDivisionError:
        raise HypothesisError(
            "it has no series there, as it grows without bound towards that point"
        ) from None
    log_power = len(log_polynomials.by_powers(following, parameter(variable))) - 1
    simplest = [term.simplest if isinstance(value, LogLinear) else term for term in terms]
    return LogExpansion(simplest, log_power, hypotheses.positive_leads(quantity, variable))


@dataclass(frozen=True)
class Variance(Statistic):
    """The variance per symbol of what the rate is the mean of."""

    command, noun, dimension, methods, is_on_windows = "variance", "variance", 2, ("exact",), True

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("variance", r"{\sigma^2}")

    def title(self, kind: Kind) -> str:
        return f"variance of the {kind}"

    @staticmethod
    def _density(subject: Subject) -> Quantity:
        density = subject.density
        if len(density.sources) > 1:
            raise HypothesisError(
                f"the {subject.kind} is a mean under several sources, and so has no variance"
            )
        if infinite := density.infinite():
            raise HypothesisError(f"the variance is not finite: {infinite.reason}")
        density = density.mapped(reduced)
        if len(density.sources[0].closed_classes) > 1:
            raise HypothesisError(
                "P can end in several closed classes, and each has its own mean and variance. Ask "
                "for those of one class"
            )
        return density

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        density = self._density(subject)
        with working_precision(form.goal.places):
            if found := finite_variance.per_symbol(density, must_be_exact=bool(form.method)):
                return found
        require_numbers(density)
        if form.method:
            raise HypothesisError(
                "no closed form of the variance was found: the beliefs are too many"
            )
        return variance.per_symbol(density, form.goal)

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion:
        """On windows. Where none serves, a closed form is expanded instead."""
        density = self._density(subject)
        try:
            return variance_series.series(density, variable, order)
        except (LongMemoryError, NoForgettingError, LimitError):
            closed = finite_variance.per_symbol(density, must_be_exact=True)
            if closed is None or closed.exact is None:
                raise
            return _expanded(closed.exact, density, variable, order)


@dataclass(frozen=True)
class Excess(Statistic):
    """Σ_N (D_N − D), from the stationary start."""

    command, noun, methods, is_on_windows = "excess", "excess", ("exact",), True

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("E", "E")

    def title(self, kind: Kind) -> str:
        return f"excess {kind}"

    @staticmethod
    def _stationary(subject: Subject) -> Quantity:
        quantity = excess.stationary(subject.quantity)
        if infinite := quantity.infinite():
            raise HypothesisError(
                "the excess is not finite, as from stationary starts the rate is infinite: "
                f"{infinite.reason}"
            )
        return quantity

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        return excess.number(self._stationary(subject), form.goal, must_be_exact=bool(form.method))

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion:
        """By the settling of D_N. Where that fails, a closed form is expanded instead."""
        quantity = self._stationary(subject)
        try:
            found = excess_series.series(quantity, variable, order)
        except (LongMemoryError, InfiniteSumError, NoForgettingError):
            if (closed := excess.closed_form(quantity)) is None:
                raise
            return _expanded(closed, quantity, variable, order)
        return LogExpansion(
            Point((variable,)).restored(found)[0], int(found.logarithmic), found.facts
        )
