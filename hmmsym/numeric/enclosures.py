"""Certified balls about one number, by each of the four kinds of bound, refined on demand.

This is where `proposals` meets `proofs`, and a reader of a certified number must trust it. Each
proof is set up here from the true models, and its hypotheses are checked here. A proposal supplies
only what the proof holds for whatever it is: a level, the shape of a tree, the place of a box, or a
trial function. No ball passes through a proposal, and the arrays that it is shown are read-only.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np
from flint import arb, ctx, fmpq

from hmmsym.algebra.arrays import Array, floats
from hmmsym.algebra.precision import working_bits
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs, structure
from hmmsym.numeric.outcome import UNKNOWN
from hmmsym.numeric.proofs import certificate, contexts, excess, rounding, words
from hmmsym.numeric.proofs.box import Basis, BeliefBox
from hmmsym.numeric.proofs.cells import Cells
from hmmsym.numeric.proofs.certificate import Budget
from hmmsym.numeric.proofs.contexts import Contexts
from hmmsym.numeric.proofs.jensen import FromAbove, FromBelow
from hmmsym.numeric.proofs.operator import Operator, OperatorFamily
from hmmsym.numeric.proposals import boxes, collocation, schedules, trees
from hmmsym.numeric.proposals.schedules import Effort, OperatorSchedule, TreeSchedule

Schedule = TypeVar("Schedule", TreeSchedule, OperatorSchedule)
Prover = Callable[[Effort], tuple[arb, float]]  # gives a certified ball, and the seconds spent


class Enclosure(Generic[Schedule]):
    """`ball` is the intersection of the balls that have been proved at the schedule's levels."""

    def __init__(self, schedule: Schedule, prove: Prover) -> None:
        self.schedule: Schedule = schedule
        self._prove, self.ball = prove, UNKNOWN

    def _attempt(self, effort: Effort) -> tuple[arb, float]:
        ball, spent = self._prove(effort)
        if not ball.is_finite():
            return arb.pos_inf(), spent
        self.ball = self.ball.intersection(ball) if self.ball.is_finite() else ball
        return ball.rad(), spent

    def forecast(self, seconds: float) -> float:
        """−log of the radius that so many seconds should buy."""
        return self.schedule.forecast(seconds)

    def refine(self, tolerance: arb, seconds: float) -> None:
        """Narrow the ball to this radius, or as far as so many seconds of estimated work allow."""
        self.schedule.refine(self._attempt, tolerance, seconds)


def nothing() -> Enclosure[TreeSchedule]:
    """The enclosure that stands for a bound whose hypotheses do not hold."""
    return Enclosure(TreeSchedule(), lambda _: (UNKNOWN, math.inf))


def emitted(model: Weights) -> tuple[int, ...]:
    """The symbols that some state can emit."""
    return tuple(np.flatnonzero(model.can_emit.any(axis=0)).tolist())


@lru_cache(maxsize=16)
def belief_box(scorer: Weights, symbols: tuple[int, ...], widen: bool = False) -> BeliefBox | None:
    """A box of the scorer's beliefs for these symbols, if one is proposed. See `boxes.place`."""
    found = boxes.place(scorer, symbols, widen)
    box = found and BeliefBox.of(scorer, symbols, found)
    return box if box and box.is_invariant() else None


def operator_family(
    source: Array, scorers: Sequence[Process], powers: Sequence[fmpq], symbols: tuple[int, ...]
) -> OperatorFamily | None:
    """The transfer operator, if every scorer forgets its start and has a box.

    `source` holds P's matrices for these symbols alone.
    """
    found = [belief_box(q, symbols) if structure.forgets(q) else None for q in scorers]
    if not all(found):
        return None
    return OperatorFamily(source, tuple(powers), tuple(filter(None, found)))


def _by_operator(
    family: OperatorFamily, prove: Callable[[Operator, arb, Budget], arb]
) -> Enclosure[OperatorSchedule]:
    def run(effort: Effort) -> tuple[arb, float]:
        operator = family.at(max(effort.level, 0), effort.precise)
        most = costs.CERTIFICATE_OVERRUN * effort.seconds
        try:
            with working_bits(operator.bits):
                ball = prove(
                    operator,
                    effort.tolerance,
                    lambda grid: schedules.pass_seconds(operator, grid) <= most,
                )
        except np.linalg.LinAlgError:
            ball = UNKNOWN
        return ball, schedules.operator_seconds(operator)

    return Enclosure(OperatorSchedule(family), run)


def by_operator(p: Process, q: Weights) -> Enclosure[OperatorSchedule] | Enclosure[TreeSchedule]:
    """C(P, Q) by the transfer operator, for an irreducible P and a Q whose belief is positive."""

    def prove(operator: Operator, tolerance: arb, budget: Budget) -> arb:
        h, constant = collocation.mean_cost(operator)
        return certificate.mean_cost(operator, h, constant, tolerance, budget)

    symbols = emitted(p)
    if (box := belief_box(q, symbols, widen=True)) is None:
        return nothing()
    return _by_operator(OperatorFamily(p.G[list(symbols)], (fmpq(0),), (box,)), prove)


