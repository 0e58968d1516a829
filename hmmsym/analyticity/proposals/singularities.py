"""The nearest singularity that a periodic past gives the rate, which is conjectured to be nearest.

After the past …uuu, Q's belief is the leading left eigenvector of the word's matrix G_u. The cost
of a later symbol is singular where the two leading eigenvalues have one modulus, or where Q's
prediction of that symbol vanishes. Circles are widened until one of these shows on them, as a jump
of the eigenvalue or as a prediction that winds about 0, and the radius is then bisected. Last,
longer words are tried beside the best one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import reduce
from itertools import product

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.taylor import Ratio
from hmmsym.analyticity.proofs.problem import Problem, Word, evaluated

_MOST_WORDS = 100  # of one length, among the periods
_LONGEST_PERIOD, _LONGEST_CONTINUATION, _MOST_CONTINUATIONS = 6, 4, 32
_COARSE, _FINE = 96, 384  # steps along half a circle
_WIDENING, _BISECTIONS = 1.06, 18
_LENGTHENINGS, _NEARER = 4, 1 - 3e-5  # past the error of a fine circle
_CLOSE = 0.71  # below this ratio of two moduli, a gap cannot turn by a right angle


class Cause(StrEnum):
    EIGENVALUES = "eigenvalues"
    PREDICTION = "prediction"
    POLE = "pole"


@dataclass(frozen=True)
class Singularity:
    """A point where the cost after the periodic past `period` is singular, or a pole.

    If a prediction vanishes there, it is that of the last symbol of `then`, after the rest of
    `then`. The point is not `settled` if longer words came nearer, as they then may without end.
    """

    problem: Problem
    location: complex
    cause: Cause
    period: Word = ()
    then: Word = ()
    settled: bool = True


def in_floats(functions: Ratio) -> Ratio:
    """The same rational functions, with coefficients that are scaled to fit doubles."""
    scale = max(map(abs, functions.bottom.flat))
    return Ratio(*((side / scale).astype(float) for side in functions))


def _is_period(problem: Problem, word: Word) -> bool:
    """Whether a word is the least of its rotations, is primitive, and can repeat under P."""
    least = all(word < word[k:] + word[:k] for k in range(1, len(word)))
    return least and problem.can_emit(word * (problem.source.states + 1))


def _periods(problem: Problem) -> Iterator[Word]:
    symbols = problem.source.alphabet_size
    for length in range(1, _LONGEST_PERIOD + 1):
        if length > 2 and symbols**length > _MOST_WORDS:
            return
        yield from (w for w in product(range(symbols), repeat=length) if _is_period(problem, w))


def _longer(word: Word, symbols: int) -> list[Word]:
    """The words with one symbol put in, or with two of the word's own repeated."""
    places = range(len(word))
    once = {(*word[:k], y, *word[k:]) for k in range(len(word) + 1) for y in range(symbols)}
    twice = {word[: j + 1] + word[j : k + 1] + word[k:] for j in places for k in places[j:]}
    return sorted(once | twice, key=_shortest_first)


def _shortest_first(word: Word) -> tuple[int, Word]:
    return len(word), word


def _continuations(problem: Problem, period: Word, also: Sequence[Word]) -> list[Word]:
    """The words to try after a periodic past, each listed after all its own beginnings.

    They are part of one more period and then any few symbols, and the words in `also`.
    """
    past, symbols = period * problem.source.states, problem.source.alphabet_size
    level = [past + period[:k] for k in range(len(period))]
    possible = (word for word in also if problem.can_emit(past + word))
    words = {word[: k + 1] for word in possible for k in range(len(word))}
    for length in range(1, _LONGEST_CONTINUATION + 1):
        if length > 1 and len(period) * symbols**length > _MOST_CONTINUATIONS:
            break
        level = [longer for word in level for longer in problem.extensions(word)]
        words |= {word[len(past) :] for word in level}
    return sorted(words, key=_shortest_first)


