"""What every statistic has, and what it can find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, NoReturn, TypeAlias

from flint import fmpq

from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.numeric.capacity import Attained
from hmmsym.numeric.likeliest import Repeated
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question import options as o
from hmmsym.question.forms import AsNumber, AsSeries, AtLength, Form
from hmmsym.question.subjects import Kind, Subject
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import enumeration
from hmmsym.series.coefficients import BallExpansion, Expansion, LogExpansion
from hmmsym.typeset.tree import Literal

Estimates = list[tuple[Outcome, Outcome]]  # a_k and b_k, for each order k


class Optimum(NamedTuple):
    """The greatest value over the orders α, and an order that attains it."""

    value: Outcome | Infinite
    alpha: fmpq


Found: TypeAlias = Outcome | Infinite | Optimum | Repeated | Attained


def decorated(letter: str, below: object = None, above: object = None) -> Literal:
    """D_N^(k), for our own letters and numbers."""
    plain, code, extents = letter, letter, [0.0]
    if below is not None:
        plain, code = f"{plain}_{below}", f"{code}_{{{below}}}"
        extents.append(0.6 * len(str(below)))
    if above is not None:
        plain, code = f"{plain}^({above})", f"{code}^{{({above})}}"
        extents.append(0.4 * len(str(above)) + 0.65)
    return Literal(plain, code, 0.95 + max(extents))


@dataclass(frozen=True)
class Statistic(o.Options):
    """A subclass has its options as fields, and sets those of these constants that differ."""

    command: ClassVar[str]  # what a saved number of it is called
    noun: ClassVar[str]  # what messages call it
    kinds: ClassVar[tuple[Kind, ...] | None] = None  # the subjects that have it, if not all do
    dimension: ClassVar[int] = 1  # the power of the unit: 0 for a moment, 2 for a variance
    methods: ClassVar[tuple[str, ...]] = ()  # that the caller may name for a number
    is_on_windows: ClassVar[bool] = False  # whether its series is, and so may hold powers of log ε
    is_formal: ClassVar[bool] = False  # whether nothing is proved of that series' remainder

    @classmethod
    def meant(cls, options: Mapping[str, object]) -> "type[Statistic]":
        """The statistic that these options really ask for."""
        return cls

    @classmethod
    def prepared(cls, subject: Subject) -> Subject:
        """The subject with only what this statistic depends on."""
        return subject

    def title(self, kind: Kind) -> str:
        """What a heading calls it."""
        return f"{kind} {self.noun}"

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        """What an equation calls it: per symbol in the long run, or on n symbols."""
        return decorated(kind.letter, n)

    @property
    def caveat(self) -> str:
        """What a reader must be told beside its value."""
        return ""

    def number(self, subject: Subject, form: AsNumber) -> Found:
        self.refuse(AsNumber)

    def series(self, quantity: Quantity, variable: str, order: int, n: int | None) -> Expansion:
        """The exact coefficients about 0, from above."""
        self.refuse(AsSeries)

    def estimated_series(
        self, quantity: Quantity, variable: str, form: AsSeries, goal: Goal
    ) -> Estimates:
        """Those coefficients as decimals, where they have no exact form."""
        self.refuse(AsSeries)

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion | None:
        """Its exact coefficients on windows about 0, or None if it has only decimals."""
        return None

    def ball_series(self, subject: Subject, variable: str, order: int) -> BallExpansion | None:
        """Those coefficients as balls, or None if it has only exact ones."""
        return None

    def finite(self, sites: Sequence[Quantity]) -> enumeration.OnWords:
        self.refuse(AtLength)

    def refuse(self, form: type[Form]) -> NoReturn:
        raise HypothesisError(f"there is no {form.noun} for the {self.noun}")
