"""Exact values as trees: factored, powers ascending, weights before logarithms."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TypeAlias

from flint import fmpq, fmpz, fmpz_mpoly

from hmmsym.algebra import functions, logs, reals, syntax
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import (
    ONE,
    RationalFunction,
    Scalar,
    context,
    names_of,
    parameter,
    quick_key,
    quotient,
)
from hmmsym.algebra.signs import Signs
from hmmsym.runtime.progress import track
from hmmsym.typeset import decimals, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.tree import Call, Negative, Tree, add, divide, multiply, power

_LONG = 20  # terms in a numerator, past which it is collected first
_MOST_DIGITS = 30  # of a typed number that prints as a decimal
_LABEL = 8  # characters of a number in a subscript
_MESSAGE = 100  # characters of a value in a message
_TWO = fmpz(2)

Writing: TypeAlias = Callable[[Scalar], Tree]


def _integer(value: fmpz) -> Tree:
    return Negative(-value) if value < 0 else value


def _ascending(polynomial: fmpz_mpoly) -> list[tuple[tuple[int, ...], fmpz]]:
    return sorted(polynomial.terms(), key=lambda term: sum(term[0]))


def _applied(name: reals.Hidden, argument: Tree) -> Tree:
    """The function that a hidden parameter stands for, of a written argument."""
    match name.function, name.number:
        case reals.ROOT, 2:
            return Call("sqrt", argument)
        case reals.ROOT, degree:
            return t.Power(argument, scalar(fmpq(1, degree)))
        case reals.ROOT_OF, index:
            argument = t.Relation(",", (argument, fmpz(index)))
    return Call(name.function, argument)


def _power(name: Tree, exponent: int) -> Tree:
    """A power of a tree, where a hidden parameter is written as what it stands for."""
    if not isinstance(name, reals.Hidden) or not exponent:
        return power(name, exponent)
    if name.function == "exp":
        return Call("exp", scalar(name.argument * exponent))
    if name.function == reals.ROOT and exponent != 1:
        return t.Power(scalar(name.argument), scalar(fmpq(exponent, name.number)))
    return power(_applied(name, scalar(name.argument)), exponent)


def _polynomial(polynomial: fmpz_mpoly, variables: Sequence[Tree]) -> Tree:
    """A polynomial multiplied out, with its powers ascending."""
    powers = [
        [_power(v, e) for e in range(degree + 1)]
        for v, degree in zip(variables, polynomial.degrees())
    ]
    terms: list[Tree] = []
    for exponents, coefficient in _ascending(polynomial):
        factors = [row[e] for row, e in zip(powers, exponents) if e]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, abs(coefficient))
        term = t.Product(tuple(factors)) if len(factors) > 1 else factors[0]
        terms.append(Negative(term) if coefficient < 0 else term)
    return add(terms)


def scalar(value: Scalar) -> Tree:
    """A value as its numerator over its denominator, both multiplied out."""
    if isinstance(value, fmpq):
        return divide(_integer(value.p), value.q)
    return divide(_polynomial(value.p, value.names), _polynomial(value.q, value.names))


def verbatim(value: Scalar) -> str:
    """Text that reads back as the very same scalar, so with exp(t)**5 and never exp(5*t)."""

    def tree(part: Scalar) -> Tree:
        if isinstance(part, fmpq):
            return scalar(part)
        names = [
            _applied(x, tree(x.argument)) if isinstance(x, reals.Hidden) else x for x in part.names
        ]
        return divide(_polynomial(part.p, names), _polynomial(part.q, names))

    return str(value) if isinstance(value, fmpq) else text.source(tree(value))


def irreducible(factor: RationalFunction) -> tuple[fmpq, Tree]:
    """A constant and a tree whose product is the factor.

    The tree's lowest term is positive, as in 1 − p. A polynomial that p → 1 − p leaves alone has
    half the terms in powers of 1 − 2p, which is how the literature prints symmetric channels.
    """
    polynomial, scale = factor.p, fmpq(1)
    variables: Sequence[Tree] = factor.names
    x = context(1).gen(0)
    if len(variables) == 1 and len(polynomial) > 4 and polynomial.compose(1 - x) == polynomial:
        degree = polynomial.total_degree()
        halved = {e: c * 2 ** (degree - e[0]) for e, c in polynomial.terms()}
        content, polynomial = context(1).from_dict(halved).compose(1 - x).primitive()
        scale, variables = fmpq(content, 2**degree), [_polynomial(1 - 2 * x, variables)]
    _, lowest = _ascending(polynomial)[0]
    if lowest < 0:
        polynomial, scale = -polynomial, -scale
    return scale, _polynomial(polynomial, variables)


def _collected(value: RationalFunction) -> list[tuple[Scalar, Tree]]:
    """The value as a polynomial in the names that its denominator lacks.

    Each coefficient, which is listed with its monomial, often cancels to a short fraction.
    """
    outer = [i for i, degree in enumerate(value.q.degrees()) if not degree]
    if len(outer) == len(value.names):
        return []
    pieces: list[tuple[fmpz_mpoly, list[Tree]]] = [(value.p, [])]
    for i in outer:
        whole, pieces = pieces, []
        for rest, monomial in whole:
            for exponent in range(rest.degrees()[i] + 1):
                rest, coefficient = divmod(rest, context(len(value.names)).gen(i))
                if coefficient:
                    pieces.append((coefficient, [*monomial, _power(value.names[i], exponent)]))
    return [
        (quotient(top, value.q, value.names), multiply(monomial))
        for top, monomial in reversed(pieces)
    ]


def irreducible_powers(value: Scalar) -> tuple[fmpq, list[tuple[RationalFunction, int]]]:
    """A constant and powers of polynomials, shortest first, whose product is the value."""
    constant, powers = logs.factors(value)
    polynomials = [(f, exponent) for f, exponent in powers if isinstance(f, RationalFunction)]
    return constant, sorted(polynomials, key=lambda term: (len(term[0].p), term[0].names))


def factored(value: Scalar) -> Tree:
    """A product of irreducible factors; or for a long numerator, a sum of such products."""
    if isinstance(value, fmpq):
        return scalar(value)
    if len(value.p) > _LONG and len(pieces := _collected(value)) > 1:
        return add(multiply([factored(piece), monomial]) for piece, monomial in pieces)
    return product_of_factors(value, irreducible)


def product_of_factors(
    value: Scalar,
    write_factor: Callable[[RationalFunction], tuple[fmpq, Tree]],
    write_constant: Callable[[fmpq], Tree] = scalar,
) -> Tree:
    """A value over its irreducible factors, each of which is a constant times a tree."""
    constant, powers = irreducible_powers(value)
    above: list[Tree] = []
    below: list[Tree] = []
    for factor, exponent in powers:
        scale, tree = write_factor(factor)
        constant *= scale**exponent
        base = functions.alone(factor) or tree
        (above if exponent > 0 else below).append(_power(base, abs(exponent)))
    return t.scaled(write_constant(constant), multiply(above), multiply(below))


def _positive(arguments: Sequence[Scalar], signs: Signs, write: Writing) -> list[Tree]:
    """Trees whose product is that of the absolute values, with bars only for unknown signs."""
    trees, unknown = [], []
    for argument in arguments:
        if isinstance(argument, fmpq):
            trees.append(scalar(abs(argument)))
        elif sign := signs.get(argument):
            trees.append(write(argument * sign))
        else:
            unknown.append(argument)
    if len(unknown) > 1 and (sign := signs.get(math.prod(unknown, start=ONE))):
        return [*trees, multiply(map(write, [unknown[0] * sign, *unknown[1:]]))]
    return trees + [Call("Abs", write(a)) for a in unknown]


def _merged(factors: list[Tree]) -> Tree:
    number = math.prod((factor for factor in factors if isinstance(factor, fmpz)), start=fmpz(1))
    return multiply([number, *(factor for factor in factors if not isinstance(factor, fmpz))])


def _logarithms(
    terms: Sequence[logs.LogTerm], signs: Signs, write: Writing, write_argument: Writing
) -> list[Tree]:
    """A tree for each logarithm. Opposite weights merge, as in 2(1 − 2p) log((1 − p)/p)."""
    groups: dict[Hashable, tuple[Scalar, list[Scalar], list[Scalar]]] = {}
    for argument, weight in terms:
        if found := groups.get(quick_key(-weight)):
            _, _, opposite = found
            opposite.append(argument)
        else:
            _, same, _ = groups.setdefault(quick_key(weight), (weight, [], []))
            same.append(argument)
    trees = []
    for weight, *sides in track(groups.values(), "writing"):
        outside = write(weight)
        above, below = (_positive(side, signs, write_argument) for side in sides)
        if below and isinstance(outside, Negative):
            outside, above, below = t.negative(outside), below, above
        arguments = [divide(_merged(above), _merged(below))] if below else above
        trees += [multiply([outside, Call("log", argument)]) for argument in arguments]
    return trees


def log_linear(
    value: LogLinear,
    signs: Signs,
    variables: Collection[str] = (),
    write: Writing = factored,
    write_argument: Writing = scalar,
) -> Tree:
    """A value as a tree, in which `write` writes the rational part and each weight.

    `variables` are those of a series, which are positive unless `signs` say otherwise. Each
    logarithm that holds one stands alone, and last, so that no reader misses it.
    """
    small = set(variables)
    constant = [term for term in value.logs if small.isdisjoint(names_of(term[0]))]
    singular = [term for term in value.logs if not small.isdisjoint(names_of(term[0]))]
    terms = [write(value.rational), *_logarithms(constant, signs, write, write_argument)]
    for argument, weight in singular:
        is_above = argument in [*map(parameter, small)] and signs.get(argument) != -1
        known = Signs([argument]) if is_above else signs
        terms += _logarithms([(argument, weight)], known, write, write_argument)
    return add(terms)


def in_bits(tree: Tree, dimension: int) -> Tree:
    """The tree over a power of log 2. This is for SymPy and JSON, which have no log₂."""
    return divide(tree, power(Call("log", _TWO), dimension))


def in_base_two(nats: Tree) -> Tree:
    """A tree of `log_linear` as bits: log becomes log₂, and the rest goes over ln 2."""
    plain: list[Tree] = []
    converted: list[Tree] = []
    for term in t.terms_of(nats):
        negated = isinstance(term, Negative)
        *weight, last = t.factors_of(t.negative(term) if negated else term)
        if isinstance(last, Call) and last.function == "log":
            logarithm = fmpz(1) if t.is_number(last.argument, 2) else Call("log2", last.argument)
            product = multiply([*weight, logarithm])
            converted.append(t.negative(product) if negated else product)
        else:
            plain.append(term)
    return add([_over_ln_2(add(plain)), *converted])


def _over_ln_2(tree: Tree) -> Tree:
    ln_2 = Call("ln", _TWO)
    if isinstance(tree, t.Sum):
        return multiply([t.Fraction(fmpz(1), ln_2), tree])
    return t.scaled(tree, below=ln_2)


def number(value: fmpq, fractions_below: int = 1000) -> Tree:
    """A number that a user typed: as a decimal if that ends, unless its denominator is small."""
    digits = decimals.significant(value, _MOST_DIGITS, trim=True)
    if value.q < fractions_below or syntax.decimal(digits)[0] != value:
        return scalar(value)
    return t.decimal(digits)


def label(value: fmpq) -> str:
    """A number for a subscript: in full if it is short, and otherwise as in 0.909090..."""
    written = text.source(number(value))
    if len(written) <= _LABEL + 3:
        return written
    digits, mark, exponent = decimals.significant(value, _MOST_DIGITS).partition("e")
    return f"{digits[:_LABEL]}...{mark}{exponent}"


def show(value: Scalar, decimal: bool = False) -> str:
    """A short form for messages."""
    if decimal and isinstance(value, fmpq):
        return decimals.significant(value, 10, trim=True)
    written = text.readable(scalar(value))
    return written if len(written) < _MESSAGE else f"{written[:_MESSAGE]}…"
