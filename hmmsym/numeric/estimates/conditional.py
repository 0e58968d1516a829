"""The value for symbol N given those before it, for N = 1 to n, from the models' own starts.

While the possible words are few, all are counted. Past that the transfer operator is iterated, if
it applies. Otherwise independent *populations* of words are kept. In each, words with the same
beliefs merge, and the rest are thinned without bias, so that every hidden state of P keeps its
share of them however unlikely it has become.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import word_laws
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.model.reduction import reduced
from hmmsym.numeric import costs, rival_paths
from hmmsym.numeric.estimates import iteration
from hmmsym.numeric.estimates.filters import Filter, Plain, filter_for, initial_law, mean_score
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track
from hmmsym.runtime.wording import option

T = TypeVar("T")

_BATCH = 1 << 14
_MERGING = 1e-10  # the relative error from merging beliefs that nearly agree
_POPULATIONS = 32
_SAMPLE_ERROR = 1e-3  # about what they reach for a large machine
_GROUP_BITS = 6  # of a 64-bit key, which hold the number of the population


def _words(p: Process, n: int) -> int:
    """The number of words of n symbols that P can emit, or any number past the limit."""
    most = limits.FLOAT_WORDS.most
    if p.is_unifilar:  # the words from one state are quick to count, and may be too many already
        sure = p.with_start(np.where(np.arange(p.states) == p.start_support[0], ONE, ZERO))
        if (count := word_laws.count_possible([sure] * n, most)) > most:
            return count
    return word_laws.count_possible([p] * n, most)


def is_quick(quantity: Quantity, n: int) -> bool:
    """Whether Arb can count every word in about a second."""
    return all(_words(source, n) <= costs.QUICK_WORDS for source in quantity.sources)


def _popped(stack: list[T]) -> Iterator[T]:
    """The items of a stack that may grow in the meantime."""
    while stack:
        yield stack.pop()


class Scoring:
    """The filters for terms that have one source, with their signs. The first is the source's."""

    def __init__(self, terms: Sequence[Term], precise: bool) -> None:
        self.source, self.precise = terms[0].source, precise
        models = list(dict.fromkeys([self.source, *(term.scorer for term in terms)]))
        self.signs = [sum(sign for sign, _, q in terms if q == model) for model in models]
        self.filters: list[Filter] = [
            Plain(m, balls.precise) if precise else filter_for(m) for m in models
        ]
        self.starts = [f.beliefs(initial_law(m))[:, None] for f, m in zip(self.filters, models)]

    def expected(self, beliefs: Sequence[Array]) -> tuple[Array, Array]:
        """P's law of the next symbol after each word, and that symbol's expected cost."""
        predictions = [f.predict(belief) for f, belief in zip(self.filters, beliefs)]
        chances = predictions[0][0]
        scores = [
            sign * mean_score(chances, logs) for sign, (_, logs) in zip(self.signs, predictions)
        ]
        return chances, -sum(scores[1:], scores[0])

    def advanced(self, beliefs: Sequence[Array], words: Array, symbols: Array) -> list[Array]:
        """The beliefs after each of these words is followed by its own symbol."""
        return [f.advance(belief[:, words], symbols) for f, belief in zip(self.filters, beliefs)]

    def counted(self, n: int) -> list[Outcome]:
        """The values for N = 1 to n, from every word. The walk is depth first, to save memory."""
        totals, sizes = [arb(0)] * n, np.zeros(n)
        pending = [(0, np.array([1]), self.starts)] if n else []
        for depth, weights, beliefs in track(_popped(pending), "words"):
            chances, expected = self.expected(beliefs)
            totals[depth] += arb((weights * expected).sum())
            sizes[depth] += float((weights * abs(expected)).sum())
            if depth + 1 == n:
                continue
            symbols, words = np.nonzero(chances != 0)
            for first in range(0, len(words), _BATCH):
                y, w = symbols[first : first + _BATCH], words[first : first + _BATCH]
                longer = weights[w] * chances[y, w]
                pending.append((depth + 1, longer, self.advanced(beliefs, w, y)))
        if self.precise:
            return [Outcome.certified(total, Method.ENUMERATION) for total in totals]
        return [
            Outcome.estimated(total + arb(0, self._rounding(depth, size)), Method.ENUMERATION)
            for depth, (total, size) in enumerate(zip(totals, sizes))
        ]

    def _rounding(self, depth: int, size: float) -> float:
        """The estimated rounding error of a sum of this size, over words of this length."""
        return 4e-16 * (depth + 8) * (self.source.states + 2) * (1 + size)

    def _claims(self, beliefs: list[Array], weights: Array) -> Array:
        """How much each word deserves to be kept: its shares of all the hidden states, summed."""
        masses = np.vstack([f.laws(b) for f, b in zip(self.filters, beliefs)]) * weights
        return np.asarray((masses / (masses.sum(axis=1, keepdims=True) + 1e-300)).sum(axis=0))

    def _hashes(self, beliefs: list[Array], keys: list[Array]) -> Array:
        """A number for each word, which words with nearly the same beliefs share."""
        laws = (f.laws(belief) for f, belief in zip(self.filters, beliefs))
        return np.asarray(sum((_quantised(law) * key).sum(axis=0) for law, key in zip(laws, keys)))

    def sampled(self, n: int, rng: np.random.Generator) -> list[Outcome]:
        """The values for N = 1 to n, from populations. A word's group is that of its population."""
        room = max(costs.POPULATION_WORDS // _POPULATIONS // self.source.alphabet_size, 32)
        groups, weights = np.arange(_POPULATIONS), np.ones(_POPULATIONS)
        beliefs = [np.tile(start, _POPULATIONS) for start in self.starts]
        keys = [
            rng.integers(1 << 62, size=(len(start), 1), dtype=np.uint64) for start in self.starts
        ]
        values, thinned = [], False
        for depth in track(range(n), "symbols"):
            chances, expected = self.expected(beliefs)
            means = np.bincount(groups, weights * expected, _POPULATIONS)
            size = float(abs(means).max())
            error = self._rounding(depth, size) + _MERGING * size
            if thinned:  # one more extreme word, and one more extreme population, may be unseen
                odd_word = (weights * abs(expected - means[groups])).max()
                odd_population = abs(means - means.mean()).max()
                unseen = (odd_word + odd_population) / _POPULATIONS
                error += means.std(ddof=1) / math.sqrt(_POPULATIONS) + unseen
            method = Method.SAMPLING if thinned else Method.ENUMERATION
            values.append(Outcome.estimated(arb(float(means.mean()), error), method))

            # Extend each word by each symbol, and keep as many as there is room for.
            claims = self._claims(beliefs, weights)
            words, symbols = np.nonzero(chances.T)
            shares = chances[symbols, words]
            kept, inclusion = _thinned(groups[words], claims[words] * np.sqrt(shares), room, rng)
            thinned |= bool((inclusion < 1).any()) or len(kept) < len(words)
            words, symbols = words[kept], symbols[kept]
            groups = groups[words]
            weights = weights[words] * shares[kept] / inclusion
            beliefs = self.advanced(beliefs, words, symbols)

            # Merge the words of one population that have the same beliefs.
            hashes = self._hashes(beliefs, keys) >> _GROUP_BITS
            labels = (groups.astype(np.uint64) << (64 - _GROUP_BITS)) | hashes
            _, firsts, same = np.unique(labels, return_index=True, return_inverse=True)
            groups = groups[firsts]
            beliefs = [belief[:, firsts] for belief in beliefs]
            weights = np.bincount(same, weights).astype(float)
            weights /= np.bincount(groups, weights, _POPULATIONS)[groups]
        return values


def _quantised(laws: Array) -> Array:
    """The bits of these doubles without the last ones, which rounding disturbs."""
    return np.asarray((np.ascontiguousarray(laws).view(np.uint64) + (1 << 13)) >> 14)


def _thinned(
    groups: Array, claims: Array, room: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The places of about `room` words from each group, and the chance that each had."""
    counts = np.bincount(groups, minlength=_POPULATIONS)
    chances = np.minimum(claims * (room / np.bincount(groups, claims, _POPULATIONS))[groups], 1)
    chances[counts[groups] <= room] = 1
    marks = np.cumsum(chances) + rng.random(_POPULATIONS)[groups]
    kept = np.flatnonzero((np.floor(marks) > np.floor(marks - chances)) | (chances == 1))
    return kept, chances[kept]


def _signed_sum(
    terms: Sequence[Term], engine: Callable[[Process, Process], Array | None]
) -> Array | None:
    """The sum of an engine's balls over the terms, or None as soon as it has none for a term."""
    total = np.zeros(1, dtype=object)
    for sign, p, q in terms:
        if (found := engine(p, q)) is None:
            return None
        total = total + sign * found
    return total


def _of_source(
    terms: Sequence[Term], n: int, goal: Goal, rng: np.random.Generator
) -> list[Outcome]:
    """The signed sum of terms that have one source, by the first of these that applies.

    1. A finite chain, for unifilar scorers with few beliefs. Named digits are then certified.
    2. Counting every word, if that is within the limit. Named digits are certified too.
    3. The transfer operator, if it gives the digits that were named, or else beats a sample.
    4. For unifilar scorers, a certified bracket, at the lengths where it is about as sharp as
       a sample.
    5. Populations of words, unless digits were named.
    """
    source, digits = terms[0].source, goal.places if goal.insists else None
    if all(term.scorer.is_unifilar for term in terms):
        found = _signed_sum(terms, partial(iteration.over_finite_beliefs, n=n, digits=digits))
        if found is not None:
            outcome = Outcome.certified if digits else Outcome.estimated
            return [outcome(ball, Method.FINITE_BELIEFS) for ball in found]
    # Telling which words are possible takes too long for a large model, unless it is essential.
    is_large = not digits and source.states > costs.MOST_PRECISE_STATES
    words = partial(limits.power, source.alphabet_size) if is_large else partial(_words, source)
    work = words(n) * costs.counted_word(source.states, digits)
    if work <= (limits.FLOAT_WORDS.ceiling if digits else limits.FLOAT_WORDS.most):
        return Scoring(terms, goal.insists).counted(n)
    shares = goal.tolerance / len(terms), goal.quick / len(terms)
    found = _signed_sum(
        terms, lambda p, q: iteration.by_operator(reduced(p), reduced(q), n, *shares)
    )
    enough = goal.tolerance if digits else costs.POPULATION_ERROR
    if found is not None and all(ball.rad() <= enough for ball in found):
        return [Outcome.estimated(ball, Method.OPERATOR_TWICE) for ball in found]
    if goal.insists:
        limits.FLOAT_WORDS.check(work)
    scoring = Scoring(terms, precise=False)
    short = next((length for length in range(n) if words(length + 1) > costs.FEW_WORDS), n)
    if (brackets := _signed_sum(terms, partial(rival_paths.brackets, n=n))) is None:
        return scoring.counted(short) + scoring.sampled(n, rng)[short:]
    outcomes = [Outcome.certified(ball, Method.WORDS) for ball in brackets]
    wide = [k for k, ball in enumerate(brackets) if not ball.rad() <= _SAMPLE_ERROR]
    for k, sample in enumerate(scoring.sampled(max(wide, default=-1) + 1, rng)):
        if not outcomes[k].ball.rad() <= costs.PROOF_IS_WORTH * sample.ball.rad():
            outcomes[k] = sample
    return scoring.counted(short) + outcomes[short:]


def bracketed(quantity: Quantity, n: int) -> list[Outcome]:
    """The values for N = 1 to n as certified balls, however wide. The scorers must be unifilar."""
    total = np.full(n, arb(0))
    with working_precision(Goal().places):
        for sign, p, q in quantity if n else ():
            if (found := rival_paths.brackets(p, q, n)) is None:
                raise HypothesisError(
                    "a bracket needs a unifilar scorer that has all the source's moves, or that "
                    f"can emit every symbol in every state. Otherwise give {option('digits')}"
                )
            few = costs.QUICK_WORDS / p.states
            short = next((length for length in range(n) if _words(p, length + 1) > few), n)
            found[:short] = [x.ball for x in Scoring([Term(1, p, q)], precise=True).counted(short)]
            if p == q and p.starts_stationary and short:  # such an entropy never rises with N
                found[short:] = each(found[short - 1].union(0).intersection, found[short:])
            total = total + sign * found
    return [Outcome.certified(ball, Method.WORDS) for ball in total]


def values(quantity: Quantity, n: int, goal: Goal, seed: int) -> list[Outcome]:
    """The quantity for symbol N given those before it, for N = 1 to n. Q must allow P's words."""
    if not n:
        return []
    rng = np.random.default_rng(seed)
    with working_precision(goal.places + (n / 3 if goal.insists else 0)):
        groups = ([term for term in quantity if term.source == p] for p in quantity.sources)
        columns = [_of_source(terms, n, goal, rng) for terms in groups]
        return [
            Outcome.derived(sum((part.ball for part in parts), arb(0)), *parts)
            for parts in zip(*columns)
        ]


def birch(p: Process, n: int, goal: Goal) -> tuple[Outcome, Outcome]:
    """H(Y_n | Y_1..Y_{n−1}, X_1) and H(Y_n | Y_1..Y_{n−1}) in the stationary law, word by word."""
    price = costs.counted_word(p.states, goal.places) if goal.insists else 1
    limits.FLOAT_WORDS.check(_words(p.with_start(p.long_run), n) * price)

    def entropy(start: Array) -> arb:
        model = p.with_start(start)
        return Scoring([Term(1, model, model)], goal.insists).counted(n)[-1].ball

    with working_precision(goal.places + n / 3):
        sure = np.where(np.identity(p.states, dtype=bool), ONE, ZERO)
        from_states = (entropy(row) * weight for row, weight in zip(sure, p.long_run) if weight)
        lower = Outcome.estimated(sum(from_states, arb(0)), Method.ENUMERATION)
        upper = Outcome.estimated(entropy(p.long_run), Method.ENUMERATION)
    return lower, upper
