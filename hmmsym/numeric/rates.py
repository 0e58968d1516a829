"""A finite rate by the best method that applies: exact, then certified, then sampled."""

import math
from collections.abc import Mapping
from enum import StrEnum

import numpy as np
from flint import arb

from hmmsym.algebra.balls import nats
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.model.reduction import reduced
from hmmsym.numeric import closed_forms, costs, searches, structure
from hmmsym.numeric.estimates import sampling
from hmmsym.numeric.outcome import UNKNOWN, Goal, Method, Outcome
from hmmsym.numeric.structure import Plan, Product
from hmmsym.runtime.errors import HypothesisError

Seed = int | tuple[int, ...]
_CROSS_SHARE = 12  # times the budget of an entropy, whose bounds are far cheaper
_PROOF_IS_WORTH = 3  # times a standard error


class Engine(StrEnum):
    """A method that the caller insists on."""

    EXACT = "exact"
    OPERATOR = "operator"
    WORDS = "words"
    SAMPLING = "sampling"


class _Certification:
    """The contests for the terms of a quantity that are not known already."""

    def __init__(
        self,
        quantity: Quantity,
        plans: list[Plan | None],
        engine: Engine | None,
        known: Mapping[Process, Outcome],
    ) -> None:
        self.settled: list[tuple[int, Outcome]] = []
        self.contests: list[tuple[Term, searches.Contest]] = []
        for term, plan in zip(quantity, plans):
            if plan and not searches.products(plan):
                ball = searches.combined(plan, lambda _: UNKNOWN)
                self.settled.append((term.sign, Outcome.certified(ball)))
            elif term.is_entropy and term.source in known:
                self.settled.append((term.sign, known[term.source]))
            else:
                operator = engine in (None, Engine.OPERATOR)
                words = engine in (None, Engine.WORDS)
                self.contests.append((term, searches.contest(term, plan, operator, words)))
        self.hopeless = not all(outcome.ball.is_finite() for _, outcome in self.settled)
        self._parts = max(len(quantity.terms), 2)  # among which the tolerance is shared
        self._may_sample = engine is None

    def _shares(self, seconds: float) -> list[float]:
        """Of a budget. A long one is for the operator, to which an entropy is no cheaper."""
        cross = _CROSS_SHARE if seconds <= costs.PATIENT_SECONDS else 1
        weights = [1 if term.is_entropy else cross for term, _ in self.contests]
        return [weight / sum(weights) for weight in weights]

    def _budget(self, goal: Goal) -> float:
        """It is small where sampling would soon give the digits."""
        if self._may_sample and goal.places <= costs.SAMPLED_DIGITS:
            return goal.quick / 5
        return goal.seconds

    def pilot(self, goal: Goal) -> None:
        if self.hopeless:
            return
        for _, contest in self.contests:
            contest.pilot(goal.tolerance / self._parts, goal.quick)

    def forecast(self, seconds: float) -> float:
        """−log of the radius of the term that will be least sure."""
        settled = [nats(outcome.ball.rad()) for _, outcome in self.settled]
        contested = [
            contest.forecast(seconds * share)
            for (_, contest), share in zip(self.contests, self._shares(seconds))
        ]
        return min([math.inf, *contested, *settled])

    def finish(self, goal: Goal) -> None:
        """A brief best effort, in which no term is made far surer than the rest."""
        tolerance = goal.tolerance / self._parts
        seconds = self._budget(goal)
        if self.forecast(seconds) < nats(tolerance) - 2:
            seconds = min(seconds, goal.quick)
        loosest = arb(0)
        entries = [
            (contest, share) for (_, contest), share in zip(self.contests, self._shares(seconds))
        ]
        entries.sort(key=lambda entry: entry[0].forecast(seconds))  # the least sure goes first
        for contest, share in entries:
            contest.finish(tolerance.max(loosest / 8), seconds * share)
            radius = contest.outcome.ball.rad()
            loosest = loosest.max(radius) if radius.is_finite() else arb(1)
        self._level_up(tolerance, seconds / 2)

    def _level_up(self, tolerance: arb, seconds: float) -> None:
        """An entropy whose small share has left it the least sure term gets more."""
        crosses = [contest for term, contest in self.contests if not term.is_entropy]
        if crosses:
            wanted = tolerance.max(sum((contest.outcome.ball.rad() for contest in crosses), arb(0)))
            for term, contest in self.contests:
                if term.is_entropy and wanted.is_finite() and not contest.reached(4 * wanted):
                    contest.finish(wanted, seconds)

    @property
    def outcome(self) -> Outcome:
        signed = [*self.settled, *((term.sign, contest.outcome) for term, contest in self.contests)]
        ball = sum((sign * outcome.ball for sign, outcome in signed), arb(0))
        if not ball.is_finite():
            ball = UNKNOWN
        found = Outcome.derived(ball, *(outcome for _, outcome in signed))
        return found if found.methods else Outcome.certified(found.ball, Method.FINITE_BELIEFS)

    def beats_sampling(self, goal: Goal) -> bool:
        """Whether the certificate will be so good that sampling need not be tried."""
        wanted = nats(goal.tolerance / self._parts)
        if self.forecast(self._budget(goal)) >= wanted:
            return True
        return self.forecast(goal.quick) >= -math.log(costs.SAMPLING_FLOOR)