class _Past:
    """One periodic past, with the words that may follow it."""

    def __init__(self, problem: Problem, period: Word, also: Sequence[Word] = ()) -> None:
        self.problem, self.period = problem, period
        self.continuations = _continuations(problem, period, also)

    def trouble(self, points: Array, scores: Array) -> Singularity | None:
        """A singularity on or inside the half circle, placed at the point that is nearest to it.

        `scores` holds Q's matrices at [symbol, point, from, to].
        """
        matrix = reduce(np.matmul, scores[list(self.period)])
        values, vectors = np.linalg.eig(matrix.swapaxes(1, 2))
        ranks, each_point = np.argsort(-abs(values), axis=1), np.arange(len(points))
        if values.shape[1] > 1:
            leading, second = values[each_point, ranks[:, 0]], values[each_point, ranks[:, 1]]
            if (place := _crossing(leading, second)) is not None:
                return Singularity(
                    self.problem, complex(points[place]), Cause.EIGENVALUES, self.period
                )
        beliefs: dict[Word, Array] = {(): vectors[each_point, None, :, ranks[:, 0]]}
        for word in self.continuations:
            beliefs[word] = beliefs[word[:-1]] @ scores[word[-1]]
        before = np.array([beliefs[word[:-1]][:, 0, 0] for word in self.continuations])
        predictions = np.array([beliefs[word][:, 0, 0] for word in self.continuations]) / before
        half_turns = np.angle(predictions[:, 1:] / predictions[:, :-1]).sum(axis=1) / np.pi
        if not (half_turns > 0.5).any():
            return None
        first = int(np.argmax(half_turns > 0.5))
        location = complex(points[np.argmin(abs(predictions[first]))])
        then = self.continuations[first]
        return Singularity(self.problem, location, Cause.PREDICTION, self.period, then)


def _crossing(leading: Array, second: Array) -> int | None:
    """Where two eigenvalues reach one modulus, if they do.

    There they change places, so their difference jumps to its negative. On the real axis they
    may be conjugates instead.
    """
    gap, ratio = leading - second, abs(second / leading)
    close = ratio > _CLOSE
    jumps = ((gap[1:] * gap[:-1].conj()).real < 0) & close[1:] & close[:-1]
    places = [*np.flatnonzero(ratio > 1 - 1e-9), *np.flatnonzero(jumps)]
    return int(places[0]) if places else None


def _troubles(pasts: Sequence[_Past], radius: float, steps: int) -> dict[_Past, Singularity]:
    points = radius * np.exp(1j * np.pi * np.arange(steps + 1) / steps)
    scores, _ = evaluated(in_floats(pasts[0].problem.scores), points)
    with np.errstate(all="ignore"):
        found = {past: past.trouble(points, scores.swapaxes(0, 1)) for past in pasts}
    return {past: singularity for past, singularity in found.items() if singularity}


def _bisected(found: dict[_Past, Singularity], clear: float) -> Singularity:
    """The nearest of the singularities found on one circle. Of equals, it has the least period."""
    high = abs(next(iter(found.values())).location)
    low = max(clear, high / _WIDENING**3)  # a coarse circle can miss the tip of an arc
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if nearer := _troubles(list(found), middle, _FINE):
            high, found = middle, nearer
        else:
            low = middle
    return next(iter(found.values()))


def _neighbours(best: Singularity) -> list[_Past]:
    """Pasts with a slightly longer period, or a slightly longer word after it."""
    problem, symbols = best.problem, best.problem.source.alphabet_size
    words = _longer(best.period, symbols)
    least = dict.fromkeys(min(w[k:] + w[:k] for k in range(len(w))) for w in words)
    periods = [best.period, *(word for word in least if _is_period(problem, word))]
    also = _longer(best.then, symbols) if best.then else []
    return [_Past(problem, period, also) for period in periods]


def _periodic(problem: Problem, clear: float, ceiling: float) -> Singularity | None:
    pasts = [_Past(problem, period) for period in _periods(problem)]
    found: dict[_Past, Singularity] = {}
    radius = clear
    while pasts and not found and radius < ceiling:
        radius = min(radius * _WIDENING, ceiling)
        found = _troubles(pasts, radius, _COARSE)
    if not found:
        return None
    best = _bisected(_troubles(pasts, radius, _FINE) or found, clear)
    for _ in range(_LENGTHENINGS):
        found = _troubles(_neighbours(best), abs(best.location) * _NEARER, _FINE)
        if not found:
            break
        best = replace(_bisected(found, clear), settled=False)
    return best


def nearest(problems: Sequence[Problem], low: float, ceiling: float) -> Singularity | None:
    """The nearest singularity of any term, between a radius that is clear and a ceiling."""
    poles = [Singularity(p, complex(pole), Cause.POLE) for p in problems for pole in p.poles()]
    best = min(poles, key=lambda pole: abs(pole.location), default=None)
    with working_precision(digits=16):
        for problem in problems:
            reach = ceiling if best is None else min(ceiling, abs(best.location) * (1 - 1e-7))
            best = _periodic(problem, low, reach) or best
    return best
