"""An exact value arranged as its author would write it.

Logarithms that make up a binary entropy become h(x). Terms whose weights differ only by a number
share one bracket. What most weights have in common, such as the stationary law's denominator, is
written once, outside. Each step is an identity of exact values, and is taken only if it shortens.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from flint import fmpq

from hmmsym.algebra import reals
from hmmsym.algebra.log_polynomials import ExactValue, LogPolynomial
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, RationalFunction, Scalar, names_of
from hmmsym.algebra.signs import Signs
from hmmsym.typeset import exact, nesting, pieces, products
from hmmsym.typeset import tree as t
from hmmsym.typeset.compact import Compact

ENTROPY = "h"
_GAIN = 0.9  # the most that a value's length may be with a factor outside, as a share of without
_MOST_ENTROPIES = 40  # logarithms of polynomials, past which no entropy is looked for

Entropies: TypeAlias = list[tuple[Scalar, Scalar]]  # (x, weight), for weight·h(x)
WeightedLog: TypeAlias = tuple[Scalar | None, Scalar]  # (argument, weight); None marks no logarithm


def binary_entropy(x: Scalar) -> LogLinear:
    return LogLinear.of(ZERO, [(x, -x), (1 - x, x - 1)])


def _common_factor(weights: Sequence[Scalar]) -> Scalar:
    """The polynomial factors of every weight's numerator, over those of most denominators."""
    powers = [dict(exact.irreducible_powers(weight)[1]) for weight in weights]
    common: Scalar = ONE
    for factor in Counter(factor for own in powers for factor in own):
        exponents = sorted((own.get(factor, 0) for own in powers), reverse=True)
        common *= factor ** (exponents[-1] if exponents[-1] > 0 else min(0, _median(exponents)))
    return common


