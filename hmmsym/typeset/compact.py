"""Long rational functions of several parameters, as sums of small factored fractions.

A coefficient is a sum over words, of terms with small denominators. Over one denominator it can
have thousands of terms. Partial fractions, in one parameter after another, take it apart again.
The stationary law's denominator is common to all the terms, so it is set aside first, and named.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice

from flint import fmpq, fmpz

from hmmsym.algebra import taylor
from hmmsym.algebra.rational import ONE, RationalFunction, Scalar, names_of, split
from hmmsym.typeset import exact
from hmmsym.typeset import tree as t
from hmmsym.typeset.nesting import length, short

LAW = "pi"  # the stationary probabilities are pi_0, pi_1, …
_SHORT = 45  # letters of a fraction that is left as it is
_LONGER = 1.2  # small fractions are easier to read than one large one, even if this much longer
_SMALL = 6  # terms in a numerator that is not split further
_MOST_PIECES, _MOST_POLES = 150, 48  # past these, the sum would be no easier to read


def _factors(value: Scalar) -> list[tuple[RationalFunction, int]]:
    _, powers = exact.irreducible_powers(value)
    return powers


def _denominator(value: Scalar) -> list[tuple[RationalFunction, int]]:
    _, bottom = split(value)
    return _factors(bottom)


def _awkwardness(piece: Scalar, outer: t.Tree, multiplier: Scalar) -> tuple[int, bool, int]:
    """A rank for writing a piece as outer·(piece·multiplier), in which less is better.

    It counts the terms in brackets, then whether `outer` lacks a name, and then the degree.
    """
    powers = Counter(dict(_factors(piece)))
    powers.update(dict(_factors(multiplier)))
    terms = sum(len(factor.p) for factor, power in powers.items() if power and len(factor.p) > 1)
    return terms, not isinstance(outer, str), sum(map(abs, powers.values()))


def _poles(value: Scalar, name: str) -> list[tuple[RationalFunction, int]]:
    """The factors of the denominator that are linear in one parameter, with their powers."""
    return [
        (factor, power)
        for factor, power in _denominator(value)
        if name in factor.names and factor.p.degrees()[factor.names.index(name)] == 1
    ]


def _at(value: Scalar, name: str, point: Scalar) -> Scalar:
    top, bottom = taylor.sides(value, name)
    return taylor.polynomial(top, point) / taylor.polynomial(bottom, point)


def _is_small(value: Scalar) -> bool:
    if isinstance(value, fmpq) or len(value.p) <= _SMALL:
        return True
    return len(value.p) <= _SMALL**3 and all(len(f.p) <= _SMALL for f, _ in _factors(value))


def partial_fractions(value: Scalar, names: tuple[str, ...]) -> Iterator[Scalar]:
    """Terms whose sum is the value. Each pole in the first name gives one, split in the others."""
    if not names or _is_small(value):
        yield value
        return
    name, *others = names
    while not _is_small(value) and (poles := _poles(value, name)):
        factor, power = max(poles, key=lambda pole: pole[1])
        constant, slope = taylor.coefficients(factor, name)
        leading = _at(value * factor**power, name, -constant / slope)
        yield from (part / factor**power for part in partial_fractions(leading, tuple(others)))
        value -= leading / factor**power
    if value:
        yield from partial_fractions(value, tuple(others))


class Compact:
    """Writes scalars as sums of small fractions, in which stationary probabilities have names.

    `law` gives those probabilities by name. It is called only if a long value comes.
    """

    def __init__(self, law: Callable[[], Mapping[str, Scalar]] = dict) -> None:
        self._find_law = law

    @cached_property
    def _law(self) -> dict[str, Scalar]:
        return {name: p for name, p in self._find_law().items() if _denominator(p)}

    def definitions(self, trees: Iterable[t.Tree]) -> list[tuple[t.Tree, t.Tree]]:
        """Each stationary probability that the trees name, with its value."""
        names = {part for tree in trees for part in t.parts(tree) if isinstance(part, str)}
        if not any(name.startswith(LAW) for name in names):
            return []
        return [(name, short(p)) for name, p in self._law.items() if name in names]

    def write(self, value: Scalar) -> t.Tree:
        """One factored fraction, unless that is long and a sum of small ones is about as short."""
        whole = exact.factored(value)
        if len(names_of(value)) < 2:
            return whole
        whole = min(short(value), whole, key=length)
        if length(whole) <= _SHORT:
            return whole
        groups = self._grouped(value)
        parts = t.add(
            t.multiply([outer, t.add(map(short, pieces))]) for outer, pieces in groups.items()
        )
        return parts if groups and length(parts) <= _LONGER * length(whole) else whole

    def _grouped(self, value: Scalar) -> dict[t.Tree, list[Scalar]]:
        """The pieces of a value, under the factor that they share. Empty if they are too many."""
        powers = _denominator(value)
        totals = {factor for p in self._law.values() for factor, _ in _denominator(p)}
        shared = math.prod((f**power for f, power in powers if f in totals), start=ONE)
        if sum(power for _, power in powers) > _MOST_POLES:
            return {}
        names = names_of(value)[::-1]
        pieces = list(islice(partial_fractions(value * shared, names), _MOST_PIECES + 1))
        if len(pieces) > _MOST_PIECES:
            return {}
        outers: dict[t.Tree, Scalar] = {fmpz(1): ONE}
        if shared != ONE:
            outers = dict([*self._law.items(), *outers.items()])
            outers[short(1 / shared)] = 1 / shared
        multipliers = {outer: 1 / (shared * factor) for outer, factor in outers.items()}
        groups = defaultdict(list)
        for piece in pieces:
            ranks = {outer: _awkwardness(piece, outer, multipliers[outer]) for outer in outers}
            best = min(ranks, key=ranks.__getitem__)
            groups[best].append(piece * multipliers[best])
        return {outer: groups[outer] for outer in outers if outer in groups}
