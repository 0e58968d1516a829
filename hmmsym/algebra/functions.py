"""Roots and the usual functions of exact scalars, and deciding whether such a value is 0."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from hmmsym.algebra import fields, rational, reals, taylor
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ONE, ZERO, Scalar, names_of, parameter, split
from hmmsym.algebra.reals import BOUND, ROOT, ROOT_OF, Hidden
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError

_FEW = 4  # the greatest k for which exp(k·x) is held as a power of exp(x)
_SMALL = 1000  # the greatest size and denominator of a fraction that a value is taken for
_MOST_TERMS = 100  # of a value that SymPy is asked to prove 0
PI = Hidden("acos", -ONE)

# Each function, under the name that Arb and SymPy share, with its derivative.
DERIVATIVES: dict[str, Callable[[Scalar], Scalar]] = {
    "exp": lambda x: call("exp", x),
    "log": lambda x: 1 / x,
    "sin": lambda x: call("cos", x),
    "cos": lambda x: -call("sin", x),
    "tan": lambda x: 1 + call("tan", x) ** 2,
    "sinh": lambda x: call("cosh", x),
    "cosh": lambda x: call("sinh", x),
    "tanh": lambda x: 1 - call("tanh", x) ** 2,
    "asin": lambda x: 1 / root(1 - x * x, 2),
    "acos": lambda x: -1 / root(1 - x * x, 2),
    "atan": lambda x: 1 / (1 + x * x),
    "erf": lambda x: 2 * call("exp", -x * x) / root(parameter(PI), 2),
    "erfc": lambda x: -DERIVATIVES["erf"](x),
}
_ONE_AT_ZERO, _ZERO_AT_ONE = ("exp", "cos", "cosh", "erfc"), ("log", "acos")


def alone(value: Scalar) -> Hidden | None:
    """The hidden parameter that a value is, if it is one."""
    names = reals.hidden(names_of(value))
    return names[0] if names and value == parameter(names[0]) else None


def _checked(name: Hidden) -> Scalar:
    """The parameter of this name, unless it is a constant that is not real or is out of range."""
    if not name.free:
        if not (found := reals.sampled(parameter(name))).is_finite():
            raise InputError(f"the {name.function} in it is not a finite real number")
        if not found.contains(0):
            limits.EXPONENT.check(abs(float(abs(found).log())) / math.log(10))
    return parameter(name)


def call(function: str, argument: Scalar) -> Scalar:
    """One of the functions in DERIVATIVES, of an exact value."""
    x = tidied(argument)
    if function in _ZERO_AT_ONE and x == 1:
        return fmpq(0)
    if function not in _ZERO_AT_ONE and not x:
        return fmpq(function in _ONE_AT_ZERO)
    if (inner := alone(x)) and {function, inner.function} == {"exp", "log"}:
        return inner.argument
    if function != "exp":
        return _checked(Hidden(function, x))
    multiple = rational.factors(x)[0].p
    power = int(multiple) if abs(multiple) <= _FEW else 1 if multiple > 0 else -1
    return _checked(Hidden("exp", x / power)) ** power


def _of_low_degree(name: Hidden) -> Scalar:
    """A root as a rational number, or by the square root of an integer, if it is such a number."""
    polynomial = fields.minimal_polynomial(name)
    if polynomial is None or polynomial.degree() > 2:
        return parameter(name)
    if polynomial.degree() == 1:
        return -polynomial[0]
    middle = -polynomial[1] / 2
    square = middle**2 - polynomial[0]
    whole = square.p * square.q
    outside = math.prod((f ** (e // 2) for f, e in whole.factor(trial_limit=1000)), start=fmpz(1))
    side = reals.sign(parameter(name) - middle)
    if side is None:
        return parameter(name)
    surd = parameter(Hidden(ROOT, fmpq(whole // outside**2), 2))
    return middle + surd * fmpq(side * outside, square.q)


def root(argument: Scalar, degree: int) -> Scalar:
    """The positive root of a value that is not negative."""
    limits.EXPONENT.check(degree)
    if (x := tidied(argument)) in (ZERO, ONE):
        return x
    if reals.sign(x) == -1:
        raise InputError("it takes a root of a negative number, which is not real")
    return _of_low_degree(Hidden(ROOT, x, degree))


def root_of(polynomial: fmpq_poly, index: int) -> Scalar:
    """The real root that has `index` others below it. A negative index counts from the top."""
    limits.ORDER.check(polynomial.degree())
    with working_bits(64):
        count = len(reals.real_roots(polynomial)) if polynomial else 0
    if not -count <= index < count:
        raise InputError(f"the polynomial has {count} real roots, which are numbered from 0")

    def named(f: fmpq_poly, k: int) -> Hidden:
        coefficients = [fmpq(c) for c in (f / f.leading_coefficient()).numer().coeffs()]
        return Hidden(ROOT_OF, taylor.polynomial(coefficients, parameter(BOUND)), k)

    given = parameter(named(polynomial, index % count))
    least = fields.factor_at(polynomial, given)
    bits = 32
    places: list[int] = []
    while len(places) != 1:
        with working_bits(bits := 2 * bits):
            places = [
                k for k, x in enumerate(reals.real_roots(least)) if x.overlaps(reals.ball(given))
            ]
    return _of_low_degree(named(least, places[0]))


def applied(name: Hidden, argument: Scalar) -> Scalar:
    """The function of a hidden parameter, of another argument."""
    return root(argument, name.number) if name.function == ROOT else call(name.function, argument)


def substitute(value: Scalar, settings: Mapping[str, Scalar]) -> Scalar:
    """Replace parameters, inside functions too. Raises ZeroDivisionError at an evident pole."""
    inside: dict[str, Scalar] = {
        name: applied(name, substitute(name.argument, settings))
        for name in reals.hidden(names_of(value))
        if not settings.keys().isdisjoint(name.free)
    }
    return rational.substitute(value, {**inside, **settings} if inside else settings)


def _in_sympy(value: Scalar) -> Any:
    import sympy

    def meaning(name: str) -> Any:
        if not isinstance(name, Hidden):
            return sympy.Symbol(name, real=True)
        inner = _in_sympy(name.argument)
        if name.function in (ROOT, ROOT_OF):
            return getattr(sympy, name.function)(inner, name.number)
        return getattr(sympy, name.function)(inner)

    if isinstance(value, fmpq):
        return sympy.Rational(int(value.p), int(value.q))
    point = list(map(meaning, value.names))
    top, bottom = (
        sum(int(c) * math.prod(x ** int(e) for x, e in zip(point, es)) for es, c in side.terms())
        for side in (value.p, value.q)
    )
    return sympy.sympify(top) / bottom


@lru_cache(maxsize=4096)
def vanishes(value: Scalar) -> bool | None:
    """True if the value is proved to be 0 throughout, False if proved not to be, or else None.

    A ball that misses 0 proves the second. The first is proved in a number field, or by SymPy.
    """
    top, _ = split(fields.normal(value))
    if not top or not reals.hidden(names_of(top)):
        return not top
    if not reals.sampled(top).contains(0):
        return False
    if rational.size(top)[0] > _MOST_TERMS:
        return None
    import sympy

    expression = _in_sympy(top)
    forms = expression, expression.rewrite(sympy.erfc, sympy.erf).rewrite(sympy.exp)
    return any(sympy.simplify(form) == 0 for form in forms) or None


def is_zero(value: Scalar) -> bool:
    """Whether a value is 0 throughout. Raises InputError if that is not decided."""
    if not reals.hidden(names_of(value)):
        return not value
    if (verdict := vanishes(value)) is None:
        raise InputError(
            "a value is not real, or is so near to 0 that it could not be told from it. If it is "
            "0 by an identity, write it without that"
        )
    return verdict


def simplified(value: Scalar) -> Scalar:
    """The normal form of a value, or the small fraction that it is proved to equal.

    Raises ZeroDivisionError if its denominator is 0 by an identity.
    """
    if not reals.hidden(names_of(value)):
        return value
    if is_zero(split(value)[1]):
        raise ZeroDivisionError("a denominator is 0 by an identity")
    if abs(found := reals.sampled(value := fields.normal(value))) < _SMALL:
        guess = fmpq(*Fraction(float(found)).limit_denominator(_SMALL).as_integer_ratio())
        if found.contains(guess) and vanishes(value - guess):
            return guess
    return value


def tidied(value: Scalar) -> Scalar:
    """The `simplified` value, which is 0 only if it looks so. Raises InputError if in doubt."""
    return ZERO if is_zero(value := simplified(value)) else value
