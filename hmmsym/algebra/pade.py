"""Getting a number out of a truncated series. Nothing here bounds a tail."""

from collections.abc import Callable, Sequence
from functools import cache

from flint import arb, arb_mat, arb_poly, fmpq

from hmmsym.algebra.precision import working_bits


def _pade(c: Sequence[arb], top: int, bottom: int, x: fmpq) -> arb:
    def at(k: int) -> arb:
        return c[k] if k >= 0 else arb(0)

    rows = range(top + 1, top + bottom + 1)
    system = arb_mat(bottom, bottom, [at(k - j) for k in rows for j in range(1, bottom + 1)])
    solution = system.solve(arb_mat(bottom, 1, [-c[k] for k in rows]), nonstop=True)
    below = [arb(1), *solution.entries()]
    above = (arb_poly(below) * arb_poly(list(c[: top + 1]))).coeffs()[: top + 1]
    return arb_poly(above)(arb(x)) / arb_poly(below)(arb(x))


class SeriesAtPoint:
    """Σ c_k·step^k at one point. A logarithm in c_k is held at its value there."""

    def __init__(
        self, coefficients: Callable[[int], Sequence[arb]], step: fmpq, order: int
    ) -> None:
        """`coefficients` gives them to a number of bits."""
        self._coefficients, self.step, self.order = cache(coefficients), step, order

    def total(self) -> arb:
        bits = 256 + 16 * self.order
        with working_bits(bits):
            return arb_poly(list(self._coefficients(bits)))(arb(self.step))

    def pade(self, order: int) -> arb:
        """The near-diagonal Padé approximant of the terms up to an order.

        Where its system is singular, as for an even or a rational function, the next smaller one is
        taken. The last of those is the partial sum.
        """
        for bottom in range(order // 2, 0, -1):
            for bits in (256 + 16 * self.order, 1024 + 128 * self.order):
                with working_bits(bits):
                    value = _pade(self._coefficients(bits), order - order // 2, bottom, self.step)
                    if value.rad() < arb(2) ** (-100 - 2 * order):
                        return value
        return SeriesAtPoint(
            lambda bits: self._coefficients(bits)[: order + 1], self.step, order
        ).total()
