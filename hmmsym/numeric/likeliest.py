"""Rényi rates of the order ∞: how fast the greatest P(w), or P(w)/Q(w), grows with the length.

Where the word fixes the path, that is the greatest geometric mean of a cycle. Otherwise it is the
joint spectral radius of P's matrices. A repeated word bounds that from below. From above, let a
finite set of positive vectors be such that each matrix takes each of them below ρ times one of
them. Then no product of n matrices outgrows ρ^n. A reader of the certificate must trust this file.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats, logarithms
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import reduction, supports
from hmmsym.model.process import Process
from hmmsym.numeric import joint_chain
from hmmsym.numeric.moments import perron
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.numeric.proofs import rounding
from hmmsym.runtime.errors import HypothesisError

_COMPARISONS_PER_SECOND = 3e8  # between entries of vectors
_FLOOR = 1e-100  # of an entry of a vector, which keeps it positive and its images normal
_CANDIDATES, _LONGEST = 200, 40  # words of each length that are tried, and up to what length
_FINEST_SLACK = 1e-14


class Repeated(NamedTuple):
    """A value, and the word whose repetition attains it, or comes within its error."""

    value: Outcome
    cycle: tuple[str, ...]


def _best_cycle(origins: Array, targets: Array, logs: Array) -> list[int]:
    """The moves of a cycle with about the greatest mean, by Karp's longest walks in doubles."""
    nodes = int(max(origins.max(), targets.max())) + 1
    totals, lasts = [np.zeros(nodes)], []
    for _ in range(nodes):
        reached = totals[-1][origins] + logs
        best, last = np.full(nodes, -np.inf), np.zeros(nodes, dtype=int)
        np.maximum.at(best, targets, reached)
        (winners,) = np.nonzero(reached == best[targets])
        last[targets[winners]] = winners
        totals.append(best)
        lasts.append(last)
    ends = np.flatnonzero(np.isfinite(totals[-1]))
    steps_left = np.arange(nodes, 0, -1)[:, None]
    means = (totals[-1] - np.array(totals[:-1]).clip(-1e300)) / steps_left
    visited, walk = [int(ends[means[:, ends].min(axis=0).argmax()])], []
    while visited[-1] not in visited[:-1]:
        walk.append(int(lasts[-len(visited)][visited[-1]]))
        visited.append(int(origins[walk[-1]]))
    return walk[visited.index(visited[-1]) :][::-1]


def _better_cycle(origins: Array, targets: Array, gains: Array) -> list[int] | None:
    """The moves of a cycle whose exact gains multiply to over 1, by Bellman and Ford, if any."""
    moves = list(enumerate(zip(origins.tolist(), targets.tolist(), gains)))
    best = dict.fromkeys([*origins.tolist(), *targets.tolist()], ONE)
    last: dict[int, int] = {}
    for _ in range(len(best)):
        raised = -1
        for move, (origin, target, gain) in moves:
            if gain * best[origin] > best[target]:
                best[target], last[target], raised = gain * best[origin], move, target
        if raised < 0:
            return None
    visited = [raised]
    while visited[-1] not in visited[:-1]:
        visited.append(int(origins[last[visited[-1]]]))
    return [last[node] for node in visited[visited.index(visited[-1]) : -1]][::-1]


def _of_graph(origins: Array, targets: Array, weights: Array) -> tuple[LogLinear, list[int]]:
    """The logarithm of the greatest geometric mean of exact weights on a cycle, and its moves."""
    better: list[int] | None = _best_cycle(origins, targets, logarithms(weights))
    while better is not None:
        cycle = better
        better = _better_cycle(origins, targets, weights ** len(cycle) / math.prod(weights[cycle]))
    return LogLinear.of(ZERO, [(w, fmpq(1, len(cycle))) for w in weights[cycle]]), cycle


