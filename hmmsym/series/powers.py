"""Tables of the Taylor coefficients of products of powers of rational functions, without division."""

from collections.abc import Sequence

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.monomials import Exponents, Monomials

# A batch of polynomials over one ring: for each monomial, the array of its coefficients in the batch.
Sparse = dict[Exponents, Array]


def _fraction(rows: Array, top: Sparse, bottom: Sparse, columns: Monomials, degree: int) -> Array:
    """Each series rows[batch, row] times top/(1 + bottom), up to a degree."""
    result = filled((*rows.shape[:2], columns.count(degree)), rows.flat[0] * 0)
    for monomial, coefficients in top.items():
        count = columns.count(degree - sum(monomial))
        product = rows[:, :, :count] * coefficients[:, None, None]
        if any(monomial):
            result[:, :, columns.times(monomial)[:count]] += product
        else:
            result = product  # `top` lists its constant term first
    terms = [(sum(m), columns.times(m), coefficients[:, None, None]) for m, coefficients in bottom.items()]
    for k in range(degree if terms else 0):
        block = columns.block(k)
        for raised, places, coefficients in terms:
            if k + raised <= degree:
                result[:, :, places[block]] -= result[:, :, block] * coefficients
    return result


def _one(unit: Array, columns: Monomials) -> Array:
    row = np.repeat(unit[:, None, None] * 0, columns.count(columns.degree), axis=2)
    row[:, 0, 0] = unit
    return row


def power_table(
    fractions: Sequence[tuple[Sparse, Sparse]], unit: Array, rows: Monomials, columns: Monomials
) -> list[Array]:
    """table[a][batch, α, β] is the coefficient of monomial β in Π_j (top_j/(1 + bottom_j))^α_j.

    Here α runs over the monomials of degree a, and |α| + |β| is at most the degree of `columns`. Each row
    is one step from an earlier row, so an entry costs a few products of a small number by a large one.
    """
    table = [_one(unit, columns)]
    for a in range(1, columns.degree + 1 if fractions else 0):
        blocks = [
            _fraction(table[-1][:, parents], top, bottom, columns, columns.degree - a)
            for (top, bottom), parents in zip(fractions, rows.parents(a))
        ]
        table.append(np.concatenate(blocks, axis=1))
    return table


def log_table(polynomial: Sparse, unit: Array, columns: Monomials, multiple: int) -> Array:
    """The coefficients of multiple · log(1 + polynomial), at [batch, β]. Each degree must divide `multiple`.

    Euler's operator E multiplies a monomial by its degree, and E log f = (E f)/f.
    """
    derivative = {monomial: coefficients * sum(monomial) for monomial, coefficients in polynomial.items()}
    rows = _fraction(_one(unit, columns), derivative, polynomial, columns, columns.degree)[:, 0]
    return rows * np.array([multiple // max(1, sum(e)) for e in columns.exponents], dtype=object)  # type: ignore[no-any-return]
