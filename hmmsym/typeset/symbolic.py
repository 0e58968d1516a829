"""Trees as SymPy objects. SymPy is slow to import, so only these calls do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from flint import fmpz

from hmmsym.typeset import tree as t

if TYPE_CHECKING:
    from sympy import Expr, ImmutableMatrix, Symbol


def expression(
    tree: t.Tree, symbols: Mapping[str, Symbol], sizes: Mapping[str, str] | None = None
) -> Expr:
    """The tree in SymPy, with the caller's own `symbols` for their names.

    `sizes` names the number of values of each index that is summed over.
    """
    import sympy

    def convert(part: t.Tree) -> Expr:
        match part:
            case fmpz():
                return sympy.Integer(int(part))
            case str():
                return symbols[part] if part in symbols else sympy.Symbol(part)
            case t.Negative(operand):
                return sympy.Mul(-1, *map(convert, t.factors_of(operand)))
            case t.Sum(terms):
                return sympy.Add(*map(convert, terms))
            case t.Product(factors):
                return sympy.Mul(*map(convert, factors))
            case t.Fraction(fmpz() as top, fmpz() as bottom):
                return sympy.Rational(int(top), int(bottom))
            case t.Fraction(top, bottom):
                reciprocals = (1 / convert(factor) for factor in t.factors_of(bottom))
                return sympy.Mul(*map(convert, t.factors_of(top)), *reciprocals)
            case t.Power(base, exponent):
                return convert(base) ** (
                    exponent if isinstance(exponent, int) else convert(exponent)
                )
            case t.Call("log", argument):
                # The argument is in lowest terms already, and SymPy's reductions are slow on it.
                return sympy.log(convert(argument), evaluate=False)
            case t.Call(function, t.Relation(",", arguments)):
                return getattr(sympy, function)(*map(convert, arguments))
            case t.Call(function, argument):
                return getattr(sympy, function)(convert(argument))
            case t.Indexed(name, indices):
                return sympy.IndexedBase(name)[tuple(map(sympy.Symbol, indices))]
            case t.Summation(indices, body) if sizes:
                ranges = ((sympy.Symbol(i), 0, sympy.Symbol(sizes[i]) - 1) for i in indices)
                return sympy.Sum(convert(body), *ranges)
            case t.INFINITY:
                return sympy.oo
        raise TypeError(f"no SymPy form for {part}")

    return convert(tree)


def matrix(rows: Sequence[Sequence[t.Tree]], symbols: Mapping[str, Symbol]) -> ImmutableMatrix:
    import sympy

    return sympy.ImmutableMatrix([[expression(entry, symbols) for entry in row] for row in rows])