def _median(descending: Sequence[int]) -> int:
    return descending[(len(descending) - 1) // 2]


@dataclass(frozen=True)
class Arranger:
    """Writes values in nats or `bits`, where `signs` hold. `variables` are those of a series.

    `probabilities` may be arguments of h, as the arguments of logarithms may. None forbids h.
    """

    signs: Signs
    variables: Collection[str]
    bits: bool
    compact: Compact
    probabilities: Sequence[Scalar] | None
    dimension: int = 1  # the power of the unit

    def tree(self, value: ExactValue) -> t.Tree:
        """The shortest of the arrangements that are tried."""
        if isinstance(value, LogPolynomial) or self.dimension > 1:
            whole, base_two = LogPolynomial.of(value), self.dimension * self.bits
            write = self.compact.write if value.names else exact.factored
            return products.log_polynomial(whole, self.signs, self.variables, write, base_two)
        if not value.names:
            return self._plain([(None, value.rational), *value.logs])
        rest, entropies = self._with_entropies(value)
        plain = self._factor_outside(value, [])
        if not entropies:
            return plain
        return min(self._factor_outside(rest, entropies), plain, key=self._cost)

    def _factor_outside(self, value: LogLinear, entropies: Entropies) -> t.Tree:
        """The value plus the entropies, with what they share outside a bracket if that pays."""
        weights = [w for w in [value.rational, *(w for _, w in [*value.logs, *entropies])] if w]
        flat = self._sum(value, entropies)
        if len(weights) == 1 and entropies:
            return t.scaled(self.compact.write(weights[0]), self._entropy(entropies[0][0]))
        if len(t.terms_of(flat)) < 2 or len(weights) < 2:
            return flat
        if (common := _common_factor(weights)) == ONE:
            return flat
        inside = self._sum(value * (1 / common), [(x, w / common) for x, w in entropies])
        outside = nesting.short(common)
        if all(isinstance(term, t.Negative) for term in t.terms_of(inside)):
            inside, outside = t.add(map(t.negative, t.terms_of(inside))), t.negative(outside)
        has_fraction = any(isinstance(part, t.Fraction) for part in t.parts(inside))
        taken_out = t.multiply([outside, inside]) if has_fraction else t.scaled(outside, inside)
        gain = 1 if common.q != 1 and len(weights) > 2 else _GAIN
        return taken_out if self._cost(taken_out) <= gain * self._cost(flat) else flat

    def _cost(self, tree: t.Tree) -> float:
        return pieces.cost([tree, *(value for _, value in self.compact.definitions([tree]))])

    def _is_small(self, value: Scalar) -> bool:
        """Whether a value holds a variable of the series."""
        return not set(self.variables).isdisjoint(names_of(value))

    def _with_entropies(self, value: LogLinear) -> tuple[LogLinear, Entropies]:
        """The value as a rest and multiples of h(x), each of which removes two logarithms."""
        arguments = [a for a, _ in reversed(value.logs) if isinstance(a, RationalFunction)]
        has_real_number = any(map(reals.is_constant, arguments))  # which a difference would split
        if self.probabilities is None or len(arguments) > _MOST_ENTROPIES or has_real_number:
            return value, []
        found: Entropies = []
        for x in dict.fromkeys([*arguments, *(-a for a in arguments), *self.probabilities]):
            if isinstance(x, fmpq) or self._is_small(x):
                continue
            entropy, weights = binary_entropy(x), dict(value.logs)
            if not all(a in weights or isinstance(a, fmpq) for a, _ in entropy.logs):
                continue
            longest, own = entropy.logs[-1]
            rest = value - entropy * (weight := weights[longest] / own)
            if len(rest.logs) <= len(value.logs) - 2 and self._is_probability(x):
                value = rest
                found.append(
                    (min(x, 1 - x, key=lambda y: nesting.length(nesting.short(y))), weight)
                )
        return value, found[::-1]

    def _is_probability(self, x: Scalar) -> bool:
        return self.signs.get(x) == self.signs.get(1 - x) == 1

    @staticmethod
    def _entropy(x: Scalar) -> t.Tree:
        return t.Call(ENTROPY, nesting.short(x))

    def _sum(self, value: LogLinear, entropies: Entropies) -> t.Tree:
        """The entropies, and then the value, with one bracket for each long weight that repeats."""
        groups: dict[Scalar, list[WeightedLog]] = defaultdict(list)
        terms: list[WeightedLog] = [(None, value.rational), *value.logs]
        keys = [_without_constant(weight) for _, weight in terms]
        for key, term in zip(keys, terms):
            groups[key].append(term)
        brackets = {
            key: self._bracket(group)
            for key, group in groups.items()
            if self._is_worth_a_bracket(key, group)
        }
        rest = [term for key, term in zip(keys, terms) if key not in brackets]
        written = [
            *(t.multiply([self.compact.write(w), self._entropy(x)]) for x, w in entropies),
            *t.terms_of(self._plain(rest)),
            *brackets.values(),
        ]
        return t.add(sorted(written, key=self._is_singular) if self.variables else written)

    def _is_worth_a_bracket(self, shared: Scalar, terms: Sequence[WeightedLog]) -> bool:
        """Whether the plain form would write a weight with a sum in it more than once."""
        if isinstance(shared, fmpq) or len(terms) < 2 or len(shared.p) < 2:
            return False
        return len(t.terms_of(self._plain([(a, w / shared) for a, w in terms], bits=False))) > 1

    def _bracket(self, terms: Sequence[WeightedLog]) -> t.Tree:
        """Terms with proportional weights, as a common weight times a sum of whole multiples."""
        first = terms[0][1]
        ratios = [exact.irreducible_powers(weight / first)[0] for _, weight in terms]
        common = first * fmpq(1, math.lcm(*(int(ratio.q) for ratio in ratios)))
        inside = self._plain([(argument, weight / common) for argument, weight in terms])
        return t.multiply([self.compact.write(common), inside])

    def _plain(self, terms: Sequence[WeightedLog], bits: bool | None = None) -> t.Tree:
        """The terms one after another, in the unit of the page unless `bits` says otherwise."""
        rational = sum((weight for argument, weight in terms if argument is None), ZERO)
        value = LogLinear(rational, tuple((a, w) for a, w in terms if a is not None))
        write = self.compact.write
        nats = exact.log_linear(value, self.signs, self.variables, write, nesting.short_sum)
        return exact.in_base_two(nats) if (self.bits if bits is None else bits) else nats

    def _is_singular(self, term: t.Tree) -> bool:
        """Whether a term holds the logarithm of a variable, and so comes last."""
        logarithms = filter(t.is_logarithm, t.parts(term))
        return any(part in self.variables for log in logarithms for part in t.parts(log))


def _without_constant(value: Scalar) -> Scalar:
    """A value that is the same for all its nonzero multiples."""
    return ONE if isinstance(value, fmpq) else value / exact.irreducible_powers(value)[0]
