"""Each statistic of a problem: from a stand-in if a rule serves, and otherwise by simulation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import takewhile

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import floats, logarithms
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import closed_forms, costs, enclosures, rates, structure
from hmmsym.numeric.continuous import operator, stand_ins
from hmmsym.numeric.continuous.problem import DensityProblem, blocks_of
from hmmsym.numeric.continuous.simulation import DensitySimulation
from hmmsym.numeric.continuous.stand_ins import StandIn
from hmmsym.numeric.estimates import conditional, sampling, variance
from hmmsym.numeric.estimates.drifts import DriftSimulation
from hmmsym.numeric.outcome import UNKNOWN, Certainty, Goal, Method, Outcome
from hmmsym.runtime.errors import HypothesisError

SAME = Outcome.exactly(LogLinear(), Method.SAME_PROCESS)


def attainable(problem: DensityProblem, goal: Goal) -> Goal:
    """The goal for the finite engines: within doubles, and unless it was named, quick to reach."""
    states = max(process.states for process in problem.quantity.processes)
    return replace(goal, places=min(goal.places, costs.usual_places(1 if goal.insists else states)))


def rule_tolerance(goal: Goal) -> float:
    """The part of a goal's tolerance that a quadrature rule may take."""
    return max(float(goal.tolerance) / 4, costs.FINEST_RULE)


def by_quadrature(found: Outcome, shift: float, error: float) -> Outcome:
    """An outcome for a stand-in as an estimate for the true models."""
    ball = found.ball + arb(shift, error)
    return Outcome(ball, (Method.QUADRATURE, *found.methods), Certainty.ESTIMATE)


def _obstacle(problem: DensityProblem, q: Process) -> str | None:
    """Why a scorer's likelihood need not grow as that of its best block does, if so."""
    if (blocks := blocks_of(q)) is None:
        return "moves in a fixed cycle and never forgets its phase"
    means = problem.components.means[list(enclosures.emitted(q))]
    if blocks[1:] and problem.components.are_counts and not means.all():
        return "has several classes of states, and rates of 0 by which a count can rule one out"
    return None


def _suits_a_rule(problem: DensityProblem, goal: Goal) -> bool:
    """Whether a stand-in is worth building. Some scorers cannot be simulated at all."""
    states = max(process.states for process in problem.quantity.processes)
    most = costs.MOST_DRIFT_STATES if goal.seconds > costs.PAIR_SECONDS else 2
    is_needed = any(_obstacle(problem, q) for _, _, q in problem.quantity if q != problem.p)
    return problem.dimension == 1 and (states <= most or is_needed)


def _sampled(quantity: Quantity, goal: Goal, seed: rates.Seed) -> Outcome:
    """A stand-in's rate by sampling. A small model's entropy has sharper controls than usual."""
    (p,) = quantity.sources
    if quantity != Quantity.entropy(p) or p.states > costs.MOST_DRIFT_STATES:
        return rates.rate(quantity, goal, "sampling", seed)
    simulation = partial(DriftSimulation, p, np.random.default_rng(seed))
    found = sampling.simulated(simulation, lambda run: run.rate(sampling.Target.of(goal, 1)))
    return Outcome.estimated(arb(*found), Method.SAMPLING)


def _of_stand_in(
    problem: DensityProblem, goal: Goal, method: str | None, seed: rates.Seed
) -> Outcome | None:
    """The rate in one dimension: by the operator if that is sharp, or else by sampling too."""

    def restored(stand_in: StandIn, found: Outcome) -> Outcome:
        shift = problem.p.long_run_in(floats) @ stand_in.state_offsets
        return by_quadrature(found, float(shift), stand_in.error)

    if not _suits_a_rule(problem, goal):
        return None
    found, goal = [], attainable(problem, goal)
    is_small = max(q.states for _, _, q in problem.quantity) <= costs.MOST_OPERATOR_STATES
    stand_in = stand_ins.of_costs(problem, rule_tolerance(goal)) if is_small or method else None
    if stand_in and (ball := operator.rate(stand_in.quantity, goal)).is_finite():
        found.append(restored(stand_in, Outcome.estimated(ball, Method.OPERATOR_TWICE)))
        if ball.rad() <= goal.tolerance.max(arb(costs.SHARP_CERTIFICATE)):
            return found[0]
    tolerance = max(rule_tolerance(goal), costs.SAMPLED_RULE)
    if method is None and (stand_in := stand_ins.of_costs(problem, tolerance)):
        found.append(restored(stand_in, _sampled(stand_in.quantity, goal, seed)))
    return min(found, key=lambda outcome: outcome.ball.rad(), default=None)


