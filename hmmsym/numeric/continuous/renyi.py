"""Rényi rates and the Chernoff information in one dimension, from stand-ins at two rules."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import product

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import decimal_places
from hmmsym.algebra.precision import working_precision
from hmmsym.model.equivalence import same_process
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Infinite
from hmmsym.numeric import costs
from hmmsym.numeric.continuous import operator
from hmmsym.numeric.continuous.components import Gaussians
from hmmsym.numeric.continuous.problem import DensityProblem, blocks_of
from hmmsym.numeric.continuous.stand_ins import Powers
from hmmsym.numeric.continuous.statistics import SAME, at_two_rules, attainable
from hmmsym.numeric.estimates import particles
from hmmsym.numeric.moments import convex, renyi
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.runtime.errors import HypothesisError

_ORDERS = 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95  # that a rule for the Chernoff information serves
_COARSE = arb(1e-6)  # an error in log ρ, within which the search for that order takes it as smooth
_RELATIVE = 1e-11  # the least relative error that this search aims for
_BORDER = 1e-9  # the relative distance from an infinite integral that doubles can tell


def _growth(
    problem: DensityProblem, alphas: Sequence[float], tolerance: float, seed: int
) -> Callable[[fmpq, Goal], Outcome]:
    """log ρ as a function of an order near these, where ∫ P^α·Q^(1−α) grows like ρ^n.

    It is the greatest over pairs of blocks. That fails for a periodic model, for a rate of 0, and
    for α > 1 if Q has several blocks. Then the engines for any finite models take whole stand-ins.
    """
    if problem.dimension > 1:
        raise HypothesisError("Rényi rates of densities are computed in one dimension only")
    components, models = problem.components, problem.quantity.processes
    blocks = [blocks_of(model) or [] for model in models]
    splits = all(blocks) and (
        max(alphas) < 1 or all(own == [q] for own, q in zip(blocks[1:], models[1:]))
    )
    if not splits or (components.are_counts and not components.means.all()):
        with np.errstate(all="ignore"):
            whole = Powers(components, models, alphas, tolerance, whole=True).normalised()
        return partial(_of_processes, *whole)
    with np.errstate(all="ignore"):
        pairs = [
            Powers(components, pair, alphas, tolerance, whole=False).scaled()
            for pair in product(*blocks)
        ]

    def greatest(alpha: fmpq, goal: Goal) -> Outcome:
        found = [_of_blocks(*pair, alpha, goal, seed) for pair in pairs]
        return Outcome.derived(reduce(arb.max, (outcome.ball for outcome in found)), *found)

    return greatest


def _of_blocks(
    scorers: list[Weights], scales: Array, alpha: fmpq, goal: Goal, seed: int
) -> Outcome:
    """log ρ for scaled stand-ins: by the operator if that is sharp, or else by particles too."""
    logs = float(alpha) * scales[0] + float(1 - alpha) * scales[1]
    ball = operator.log_growth(scorers, logs, alpha, goal)
    found = [Outcome.estimated(ball, Method.OPERATOR_TWICE)] * ball.is_finite()
    if (
        not ball.rad() <= goal.tolerance.max(arb(costs.SAMPLED_GROWTH))
        and alpha <= costs.HIGHEST_ESTIMATED_ORDER
    ):
        with np.errstate(all="ignore"):
            ball = particles.log_growth(
                scorers[0], scorers[1], logs, float(alpha), goal.quick, seed
            )
        found += [Outcome.estimated(ball, Method.SAMPLING)] * ball.is_finite()
    if not found:
        raise HypothesisError(
            "the models are too large for the operator, and the order too high for a sample"
        )
    return min(found, key=lambda outcome: outcome.ball.rad())


def _of_processes(models: list[Process], log_divisor: float, alpha: fmpq, goal: Goal) -> Outcome:
    found = renyi.log_growth(models, alpha, goal.tolerance, min(goal.seconds, costs.DIGIT_SECONDS))
    assert found is not None  # all models can emit a count of 0, or any real number
    return Outcome.derived(found.ball + arb(log_divisor) * (1 - alpha), found)


def _least_of_samples(log_growth: Callable[[fmpq], arb]) -> tuple[arb, fmpq]:
    """The least value of a noisy convex function on (0, 1), by parabolas on ever closer points.

    The value is taken at the last parabola's vertex, and its miss there counts as error.
    """
    best, edge = fmpq(1, 2), fmpq(1, 1000)
    for step in (fmpq(1, 4), fmpq(1, 8), fmpq(1, 16)):
        centre = min(max(best, step + edge), 1 - step - edge)
        below, middle, above = (float(log_growth(centre + k * step)) for k in (-1, 0, 1))
        slope, curve = (above - below) / 2, max(below - 2 * middle + above, 1e-100)
        vertex = np.clip(float(centre) - float(step) * slope / curve, float(edge), float(1 - edge))
        best = fmpq(round(vertex * 10**4), 10**4)
    move, found = float((best - centre) / step), log_growth(best)
    miss = abs(middle + slope * move + curve * move**2 / 2 - float(found))
    # At an edge, the least value may lie beyond it.
    beyond = abs(slope + curve * move) * float(edge / step) * (best in (edge, 1 - edge))
    return arb(found.mid(), math.hypot(float(found.rad()), miss / 2, beyond)), best


def _heavy_tails(problem: DensityProblem, alpha: float) -> Infinite | None:
    """Why ∫ P^α·Q^(1−α) is infinite, for α > 1, if it is. Raises where that is not decided.

    For Gaussians, f^α·g^(1−α) has an integral just if (α − 1)·var f < α·var g. Far out, the widest
    component that is possible at a step is all that counts.
    """
    if not isinstance(problem.components, Gaussians) or problem.dimension > 1:
        return None
    variances, (p, q) = problem.components.variances[:, 0], problem.quantity.processes

    def possible(model: Process, states: Sequence[int]) -> list[float]:
        return list(variances[model.can_emit[list(states)].any(axis=0)])

    def excess(own: Sequence[float], width: float) -> float:
        return (alpha - 1) * max(own) / (alpha * width) - 1

    first = excess(possible(p, p.start_support), max(possible(q, q.start_support)))
    ever, scored = possible(p, range(p.states)), possible(q, range(q.states))
    if max(first, excess(ever, max(scored))) > _BORDER:
        return Infinite("Q's tails are too light beside P's for this order")
    has_all_at_hand = q.moves.all() and isinstance(q.matrices, StateEmitting)
    if max(first, excess(ever, max(scored) if has_all_at_hand else min(scored))) > -_BORDER:
        raise HypothesisError(
            "at this order Q's tails may be too light for the rate to be finite: try a lower one"
        )
    return None


def rate(
    problem: DensityProblem, alpha: fmpq, goal: Goal, seed: int, is_entropy: bool
) -> Outcome | Infinite:
    """The divergence rate of order α ≠ 1, or the entropy rate."""
    if not is_entropy and same_process(problem.p, problem.quantity.processes[-1]):
        return SAME
    if not alpha:
        raise HypothesisError("the entropy of order 0 counts words, and here they have no number")
    if (
        alpha > 1
        and not is_entropy
        and (infinite := problem.infinite() or _heavy_tails(problem, float(alpha)))
    ):
        return infinite
    goal = attainable(problem, goal)

    def of_stand_ins(tolerance: float) -> Outcome:
        share = max(tolerance * min(abs(float(alpha - 1)), 1), costs.FINEST_RULE / 10)
        found = _growth(problem, [float(alpha)], share, seed)(alpha, goal)
        ball = (found.ball + arb(0, share + problem.components.rounding)) / (alpha - 1)
        return Outcome.derived(-ball if is_entropy else ball, found)

    with working_precision(goal.places):
        return at_two_rules(of_stand_ins, goal.finer(1))  # its trials are only roughly to scale


def chernoff(problem: DensityProblem, goal: Goal, seed: int) -> tuple[Outcome, fmpq]:
    """The Chernoff information, and the order that attains it, which the second rule serves too."""
    if same_process(problem.p, problem.quantity.processes[-1]):
        return SAME, fmpq(1, 2)
    goal, best = attainable(problem, goal), [fmpq(1, 2)]

    def of_stand_ins(tolerance: float) -> Outcome:
        growth = _growth(problem, [*_ORDERS, float(best[-1])], tolerance, seed)
        seen: list[Outcome] = []

        def log_growth(alpha: fmpq, accuracy: arb = _COARSE) -> arb:
            places = min(math.ceil(decimal_places(accuracy)), goal.places + 1)
            share = replace(goal, places=places, quick=goal.quick / 3)
            seen.append(growth(alpha, share))
            return seen[-1].ball

        if log_growth(fmpq(1, 2)).rad() <= _COARSE and not seen[0].sampled:
            least, alpha = convex.minimum(
                log_growth, goal.tolerance.max(abs(seen[0].ball.mid()) * _RELATIVE)
            )
        else:
            least, alpha = _least_of_samples(log_growth)
        best.append(alpha)
        return Outcome.derived(-least, *seen)

    with working_precision(goal.places + 5):
        return at_two_rules(of_stand_ins, goal.finer(1)), best[-1]
