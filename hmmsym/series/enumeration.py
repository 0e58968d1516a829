"""Quantities on N symbols from their definitions (Zuk 2, 4), by enumerating words.

This is the judge of the other engines. It assumes no theorem, and costs A^N for A symbols.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.logs import LogLinear, LogTerm, SparseVector
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.model import word_laws
from hmmsym.model.quantity import Quantity
from hmmsym.model.word_laws import WordsOfLength
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track
from hmmsym.series.coefficients import Tally


def _lengths(sites: Sequence[Quantity]) -> Iterator[list[tuple[int, WordsOfLength]]]:
    """For each length, the sign and the words of each term. Site i has its own quantity."""
    walks = [
        word_laws.lengths([term.source for term in terms], [term.scorer for term in terms])
        for terms in zip(*sites)
    ]
    for lengths in zip(*walks):
        yield [(term.sign, words) for term, words in zip(sites[0], lengths)]


def _conditional_terms(lengths: list[tuple[int, WordsOfLength]]) -> list[LogTerm]:
    return [(a, w * sign) for sign, words in lengths for a, w in words.conditional_costs()]


class OnWords(NamedTuple):
    """The exact values on N symbols. None is infinity."""

    conditional: LogLinear | None  # for symbol N, given those before it
    block: LogLinear | None  # for all N symbols
    facts: Sequence[Scalar] = ()  # the symbolic probabilities of words, which are not negative


def finite(sites: Sequence[Quantity]) -> OnWords:
    """The values on as many symbols as there are sites, each of which has its own quantity."""
    probabilities: list[Scalar] = []
    for last in _lengths(sites):
        probabilities += [q for _, words in last for q in words.q if not isinstance(q, fmpq)]
        if any(words.impossible for _, words in last):
            return OnWords(None, None)
    weights = [
        (q, SparseVector({0: -p * sign, 1: -p * sign}))
        for sign, words in last
        for p, q in zip(words.p, words.q)
    ]
    weights += [
        (q, SparseVector({0: p * sign})) for sign, words in last for q, p in words.prefix_weights()
    ]
    conditional, block = LogLinear.several([ZERO, ZERO], weights)
    return OnWords(conditional, block, probabilities)


def expanded(terms: Sequence[LogTerm], variable: str, order: int) -> Tally:
    """The expansion of Σ weight·log(argument)."""
    tally = Tally(order)
    for argument, weight in track(terms, "words"):
        series = SparseVector(
            (k, c) for k, c in enumerate(taylor.expand(weight, variable, order)) if c
        )
        if series:
            power, lead, tail = taylor.expand_log(argument, variable, order - min(series))
            tally.add_log(series, power, lead)
            tally.add_product(series, tail)
        tally.logarithmic = tally.logarithmic or taylor.lowest(argument, variable)[0] != 0
    return tally


def conditional_series(
    quantity: Quantity, variable: str, order: int, n: int, first: int = 1
) -> Iterator[Tally]:
    """For N from `first` to n, the expansion of the value for symbol N given those before it."""
    for N, lengths in enumerate(_lengths([quantity] * n), 1):
        if any(words.impossible for _, words in lengths):
            infinite = quantity.infinite()
            raise HypothesisError(
                f"{infinite and infinite.reason}: from N = {N} the value is infinite"
            )
        if first <= N:
            yield expanded(_conditional_terms(lengths), variable, order)
