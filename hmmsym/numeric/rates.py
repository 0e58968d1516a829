"""A finite rate by the best method that applies: exact, then certified, then sampled.

`_RULES` is the choice. The first rule that gives an outcome is taken.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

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
from hmmsym.numeric.certification import Certification
from hmmsym.numeric.estimates import sampling
from hmmsym.numeric.outcome import UNKNOWN, Goal, Method, Outcome
from hmmsym.numeric.structure import Plan, RandomProduct
from hmmsym.runtime.errors import HypothesisError

Seed = int | tuple[int, ...]


@dataclass(frozen=True)
class _Job:
    """A rate to be found, with the steps that several rules share. Each is taken at most once."""

    given: Quantity
    goal: Goal
    method: str | None  # that the caller insists on
    seed: Seed
    entropies: Mapping[Process, Outcome]

    @cached_property
    def quantity(self) -> Quantity:
        return self.given.mapped(reduced)

    @cached_property
    def plans(self) -> list[Plan | None]:
        return [structure.plan(p, q) for _, p, q in self.quantity]

    @cached_property
    def certification(self) -> Certification:
        require_numbers(self.quantity)
        known = {reduced(model): outcome for model, outcome in self.entropies.items()}
        return Certification(self.quantity, self.plans, self.goal, self.method, known)

    @cached_property
    def sample(self) -> Outcome:
        """Terms with one source are sampled together. Rival blocks of Q are sampled apart."""
        require_numbers(self.quantity)
        rng = np.random.default_rng(self.seed)
        together: dict[Process, list[Term]] = {}
        apart: list[tuple[int, Plan]] = []
        for term, plan in zip(self.quantity, self.plans):
            if plan and not term.is_entropy and not structure.is_one_piece(term.scorer, plan):
                apart.append((term.sign, plan))
            else:
                together.setdefault(term.source, []).append(term)
        runs = len(together) + sum(len(structure.products(plan)) for _, plan in apart)
        target = sampling.Target.of(self.goal, max(runs, 1))
        balls = [
            sampling.rate(source, [(term.sign, term.scorer) for term in terms], target, rng)
            for source, terms in together.items()
        ]

        def sampled(piece: RandomProduct) -> arb:
            return sampling.rate(piece.source, [(1, piece.scorer)], target, rng)

        balls += [sign * searches.combined(plan, sampled) for sign, plan in apart]
        return Outcome.estimated(sum(balls, arb(0)), Method.SAMPLING)

    def is_sharp(self, proved: Outcome) -> bool:
        """Whether a certificate meets the goal, or is about as good as a quick sample could be."""
        return bool(proved.ball.rad() <= self.goal.tolerance.max(arb(costs.SHARP_CERTIFICATE)))


def _same_process(job: _Job) -> Outcome | None:
    """A divergence of a process from itself is 0."""
    if job.method in (None, "exact") and closed_forms.is_zero(job.given):
        return Outcome.exactly(LogLinear(), Method.SAME_PROCESS)
    return None


def _closed_form(job: _Job) -> Outcome | None:
    """A closed form is given if it is short, or asked for, or the only kind that can be had."""
    wanted = job.method == "exact" or (
        job.method is None and (job.quantity.parameters or closed_forms.is_short(job.plans))
    )
    value = closed_forms.total(job.quantity, job.plans) if wanted else None
    return None if value is None else Outcome.exactly(value, Method.FINITE_BELIEFS)


def _named_method(job: _Job) -> Outcome | None:
    """A method that the caller names is used, or refused."""
    if job.method is None:
        return None
    if job.method == "sampling":
        return job.sample
    if not (proved := job.certification.finished()).ball.is_finite() or job.method == "exact":
        raise HypothesisError(
            f"the method {job.method} does not apply to these models: leave the choice to hmmsym"
        )
    return proved


def _finite_chains(job: _Job) -> Outcome | None:
    """Models with finitely many beliefs are never sampled."""
    return job.certification.outcome if closed_forms.is_finite(job.plans) else None


def _sample_alone(job: _Job) -> Outcome | None:
    """If no certificate will be sharp, a sample that meets the goal or far beats it is enough."""
    if job.certification.beats_sampling:
        return None
    error = job.sample.ball.rad()
    unrivalled = nats(error * costs.PROOF_IS_WORTH) > job.certification.forecast(job.goal.quick)
    return job.sample if error <= job.goal.tolerance or unrivalled else None


def _certificate_or_sample(job: _Job) -> Outcome:
    """A sharp certificate, or else the narrower of a certificate and a sample."""
    proved = job.certification.finished()
    if job.is_sharp(proved):
        return proved
    return min(proved, job.sample, key=lambda found: found.ball.rad())


_RULES: tuple[Callable[[_Job], Outcome | None], ...] = (
    _same_process,
    _closed_form,
    _named_method,
    _finite_chains,
    _sample_alone,
    _certificate_or_sample,
)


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
    job = _Job(quantity, goal, method, seed, entropies or {})
    with working_precision(goal.places):
        return next(outcome for rule in _RULES if (outcome := rule(job)) is not None)


def certified(quantity: Quantity, goal: Goal) -> arb:
    """The best certified ball that the budget buys, however wide. It is never a sample."""
    with working_precision(goal.places):
        return _Job(quantity, goal, None, 0, {}).certification.finished().ball


def shared_entropy(p: Process, goal: Goal) -> Outcome:
    """A certified entropy for use in many divergences, or UNKNOWN if they are best sampled."""
    job = _Job(Quantity.entropy(p), goal, None, 0, {})
    with working_precision(goal.places):
        proof = job.certification
        found = proof.finished() if proof.beats_sampling else proof.outcome
        return found if job.is_sharp(found) else Outcome.certified(UNKNOWN)
