"""How many symbols a window needs, for a scorer's prediction to be right to an order in ε.

Whatever came before a context u, Q's prediction of y is a mixture of its predictions from each
state before u. The *spread* of the word uy is the power of ε to which those agree, relatively, and
its *cost* is the lowest power of ε in its probability under P. If their sum is past the order, the
past before u cannot matter there. Otherwise u is extended into the past by each symbol.

If Q is P, the mean weight of a state in that mixture is its true probability. Then each state has
its own cost, and its own spread from the mixture.
"""

import math
from functools import cache
from typing import Any, NamedTuple

from hmmsym.algebra.arrays import Array, cleared, filled
from hmmsym.algebra.rational import ONE, ZERO, all_names, integral, parameter
from hmmsym.model import word_laws
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError, LimitError

_WORK_PER_PRODUCT = 3  # of polynomials, in the operations that the limit counts
_ENDLESS_WORK = 2e7  # within which an endless memory mostly shows, and is the better reason


class LongMemoryError(HypothesisError):
    """No window was found that fixes the predictions."""


class _Word(NamedTuple):
    """From each state before it, the weights of a word uy under P and Q, and of u under Q."""

    length: int
    emitted: Array
    with_last: Array
    without: Array


class _Orders:
    """The lowest powers of the variable in polynomials, and in what the past can change."""

    def __init__(self, law: Array, place: int, gain: int) -> None:
        self._law, self._place, self._gain = law, place, gain

    def lowest(self, polynomial: Any) -> float:
        return int(polynomial.term_content().degrees()[self._place]) if polynomial else math.inf

    def cost(self, word: _Word) -> float:
        return self.lowest(self._law @ word.emitted)

    def between_extremes(self, word: _Word) -> float:
        """The cost, plus the gain times the spread. It is the cost if Q cannot emit the word."""
        pairs = [(a, b) for a, b in zip(word.with_last, word.without) if b]
        crossed = ((a * d, b * c) for c, d in pairs[:1] for a, b in pairs[1:])
        spreads = (self.lowest(x - y) - min(map(self.lowest, (x, y))) for x, y in crossed if x != y)
        return (
            self.cost(word) + self._gain * min(spreads, default=math.inf)
            if any(word.with_last)
            else self.cost(word)
        )

    def by_true_weights(self, word: _Word) -> float:
        """The order of the mean error in a prediction; or with a gain, of the divergence."""
        whole, context = self._law @ word.with_last, self._law @ word.without
        least = math.inf
        for share, with_last, without in zip(self._law, word.with_last, word.without):
            if share and (gap := with_last * context - without * whole):
                spread = self.lowest(gap) - self.lowest(without * whole)
                first = self.lowest(share * gap) - self.lowest(context)
                least = min(least, first + (self._gain - 1) * max(spread, 0))
        return least


def check_work(work: float, most: float) -> None:
    """Raise LimitError past the limit on work, or past the `most` that a step is worth."""
    if work > most:
        raise LimitError("this step is not worth its cost")
    limits.WINDOW_WORK.check(work)


def window_length(
    p: Process, q: Process, variable: str, order: int, gain: int = 1, most_work: float = math.inf
) -> int:
    """The least n such that the past before a word of n symbols cannot matter to the order.

    P is taken in its stationary law. A `gain` of 2 serves an entropy, which an error in the
    predictions changes only by its square. The proof is for generic values of any parameters.
    """
    names = all_names([parameter(variable), *p.values(), *q.values()])
    source, law, scorer = (
        cleared(array, names)[0] for array in (p.G, p.long_run, q.matrices.by_last_state().G)
    )
    orders = _Orders(law, names.index(variable), gain)
    effect = orders.by_true_weights if p == q else orders.between_extremes
    ones_p, ones_q = (filled((model.states,), integral(ONE, names)) for model in (p, q))
    pending = [_Word(1, G @ ones_p, H @ ones_q, ones_q) for G, H in zip(source, scorer)]
    longest, work, most = 1, 0, (order + 2) * (2 * q.states + 2) + q.states**2
    at_zero = p.with_start(p.long_run).substituted({variable: ZERO})

    @cache
    def free_words(length: int) -> int:
        """How many words cost nothing. Each is a window, so too many are refused early."""
        return word_laws.count_possible([at_zero] * length, limits.WINDOW_WORK.most)

    while pending:
        length, emitted, with_last, without = word = pending.pop()
        if orders.cost(word) > order or effect(word) > order:
            continue
        if (longest := max(longest, length + 1)) > most:
            raise LongMemoryError(
                f"at order {order}, what {q.name or 'the model'} predicts depends on symbols more "
                f"than {most} steps back"
            )
        work += (price := _WORK_PER_PRODUCT * length * (source.size + 2 * scorer.size))
        check_work(work, most_work)
        if work * (order + 1) ** 2 > _ENDLESS_WORK:
            limits.WINDOW_WORK.check(price * free_words(length))
        pending += [
            _Word(length + 1, G @ emitted, H @ with_last, H @ without)
            for G, H in zip(source, scorer)
        ]
    return longest
