"""Arrays of balls, at any precision (NumPy arrays of `arb`) or fast (`Balls`, in doubles).

Both kinds enclose every rounding error. The functions here take either, so that an engine is
written once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat

from hmmsym.algebra.arrays import Array, each, from_flint, to_flint

_UNIT = 2.0**-53  # IEEE 754 bounds the relative error of + − × ÷ by this,
_TINY = 2.0**-1020  # and the error of an underflow by less than this.

_Index: TypeAlias = int | slice | Array | None


class Balls:
    """Midpoints and radii in doubles. The hardware is trusted for + − × ÷, Arb for the rest."""

    __array_ufunc__ = None
    __slots__ = ("mid", "rad")

    def __init__(self, mid: Array, rad: Array) -> None:
        self.mid, self.rad = mid, rad

    @staticmethod
    def _rounded(mid: Array, rad: Array, steps: int = 8) -> Balls:
        """Balls that allow for rounding: of `mid`, and of the `steps` operations behind `rad`."""
        inflation = 1 + 4 * steps * _UNIT
        return Balls(mid, (rad + _UNIT * abs(mid)) * inflation + steps * _TINY)

    @staticmethod
    def of(values: Array) -> Balls:
        """Balls about doubles that are taken to be exact, or about any objects that Arb takes."""
        if values.dtype == float:
            return Balls(values, np.zeros(values.shape))
        balls = each(arb, values)
        mid = balls.astype(float)
        return Balls._rounded(mid, each(arb.rad, balls).astype(float) + 2 * _UNIT * abs(mid))

    def __add__(self, other: Balls) -> Balls:
        return Balls._rounded(self.mid + other.mid, self.rad + other.rad)

    def __sub__(self, other: Balls) -> Balls:
        return Balls._rounded(self.mid - other.mid, self.rad + other.rad)

    def __mul__(self, other: Balls) -> Balls:
        spread = abs(self.mid) * other.rad + self.rad * (abs(other.mid) + other.rad)
        return Balls._rounded(self.mid * other.mid, spread)

    def __truediv__(self, other: Balls) -> Balls:
        mid = self.mid / other.mid
        least = np.maximum(abs(other.mid) - other.rad, 0)
        return Balls._rounded(mid, (self.rad + (abs(mid) + _TINY) * other.rad + _TINY) / least)

    def __matmul__(self, other: Balls) -> Balls:
        """In any order, a sum of n products errs by at most 2(n + 1)u times their total size."""
        n, size = self.mid.shape[-1], abs(other.mid)
        rounding = 2 * (n + 1) * _UNIT * size + _TINY  # the first term can underflow
        spread = abs(self.mid) @ (other.rad + rounding) + self.rad @ (size + other.rad)
        return Balls._rounded(self.mid @ other.mid, spread, n + 8)

    def __getitem__(self, index: _Index | tuple[_Index, ...]) -> Balls:
        return Balls(self.mid[index], self.rad[index])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.mid.shape)

    def arbs(self) -> Array:
        radii = np.nan_to_num(self.rad, nan=np.inf, posinf=np.inf)
        return np.asarray(np.frompyfunc(arb, 2, 1)(self.mid, radii))


# `Balls`, or an array of `arb` or of its series, for whose arithmetic NumPy has no types.
Enclosures: TypeAlias = Any
Lift = Callable[[Array], Enclosures]  # chooses the kind: `Balls.of` or `precise`
Multiplier = Callable[[Enclosures], Enclosures]


def read_only(values: Array) -> Array:
    """A view through which the array cannot be changed, for showing to code that is not trusted."""
    view = values.view()
    view.flags.writeable = False
    return view


def precise(values: Array) -> Array:
    """The values as an array of `arb`, at the working precision."""
    return each(arb, values)


def apply(function: Callable[[Array], Array], balls: Enclosures) -> Enclosures:
    """`np.log` or `np.exp` of the balls, which is always computed in Arb."""
    return Balls.of(function(balls.arbs())) if isinstance(balls, Balls) else function(balls)


def join(arrays: Sequence[Enclosures]) -> Enclosures:
    """The matrices side by side."""
    if isinstance(arrays[0], Balls):
        return Balls(np.hstack([a.mid for a in arrays]), np.hstack([a.rad for a in arrays]))
    return np.hstack(arrays)


def midpoints(balls: Enclosures) -> Array:
    """The midpoints, as a read-only array of doubles."""
    return read_only(balls.mid if isinstance(balls, Balls) else balls.astype(float, copy=False))


def largest(balls: Enclosures) -> arb:
    """An upper bound on every absolute value. It is not finite if any ball is not."""
    if isinstance(balls, Balls):
        return arb(float((abs(balls.mid) + balls.rad).max() * (1 + 4 * _UNIT)))
    bound = arb(0)
    for ball in balls.flat:
        bound = bound.max(ball.abs_upper())
    return bound


def multiplier(matrix: Enclosures) -> Multiplier:
    """A function that multiplies by this matrix, which is converted only once."""
    if isinstance(matrix, Balls) or matrix.dtype == float:  # plain doubles are for estimates
        return lambda vectors: matrix @ vectors
    stored = to_flint(arb_mat, matrix)
    return lambda vectors: from_flint(stored * to_flint(arb_mat, vectors))


def decimal_places(tolerance: arb) -> float:
    """−log10 of a tolerance."""
    return nats(tolerance) / math.log(10)


def nats(tolerance: arb) -> float:
    """−log(tolerance), which stays a float however small the tolerance is."""
    if not tolerance.is_finite():
        return -math.inf
    return -float(tolerance.mid().log()) if tolerance.mid() > 0 else math.inf
