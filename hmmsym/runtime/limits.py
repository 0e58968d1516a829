"""Stated limits on size and work. Each cost is estimated, and refused, before the work starts."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from hmmsym.runtime.errors import InputError, LimitError
from hmmsym.runtime.wording import either, option

_lifted: ContextVar[bool] = ContextVar("lifted", default=False)


@dataclass(frozen=True)
class Limit:
    """The most that a request may need of something, and what to do instead."""

    unit: str
    most: float
    advice: str = ""
    in_command: str = ""  # the advice in the command's words, if they differ

    @property
    def ceiling(self) -> float:
        return math.inf if lifted() else self.most

    def check(self, amount: float) -> None:
        if amount <= self.ceiling:
            return
        advice = either(python=self.advice, command=self.in_command or self.advice)
        lift = either(python="`with hmmsym.unlimited():`", command="--no-limits")
        problem = f"past the limit of {_shown(self.most)} {self.unit} (needed: {_shown(amount)})."
        sentences = problem, advice, f"{lift} lifts the limit."
        raise LimitError(" ".join(filter(None, sentences)))


def _shown(amount: float) -> str:
    """Rounded up, so that what is past a limit never looks equal to it."""
    if amount > 1e300:
        return "over 1e+300"
    if amount < 1e12:
        return f"{math.ceil(amount):,}"
    unit = 10.0 ** (math.floor(math.log10(amount)) - 2)
    return f"{math.ceil(amount / unit) * unit:.3g}"


FILE_BYTES = Limit("bytes in a file", 1e8)
ENTRIES = Limit("entries in a model", 5e6)
EXPRESSION_LENGTH = Limit("characters in an expression", 1e6)
EXPRESSION_BITS = Limit("bits in the value of an expression", 1e7)
EXPONENT = Limit("in an exponent", 1e4)
ORDER = Limit("orders in a series", 1e3)
DIGITS = Limit("digits", 1e4)
WORD_LENGTH = Limit("symbols in a word", 1e4)
EXACT_WORDS = Limit(
    "words to enumerate exactly",
    7e4,
    "`conditional_values` gives decimals, and the rates and series take polynomial time.",
    "`rate`, `series` and `series --n` take polynomial time, and `plot convergence` draws D_N.",
)
FLOAT_WORDS = Limit("words to enumerate in floating point", 7e7, "Lower `n`.", "Lower --n.")
_LOWER_ORDER = "Lower `order`, or give parameters values.", "Lower --order, or --set parameters."
SERIES_WORK = Limit("steps of series work", 5e9, *_LOWER_ORDER)
SERIES_BYTES = Limit("bytes of series tables", 3e9, *_LOWER_ORDER)
SERIES_TERMS = Limit("terms in a symbolic coefficient", 3e5, *_LOWER_ORDER)
SKELETON = Limit("nodes in the skeleton of a series", 2e5, "Lower `order`.", "Lower --order.")
SAME_ORDER_MOMENTS = Limit("moments of one degree that feed one another", 3e3, *_LOWER_ORDER)
WINDOW_ENTRIES = Limit("entries in the arrays of a window", 6e7, *_LOWER_ORDER)
WINDOW_WORK = Limit("operations on the windows of a series", 1e8, *_LOWER_ORDER)
CAPACITY_CONTEXTS = Limit(
    "words as long as the memory of a capacity's constraint and channel",
    500,
    "Shorten the longest forbidden word.",
)
EXACT_CAPACITY_WORK = Limit(
    "operations in the exact series of a capacity",
    1e8,
    "Decimals cost far less: give `digits`, or lower `order`.",
    "Decimals cost far less: give --digits, or lower --order.",
)
FORMULA_ORDER = Limit("orders in a closed form", 7, "A series of given models reaches far higher.")
SUPPORTS = Limit("sets of states in the search for an impossible word", 2e5)
RADIUS_WORK = Limit(
    "products of balls in the proof of a radius", 3e7, "Use fewer states or symbols."
)
ZERO_SEARCH = Limit("words in the search for a zero of a probability", 1024)
RATE_SECONDS = Limit("seconds of estimated work on one rate", 400)
MOMENT_ROWS = Limit("rows in a moment matrix", 3e3, "Lower the power.")
MOMENT_BITS = Limit(
    "bit operations in an exact moment",
    1e12,
    "`moment_growth` gives its growth rate.",
    "Without --n, `moments` gives its growth rate.",
)


def lifted() -> bool:
    return _lifted.get()


@contextmanager
def unlimited() -> Iterator[None]:
    """Lift every limit on size and work inside the block, in joblib's workers too.

    Examples
    --------
    >>> with hs.unlimited():
    ...     hs.iid(["1e-10001", "1 - 1e-10001"]).states
    1
    """
    token = _lifted.set(True)
    try:
        yield
    finally:
        _lifted.reset(token)


def power(base: float, exponent: float) -> float:
    """base**exponent as a cost: infinite where a float would overflow."""
    if base > 1 and exponent > 700 / math.log(base):
        return math.inf
    return math.pow(base, min(exponent, 1e300))


def whole(name: str, value: object, least: int, limit: Limit | None = None) -> int:
    """Check that an argument is a whole number, from `least` up to its limit."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise InputError(f"{option(name)} must be a whole number, at least {least}, not {value!r}")
    number: int = value.__index__()
    if limit:
        limit.check(number)
    return number
