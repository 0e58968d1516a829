"""Truncated power series, as lists of exact scalars from order 0."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    common_denominator,
    context,
    quotient,
)

Coefficients = list[Scalar]


def _collected(
    polynomial: Any, names: tuple[str, ...], variable: str, depth: float
) -> Coefficients:
    """A polynomial's coefficients in the variable, up to `depth` powers past its lowest."""
    place, terms = names.index(variable), list(polynomial.terms())
    powers = [int(exponents[place]) for exponents, _ in terms]
    count = int(min(max(powers), min(powers) + depth)) + 1
    layers: list[Any] = [{} for _ in range(count)]
    for power, (exponents, coefficient) in zip(powers, terms):
        if power < count:
            layers[power][(*exponents[:place], 0, *exponents[place + 1 :])] = coefficient
    if len(names) == 1:
        return [fmpq(layer.get((0,), 0)) for layer in layers]
    ring = context(len(names))
    return [quotient(ring.from_dict(layer), 1, names) if layer else ZERO for layer in layers]


def sides(
    value: Scalar, variable: str, depth: float = math.inf
) -> tuple[Coefficients, Coefficients]:
    """The coefficients of a numerator and a denominator, to `depth` powers past their lowest."""
    if not isinstance(value, RationalFunction) or variable not in value.names:
        return [value], [ONE]
    top, bottom = (_collected(side, value.names, variable, depth) for side in (value.p, value.q))
    return top, bottom


def coefficients(polynomial: Scalar, variable: str) -> Coefficients:
    """The coefficients of a scalar whose denominator is free of the variable."""
    top, (bottom,) = sides(polynomial, variable)
    return [c / bottom for c in top]


def _valuation(terms: Coefficients) -> int:
    """The lowest power whose coefficient is not 0."""
    return next(k for k, c in enumerate(terms) if c)


def _factored(
    value: Scalar, variable: str, order: int
) -> tuple[int, Scalar, Coefficients, Coefficients]:
    """Write a nonzero value as x^v · c · n(x)/d(x), with n(0) = d(0) = 1, and return v, c, n, d."""
    both = sides(value, variable, order)
    lows = [_valuation(side) for side in both]
    leads = [side[low] for side, low in zip(both, lows)]
    top, bottom = ([c / lead for c in side[low:]] for side, low, lead in zip(both, lows, leads))
    return lows[0] - lows[1], leads[0] / leads[1], top, bottom


def lowest(value: Scalar, variable: str) -> tuple[int, Scalar]:
    """The power and the coefficient of the lowest term of a nonzero value."""
    top, bottom = sides(value, variable, 0)
    m, n = _valuation(top), _valuation(bottom)
    return m - n, top[m] / bottom[n]


def divided(top: Sequence[Any] | Array, bottom: Sequence[Any] | Array, order: int) -> list[Any]:
    """top/bottom where bottom[0] = 1, over any ring, in O(order · len(bottom)) operations."""
    result: list[Any] = []
    zero = top[0] * 0
    for k in range(order + 1):
        term = top[k] if k < len(top) else zero
        for r in range(1, min(k + 1, len(bottom))):
            term = term - bottom[r] * result[k - r]
        result.append(term)
    return result


def expand(value: Scalar, variable: str, order: int) -> Coefficients:
    """Taylor coefficients 0..order at 0. Raises ZeroDivisionError at a pole."""
    top, bottom = sides(value, variable, order)
    above = [c / bottom[0] for c in top[: order + 1]]
    if len(bottom) == 1:
        return above + [ZERO] * (order + 1 - len(top))
    below = [c / bottom[0] for c in bottom[: order + 1]]
    return divided(above, below, order)


def at_zero(value: Scalar, variable: str) -> Scalar:
    top, bottom = sides(value, variable, 0)
    return top[0] / bottom[0]


def log(polynomial: Sequence[Scalar] | Array, order: int) -> list[Any]:
    """The logarithm of a polynomial with constant term 1, from x·(log f)' = x·f'/f."""
    if len(polynomial) == 1:
        return [ZERO] * (order + 1)
    derivative = divided([c * k for k, c in enumerate(polynomial)], polynomial, order)
    return [c / max(k, 1) for k, c in enumerate(derivative)]


def expand_log(value: Scalar, variable: str, order: int) -> tuple[int, Scalar, Coefficients]:
    """Return v, c, s with log(value) = v·log x + log c + s(x)."""
    valuation, lead, top, bottom = _factored(value, variable, order)
    return valuation, lead, [a - b for a, b in zip(log(top, order), log(bottom, order))]


def product(
    a: Sequence[Any] | Array,
    b: Sequence[Any] | Array,
    multiply: Callable[[Any, Any], Any] = operator.mul,
    nonzero: Callable[[Any], object] = bool,
) -> list[Any]:
    """The product, to the order of `a`. For coefficients that are arrays, `nonzero` is `np.any`."""
    result = [multiply(a[0], b[0]) * 0] * len(a)
    later = [(j, y) for j, y in enumerate(b) if nonzero(y)]
    for i, x in enumerate(a):
        if nonzero(x):
            for j, y in later:
                if i + j < len(a):
                    result[i + j] = result[i + j] + multiply(x, y)
    return result


def polynomial(terms: Sequence[Scalar], x: Scalar) -> Scalar:
    """Σ terms[k] · x^k."""
    total: Scalar = ZERO
    for term in reversed(terms):
        total = total * x + term
    return total


def stacked(lists: Sequence[Sequence[Scalar]]) -> Array:
    """Coefficients at [power, list], padded with zeros."""
    table = filled((max(map(len, lists), default=1), len(lists)), ZERO)
    for column, terms in zip(table.T, lists):
        column[: len(terms)] = terms
    return table


class Ratio(NamedTuple):
    """An array of functions top(x)/bottom(x), by coefficients at [power, ...]. bottom(0) = 1."""

    top: Array
    bottom: Array

    @staticmethod
    def of(values: Array, variable: str) -> Ratio:
        """Over one denominator. Raises ZeroDivisionError at a pole."""
        pairs = [sides(value, variable) for value in values.flat]
        bottom: Coefficients = [ONE]
        if any(len(below) > 1 for _, below in pairs):
            shared = common_denominator(values.flat)
            scale = at_zero(shared, variable)
            bottom = coefficients(shared / scale, variable)
            pairs = [sides(value * shared / scale, variable) for value in values.flat]
        top = stacked([[c / below[0] for c in above] for above, below in pairs])
        top = top.reshape(len(top), *values.shape)
        return Ratio(top, np.array(bottom).reshape(-1, *[1] * values.ndim))
