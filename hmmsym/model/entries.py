"""From a number, a text or a SymPy expression that a user gives to an exact scalar."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from flint import fmpq, fmpz

from hmmsym.algebra import functions, syntax
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import RationalFunction, Scalar, parameter
from hmmsym.runtime.errors import HmmsymError, InputError


class SympyExpression(Protocol):
    @property
    def free_symbols(self) -> object: ...


EntryLike: TypeAlias = float | str | Fraction | Decimal | np.number | Scalar | SympyExpression
"""A number, arithmetic as text such as "1 - p", or a SymPy expression."""

ParameterValues: TypeAlias = Mapping[
    Any, object
]  # entries, keyed by names or by untyped SymPy symbols
Symbols: TypeAlias = dict[str, Any]  # the caller's own SymPy symbols, by name

_BLANKS = {"", "-", "—", "?", ".", "#n/a", "<na>"}  # these can be nothing but a missing value
_DOUBTFUL = {"na", "n/a", "null", "none", "missing"}  # these are arithmetic too
_NOT_FINITE = {"nan", "inf", "infinity"}
_SYMPY_CONSTANTS = {"Pi": "acos(-1)", "Exp1": "exp(1)", "GoldenRatio": "(1 + sqrt(5))/2"}
_FLOAT_DIGITS = 17  # no double needs more significant digits
MISSING = "it is a missing value. Every entry is needed: write 0 for a chance of 0"


class Entry(NamedTuple):
    """An exact value, with what the user's spelling of it tells."""

    value: Scalar
    places: int | None = None  # after the decimal point; None for a fraction or an expression
    expression: str = ""  # the text, if it was typed and is not a decimal

    @property
    def looks_missing(self) -> bool:
        """Whether it is a word such as NA, which could also be arithmetic in parameters."""
        return self.expression.lower() in _DOUBTFUL


Row: TypeAlias = Sequence[Entry]


class FloatRow(Sequence[Entry]):
    """A row of finite floats, which are made into entries only if someone looks at them singly.

    Its sum, and the row over its sum, need only the `numerators`: each float's shortest decimal,
    as a whole multiple of 10^−places. That is several times quicker than adding fractions.
    """

    def __init__(self, floats: Array) -> None:
        self.floats = floats
        smallest = np.abs(floats).min(initial=1, where=floats != 0)
        self.places = _FLOAT_DIGITS - math.floor(math.log10(smallest))

    def __len__(self) -> int:
        return len(self.floats)

    def __getitem__(self, index: Any) -> Any:
        return _from_text(str(self.floats[index]))

    @cached_property
    def numerators(self) -> list[int]:
        # `tolist` is quick, but would turn float32 into doubles, with other shortest decimals.
        floats = self.floats.tolist() if self.floats.dtype == float else self.floats
        shift, exactly = Decimal(self.places), Context(MAX_PREC)
        return [int(exactly.scaleb(Decimal(str(value)), shift)) for value in floats]


def joined(rows: Sequence[Row]) -> Row:
    """The rows end to end. Floats of one type stay a `FloatRow`, with their shortest decimals."""
    floats = [row.floats for row in rows if isinstance(row, FloatRow)]
    if len(floats) == len(rows) and len({part.dtype for part in floats}) == 1:
        return FloatRow(np.concatenate(floats))
    return [entry for row in rows for entry in row]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefix errors with where they arose."""
    try:
        yield
    except HmmsymError as error:
        if place:
            error.args = (f"{place}: {error}",)
        raise


def adopt(symbols: Symbols, more: Symbols) -> None:
    """Add SymPy symbols to a table of them, which can hold only one of each name."""
    for name, symbol in more.items():
        if symbols.setdefault(name, symbol) != symbol:
            raise InputError(
                f"two different SymPy symbols are named {name}: give them the same assumptions"
            )


def sympy_syntax(expression: Any, symbols: Symbols) -> syntax.Syntax:
    """A SymPy expression as the tree that its text would give."""
    if expression.is_Symbol:
        adopt(symbols, {expression.name: expression})
        return str(expression.name)
    if expression.is_Rational:
        return fmpq(expression.p, expression.q)
    if expression.is_Float:
        return syntax.decimal(str(expression))[0]
    if expression.is_Order:
        return syntax.Operation("O()", (sympy_syntax(expression.expr, symbols),))
    if (kind := type(expression).__name__) in _SYMPY_CONSTANTS:
        return syntax.parse(_SYMPY_CONSTANTS[kind])
    if kind == "ComplexRootOf":
        operands = sympy_syntax(expression.expr, {}), fmpq(expression.index)
        return syntax.Operation("CRootOf()", operands)
    if not expression.args:
        raise InputError(f"{expression} is not a real number that an entry can hold")
    name = {"Add": "+", "Mul": "*", "Pow": "**"}.get(kind, f"{kind}()")
    return syntax.Operation(name, tuple(sympy_syntax(a, symbols) for a in expression.args))


def is_sympy(value: object) -> bool:
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Expr)


def _value(tree: syntax.Syntax) -> Scalar:
    try:
        return functions.tidied(syntax.value(tree))
    except ZeroDivisionError:
        raise InputError("division by zero") from None


def _from_text(text: str) -> Entry:
    if syntax.DECIMAL.fullmatch(text):
        return Entry(*syntax.decimal(text))
    if text.lower() in _BLANKS:
        raise InputError(MISSING)
    if text.lower().lstrip("+-") in _NOT_FINITE:
        raise InputError(f"{text} is not a finite number: a value is missing, or overflowed")
    return Entry(_value(syntax.parse(text)), expression=text)


def _from_sympy(expression: Any, symbols: Symbols) -> Entry:
    if expression.is_Float:
        return _from_text(str(expression))
    return Entry(_value(sympy_syntax(expression, symbols)))


def entry(value: object, symbols: Symbols) -> Entry:
    """A number, a text or a SymPy expression, exactly. A float means its shortest decimal."""
    if isinstance(value, fmpq | RationalFunction):
        return Entry(functions.tidied(value))
    if isinstance(value, float | np.floating | Decimal):
        return _from_text(str(value))
    if isinstance(value, str):
        return _from_text(syntax.plain(value))
    if isinstance(value, numbers.Rational | fmpz) and not isinstance(value, bool):
        number = fmpq(int(value.numerator), int(value.denominator))
        return Entry(number, 0 if number.q == 1 else None)
    if is_sympy(value):
        return _from_sympy(value, symbols)
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        raise InputError(MISSING)
    raise InputError(f"expected a number or an expression, not {type(value).__name__}")


def scalar(value: object, what: str, symbols: Symbols | None = None) -> Scalar:
    """The exact value of something that is no part of a table. Errors call it `what`."""
    with located(what):
        if value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS):
            raise InputError(f"expected a number or an expression, not {value!r}")
        return entry(value, {} if symbols is None else symbols).value


def settings(values: ParameterValues, symbols: Symbols) -> dict[str, Scalar]:
    """The exact values for parameters, by name. They may be keyed by SymPy symbols."""
    return {
        str(name): scalar(value, f"the value of {name}", symbols) for name, value in values.items()
    }


def argument(value: object, name: str, symbols: Symbols) -> Scalar:
    """A family's argument or, if it was left out, a parameter of the same name."""
    return parameter(name) if value is None else scalar(value, name, symbols)
