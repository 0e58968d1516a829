"""Tables of the Taylor coefficients of products of powers of rational functions, without division.

Many functions with the same monomials are tabulated at once, along a first axis, the *batch*.
"""

from collections.abc import Sequence

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.monomials import Exponents, Monomials
from hmmsym.runtime.progress import track

Sparse = dict[Exponents, Array]  # for each monomial, from 1 up: its coefficients in the batch


def _times(rows: Array, polynomial: Sparse, columns: Monomials, degrees: range) -> Array:
    """Each series rows[batch, row] times the polynomial, in these degrees. Lower ones are 0."""
    result = filled((*rows.shape[:2], columns.count(degrees.stop - 1)), rows.flat[0] * 0)
    for monomial, coefficients in polynomial.items():
        raised = columns.degree_of(monomial)
        stop = min(columns.count(degrees.stop - 1 - raised), rows.shape[2])
        part = slice(min(columns.count(degrees.start - 1 - raised), stop), stop)
        product = rows[:, :, part] * coefficients[:, None, None]
        if raised:
            result[:, :, columns.times(monomial)[part]] += product
        else:  # the constant term, which comes first
            result[:, :, part] = product
    return result


def _over(rows: Array, polynomial: Sparse, columns: Monomials, degrees: range) -> Array:
    """Each series over 1 + polynomial, in these degrees. Lower ones are 0."""
    result = rows[:, :, : columns.count(degrees.stop - 1)].copy()
    terms = [
        (columns.degree_of(monomial), columns.times(monomial), coefficients[:, None, None])
        for monomial, coefficients in polynomial.items()
    ]
    for degree in degrees if terms else ():
        block = columns.block(degree)
        for raised, places, coefficients in terms:
            if degree + raised < degrees.stop:
                result[:, :, places[block]] -= result[:, :, block] * coefficients
    return result


def _one(unit: Array, columns: Monomials) -> Array:
    row = filled((len(unit), 1, len(columns)), unit[0] * 0)  # [batch, row, column]
    row[:, 0, 0] = unit
    return row


def power_table(
    tops: Sequence[Sparse],
    bottom: Sparse,
    unit: Array,
    rows: Monomials,
    columns: Monomials,
    degrees: Sequence[range],
) -> list[Array]:
    """table[a][batch, α, β] is the coefficient of monomial β in Π_j (top_j/(1 + bottom))^α_j.

    Here α runs over the rows of degree a, and β up to the end of `degrees[a]`, below whose start
    the coefficients must be 0. Each row is one step from an earlier row, so an entry costs a few
    products of a small number by a large one.
    """
    table, quotients = [_one(unit, columns)], []
    for a in track(range(1, rows.degree + 1), "tables"):
        quotients.append(_over(table[-1], bottom, columns, degrees[a - 1]))
        blocks = [filled((len(unit), 0, columns.count(degrees[a].stop - 1)), None)]
        for j, parents in rows.parents[a]:
            below = a - rows.weights[j]
            series = quotients[below][:, parents - rows.count(below - 1)]
            blocks.append(_times(series, tops[j], columns, degrees[a]))
        table.append(np.concatenate(blocks, axis=1))
    return table


def log_table(polynomial: Sparse, unit: Array, columns: Monomials, multiple: int) -> Array:
    """The coefficients of multiple·log(1 + polynomial), at [batch, 1, β].

    Euler's operator E multiplies a monomial by its degree, and E log f = (E f)/f. Each degree must
    divide `multiple`.
    """
    degrees = range(columns.degree + 1)
    derivative = {m: values * columns.degree_of(m) for m, values in polynomial.items()}
    rows = _over(
        _times(_one(unit, columns), derivative, columns, degrees), polynomial, columns, degrees
    )
    shares = [multiple // max(1, degree) for degree in columns.degrees.tolist()]
    return np.asarray(rows * np.array(shares, dtype=object))
