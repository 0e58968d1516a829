"""What the factors of a formula mean, as sums of products of a model's entries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.formulas.clusters import Monomial, Regime, Role, SiteFactor, extent

NamedArrays = Mapping[str, Array]  # pi, m and t at high SNR; q, t, r and p almost memoryless
IndexedArray = tuple[Array, Sequence[int]]  # an array, and the index of each of its axes


class ArrayEntry(NamedTuple):
    """An entry of a named array. Indices from 0 up are symbols, and from −1 down are states."""

    name: str
    indices: tuple[int, ...]


@dataclass(frozen=True)
class SumOfProducts:
    """A function of symbols: Π above, summed over its hidden states, over Π below."""

    above: Sequence[ArrayEntry]
    below: Sequence[ArrayEntry] = ()

    @property
    def symbols(self) -> list[int]:
        return sorted({i for entry in self.above for i in entry.indices if i >= 0})

    @property
    def states(self) -> list[int]:
        return sorted({i for entry in self.above for i in entry.indices if i < 0}, reverse=True)

    def evaluate(self, matrices: NamedArrays) -> Array:
        """The function's values at these matrices, with an axis for each symbol."""
        operands = [(matrices[name], indices) for name, indices in self.above]
        reciprocals = [(1 / matrices[name], indices) for name, indices in self.below]
        return contract(operands + reciprocals, self.symbols)


class SummedWord(NamedTuple):
    """The symbols that a term is summed over: `length` of them, after `averaged` sites.

    Almost memoryless, first sites that only a run of λ touches are averaged inside its weight.
    """

    length: int
    averaged: int

    @staticmethod
    def of(regime: Regime, monomial: Monomial) -> "SummedWord":
        leader, *others = monomial
        averaged = 0
        if regime is Regime.ALMOST_MEMORYLESS and leader.role is Role.SOURCE and others:
            averaged = others[0].first - leader.first
        return SummedWord(extent(monomial) - averaged, averaged)

    def symbols(self, factor: SiteFactor) -> range:
        """The places in the word, from 0, of the symbols that a factor depends on."""
        return range(max(factor.first - 1 - self.averaged, 0), factor.last - self.averaged)


SYMBOL_LAW = SumOfProducts(
    [ArrayEntry("q", (-1,)), ArrayEntry("r", (-1, 0))]
)  # p, almost memoryless


def contract(operands: Sequence[IndexedArray], result: Sequence[int]) -> Array:
    """The product of the arrays, summed over every index that is not in `result`.

    Each index is summed out as soon as no later array has it, which keeps the tables small.
    """
    lowest = min(i for _, indices in operands for i in indices)

    def axes(indices: Sequence[int]) -> list[int]:  # NumPy's start at 0
        return [i - lowest for i in indices]

    total, held = operands[0]
    for done, (array, indices) in enumerate(operands[1:], 2):
        needed = {*result, *(i for _, later in operands[done:] for i in later)}
        kept = sorted({*held, *indices} & needed)
        total, held = (
            np.asarray(np.einsum(total, axes(held), array, axes(indices), axes(kept))),
            kept,
        )
    return np.asarray(np.einsum(total, axes(held), axes(result)))


def law_name(regime: Regime) -> str:
    """The law at parameter 0 whose logarithm a formula takes."""
    return "m" if regime is Regime.HIGH_SNR else "p"


def word_law(regime: Regime, length: int) -> list[ArrayEntry]:
    """The probability of the symbols 0 to length − 1, at parameter 0."""
    if regime is Regime.HIGH_SNR:
        return [
            ArrayEntry("pi", (0,)),
            *(ArrayEntry("m", pair) for pair in pairwise(range(length))),
        ]
    return [ArrayEntry("p", (y,)) for y in range(length)]


def run_weight(regime: Regime, length: int, averaged: int = 0) -> SumOfProducts:
    """The weight of a run that touches `length` symbols.

    It is the paths with t at all its places, over the one path with none. Almost memoryless, the
    mean over the first few symbols can be taken at once, since each row of r sums to 1.
    """
    if regime is Regime.HIGH_SNR:
        last = length - 1
        path = [0, *(-site for site in range(1, last)), last]
        above = [ArrayEntry("m", (0, path[1]))]
        for site in range(1, last):
            above += [
                ArrayEntry("t", (path[site], site)),
                ArrayEntry("m", (path[site], path[site + 1])),
            ]
        return SumOfProducts(above, word_law(regime, length)[1:])
    above = []
    for site in range(length):
        state = -1 - site
        above.append(ArrayEntry("t", (state + 1, state)) if site else ArrayEntry("q", (state,)))
        if site >= averaged:
            above.append(ArrayEntry("r", (state, site)))
    return SumOfProducts(above, word_law(regime, length)[averaged:])
