"""From the text of a claim, with its definitions, to one expression.

A claim is an expression that definitions may follow, as in "h(q)/Z where Z = 1 + q". It may also be
the text that a series prints: a line for each coefficient, and a line for each definition.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flint import fmpq

from hmmsym.algebra import syntax
from hmmsym.algebra.syntax import Operation, Syntax
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import either

STEP = "_step_"  # the name for what coefficient k is multiplied by, to the power k
_LEFT = r"[^\W\d]\w*(?:\(\s*\w+\s*\))?"  # a name, or a function of one
_BEFORE_DEFINITION = re.compile(rf"(?:[,;\n]|\bwhere\b|\band\b)[\s,;]*(?:where\s+)?(?={_LEFT}\s*=)")
_COEFFICIENT = re.compile(r"\s*\S+\^\((\d+)\)\s*[=≈]([^≈]*)")
_SENTENCE = re.compile(
    r"(?=[^\W\d]).*?[a-z]+[,:]? [a-z]+[,:]? [a-z]+", re.IGNORECASE
)  # three words
_WHOLE = re.compile(r"\A\s*\w+\s*[=≈]")  # as in H = …
_NUMBER = re.compile(rf"(?<![\w.])({syntax.NUMBER})(?:\s*(?:±|\+/-)\s*({syntax.NUMBER}))?")


class Definition(NamedTuple):
    """What a name stands for; or with an `argument`, what a function does with that name."""

    body: Syntax
    argument: str | None = None


class RoundedNumber(NamedTuple):
    """A typed decimal, and how far from it the number that it stands for may be."""

    value: fmpq
    radius: fmpq


@dataclass(frozen=True)
class Statement:
    """An expression and its definitions. Decimal k of the `rounded` ones has a name of its own."""

    expression: Syntax
    definitions: Mapping[str, Definition]
    rounded: Sequence[RoundedNumber] = ()

    def tree(self, shifts: Mapping[int, fmpq] | None = None) -> Syntax:
        """The expression with each definition written in, and decimals moved by their `shifts`."""
        numbers = {
            _decimal_name(k): Definition(number.value + (shifts or {}).get(k, 0))
            for k, number in enumerate(self.rounded)
        }
        return _inlined(self.expression, {**self.definitions, **numbers}, ())

    def with_definitions(self, more: Mapping[str, Definition]) -> "Statement":
        """The statement with further definitions, for names that it does not define itself."""
        return replace(self, definitions={**more, **self.definitions})


def names(tree: Syntax) -> set[str]:
    """The names that an expression holds, other than those of functions."""
    if isinstance(tree, Operation) and tree.name != "CRootOf()":  # whose name is bound
        return set().union(*map(names, tree.operands))
    return {tree} if isinstance(tree, str) else set()


def _decimal_name(k: int) -> str:
    return f"_decimal_{k}_"


def _replaced(tree: Syntax, name: str, new: Syntax) -> Syntax:
    if isinstance(tree, Operation):
        return Operation(tree.name, tuple(_replaced(part, name, new) for part in tree.operands))
    return new if isinstance(tree, str) and tree == name else tree


def _inlined(
    tree: Syntax, definitions: Mapping[str, Definition], inside: tuple[str, ...]
) -> Syntax:
    """The tree with definitions written in. `inside` has those that are being written in now."""
    if isinstance(tree, fmpq) or getattr(tree, "name", "") == "CRootOf()":
        return tree
    key, parts = (tree, ()) if isinstance(tree, str) else (tree.name, tree.operands)
    operands = tuple(_inlined(part, definitions, inside) for part in parts)
    if key not in definitions:
        return Operation(key, operands) if operands else key
    if key in inside:
        raise InputError(f"{key} is defined in terms of itself")
    body, argument = definitions[key]
    if argument is None:
        return _inlined(body, definitions, (*inside, key))
    if len(operands) != 1:
        raise InputError(f"{key} takes one argument")
    held = f"#{key}"  # keeps the argument apart from any definition of the same name
    body = _inlined(_replaced(body, argument, held), definitions, (*inside, key))
    return _replaced(body, held, operands[0])


def binary_entropy(bits: bool) -> dict[str, Definition]:
    """The definition of h(x) that a claim has unless it gives its own."""
    log = "log2" if bits else "log"
    return {"h()": Definition(syntax.parse(f"-x*{log}(x) - (1 - x)*{log}(1 - x)"), "x")}


def _printed_statements(text: str) -> list[str]:
    """The coefficients and definitions of a printed series, each joined into one line.

    Sentences are left out. Any other line continues the statement above it, so that no mathematics
    is passed over.
    """
    statements: list[str] = []
    for line in filter(None, (re.sub(r"^\s*where\b", "", x).strip() for x in text.splitlines())):
        if _COEFFICIENT.match(line) or re.match(rf"{_LEFT}\s*=", line):
            statements.append(line)
        elif not _SENTENCE.match(line):
            if not statements or re.search(r"\b[Oo](_ray)?\(", line):
                raise InputError(
                    f"'{line}' is neither a coefficient nor a definition. To give a remainder, "
                    "write the series as one expression"
                )
            statements[-1] += f" {line}"
    return statements


def _expression_and_definitions(text: str) -> list[str]:
    """The text of the expression, and then of each definition.

    Of a printed series, the sentences are left out, and so are decimals beside exact values.
    """
    if any(map(_COEFFICIENT.match, text.splitlines())):
        lines = _printed_statements(text)
        printed = [found for found in map(_COEFFICIENT.match, lines) if found]
        exact = {found[1] for found in printed if "≈" not in found[0]}
        printed = [found for found in printed if "≈" not in found[0] or found[1] not in exact]
        if len({int(found[1]) for found in printed}) < len(printed):
            raise InputError("a coefficient is given twice")
        series = " + ".join(f"({found[2]})*{STEP}**{found[1]}" for found in printed)
        text = "\n".join([series, *(line for line in lines if not _COEFFICIENT.match(line))])
    parts = _BEFORE_DEFINITION.split(_WHOLE.sub("", text))
    return [re.sub(r"\bwhere$", "", part.strip()).strip().rstrip(",;") for part in parts]


def read(text: str, rounded: bool, point: fmpq) -> Statement:
    """A claim's text, parsed.

    If it is `rounded`, a decimal stands for any number within half a unit of its last place, or
    within the error after its ±. One that equals the `point` of expansion is that point.
    """
    numbers: list[RoundedNumber] = []

    def named(found: re.Match[str]) -> str:
        (value, places), error = syntax.decimal(found[1]), found[2]
        if error and not rounded:
            option = either(python="`rounded=True`", command="--rounded")
            raise InputError(f"a number with an error needs {option}")
        if not error and (not rounded or found[1].isdigit() or (point and value == abs(point))):
            return found[0]
        radius = syntax.decimal(error)[0] if error else fmpq(1, 10) ** places / 2
        numbers.append(RoundedNumber(value, radius))
        return _decimal_name(len(numbers) - 1)

    expression, *lines = (_NUMBER.sub(named, part) for part in _expression_and_definitions(text))
    definitions = {}
    for line in lines:
        left, _, right = line.partition("=")
        name, _, argument = (part.strip() for part in left.strip().rstrip(")").partition("("))
        if (key := f"{name}()" if argument else name) in definitions:
            raise InputError(f"{key} is defined twice")
        definitions[key] = Definition(syntax.parse(right), argument or None)
    return Statement(syntax.parse(expression), definitions, numbers)
