"""The series of a rate term by term, where no one skeleton or closed form serves for them all.

A *usual* term has its own skeleton, with nodes merged if need be, or its own closed form. A *rare*
term goes to first order by `series/rare`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, cast

from flint import arb, ctx, fmpq

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.model import reduction
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import closed_forms, rates
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.question.forms import AsSeries
from hmmsym.question.statistics import Estimates, Expectation
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import expansion, hypotheses
from hmmsym.series.coefficients import Expansion, Tally
from hmmsym.series.point import Point
from hmmsym.series.rare.first_order import NO_ALARMS, Constant, LoneEvents
from hmmsym.series.rare.leaders import HiddenClassError, NearZero, PastReachError
from hmmsym.series.rare.rivals import Alarms
from hmmsym.series.skeleton import merging
from hmmsym.series.skeleton.exploration import EndlessNodesError, InfiniteSumError
from hmmsym.typeset.decimals import magnitude
from hmmsym.typeset.exact import show

_PLAIN_POWER = 0.25  # by which the next power must exceed the order, for a test to see it


def _alone(term: Term) -> Quantity:
    return Quantity.cross_entropy(term.source, term.scorer)


def _total(parts: list[tuple[int, Expansion]]) -> Expansion:
    """The sum of expansions, each times its sign."""
    plain = zip(*([a * fmpq(sign) for a in part.plain] for sign, part in parts))
    logs = zip(*([b * sign for b in part.logs] for sign, part in parts))
    return Expansion(
        list(map(LogLinear.total, plain)),
        [sum(weights, ZERO) for weights in logs],
        [fact for _, part in parts for fact in part.facts],
        logarithmic=any(part.logarithmic for _, part in parts),
        forgets=all(part.forgets for _, part in parts),
        bounded=all(part.bounded for _, part in parts),
    )


def _usual(term: Term, variable: str, order: int) -> Expansion:
    """A term's series without its sign; or EndlessNodesError, at the first order that fails."""
    try:
        return Expectation().series(_alone(term), variable, order, None)
    except InfiniteSumError as error:
        orders = range(error.first, order + 1)
    for k in orders:
        try:
            skeleton = merging.merged(leading := expansion.recurrent_filter(term, variable, k))
            tally = Tally(k)
            tally.add(expansion.log_likelihood(term, skeleton, variable), -1)
        except InfiniteSumError:
            raise EndlessNodesError(k) from None
    found = tally.coefficients(hypotheses.positive_leads(_alone(term), variable))
    return replace(found, bounded=merging.stays_bounded(leading))


class _HiddenClasses(NamedTuple):
    """Stands in for `LoneEvents` in an entropy whose closed classes are hidden models themselves.

    Order 0 is still the mean of their entropy rates, which are its constants.
    """

    model: NearZero
    reason: str
    alarms: Alarms = NO_ALARMS

    def series(self, order: int) -> tuple[Tally, dict[Process, Scalar]]:
        if order:
            raise PastReachError(self.reason, 0)
        model, weights = self.model, defaultdict[Process, Scalar](lambda: ZERO)
        for members in model.classes:
            within = Process(EdgeEmitting(model.still).on_states(members))
            weights[within] += sum((model.law[x][0] for x in members), ZERO)
        return Tally(0), weights

    def next_power(self) -> None:
        return None


def _estimate(constant: Constant | Process, goal: Goal, tolerance: arb) -> Outcome:
    """The constant of an event, or the entropy rate of a class."""
    if isinstance(constant, Process):
        return rates.rate(Quantity.entropy(constant), goal.finer(1), None, 0)
    try:
        return Outcome.estimated(constant.estimate(float(tolerance)), Method.LONE_EVENTS)
    except PastReachError as error:
        raise error.with_reach() from None


