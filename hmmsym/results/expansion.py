"""What a series asks of the engine for convergence, which needs more coefficients than it holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flint import arb, fmpq, fmpz

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.analyticity import bounds, discs, radius
from hmmsym.analyticity.proofs import remainder
from hmmsym.analyticity.proposals import growth, words
from hmmsym.model import entries, parameters
from hmmsym.model.quantity import Quantity
from hmmsym.numeric.outcome import Certainty, Outcome
from hmmsym.results.convergence import saved_decimal
from hmmsym.results.subject import Subject
from hmmsym.runtime.errors import HypothesisError, InputError, LimitError
from hmmsym.runtime.wording import either
from hmmsym.series import expansion
from hmmsym.series.point import Point
from hmmsym.typeset import decimals, exact
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Prose

_BITS = 256


@dataclass(frozen=True)
class Expansion:
    """A subject about a point. With `n`, it is the value at n symbols, which has no proof."""

    subject: Subject
    point: Point
    n: int | None = None

    @cached_property
    def quantity(self) -> Quantity:
        """The rate as a function of its distance from the point, and of nothing else."""
        if self.point.several or self.n is not None:
            raise HypothesisError("a radius is proved only for the rate, and in one variable")
        parameters.require_numbers(self.subject, but=self.point.variables)
        return self.point.centred(self.subject.quantity)

    def _coefficients(self, order: int) -> Sequence[LogLinear]:
        return expansion.of_rate(self.quantity, self.point.variable, order).plain

    def radius(self) -> radius.Radius:
        found = radius.at_sample(self.quantity, self.point.variable, {})
        with suppress(HypothesisError, LimitError):  # not every series has exact coefficients
            order = radius.quick_order(self.quantity)
            return found.against(self._coefficients(order))
        return found

    def estimate(self, own: Sequence[arb]) -> float:
        """The radius, estimated. Where no proof applies, a series' `own` growth gives it."""
        with suppress(HypothesisError, LimitError):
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


@dataclass(frozen=True)
class Remainder:
    """|rate − its sum to `order`| ≤ constant·t^(order + 1), at distances t up to `reach`."""

    point: Point
    order: int
    reach: fmpq
    constant: fmpq

    @property
    def text(self) -> str:
        return decimals.significant(self.constant, 3)

    def implies(self, saved: object) -> bool:
        """Whether a saved constant is at least this one."""
        constant = saved_decimal(saved)
        return constant is not None and constant >= self.constant

    def blocks(self, letter: str, step: t.Tree) -> list[Block]:
        """For a rate called by a letter, whose series is in powers of `step`."""
        coefficient = t.Literal(f"{letter}^(k)", f"{letter}^{{(k)}}", 2.1)
        partial = t.Literal(
            f"sum_{{k<={self.order}}} {coefficient.text}",
            rf"{{\textstyle\sum_{{k \le {self.order}}}}} {coefficient.latex}",
            4.6 + 0.4 * len(str(self.order)),
        )
        index, distance = t.Literal("k", "k"), exact.factored(self.point.distance)
        terms = t.multiply([partial, t.Power(step, index)])
        gap = t.Call("Abs", t.add([t.Literal(letter, letter), t.Negative(terms)]))
        bound = t.multiply([t.decimal(self.text), t.power(distance, self.order + 1)])
        trees: dict[str, t.Tree] = {
            "range": t.Inequalities((fmpz(0), distance, _short(self.reach))),
            "coefficient": coefficient,
            "k": index,
        }
        opening = "With $coefficient$ for coefficient $k$, it is proved for $range$ that"
        return [Prose(opening, trees), Equation(gap, bound, relation="≤")]


def _short(number: fmpq) -> t.Tree:
    """As a decimal, if it is a short one."""
    places = 20 - decimals.magnitude(number)
    if decimals.rounded(number, places) != number:
        return exact.scalar(number)
    return t.decimal(decimals.significant(number, 21, trim=True))
