"""Truncated power series, as lists of exact scalars from order 0."""

from collections.abc import Sequence
from typing import Any

from hmmsym.algebra.rational import ZERO, RationalFunction, Scalar, context, quotient, split

Coefficients = list[Scalar]


def coefficients(polynomial: Scalar, variable: str) -> Coefficients:
    """The coefficients of a scalar whose denominator is free of the variable."""
    if not isinstance(polynomial, RationalFunction) or variable not in polynomial.names:
        return [polynomial]
    names, place = polynomial.names, polynomial.names.index(variable)
    layers: list[Any] = [{} for _ in range(polynomial.p.degrees()[place] + 1)]
    for exponents, coefficient in polynomial.p.terms():
        layers[exponents[place]][(*exponents[:place], 0, *exponents[place + 1 :])] = coefficient
    ring = context(len(names))
    return [quotient(ring.from_dict(layer), polynomial.q, names) for layer in layers]


def factored(value: Scalar, variable: str) -> tuple[int, Scalar, Coefficients, Coefficients]:
    """Write a nonzero value as x^v · c · n(x)/d(x), with n(0) = d(0) = 1, and return v, c, n, d."""
    sides = [coefficients(side, variable) for side in split(value)]
    lows = [next(k for k, c in enumerate(side) if c) for side in sides]
    leads = [side[low] for side, low in zip(sides, lows)]
    top, bottom = ([c / lead for c in side[low:]] for side, low, lead in zip(sides, lows, leads))
    return lows[0] - lows[1], leads[0] / leads[1], top, bottom


def _divided(top: Sequence[Scalar], bottom: Sequence[Scalar], order: int) -> Coefficients:
    """top/bottom where bottom[0] = 1, in O(order · len(bottom)) operations."""
    result: Coefficients = []
    for k in range(order + 1):
        term = top[k] if k < len(top) else ZERO
        for r in range(1, min(k + 1, len(bottom))):
            term = term - bottom[r] * result[k - r]
        result.append(term)
    return result


def expand(value: Scalar, variable: str, order: int) -> Coefficients:
    """Taylor coefficients 0..order at 0. Raises ZeroDivisionError at a pole."""
    if not value:
        return [ZERO] * (order + 1)
    valuation, lead, top, bottom = factored(value, variable)
    if valuation < 0:
        raise ZeroDivisionError(f"a pole at {variable} = 0")
    return ([ZERO] * valuation + [lead * c for c in _divided(top, bottom, order - valuation)])[: order + 1]


def at_zero(value: Scalar, variable: str) -> Scalar:
    return expand(value, variable, 0)[0] if isinstance(value, RationalFunction) else value


def expand_log(value: Scalar, variable: str, order: int) -> tuple[int, Scalar, Coefficients]:
    """Return v, c, s with log(value) = v·log x + log c + s(x), from x·(log f)' = x·f'/f."""
    valuation, lead, *sides = factored(value, variable)
    top, bottom = (_divided([c * k for k, c in enumerate(side)], side, order) for side in sides)
    return valuation, lead, [ZERO] + [(top[k] - bottom[k]) / k for k in range(1, order + 1)]


def product(a: Sequence[Scalar], b: Sequence[Scalar]) -> Coefficients:
    """The product, to the order of `a`."""
    result: Coefficients = [ZERO] * len(a)
    for i, x in enumerate(a):
        if x:
            for j, y in enumerate(b[: len(a) - i]):
                if y:
                    result[i + j] = result[i + j] + x * y
    return result


def polynomial(terms: Sequence[Scalar], x: Scalar) -> Scalar:
    """Σ terms[k] · x^k."""
    total: Scalar = ZERO
    for term in reversed(terms):
        total = total * x + term
    return total
