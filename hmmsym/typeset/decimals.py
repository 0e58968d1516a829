"""Decimals of exact numbers, rounded exactly."""

import math

from flint import arb, fmpq, fmpz

_TEN = fmpq(10)


def rational(exact: arb) -> fmpq:
    """The midpoint of a ball."""
    mantissa, exponent = exact.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def magnitude(value: fmpq) -> int:
    """The exponent of a nonzero value's first digit, which is floor(log10 |value|)."""
    guess = math.floor((value.p.bit_length() - value.q.bit_length() + 1) * math.log10(2))
    while _TEN**guess > abs(value):
        guess -= 1
    return guess


def rounded(value: fmpq, places: int) -> fmpq:
    return fmpq((value * _TEN**places + fmpq(1, 2)).floor()) / _TEN**places


def fixed(value: fmpq, places: int) -> str:
    """The value to a decimal place, with an exponent where it is very large or very small."""
    units: fmpz = (rounded(value, places) * _TEN**places).p
    sign, digits = "-" if units < 0 else "", str(abs(units))
    exponent = len(digits) - 1 - places
    if not units:
        return f"0.{'0' * places}" if 0 < places <= 20 else "0"
    if places < 0 or exponent < -5:
        mantissa = f"{digits[0]}.{digits[1:]}".removesuffix(".")
        return f"{sign}{mantissa}e{exponent}"
    digits = digits.zfill(places + 1)
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def significant(value: fmpq, digits: int, trim: bool = False) -> str:
    if not value:
        return "0"
    places = digits - 1 - magnitude(rounded(value, digits - 1 - magnitude(value)))
    while trim and places > 0 and rounded(value, places - 1) == rounded(value, places):
        places -= 1
    return fixed(value, places)


def upward(bound: fmpq, digits: int = 2) -> fmpq:
    """A bound that is not negative, rounded up."""
    if not bound:
        return bound
    unit = _TEN ** (magnitude(bound) + 1 - digits)
    return (bound / unit).ceil() * unit