def excess_by_operator(
    p: Process, q: Process
) -> Enclosure[OperatorSchedule] | Enclosure[TreeSchedule]:
    """Σ_N (C_N − C) for stationary models, if P is irreducible and Q's products are positive."""
    symbols = emitted(p)
    if q.states > costs.MOST_OPERATOR_STATES or len(p.closed_classes) > 1:
        return nothing()
    source, scorer = (model.long_run @ model.G[list(symbols)] for model in (p, q))
    contraction = excess.Contraction.of(q.G[list(symbols)])
    if contraction is None or not (floats(scorer) > 0).all():
        return nothing()
    if (place := boxes.search(q, symbols, Basis(), holding=floats(scorer))) is None:
        return nothing()

    def prove(operator: Operator, tolerance: arb, budget: Budget) -> arb:
        first, second = (excess.Potential(*found) for found in collocation.two_means(operator))
        return excess.by_operator(
            operator, (source, scorer), contraction, (first, second), tolerance, budget
        )

    box = BeliefBox.of(q, symbols, place)
    return _by_operator(OperatorFamily(p.G[list(symbols)], (fmpq(0),), (box,)), prove)


def growth_by_operator(family: OperatorFamily) -> Enclosure[OperatorSchedule]:
    """The logarithm of the operator's spectral radius, for an irreducible source."""

    def prove(operator: Operator, tolerance: arb, budget: Budget) -> arb:
        h, value = collocation.Collocation(operator).eigenfunction()
        return certificate.growth_rate(operator, h, value, tolerance * abs(value), budget).log()

    return _by_operator(family, prove)


def by_suffixes(
    p: Process, q: Weights, precise: bool, floor: float = costs.SUFFIX_FLOOR
) -> Enclosure[TreeSchedule]:
    """C(P, Q) by Birch's bounds, or by the extremes of Q's predictions, in Arb or in doubles.

    Doubles aim no finer than the `floor`. Call it inside `working_precision`.
    """
    walk = words.SuffixWalk(p, q, words.Precise() if precise else words.Doubles())
    rows = sum(map(len, walk.steps)) * (1 if walk.is_entropy else 2)
    price = costs.word(rows, max(p.states, q.states), p.alphabet_size, ctx.prec * precise or None)

    def run(effort: Effort) -> tuple[arb, float]:
        ball, work = walk.within(effort.level, effort.seconds / price, costs.WORD_BATCH / price)
        return ball, max(work * price, costs.WORD_BATCH)

    return Enclosure(TreeSchedule(0 if precise else floor), run) if walk.usable else nothing()


def _by_last_state(q: Weights) -> Weights:
    """Matrices whose products grow as Q's do, and whose contexts leave less of the past."""
    return replace(q, matrices=q.matrices.by_last_state())


def by_jensen(p: Process, q: Weights) -> Enclosure[TreeSchedule]:
    """C(P, Q) by bounds of second order, for an irreducible P and a Q with a positive start."""
    models = p, _by_last_state(q)
    if not contexts.fits_doubles(models):
        return nothing()
    if not ((law := floats(rounding.stationary_law(p))) > contexts.SAFE).all():
        return nothing()
    price = costs.jensen_sweep(p.states, q.states, p.alphabet_size)

    def run(effort: Effort) -> tuple[arb, float]:
        if 3 * costs.SWEEP_BATCH * price.of(p.alphabet_size) > effort.seconds:
            return UNKNOWN, effort.seconds
        urgency = trees.second_order(models, effort.level)
        leaf_share = 1 - 1 / max(p.alphabet_size, 2)
        room = trees.room(models, effort.seconds, price, costs.USUAL_SWEEPS * leaf_share)
        tree = Contexts(models, urgency, *room)
        if not (above := FromAbove(tree)).finite:
            return UNKNOWN, math.inf
        below = FromBelow(tree, law, tree.predictions(1, trees.usual_belief(models[1])))
        low, high, spent = trees.jensen_functions(below, above, price, effort.seconds)
        return below.bound(low).union(above.bound(high)), spent

    return Enclosure(TreeSchedule(costs.JENSEN_FLOOR), run)


def growth_by_cells(
    p: Weights, scorers: Sequence[Weights], powers: Sequence[fmpq]
) -> Enclosure[TreeSchedule]:
    """log ρ by the extremes of the predictions after each context, for an irreducible P."""
    models = p, *map(_by_last_state, scorers)
    if not contexts.fits_doubles(models):
        return nothing()
    price = costs.cells_sweep(p.states, p.alphabet_size)
    proposer = trees.GrowthProposer(tuple(powers), price)

    def run(effort: Effort) -> tuple[arb, float]:
        room = trees.room(models, effort.seconds, price, costs.USUAL_SWEEPS)
        cells = Cells(Contexts(models, proposer.urgency(effort.level), *room), powers)
        low, high, spent = proposer.functions(cells, effort.seconds)
        return cells.lower(low).union(cells.upper(high)), spent

    return Enclosure(TreeSchedule(costs.CELLS_FLOOR), run)
