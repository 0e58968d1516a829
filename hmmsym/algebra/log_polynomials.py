"""Exact polynomials in logarithms, such as a variance or a coefficient of a capacity.

Each logarithm is one more name of an exact scalar. The arguments are reduced to the basis that
`LogLinear` and `relations` find, so a value that is 0 nearly always looks so. Where it does not,
equality is decided as for any value with functions in it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeAlias

from flint import arb

from hmmsym.algebra import functions, reals, relations, taylor
from hmmsym.algebra.logs import LogLinear, SparseVector
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    Scalar,
    all_names,
    names_of,
    parameter,
    split,
    substitute,
)
from hmmsym.algebra.signs import Signs

Monomial: TypeAlias = tuple["Logarithm", ...]  # a factor is repeated as often as its power


class Logarithm(str):
    """The name of the parameter that stands for log|argument|. No user can type it."""

    argument: Scalar

    def __new__(cls, argument: Scalar) -> Logarithm:
        name = super().__new__(cls, f"#log{sha256(repr(argument).encode()).hexdigest()[:32]}")
        name.argument = argument
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return Logarithm, (self.argument,)


def logarithms_in(value: Scalar) -> list[Logarithm]:
    return [name for name in names_of(value) if isinstance(name, Logarithm)]


def _named(value: LogLinear) -> Scalar:
    return sum((weight * parameter(Logarithm(x)) for x, weight in value.logs), value.rational)


def logarithms(arguments: Sequence[Scalar]) -> list[Scalar]:
    """The logarithm of each argument, in the names of one basis."""
    values = relations.restored([LogLinear(ZERO, ((x, ONE),)) for x in arguments])
    # Those share a basis of algebraic numbers, which must not be split. The rest are given one.
    terms = [(x, SparseVector({k: w})) for k, value in enumerate(values) for x, w in value.logs]
    is_kept = {x: bool(names_of(x)) and reals.is_constant(x) for x, _ in terms}
    rest = LogLinear.several([x.rational for x in values], (t for t in terms if not is_kept[t[0]]))
    kept = (LogLinear(ZERO, tuple(t for t in value.logs if is_kept[t[0]])) for value in values)
    return [_named(a) + _named(b) for a, b in zip(rest, kept)]


def monomials(value: Scalar) -> dict[Monomial, Scalar]:
    """The weight of each product of logarithms."""
    terms: dict[Monomial, Scalar] = {(): value}
    for name in logarithms_in(value):
        terms = {
            (*monomial, *[name] * power): weight
            for monomial, rest in terms.items()
            for power, weight in enumerate(taylor.coefficients(rest, name))
            if weight
        }
    return terms


def _joined(terms: Iterable[tuple[Iterable[Scalar], Scalar]]) -> Scalar:
    """The sum of weights times products. Like weights are summed first, which is far quicker."""
    by_denominator: dict[object, Scalar] = defaultdict(lambda: ZERO)
    for factors, weight in terms:
        by_denominator[str(weight.q)] += math.prod(factors, start=weight)
    return sum(by_denominator.values(), ZERO)


@dataclass(frozen=True, eq=False)
class LogPolynomial:
    """A polynomial in `Logarithm`s. `of` builds one whose logarithms are independent."""

    polynomial: Scalar = ZERO

    @staticmethod
    def of(value: Scalar | LogLinear | LogPolynomial) -> LogPolynomial:
        if isinstance(value, LogPolynomial):
            return value
        value = _named(value) if isinstance(value, LogLinear) else value
        names = logarithms_in(value)
        spelled = zip(names, logarithms([name.argument for name in names]))
        value = substitute(value, {name: x for name, x in spelled if x != parameter(name)})
        if reals.hidden(names_of(value)):
            terms = monomials(value).items()
            value = _joined((map(parameter, m), functions.simplified(w)) for m, w in terms)
        return LogPolynomial(value)

    def __neg__(self) -> LogPolynomial:
        return LogPolynomial(-self.polynomial)

    def __mul__(self, factor: Scalar) -> LogPolynomial:
        return LogPolynomial(self.polynomial * factor)

    def __bool__(self) -> bool:
        return bool(self.polynomial)

    @property
    def _all_names(self) -> list[str]:
        logs = logarithms_in(self.polynomial)
        others = (name for name in names_of(self.polynomial) if name not in logs)
        return [*dict.fromkeys([*others, *all_names(name.argument for name in logs)])]

    @property
    def names(self) -> tuple[str, ...]:
        """The user's parameters that it depends on."""
        return reals.free(self._all_names)

    @property
    def hidden(self) -> list[reals.Hidden]:
        return reals.hidden(self._all_names)

    @property
    def simplest(self) -> ExactValue:
        """The same value as a `LogLinear`, if no logarithms are multiplied."""
        terms = monomials(self.polynomial)
        if any(len(monomial) > 1 for monomial in terms):
            return self
        logs = [(monomial[0].argument, weight) for monomial, weight in terms.items() if monomial]
        return relations.restored([LogLinear.of(terms.get((), ZERO), logs)])[0]

    def substitute(self, settings: Mapping[str, Scalar]) -> LogPolynomial:
        moved: dict[str, Scalar] = {
            name: parameter(Logarithm(functions.substitute(name.argument, settings)))
            for name in logarithms_in(self.polynomial)
        }
        return LogPolynomial.of(functions.substitute(self.polynomial, {**settings, **moved}))

    @property
    def as_function(self) -> LogLinear:
        """The same value, with its logarithms as functions of the kind that entries may hold."""
        logs: dict[str, Scalar] = {
            name: parameter(reals.Hidden("log", name.argument**2)) / 2
            for name in logarithms_in(self.polynomial)
        }
        return LogLinear(substitute(self.polynomial, logs))

    def ball(self, bits: int) -> arb:
        """A value free of parameters, to `bits` bits both absolute and relative."""
        return self.as_function.ball(bits)

    def expanded(self, variable: str, order: int) -> list[LogPolynomial]:
        """Its coefficients about 0, with the variable's logarithm. A pole divides by zero."""
        x, reach = parameter(variable), order + taylor.lowest(self._denominator, variable)[0]
        series: dict[str, Scalar] = {}
        for name in logarithms_in(self.polynomial):
            power, lead, tail = taylor.expand_log(name.argument, variable, reach)
            lowest = parameter(Logarithm(x)) * power + parameter(Logarithm(lead))
            series[name] = lowest + taylor.polynomial(tail, x)
        whole = substitute(self.polynomial, series)
        if whole and (pole := taylor.lowest(whole, variable)[0]) < 0:
            scaled = taylor.expand(whole / x**pole, variable, order - pole)
            if any(map(LogPolynomial.of, scaled[:-pole])):
                raise ZeroDivisionError("a pole")
            return list(map(LogPolynomial.of, scaled[-pole:]))
        return list(map(LogPolynomial.of, taylor.expand(whole, variable, order)))

    @property
    def _denominator(self) -> Scalar:
        return split(self.polynomial)[1]