@dataclass(frozen=True)
class ByTerms:
    """A quantity in the distance from a point, as its `rare` terms and its `usual` ones."""

    point: Point
    rare: Quantity
    usual: Quantity

    @staticmethod
    def of(quantity: Quantity, point: Point) -> ByTerms:
        """A term is rare if its scorer does not forget at the point, and it has no closed form."""
        quantity.require_finite()

        def is_rare(term: Term) -> bool:
            forgets = hypotheses.forgets(term, point.variable)
            return not forgets and closed_forms.rate(_alone(term)) is None

        return ByTerms(point, Quantity(()), reduction.simplified(quantity))._with_rare(is_rare)

    def _with_rare(self, is_rare: Callable[[Term], bool]) -> ByTerms:
        more = tuple(filter(is_rare, self.usual))
        usual = tuple(term for term in self.usual if term not in more)
        return ByTerms(self.point, Quantity(self.rare.terms + more), Quantity(usual))

    def widened(self, order: int) -> ByTerms:
        """With the terms that have zeros and endless nodes taken as rare too, as bursts may be."""

        def is_endless(term: Term) -> bool:
            try:
                _usual(term, self.point.variable, order)
            except EndlessNodesError:
                return not hypotheses.keeps_support(_alone(term), self.point.variable)
            return False

        return self._with_rare(is_endless)

    @cached_property
    def _events(self) -> list[LoneEvents | _HiddenClasses]:
        found, variable = list[LoneEvents | _HiddenClasses](), self.point.variable
        for term in self.rare:
            try:
                found.append(LoneEvents(term, variable, self._distance))
            except HiddenClassError as error:
                if not term.is_entropy:
                    raise
                found.append(_HiddenClasses(NearZero(term.source, variable), str(error)))
        return found

    @property
    def _distance(self) -> str:
        """The distance from the point, as a message writes it before a power."""
        written = self.point.variable if self.point.several else show(self.point.distance)
        return f"({written})" if " " in written or "-" in written else written

    def rare_part(self, order: int) -> tuple[Expansion, dict[Constant | Process, Scalar]]:
        """The exact part of the rare terms, and the weights of the constants that do not cancel.

        Those are in the last coefficient.
        """
        tally = Tally(min(order, 1))
        constants = defaultdict[Constant | Process, Scalar](lambda: ZERO)
        try:
            for term, events in zip(self.rare, self._events):
                exact, more = events.series(min(order, 1))
                tally.add(exact, term.sign)
                for constant, weight in more.items():
                    constants[constant] += weight * term.sign
            if order > 1:
                raise PastReachError(f"rare events add up only to first order. {self._next}", 1)
        except PastReachError as error:
            raise error.with_reach() from None
        found = tally.coefficients(hypotheses.positive_leads(self.rare, self.point.variable))
        bounded = not order and all(events.alarms.are_negligible for events in self._events)
        found = replace(found, logarithmic=True, forgets=False, bounded=bounded)
        return found, {constant: weight for constant, weight in constants.items() if weight}

    @property
    def _next(self) -> str:
        """A sentence on the term that follows the first order."""
        powers = [events.next_power() for events in self._events]
        if None in powers:
            return "The next power need not be whole"
        if (power := min(filter(None, powers))) < 2:
            return f"The next term is expected to be about {self._distance}^{power:.3g}"
        return (
            f"The next term is expected to be {self._distance}^2 times a factor that can hold the "
            "square of its logarithm, and can oscillate"
        )

    def _usual_part(self, term: Term, order: int) -> tuple[int, Expansion]:
        return term.sign, _usual(term, self.point.variable, order)

    def exact(self, order: int) -> Expansion:
        """The exact coefficients, by lone events too where the nodes are endless by order 1."""
        try:
            return self._exact(order)
        except EndlessNodesError as error:
            first = error.first
        with suppress(HypothesisError):
            while first <= 1:
                found = self.widened(first)._exact(first)
                if first == order:
                    return found
                first += 1
        raise EndlessNodesError(first)

    def _exact(self, order: int) -> Expansion:
        """The sum of the terms. It raises InfiniteSumError if a constant is left in it."""
        if not self.rare.terms:
            return _total([self._usual_part(term, order) for term in self.usual])
        rare, constants = self.rare_part(order)
        found = _total([(1, rare), *(self._usual_part(term, order) for term in self.usual)])
        if not constants:
            return found
        if not order:
            raise EndlessNodesError(0)
        subject = "coefficient 1"
        if found.logs[1] and not self.point.several:
            weight, distance = show(found.logs[1] * self.point.side), show(self.point.distance)
            subject = f"so is the weight {weight} of log({distance}) in {subject}. The rest of it"
        raise InfiniteSumError(
            f"order 0 is exact, and {subject} holds a mean over all the words around a rare event, "
            "for which no finite form was found",
            first=1,
        )

    def shrinks_plainly(self, order: int) -> bool:
        """Whether the remainder past an order falls fast enough for certified rates to show it."""
        powers = []
        with suppress(HypothesisError):
            for events in self.widened(order)._events if order <= 1 else ():
                powers += [events.alarms.power, events.next_power() or 2]
        return all(power > order + _PLAIN_POWER for power in powers)

    @property
    def onset(self) -> int:
        """The decades below 1 from which events are lone, for models in numbers.

        States whose entries differ by g are told apart only after about 1/g² symbols.
        """
        at_zero = self.rare.substituted({self.point.variable: ZERO})
        entries = [sorted(set(model.values())) for model in at_zero.processes]  # type: ignore[type-var]
        gaps = (cast(fmpq, b - a) for values in entries for a, b in pairwise(values))
        return -2 * magnitude(min(gaps, default=fmpq(1)))

    def estimates(self, form: AsSeries, goal: Goal) -> tuple[Estimates, Expansion | None]:
        """Each a_k and b_k, exact where it can be; and their exact part, which has their remainder.

        That is None if a usual term is an infinite sum, as nothing is then known of the remainder.
        """
        rare, constants = self.rare_part(form.order)
        parts, estimated = [(1, rare)], []
        for term in self.usual:
            try:
                parts.append(self._usual_part(term, form.order))
            except InfiniteSumError:
                estimated.append(term)
        exact = _total(parts)
        with working_precision(goal.places):
            pairs = [
                [Outcome.exactly(value, Method.ROUNDED) for value in (a, LogLinear(b))]
                for a, b in zip(exact.plain, exact.logs)
            ]
            for term in estimated:
                one = Quantity((term,))
                more = Expectation().estimated_series(one, self.point.variable, form, goal.finer(1))
                pairs = [list(map(_plus, own, other)) for own, other in zip(pairs, more)]
            for constant, weight in constants.items():
                factor = LogLinear(weight).ball(ctx.prec)
                found = _estimate(constant, goal, goal.tolerance / abs(factor) / len(constants))
                pairs[-1][0] = _plus(pairs[-1][0], Outcome.derived(found.ball * factor, found))
        analytic = hypotheses.keeps_support(Quantity(tuple(estimated)), self.point.variable)
        return [(a, b) for a, b in pairs], exact if analytic else None


def _plus(a: Outcome, b: Outcome) -> Outcome:
    if b.ball == arb(0):
        return a
    return Outcome.derived(a.ball + b.ball, *(x for x in (a, b) if x.exact is None))
