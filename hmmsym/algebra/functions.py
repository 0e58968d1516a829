"""Roots and the usual functions of exact scalars, and deciding whether such a value is 0."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from hmmsym.algebra import branches, fields, rational, reals, taylor
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ONE, ZERO, Scalar, names_of, parameter, split
from hmmsym.algebra.reals import BOUND, ROOT, ROOT_OF, Hidden
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError

_FEW = 4  # the greatest k for which exp(k·x) is held as a power of exp(x)
_MOST_POWER = 200  # of a common exponential or root, in a proof that a value is 0
_SIMPLE_BITS = 6  # of the numerator and denominator of an exponent that is set, if it gives a power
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


def _as_power(name: Hidden, settings: Mapping[str, Scalar]) -> Scalar:
    """An exponential with each factor b^e as a power or root of b, if `settings` make e simple.

    Such a power is real where its logarithm is not, as at b = 0. The parameters are not yet set.
    """
    product, rest = ONE, name.argument
    for log in (x for x in reals.hidden(names_of(rest)) if x.function == "log"):
        top, bottom = taylor.sides(rest, log)
        if len(top) != 2 or len(bottom) != 1:
            continue
        exponent = substitute(weight := top[1] / bottom[0], settings)
        if isinstance(exponent, fmpq) and exponent.height_bits() <= _SIMPLE_BITS:
            base = log.argument if exponent.q == 1 else root(log.argument, int(exponent.q))
            product *= base ** int(exponent.p)
            rest -= weight * parameter(log)
        elif reals.sign(exponent) == 1 and is_zero(substitute(log.argument, settings)):
            return fmpq(0)
    return parameter(name) if rest == name.argument else product * call("exp", rest)


def substitute(value: Scalar, settings: Mapping[str, Scalar]) -> Scalar:
    """Replace parameters, inside functions too. Raises ZeroDivisionError at an evident pole."""

    def moved(x: Scalar) -> list[Hidden]:
        return [n for n in reals.hidden(names_of(x)) if not settings.keys().isdisjoint(n.free)]

    powers: dict[str, Scalar] = {
        name: _as_power(name, settings) for name in moved(value) if name.function == "exp"
    }
    value = rational.substitute(value, {n: x for n, x in powers.items() if x != parameter(n)})
    inside: dict[str, Scalar] = {
        name: applied(name, substitute(name.argument, settings)) for name in moved(value)
    }
    return rational.substitute(value, {**inside, **settings} if inside else settings)


def _multiples(name: Hidden) -> dict[tuple[str, Scalar], fmpq]:
    """An exponential or a root as a product of rational powers of b or of exp(m), for monomials m.

    The keys are (ROOT, b) and ("exp", m). A monomial stands over the argument's denominator.
    """
    if name.function == ROOT and name.free:
        return {(ROOT, name.argument): fmpq(1, name.number)}
    if name.function != "exp":
        return {}
    if isinstance(x := name.argument, fmpq):
        return {("exp", ONE): x}
    content, bottom = x.q.primitive()
    ring = rational.context(len(x.names))
    return {
        ("exp", rational.quotient(ring.from_dict({e: 1}), bottom, x.names)): fmpq(c, content)
        for e, c in x.p.terms()
    }


def commensurate(names: Iterable[str]) -> dict[str, Scalar]:
    """Related exponentials and roots as powers of common ones: exp(2t) and exp(5t) of exp(t)."""
    multiples = {name: _multiples(name) for name in reals.hidden(names)}
    shared: dict[tuple[str, Scalar], list[fmpq]] = defaultdict(list)
    for own in multiples.values():
        for key, multiple in own.items():
            shared[key].append(multiple)
    units = {key: reduce(fmpq.gcd, found, fmpq(0)) for key, found in shared.items()}

    def common(function: str, x: Scalar) -> Scalar:
        unit = units[function, x]
        return parameter(
            Hidden(ROOT, x, int(unit.q)) if function == ROOT else Hidden("exp", x * unit)
        )

    return {
        name: math.prod((common(*k) ** int(c / units[k]) for k, c in own.items()), start=ONE)
        for name, own in multiples.items()
        if any(len(shared[key]) > 1 for key in own)
        and all(abs(c / units[key]) <= _MOST_POWER for key, c in own.items())
    }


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
    top, _ = split(fields.normal(rational.substitute(value, commensurate(names_of(value)))))
    if not top or not reals.hidden(names_of(top)):
        return not top
    if not reals.sampled(top).contains(0):
        return False
    elsewhere = branches.points(names_of(top), ()) if branches.has_branches(names_of(top)) else ()
    if any(not reals.sharp_ball(top, 8, point).contains(0) for point in elsewhere):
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
