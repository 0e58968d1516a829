"""The value of a derived formula on given matrices, exactly or in floating point.

A run that touches n symbols is tabulated once, in A^n entries for an alphabet of A. Each term is
then summed from its first site to its last.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.logs import LogLinear, LogTerm
from hmmsym.algebra.rational import ZERO
from hmmsym.formulas import sums
from hmmsym.formulas.clusters import Regime, Role, WeightedTerms
from hmmsym.formulas.sums import NamedArrays
from hmmsym.runtime.errors import InputError

_SIGNS = +1, -1  # of the logarithms of λ's law and of μ's


def _means(
    regime: Regime, terms: WeightedTerms, models: Sequence[NamedArrays]
) -> Iterator[tuple[fmpq, Array]]:
    """For each term, its weight and its mean.

    A term with a logarithm gives the array that multiplies the logarithms of the law's entries.
    """
    by_role = dict(zip((Role.SOURCE, Role.SCORER), models))

    @cache
    def table(role: Role, length: int, averaged: int) -> Array:
        return sums.run_weight(regime, length, averaged).evaluate(by_role[role])

    for monomial, weight in terms.items():
        word = sums.SummedWord.of(regime, monomial)
        law = sums.word_law(regime, word.length)
        operands: list[sums.IndexedArray] = [(by_role[Role.SOURCE][name], at) for name, at in law]
        logged: Sequence[int] = ()
        for factor in monomial:
            symbols = word.symbols(factor)
            if factor.role is Role.LOG:
                logged = symbols
            else:
                length = len(factor.sites)
                operands.append((table(factor.role, length, length - len(symbols)), symbols))
        yield weight, sums.contract(sorted(operands, key=lambda operand: operand[1][-1]), logged)


def exact_value(regime: Regime, terms: WeightedTerms, models: Sequence[NamedArrays]) -> LogLinear:
    """The value in nats at exact matrices: λ's, and for a divergence μ's."""
    rational = ZERO
    logarithms: list[LogTerm] = []
    for weight, mean in _means(regime, terms, models):
        if mean.ndim == 0:
            rational += weight * mean.item()
            continue
        for sign, model in zip(_SIGNS, models):
            logarithms += zip(model[sums.law_name(regime)].flat, (mean * (weight * sign)).flat)
    return LogLinear.of(rational, logarithms)


def float_value(regime: Regime, terms: WeightedTerms, models: Sequence[NamedArrays]) -> float:
    """The value in nats at arrays of floats: λ's, and for a divergence μ's."""
    laws = [model[sums.law_name(regime)] for model in models]
    if laws[0].shape != laws[-1].shape:
        raise InputError(f"one model has {len(laws[0])} symbols, and the other {len(laws[-1])}")
    logarithm = sum(sign * np.log(law) for sign, law in zip(_SIGNS, laws))
    return sum(
        float(weight) * float((mean * logarithm).sum() if mean.ndim else mean)
        for weight, mean in _means(regime, terms, models)
    )