def _blocks(problem: DensityProblem, q: Process) -> list[Weights]:
    """The blocks of a scorer. Its likelihood grows as that of the best one does."""
    if obstacle := _obstacle(problem, q):
        raise HypothesisError(
            f"{q.name or 'Q'} {obstacle}, which only a rate in one dimension can follow"
        )
    return blocks_of(q) or []


def _simulated(problem: DensityProblem, goal: Goal, seed: rates.Seed) -> Outcome:
    """The rate as a mean over P's closed classes, in each of which Q's best block counts.

    Scorers with one block are sampled together. One that has one state and one density needs no
    sample at all.
    """
    p, components, rng = problem.p, problem.components, np.random.default_rng(seed)
    blocks = [None if q == p else _blocks(problem, q) for _, _, q in problem.quantity]
    runs = len(p.closed_classes) * (1 + sum(len(own) for own in blocks if own and own[1:]))
    target, methods = sampling.Target.of(goal, runs), set()
    if goal.quick <= costs.PAIR_SECONDS:
        target = replace(target, relative=costs.PAIR_ERROR)

    def value(source: Process, scorers: sampling.Scorers) -> arb:
        if all(q.states == q.can_emit.sum() == 1 for _, q in scorers):
            used = enclosures.emitted(source)
            law = source.long_run_in(floats) @ floats(source.emits)[:, used]
            means = law @ components.expected(used)
            scores = [s * (means[q.can_emit[0]][0] + logarithms(q.M).item()) for s, q in scorers]
            return arb(-sum(scores), 8 * components.rounding * sum(1 + abs(x) for x in scores))
        methods.add(Method.SAMPLING)
        simulation = partial(DensitySimulation, components, source, scorers, rng)
        return arb(*sampling.simulated(simulation, lambda run: run.rate(target)))

    total = arb(0)
    for which, weight in enumerate(balls.precise(np.array(p.absorption))):
        source, together = structure.steady(p, which), []
        for (sign, _, _), own in zip(problem.quantity, blocks):
            first, *rivals = own or [source]
            if rivals:
                best = reduce(arb.min, (value(source, [(1, block)]) for block in (first, *rivals)))
                total += sign * weight * best
            else:
                together.append((sign, first))
        total += value(source, together) * weight
    ball = total * arb(1, components.rounding) + arb(0, components.rounding)
    return Outcome.estimated(ball, methods.pop() if methods else Method.ONE_DENSITY)


def rate(problem: DensityProblem, goal: Goal, method: str | None, seed: rates.Seed) -> Outcome:
    """The finite rate. The method "operator" insists on a rule, and "sampling" forbids one."""
    if method in (None, "exact") and closed_forms.is_zero(problem.quantity):
        return SAME
    with working_precision(goal.places):
        if method in (None, "operator") and (found := _of_stand_in(problem, goal, method, seed)):
            return found
        if method in (None, "sampling"):
            return _simulated(problem, goal, seed)
    raise HypothesisError(
        f"the method {method} does not apply to these models: leave the choice to hmmsym"
    )


