"""Polynomials in logarithms as trees, in as few logarithms as they need.

A variance that holds log p and log(1 − p) only through their difference is written in that one
logarithm, log((1 − p)/p).
"""

import math
from collections.abc import Collection, Sequence

from flint import fmpq, fmpq_mat, fmpz

from hmmsym.algebra.log_polynomials import Logarithm, LogPolynomial, logarithms_in, monomials
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    names_of,
    parameter,
    substitute,
)
from hmmsym.algebra.signs import Signs
from hmmsym.typeset import exact
from hmmsym.typeset import tree as t

_LARGEST_MULTIPLE = 4  # of a logarithm, inside a combination that is worth writing
_MOST_TERMS = 5000  # of a polynomial in which combinations are looked for


def _combinations(value: Scalar, names: Sequence[Logarithm]) -> list[list[fmpq]]:
    """The fewest rational combinations of some logarithms through which a value depends on them.

    They span the value's gradients, and are in echelon form. If they are unwieldy, each logarithm
    stands alone.
    """
    alone = [[fmpq(a == b) for b in names] for a in names]
    if not isinstance(value, RationalFunction) or len(names) < 2 or len(value.p) > _MOST_TERMS:
        return alone
    slopes = [value.p.derivative(value.names.index(name)).to_dict() for name in names]
    places = dict.fromkeys(key for slope in slopes for key in slope)
    echelon, rank = fmpq_mat([[slope.get(key, 0) for slope in slopes] for key in places]).rref()
    rows = echelon.tolist()[:rank]
    sizes = (abs(entry) * _denominator(row) for row in rows for entry in row)
    return rows if max(sizes) <= _LARGEST_MULTIPLE else alone


def _denominator(row: Sequence[fmpq]) -> int:
    return math.lcm(*(int(entry.q) for entry in row))


def _in_fewest(
    value: Scalar, variables: Collection[str]
) -> tuple[Scalar, dict[Logarithm, LogLinear]]:
    """The value in fewer names, and what each stands for. Those of the variables come last."""
    names = sorted(logarithms_in(value), key=lambda name: (len(key := repr(name.argument)), key))[
        ::-1
    ]
    singular = [name for name in names if not set(variables).isdisjoint(names_of(name.argument))]
    others = [name for name in names if name not in singular]
    settings: dict[str, Scalar] = dict.fromkeys(others, ZERO)
    meanings = {}
    for row in _combinations(value, others):
        first, scale = next(name for name, entry in zip(others, row) if entry), _denominator(row)
        settings[first] = parameter(first) / scale
        terms = ((name.argument, entry * scale) for name, entry in zip(others, row) if entry)
        meanings[first] = LogLinear(ZERO, tuple(terms))
    meanings = dict(reversed(meanings.items()))
    meanings |= {name: LogLinear(ZERO, ((name.argument, ONE),)) for name in singular}
    return substitute(value, settings), meanings


def log_polynomial(
    value: LogPolynomial,
    signs: Signs,
    variables: Collection[str] = (),
    write: exact.Writing = exact.factored,
    in_base_two: int = 0,
) -> t.Tree:
    """A value as a tree, in which `write` writes each weight. `variables` are those of a series.

    With `in_base_two`, it is divided by that power of ln 2, and each logarithm is a log₂.
    """
    polynomial, meanings = _in_fewest(value.polynomial, variables)
    logs = {name: exact.log_linear(x, signs, variables) for name, x in meanings.items()}
    if in_base_two:
        logs = {name: exact.in_base_two(tree) for name, tree in logs.items()}
    terms = []
    by_powers = {tuple(map(key.count, logs)): w for key, w in monomials(polynomial).items()}
    last = int(bool(logs) and any(name in variables for name in [*meanings.values()][-1].names))
    for powers in sorted(by_powers, key=lambda e: (e[len(e) - last :], sum(e), e[::-1])):
        factors = (_raised(tree, power) for tree, power in zip(logs.values(), powers))
        term = t.multiply([write(by_powers[powers]), *factors])
        spare, ln_2 = sum(powers) - in_base_two if in_base_two else 0, t.Call("ln", fmpz(2))
        terms.append(
            t.scaled(term, t.power(ln_2, max(spare, 0)), t.power(ln_2, max(-spare, 0)))
            if spare
            else term
        )
    return t.add(terms)


def _raised(tree: t.Tree, power: int) -> t.Tree:
    """A power of a tree, with its sign outside."""
    if isinstance(tree, t.Negative):
        return (
            t.negative(_raised(tree.operand, power)) if power % 2 else _raised(tree.operand, power)
        )
    return tree if t.is_number(tree, 1) else t.power(tree, power)
