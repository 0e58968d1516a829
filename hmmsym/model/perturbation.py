"""How far a rate can move when each entry moves by a small factor, and zeros stay zeros.

Write c_n for the mean of −log Q(Y_1..Y_n), with P stationary and Q started uniformly on its s
states. Then c_n − log s ≤ n·C(P, Q) ≤ c_n + K for every n, and c_n is a finite sum whose terms
move by known factors. A scorer that never forgets is first split into `strands`, which do.
docs/methods/real-entries.md has the proof. All works in balls.
"""

import math
import random
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra import reals
from hmmsym.model import strands
from hmmsym.model.process import Process
from hmmsym.model.quantity import Term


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
    for length in range(1, strands.LONGEST_WORD + 1):
        symbol, state = rng.choice(np.argwhere(possible[:, state]).tolist())
        support = support @ allowed[symbol]
        if (support == np.outer(support.any(axis=1), support.any(axis=0))).all():
            return approach + length
    return None


def _head_start(true: Term, near: Term, length: int) -> arb:
    """The K that serves both terms, if the scorer can always be made to forget within a length."""
    _, p, q = near
    scoring, emitting = _cost(q, drift(true.scorer, q)), _cost(p, drift(true.source, p))
    return 2 * scoring * length * (length * emitting).exp()


class Split(NamedTuple):
    """What the bound needs of the parts of a scorer that forget, which may be all of it."""

    head_start: arb  # K: how much more a block may cost after its past than from a uniform start
    states: int  # of the chain that drives a part
    shares: arb  # how far the rate may move with the chances of which part prevails


def split(true: Term, near: Term) -> Split | None:
    """The constants that serve both terms, or None if the scorer was not seen to forget."""
    _, p, q = near
    lengths = [_forgetting_length(p, q, c) for c in ([] if true.is_entropy else p.closed_classes)]
    if None not in lengths:
        longest = max(filter(None, lengths), default=0)
        return Split(_head_start(true, near, longest), p.states, arb(0))
    if (found := strands.forgetting(p, q)) is None:
        return None
    nodes = p.states * 2**q.states
    factor = ((4 * nodes + 1) * drift(true.source, p)).expm1()
    shares = factor * _cost(q, drift(true.scorer, q))
    return Split(_head_start(true, near, found.length), found.size, shares)


def block_change(true: Term, near: Term, n: arb, states: int) -> arb:
    """A bound on the difference between the two terms' c_n/n, under a chain of so many states."""
    _, p, q = near
    of_scorer = drift(true.scorer, q)
    factor = ((n + 4 * states + 1) * drift(true.source, p)).expm1()
    return of_scorer + factor * (_cost(q, of_scorer) + arb(q.states).log())


def cross_entropy_error(true: Term, near: Term) -> arb | None:
    """A bound on the difference of two finite cross-entropy rates, or None if none is proved."""
    if (eta := drift(true.source, near.source)).is_zero():
        return drift(true.scorer, near.scorer)
    if (parts := split(true, near)) is None:
        return None
    width = parts.head_start + arb(near.scorer.states).log()
    slope = eta * (_cost(near.scorer, eta) + 1)  # any n is right, and this is about the best
    n = ((width + 1) / slope).sqrt().upper().ceil()
    return width / n + block_change(true, near, n, parts.states) + parts.shares
