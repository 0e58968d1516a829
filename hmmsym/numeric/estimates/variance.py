"""The variance per symbol of Σ sign·log Q(Y_1..Y_n) under P, as an estimate.

If h solves the Poisson equation for the increment g, then g + h(next) − h(now) − mean is a
martingale difference, and its mean square is the variance. That is computed by the transfer
operator if it applies, or else on a tree of contexts. Large models are sampled.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from flint import arb, ctx, fmpq

from hmmsym.algebra.arrays import Array, floats
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ZERO
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, enclosures, structure
from hmmsym.numeric.estimates import resolutions, sampling
from hmmsym.numeric.estimates.resolutions import ContextRun
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.numeric.proofs import contexts
from hmmsym.numeric.proofs.contexts import Contexts
from hmmsym.numeric.proofs.operator import Operator, total
from hmmsym.numeric.proposals import trees
from hmmsym.numeric.proposals.collocation import Collocation
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track

_ROUNDING = 1e-12  # relative, of a variance on contexts


def by_operator(operator: Operator, multiples: Sequence[fmpq]) -> Array:
    """The variance, from one Poisson equation for h and another for the mean square."""
    solver = Collocation(operator)
    increments = operator.combined(solver.samples, multiples)
    h, mean = solver.poisson(operator.expected(increments))
    now = solver.samples.evaluate(h) + operator.lift(np.array([mean]))
    steps = solver.samples.steps

    def weighted_squares(y: int) -> Array:
        """Of the martingale difference on symbol y, at [point, state, next state]."""
        _, evaluate_after = steps[y]
        after = increments[y] + evaluate_after(h)
        differences = after[:, None, :] - now[:, :, None]
        return np.asarray(differences**2 * operator.lift(operator.source[y]))

    squares = total(map(weighted_squares, range(len(steps))))
    _, variance = solver.poisson(squares.sum(axis=2))
    return np.array([variance * arb(1, arb(2) ** (40 - ctx.prec))])


def _on_contexts(
    tree: Contexts, p: Process, scorers: Sequence[Process], signs: Sequence[int], sweeps: int
) -> Array:
    """The variance for scorers that predict from the context alone, whose chain is finite."""
    G = tree.matrices[0]  # [y, state, next state]
    law = tree.law(trees.usual_belief(p))  # [context, state]
    logs = (np.log(tree.predictions(b, trees.usual_belief(q))) for b, q in enumerate(scorers, 1))
    signed = [sign * np.nan_to_num(log, neginf=0) for sign, log in zip(signs, logs)]
    increments = np.sum(signed, axis=0).T  # [y, context]
    expected = increments.T @ G.sum(axis=2)
    mean = float((law * expected).sum())
    h = np.zeros((len(law) + 1, p.states))  # the last row is for words that cannot occur
    for _ in range(sweeps + 2 * tree.depth):
        moved = sum(h[follows] @ matrix.T for follows, matrix in zip(tree.follows, G))
        later = expected - mean + moved
        change = float((law * abs(later - h[:-1])).sum())
        h[:-1] = 0.9 * later + 0.1 * h[:-1]  # damped, so that a period in the chain dies out
        if change < 1e-13:
            break
    squares = 0.0
    for increment, follows, matrix in zip(increments, tree.follows, G):
        after = h[follows] + increment[:, None]
        before = h[:-1] + mean
        # (after − before)², multiplied out so that no array needs an axis for the next state.
        cross = 2 * before * (after @ matrix.T)
        square = after**2 @ matrix.T - cross + before**2 * matrix.sum(axis=1)
        squares += (law * square).sum()
    return np.array([squares])


def _relaxation(p: Weights) -> float:
    """The steps in which P's hidden chain forgets by a factor e, however it may cycle."""
    gaps = np.sort(abs(1 - np.linalg.eigvals(floats(p.M))))[1:]
    return float(1 / max(gaps.min(initial=1), 1e-16))


def _log_likelihoods(
    simulation: sampling.Simulation, symbols: Array, skipped: int, early: int
) -> Array:
    """Σ sign·log Q after the burn-in, at [end, chain]: over `early` steps, and over them all."""
    chains = symbols.shape[1]
    parts = np.zeros((2, chains))
    for time, walked in enumerate(simulation.walk(symbols, simulation.starts(chains))):
        if time < skipped:
            continue
        part = parts[0] if time < skipped + early else parts[1]
        part += simulation.scores(walked, symbols[time])
    if not np.isfinite(parts).all():
        raise sampling.UnderflowError
    return parts.cumsum(axis=0)


