"""Roots of parameters, simplified where the signs of their factors are proved."""

import math
from collections.abc import Iterable

from hmmsym.algebra import fields, functions, rational, reals
from hmmsym.algebra.rational import ONE, Scalar, factors, names_of, parameter
from hmmsym.algebra.reals import ROOT, Hidden
from hmmsym.algebra.signs import Signs


def _root(argument: Scalar, degree: int, signs: Signs) -> Scalar:
    """A root as the product of the roots of its factors, as far as their signs are proved."""
    constant, powers = factors(argument)
    outside, rest = functions.root(abs(constant), degree), argument / abs(constant)
    for factor, exponent in powers:
        if sign := signs.get(factor):
            outside *= functions.root(factor * sign, degree) ** exponent
            rest /= (factor * sign) ** exponent
    whole = math.prod((f ** (e // degree) for f, e in factors(rest)[1]), start=ONE)
    if sign := signs.get(whole):  # as for √(a²b²), where only the sign of ab is known
        outside, rest = outside * whole * sign, rest / (whole * sign) ** degree
    return outside * parameter(Hidden(ROOT, rest, degree)) if rest != 1 else outside


def resolved(names: Iterable[str], signs: Signs) -> dict[str, Scalar]:
    """What each function of parameters is where `signs` hold: for example −t for √(t²) if t < 0."""
    values: dict[str, Scalar] = {}
    for name in reals.hidden(names):
        if any(x.free and x.function == ROOT for x in reals.nested([name])):
            inner = resolved(names_of(name.argument), signs)
            argument = functions.tidied(rational.substitute(name.argument, inner))
            if name.function == ROOT and not reals.is_constant(argument):
                values[name] = fields.normal(_root(argument, name.number, signs))
            else:
                values[name] = functions.applied(name, argument)
    return values
