"""What a numeric engine is asked for, and what it hands back."""

from dataclasses import dataclass

from flint import arb

from hmmsym.algebra.logs import LogLinear
from hmmsym.runtime import limits

DEFAULT_DIGITS = 15


@dataclass(frozen=True)
class Goal:
    """An error of 10^−digits. With no digits: 15 if a few seconds buy them."""

    digits: int | None = None
    quick: float = 2.0  # seconds of estimated work that count as no wait

    def __post_init__(self) -> None:
        if self.digits is not None:
            limits.whole("digits", self.digits, 1, limits.DIGITS)

    @property
    def places(self) -> int:
        return self.digits or DEFAULT_DIGITS

    @property
    def tolerance(self) -> arb:
        """What leaves room for the rounding of the printed value, in bits too."""
        return (arb(10) ** -self.places / 3).lower()

    @property
    def seconds(self) -> float:
        """The budget, as estimated work: no result depends on a clock."""
        return self.quick if self.digits is None else limits.RATE_SECONDS.ceiling

    @property
    def proof_seconds(self) -> float:
        """The budget for a certificate, which is small where sampling would soon give the digits."""
        return self.quick if self.places <= 4 else self.seconds


@dataclass(frozen=True)
class Outcome:
    """A ball that holds the truth; or, if `estimated`, a value with its standard error as the radius."""

    ball: arb
    method: str
    estimated: bool = False
    exact: LogLinear | None = None
