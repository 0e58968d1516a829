"""The radius of convergence of D_N, a finite sum of logarithms of words' probabilities."""

import math

from flint import fmpq, fmpq_poly

from hmmsym.algebra import taylor
from hmmsym.analyticity.proofs.problem import roots
from hmmsym.model.quantity import Quantity
from hmmsym.runtime import limits


def nearest_zero(quantity: Quantity, variable: str, n: int) -> float:
    """The nearest pole of a word of n − 1 or n symbols, or zero of it under Q, other than 0.

    The variable must be the only parameter.
    """
    polynomials: set[tuple[fmpq, ...]] = set()
    for _, p, q in quantity:
        limits.ZERO_SEARCH.check(p.alphabet_size ** min(n, 64))
        words = [(p.initial, q.initial)]
        for length in range(1, n + 1):
            longer = (
                (a @ p_step, b @ q_step) for a, b in words for p_step, q_step in zip(p.G, q.G)
            )
            words = [(a, b) for a, b in longer if a.sum()]
            for a, b in words if length >= n - 1 else ():
                _, poles = taylor.sides(a.sum(), variable)
                for terms in (poles, *taylor.sides(b.sum(), variable)):
                    polynomials.add(tuple(c for c in terms if isinstance(c, fmpq)))
    zeros = (root for terms in polynomials for root in roots(fmpq_poly(list(terms))))
    return min((float(abs(root)) for root in zeros if not root.is_zero()), default=math.inf)
