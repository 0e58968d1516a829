"""The options of statistics and forms, each as a type that carries its own check.

A caller's arguments and the inputs of a saved result pass through the same checks.
"""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from flint import fmpq

from hmmsym.model import entries, parameters
from hmmsym.question.subjects import Subject
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import option

if TYPE_CHECKING:
    from fractions import Fraction

    from sympy import Expr, Symbol

NumberLike: TypeAlias = "int | float | str | Fraction | Decimal | fmpq | Expr"
"""Read exactly: 0.3 and "3/10" are one number."""
Name: TypeAlias = "str | Symbol"
Json: TypeAlias = "str | int | float | bool | list[Json] | dict[str, Json] | None"


def number(name: str, value: object) -> fmpq:
    exact = entries.scalar(value, option(name))
    if not isinstance(exact, fmpq):
        raise InputError(f"{option(name)} must be a rational number, not {value!r}")
    return exact


def _exponent(name: str, value: object, _: Subject) -> fmpq:
    power = number(name, value)
    limits.EXPONENT.check(int(abs(power).ceil()))
    return power


def _point(name: str, values: Mapping[Name, object], _: Subject) -> dict[str, fmpq]:
    return {str(parameter): number(name, value) for parameter, value in values.items()}


def whole(least: int, limit: limits.Limit | None = None) -> Any:
    """The check of a whole number, from `least` up to its limit."""
    return lambda name, value, _: limits.whole(name, value, least, limit)


def one_of(*choices: str) -> Any:
    """The check of an option that is one of a few words."""

    def check(name: str, value: object, _: Subject) -> str:
        if value not in choices:
            raise InputError(f"{option(name)} must be one of {', '.join(choices)}, not {value!r}")
        return str(value)

    return check


# A check takes the option's name, the value given and the subject, and returns the value to keep.
Rational = Annotated[fmpq, lambda name, value, _: number(name, value)]
Exponent = Annotated[fmpq, _exponent]
Order = Annotated[int, whole(0, limits.ORDER)]
Length = Annotated[int, whole(1, limits.WORD_LENGTH)]
AnyLength = Annotated[int | None, whole(1, limits.WORD_LENGTH)]  # None is the limit, or a default
Places = Annotated[int | None, whole(1, limits.DIGITS)]
RandomSeed = Annotated[int, whole(0)]
Flag = Annotated[bool, lambda _, value, __: bool(value)]
Values = Annotated[Mapping[str, fmpq], _point]
Variable = Annotated[str, lambda _, value, subject: parameters.expansion_variable(value, subject)]
VariableList = Annotated[
    tuple[str, ...], lambda _, value, subject: parameters.expansion_variables(value, subject)
]


def as_saved(value: object) -> Json:
    """An option's value for JSON, in which exact numbers are text."""
    if isinstance(value, Mapping):
        return {str(key): as_saved(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [as_saved(item) for item in value]
    return value if value is None or isinstance(value, int) else str(value)


@dataclass(frozen=True)
class Options:
    """A dataclass whose fields have the types above."""

    @classmethod
    def read(cls, given: Mapping[str, object], subject: Subject) -> Self:
        """The options among those given that are its own, checked. Others are passed over."""
        checked = {}
        for field in fields(cls):
            if given.get(field.name) is not None or field.default is MISSING:
                (check,) = field.type.__metadata__  # type: ignore[union-attr]
                checked[field.name] = check(field.name, given.get(field.name), subject)
        return cls(**checked)

    def saved(self) -> dict[str, Json]:
        return {field.name: as_saved(getattr(self, field.name)) for field in fields(self)}
