"""Certifying a sum of cross entropies: sharing a tolerance and a budget among its terms."""

import math
from collections.abc import Mapping, Sequence

from flint import arb

from hmmsym.algebra.balls import nats
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import costs, searches, structure
from hmmsym.numeric.outcome import UNKNOWN, Goal, Method, Outcome
from hmmsym.numeric.searches import Portfolio
from hmmsym.numeric.structure import Plan


class Certification:
    """A portfolio of searches for each term that is not known already, after their trial runs.

    `method` allows only the operator, or only words. With none, a sample may follow, and so the
    budget is small where a sample would soon give the digits. `entropies` are known already.
    """

    def __init__(
        self,
        quantity: Quantity,
        plans: Sequence[Plan | None],
        goal: Goal,
        method: str | None,
        entropies: Mapping[Process, Outcome],
    ) -> None:
        self._known: list[tuple[int, Outcome]] = []
        self._open: list[tuple[Term, Portfolio]] = []
        for term, plan in zip(quantity, plans):
            if plan and not structure.products(plan):
                ball = searches.combined(plan, lambda _: UNKNOWN)
                self._known.append((term.sign, Outcome.certified(ball)))
            elif term.is_entropy and term.source in entropies:
                self._known.append((term.sign, entropies[term.source]))
            else:
                operator, words = (method in (None, name) for name in ("operator", "words"))
                self._open.append((term, searches.portfolio(term, plan, operator, words)))
        self._quick, self._tolerance = goal.quick, goal.tolerance / max(len(quantity.terms), 2)
        few_digits = method is None and goal.places <= costs.SAMPLED_DIGITS
        self._seconds = goal.quick * costs.SHARE_BESIDE_SAMPLING if few_digits else goal.seconds
        if all(outcome.ball.is_finite() for _, outcome in self._known):
            for _, portfolio in self._open:
                portfolio.trial(self._tolerance, goal.quick)

    @property
    def outcome(self) -> Outcome:
        """The signed sum of the best balls so far."""
        signed = [*self._known, *((term.sign, found.outcome) for term, found in self._open)]
        ball = sum((sign * outcome.ball for sign, outcome in signed), arb(0))
        found = Outcome.derived(ball if ball.is_finite() else UNKNOWN, *(o for _, o in signed))
        return found if found.methods else Outcome.certified(found.ball, Method.FINITE_BELIEFS)

    def _budgets(self, seconds: float) -> list[tuple[Portfolio, float]]:
        """Each open term's portfolio, with its part of the seconds.

        Bounds by words cost far less for an entropy than for a cross entropy, so a short budget
        goes mostly to those. A long one runs the operator, which costs the same for both.
        """
        cross = costs.CROSS_ENTROPY_SHARE if seconds <= costs.PATIENT_SECONDS else 1
        weights = [1 if term.is_entropy else cross for term, _ in self._open]
        return [(found, seconds * w / sum(weights)) for (_, found), w in zip(self._open, weights)]

    def forecast(self, seconds: float) -> float:
        """−log of the radius that the least sure term should have, after so many seconds in all."""
        known = [nats(outcome.ball.rad()) for _, outcome in self._known]
        return min([math.inf, *known, *(found.forecast(s) for found, s in self._budgets(seconds))])

    @property
    def beats_sampling(self) -> bool:
        """Whether the certificate should meet the goal, or be better than any quick sample."""
        meets_goal = self.forecast(self._seconds) >= nats(self._tolerance)
        return meets_goal or self.forecast(self._quick) >= -math.log(costs.SAMPLING_FLOOR)

    def finished(self) -> Outcome:
        """The outcome once the budget is spent. A goal that is out of reach gets only a quick one.

        The least sure term goes first, and no later one is made far surer than it.
        """
        seconds, loosest = self._seconds, arb(0)
        if self.forecast(seconds) < nats(self._tolerance) - costs.WITHIN_REACH:
            seconds = min(seconds, self._quick)
        for found, share in sorted(self._budgets(seconds), key=lambda b: b[0].forecast(seconds)):
            found.finish(self._tolerance.max(loosest / costs.SLACK_BESIDE_LOOSEST), share)
            radius = found.outcome.ball.rad()
            loosest = loosest.max(radius) if radius.is_finite() else arb(1)
        self._catch_up_entropies(seconds / 2)
        return self.outcome

    def _catch_up_entropies(self, seconds: float) -> None:
        """Give more time to an entropy whose small share has left it the least sure term."""
        radii = [found.outcome.ball.rad() for term, found in self._open if not term.is_entropy]
        wanted = self._tolerance.max(sum(radii, arb(0)))
        for term, found in self._open if radii and wanted.is_finite() else ():
            if term.is_entropy and not found.reached(costs.SLACK_OF_ENTROPY * wanted):
                found.finish(wanted, seconds)
