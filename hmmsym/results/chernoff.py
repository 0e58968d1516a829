"""A number that is the greatest over the orders α, with an order that attains it."""

from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from hmmsym.question.options import Json
from hmmsym.results.rates import Certified, Estimate, Exact, Rate
from hmmsym.typeset import decimals


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AtOrder(Rate):
    """`alpha` attains the value within its error, and so has about half as many right digits."""

    alpha: Fraction

    @property
    def _alpha_text(self) -> str:
        return decimals.significant(fmpq(*self.alpha.as_integer_ratio()), 40, trim=True)

    def _fields(self) -> dict[str, Json]:
        return super()._fields() | {"alpha": self._alpha_text}

    def _notes(self) -> list[str]:
        return [*super()._notes(), f"reached, within the error, at alpha = {self._alpha_text}"]


@dataclass(frozen=True, repr=False, eq=False)
class CertifiedAtOrder(AtOrder, Certified):
    """A `Certified` with its `alpha`."""


@dataclass(frozen=True, repr=False, eq=False)
class ExactAtOrder(AtOrder, Exact):
    """An `Exact` with its `alpha`."""


@dataclass(frozen=True, repr=False, eq=False)
class EstimateAtOrder(AtOrder, Estimate):
    """An `Estimate` with its `alpha`."""


def at_order(rate: Rate, alpha: fmpq) -> AtOrder:
    order = Fraction(int(alpha.p), int(alpha.q))
    kinds = ExactAtOrder, CertifiedAtOrder, EstimateAtOrder
    kind = next(kind for kind in kinds if issubclass(kind, type(rate)))
    return kind(**vars(rate), alpha=order)
