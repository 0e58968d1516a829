"""Where a series is taken. The engine expands in one variable, about 0, from above."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TypeVar, cast

from flint import fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar, parameter
from hmmsym.algebra.signs import Signs
from hmmsym.model.quantity import Quantity
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series.coefficients import Expansion
from hmmsym.typeset import text
from hmmsym.typeset.exact import scalar, show
from hmmsym.typeset.tree import Relation

Exactly = TypeVar("Exactly", bound=ExactValue)


def _may_be_positive(values: list[Scalar]) -> bool:
    numbers = (value for value in values if isinstance(value, fmpq))
    return all(number > 0 for number in numbers) and not Signs(values).is_empty


@dataclass(frozen=True)
class Point:
    """One variable is written around + side·t. Several are each multiplied by t, about 0.

    The engine expands in t. Several variables stay in the coefficients, and t is then set to 1.
    If it `has_corner`, an entry such as √(x²) is another analytic function on the other side.
    """

    variables: tuple[str, ...]
    around: fmpq = ZERO
    side: int = 1
    has_corner: bool = field(default=False, compare=False)

    @staticmethod
    def inside(quantity: Quantity, variables: tuple[str, ...], around: fmpq) -> Point:
        """The point with its side, which is above it unless only the other holds valid models.

        Where either may, as the signs of other parameters decide, those are taken to be positive.
        """
        above = Point(variables, around)
        lowest = above._lowest_terms(quantity)
        for name, power, value in lowest:
            if power < 0 or (power == 0 and isinstance(value, fmpq) and value < 0):
                fault = "divides by zero" if power else f"is negative ({show(value, decimal=True)})"
                raise HypothesisError(f"at {above} there is no model: an entry of {name} {fault}")
        others = [parameter(name) for name in quantity.parameters if name not in variables]
        for assumed, side in product((others, []), (1,) if above.several else (1, -1)):
            if _may_be_positive([*assumed, *(value * side**power for _, power, value in lowest)]):
                return replace(above, side=side)
        raise HypothesisError(f"there is no model near {above}: an entry is negative on each side")

    def _lowest_terms(self, quantity: Quantity) -> list[tuple[str, int, Scalar]]:
        """Each entry's model, and the power and the coefficient of its lowest term."""
        return [
            (process.name or "a model", *taylor.lowest(entry, self.variable))
            for process in self.centred(quantity).processes
            for entry in filter(None, process.values())
        ]

    @property
    def several(self) -> bool:
        return len(self.variables) > 1

    @property
    def variable(self) -> str:
        """The name of t."""
        return " + ".join(self.variables)

    @property
    def distance(self) -> Scalar:
        """t, for one variable, in terms of that variable."""
        return (parameter(self.variable) - self.around) * self.side

    @property
    def side_tree(self) -> Relation:
        """The inequality that the variables meet, such as x > 0."""
        names = Relation(",", self.variables)
        return Relation(">" if self.side > 0 else "<", (names, scalar(self.around)))

    @property
    def side_text(self) -> str:
        return text.source(self.side_tree)

    def __str__(self) -> str:
        return f"{' = '.join(self.variables)} = {self.around}"

    @property
    def substitution(self) -> dict[str, Scalar]:
        """Each variable in terms of t."""
        t = parameter(self.variable)
        if self.several:
            return {name: parameter(name) * t for name in self.variables}
        return {self.variable: t * self.side + self.around} if self.around or self.side < 0 else {}

    def centred(self, quantity: Quantity) -> Quantity:
        """The quantity as a function of t."""
        return quantity.substituted(self.substitution)

    def in_distance(self, terms: Sequence[Exactly]) -> list[Exactly]:
        """Whole coefficients in the variables as those of t^k, with log t in them."""
        t, shift = parameter(self.variable), self.substitution
        if not shift:
            return list(terms)
        return [
            cast(Exactly, term.substitute(shift) * (t**-k if self.several else fmpq(self.side**k)))
            for k, term in enumerate(terms)
        ]

    def in_own_variables(self, term: ExactValue, k: int) -> ExactValue:
        """The coefficient of t^k, with log t in it, as the whole coefficient in the variables."""
        if self.substitution:
            term = term.substitute({self.variable: ONE if self.several else self.distance})
        return term * fmpq(self.side**k)

    def restored(self, found: Expansion) -> tuple[list[LogLinear], list[Scalar]]:
        """Expansion in t as whole coefficients in the variables, and values known positive."""
        if self.several:
            return found.plain, [*map(parameter, self.variables), *found.facts]
        terms = [
            (a + LogLinear.of(ZERO, [(self.distance, b)]) if b else a) * fmpq(self.side**k)
            for k, (a, b) in enumerate(zip(found.plain, found.logs))
        ]
        return terms, [self.distance, *found.facts]
