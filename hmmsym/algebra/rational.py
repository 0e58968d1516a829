"""Exact scalars: rational numbers, and rational functions of named parameters."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

# Untyped, as they fill NumPy arrays of objects, whose stubs know no FLINT numbers.
ZERO: Any = fmpq(0)
ONE: Any = fmpq(1)


@cache
def context(count: int) -> fmpz_mpoly_ctx:
    """Integer polynomials in `count` variables. Names are kept apart, as FLINT takes only ASCII."""
    return fmpz_mpoly_ctx.get(("x", count), "lex")


def _renamed(polynomial: fmpz_mpoly, old: tuple[str, ...], new: tuple[str, ...]) -> fmpz_mpoly:
    if old == new:
        return polynomial
    places: Any = {i: new.index(name) for i, name in enumerate(old) if name in new}
    return polynomial.project_to_context(context(len(new)), mapping=places)


class RationalFunction:
    """A non-constant quotient p/q of integer polynomials, in lowest terms, in exactly its `names`.

    The form is canonical, so equality is decided by comparison. Arithmetic that ends in a constant
    gives an `fmpq`.
    """

    __slots__ = ("names", "p", "q")

    def __init__(self, names: tuple[str, ...], p: fmpz_mpoly, q: fmpz_mpoly) -> None:
        self.names, self.p, self.q = names, p, q

    def _with(self, other: Operand) -> tuple[tuple[str, ...], Any, Any, Any, Any]:
        names = self.names if names_of(other) in ((), self.names) else all_names([self, other])
        return names, *parts(self, names), *parts(other, names)

    def __add__(self, other: Operand) -> Scalar:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        if not other:
            return self
        names, a, b, c, d = self._with(other)
        shared = b.gcd(d)
        top = a * (d / shared) + c * (b / shared)
        common = top.gcd(shared)
        return _coprime(names, top / common, (b / shared) * (d / common))

    def __mul__(self, other: Operand) -> Scalar:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        if not isinstance(other, RationalFunction):
            # A number can cancel only a number, and no name.
            top, bottom = self.p * other.numerator, self.q * other.denominator
            shared = top.primitive()[0].gcd(bottom.primitive()[0])
            return RationalFunction(self.names, top / shared, bottom / shared) if other else fmpq()
        names, a, b, c, d = self._with(other)
        ad, cb = a.gcd(d), c.gcd(b)
        return _coprime(names, (a / ad) * (c / cb), (b / cb) * (d / ad))

    def __pow__(self, exponent: int) -> Scalar:
        top, bottom = (self.p, self.q) if exponent >= 0 else (self.q, self.p)
        return _coprime(self.names, top ** abs(exponent), bottom ** abs(exponent))

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.names, -self.p, self.q)

    def __sub__(self, other: Operand) -> Scalar:
        return self + -other

    def __rsub__(self, other: Operand) -> Scalar:
        return -self + other

    def __truediv__(self, other: Operand) -> Scalar:
        return self * (other**-1 if isinstance(other, RationalFunction) else ONE / other)

    def __rtruediv__(self, other: Operand) -> Scalar:
        return self**-1 * other

    def __radd__(self, other: Operand) -> Scalar:
        return self + other

    def __rmul__(self, other: Operand) -> Scalar:
        return self * other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction):
            return False
        return self.names == other.names and self.p == other.p and self.q == other.q

    def __hash__(self) -> int:
        point = [3 + 4 * i for i in range(len(self.names))]
        return hash((self.names, self.p(*point), self.q(*point)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_terms, (self.names, self.p.to_dict(), self.q.to_dict())

    def __repr__(self) -> str:
        return f"({self.p})/({self.q}) in {self.names}"


Scalar: TypeAlias = fmpq | RationalFunction
Operand: TypeAlias = int | fmpz | fmpq | RationalFunction
_OPERANDS = (int, fmpz, fmpq, RationalFunction)


def _from_terms(names: tuple[str, ...], top: Any, bottom: Any) -> RationalFunction:
    ring = context(len(names))
    return RationalFunction(names, ring.from_dict(top), ring.from_dict(bottom))


def _coprime(names: tuple[str, ...], top: fmpz_mpoly, bottom: fmpz_mpoly) -> Scalar:
    """top/bottom, which share no factor, in canonical form."""
    if top.is_zero():
        return fmpq()
    if bottom.leading_coefficient() < 0:
        top, bottom = -top, -bottom
    degrees = zip(names, top.degrees(), bottom.degrees())
    used = tuple(name for name, above, below in degrees if above > 0 or below > 0)
    if not used:
        return fmpq(top.leading_coefficient(), bottom.leading_coefficient())
    return RationalFunction(used, _renamed(top, names, used), _renamed(bottom, names, used))


def parameter(name: str) -> RationalFunction:
    return RationalFunction((name,), context(1).gen(0), context(1).constant(1))


def quick_key(value: Scalar) -> Hashable:
    """A key that is equal just for equal values. FLINT's own hash of a rational is slow."""
    return (value.p, value.q) if isinstance(value, fmpq) else value


def names_of(value: Operand) -> tuple[str, ...]:
    return value.names if isinstance(value, RationalFunction) else ()


def all_names(values: Iterable[Operand]) -> tuple[str, ...]:
    return tuple(sorted({n for v in values if isinstance(v, RationalFunction) for n in v.names}))


