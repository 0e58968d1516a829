"""Whole moments E_P[Q(Y_1..Y_n)^k] (Karan 2.16 to 2.23), by the symmetric power.

The k copies of Q in Karan's Kronecker power are interchangeable, so it is enough to follow the
moments m[x, α] = E[1{x}·v^α] of Q's forward vector v, over |α| = k. With s states that is
C(k + s − 1, k) rows for each x, in place of s^k.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, RingMatrices, cleared, filled
from hmmsym.algebra.monomials import monomials
from hmmsym.algebra.rational import Scalar, all_names, quotient, size
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.numeric.moments.perron import KroneckerSum
from hmmsym.numeric.proofs.rounding import stationary_law
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track


def rows(p: Process, q: Process, k: int) -> int:
    """The number of rows of the matrix for the power k."""
    return p.states * math.comb(k + q.states - 1, q.states - 1)


def _exponents(states: int, k: int) -> list[tuple[int, ...]]:
    """The exponents α with |α| = k, in the order of the rows."""
    return [(k - sum(e), *e) for e in monomials((1,) * (states - 1), k).exponents]


def _powers(vector: Array, k: int) -> Array:
    """The monomials v^α of a vector, for each α with |α| = k."""
    terms = (
        math.prod((v**a for v, a in zip(vector, e)), start=1) for e in _exponents(len(vector), k)
    )
    return np.fromiter(terms, object)


def _multinomials(states: int, k: int) -> Array:
    """The coefficients of the monomials v^α in (Σ v)^k."""
    return np.array(
        [math.factorial(k) // math.prod(map(math.factorial, e)) for e in _exponents(states, k)],
        dtype=object,
    )


def symmetric_power(matrix: Array, k: int) -> Array:
    """The matrix S with (v·matrix)^α = Σ_β S[α, β]·v^β, built up one degree at a time."""
    states, zero = len(matrix), matrix.flat[0] * 0
    columns = monomials((1,) * (states - 1), k)
    shifts = [columns.times(columns.unit(i - 1)) for i in range(states)]
    table = filled((1, 1), zero + 1)
    for degree in range(1, k + 1):
        blocks = []
        for j in range(states):
            parents = table[len(table) - math.comb(degree - 1 + states - 1 - j, degree - 1) :]
            blocks.append(filled((len(parents), columns.count(degree)), zero))
            for i, places in enumerate(shifts):
                blocks[-1][:, places[: table.shape[1]]] += parents * matrix[i, j : j + 1]
        table = np.vstack(blocks)
    return table


def _steps(q: Process, k: int, convert: Callable[[Array], Array]) -> list[Array]:
    """The symmetric power of each of Q's matrices, in the arithmetic that `convert` gives."""
    if isinstance(q.matrices, EdgeEmitting):
        return [symmetric_power(matrix, k) for matrix in convert(q.G)]
    shared = symmetric_power(convert(q.M), k)
    return [shared * _powers(column, k) for column in convert(q.emits).T]


def moment(p: Process, q: Process, k: int, n: int) -> Scalar:
    """E_P[Q(Y_1..Y_n)^k] exactly, by n steps of products of integer or polynomial matrices."""
    limits.MOMENT_ROWS.check(rows(p, q, k))
    names = all_names([*p.values(), *q.values()])
    bits = n * (k + 1) * sum(max(size(v)[2] for v in m.values()) for m in (p, q))
    terms = math.comb(n * (k + 1) + len(names), len(names))
    limits.MOMENT_BITS.check(n * rows(p, q, k) ** 2 * p.alphabet_size * terms * (bits + 1000))
    denominators: list[Scalar] = []  # of the arrays that Q's steps are made from

    def integral(array: Array) -> Array:
        numerators, denominator = cleared(array, names)
        denominators.append(denominator)
        return numerators

    steps = _steps(q, k, integral)
    sources, source_divisor = cleared(p.G, names)
    start, start_divisor = cleared(p.initial, names)
    beliefs, belief_divisor = cleared(q.initial, names)
    step_divisor = math.prod(denominators) ** k * source_divisor
    divisor = step_divisor**n * start_divisor * belief_divisor**k
    moments = np.outer(_powers(beliefs, k), start)
    ring = RingMatrices(bool(names))
    packed = [(ring.pack(step), ring.pack(source)) for step, source in zip(steps, sources)]
    current = ring.pack(moments)
    for _ in track(range(n), "symbols"):
        current = reduce(
            operator.add, (ring.times(step, ring.times(current, source)) for step, source in packed)
        )
    moments = ring.unpack([current]).reshape(moments.shape)
    return quotient(_multinomials(q.states, k) @ moments.sum(axis=1), 1, names) / divisor


def _operator(p: Process, q: Process, k: int) -> KroneckerSum:
    limits.MOMENT_ROWS.check(rows(p, q, k))
    return KroneckerSum(list(zip(balls.precise(p.G.swapaxes(1, 2)), _steps(q, k, balls.precise))))


def growth(p: Process, q: Process, k: int) -> arb:
    """A ball that holds the Perron root of the part of F(k) that the starts reach.

    The supports of the starts are taken exactly, since the ball of a stationary weight may hold 0.
    """
    matrix = _operator(p, q, k)
    a, b = (np.isin(range(model.states), model.start_support) for model in (p, q))
    return matrix.radius(np.outer(a, _powers(b.astype(int), k)).ravel() != 0)


def amplitude(p: Process, q: Process, k: int) -> arb:
    """A/ρ in M(k, T) ≈ A·ρ^(T−1) (2.23), with an estimate of its error as the radius.

    Squaring the matrix in doubles leads to its projector. Each squaring doubles the relative error.
    """
    matrix = _operator(p, q, k)
    if not matrix.pattern.all():
        raise HypothesisError("the asymptotic form (2.23) needs positive models")
    a, b = (stationary_law(m) if m.given_start is None else m.given_start for m in (p, q))
    start = np.outer(a, _powers(b, k)).ravel()
    final = np.tile(_multinomials(q.states, k).astype(float), p.states)
    power, error = matrix.doubles / matrix.doubles.trace(), 1e-15 * len(final)
    while error < 1e-3:
        square, error = power @ power, 2 * error
        settled = np.allclose(square, power, rtol=error, atol=0)
        power = square / square.trace()
        if settled:
            return arb(float(final @ power @ balls.midpoints(start))) * arb(1, 4 * error)
    raise HypothesisError("the models mix too slowly for the asymptotic form (2.23) to be resolved")


def kronecker_matrix(p: Process, q: Process, k: int) -> Array:
    """Karan's F(k) = C(k)·A(k)ᵀ itself (2.19 to 2.21)."""
    if isinstance(p.matrices, EdgeEmitting) or isinstance(q.matrices, EdgeEmitting):
        raise HypothesisError("Karan's matrix F is defined for state-emitting models")
    limits.MOMENT_ROWS.check(10 * p.states * limits.power(q.states, k))
    gamma = sum(reduce(np.kron, [a, *[b] * k]) for a, b in zip(p.emits.T, q.emits.T))
    return np.asarray(reduce(np.kron, [p.M, *[q.M] * k]) * gamma).T
