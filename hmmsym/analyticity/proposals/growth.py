"""The radius of convergence, judged by how fast the coefficients grow."""

import math
from collections.abc import Sequence

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array

_FEWEST = 4  # coefficients that are certainly not 0, in the later half
_LONG = 24


def _sizes(coefficients: Sequence[arb], first: int) -> tuple[Array, Array]:
    """k and log|c_k| from `first` on, wherever c_k is known to a digit."""
    kept = [k for k in range(first, len(coefficients)) if coefficients[k].rel_accuracy_bits() > 3]
    kept = [k for k in kept if not coefficients[k].is_zero()]
    return np.array(kept), np.array([float(abs(coefficients[k]).log()) for k in kept])


def _slope(coefficients: Sequence[arb]) -> float | None:
    """The slope of a line laid over log|c_k| in the later half, which a small c_k cannot move."""
    orders, sizes = _sizes(coefficients, max(1, len(coefficients) // 2 - 1))
    if len(orders) < _FEWEST:
        return None
    early = orders <= orders.mean()
    slopes = (sizes[~early, None] - sizes[early]) / (orders[~early, None] - orders[early])
    return float(slopes.min(axis=1).max())


def root_test(coefficients: Sequence[arb]) -> float | None:
    """The radius that the coefficients suggest, or None if too few are known not to be 0.

    The weakest singularities show last, so the growth steepens, and the estimate is usually too
    large. For a long series, the steepening since half its order is taken to happen once more.
    """
    late, early = _slope(coefficients), _slope(coefficients[: len(coefficients) // 2 + 1])
    if late is None:
        return None
    if early is not None and early < late and len(coefficients) > _LONG:
        late += late - early
    return math.exp(-late)


def fitted(coefficients: Sequence[arb], first: int) -> float:
    """R in log|c_k| = −k·log R − a·k^(1/3) + b·log k + c, fitted from order `first` on.

    That is the growth if real singularities gather at R like 1/n², with geometric weights.
    """
    k, sizes = _sizes(coefficients, first)
    columns = np.column_stack([k, np.cbrt(k), np.log(k), np.ones(len(k))])
    return math.exp(-np.linalg.lstsq(columns, sizes)[0][0])
