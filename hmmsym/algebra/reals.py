"""Real constants and functions, such as √5 and exp(θ), as hidden parameters with true values.

To the engines a hidden parameter is one more name. `fields` knows the relations among algebraic
ones, `functions` makes them, and this file gives their values as balls.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any

from flint import arb, ctx, fmpq, fmpq_poly

from hmmsym.algebra import taylor
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import Scalar, evaluate, names_of, parameter

ROOT, ROOT_OF = "root", "CRootOf"
BOUND = "x"  # the variable of the polynomial in a CRootOf
SPARE_BITS = 4096  # that a value may lose to cancellation, before it counts as too near to 0
_SAMPLE_SCALES = [[fmpq(1)]] * 4 + [[fmpq(1, 1000), *map(fmpq, (1, 4, 20, 1000, -1, -20))]] * 100


class Hidden(str):
    """The name of the parameter that stands for a function of an exact argument.

    ROOT is the positive root of the degree `number`. ROOT_OF is the real root of a polynomial in
    BOUND that has `number` others below it. `free` has the user's parameters that it depends on.
    """

    function: str
    argument: Scalar
    number: int
    free: tuple[str, ...]

    def __new__(cls, function: str, argument: Scalar, number: int = 0) -> Hidden:
        digest = sha256(repr((argument, number)).encode()).hexdigest()
        held = () if function == ROOT_OF else free(names_of(argument))
        # No user can type a #. Constants sort before the user's names, and functions after them.
        name = super().__new__(cls, f"{'~' if held else '!'}{function}#{digest[:32]}")
        name.function, name.argument, name.number = function, argument, number
        name.free = held
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return Hidden, (self.function, self.argument, self.number)


def hidden(names: Iterable[str]) -> list[Hidden]:
    return [name for name in names if isinstance(name, Hidden)]


def nested(names: Iterable[str]) -> list[Hidden]:
    """The hidden parameters among these names and inside them, as log 2 is inside 2^x."""
    found = hidden(names)
    for name in found:
        found += hidden(names_of(name.argument))
    return found


def free(names: Iterable[str]) -> tuple[str, ...]:
    """The user's own parameters among these names and inside them, sorted."""
    groups = (name.free if isinstance(name, Hidden) else (name,) for name in names)
    return tuple(sorted({name for group in groups for name in group}))


def is_constant(value: Scalar) -> bool:
    return not free(names_of(value))


def univariate(polynomial: Scalar, name: str = BOUND) -> fmpq_poly:
    """A polynomial in one name, as FLINT's."""
    coefficients: Any = taylor.coefficients(polynomial, name)
    return fmpq_poly(coefficients)


def real_roots(polynomial: fmpq_poly) -> list[arb]:
    """The real roots in rising order, each as often as it is repeated, at the working precision."""
    roots: Any = polynomial.numer().complex_roots()
    real = (root.real for root, count in roots if root.imag.is_zero() for _ in range(count))
    return sorted(real, key=arb.mid)


@lru_cache(maxsize=4096)
def _true_value(name: Hidden, point: tuple[tuple[str, fmpq], ...], _precision: int) -> arb:
    if name.function == ROOT_OF:
        return real_roots(univariate(name.argument))[name.number]
    argument = ball(name.argument, dict(point))
    value: arb = (
        argument.root(name.number) if name.function == ROOT else getattr(argument, name.function)()
    )
    return value


def ball(value: Scalar, point: Mapping[str, fmpq] | None = None) -> arb:
    """The value at the working precision. It is not finite where the value may not be real."""
    if isinstance(value, fmpq):
        return arb(value)
    at = point or {}
    balls = [
        _true_value(name, tuple(at.items()), ctx.prec) if isinstance(name, Hidden) else at[name]
        for name in value.names
    ]
    return arb(evaluate(value.p, balls)) / evaluate(value.q, balls)  # type: ignore[no-any-return]


def sharp_ball(value: Scalar, bits: int, point: Mapping[str, fmpq] | None = None) -> arb:
    """A ball with so many right bits, unless the value is too near to 0 or is not real."""
    for spare in (32, 512, SPARE_BITS):
        with working_bits(bits + spare):
            if (found := ball(value, point)).is_finite() and found.rel_accuracy_bits() >= bits:
                break
    return found


def sample_point(value: Scalar) -> dict[str, fmpq]:
    """Seeded values of a value's parameters: if possible small, and such that it is real."""
    names, rng = free(names_of(value)), random.Random(0)
    for scales in _SAMPLE_SCALES:
        point = {name: rng.choice(scales) * fmpq(rng.randrange(1, 1999), 7919) for name in names}
        if not names or sharp_ball(value, 8, point).is_finite():
            break
    return point


def sampled(value: Scalar) -> arb:
    """The value as a ball, at its `sample_point`."""
    return sharp_ball(value, 8, sample_point(value))


def sign(value: Scalar) -> int | None:
    """The sign of a constant, or None if it has parameters or cannot be told from 0."""
    if not is_constant(value):
        return None
    found = sampled(value)
    return 1 if found > 0 else -1 if found < 0 else None


def approximate(constant: Scalar, bits: int) -> fmpq:
    """A rational number that shares about so many leading bits with a constant."""
    if isinstance(constant, fmpq):
        return constant
    found = sharp_ball(constant, bits)
    with working_bits(bits):
        mantissa, exponent = (+found).mid().man_exp()
    return mantissa * fmpq(2) ** int(exponent)


def approximations(names: Iterable[str], bits: int) -> dict[str, Scalar]:
    """Settings that put an `approximate` fraction for each hidden constant among these names."""
    return {name: approximate(parameter(name), bits) for name in hidden(names)}
