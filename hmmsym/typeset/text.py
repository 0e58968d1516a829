"""Trees as plain text, in SymPy's syntax."""

import builtins
import keyword
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache

from flint import fmpz

from hmmsym.typeset import tree as t

_LONG = 60  # digits of an integer that a terminal shows whole
_USUAL_NAMES = frozenset([*"abcdefghijklmnopqrstuvwxyz", "epsilon", "eps", "delta", "theta"])
_COMPOUND = t.Sum, t.Product, t.Fraction, t.Negative


def _write(
    tree: t.Tree, leaf: Callable[[fmpz | str], str], sizes: Mapping[str, str] | None = None
) -> str:
    """The tree as text, in which `leaf` spells each number and name.

    With `sizes`, the numbers of values of the indices, sums are written as SymPy reads them.
    """

    def inner(part: t.Tree, *bracketed: type) -> str:
        if isinstance(part, fmpz | str):
            return leaf(part)
        written = _write(part, leaf, sizes)
        return f"({written})" if isinstance(part, bracketed) else written

    match tree:
        case t.Power(base, exponent):
            raised = exponent if isinstance(exponent, int) else inner(exponent, *_COMPOUND)
            return f"{inner(base, *_COMPOUND, t.Power)}**{raised}"
        case t.Negative(operand):
            return "-" + inner(operand, t.Sum, t.Negative)
        case t.Sum(terms):
            first, *rest = map(inner, terms)
            return first + "".join(f" - {w[1:]}" if w[0] == "-" else f" + {w}" for w in rest)
        case t.Product(factors):
            return "*".join([inner(factor, t.Sum, t.Negative) for factor in factors])
        case t.Fraction(top, bottom):
            return f"{inner(top, t.Sum)}/{inner(bottom, *_COMPOUND)}"
        case t.Call(function, argument):
            return f"{function}({inner(argument)})"
        case t.Indexed(name, indices) if sizes:
            return f"IndexedBase('{name}')[{', '.join(indices)}]"
        case t.Summation(indices, body) if sizes:
            return f"Sum({inner(body)}, {', '.join(f'({i}, 0, {sizes[i]} - 1)' for i in indices)})"
        case t.Indexed(name, indices):
            return f"{name}[{','.join(indices)}]"
        case t.Summation(indices, body):
            return f"sum_{{{','.join(indices)}}} {inner(body, t.Sum, t.Negative)}"
        case t.Mean(body):
            return f"E[{inner(body)}]"
        case t.Relation(sign, members):
            return (", " if sign == "," else f" {sign} ").join(map(inner, members))
        case t.Measured(value, error):
            return f"{value} ± {error}" if error else value
        case t.Literal(text):
            return text
    return leaf(tree)


def source(tree: t.Tree) -> str:
    """The whole tree, as model files and claims spell it."""

    def spelled(leaf: fmpz | str) -> str:
        return str(leaf) if isinstance(leaf, fmpz) or leaf.isidentifier() else f"Symbol({leaf!r})"

    return _write(tree, spelled)


@cache
def _symbol(name: str) -> str:
    if name in _USUAL_NAMES:  # known to be free, without the wait for SymPy
        return name
    import sympy

    taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
    plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
    return name if plain and not taken else f"Symbol({name!r})"


def sympy_source(tree: t.Tree, sizes: Mapping[str, str] | None = None) -> str:
    """The whole tree, so that `sympify` reads it back: E and lambda are spelled as symbols."""
    return _write(tree, lambda leaf: _symbol(leaf) if isinstance(leaf, str) else str(leaf), sizes)


def readable(tree: t.Tree) -> str:
    """The tree for a terminal, with long integers abridged."""

    def abridged(leaf: fmpz | str) -> str:
        whole = str(leaf)
        if isinstance(leaf, str) or len(whole) <= _LONG:
            return whole
        return f"{whole[:6]}…{whole[-6:]}<{len(whole)} digits>"

    return _write(tree, abridged)
