"""Exact arithmetic among algebraic constants, in the number field that they generate."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

import numpy as np
from flint import arb_poly, fmpq, fmpq_mat, fmpq_poly

from hmmsym.algebra import reals, taylor
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    evaluate,
    factors,
    names_of,
    parameter,
    parts,
    quotient,
    split,
)
from hmmsym.algebra.reals import ROOT, ROOT_OF, Hidden

MOST_DEGREE = 64  # of a field of several constants, past which they are taken as unrelated
_X = fmpq_poly([0, 1])


def factor_at(polynomial: fmpq_poly, root: Scalar) -> fmpq_poly:
    """The monic irreducible factor that vanishes at a constant, which is known to be a root."""
    found, bits = [factor for factor, _ in polynomial.factor()[1]], 64
    while len(found) > 1:
        with working_bits(bits := 2 * bits):
            found = [f for f in found if arb_poly(f.coeffs())(reals.ball(root)).contains(0)]
    return fmpq_poly(found[0]) / found[0].leading_coefficient()


@lru_cache(maxsize=1024)
def minimal_polynomial(name: Hidden) -> fmpq_poly | None:
    """That of a hidden constant, if it is made by roots alone and its degree is not too high."""
    if name.function == ROOT_OF:
        return factor_at(reals.univariate(name.argument), parameter(name))
    if name.function != ROOT or not (field := field_of(names_of(name.argument))).holds(
        name.argument
    ):
        return None
    if field.degree * name.number > MOST_DEGREE:
        return None
    return factor_at(field.characteristic(name.argument)(_X**name.number), parameter(name))


def _columns(polynomials: Sequence[fmpq_poly], size: int) -> fmpq_mat:
    return fmpq_mat([[polynomial[k] for polynomial in polynomials] for k in range(size)])


def _multiplication(element: fmpq_poly, modulus: fmpq_poly) -> fmpq_mat:
    """The matrix of multiplying by an element, on the powers of x."""
    size = modulus.degree()
    return _columns([element * _X**k % modulus for k in range(size)], size)


class NumberField:
    """The field Q(θ) of some hidden constants, whose elements are polynomials in θ.

    Its basis as scalars is the products of powers of the constants, each power below the degree
    that its constant adds. So a value has one form, and is 0 just when that form is.
    """

    def __init__(self, polynomials: dict[Hidden, fmpq_poly]) -> None:
        self._theta: Scalar = ZERO
        self._modulus = _X
        self._images: dict[str, fmpq_poly] = {}
        self._basis: list[Scalar] = [ONE]
        for name, polynomial in polynomials.items():
            if self.degree == 1 or self.degree * polynomial.degree() <= MOST_DEGREE:
                self._adjoin(name, polynomial)
        self._coordinates = _columns(list(map(self._element, self._basis)), self.degree).inv()

    @property
    def degree(self) -> int:
        return self._modulus.degree()

    @property
    def generators(self) -> list[Scalar]:
        return [parameter(name) for name in self._images]

    def _adjoin(self, name: Hidden, polynomial: fmpq_poly) -> None:
        """Replace θ by θ + c·name, for the first c whose powers span all products of the two."""
        old, new = (np.array(_multiplication(_X, f).tolist()) for f in (self._modulus, polynomial))
        both = np.kron(old, np.eye(len(new), dtype=int)), np.kron(np.eye(len(old), dtype=int), new)
        for c in count(1):
            matrix = both[0] + c * both[1]
            powers = [np.eye(len(matrix), dtype=int)[0].astype(object)]
            while len(powers) < len(matrix):
                powers.append(matrix @ powers[-1])
            if (span := fmpq_mat(np.transpose(powers).tolist())).det():
                break
        self._theta += c * parameter(name)
        self._modulus = factor_at(fmpq_mat(matrix.tolist()).charpoly(), self._theta)
        theta, image = (fmpq_poly(span.solve(fmpq_mat(m[:, :1].tolist())).entries()) for m in both)
        images = {key: earlier(theta) for key, earlier in self._images.items()} | {name: image}
        self._images = {key: element % self._modulus for key, element in images.items()}
        exponents = range(self.degree // len(self._basis))
        self._basis = [b * parameter(name) ** k for k in exponents for b in self._basis]

    def holds(self, value: Scalar) -> bool:
        return self._images.keys() >= set(names_of(value))

    def _element(self, value: Scalar) -> fmpq_poly:
        """A value that it holds, as a polynomial in θ. Raises ZeroDivisionError at a pole."""
        if isinstance(value, fmpq):
            return fmpq_poly([value])
        point = [self._images[name] for name in value.names]
        top, bottom = (fmpq_poly(evaluate(f, point)) % self._modulus for f in (value.p, value.q))
        if not bottom:
            raise ZeroDivisionError("an algebraic denominator is 0")
        return top * bottom.xgcd(self._modulus)[1] % self._modulus

    def _scalar(self, element: fmpq_poly) -> Scalar:
        weights: Any = (self._coordinates * _columns([element], self.degree)).entries()
        return sum((b * weight for b, weight in zip(self._basis, weights) if weight), fmpq(0))

    def characteristic(self, value: Scalar) -> fmpq_poly:
        """The monic polynomial whose roots are the conjugates of a value that it holds."""
        return _multiplication(self._element(value), self._modulus).charpoly()

    def is_one_in_size(self, powers: Iterable[tuple[Scalar, int]]) -> bool:
        """Whether a product of whole powers of values that it holds is 1 or −1."""
        sides = [fmpq_poly([1]), fmpq_poly([1])]
        for value, power in powers:
            sides[power < 0] = sides[power < 0] * self._element(value) ** abs(power) % self._modulus
        return sides[0] in (sides[1], -sides[1])

    def _product(self, element: fmpq_poly, polynomial: Scalar) -> Scalar:
        """An element times a polynomial in any names, with its coefficients reduced."""
        if self.holds(polynomial):
            return self._scalar(element * self._element(polynomial) % self._modulus)
        name = next((name for name in names_of(polynomial) if name in self._images), None)
        if name is None:
            return self._scalar(element) * polynomial
        total: Scalar = ZERO
        for coefficient in taylor.coefficients(polynomial, name):
            total += self._product(element, coefficient)
            element = element * self._images[name] % self._modulus
        return total

    @cached_property
    def _relation(self) -> Any:
        """The polynomial of its constant, if it has only one, and that is an algebraic integer."""
        if len(self._images) != 1 or self._modulus.denom() != 1:
            return None
        return taylor.polynomial(self._modulus.coeffs(), self.generators[0])

    def reduced(self, value: Scalar) -> Scalar:
        """The value over the basis, with no factor of its denominator in the field."""
        names, relation = names_of(value), self._relation
        if relation and isinstance(value, RationalFunction) and value.q.is_constant():
            return (
                quotient(value.p % parts(relation, names)[0], value.q, names)
                if relation.names[0] in names
                else value
            )
        if self.holds(value):
            return self._scalar(self._element(value))
        top, bottom = split(value)
        constant, powers = factors(bottom)
        own: Scalar = constant
        other: Scalar = ONE
        for factor, exponent in powers:
            if self.holds(factor):
                own *= factor**exponent
            else:
                other *= self._product(fmpq_poly([1]), factor) ** exponent
        return self._product(self._element(1 / own), top) / other


@lru_cache(maxsize=256)
def field_of(names: tuple[str, ...]) -> NumberField:
    """The field of the algebraic constants among some names. The simplest come first in it."""
    known = ((name, minimal_polynomial(name)) for name in reals.hidden(names))
    found = [(name, polynomial) for name, polynomial in known if polynomial is not None]
    return NumberField(dict(sorted(found, key=lambda pair: (pair[1].degree(), abs(pair[1][0])))))


def _lowered(polynomial: Scalar, root: Hidden) -> Scalar:
    """The polynomial with each power of an n-th root brought below n."""
    terms = enumerate(taylor.coefficients(polynomial, root))
    x, n = parameter(root), root.number
    return sum((c * x ** (k % n) * root.argument ** (k // n) for k, c in terms), ZERO)


def normal(value: Scalar) -> Scalar:
    """The value with the relations of its roots applied. Raises ZeroDivisionError at a pole."""
    if isinstance(value, fmpq) or not (names := reals.hidden(value.names)):
        return value
    field = field_of(tuple(names))
    for name in names:
        if name.function == ROOT and not field.holds(parameter(name)):
            place = value.names.index(name)
            if max(value.p.degrees()[place], value.q.degrees()[place]) >= name.number:
                top, bottom = split(value)
                return normal(_lowered(top, name) / _lowered(bottom, name))
    return field.reduced(value) if field.generators else value
