"""Arb's working precision, which is global to the process, and so is set only here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from flint import ctx
from threadpoolctl import ThreadpoolController

_pools = ThreadpoolController()
# Threads take turns, and lose little: FLINT holds the interpreter's lock anyway.
_turn = threading.RLock()


@contextmanager
def working_bits(bits: int, terms: int = 0) -> Iterator[None]:
    """Set the precision, and the length of Arb's series. The caller's settings come back after."""
    with _turn:
        saved = ctx.prec, ctx.cap
        try:
            ctx.prec, ctx.cap = bits, terms or ctx.cap
            with np.errstate(all="ignore"):  # balls carry their own overflows
                yield
        finally:
            ctx.prec, ctx.cap = saved


@cache
def _keep_freed_memory() -> None:
    """Free one large block, once, so that glibc stops handing freed memory back to the system.

    The engines make and drop mid-sized arrays all the time, and run three times slower without
    this.
    """
    np.empty(24_000_000, dtype=np.uint8)


@contextmanager
def working_precision(digits: float, terms: int = 0) -> Iterator[int]:
    """Work to so many decimal digits, with guard bits, inside the block. It yields the bits.

    BLAS gets one thread. More gain little on these matrices, stall on a busy machine, and change
    the rounding.
    """
    _keep_freed_memory()
    bits = int(3.33 * max(digits, 8)) + 64
    with working_bits(bits, terms), _pools.limit(limits=1, user_api="blas"):
        yield bits
