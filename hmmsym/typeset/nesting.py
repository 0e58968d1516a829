"""Polynomials in several probabilities, as short nests of x and 1 − x.

A coefficient is a sum over words, of products of probabilities. Multiplying each 1 − x out doubles
a product's terms, so 1 − a − b + ab + a² was (1 − a)(1 − b) + a². This searches greedily for such a
form, as Horner's rule does, but with 1 − x as good a factor as x. Every step is an exact division.
"""

from collections.abc import Iterator
from functools import lru_cache

from flint import fmpq, fmpz, fmpz_mpoly

from hmmsym.algebra.rational import RationalFunction, Scalar, quotient, split
from hmmsym.typeset import exact
from hmmsym.typeset import tree as t

_MOST_TERMS = 1500  # past which the search is slow, and its result no easier to read
_FEW_TERMS = 12  # up to which the three best splits are tried, and not one
_GAIN = 0.85  # the most that a nest's length may be, as a share of the plain polynomial's


def length(tree: t.Tree) -> float:
    """About the width of a tree in print, in letters. 1 − x counts for little more than x."""
    match tree:
        case fmpz():
            return 0.6 * len(str(tree))
        case t.Sum(terms) if not t.is_complement(tree):
            return sum(map(length, terms)) + 1.2 * len(terms) - 0.5
        case t.Sum():
            return 1.3
        case t.Call(_, argument):
            return 1.5 + length(argument)
        case t.Power(base, _):
            return 0.3 + length(base)
    return sum(map(length, t.children(tree))) or 1


def _terms_left(polynomial: fmpz_mpoly) -> int:
    """The number of terms once every factor 1 − x has been taken out."""
    for i, x in enumerate(polynomial.context().gens()):
        while polynomial and not polynomial.subs({i: 1}):
            polynomial /= 1 - x
    return len(polynomial)


def _splits(polynomial: fmpz_mpoly) -> Iterator[tuple[fmpz_mpoly, fmpz_mpoly]]:
    """Pairs that sum to the polynomial, in which the second has a factor x or 1 − x."""
    for i, x in enumerate(polynomial.context().gens()):
        at_zero, at_one = polynomial.subs({i: 0}), polynomial.subs({i: 1})
        for first in (at_zero, at_one, at_zero * (1 - x), at_one * x):
            yield first, polynomial - first


@lru_cache(maxsize=4096)
def _nested(factor: RationalFunction) -> tuple[fmpq, t.Tree]:
    """A constant and the shortest tree found, whose product is an irreducible polynomial."""
    scale, plain = exact.irreducible(factor)
    if len(factor.names) < 2 or not 2 < len(factor.p) <= _MOST_TERMS:
        return scale, plain
    splits = _splits(factor.p * scale.p)  # the scale of several variables is a sign
    counted = [([_terms_left(part) for part in pair], pair) for pair in splits]
    counted.sort(key=lambda split: sum(split[0]))
    smaller = [pair for counts, pair in counted if max(counts) < len(factor.p)]
    nests = [
        t.add(term for part in pair for term in _signed_terms(quotient(part, 1, factor.names)))
        for pair in smaller[: 3 if len(factor.p) <= _FEW_TERMS else 1]
    ]
    best = min(nests, key=length, default=plain)
    if length(best) > _GAIN * length(plain):
        return scale, plain
    return scale, t.add(sorted(t.terms_of(best), key=lambda term: isinstance(term, t.Negative)))


def _signed_terms(polynomial: Scalar) -> list[t.Tree]:
    """The terms of a polynomial's short form, with a minus before a bare sum taken inside."""
    tree = short(polynomial)
    if isinstance(tree, t.Negative) and isinstance(tree.operand, t.Sum):
        return [t.negative(term) for term in tree.operand.terms]
    return list(t.terms_of(tree))


def short(value: Scalar) -> t.Tree:
    """A value over its irreducible factors, each nested if that makes it shorter."""
    return exact.product_of_factors(value, _nested)


def short_sum(polynomial: Scalar) -> t.Tree:
    """The short form of an irreducible polynomial, with no sign outside it."""
    top, bottom = split(polynomial)  # an algebraic number may have a denominator
    return t.divide(t.add(_signed_terms(top)), exact.scalar(bottom))