def parts(value: Operand, names: tuple[str, ...]) -> tuple[Any, Any]:
    """Numerator and denominator in the ring Z[names]: integers, if there are no names."""
    if isinstance(value, RationalFunction):
        return _renamed(value.p, value.names, names), _renamed(value.q, value.names, names)
    number = fmpq(value)
    if not names:
        return number.p, number.q
    ring = context(len(names))
    return ring.constant(number.p), ring.constant(number.q)


def integral(value: Operand, names: tuple[str, ...]) -> Any:
    """A scalar known to lie in Z[names], as an element of that ring, or else an error."""
    top, bottom = parts(value, names)
    return top / bottom


def quotient(top: Any, bottom: Any, names: tuple[str, ...]) -> Scalar:
    """The inverse of `parts`, for any two elements of Z[names]."""
    if not names:
        return fmpq(top, bottom)
    zero = context(len(names)).constant(0)
    top, bottom = zero + top, zero + bottom
    if bottom.is_one():
        return _coprime(names, top, bottom)
    shared = top.gcd(bottom)
    return _coprime(names, top / shared, bottom / shared)


def split(value: Scalar) -> tuple[Scalar, Scalar]:
    """Numerator and denominator, as scalars."""
    names = names_of(value)
    return quotient(value.p, 1, names), quotient(value.q, 1, names)


def factors(value: Scalar) -> tuple[fmpq, list[tuple[Scalar, int]]]:
    """A rational constant and powers of irreducible polynomials, whose product is the value."""
    return (value, []) if isinstance(value, fmpq) else _factors(value)


@lru_cache(maxsize=16384)
def _factors(value: RationalFunction) -> tuple[fmpq, list[tuple[Scalar, int]]]:
    # Over the rationals, as python-flint 0.9 overflows in sorting large integer factors. They come
    # out primitive.
    count = len(value.names)
    rationals, integers = fmpq_mpoly_ctx.get(("x", count), "lex"), context(count)
    top, above = fmpq_mpoly(value.p, rationals).factor()
    bottom, below = fmpq_mpoly(value.q, rationals).factor()
    powers = [(f, int(e)) for f, e in above] + [(f, -int(e)) for f, e in below]
    whole = (integers.from_dict({e: c.p for e, c in f.terms()}) for f, _ in powers)
    return top / bottom, [(quotient(f, 1, value.names), e) for f, (_, e) in zip(whole, powers)]


def common_denominator(values: Iterable[Operand]) -> Scalar:
    """The least polynomial whose product with each value is an integer polynomial."""
    whole, functions = fmpz(1), []
    for value in values:
        if isinstance(value, RationalFunction):
            functions.append(value)
        else:
            whole = whole.lcm(value.denominator)
    multiple: Scalar = fmpq(whole)
    for function in functions:
        multiple = multiple * split(multiple * function)[1]
    return multiple


def substitute(value: Scalar, settings: Mapping[str, Scalar]) -> Scalar:
    """Replace parameters, all at once. Raises ZeroDivisionError at a pole."""
    if not isinstance(value, RationalFunction) or not settings.keys() & set(value.names):
        return value
    point = [settings[name] if name in settings else parameter(name) for name in value.names]
    if not (names := all_names(point)):
        return evaluate(value.p, point) / evaluate(value.q, point)  # type: ignore[no-any-return]
    tops, bottoms = zip(*(parts(x, names) for x in point))
    degrees = list(map(max, value.p.degrees(), value.q.degrees()))
    top, bottom = (cleared(side, degrees, tops, bottoms) for side in (value.p, value.q))
    if bottom.is_zero():
        raise ZeroDivisionError("a denominator becomes 0")
    return quotient(top, bottom, names)


def cleared(
    polynomial: fmpz_mpoly,
    degrees: Sequence[int],
    tops: Sequence[fmpz_mpoly],
    bottoms: Sequence[fmpz_mpoly],
) -> fmpz_mpoly:
    """A polynomial at x_i = tops[i]/bottoms[i], times each bottoms[i] to the power degrees[i]."""
    ring = tops[0].context()
    if all(bottom.is_one() for bottom in bottoms):
        return polynomial.compose(*tops, ctx=ring)
    homogeneous = {
        (*exponents, *(degree - e for degree, e in zip(degrees, exponents))): coefficient
        for exponents, coefficient in polynomial.terms()
    }
    return context(2 * len(tops)).from_dict(homogeneous).compose(*tops, *bottoms, ctx=ring)


def evaluate(polynomial: fmpz_mpoly, point: list[Any]) -> Any:
    """A polynomial at a point whose coordinates lie in any ring that holds the rationals."""
    total: Any = ZERO
    for exponents, coefficient in polynomial.terms():
        term: Any = fmpq(coefficient)
        for base, exponent in zip(point, exponents):
            if exponent:
                term = term * base ** int(exponent)
        total = total + term
    return total


def size(value: Scalar) -> tuple[int, int, int]:
    """Terms, total degree and bits of the largest coefficient: what cost estimates rest on."""
    if isinstance(value, fmpq):
        return 1, 0, value.height_bits()
    sides = value.p, value.q
    bits = max(c.bit_length() for side in sides for c in side.coeffs())
    return max(map(len, sides)), int(max(side.total_degree() for side in sides)), int(bits)
