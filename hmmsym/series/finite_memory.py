"""Scorers that forget in a fixed number of symbols, whose D_N has the rate's coefficients early.

Suppose that at ε = 0 each state of Q can emit each symbol, and that every product of m of Q's
matrices has rank one there, as when a filter has m + 1 taps. Then m symbols bring two beliefs one
power of ε closer, and so a short D_N has settled. docs/methods/series.md has the argument.
"""

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ZERO, quick_key
from hmmsym.model.quantity import Term

_MOST_PRODUCTS = 64  # of one length that are not multiples of one another


def _is_outer_product(matrix: Array) -> bool:
    """Whether a matrix of nonnegative entries, not all 0, has rank one."""
    return bool((matrix * matrix.sum() == np.outer(matrix.sum(axis=1), matrix.sum(axis=0))).all())


def _distinct(matrices: list[Array]) -> list[Array]:
    """One of each set of multiples."""
    scaled = (matrix / matrix.sum() for matrix in matrices)
    return list({tuple(map(quick_key, matrix.flat)): matrix for matrix in scaled}.values())


def _memory(letters: list[Array]) -> int | None:
    """The least m for which every product of m of these has rank one, if it is below their size."""
    products = letters
    for m in range(1, max(len(letters[0]), 2)):
        if not (products := [matrix for matrix in products if not _is_outer_product(matrix)]):
            return m
        if len(products) * len(letters) > _MOST_PRODUCTS:
            break
        products = _distinct([matrix @ letter for matrix in products for letter in letters])
    return None


def settled_length(term: Term, variable: str, order: int) -> int | None:
    """An N at which D_N, from stationary starts, has the rate's coefficients up to this order.

    It is None if no finite memory is found, as when the products are too many to try.
    """
    at_zero = term.scorer.substituted({variable: ZERO})
    if not at_zero.can_emit.all() or (m := _memory(letters := _distinct(list(at_zero.G)))) is None:
        return None
    # If the symbols tell nothing at 0, beliefs start one power apart, and predictions are one more.
    head_start = 2 if len(letters) == 1 else 0
    # An entropy's error is the square of its prediction's.
    needed = order // 2 + 1 if term.is_entropy else order + 1
    return 1 + m * max(needed - head_start, 0)
