"""Holding a Rényi rate of the order ∞ against the repetitions of all short words, in doubles."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, floats
from hmmsym.checking.by_numbers import with_rounded_constants
from hmmsym.model import supports
from hmmsym.question.statistics.renyi import compared
from hmmsym.results.attained import OnCycle
from hmmsym.results.checks import Trial
from hmmsym.runtime.errors import HypothesisError

_ENTRIES, _LONGEST = 2e5, 16  # of the matrices of all words of one length, and that length
_SLACK = 1e-6  # of the logarithm of an eigenvalue, which may be a multiple one
_RAREST = 1e-15  # of an entry, so that no product of the longest length underflows


def _growths(products: Sequence[Array], length: int) -> Array:
    """The growth of log P, or of log(P/Q), per symbol of each word that P can repeat."""
    own, *other = (abs(np.linalg.eigvals(matrices)).max(axis=1) for matrices in products)
    return np.asarray(np.log(own[own > 0] / (other[0][own > 0] if other else 1)) / length)


def _of_all_words(steps: Sequence[Array]) -> Iterator[float]:
    """The greatest growth at each length."""
    products = steps
    for length in range(1, _LONGEST + 1):
        yield _growths(products, length).max(initial=-math.inf)
        if max(x.size for x in products) * len(steps[0]) > _ENTRIES:
            return
        products = [np.concatenate(x[:, None] @ G) for x, G in zip(products, steps)]


def trial(rate: OnCycle) -> Trial:
    """Whether its cycle attains the rate, and no short word does better."""
    subject = rate.question.subject
    p, q = compared(with_rounded_constants(subject))
    models = [model.on_states(model.reachable) for model in (p, q) if model]
    steps, alphabet = [floats(model.G) for model in models], supports.shared_alphabet(p, q or p)
    word = [alphabet.index(symbol) for symbol in rate.cycle]
    repeated = [reduce(np.matmul, G[word])[None] for G in steps]
    is_faint = any((G[model.G != 0] < _RAREST).any() for G, model in zip(steps, models))
    if is_faint or any(x.max() < _RAREST**_LONGEST for x in repeated):
        raise HypothesisError("the chances of these words are too small to check in doubles")
    nats = 1 / float(subject.unit.ball(arb(1)))
    value, slack = float(rate) * nats * (1 if q else -1), float(rate.error) * nats + _SLACK
    (own,), best = _growths(repeated, len(word)), list(_of_all_words(steps))
    if max(own, *best) > value + slack:
        return Trial("enumeration", False, 0, "the repetition of a word does better")
    if own < value - slack:
        if q:  # the word may leave Q on a path that is not its best
            raise HypothesisError("the eigenvalues of this cycle do not decide its growth")
        return Trial("enumeration", False, 0, "its cycle does not attain it")
    shown = f"its cycle attains it, and no cycle of up to {len(best)} symbols does better"
    return Trial("enumeration", True, 0, f"{shown}, to {slack:.0e}")