def growth(simulation: sampling.Simulation, budget: float) -> arb:
    """The variance per symbol, as the growth in the variance of a sum along a stretch.

    It is measured from the first quarter to the end, so that the constant in the variance cancels.
    """
    burn_in = simulation.burn_in(costs.VARIANCE_GAP, costs.DIGIT_SECONDS / 3)
    early = 2 * max(burn_in.steps, math.ceil(costs.RELAXATIONS * _relaxation(simulation.models[0])))
    length = burn_in.steps + 4 * early
    seconds = simulation.seconds(length, costs.MOST_CHAINS) * (1 + simulation.stride) / 2
    if not burn_in.closed or seconds > costs.PATIENT_SECONDS / 2:
        raise HypothesisError(
            "the models are too large for the transfer operator, and mix too slowly for sampling"
        )
    weights, sums = [], []
    for _ in track(range(max(1, int(budget / seconds))), "sampling"):
        stretches = simulation.paths.stationary(length, costs.MOST_CHAINS, simulation.rng)
        weights.append(stretches.weights)
        sums.append(_log_likelihoods(simulation, stretches.symbols, burn_in.steps, early))
    weight, totals = np.concatenate(weights), np.hstack(sums)
    first, whole = (totals - np.average(totals, axis=1, weights=weight)[:, None]) ** 2
    slopes = (whole - first) / (3 * early)
    unseen = float(abs(weight * slopes).max()) / len(weight)
    no_controls = np.empty((len(weight), 0))
    return arb(*sampling.mean(sampling.Sample(weight, slopes, no_controls, unseen)))


def sampled(p: Process, scorers: Sequence[Process], signs: Sequence[int], budget: float) -> arb:
    """The variance from stretches of P's output, with its error as the radius."""
    simulation = partial(
        sampling.Simulation, p, list(zip(signs, scorers)), np.random.default_rng(0)
    )
    return sampling.simulated(simulation, partial(growth, budget=budget))


def _context_runs(
    p: Process, scorers: Sequence[Process], signs: Sequence[int], seconds: float
) -> Iterator[ContextRun]:
    """The variance on ever larger trees of contexts, for as long as the budget lasts.

    The gap is the root mean square of the dependence between the scorers' states before and after
    a context, times the size of the variance. There is no run while that dependence is strong.
    """
    models, relaxation = [p, *scorers], _relaxation(p)
    if relaxation > costs.MOST_RELAXATION or not contexts.fits_doubles(models):
        return
    sweeps, starts = costs.variance_sweeps(relaxation), list(map(trees.usual_belief, models))
    room = trees.room(models, seconds, costs.automaton_sweep(p.states, p.alphabet_size), sweeps)
    size, earlier = 0, math.inf
    for level in costs.VARIANCE_LEVELS:
        tree = Contexts(models, trees.second_order(models, level), *room)
        leaves = (products[tree.leaves] for products in tree.products[1:])
        dependence = sum(map(trees.dependence, leaves, starts[1:]))
        memory = math.sqrt(tree.law(starts[0]).sum(axis=1) @ dependence)
        is_new = len(tree) >= 2 * size or memory < earlier / 2 or tree.is_full
        if is_new and memory <= costs.TRUSTED_GAP:
            value = _on_contexts(tree, p, scorers, signs, sweeps)
            scale, size, earlier = 1 + abs(value), len(tree), memory
            yield ContextRun(size, value, memory * scale, _ROUNDING * scale)
        if tree.is_full:
            return


def by_resolutions(
    p: Process, scorers: Sequence[Process], signs: Sequence[int], goal: Goal
) -> Outcome | None:
    """The variance by the operator or on contexts, or None if neither gives it two digits."""
    symbols = enclosures.emitted(p)
    family = enclosures.operator_family(p.G[list(symbols)], scorers, [ZERO] * len(signs), symbols)
    compute = partial(by_operator, multiples=[fmpq(sign) for sign in signs])
    found = resolutions.operator_then_contexts(
        resolutions.by_operator(family, compute, goal.tolerance, goal.seconds),
        _context_runs(p, scorers, signs, min(goal.seconds, costs.PATIENT_SECONDS / 2)),
        goal.tolerance,
    )
    if (
        found
        and found[0].ball.rad() <= costs.SAMPLED_VARIANCE * abs(found[0].ball) + goal.tolerance
    ):
        return found[0]
    return None


def per_symbol(quantity: Quantity, goal: Goal) -> Outcome:
    """The variance for reduced terms, with one source of one closed class and a finite mean."""
    (p,) = quantity.sources
    scorers = [term.scorer for term in quantity]
    signs = [term.sign for term in quantity]
    with working_precision(goal.places):
        if not all(structure.is_one_piece(q, structure.plan(p, q)) for q in scorers):
            raise HypothesisError(
                "Q has rival blocks, so the likelihood may have no single variance per symbol"
            )
        source = structure.steady(p, 0)
        scorers = [source if q == p else q for q in scorers]
        return by_resolutions(source, scorers, signs, goal) or Outcome.estimated(
            sampled(source, scorers, signs, 2 * goal.quick), Method.SAMPLING
        )
