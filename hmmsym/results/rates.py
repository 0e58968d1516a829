"""A number with its kind: exact, certified or estimated."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

from flint import fmpq

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.model.quantity import Infinite
from hmmsym.numeric.outcome import Certainty, Goal, Outcome
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.question.subjects import Unit
from hmmsym.results.base import Result, Symbolic
from hmmsym.results.digits import Digits, as_mpf
from hmmsym.results.page import Page
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Remark

if TYPE_CHECKING:
    from mpmath import mpf
    from sympy import Expr


@dataclass(frozen=True, repr=False, eq=False)
class Rate(Result, Symbolic):
    """A number with an error, and with what that error means.

    It converts by `float`, `round`, `mpmath.mpf` and `sympify`, and formats and compares as its
    value does. It has no arithmetic, which would lose its error.

    Attributes
    ----------
    value, error : mpmath.mpf
    kind : {"exact", "certified", "estimate"}
    method : str
        How it was found, for people to read.
    reached : bool
        Whether it has the digits asked for, or by default one significant digit.

    Examples
    --------
    >>> rate = hs.entropy_rate(hs.binary_symmetric(0.2, 0.1))
    >>> 0.6 < rate <= 1, f"{rate:.4f}", rate.kind
    (True, '0.6124', 'certified')
    """

    question: Question[Any]
    name: t.Tree
    digits: Digits | None  # None if it is infinite or symbolic
    method: str
    reached: bool = True
    kind: ClassVar[str]

    @property
    def unit(self) -> str:
        return self.question.unit

    @property
    def infinite(self) -> bool:
        return False

    @property
    def ok(self) -> bool:
        return self.reached

    @property
    def _decimal(self) -> Digits:
        if self.digits is None:
            raise InputError("this result holds parameters: use .expr, or set them first")
        return self.digits

    @property
    def value(self) -> mpf:
        import mpmath

        return mpmath.inf if self.infinite else as_mpf(self._decimal.value)

    @property
    def error(self) -> mpf:
        return as_mpf(fmpq(0) if self.infinite else self._decimal.error)

    @property
    def _number(self) -> Fraction | float:
        """The exact fraction of its decimal, or infinity, which comparisons use."""
        value = self._decimal.value
        return Fraction(int(value.p), int(value.q))

    def _compare(self, holds: Callable[[object, object], bool], other: object) -> bool:
        """Whether a relation holds between this and another number, of any common library."""
        if isinstance(other, Rate):
            return bool(holds(self._number, other._number))
        if isinstance(other, numbers.Rational | float | Decimal):
            return bool(holds(self._number, other))
        if hasattr(other, "is_Number"):  # SymPy's
            return bool(holds(self._sympy_(), other))
        if isinstance(other, numbers.Real):  # mpmath's, or a short float of NumPy's
            return bool(holds(self.value, other))
        return NotImplemented  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return self._compare(operator.eq, other)

    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)  # type: ignore[arg-type]

    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)  # type: ignore[arg-type]

    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)  # type: ignore[arg-type]

    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)  # type: ignore[arg-type]

    def __hash__(self) -> int:
        return hash(self._number)

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(self._number)

    def __round__(self, places: int | None = None) -> float:
        number = self._number
        if isinstance(number, float):  # infinity
            return number
        return round(number) if places is None else float(round(number, places))

    def __format__(self, spec: str) -> str:
        """The number formatted as a `Decimal`, so that no digit comes from a float."""
        if not spec:
            return str(self)
        return format(Decimal("inf" if self.infinite else str(self._decimal)), spec)

    def _mpmath_(self, prec: int, rounding: str) -> mpf:
        return self.value

    def _sympy_(self) -> Expr:
        import sympy

        return sympy.Float(self.value, max(15, len(str(self._decimal))))

    def _fields(self) -> dict[str, Json]:
        value, error = ("inf", "0") if self.infinite else (None, None)
        if self.digits is not None:
            value, error = str(self.digits), self.digits.error_text
        return {"value": value, "error": error, "kind": self.kind, "method": self.method}

    def _notes(self) -> list[str]:
        return [f"{self.kind}: {self.method}", *([f"in {self.unit}"] if self.unit else [])]

    @property
    def meaning(self) -> str:
        """What the error means, as a sentence for the page."""
        return "The error is a proved bound."

    def _remarks(self, latex: bool, meaning: str) -> list[Block]:
        """The kind, method and unit in short, and for LaTeX as sentences too."""
        notes = Remark("; ".join(self._notes()))
        unit = f"The unit is {self.unit}. " if self.unit else ""
        return [notes, Remark(unit + meaning, printed=True)] if latex else [notes]

    def _blocks(self, latex: bool) -> list[Block]:
        right = t.Measured(str(self._decimal), self._decimal.error_text)
        return [Equation(self.name, right), *self._remarks(latex, self.meaning)]


@dataclass(frozen=True, repr=False, eq=False)
class Certified(Rate):
    """A `Rate` whose truth is proved to lie within `error` of `value`.

    Examples
    --------
    >>> rate = hs.entropy_rate(hs.binary_symmetric(0.2, 0.1), digits=30)
    >>> isinstance(rate, hs.Certified), rate.error <= 1e-30
    (True, True)
    """

    kind: ClassVar[str] = Certainty.CERTIFIED.value


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Rate):
    """A `Rate` whose error is measured and not proved.

    Attributes
    ----------
    seed : int or None
        With a seed, `error` is one standard error of a sample. Without, it comes from the change
        between two resolutions.

    Examples
    --------
    >>> hs.entropy_rate(hs.binary_symmetric(0.2, 0.1), 3, method="sampling", seed=7).seed
    7
    """

    seed: int | None = None
    kind: ClassVar[str] = Certainty.ESTIMATE.value

    def _fields(self) -> dict[str, Json]:
        return super()._fields() | {"seed": self.seed}

    def _notes(self) -> list[str]:
        if self.seed is None:
            return [*super()._notes(), "the error is not proved"]
        return [*super()._notes(), f"± one standard error, seed {self.seed}"]

    @property
    def meaning(self) -> str:
        if self.seed is None:
            return "The error is an estimate, and is not proved."
        return "The error is one standard error of a sample, and is not a bound."


@dataclass(frozen=True, repr=False, eq=False)
class Exact(Rate):
    """A `Rate` known in closed form, with parameters too. `error` is the rounding of `value`.

    Attributes
    ----------
    expr : sympy.Expr
    witness : tuple of str, or None
        For an infinite rate, a shortest word that only P can emit.

    Examples
    --------
    >>> hs.entropy_rate(hs.markov_chain([[0.5, 0.5], [1, 0]])).expr
    2*log(2)/3
    """

    exact: ExactValue | None = None
    witness: tuple[str, ...] | None = None
    kind: ClassVar[str] = Certainty.EXACT.value

    @property
    def infinite(self) -> bool:
        return self.exact is None

    @property
    def expr(self) -> Expr:
        return self.notation.sympy(self.exact)

    def _sympy_(self) -> Expr:
        return self.expr

    @property
    def _number(self) -> Fraction | float:
        """A rational value is itself, and any other is its decimal."""
        if self.exact is None:
            return math.inf
        if isinstance(rational := self.notation.without_logarithms(self.exact), fmpq):
            return Fraction(int(rational.p), int(rational.q))
        return super()._number

    @property
    def _symbolic(self) -> bool:
        return self.digits is None and not self.infinite

    def __eq__(self, other: object) -> bool:
        if not self._symbolic and not (isinstance(other, Exact) and other._symbolic):
            return super().__eq__(other)
        if isinstance(other, Exact):
            if self.exact is None or other.exact is None or self.unit != other.unit:
                return False
            return bool(log_polynomials.equal(self.exact, other.exact))
        return bool(self.expr == other)

    def __hash__(self) -> int:
        return hash(self.unit) if self._symbolic else super().__hash__()

    def _fields(self) -> dict[str, Json]:
        fields = super()._fields() | {"exact": self.notation.source(self.exact)}
        return fields if self.witness is None else fields | {"witness": list(self.witness)}

    @property
    def meaning(self) -> str:
        return f"{self.method}." if self.witness else "The value is exact."

    def _blocks(self, latex: bool) -> list[Block]:
        decimal = str(self.digits) if self.digits and self.digits.error else ""
        page = Page(self._subject, self.notation)
        first, *rest = page.equations([self.name], [self.exact], latex, [decimal])
        is_rounded = isinstance(first, Equation) and first.relation == "≈"
        meaning = "The digits are rounded from an exact value." if is_rounded else self.meaning
        return [first, *rest, *self._remarks(latex, meaning)]


def rounded(outcome: Outcome, goal: Goal, unit: Unit, dimension: int = 1) -> Digits | None:
    """An outcome in nats, as a decimal in the unit. None if it holds parameters."""
    if outcome.exact is not None:
        if outcome.exact.names:
            return None
        ball = outcome.exact.ball(4 * goal.places + 30)
        return Digits.significant(unit.ball(ball, dimension), goal.places)
    ball = unit.ball(outcome.ball, dimension)
    if outcome.sampled:
        return Digits.sampled(ball)
    if not dimension or ball.is_zero():  # a moment keeps its digits however small it is
        return Digits.significant(ball, goal.places)
    return Digits.of(ball, goal.places)


def reaches(outcome: Outcome, digits: Digits | None, goal: Goal) -> bool:
    if digits is None:
        return True
    return digits.error <= fmpq(1, 10) ** goal.places if goal.insists else outcome.has_a_digit


def rate_from(
    question: Question[Any], outcome: Outcome | Infinite, goal: Goal, name: t.Tree | None = None
) -> Rate:
    """An engine's outcome as the result of its kind, by default under the question's symbol."""
    name = name or question.symbol
    if isinstance(outcome, Infinite):
        return Exact(question, name, None, outcome.reason, witness=outcome.witness)
    digits = rounded(outcome, goal, question.subject.unit, question.statistic.dimension)
    method = " and ".join(outcome.methods) + question.statistic.caveat
    shared = question, name, digits, method, reaches(outcome, digits, goal)
    if outcome.certainty is Certainty.EXACT:
        return Exact(*shared, exact=outcome.exact)
    if outcome.certainty is Certainty.CERTIFIED:
        return Certified(*shared)
    return Estimate(*shared, seed=getattr(question.form, "seed", 0) if outcome.sampled else None)