ExactValue: TypeAlias = LogLinear | LogPolynomial


def by_powers(value: ExactValue, argument: Scalar) -> list[ExactValue]:
    """The weights of 1, log|argument|, its square and so on. The argument must be irreducible."""
    if isinstance(value, LogPolynomial):
        weights = taylor.coefficients(value.polynomial, Logarithm(argument))
        return [LogPolynomial(weight).simplest for weight in weights]
    plain = LogLinear(value.rational, tuple(log for log in value.logs if log[0] != argument))
    return [plain, *(LogLinear(weight) for x, weight in value.logs if x == argument)]


def total(values: Sequence[ExactValue]) -> ExactValue:
    """The sum, which is a `LogLinear` if all the values are."""
    if len(linear := [x for x in values if isinstance(x, LogLinear)]) == len(values):
        return LogLinear.total(linear)
    return LogPolynomial.of(sum((LogPolynomial.of(x).polynomial for x in values), ZERO))


def difference(a: ExactValue, b: ExactValue) -> ExactValue:
    """The value of a − b, in its simplest form."""
    gap = total([a, -b])
    return gap.simplest if isinstance(gap, LogPolynomial) else relations.restored([gap])[0]


def comparable(a: ExactValue, b: ExactValue) -> tuple[LogLinear, LogLinear]:
    """Two values for `relations` to compare, whose difference is that of these."""
    if isinstance(a, LogLinear) and isinstance(b, LogLinear):
        return a, b
    gap = difference(a, b)
    return gap.as_function if isinstance(gap, LogPolynomial) else gap, LogLinear()


def equal(a: ExactValue, b: ExactValue, signs: Signs | None = None) -> bool | None:
    """Whether two values are proved equal or proved to differ. None if they only seem equal."""
    return relations.equal(*comparable(a, b), signs or Signs())


def restored(values: Sequence[ExactValue]) -> list[ExactValue]:
    """What `relations.restored` gives. A `LogPolynomial` is in that form already."""
    linear = iter(relations.restored([x for x in values if isinstance(x, LogLinear)]))
    return [next(linear) if isinstance(x, LogLinear) else x for x in values]