def _conditionals_by_rule(problem: DensityProblem, n: int, goal: Goal) -> Iterator[Outcome]:
    """The values from N = 1 on, for as long as a stand-in gives them without sampling.

    Each is the difference of two values on blocks, so the rule's error counts 2N − 1 times.
    """
    if not _suits_a_rule(problem, goal):
        return
    if (stand_in := stand_ins.of_costs(problem, rule_tolerance(goal), from_start=True)) is None:
        return
    law, moves, offsets = problem.p.initial_in(floats), floats(problem.p.M), stand_in.state_offsets
    outcomes = conditional.values(stand_in.quantity, n, goal, 0)
    for k, outcome in enumerate(takewhile(lambda x: not x.sampled, outcomes)):
        yield by_quadrature(outcome, float(law @ offsets), (2 * k + 1) * stand_in.error)
        law = law @ moves


def conditionals(problem: DensityProblem, n: int, goal: Goal, seed: int) -> list[Outcome]:
    """The value for observation N given those before it, for N = 1 to n, from the true starts."""
    goal = replace(attainable(problem, goal), insists=False)
    with working_precision(goal.places), np.errstate(all="ignore"):
        if len(found := list(_conditionals_by_rule(problem, n, goal))) == n:
            return found
        scorers, rng = [(sign, q) for sign, _, q in problem.quantity], np.random.default_rng(seed)
        # A start may lack a state, as if a move were impossible, so it needs logarithms.
        run = DensitySimulation(problem.components, problem.p, scorers, rng, logarithmic=True)
        drawn = run.conditionals(n, goal.quick)[len(found) :]
    return found + [Outcome.estimated(ball, Method.SAMPLING) for ball in drawn]


def at_two_rules(compute: Callable[[float], Outcome], goal: Goal) -> Outcome:
    """What a function of a rule's tolerance gives, with its change from a coarser rule as error.

    A result that is far coarser than the first rule is not computed again.
    """
    tolerance = rule_tolerance(goal)
    first = compute(coarse := tolerance * costs.SECOND_RULE**0.5)
    if not first.ball.rad() < costs.SECOND_RULE * coarse * (1 + abs(first.ball.mid())):
        return by_quadrature(first, 0, coarse)
    second = compute(tolerance / costs.SECOND_RULE**0.5)
    change = float(abs(second.ball.mid() - first.ball.mid()))
    return by_quadrature(second, 0, change + tolerance / 4)


def variance_rate(problem: DensityProblem, goal: Goal, seed: int) -> Outcome:
    """The variance per observation of Σ sign·log Q: by the operator if it beats a sample."""
    if closed_forms.is_zero(problem.quantity):
        return SAME
    p, goal = problem.p, attainable(problem, goal)
    source = structure.steady(p, 0)
    blocks = [
        (sign, [source] if q == p else _blocks(problem, q)) for sign, _, q in problem.quantity
    ]
    if p.closed_classes[1:] or any(own[1:] for _, own in blocks):
        raise HypothesisError(
            "a model has several classes of states that it can stay in, so the likelihood may "
            "have no single variance per symbol"
        )
    steady = problem.quantity.mapped(lambda process: source if process == p else process)

    def of_stand_in(tolerance: float) -> Outcome:
        stand_in = stand_ins.of_costs(replace(problem, quantity=steady), tolerance)
        ball = operator.variance_rate(stand_in.with_offsets, goal) if stand_in else UNKNOWN
        return Outcome.estimated(ball, Method.OPERATOR_TWICE)

    with working_precision(goal.places):
        found = at_two_rules(of_stand_in, goal.finer(2))  # a rule is not tried on squares
        if found.ball.rad() <= costs.SAMPLED_VARIANCE * abs(found.ball.mid()) + goal.tolerance:
            return found
        scorers, rng = [(sign, q) for sign, (q,) in blocks], np.random.default_rng(seed)
        simulation = partial(DensitySimulation, problem.components, source, scorers, rng)
        ball = sampling.simulated(simulation, partial(variance.growth, budget=2 * goal.quick))
        return Outcome.estimated(ball, Method.SAMPLING)
