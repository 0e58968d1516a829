"""Proved bounds on the excess Σ_N (C_N − C) of one cross entropy, from stationary starts.

The first n terms add up to the block value less n·C. The rest is what the past before n symbols
changes in the likelihood of all the future after them. docs/methods/beyond-the-mean.md has the
arguments.

- By words. For an entropy the rest is the information between past and future given the n symbols.
  That is at most the information between the states on either side of them. For a cross entropy it
  is at most the mean spread of Q's beliefs after the n symbols.
- By resets. A word after which Q's belief does not depend on its first state ends all that the past
  can change. If few words hold no such reset, they are followed until their chance is negligible.
- By the operator. If h solves Poisson's equation, the sum telescopes to h after the first symbol
  less its stationary mean. Birkhoff's contraction bounds how long the residual can add up.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import count
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process
from hmmsym.numeric.outcome import UNKNOWN
from hmmsym.numeric.proofs import certificate, chebyshev, rounding
from hmmsym.numeric.proofs.operator import Operator
from hmmsym.numeric.proofs.rounding import TINY

_SAFE = 1e-250  # no word's weight may fall below this, so that a 0 is a true 0
_LIVE_WORDS = 12  # for each symbol of their length, past which resets are too rare to follow
_MOST_PRODUCTS = 64  # of Q's matrices, among which one length must make all positive


def _mean_log(weights: Array, values: Array, operations: float) -> arb:
    """Σ weight·log(value), where each has been rounded so many times, and a 0 has no weight."""
    logs = rounding.log(np.clip(values, TINY, 1 / TINY))
    sizes = float((weights * (1 + abs(logs))).sum())
    error = (rounding.relative(operations + 1) + rounding.LOG_ERROR) * sizes
    return rounding.total(weights * logs) + arb(0, 1.01 * error)


def _information_across(joint: Array, operations: float) -> arb:
    """I(the state before; the state after | the word), from their law at [word, before, after]."""
    after = joint.sum(axis=1, keepdims=True)
    given_before = joint / (joint.sum(axis=2, keepdims=True) + TINY)
    ratios = given_before / (after / after.sum(axis=2, keepdims=True) + TINY)
    return _mean_log(joint, ratios, 4 * operations)


def _entropy_after(joint: Array, operations: float) -> arb:
    """H(the state after | the word), which is no less than that information."""
    return -_mean_log(joint, joint / joint.sum(axis=2, keepdims=True), 4 * operations)


def _mean_spread(chances: Array, products: Array, operations: float) -> arb:
    """The mean over words of the greatest log-ratio between Q's beliefs from two first states."""
    totals = products.sum(axis=2, keepdims=True)
    beliefs = products / (totals + TINY)
    most = beliefs.max(axis=1)
    least = np.where(totals > 0, beliefs, most[:, None]).min(axis=1)
    if ((least == 0) & (most > 0)).any():
        return UNKNOWN
    return _mean_log(chances, (most / (least + TINY)).max(axis=1), 4 * operations)


def by_words(p: Process, q: Process, rate: arb, most: float) -> Iterator[arb]:
    """A ball for each length of words, while their matrices have at most so many entries in all.

    The ball `rate` holds C. Q must be able to emit P's words.
    """
    steps = [model.matrices.by_last_state().G for model in (p, q)]
    laws = [rounding.stationary_law(model) for model in (p, q)]
    least = min(floats(G[G != 0]).min() for G in steps)
    weight = min(floats(law[law != 0]).min() for law in laws)
    source, scorer = (np.diag(floats(law))[None] for law in laws)  # at [word, before, after]
    steps, states = list(map(floats, steps)), max(p.states, q.states)
    if q.is_unifilar:  # then the state after says all
        source, scorer = source.sum(axis=1, keepdims=True), scorer.sum(axis=1, keepdims=True)
    for n in count(1):
        if max(source.size, scorer.size) * p.alphabet_size > most:
            return
        if (weight := weight * least) < _SAFE:
            return
        source = np.concatenate(source[:, None] @ steps[0])
        possible = source.any(axis=(1, 2))
        source = source[possible]
        scorer = source if p == q else np.concatenate(scorer[:, None] @ steps[1])[possible]
        chances, operations = source.sum(axis=2).sum(axis=1), (n + 2) * (states + 2)
        first = -_mean_log(chances, scorer.sum(axis=2).sum(axis=1), operations) - n * rate
        if p == q:
            rest = _entropy_after if q.is_unifilar else _information_across
            yield first.union(first + rest(source, operations))
        elif q.is_unifilar:
            yield first if (scorer > 0).sum(axis=2).max() == 1 else UNKNOWN
        else:
            yield first + arb(0, _mean_spread(chances, scorer, operations).abs_upper())


