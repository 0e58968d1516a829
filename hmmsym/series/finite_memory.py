"""Scorers that forget in a fixed number of symbols, whose D_N has the rate's coefficients early.

Suppose that at ε = 0 each state of Q can emit each symbol, and that every product of m of Q's
matrices has rank one there, as when a filter has m + 1 taps. Then m symbols bring two beliefs one
power of ε closer, or two if that holds to first order in ε too. So a short D_N has settled.
docs/methods/series.md has the argument.
"""

import math

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import ZERO, quick_key
from hmmsym.model.parsing import identity
from hmmsym.model.process import Process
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


def _forgets_to_first_order(q: Process, letter: Array, m: int, variable: str) -> bool:
    """Whether every product of m of Q's matrices has rank one up to O(ε²).

    At 0 they are all multiples of one `letter` M, and M^m is a projection Π. The product is then
    Π + ε·Σ M^a·X·M^b, over a + b = m − 1 and the matrices' slopes X. That has rank one to first
    order if I − Π on both sides takes each term to 0, as it does for a linear filter of independent
    inputs.
    """
    powers = [identity(q.states)]
    for _ in range(m):
        powers.append(powers[-1] @ letter / letter[0].sum())
    *centred, _ = (power - powers[-1] for power in powers)
    slopes = each(lambda entry: taylor.expand(entry, variable, 1)[1], q.G)
    return not any((a @ slopes @ b).any() for a, b in zip(centred, reversed(centred)))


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
    gain = 2 if head_start and _forgets_to_first_order(term.scorer, letters[0], m, variable) else 1
    return 1 + m * math.ceil(max(needed - head_start, 0) / gain)
