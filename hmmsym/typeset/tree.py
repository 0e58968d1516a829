"""An expression as it is to be printed. Terms and factors keep the order they are given in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpz


@dataclass(frozen=True)
class Negative:
    operand: Tree


@dataclass(frozen=True)
class Sum:
    terms: tuple[Tree, ...]


@dataclass(frozen=True)
class Measured:
    """A decimal such as -1.5e-7, with its error if it shows one."""

    value: str
    error: str = ""


@dataclass(frozen=True)
class Product:
    factors: tuple[Tree, ...]


@dataclass(frozen=True)
class Fraction:
    top: Tree
    bottom: Tree


@dataclass(frozen=True)
class Power:
    base: Tree
    exponent: int | Tree


@dataclass(frozen=True)
class Call:
    """A function of one argument: one of the LOGARITHMS or an entry's, Abs, O, h, or bar."""

    function: str
    argument: Tree


@dataclass(frozen=True)
class Indexed:
    """An entry of an array, such as m_λ(i, j)."""

    name: str
    indices: tuple[str, ...]


@dataclass(frozen=True)
class Summation:
    indices: tuple[str, ...]
    body: Tree


@dataclass(frozen=True)
class Mean:
    """The expectation E[body]."""

    body: Tree


@dataclass(frozen=True)
class Relation:
    """Members with a sign between each two, as in a ≤ b ≤ c or a, b. It is for sentences."""

    sign: str
    members: tuple[Tree, ...]


@dataclass(frozen=True)
class Literal:
    """Notation of the package's own, never a user's text.

    `width` is in ems, and is needed only where the length of `text` does not tell it.
    """

    text: str
    latex: str
    width: float | None = None


# A leaf is a whole number that is not negative, or a name.
Tree = (
    fmpz
    | str
    | Negative
    | Sum
    | Measured
    | Product
    | Fraction
    | Power
    | Call
    | Indexed
    | Summation
    | Mean
    | Relation
    | Literal
)

INFINITY = Literal("oo", r"\infty")
_ONE = fmpz(1)
LOGARITHMS = "log", "ln", "log2"  # ln is the natural logarithm where it stands beside log2


_BRANCHES = "operand", "terms", "factors", "top", "bottom", "base", "argument", "body"


def _branches(tree: Tree) -> dict[str, Any]:
    """The fields of a node that hold a tree, or a tuple of trees."""
    return {name: value for name, value in vars(tree).items() if name in _BRANCHES}


def children(tree: Tree) -> list[Tree]:
    """The trees directly below a node. Exponents and indices do not count."""
    if isinstance(tree, fmpz | str):
        return []
    if isinstance(tree, Sum | Product):  # the commonest, in a walk over a long value
        return [*(tree.terms if isinstance(tree, Sum) else tree.factors)]
    return list(_branches(tree).values())


def parts(tree: Tree) -> Iterator[Tree]:
    """The tree and every tree within it, outermost first."""
    pending = [tree]
    while pending:
        yield (part := pending.pop())
        pending += reversed(children(part))


def substituted(tree: Tree, replacement: Callable[[Tree], Tree | None]) -> Tree:
    """The tree with each outermost part replaced for which the function gives a replacement."""
    if (new := replacement(tree)) is not None:
        return new
    if isinstance(tree, fmpz | str):
        return tree
    below: dict[str, Any] = {
        name: tuple(substituted(child, replacement) for child in value)
        if isinstance(value, tuple)
        else substituted(value, replacement)
        for name, value in _branches(tree).items()
    }
    return replace(tree, **below)


def is_number(tree: Tree, number: int) -> bool:
    return isinstance(tree, fmpz) and tree == number


def is_logarithm(tree: Tree) -> bool:
    return isinstance(tree, Call) and tree.function in LOGARITHMS


def terms_of(tree: Tree) -> tuple[Tree, ...]:
    return tree.terms if isinstance(tree, Sum) else (tree,)


def factors_of(tree: Tree) -> tuple[Tree, ...]:
    return tree.factors if isinstance(tree, Product) else (tree,)


def decimal(text: str) -> Tree:
    """A decimal such as -1.5e-7, with its sign outside."""
    return Negative(Measured(text[1:])) if text.startswith("-") else Measured(text)


def negative(tree: Tree) -> Tree:
    return tree.operand if isinstance(tree, Negative) else Negative(tree)


def add(terms: Iterable[Tree]) -> Tree:
    """A flat sum, without its zeros."""
    flat = [part for term in terms for part in terms_of(term) if not is_number(part, 0)]
    if len(flat) > 1:
        return Sum(tuple(flat))
    return flat[0] if flat else fmpz(0)


def multiply(factors: Iterable[Tree]) -> Tree:
    """A flat product with its sign outside. Logarithms go last, so that they need no brackets."""
    flat: list[Tree] = []
    minus = False
    for factor in factors:
        if isinstance(factor, Negative):
            factor, minus = factor.operand, not minus
        if is_number(factor, 0):
            return factor
        if not is_number(factor, 1):
            flat += factors_of(factor)
    flat.sort(key=is_logarithm)
    if len(flat) > 1:
        product: Tree = Product(tuple(flat))
    else:
        product = flat[0] if flat else fmpz(1)
    return Negative(product) if minus else product


def divide(top: Tree, bottom: Tree) -> Tree:
    if isinstance(top, Negative):
        return Negative(divide(top.operand, bottom))
    return top if is_number(bottom, 1) or is_number(top, 0) else Fraction(top, bottom)


def scaled(tree: Tree, above: Tree = _ONE, below: Tree = _ONE) -> Tree:
    """The tree times above/below, with no fraction stacked on another."""
    match tree:
        case Negative(operand):
            return Negative(scaled(operand, above, below))
        case Fraction(top, bottom):
            return divide(multiply([top, above]), multiply([bottom, below]))
    return divide(multiply([tree, above]), below)


def without_zeros(tree: Tree) -> Tree:
    """A sum, without the terms that a decimal such as 0.000 multiplies."""

    def vanishes(part: Tree) -> bool:
        if isinstance(part, Negative):
            return vanishes(part.operand)
        return any(isinstance(f, Measured) and not f.value.strip("0.") for f in factors_of(part))

    return add(term for term in terms_of(tree) if not vanishes(term))


def is_complement(tree: Tree) -> bool:
    """Whether the tree is 1 − x, for a name x."""
    match tree:
        case Sum((first, Negative(str()))):
            return is_number(first, 1)
    return False


def power(base: Tree, exponent: int) -> Tree:
    if exponent == 0:
        return fmpz(1)
    return base if exponent == 1 else Power(base, exponent)