def by_resets(p: Process, q: Process, tolerance: arb, most: float) -> arb:
    """A ball from the words m that hold no reset, while their matrices have so many entries in all.

    The excess is Σ (|m| + 1)·P(amb)·log(Q(b | am)/Q(b | m)), over those and the symbols a and b.
    """
    steps = [balls.precise(model.matrices.by_last_state().G) for model in (p, q)]
    laws = [rounding.stationary_law(model) for model in (p, q)]
    entering = [np.vstack([law @ G, law]) for law, G in zip(laws, steps)]  # by each a, or by none
    leaving = [np.vstack([G.sum(axis=2), G.sum(axis=(0, 2))]).T for G in steps]
    source, scorer = (balls.precise(np.identity(len(law)))[None] for law in laws)
    rarest = reduce(arb.min, (x for x in (*steps[1].flat, *laws[1]) if x != 0))
    total, found = arb(0), UNKNOWN
    for n in count(1):
        chances = (entering[0] @ source @ leaving[0])[:, :-1, :-1]
        weights = entering[1] @ scorer @ leaving[1]
        m, a, b = np.nonzero(chances != 0)
        ratios = weights[m, a, b] * weights[m, -1, -1] / (weights[m, a, -1] * weights[m, -1, b])
        total += n * (chances[m, a, b] * np.log(ratios)).sum()
        source, scorer = (np.concatenate(x[:, None] @ G) for x, G in zip((source, scorer), steps))
        ends = (scorer != 0).any(axis=2).sum(axis=1), (scorer != 0).any(axis=1).sum(axis=1)
        live = (source != 0).any(axis=(1, 2)) & (np.minimum(*ends) > 1)
        source, scorer = source[live], scorer[live]
        # Every n more symbols leave at most this share live. A prediction is at least
        # rarest^(|m| + 3). So the rest is below n³·|log rarest|·Σ_(j ≥ 1) (j + 1)(j + 3)·share^j.
        if (share := reduce(arb.max, source.sum(axis=(0, 2)), arb(0))) < 0.25:
            found = total + arb(0, (15 * n**3 * share * abs(rarest.log())).upper())
        most -= source.size + scorer.size
        if found.rad() <= tolerance or most < 0 or not 0 < len(source) <= n * _LIVE_WORDS:
            break
    return found


class Contraction(NamedTuple):
    """Any `length` symbols bring two beliefs within Hilbert's distance `diameter`."""

    length: int
    diameter: arb

    @staticmethod
    def of(matrices: Array) -> "Contraction | None":
        """That of exact matrices, if all their products of a short length are positive."""
        products, length = matrices, 1
        while not (products > 0).all():
            if length * len(products) * len(matrices) > _MOST_PRODUCTS * len(matrices) ** 2:
                return None
            products, length = np.concatenate(products[:, None] @ matrices), length + 1
        ratios = products[:, :, None] / products[:, None]  # [word, row, other row, column]
        return Contraction(length, arb((ratios.max(axis=3) / ratios.min(axis=3)).max()).log())

    def distance(self, blocks: int) -> arb:
        """A bound on the distance between two beliefs after so many times `length` symbols."""
        return self.diameter * (self.diameter / 4).tanh() ** (blocks - 1)

    def tail(self, blocks: int) -> arb:
        """A bound on the sum of those distances, then and after every later symbol."""
        return self.length * self.distance(blocks) / (1 - (self.diameter / 4).tanh())

    def blocks_for(self, tolerance: arb) -> int:
        """A number of blocks that should make the `tail` negligible. Nothing rests on it."""
        gain = balls.nats(tolerance / self.tail(1)) + 15 if self.diameter > 0 else 0
        return 2 + math.ceil(max(gain, 0) / balls.nats((self.diameter / 4).tanh()))


class Potential(NamedTuple):
    """A polynomial h and a constant c, for which a cost + L·h − h − c should be small."""

    h: Array
    constant: arb


def by_operator(
    operator: Operator,
    firsts: tuple[Array, Array],
    contraction: Contraction,
    potentials: tuple[Potential, Potential],
    tolerance: arb,
    affordable: certificate.Budget,
) -> arb:
    """A ball that holds the excess, from a potential for the cost and another for that one's h.

    `firsts` has the exact weights of [first symbol, state after it] under P and under Q.
    """
    (box,), (cost, second) = operator.space.boxes, potentials
    source, scorer = map(balls.precise, firsts)
    points = (np.log(scorer[:, 1:] / scorer[:, :1]) - box.centre) / box.radius
    if not all(abs(point) <= 1 for point in points.flat):
        return UNKNOWN
    terms, h = operator.space.terms, balls.precise(cost.h)
    at_first = chebyshev.values(points, terms, balls.precise(np.ones((len(points), 1)))) @ h
    start = (source * at_first).sum() - source.sum(axis=1) @ np.log(scorer.sum(axis=1))

    blocks = contraction.blocks_for(tolerance)
    steps = blocks * contraction.length
    rate = certificate.mean_cost(operator, *cost, tolerance / (8 * steps), affordable)
    mean = certificate.mean_of_polynomial(operator, cost.h, *second, tolerance / 4, affordable)
    slopes = (balls.precise(terms.astype(object) ** 2) / box.radius).sum(axis=1) + arb(0)  # Markov
    unsettled = balls.largest(slopes @ abs(h)) * contraction.distance(blocks)
    error = 2 * steps * rate.rad() + unsettled + contraction.tail(blocks)
    return arb(start - rate - mean + arb(0, error.upper()))
