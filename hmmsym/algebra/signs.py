"""Proving the sign of a rational function where some others are positive.

A value's sign is the product of the signs of its irreducible factors of odd power. Three rules
give those, and feed each other until nothing new follows.

- Products. A positive value fixes the sign of one product of factors. These are linear equations
  modulo 2, which elimination solves: from ab > 0 and bc > 0 follows ac > 0.
- One parameter. A polynomial keeps its sign between real roots. That confines each parameter to
  intervals, and decides any factor in that parameter alone.
- Several parameters. A polynomial has a sign on a box if all its terms have that sign, either as
  it stands or in the Bernstein basis.

Each answer is a proof. No answer means only that these rules found none.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from flint import acb, arb, fmpq, fmpz_mpoly, fmpz_poly

from hmmsym.algebra import functions, logs, reals
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import (
    RationalFunction,
    Scalar,
    all_names,
    cleared,
    context,
    names_of,
    parameter,
    substitute,
)

MOST_DEGREE = 200  # of a polynomial whose roots are sought
MOST_TERMS = 5000  # in the Bernstein basis

Irreducible = RationalFunction  # an irreducible polynomial
End = Fraction | float  # a float is infinite


class Interval(NamedTuple):
    low: End
    high: End


LINE = Interval(-math.inf, math.inf)
_OF_POSITIVES = reals.ROOT, "log"
_BOUNDS: dict[str, tuple[int, int | None]] = {  # between which functions lie
    **dict.fromkeys([reals.ROOT, "exp"], (0, None)),
    "cosh": (1, None),
    **dict.fromkeys(["sin", "cos", "tanh", "erf"], (-1, 1)),
    "erfc": (0, 2),
}
Ranges = Mapping[str, Sequence[Interval]]  # for each parameter, open intervals in rising order


class SignedProduct(NamedTuple):
    """A sign, 1 or −1, times a product of distinct irreducible polynomials."""

    sign: int
    factors: frozenset[Irreducible]

    @staticmethod
    def of(value: Scalar) -> SignedProduct:
        """A product that has the sign of the value, wherever that is finite and not 0."""
        constant, powers = logs.factors(value)
        odd = {cast(Irreducible, f): reals.sign(f) for f, exponent in powers if exponent % 2}
        sign = math.prod(filter(None, odd.values()), start=1 if constant > 0 else -1)
        return SignedProduct(sign, frozenset(f for f, known in odd.items() if not known))

    def times(self, other: SignedProduct) -> SignedProduct:
        """The product of the two, without the squares, which do not change its sign."""
        return SignedProduct(self.sign * other.sign, self.factors ^ other.factors)


class Signs:
    """The signs that follow from some values being nonnegative. Each is found when asked for.

    The region is where all those values that are not constants are positive. Its edge, where one
    of them vanishes, is left out. With no values it is the whole space.

    >>> from hmmsym.algebra.rational import parameter
    >>> q = parameter("q")
    >>> signs = Signs([q, 1 - q])
    >>> signs.get(1 - q + q * q), signs.get(q - 2), signs.get(1 - 2 * q)
    (1, -1, None)
    """

    def __init__(self, nonnegative: Iterable[Scalar] = ()) -> None:
        varying = (value for value in nonnegative if isinstance(value, RationalFunction))
        facts = dict.fromkeys(varying)
        inside = (n.argument for n in reals.hidden(all_names(facts)) if n.function in _OF_POSITIVES)
        self.facts = (*facts, *(x for x in inside if names_of(x) and x not in facts))

    @cached_property
    def _region(self) -> _Region:
        return _Region([SignedProduct.of(fact) for fact in self.facts])

    @property
    def is_empty(self) -> bool:
        """Whether the values are proved never to be positive together. No sign is given then."""
        return self._region.is_empty

    def get(self, value: Scalar) -> int | None:
        """The sign of a value in the region: 1 if never negative, −1 if never positive, or None."""
        if not value or self.is_empty:
            return None
        return self._region.sign(SignedProduct.of(value)) or self._in_common_names(value)

    def _in_common_names(self, value: Scalar) -> int | None:
        """The sign of a value that holds exp(5t) where the facts hold exp(t), or the like."""
        known = all_names(self.facts) if reals.hidden(names_of(value)) else names_of(value)
        if set(names_of(value)) <= set(known):
            return None
        if not (common := functions.commensurate({*known, *names_of(value)})):
            return None
        region = Signs(substitute(fact, common) for fact in self.facts)._region
        return None if region.is_empty else region.sign(SignedProduct.of(substitute(value, common)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signs) and set(self.facts) == set(other.facts)

    def __hash__(self) -> int:
        return hash(frozenset(self.facts))

    def __reduce__(self) -> tuple[object, ...]:
        return Signs, (self.facts,)


class _Region:
    """All that the three rules draw from some products being positive."""

    def __init__(self, facts: Sequence[SignedProduct]) -> None:
        self.is_empty = False
        self._pivots: dict[Irreducible, SignedProduct] = {}  # positive; each alone holds its key
        self._proved: dict[Irreducible, int | None] = {}
        self._ranges: Ranges = {}
        for fact in facts:
            self._learn(fact)
        factors = dict.fromkeys(factor for fact in facts for factor in fact.factors)
        while not self.is_empty:
            known = {f: sign for f in factors if (sign := self._implied(_alone(f)))}
            self._ranges = _ranges(facts, known)
            self.is_empty = not all(self._ranges.values())
            proved = {} if self.is_empty else self._proofs(factors, known)
            if not proved:
                break
            for factor, sign in proved.items():
                self._learn(_alone(factor, sign))

    def _proofs(
        self, factors: Iterable[Irreducible], known: Mapping[Irreducible, int]
    ) -> dict[Irreducible, int]:
        """The signs that the ranges give, where these add to what is known or contradict it."""
        signs = ((factor, _sign_within(factor, self._ranges)) for factor in factors)
        return {factor: sign for factor, sign in signs if sign and sign != known.get(factor)}

    def _reduced(self, product: SignedProduct) -> SignedProduct:
        for factor in product.factors & self._pivots.keys():
            product = product.times(self._pivots[factor])
        return product

    def _implied(self, product: SignedProduct) -> int | None:
        rest = self._reduced(product)
        return None if rest.factors else rest.sign

    def _learn(self, positive: SignedProduct) -> None:
        """Add the fact that a product is positive, by one step of elimination modulo 2."""
        rest = self._reduced(positive)
        if not rest.factors:
            self.is_empty |= rest.sign < 0
            return
        pivot = next(iter(rest.factors))
        for key, row in self._pivots.items():
            if pivot in row.factors:
                self._pivots[key] = row.times(rest)
        self._pivots[pivot] = rest

    def sign(self, product: SignedProduct) -> int | None:
        for factor in product.factors:
            if factor not in self._proved:
                implied = self._implied(_alone(factor))
                self._proved[factor] = implied or _sign_within(factor, self._ranges)
            if sign := self._proved[factor]:
                product = product.times(_alone(factor, sign))
        return self._implied(product)


@lru_cache(maxsize=1024)
def _natural(name: str) -> Sequence[Interval]:
    """Intervals that cover a parameter whatever the facts. Only a hidden one is ever confined."""
    if not isinstance(name, reals.Hidden):
        return [LINE]
    if name.free:
        low, high = _BOUNDS.get(name.function, (None, None))
        return [
            Interval(
                -math.inf if low is None else Fraction(low),
                math.inf if high is None else Fraction(high),
            )
        ]
    with working_bits(64):
        ball = reals.sharp_ball(parameter(name), 64) * arb(1, 2.0**-50)
        return [Interval(_fraction(ball.lower()), _fraction(ball.upper()))]


def _alone(factor: Irreducible, sign: int = 1) -> SignedProduct:
    return SignedProduct(sign, frozenset([factor]))


def _ranges(facts: Sequence[SignedProduct], known: Mapping[Irreducible, int]) -> Ranges:
    """Intervals that cover what each parameter can be."""
    singles = [_alone(factor, sign) for factor, sign in known.items()]
    rests = []
    for fact in facts:
        for factor in fact.factors & known.keys():
            fact = fact.times(_alone(factor, known[factor]))
        rests.append(fact)
    ranges: dict[str, Sequence[Interval]] = {}
    for product in (*singles, *rests):
        names = {name for factor in product.factors for name in factor.names}
        if len(names) == 1:
            name = names.pop()
            ranges[name] = _without(ranges.get(name, _natural(name)), _negative_stretches(product))
    linear = (f for f in known if len(f.names) > 1 and f.p.total_degree() == 1)
    for factor in sorted(linear, key=repr):  # in one order, so that every run proves the same
        if all(ranges.values()):
            for name, excluded in _linear_exclusions(factor, known[factor], ranges):
                ranges[name] = _without(ranges.get(name, _natural(name)), [excluded])
    return ranges


def _linear_exclusions(
    factor: Irreducible, sign: int, ranges: Ranges
) -> list[tuple[str, Interval]]:
    """The values of each parameter that are ruled out if sign·factor, a linear form, is positive.

    For example, 1 − a − b > 0 with b > 0 rules out a ≥ 1.
    """
    constant = sign * int(factor.p(*[0] * len(factor.names)))
    slopes = {
        name: sign * int(factor.p.derivative(i).leading_coefficient())
        for i, name in enumerate(factor.names)
    }
    ends = dict(zip(factor.names, _box(factor, ranges)))
    best = {name: ends[name].high if slopes[name] > 0 else ends[name].low for name in slopes}
    exclusions = []
    for name, slope in slopes.items():
        others = [other for other in slopes if other != name]
        if all(isinstance(best[other], Fraction) for other in others):
            edge = -(constant + sum(slopes[other] * best[other] for other in others)) / slope
            excluded = Interval(-math.inf, edge) if slope > 0 else Interval(edge, math.inf)
            exclusions.append((name, excluded))
    return exclusions


def _sign_within(factor: Irreducible, ranges: Ranges) -> int | None:
    if len(factor.names) > 1:
        return _sign_on_box(factor.p, _box(factor, ranges))
    intervals = ranges.get(factor.names[0], _natural(factor.names[0]))
    for sign in (1, -1):
        if not _without(intervals, _negative_stretches(_alone(factor, -sign))):
            return sign
    return None


def _box(factor: Irreducible, ranges: Ranges) -> list[Interval]:
    unions = (ranges.get(name, _natural(name)) for name in factor.names)
    return [Interval(union[0].low, union[-1].high) for union in unions]


def _without(intervals: Sequence[Interval], removed: Iterable[Interval]) -> Sequence[Interval]:
    """The open intervals that are left when some closed ones are removed."""
    for cut in removed:
        sides = (
            side
            for low, high in intervals
            for side in (Interval(low, min(high, cut.low)), Interval(max(low, cut.high), high))
        )
        intervals = [side for side in sides if side.low < side.high]
    return intervals


def _negative_stretches(product: SignedProduct) -> Iterator[Interval]:
    """Closed intervals on which a product in one parameter is nowhere positive."""
    roots = sorted(root for factor in product.factors for root in _real_roots(factor))
    for gap in _without([LINE], roots):
        point = _inside(gap)
        values = (_univariate(factor)(point) for factor in product.factors)
        if math.prod(values, start=fmpq(product.sign)) < 0:
            yield gap


def _inside(interval: Interval) -> fmpq:
    low, high = interval
    if low == -math.inf:
        point = min(high, Fraction(0)) - 1
    else:
        point = low + 1 if high == math.inf else (low + high) / 2
    return fmpq(*point.as_integer_ratio())


def _univariate(factor: Irreducible) -> fmpz_poly:
    coefficients = factor.p.to_dict()
    return fmpz_poly([coefficients.get((k,), 0) for k in range(factor.p.total_degree() + 1)])


@lru_cache(maxsize=4096)
def _real_roots(factor: Irreducible) -> list[Interval]:
    """Closed intervals that cover the real roots. A rational root is a single point."""
    polynomial = _univariate(factor)
    if polynomial.degree() > MOST_DEGREE:
        return [LINE]
    if polynomial.degree() == 1:
        root = Fraction(-int(polynomial[0]), int(polynomial[1]))
        return [Interval(root, root)]
    with working_bits(64):
        roots = cast(list[tuple[acb, int]], polynomial.complex_roots())
        real = [root.real for root, _ in roots if root.imag.contains(0)]
        return [Interval(_fraction(ball.lower()), _fraction(ball.upper())) for ball in real]


def _fraction(exact: arb) -> Fraction:
    mantissa, exponent = exact.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _sign_on_box(polynomial: fmpz_mpoly, box: Sequence[Interval]) -> int | None:
    """The sign that a polynomial is proved to keep on a box, or None."""
    if sign := _sign_of_terms(polynomial, box):
        return sign
    orthant = [side if side == LINE else Interval(Fraction(0), math.inf) for side in box]
    for multiple in (1, 4):  # a basis of higher degree proves more
        degrees = [int(degree) * multiple for degree in polynomial.degrees()]
        if math.prod(degree + 1 for degree in degrees) > MOST_TERMS:
            break
        if sign := _sign_of_terms(_on_orthant(polynomial, box, degrees), orthant):
            return sign
    return None


def _sign_of_terms(polynomial: fmpz_mpoly, box: Sequence[Interval]) -> int | None:
    """The sign that every term has throughout the box, if there is one."""
    sides = [1 if low >= 0 else -1 if high <= 0 else 0 for low, high in box]
    signs = {
        math.prod((side for side, e in zip(sides, exponents) if e % 2), start=1 if c > 0 else -1)
        for exponents, c in polynomial.terms()
    }
    return signs.pop() or None if len(signs) == 1 else None


def _on_orthant(
    polynomial: fmpz_mpoly, box: Sequence[Interval], degrees: Sequence[int]
) -> fmpz_mpoly:
    """The numerator after each x = top(t)/bottom(t), which runs over its side as t > 0 does.

    On a bounded side x = (low + high·t)/(1 + t), and the coefficients are positive multiples of
    Bernstein's. A side that is the whole line keeps x = t.
    """
    ring = context(len(box))
    tops, bottoms = zip(*map(_sweep, box, ring.gens()))
    return cleared(polynomial, degrees, tops, bottoms)


def _sweep(side: Interval, t: fmpz_mpoly) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    """The numerator and denominator of a map that takes t > 0 onto an interval."""
    one = t**0
    match side:
        case Fraction() as low, Fraction() as high:
            scale = low.denominator * high.denominator
            return int(low * scale) + int(high * scale) * t, scale * (1 + t)
        case Fraction() as low, _:
            return low.numerator + t, low.denominator * one
        case _, Fraction() as high:
            return high.numerator - t, high.denominator * one
    return t, one
