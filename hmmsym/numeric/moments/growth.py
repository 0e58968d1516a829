"""The growth rate ρ of Σ_w P(w)·Π_b Q_b(w)^(t_b) at any real powers, always with a proof.

Moments have one scorer. The Rényi divergence of order α has two: P at the power α − 1, and Q at
1 − α. A word that a scorer cannot emit counts for 0. Where that is wrong, the caller has found it.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls, chains
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE
from hmmsym.model import supports
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.model.reduction import reduced
from hmmsym.numeric import costs, enclosures, joint_chain, structure
from hmmsym.numeric.moments import convex, perron, symmetric_power
from hmmsym.numeric.outcome import UNKNOWN, Method, Outcome
from hmmsym.numeric.proofs.operator import total
from hmmsym.numeric.searches import Portfolio, Search
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError


def _over_finite_beliefs(models: Sequence[Process], powers: Sequence[fmpq]) -> arb | None:
    """ρ as the Perron root of a finite matrix, or None if some scorer's beliefs seem endless.

    A sum over words of P(w) is a sum over P's paths. For a unifilar scorer at a power that is not
    negative, the sum over its paths is within a constant factor of the weight that is wanted. At
    a negative power, one class of its paths serves if they merge.
    """
    by_paths = tuple(t == 1 or (t >= 0 and m.is_unifilar) for m, t in zip(models, powers))
    if powers[-1] < 0 and (len(models) == 1 or by_paths == (True, False)):
        merged = joint_chain.after_merging(models[0], models[-1])
        if merged is not None:  # a lone model's paths only count the words
            own = np.log(balls.precise(merged.chances)) * (powers[0] if models[1:] else 0)
            weights = np.exp(own + np.log(balls.precise(merged.scores)) * powers[-1])
            return perron.of_moves(merged.origins, merged.targets, weights)
    joint = joint_chain.of(tuple(map(joint_chain.from_support, models)), by_paths)
    if joint is None:
        return None
    roots = []
    for moves in joint.classes(closed=False):
        logs = (
            np.log(balls.precise(chances[moves])) * t for chances, t in zip(joint.chances, powers)
        )
        within = joint.chain(moves)
        roots.append(perron.of_moves(within.origins, within.targets, np.exp(total(logs))))
    return reduce(arb.max, roots, arb(0))


def _reached_classes(
    p: Process, scorers: Sequence[Process], symbols: tuple[int, ...]
) -> list[list[int]]:
    """The classes of P's states that these symbols reach, after one that can start every scorer."""
    first = [y for y in symbols if all(q.can_emit[q.start_support, y].any() for q in scorers)]
    roots = np.flatnonzero(p.G[first][:, p.start_support].astype(bool).any(axis=(0, 1)))
    return chains.classes(p.G[list(symbols)].sum(axis=0).astype(bool), roots.tolist())


def _blocks(
    p: Process, scorers: Sequence[Process], powers: Sequence[fmpq], symbols: tuple[int, ...]
) -> list[Array]:
    """P's matrices for these symbols, on sets of states whose greatest growth rate is ρ.

    The classes serve if a step between two of them has a bounded weight. It need not at a negative
    power: a scorer that never forgets can give that step a chance that falls exponentially.
    """
    classes = _reached_classes(p, scorers, symbols)
    if any(power < 0 and not structure.forgets(q) for q, power in zip(scorers, powers)):
        classes = [sorted(chain.from_iterable(classes))]
    blocks = (p.G[list(symbols)][:, states][:, :, states] for states in classes)
    return [block for block in blocks if block.astype(bool).any()]


def _in_play(q: Process, scorers: Sequence[Process], symbols: tuple[int, ...]) -> Weights:
    """The scorer without the states that only other symbols reach.

    The words that reach them have no weight, and must not raise the lower bound.
    """
    states = sorted(chain.from_iterable(_reached_classes(q, scorers, symbols)))
    return Weights(q.matrices.on_symbols(symbols).on_states(states))


def _log_growth(
    block: Array,
    scorers: Sequence[Process],
    powers: Sequence[fmpq],
    symbols: tuple[int, ...],
    tolerance: arb,
    seconds: float,
) -> Outcome:
    """log ρ on one block of P's matrices, by the more promising of the operator and the cells."""
    starts: list[tuple[Method, Callable[[], Search]]] = []
    if family := enclosures.operator_family(block, scorers, powers, symbols):
        starts.append((Method.OPERATOR, lambda: enclosures.growth_by_operator(family)))
    source, models = Weights(EdgeEmitting(block)), [_in_play(q, scorers, symbols) for q in scorers]
    starts.append((Method.WORDS, lambda: enclosures.growth_by_cells(source, models, powers)))
    portfolio, quick = Portfolio(starts), min(seconds, costs.GROWTH_SECONDS)
    portfolio.trial(tolerance, quick)
    within_reach = portfolio.forecast(seconds) >= balls.nats(tolerance) - 2
    portfolio.finish(tolerance, seconds if within_reach else quick)
    return portfolio.outcome