def _likeliest_word(matrices: Array) -> tuple[int, ...]:
    """A word whose repetition is about the likeliest, from a search that keeps the best few.

    The search goes on until it has a word that can be repeated, or its length passes the states.
    """
    states, words = matrices.shape[1], [tuple[int, ...]()]
    products, scale, best = np.identity(states)[None], 0.0, (-np.inf, words[0])
    most = min(max(_CANDIDATES * 16 // states**2, 8), _CANDIDATES)
    while (length := len(words[0]) + 1) <= (_LONGEST if best[1] else _LONGEST + states):
        products = np.concatenate(products[:, None] @ matrices)
        words = [(*word, y) for word in words for y in range(len(matrices))]
        kept = np.argsort(-products.max(axis=(1, 2)))[:most]
        products, words = products[kept] / (top := products.max()), [words[k] for k in kept]
        radii, scale = abs(np.linalg.eigvals(products)).max(axis=1), scale + math.log(top)
        if (
            radii.any()
            and (mean := (math.log(radii.max()) + scale) / length) > best[0] + _FINEST_SLACK
        ):
            best = mean, words[radii.argmax()]
    return best[1]


def _from_below(p: Process, word: Sequence[int]) -> arb:
    """The growth per symbol in the logarithm of the probability of a repeated word."""
    product = np.linalg.multi_dot([np.identity(p.states, dtype=int), *p.G[list(word)]])
    return perron.of_matrix(balls.precise(product)).log() / len(word)


def _stretch(images: Array, vectors: Array) -> Array:
    """For each image, the least ρ that puts it below ρ times one of the vectors."""
    inverses = 1 / vectors
    return np.array([(image * inverses).max(axis=1).min() for image in images])


def _vectors(matrices: Array, growth: float, comparisons: float) -> Array | None:
    """Vectors that the matrices over `growth` take below one another, if few enough are found."""
    vectors = fresh = np.ones((1, matrices.shape[1]))
    while len(fresh):
        images = np.concatenate(fresh @ matrices.swapaxes(1, 2)) / growth + _FLOOR
        if (comparisons := comparisons - len(images) * (3 * vectors.size + 10_000)) < 0:
            return None
        known = len(vectors)
        for image in images[np.argsort(-images.sum(axis=1))]:
            if not (image <= vectors).all(axis=1).any():
                vectors = np.vstack([vectors, image])
        fresh = vectors[known:]
    return vectors


def from_above(matrices: Array, vectors: Array) -> arb:
    """A bound on the logarithm of the joint spectral radius, from any positive vectors."""
    images = (
        np.concatenate(vectors @ matrices.swapaxes(1, 2)) + _FLOOR * rounding.UNIT * vectors.max()
    )
    stretch = _stretch(images, vectors).max()
    return (arb(stretch) * (1 + rounding.relative(len(vectors[0]) + 6))).log()


def _bracket(p: Process, goal: Goal) -> tuple[arb, tuple[int, ...]]:
    """A ball for the logarithm of the joint spectral radius, and a word that is in it."""
    matrices = floats(p.G)
    word = _likeliest_word(matrices)
    if not word or not (low := _from_below(p, word).lower()).is_finite():
        raise HypothesisError("no word was found that can be repeated")
    high = arb(0)
    finest, slack = max(float(goal.tolerance), _FINEST_SLACK), 1.0
    budget = _COMPARISONS_PER_SECOND * min(goal.seconds, 4 * goal.quick)
    while slack > finest:
        slack = max(slack / 3 if slack > 1e-3 else slack**1.5, finest)
        if (vectors := _vectors(matrices, math.exp(float(low) + slack), budget)) is None:
            break
        high = high.min(from_above(matrices, vectors).upper())
    return low.union(high), word


def rate(p: Process, q: Process | None, goal: Goal) -> Repeated:
    """The min-entropy rate of P; or with Q, which can emit P's words, the divergence of order ∞.

    The models are numbers. For a divergence P must be unifilar, and Q must have few beliefs.
    """
    alphabet = supports.shared_alphabet(p, q or p)
    p = reduction.reduced(p)
    models = (joint_chain.from_support(p), *([reduction.reduced(q)] if q else []))
    joint = joint_chain.of(models, (p.is_unifilar, False)[: len(models)])
    with working_precision(goal.places):
        if joint is not None:
            weights = joint.chances[0] / joint.chances[1] if q else joint.chances[0]
            value, moves = _of_graph(joint.origins, joint.targets, weights)
            outcome, word = Outcome.exactly(value, Method.CYCLE), joint.symbols[moves].tolist()
        elif q is None:
            ball, word = _bracket(p, goal)
            outcome = Outcome.certified(ball, Method.NORM)
        else:
            raise HypothesisError(
                "a divergence of order inf is found only for models with finitely many beliefs, "
                "such as Markov chains"
            )
    first = min(range(len(word)), key=lambda k: [*word[k:], *word[:k]])
    cycle = tuple(alphabet[y] for y in (*word[first:], *word[:first]))
    return Repeated(outcome if q else -outcome, cycle)
