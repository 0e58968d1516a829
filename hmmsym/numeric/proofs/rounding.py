"""Arrays of doubles with proved errors, using only + − × ÷ from the hardware.

IEEE 754 bounds the relative error of each by u = 2^−53, unless it underflows. A sum of products of
nonnegative numbers never cancels, so each operation on the way adds at most u to its relative
error, in whatever order a library takes them. The bounds here count those operations.
"""

from functools import cache
from itertools import count

import numpy as np
from flint import arb, ctx, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.precision import working_bits
from hmmsym.model.process import Process

UNIT = 2.0**-53
TINY = 2.0**-1000
LOG_ERROR = 8 * UNIT  # |log(x) − the true logarithm| ≤ LOG_ERROR·(1 + |log(x)|)

_CELL_BITS = 8
_SHIFT = 52 - _CELL_BITS


def relative(operations: float) -> float:
    """A bound on the relative error after so many roundings, if they are fewer than 10^13."""
    return 1.01 * operations * UNIT


@cache
def _log_table() -> Array:
    """The logarithm of the middle of each cell: the doubles with one exponent and first bits."""
    cells = 1 << _CELL_BITS
    with working_bits(100):
        within = [float(arb(1 + fmpq(2 * k + 1, 2 * cells)).log()) for k in range(cells)]
        octaves = [float(arb.const_log2() * (exponent - 1023)) for exponent in range(2048)]
    return np.add.outer(octaves, within).ravel()


def log(values: Array) -> Array:
    """The logarithms of doubles between TINY and 1/TINY, to within LOG_ERROR.

    With c the middle of x's cell, t = (x − c)/(x + c) is at most 2^−10, and
    log x = log c + 2t + 2t³/3 + R, where |R| < 3.3u. The table and the last sum err by at most
    u·(2.2 + 3|log x|), and the small terms by less than u/50.
    """
    cells = values.view(np.int64) >> _SHIFT
    centres = cells << _SHIFT
    centres |= 1 << (_SHIFT - 1)
    middle = centres.view(np.float64)
    t = values - middle
    middle += values
    t /= middle
    result = t * t
    result *= 2 / 3
    result += 2
    result *= t
    result += _log_table().take(cells, mode="clip")
    return np.asarray(result)


def exp(exponents: Array) -> tuple[Array, float]:
    """Exponentials of numbers between −690 and 690, and a bound on the error of their logarithms.

    The library's values are not trusted: `log` measures them.
    """
    values = np.exp(exponents)
    logs = log(values)
    error = abs(logs - exponents).max(initial=0) + LOG_ERROR * (1 + abs(logs).max(initial=0))
    return values, float(error) * (1 + relative(4))


def stationary_law(p: Process) -> Array:
    """P's long-run law, as balls that are accurate to the working precision.

    The radii of the elimination can grow exponentially with the number of states, so more bits are
    added until they are small. A weight's double is then as good as a rounded entry's.
    """
    wanted = ctx.prec
    for doublings in count():
        with working_bits(wanted + (32 << doublings)):
            law = p.long_run_in(balls.precise)
        if all(weight.rel_accuracy_bits() >= wanted for weight in law):
            break
    return law


def total(values: Array) -> arb:
    """A ball that holds the sum. Halves are added, so a term is rounded only log2(n) times."""
    values, size, rounds = values.ravel(), float(abs(values).sum()), 0
    while len(values) > 1:
        half = len(values) // 2
        values = np.concatenate([values[:half] + values[half : 2 * half], values[2 * half :]])
        rounds += 1
    return arb(float(values.sum()), arb(size) * (1.01 * relative(rounds)))
