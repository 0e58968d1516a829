"""The third axis of a question: the form of the answer, with that form's options.

`answers/path.py` names the function that answers each.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from hmmsym.algebra.rational import ZERO
from hmmsym.numeric.outcome import Goal
from hmmsym.question import options as o
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import option

METHODS = "exact", "operator", "words", "sampling"  # for a number


@dataclass(frozen=True)
class Form(o.Options):
    """`command` is what a saved result of the form is called, and `noun` what messages call it."""

    command: ClassVar[str]
    noun: ClassVar[str]


@dataclass(frozen=True)
class AsNumber(Form):
    """One number: per symbol in the long run, or with `n` on so many symbols."""

    command, noun = "rate", "number"
    digits: o.Places = None
    method: Annotated[str | None, o.one_of(*METHODS)] = None
    seed: o.RandomSeed = 0
    n: o.AnyLength = None

    @property
    def goal(self) -> Goal:
        return Goal.of(self.digits)


@dataclass(frozen=True)
class AsSeries(Form):
    """Coefficients 0 to `order` about a point: exact, or with `digits` as decimals."""

    command, noun = "series", "series"
    order: o.Order
    var: o.VariableList
    n: o.AnyLength = None
    around: o.Rational = ZERO
    digits: o.Places = None
    method: Annotated[str | None, o.one_of("exact", "operator")] = None

    def __post_init__(self) -> None:
        if len(self.var) > 1 and (self.around or self.in_decimals):
            raise InputError(
                "a series in several variables is exact, and about 0: leave out "
                f"{option('around')} and {option('digits')}"
            )

    @property
    def in_decimals(self) -> bool:
        return self.digits is not None or self.method == "operator"

    def saved(self) -> dict[str, o.Json]:
        """One variable is saved as itself, and not as a list."""
        return super().saved() | ({"var": self.var[0]} if len(self.var) == 1 else {})


@dataclass(frozen=True)
class AtLength(Form):
    """The exact values on `n` symbols.

    Where a model is given for each site, `sites` says how many of the subject's are P's and Q's.
    """

    command, noun = "finite", "exact value at finite N"
    n: o.Length
    sites: Annotated[tuple[int, ...] | None, lambda _, counts, __: tuple(map(int, counts))] = None


@dataclass(frozen=True)
class AsSettling(Form):
    """The coefficients of the values on 1 to `n` symbols, and where each becomes final."""

    command, noun = "settle", "settling table"
    order: o.Order
    var: o.Variable
    n: o.AnyLength = None


@dataclass(frozen=True)
class AsRadius(Form):
    """The radius of convergence of the series about a point."""

    command, noun = "radius", "radius of convergence"
    var: o.Variable
    around: o.Rational = ZERO


@dataclass(frozen=True)
class AsFormula(Form):
    """One coefficient for any alphabet, with its value at the subject's models if it has any."""

    command, noun = "formula", "closed form"
    regime: Annotated[str, o.one_of("high-snr", "almost-memoryless")]
    order: Annotated[int, o.whole(0, limits.FORMULA_ORDER)]
    var: Annotated[str | None, lambda _, name, __: str(name)] = None


@dataclass(frozen=True)
class AsPairs(Form):
    """The number for each ordered pair of the subject's models."""

    command, noun = "distances", "matrix of pairs"
    names: Annotated[tuple[str, ...], lambda _, names, __: tuple(map(str, names))]
    digits: o.Places = None
    symmetric: o.Flag = False
    seed: o.RandomSeed = 0
    jobs: Annotated[int | None, lambda _, jobs, __: jobs] = None

    def saved(self) -> dict[str, o.Json]:
        """The number of workers does not affect the result."""
        return {name: value for name, value in super().saved().items() if name != "jobs"}


@dataclass(frozen=True)
class AsCurvature(Form):
    """Fisher's matrix: the second derivatives of the divergence from the model `at` a point."""

    command, noun = "fisher", "Fisher matrix"
    at: o.Values
    digits: o.Places = None
