"""How far a rate can move when each entry moves by a small factor, and zeros stay zeros.

Write c_n for the mean of −log Q(Y_1..Y_n), with P stationary and Q started uniformly on its s
states. Then c_n − log s ≤ n·C(P, Q) ≤ c_n + K for every n, and c_n is a finite sum whose terms
move by known factors. docs/methods/real-entries.md has the proof. All works in balls.
"""

import math
import random

import numpy as np
from flint import arb

from hmmsym.algebra import reals
from hmmsym.model.process import Process
from hmmsym.model.quantity import Term

_LONGEST_WORD = 200  # that is tried for making a scorer forget


def drift(true: Process, near: Process) -> arb:
    """An η such that the entries of two models' G and start are within factors e^±η."""
    total = arb(0)
    for given, rounded in zip(true.matrices.stored.values(), near.matrices.stored.values()):
        total += _greatest_log_ratio(given, rounded)
    if true.given_start is not None and near.given_start is not None:
        total += _greatest_log_ratio(true.given_start, near.given_start)
    return total


def _greatest_log_ratio(true: np.ndarray, near: np.ndarray) -> arb:
    greatest = arb(0)
    for a, b in {(a, b) for a, b in zip(true.flat, near.flat) if a is not b and a != b}:
        ratio = (reals.ball(a) / b).log() if b else arb(math.inf)
        greatest = greatest.max(abs(ratio).upper() if ratio.is_finite() else arb(math.inf))
    return greatest


def _cost(near: Process, eta: arb) -> arb:
    """An L such that every entry of G that is not 0 is at least e^−L, in both models."""
    least = (min(filter(None, array.flat)) for array in near.matrices.stored.values())
    return sum((-arb(entry).log() for entry in least), eta)


def _forgetting_length(p: Process, q: Process, members: list[int]) -> int | None:
    """A length within which P, from anywhere in a closed class, can make Q forget.

    That is to emit one word whose matrix in Q has the same support in every row that is not 0.
    It is sought along a seeded random path, and None means that none was found.
    """
    rng, state, allowed = random.Random(0), members[0], q.G.astype(bool)
    possible = p.G.astype(bool)
    near, approach = np.arange(p.states) == state, 0
    while not near[members].all():
        near, approach = near | (p.moves @ near), approach + 1
    support = np.eye(q.states, dtype=bool)[q.reachable]
    for length in range(1, _LONGEST_WORD + 1):
        symbol, state = rng.choice(np.argwhere(possible[:, state]).tolist())
        support = support @ allowed[symbol]
        if (support == np.outer(support.any(axis=1), support.any(axis=0))).all():
            return approach + length
    return None


def head_start(true: Term, near: Term) -> arb | None:
    """The K that serves both terms, or None if no word was found that makes the scorer forget.

    It bounds how much more a block costs after its past than from the uniform start.
    """
    _, p, q = near
    scoring, emitting = _cost(q, drift(true.scorer, q)), _cost(p, drift(true.source, p))
    bound = arb(0)
    for members in [] if true.is_entropy else p.closed_classes:
        if (length := _forgetting_length(p, q, members)) is None:
            return None
        bound = bound.max(2 * scoring * length * (length * emitting).exp())
    return bound


def block_change(true: Term, near: Term, n: arb) -> arb:
    """A bound on the difference between the two terms' c_n/n."""
    _, p, q = near
    of_scorer = drift(true.scorer, q)
    factor = ((n + 4 * p.states + 1) * drift(true.source, p)).expm1()
    return of_scorer + factor * (_cost(q, of_scorer) + arb(q.states).log())


def cross_entropy_error(true: Term, near: Term) -> arb | None:
    """A bound on the difference of two finite cross-entropy rates, or None if none is proved."""
    if (eta := drift(true.source, near.source)).is_zero():
        return drift(true.scorer, near.scorer)
    if (extra := head_start(true, near)) is None:
        return None
    width = extra + arb(near.scorer.states).log()
    slope = eta * (_cost(near.scorer, eta) + 1)  # any n is right, and this is about the best
    n = ((width + 1) / slope).sqrt().upper().ceil()
    return width / n + block_change(true, near, n)
