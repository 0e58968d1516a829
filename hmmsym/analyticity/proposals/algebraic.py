"""A singularity's distance from 0 as an exact algebraic number, or as a formula in the parameters.

Let a_n = Σ c_k λ_k^n, over the eigenvalues of a periodic word's matrix G. The last Hankel
determinant of (a_n) that is not 0 is Π c_k · Π (λ_j − λ_k)². With a_n = trace G^(2n) it vanishes
where two eigenvalues are equal or opposite. With a_n = the probability of n periods and then a
word, it vanishes where that word's prediction does. The singularity is a root of one factor.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from flint import acb, fmpq, fmpq_poly, fmpz_mpoly_ctx, fmpz_poly

from hmmsym.algebra import logs, taylor
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE, ZERO, Scalar, common_denominator, substitute
from hmmsym.analyticity.proofs.problem import roots
from hmmsym.analyticity.proposals.singularities import Cause, Singularity
from hmmsym.model.quantity import Term

_SAME_MODULUS, _SAME_POINT = 1e-4, 0.03  # relative, between a root and the search's location
_HIGHEST_DEGREE = 12  # of a polynomial whose complex root's modulus is sought
_MOST_STATES = 4
SampleValues = Mapping[str, Scalar]


@dataclass(frozen=True)
class Surd:
    """The number rational + factor·√radicand."""

    rational: Scalar
    factor: Scalar = ZERO
    radicand: Scalar = ONE


@dataclass(frozen=True)
class RealRoot:
    """A real root of an irreducible polynomial, whose constant term is first. Root 0 is least."""

    coefficients: tuple[int, ...]
    index: int


@dataclass(frozen=True)
class ExactRadius:
    number: Surd | RealRoot
    value: float  # at the sample, if there are parameters


def _last_hankel_minor(sequence: list[Scalar], size: int) -> Scalar:
    matrix = np.array([sequence[row : row + size] for row in range(size)])
    minor: Scalar = ONE
    while len(matrix) and matrix[0, 0]:
        minor *= matrix[0, 0]
        matrix = matrix[1:, 1:] - np.outer(matrix[1:, 0] / matrix[0, 0], matrix[0, 1:])
    return minor


def _vanishing(singularity: Singularity, term: Term) -> Scalar:
    """A rational function that is 0 at the singularity."""
    _, p, q = term
    if singularity.cause is Cause.POLE:
        return common_denominator([*p.G.flat, *p.long_run, *q.G.flat])
    period: Array = reduce(np.matmul, q.G[list(singularity.period)])
    if singularity.cause is Cause.EIGENVALUES:
        period, power = period @ period, np.where(np.identity(q.states, dtype=bool), ONE, ZERO)
    else:
        after = reduce(np.matmul, q.G[list(singularity.then)]).sum(axis=1)
        power = np.outer(after, [fmpq(1, k + 2) for k in range(q.states)])  # any generic start
    sequence = []
    for _ in range(2 * q.states - 1):
        power = period @ power
        sequence.append(np.trace(power))
    return _last_hankel_minor(sequence, q.states)


def _number(value: Scalar, sample: SampleValues) -> fmpq:
    number = substitute(value, sample)
    assert isinstance(number, fmpq)
    return number


def _matching_root(polynomial: fmpq_poly, location: complex) -> acb | None:
    for root in roots(polynomial):
        ratio = complex(root) / location
        if abs(abs(ratio) - 1) < _SAME_MODULUS and abs(ratio - 1) < _SAME_POINT:
            return root
    return None


def _square_root(value: Scalar, sample: SampleValues) -> tuple[Scalar, Scalar]:
    """f and g with √value = f·√g near the sample, where g has no square factor of a modest size."""
    constant, powers = logs.factors(value)
    whole = abs(constant.p) * constant.q
    square = math.prod(prime ** (power // 2) for prime, power in whole.factor_smooth(20))
    factor = math.prod((base ** (power // 2) for base, power in powers), start=ONE * square)
    factor /= constant.q
    return (factor if _number(factor, sample) > 0 else -factor), value / factor**2


def _surd(coefficients: list[Scalar], root: acb, sample: SampleValues) -> Surd:
    """The modulus of a root of a polynomial of degree 1 or 2."""
    sign = 1 if root.real > 0 else -1
    if len(coefficients) == 2:
        return Surd(-sign * coefficients[0] / coefficients[1])
    constant, linear, leading = coefficients
    if not root.imag.is_zero():
        factor, radicand = _square_root(constant / leading, sample)
        return Surd(factor) if radicand == 1 else Surd(ZERO, factor, radicand)
    middle = -sign * linear / (2 * leading)
    factor, radicand = _square_root(middle**2 - constant / leading, sample)
    return Surd(middle, factor if abs(root) > _number(middle, sample) else -factor, radicand)


def _modulus_polynomial(polynomial: fmpz_poly, root: acb) -> fmpz_poly:
    """A polynomial with the root |root|. For a complex one, r²/root is its conjugate."""
    if root.imag.is_zero():
        return polynomial if root.real > 0 else polynomial(fmpz_poly([0, -1]))
    ring, terms = fmpz_mpoly_ctx.get(("x", "r"), "lex"), list(enumerate(polynomial.coeffs()))
    itself = ring.from_dict({(k, 0): c for k, c in terms})
    mirrored = ring.from_dict({(polynomial.degree() - k, 2 * k): c for k, c in terms})
    resultant = itself.resultant(mirrored, "x")
    return fmpz_poly([resultant[0, k] for k in range(resultant.degrees()[1] + 1)])


def _real_root(polynomial: fmpz_poly, root: acb) -> RealRoot | None:
    if not root.imag.is_zero() and polynomial.degree() > _HIGHEST_DEGREE:
        return None
    _, factors = _modulus_polynomial(polynomial, root).factor()
    for factor, _ in factors:
        reals = sorted(r.real for r in roots(factor) if r.imag.is_zero())
        for index, candidate in enumerate(reals):
            if candidate.overlaps(abs(root)):
                return RealRoot(tuple(map(int, factor.coeffs())), index)
    return None


def exact_radius(singularity: Singularity, term: Term, sample: SampleValues) -> ExactRadius | None:
    """The exact distance of a singularity that `term` has with its other parameters at `sample`.

    It is None if the point is no root, as in the middle of an arc of equal moduli, or if the
    polynomial is out of reach.
    """
    variable = singularity.problem.variable
    most_states = _MOST_STATES if len(sample) <= 1 else 2
    if not singularity.settled or term.scorer.states > most_states:
        return None
    _, factors = logs.factors(_vanishing(singularity, term))
    for factor, _ in factors:
        coefficients = taylor.coefficients(factor, variable)
        polynomial = fmpq_poly([_number(c, sample) for c in coefficients])
        root = _matching_root(polynomial, singularity.location) if polynomial else None
        if root is None or polynomial.degree() != len(coefficients) - 1:
            continue
        if polynomial.degree() <= 2:
            return ExactRadius(_surd(coefficients, root, sample), float(abs(root)))
        number = None if sample else _real_root(polynomial.numer(), root)
        return None if number is None else ExactRadius(number, float(abs(root)))
    return None