def _sampled(quantity: Quantity, plans: list[Plan | None], goal: Goal, seed: Seed) -> Outcome:
    """Terms with one source are sampled together. Rival blocks of Q are sampled apart."""
    rng = np.random.default_rng(seed)
    together: dict[Process, list[Term]] = {}
    apart: list[tuple[int, Plan]] = []
    for term, plan in zip(quantity, plans):
        if plan and not term.is_entropy and not structure.is_one_piece(term.scorer, plan):
            apart.append((term.sign, plan))
        else:
            together.setdefault(term.source, []).append(term)
    runs = len(together) + sum(len(searches.products(plan)) for _, plan in apart)
    target = sampling.Target.of(goal, max(runs, 1))
    balls = [
        sampling.rate(source, [(term.sign, term.scorer) for term in terms], target, rng)
        for source, terms in together.items()
    ]

    def sample(piece: Product) -> arb:
        return sampling.rate(piece.source, [(1, piece.scorer)], target, rng)

    balls += [sign * searches.combined(plan, sample) for sign, plan in apart]
    return Outcome.estimated(sum(balls, arb(0)), Method.SAMPLING)


def _is_sharp(proved: Outcome, goal: Goal) -> bool:
    """Whether a certificate meets the goal, or is as good as a quick sample could be."""
    return bool(proved.ball.rad() <= goal.tolerance.max(arb(10 * costs.SAMPLING_FLOOR)))


def shared_entropy(p: Process, goal: Goal) -> Outcome:
    """A certified entropy for use in many divergences, or UNKNOWN if they are best sampled."""
    with working_precision(goal.places):
        quantity = Quantity.entropy(reduced(p))
        plans = [closed_forms.plan(term) for term in quantity]
        certification = _Certification(quantity, plans, engine=None, known={})
        certification.pilot(goal)
        if certification.beats_sampling(goal):
            certification.finish(goal)
        found = certification.outcome
        return found if _is_sharp(found, goal) else Outcome.certified(UNKNOWN)


def rate(
    quantity: Quantity,
    goal: Goal,
    method: str | None,
    seed: Seed,
    entropies: Mapping[Process, Outcome] | None = None,
) -> Outcome:
    """The rate, where no word of a source is impossible for its scorer.

    `entropies` are known already, from `shared_entropy`.
    """
    engine = None if method is None else Engine(method)
    with working_precision(goal.places):
        may_be_exact = engine in (None, Engine.EXACT)
        if may_be_exact and closed_forms.is_zero(quantity):
            return Outcome.exactly(LogLinear(), Method.SAME_PROCESS)
        quantity = quantity.mapped(reduced)
        plans = [closed_forms.plan(term) for term in quantity]
        if may_be_exact and (closed := closed_forms.total(quantity, plans)) is not None:
            return closed
        require_numbers(quantity)
        if engine is Engine.SAMPLING:
            return _sampled(quantity, plans, goal, seed)

        known = {reduced(model): outcome for model, outcome in (entropies or {}).items()}
        certification = _Certification(quantity, plans, engine, known)
        certification.pilot(goal)
        estimate = None
        if engine is None and not certification.beats_sampling(goal):
            estimate = _sampled(quantity, plans, goal, seed)
            error = estimate.ball.rad()
            if error <= goal.tolerance:
                return estimate
            if nats(error * _PROOF_IS_WORTH) > certification.forecast(goal.quick):
                return estimate
        certification.finish(goal)
        proved = certification.outcome
        if estimate is not None and not proved.ball.rad() <= _PROOF_IS_WORTH * estimate.ball.rad():
            return estimate
        if engine is None and not _is_sharp(proved, goal):
            if estimate is None:
                estimate = _sampled(quantity, plans, goal, seed)
            return min(proved, estimate, key=lambda found: found.ball.rad())
        if engine is Engine.EXACT or not proved.ball.is_finite():
            raise HypothesisError(
                f"the method {engine} does not apply to these models: leave the choice to hmmsym"
            )
        return proved
