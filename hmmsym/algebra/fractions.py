"""Arrays of exact scalars over one denominator, so that arithmetic on them needs no gcd.

Numerators and denominator lie in the ring Z[names]: integers, or integer polynomials.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpz

from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.rational import parts, quotient

Element: TypeAlias = Any  # an fmpz or an fmpz_mpoly
_FEW_PAIRS = 12


def times(array: Array, factor: Element) -> Array:
    """An array times one element. NumPy would take a bare polynomial for a sequence."""
    return array if factor == 1 else np.asarray(array * filled((1,), factor))


def lcm(elements: Iterable[Element]) -> Element:
    return reduce(lambda a, b: a if a == b else a * (b / a.gcd(b)), elements)


def powers(base: Element, highest: int) -> Array:
    """base^0 to base^highest."""
    result = filled((highest + 1,), base**0)
    for k in range(highest):
        result[k + 1] = result[k] * base
    return result


class Fractions(NamedTuple):
    """A matrix. Rows past its last count as 0, so that matrices of different heights add."""

    numerators: Array
    denominator: Element

    @staticmethod
    def of(values: Array, names: tuple[str, ...]) -> Fractions:
        pairs = [parts(value, names) for value in values.flat]
        common = lcm(bottom for _, bottom in pairs)
        tops = (top * (common / bottom) for top, bottom in pairs)
        return Fractions(np.fromiter(tops, object, len(pairs)).reshape(values.shape), common)

    def scalars(self, names: tuple[str, ...]) -> Array:
        return each(lambda top: quotient(top, self.denominator, names), self.numerators)

    def reduced(self) -> Fractions:
        """The same in lowest terms. The gcd with a few entries is tried first."""
        tops, common = self.numerators.ravel(), self.denominator
        for top in tops[:: len(tops) // 3 + 1].tolist() + tops[-2:].tolist():
            if (common := common.gcd(top)) == 1:
                return self
        quotients: list[Any] = []
        for top in tops.tolist():
            whole, remainder = divmod(top, common)
            if remainder:
                if (smaller := common.gcd(remainder)) == 1:
                    return self
                factor, common, whole = common / smaller, smaller, top / smaller
                quotients = [earlier * factor for earlier in quotients]
            quotients.append(whole)
        tops = np.fromiter(quotients, object, len(quotients))
        return Fractions(tops.reshape(self.numerators.shape), self.denominator / common)

    def rounded(self, bits: int) -> Fractions:
        """A matrix of numbers, rounded down to multiples of 2^−bits."""
        unit = fmpz(1) << bits
        return Fractions(self.numerators * unit // self.denominator, unit)


def _summed(blocks: Sequence[Array], denominator: Element) -> Fractions:
    tallest, *others = sorted(blocks, key=len, reverse=True)
    result = tallest.copy()
    for block in others:
        result[: len(block)] += block
    return Fractions(result, denominator)


def total(terms: Sequence[Fractions]) -> Fractions:
    """The sum of one or more matrices."""
    if len(terms) == 1:
        return terms[0]
    common = lcm(term.denominator for term in terms)
    return _summed([times(tops, common / bottom) for tops, bottom in terms], common)


def total_of_products(
    pairs: Sequence[tuple[Fractions, Fractions]], product: Callable[[Array, Array], Array]
) -> Fractions:
    """Σ product(a, b) over one or more pairs. Only b is rescaled, so let it be the smaller.

    A long sum is taken a few pairs at a time. If the denominators grow from pair to pair, that is
    Horner's rule, and no b is multiplied by a long number.
    """
    if len(pairs) > _FEW_PAIRS:
        runs = (pairs[i : i + _FEW_PAIRS] for i in range(0, len(pairs), _FEW_PAIRS))
        return reduce(lambda a, b: total([a, b]), (total_of_products(run, product) for run in runs))
    bottoms = [a.denominator * b.denominator for a, b in pairs]
    common = lcm(bottoms)
    blocks = [
        product(a.numerators, times(b.numerators, common / bottom))
        for (a, b), bottom in zip(pairs, bottoms)
    ]
    return _summed(blocks, common)