def _at_any_powers(
    p: Process, scorers: Sequence[Process], powers: Sequence[fmpq], tolerance: arb, seconds: float
) -> Outcome:
    """ρ by a finite matrix if there is one, and otherwise by the operator or by cells."""
    source, models, weights = p, [p, *scorers], [ONE, *powers]
    if scorers[0] == p:  # P's own belief can carry all its weight, and its state is then not needed
        p = Process(EdgeEmitting(np.full((p.alphabet_size, 1, 1), ONE)))
        powers = [powers[0] + 1, *powers[1:]]
        models, weights = list(scorers), powers
    if (root := _over_finite_beliefs(models, weights)) is not None:
        return Outcome.certified(root, Method.PERRON, Method.FINITE_BELIEFS)
    if not all(
        structure.forgets(q) or supports.impossible_word(source, q) is None for q in scorers
    ):
        raise HypothesisError(
            "P has words that Q lacks, and zeros keep Q from forgetting its start"
        )
    symbols = tuple(
        sorted(set(enclosures.emitted(p)).intersection(*map(enclosures.emitted, scorers)))
    )
    logs = [
        _log_growth(block, scorers, powers, symbols, tolerance, seconds)
        for block in _blocks(p, scorers, powers, symbols)
    ]
    values = [found.ball.exp() if found.ball.is_finite() else UNKNOWN for found in logs]
    return Outcome.derived(reduce(arb.max, values, arb(0)), *logs)


def _by_convexity(p: Process, q: Process, power: fmpq, found: Outcome) -> Outcome:
    """The bracket, narrowed by the whole powers about it, as log ρ is convex in the power."""
    first = max(int(power.floor()) - 1, 0)
    wholes = [
        k
        for k in range(first, first + 4)
        if k <= costs.HIGHEST_WHOLE_POWER
        and symmetric_power.rows(p, q, k) <= costs.QUICK_MOMENT_ROWS
    ]
    values = {fmpq(k): symmetric_power.growth(p, q, k).log() for k in wholes}
    if supports.impossible_word(p, q) or not all(value.is_finite() for value in values.values()):
        return found
    low, high = convex.bracket(values, power)
    bracket = low.exp().union(high.exp())
    if not bracket.is_finite() or bracket.contains(found.ball):
        return found
    if not found.ball.is_finite():
        return Outcome.certified(bracket, Method.CONVEXITY)
    return Outcome.certified(bracket.intersection(found.ball), *found.methods, Method.CONVEXITY)


def _relative_error(ball: arb) -> arb:
    if ball.is_finite() and ball > 0:
        return ball.rad() / ball.mid()
    return arb(0 if ball.is_zero() else 1)


def rate(
    p: Process, scorers: Sequence[Process], powers: Sequence[fmpq], tolerance: arb, seconds: float
) -> Outcome:
    """ρ, to a relative tolerance if the budget allows. Call it inside `working_precision`.

    The first of these that meets the tolerance is used, and otherwise the last that applies.

    - A whole power whose symmetric power is small.
    - The methods for any powers.
    - A whole power whose symmetric power is within the limit.
    - The bracket from those methods, narrowed by convexity.
    """
    p, scorers = reduced(p), [reduced(q) for q in scorers]
    q, power = scorers[0], powers[0]
    is_whole = len(scorers) == 1 and power.q == 1 and 0 <= power <= costs.HIGHEST_WHOLE_POWER
    rows = symmetric_power.rows(p, q, int(power.p)) if is_whole else math.inf
    if rows <= costs.QUICK_MOMENT_ROWS:
        return Outcome.certified(symmetric_power.growth(p, q, int(power.p)), Method.PERRON)
    try:
        found = _at_any_powers(p, scorers, powers, tolerance, seconds)
    except HypothesisError:
        if not rows <= limits.MOMENT_ROWS.most:
            raise
        found = Outcome.certified(UNKNOWN)
    error = _relative_error(found.ball)
    if rows <= limits.MOMENT_ROWS.most and not error <= tolerance:
        return Outcome.certified(symmetric_power.growth(p, q, int(power.p)), Method.PERRON)
    if len(scorers) == 1 and not error <= tolerance.max(arb(costs.COARSE)):
        found = _by_convexity(p, q, power, found)
    if not found.ball.is_finite():
        raise HypothesisError(
            "no finite bracket was found: at this power, the models' zeros or tiny entries "
            "leave the weight of some words without a bound"
        )
    return found
