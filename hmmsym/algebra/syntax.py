"""Reading arithmetic from text. Nothing is ever run: the grammar is all that there is.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom [("**" | "^") signed]
atom    = number | name | "Symbol('" name "')" | "(" sum ")"
        | name "(" list ")" | name "[" list "]" | "sum_{" list "}" product
list    = sum {"," sum}

As in print, a sum over indices reaches to the end of its product.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from flint import fmpq, fmpz

from hmmsym.algebra import functions, reals
from hmmsym.algebra.rational import Scalar, all_names, names_of, parameter, size, split
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError, LimitError

DEPTH = 100
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(rf"Symbol\('(?:[^'\\#]|\\\\)+'\)|sum_\{{|{NUMBER}|{_NAME}|\*\*|\S")
_TYPESET = str.maketrans("−–×·⋅", "--***")
DECIMAL = re.compile(rf"[+-]?{NUMBER}")


@dataclass(frozen=True)
class Operation:
    """`+`, `*`, `**`, `neg` or `inv` on operands; or `f()`, a call of the function f.

    Square brackets make a call too, and a sum over indices is `Sum()` of its body and then them.
    """

    name: str
    operands: tuple[Syntax, ...]


Syntax = fmpq | str | Operation
Evaluated = TypeVar("Evaluated")


def plain(text: str) -> str:
    """Text without typeset signs or outer spaces."""
    return text.translate(_TYPESET).strip()


def decimal(text: str) -> tuple[fmpq, int]:
    """The exact value of a decimal, and its finest typed place."""
    mantissa, _, exponent = text.lower().lstrip("+").partition("e")
    whole, _, fraction = mantissa.partition(".")
    shift = float(exponent or 0)
    limits.EXPONENT.check(abs(shift))
    places = len(fraction) - int(shift)
    digits, scale = fmpz(whole + fraction), fmpz(10) ** abs(places)
    return (fmpq(digits, scale) if places > 0 else fmpq(digits * scale)), places


class _Descent:
    """Recursive descent, with a method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(plain(text)))]

    def take(self, *options: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in options else ""

    def expect(self, token: str) -> None:
        found = self.tokens.pop()
        if found == token:
            return
        if found == ",":
            raise InputError("a comma is not a decimal point here: write 0.7, not 0,7")
        if found == "(" or found[:1].isalnum():
            raise InputError(f"an operator is missing before {found[:20]!r}: write 2*p, not 2p")
        raise InputError(f"unexpected {found!r}" if found else "a bracket is not closed")

    def sum(self, depth: int) -> Syntax:
        terms = [self.product(depth)]
        while sign := self.take("+", "-"):
            term = self.product(depth)
            terms.append(term if sign == "+" else Operation("neg", (term,)))
        return terms[0] if len(terms) == 1 else Operation("+", tuple(terms))

    def product(self, depth: int) -> Syntax:
        factors = [self.signed(depth)]
        while operator := self.take("*", "/"):
            factor = self.signed(depth)
            factors.append(factor if operator == "*" else Operation("inv", (factor,)))
        return factors[0] if len(factors) == 1 else Operation("*", tuple(factors))

    def signed(self, depth: int) -> Syntax:
        if depth > DEPTH:
            raise LimitError(
                f"past the limit of {DEPTH} levels of nesting. Write the expression flatter."
            )
        if sign := self.take("+", "-"):
            operand = self.signed(depth + 1)
            return operand if sign == "+" else Operation("neg", (operand,))
        base = self.atom(depth + 1)
        return Operation("**", (base, self.signed(depth + 1))) if self.take("**", "^") else base

    def atom(self, depth: int) -> Syntax:
        token = self.tokens.pop()
        if token == "(":
            inner = self.sum(depth)
            self.expect(")")
            return inner
        if DECIMAL.fullmatch(token):
            return decimal(token)[0]
        if token.startswith("Symbol('"):
            return token[8:-2].replace("\\\\", "\\")
        if token == "sum_{":
            indices = self.list(depth, "}")
            return Operation("Sum()", (self.product(depth), *indices))
        if not token.isidentifier():
            raise InputError(
                f"unexpected {token[:20]!r}" if token else "the expression is incomplete"
            )
        if bracket := self.take("(", "["):
            return Operation(f"{token}()", self.list(depth, ")" if bracket == "(" else "]"))
        return token

    def list(self, depth: int, closing: str) -> tuple[Syntax, ...]:
        items = [self.sum(depth)]
        while self.take(","):
            items.append(self.sum(depth))
        self.expect(closing)
        return tuple(items)


def parse(text: str) -> Syntax:
    """The tree of a text. Raises InputError unless the grammar covers all of it."""
    limits.EXPRESSION_LENGTH.check(len(text))
    parser = _Descent(text)
    tree = parser.sum(0)
    parser.expect("")
    return tree


_MERGING = 100  # products of two terms that are taken to merge into one, at most


def _afford(terms: float, degree: int, bits: float, variables: int) -> None:
    """Raise LimitError if a polynomial of about this size is past the limits."""
    limits.EXPONENT.check(degree)
    limits.EXPRESSION_BITS.check(min(terms, math.comb(degree + variables, degree)) * (bits + 64))


def _combined(name: str, a: Scalar, b: Scalar) -> Scalar:
    """A sum or a product, refused before it is computed if it would be too large."""
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        limits.EXPRESSION_BITS.check(a.height_bits() + b.height_bits())
    elif name == "*" or a.q != 1 or b.q != 1:
        (m, d, x), (n, e, y) = size(a), size(b)
        _afford(m * n / min(m, n, _MERGING), d + e, x + y, len(all_names([a, b])))
    return a + b if name == "+" else a * b


def raised(base: Scalar, exponent: Scalar) -> Scalar:
    """A power, refused before it is computed if it would be too large."""
    if not isinstance(exponent, fmpq):
        if (name := functions.alone(base)) and name.function == "exp":
            return functions.call("exp", exponent * name.argument)
        return functions.call("exp", exponent * functions.call("log", base))
    if exponent.q != 1:
        base = functions.root(base, int(exponent.q))
    n = abs(int(exponent.p))
    limits.EXPONENT.check(n)
    terms, degree, bits = size(base)
    _afford(
        math.comb(terms + n - 1, n), degree * n, (bits + math.log2(terms)) * n, len(names_of(base))
    )
    return base ** int(exponent.p)


def _root_of(polynomial: Scalar, index: Scalar) -> Scalar:
    names = names_of(polynomial)
    is_plain = len(names) == 1 and not reals.hidden(names) and not names_of(split(polynomial)[1])
    if not is_plain or not isinstance(index, fmpq) or index.q != 1:
        raise InputError("CRootOf takes a polynomial in one name, and the number of a real root")
    return functions.root_of(reals.univariate(polynomial, names[0]), int(index.p))


def called(call: Operation) -> Scalar:
    """The exact value of a root or of one of the usual functions."""
    match call.name.removesuffix("()"), call.operands:
        case "sqrt", (argument,):
            return functions.root(value(argument), 2)
        case "CRootOf", (polynomial, index):
            return _root_of(value(polynomial), value(index))
        case name, (argument,) if name in functions.DERIVATIVES:
            return functions.call(name, value(argument))
    raise InputError(
        f"{call.name} is not allowed. The functions of one argument are sqrt, "
        f"{', '.join(functions.DERIVATIVES)}. For a product, write the *"
    )


def value(tree: Syntax, function: Callable[[Operation], Scalar] = called) -> Scalar:
    """The exact value of a tree, whose names are parameters. `function` gives that of each call."""

    def meaning(part: str | Operation) -> Scalar:
        return parameter(part) if isinstance(part, str) else function(part)

    return evaluated(tree, meaning, operator.call)


def evaluated(
    tree: Syntax, meaning: Callable[[str | Operation], Evaluated], apply: Callable[..., Evaluated]
) -> Evaluated:
    """The value of a tree, in scalars or in whatever holds them, such as arrays.

    `meaning` gives the values of names and calls. `apply(operation, *operands)` does an operation
    of exact scalars on such values.
    """
    if isinstance(tree, fmpq):
        return apply(fmpq, tree)
    if isinstance(tree, str) or tree.name.endswith("()"):
        return meaning(tree)
    operands = [evaluated(operand, meaning, apply) for operand in tree.operands]
    try:
        match tree.name:
            case "neg":
                return apply(operator.neg, *operands)
            case "inv":
                return apply(operator.pow, *operands, -1)
            case "**":
                return apply(raised, *operands)
    except ZeroDivisionError:
        raise InputError("division by zero") from None
    combine = partial(_combined, tree.name)
    while len(operands) > 1:  # in pairs, so that a long sum costs n log n
        paired = [apply(combine, a, b) for a, b in zip(operands[::2], operands[1::2])]
        operands = paired + operands[2 * len(paired) :]
    return operands[0]
