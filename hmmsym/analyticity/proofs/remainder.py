"""Bounds on what a partial sum leaves out, from Cauchy's estimate on a proved disc.

On a disc of radius r the rate is C_L, the cost after L symbols, plus a function no larger than
`drift`. So coefficient j of the rate is within drift/r^j of that of C_L, which is at most head/r^j.
A bound takes the exact coefficients as far as they are known, then those of C_L, and then none.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_poly, arb_series, fmpq

from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.taylor import Ratio
from hmmsym.analyticity.proofs import continuity
from hmmsym.analyticity.proofs.circle import TermBounds
from hmmsym.analyticity.proofs.problem import Word, in_mass_coordinates
from hmmsym.typeset.decimals import rational

_FURTHER = 60  # coefficients of C_L, past the exact ones
_CELLS = 256  # of the interval, on each of which a polynomial is enclosed


@dataclass(frozen=True)
class Disc:
    """A disc |variable| ≤ radius on which a quantity is analytic, with the bounds on its terms."""

    radius: fmpq
    terms: Sequence[TermBounds]

    def drift_past(self, order: int, x: fmpq) -> fmpq:
        """A bound on the terms after `order` in the series of rate − C_L, at |x| < radius."""
        return self._cauchy(sum((term.drift for term in self.terms), fmpq()), order, x)

    def head_past(self, order: int, x: fmpq) -> fmpq:
        """A bound on the terms after `order` in the series of C_L, at |x| < radius."""
        return self._cauchy(sum((term.head for term in self.terms), fmpq()), order, x)

    def require_rate(self, low: fmpq, high: fmpq) -> None:
        """Raise HypothesisError unless the analytic function is the rate on this closed range."""
        for term in self.terms:
            continuity.require_rate(term.problem, low, high)

    def _cauchy(self, bound: fmpq, order: int, x: fmpq) -> fmpq:
        ratio = abs(x) / self.radius
        if ratio >= 1:
            raise ValueError("Cauchy's estimate holds only inside the disc")
        return bound * ratio ** (order + 1) / (1 - ratio)


def _series(functions: Ratio) -> Array:
    """An array of rational functions, as Arb's series at 0."""
    result = filled(functions.top.shape[1:], None)
    bottom = arb_series(list(functions.bottom.flat))
    for place in np.ndindex(result.shape):
        result[place] = arb_series(list(functions.top[:, *place])) / bottom
    return result


def _head_series(term: TermBounds) -> arb_series:
    """The series of sign·C_L for one term, summed over the words."""
    problem = term.problem
    weights, scores = _series(problem.weights), _series(problem.scores)

    def cost(word: Word, p: Array, q: Array) -> arb_series:
        total = arb_series([])
        for longer in problem.extensions(word):
            p_next, q_next = p @ weights[longer[-1]], q @ scores[longer[-1]]
            if len(word) < term.depth:
                total += cost(longer, p_next, q_next)
            else:
                total -= sum(p_next) * (q_next[0] / q[0]).log()
        return total

    start = each(lambda value: arb_series([value]), in_mass_coordinates(problem.start))
    return problem.term.sign * cost((), _series(problem.law), start)


def head_coefficients(disc: Disc, order: int, bits: int) -> list[arb]:
    """Coefficients 0 to `order` of C_L."""
    with working_bits(bits, order + 1):
        total = sum(map(_head_series, disc.terms), arb_series([]))
        return [total[j] for j in range(order + 1)]


def _extended(disc: Disc, known: Sequence[arb], x: fmpq, bits: int) -> tuple[list[arb], fmpq]:
    """The known coefficients and then those of C_L, and how far the rate at x is from their sum."""
    order = len(known) - 1
    further = head_coefficients(disc, order + _FURTHER, bits)[order + 1 :]
    return [*known, *further], disc.drift_past(order, x) + disc.head_past(order + _FURTHER, x)


def value(disc: Disc, known: Sequence[arb], x: fmpq, bits: int) -> arb:
    """A ball that holds the rate at |x| < radius, given its first coefficients."""
    disc.require_rate(x, x)
    coefficients, tail = _extended(disc, known, x, bits)
    with working_bits(bits):
        return arb_poly(coefficients)(arb(x)) + arb(0, 1) * tail


def constant(disc: Disc, known: Sequence[arb], order: int, x: fmpq) -> fmpq:
    """C, with |rate − its sum to `order`| ≤ C·ε^(order + 1) for 0 ≤ ε ≤ x < radius.

    `known` holds the coefficients to `order` at least. Divided by ε^(order + 1), Cauchy's bounds
    still grow with ε, so their values at x serve on the whole interval.
    """
    if len(known) <= order:
        raise ValueError("the sum's own coefficients must be known")
    disc.require_rate(fmpq(0), x)
    bits = 256 + 4 * len(known)
    coefficients, tail = _extended(disc, known, x, bits)
    with working_bits(bits):
        quotient = arb_poly(coefficients[order + 1 :])
        cells = (arb(x * k / _CELLS).union(arb(x * (k + 1) / _CELLS)) for k in range(_CELLS))
        largest = max(rational(abs(quotient(cell)).upper()) for cell in cells)
    return largest + tail / x ** (order + 1)
