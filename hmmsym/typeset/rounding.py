"""Exact values with their numbers as decimals, for models whose entries are long decimals.

Such a value is exact only in fractions and logarithms of large primes, which tell a reader nothing.
"""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import compress

from flint import arb, fmpq, fmpz

from hmmsym.algebra import reals
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ZERO, RationalFunction, Scalar, size
from hmmsym.algebra.signs import Signs
from hmmsym.typeset import decimals, exact
from hmmsym.typeset import tree as t

_LONG = 500  # an integer from this size on is long. 0.1234 is 617/5000
_MOST_DEGREE = 2  # of a polynomial in the parameters that is rounded
_FLOAT_DENOMINATOR = 10**12  # a row of floats over its sum has one at least this large


def _coefficients(value: Scalar) -> list[fmpq]:
    """The coefficients of a value's numerator, over the constant factor of its denominator."""
    if isinstance(value, fmpq):
        return [value]
    return [fmpq(abs(c), value.q.primitive()[0]) for c in value.p.coeffs()]


def has_long_decimal(entries: Iterable[Scalar], rescaled: bool = False) -> bool:
    """Whether some entry holds a decimal of four or more figures, as 0.1234 does.

    Neither 1e-7 nor 1 − 1e-7 is one. If rows were `rescaled`, any long fraction may have been one.
    """
    numbers = (c for entry in entries if entry for c in _coefficients(entry))
    return any(
        min(c.p % c.q, -c.p % c.q) >= _LONG
        and (rescaled or c.q > _FLOAT_DENOMINATOR or (c.q % 5 == 0 and _ends(c)))
        for c in numbers
    )


def is_better_rounded(value: LogLinear, variables: Collection[str]) -> bool:
    """Whether a value would show an integer of about three digits, and can be rounded safely.

    The terms of a long polynomial cancel, and so do those of a + b√5. Rounded, they could leave no
    right digit. So only a low degree is allowed in the names other than the series' `variables`.
    """
    scalars = [value.rational, *(part for term in value.logs for part in term)]
    is_long = any(size(scalar)[2] > _LONG.bit_length() for scalar in scalars)
    return (
        is_long
        and not value.hidden
        and all(_degree(scalar, variables) <= _MOST_DEGREE for scalar in scalars)
    )


def _degree(value: Scalar, variables: Collection[str]) -> int:
    """The higher degree of a numerator and a denominator, in all names but the `variables`."""
    if isinstance(value, fmpq):
        return 0
    counted = [name not in variables for name in value.names]
    return max(sum(compress(powers, counted)) for powers in value.p.monoms() + value.q.monoms())


def _decimal(value: fmpq, digits: int) -> t.Tree:
    """A short whole number or fraction as it is, and any other as a decimal."""
    if max(abs(value.p), value.q) < _LONG:
        return exact.scalar(value)
    is_exact = decimals.rounded(value, digits - 1 - decimals.magnitude(value)) == value
    return t.decimal(decimals.significant(value, digits, trim=is_exact))


def _ends(number: fmpq) -> bool:
    """Whether a number's decimal ends within 40 places."""
    return 10**40 % number.q == 0


def _scale(polynomial: Scalar) -> fmpq:
    """What a polynomial is divided by for printing: 1, unless its coefficients are long.

    It is then the size of one of them: if possible one that leaves the others decimals that end,
    as in 0.381966 + a.
    """
    if isinstance(polynomial, fmpq) or max(map(abs, polynomial.p.coeffs())) < _LONG:
        return fmpq(1)
    sizes = [abs(c) for _, c in sorted(polynomial.p.terms(), key=lambda term: sum(term[0]))]
    return fmpq(max(sizes, key=lambda size: _ends(fmpq(1, size))))


def _polynomial(polynomial: Scalar, digits: int) -> t.Tree:
    """A polynomial over its `_scale`, multiplied out in decimals."""
    scale, terms = _scale(polynomial), []
    for term in t.terms_of(exact.scalar(polynomial)):
        sign = -1 if isinstance(term, t.Negative) else 1
        factors = t.factors_of(t.negative(term) if sign < 0 else term)
        whole = factors[0] if isinstance(factors[0], fmpz) else 1
        powers = (factor for factor in factors if not isinstance(factor, fmpz))
        terms.append(t.multiply([_decimal(sign * whole / scale, digits), *powers]))
    return t.add(terms)


def _factor(factor: RationalFunction, digits: int) -> tuple[fmpq, t.Tree]:
    """A constant and a polynomial in decimals, led by a positive term, whose product is this."""
    sign = -1 if isinstance(t.terms_of(exact.scalar(factor))[0], t.Negative) else 1
    return sign * _scale(factor), _polynomial(factor * sign, digits)


def _scalar(value: Scalar, digits: int) -> t.Tree:
    factor, constant = partial(_factor, digits=digits), partial(_decimal, digits=digits)
    return exact.product_of_factors(value, factor, constant)


def rounded(
    value: LogLinear, signs: Signs, variables: Collection[str], bits: bool, digits: int
) -> t.Tree:
    """A value with the logarithms of numbers added into its rational part, and all in decimals.

    Those logarithms are taken to twice as many bits as any number in the value has, and 256 more,
    so that terms which nearly cancel still leave right digits.
    """
    symbolic = [term for term in value.logs if isinstance(term[0], RationalFunction)]
    scales = ((_scale(a) if isinstance(a, RationalFunction) else a, w) for a, w in value.logs)
    numeric = LogLinear.of(ZERO, scales).logs  # so that what cancels leaves no rounding error
    height = max(size(part)[2] for term in [*numeric, (value.rational,)] for part in term)
    with working_bits(2 * height + 256):
        logarithms = (weight * decimals.rational(reals.ball(a).log()) for a, weight in numeric)
        constant = sum(logarithms, value.rational)
        constant /= decimals.rational(arb.const_log2()) if bits else 1
    write, argument = partial(_scalar, digits=digits), partial(_polynomial, digits=digits)
    rest = exact.log_linear(LogLinear(ZERO, tuple(symbolic)), signs, variables, write, argument)
    return t.add([write(constant), exact.in_base_two(rest) if bits else rest])
