"""The coefficients of series on windows: polynomials in L = log ε, exact or in balls.

A *series* here is a list of arrays of such coefficients, one for each order. A *constant* is a
coefficient that holds no logarithm's name, as all lowest terms of probabilities are.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq

from hmmsym.algebra import fields, log_polynomials, reals, taylor
from hmmsym.algebra.arrays import Array, each, filled, to_flint
from hmmsym.algebra.log_polynomials import Logarithm
from hmmsym.algebra.rational import ONE, ZERO, Scalar, parameter


class Ring(Protocol):
    @property
    def singular(self) -> Array:
        """L, as an array of one entry."""

    def of(self, scalars: Any) -> Array:
        """Exact scalars as constants."""

    def tidy(self, values: Array) -> Array:
        """The same values in their shortest form."""

    def inverse(self, constants: Array) -> Array: ...
    def log(self, constants: Array) -> Array: ...
    def characteristic(self, matrix: Array) -> list[Any]:
        """The coefficients of the characteristic polynomial of constants, from the lowest."""


class ExactRing:
    """Exact scalars, in which each logarithm is a name. Roots are reduced in their field.

    Logarithms are spelled by those of the `simple` numbers, where that is shorter.
    """

    def __init__(self, variable: str, *simple: Scalar) -> None:
        self._simple = simple
        self.singular = filled((1,), parameter(Logarithm(parameter(variable))))

    def of(self, scalars: Any) -> Array:
        return np.asarray(scalars, dtype=object)

    def tidy(self, values: Array) -> Array:
        return each(lambda value: fields.normal(value + ZERO), values)

    def inverse(self, constants: Array) -> Array:
        return self.tidy(ONE / constants)

    def log(self, constants: Array) -> Array:
        distinct = list(dict.fromkeys([*self._simple, *constants]))
        return each(dict(zip(distinct, log_polynomials.logarithms(distinct))).get, constants)

    def characteristic(self, matrix: Array) -> list[Any]:
        """By Faddeev and LeVerrier's traces, which divide only by whole numbers."""
        found, product = [ONE], matrix * 0
        for k in range(1, len(matrix) + 1):
            product = matrix @ product + matrix * found[0]
            found.insert(0, -product.trace() / k)
        return found


class BallRing:
    """Polynomials in L whose coefficients are balls, at the working precision."""

    singular = filled((1,), arb_poly([0, 1]))

    def of(self, scalars: Any) -> Array:
        return each(reals.ball, scalars)

    def tidy(self, values: Array) -> Array:
        return values

    def inverse(self, constants: Array) -> Array:
        return each(lambda value: 1 / self.weights(value)[0], constants)

    def log(self, constants: Array) -> Array:
        return each(lambda value: self.weights(value)[0].log(), constants)

    def characteristic(self, matrix: Array) -> list[Any]:
        return list(to_flint(arb_mat, matrix).charpoly().coeffs())

    @staticmethod
    def weights(value: Any) -> list[arb]:
        """Those of 1, L, L² and so on in a coefficient."""
        return (value.coeffs() or [arb(0)]) if isinstance(value, arb_poly) else [arb(value)]


def product(a: Sequence[Array], b: Sequence[Array]) -> list[Array]:
    """The product of two series, entry by entry, to the order of the first."""
    return [sum((a[j] * b[k - j] for j in range(k)), a[k] * b[0]) for k in range(len(a))]


def quotient(ring: Ring, a: Sequence[Array], b: Sequence[Array]) -> list[Array]:
    """The quotient of two series, where b begins with constants that are not 0."""
    scale = ring.inverse(b[0])
    above, below = ([ring.tidy(terms * scale) for terms in side] for side in (a, b))
    return list(map(ring.tidy, taylor.divided(above, below, len(a) - 1)))


def log_tail(ring: Ring, series: Sequence[Array]) -> list[Array]:
    """The logarithm of a series over its constant term, from ε·(log f)' = ε·f'/f."""
    slopes = quotient(ring, [terms * k for k, terms in enumerate(series)], series)
    return [terms * fmpq(1, max(k, 1)) for k, terms in enumerate(slopes)]


def exp_tail(ring: Ring, series: Sequence[Array]) -> list[Array]:
    """The exponential of a series less its constant term."""
    found = [ring.of(filled(series[0].shape, ONE))]
    for k in range(1, len(series)):
        terms = (series[j] * fmpq(j, k) * found[k - j] for j in range(1, k))
        found.append(ring.tidy(sum(terms, series[k])))
    return found
