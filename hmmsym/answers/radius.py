"""Radii of convergence and bounds on remainders, which need more coefficients than were asked."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flint import arb, fmpq

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.analyticity import bounds, discs, radius
from hmmsym.analyticity.proofs import remainder
from hmmsym.analyticity.proposals import growth, words
from hmmsym.model import entries, parameters
from hmmsym.model.quantity import Quantity
from hmmsym.numeric.outcome import Certainty, Outcome
from hmmsym.question.forms import AsRadius
from hmmsym.question.question import Question
from hmmsym.question.subjects import Subject
from hmmsym.results.convergence import Convergence
from hmmsym.results.remainder import Remainder
from hmmsym.runtime.errors import HypothesisError, InputError, LimitError
from hmmsym.runtime.wording import either
from hmmsym.series import expansion
from hmmsym.series.point import Point
from hmmsym.typeset import decimals

_BITS = 256
_SAMPLE_SCALES = fmpq(1), fmpq(1, 10), fmpq(4), fmpq(10), fmpq(1, 1000)


def _require_rational(subject: Subject) -> None:
    if subject.hidden:
        raise HypothesisError(
            "a radius or a remainder is proved only for entries with no root or function in them"
        )


@dataclass(frozen=True)
class Neighbourhood:
    """A subject's rate near a point. With `n` it is the value at n symbols, which has no proof."""

    subject: Subject
    point: Point
    n: int | None = None

    @cached_property
    def quantity(self) -> Quantity:
        """The rate as a function of its distance from the point, and of nothing else."""
        if self.point.several or self.n is not None:
            raise HypothesisError("a radius is proved only for the rate, and in one variable")
        _require_rational(self.subject)
        parameters.require_numbers(self.subject, but=self.point.variables)
        return self.point.centred(self.subject.quantity)

    def _coefficients(self, order: int) -> Sequence[LogLinear]:
        return expansion.of_rate(self.quantity, self.point.variable, order).plain

    def radius(self) -> radius.Radius:
        """The proved and the conjectured radius, held against the first exact coefficients."""
        found = radius.at_sample(self.quantity, self.point.variable, {})
        with suppress(HypothesisError, LimitError):  # not every series has exact coefficients
            order = radius.quick_order(self.quantity)
            return found.against(self._coefficients(order))
        return found

    def estimate(self, own: Sequence[arb]) -> float:
        """The radius, estimated. Where no proof applies, a series' `own` growth gives it."""
        with suppress(HypothesisError, LimitError):
            _require_rational(self.subject)
            if self.n is not None and not self.point.several:
                centred = self.point.centred(self.subject.quantity)
                return words.nearest_zero(centred, self.point.variable, self.n)
            return self.radius().estimate
        if (estimate := growth.root_test(own)) is None:
            raise HypothesisError(
                "too few coefficients are known not to be 0 for an estimate of the radius: "
                "raise the order, or the digits"
            )
        return estimate

    def remainder(self, order: int, x: object) -> Remainder:
        """The proved bound on the remainder past an order, at distances up to x."""
        name = either(python="x", command="--bound")
        reach = entries.scalar(x, name)
        if not isinstance(reach, fmpq) or reach <= 0:
            raise InputError(f"{name} must be a number above 0")
        disc = discs.widest_disc(self.quantity, self.point.variable)
        if reach > (largest := discs.proved_radius(disc)):
            most = decimals.significant(largest, 3)
            raise HypothesisError(
                f"{name} is past the proved radius. The largest that works is {most}"
            )
        end = self.point.around + self.point.side * reach
        self.subject.with_values({self.point.variable: end})  # raises if there is no model there
        nats = bounds.remainder_constant(self.quantity, disc, self._coefficients, order, reach)
        with working_bits(_BITS):
            constant = decimals.rational(self.subject.unit.ball(arb(nats)).upper())
        return Remainder(self.point, order, reach, decimals.upward(constant, digits=3))

    def certified(self, outcome: Outcome, order: int, at: Mapping[str, fmpq]) -> Outcome:
        """An estimate of the rate at a point, with a proved error if that is inside the radius."""
        if outcome.certainty is not Certainty.ESTIMATE:
            return outcome
        with suppress(HypothesisError, LimitError), working_bits(_BITS):
            disc = discs.widest_disc(self.quantity, self.point.variable)
            distance = (at[self.point.variable] - self.point.around) * self.point.side
            if abs(distance) < disc.radius:
                terms = self._coefficients(max(order + 1, radius.quick_order(self.quantity)))
                truth = remainder.value(disc, [c.ball(_BITS) for c in terms], distance, _BITS)
                value = outcome.ball.mid()
                ball = value + arb(0, abs(value - truth).upper())
                return Outcome.certified(ball)
        return outcome


def _sample(subject: Subject, variable: str) -> dict[str, fmpq]:
    """Valid values for the other parameters: 1/5, 1/7 and so on, or a multiple of those."""
    others = [name for name in subject.parameters if name != variable]
    for scale in _SAMPLE_SCALES:
        sample = {name: scale / (5 + 2 * k) for k, name in enumerate(others)}
        with suppress(InputError):
            subject.with_values(sample)
            return sample
    parameters.require_numbers(subject, but=[variable])
    return {}


def convergence(question: Question[AsRadius]) -> Convergence:
    """With other parameters left symbolic, the radius is sought at sample values of them."""
    subject, variable = question.subject, question.form.var
    _require_rational(subject)
    subject.quantity.require_finite()
    sample = _sample(subject, variable)
    point = Point.inside(
        subject.quantity.substituted({**sample}), (variable,), question.form.around
    )
    if not sample:
        return Convergence(question, point.side, Neighbourhood(subject, point).radius())
    found = radius.at_sample(point.centred(subject.quantity), variable, sample)
    return Convergence(question, point.side, found, sample)
