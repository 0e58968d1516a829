"""What exact and decimal series share: indexing, and printing with the right remainder."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Generic, TypeVar, overload

from flint import arb, fmpq, fmpz

from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.rational import Scalar
from hmmsym.question.forms import AsSeries
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.results.base import Result, Symbolic
from hmmsym.results.checks import Verification
from hmmsym.results.remainder import Remainder
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.series.point import Point
from hmmsym.typeset import exact, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Prose, Remark

if TYPE_CHECKING:
    from sympy import Expr


Coefficient = TypeVar("Coefficient")


class Tail(Enum):
    """What is known of the remainder past order k. Each says less than the one before."""

    PLAIN = auto()  # O(ε^(k+1))
    LOGARITHMIC = auto()  # O(ε^(k+1)·log ε), or with a higher power of the logarithm
    SMALLER = auto()  # o(ε^k), where the next power need not be whole
    UNKNOWN = auto()  # nothing, as after infinite sums

    @staticmethod
    def weakest(tails: Iterable[Tail]) -> Tail:
        """What is known of a sum of remainders."""
        return max(tails, key=list(Tail).index)


def as_balls(terms: Sequence[ExactValue], at: Mapping[str, Scalar], bits: int) -> list[arb]:
    """The coefficients as balls, with values for the variables that they hold."""
    try:
        values = [term.substitute(at) if at and term.names else term for term in terms]
    except ZeroDivisionError:
        raise InputError("a coefficient has a pole, or the logarithm of 0, at this point") from None
    if any(value.names for value in values):
        raise HypothesisError("the coefficients hold the variable, so this is not a power series")
    return [value.ball(bits) for value in values]


def _times(coefficient: t.Tree, power: t.Tree) -> t.Tree:
    """A term of a series. Before a bracket of logarithms, the power joins the fraction: ε/Z·(…)."""
    match coefficient:
        case t.Negative(operand):
            return t.negative(_times(operand, power))
        case t.Fraction(top, bottom) if any(map(t.is_logarithm, t.parts(top))):
            *front, last = t.factors_of(top)
            return t.Fraction(t.multiply([*front, power, last]), bottom)
        case t.Product((t.Fraction() as front, t.Sum() as bracket)):
            return t.multiply([t.scaled(front, above=power), bracket])
    return t.multiply([coefficient, power])


@dataclass(frozen=True, repr=False, eq=False)
class Truncated(Result, Symbolic, Generic[Coefficient]):
    """The coefficients of a series up to an order. A subclass holds them."""

    question: Question[AsSeries]
    point: Point
    _remark: Prose | None  # how the series differs from the rate at the point itself, if it does
    _tail: Tail
    verification: Verification | None = field(default=None, kw_only=True)
    _bound: Remainder | None = field(default=None, kw_only=True)
    _log_power: int = field(default=1, kw_only=True)  # in a remainder that has a logarithm
    _iterable = False  # tells SymPy, as in `lambdify`, that this is one expression and no list

    @property
    def _origin(self) -> dict[str, Scalar]:
        """The values of the variables at the point of expansion."""
        return dict.fromkeys(self.point.variables, self.around)

    @property
    def order(self) -> int:
        return self.question.form.order

    @property
    def variable(self) -> str:
        return ",".join(self.point.variables)

    @property
    def around(self) -> fmpq:
        return self.point.around

    def _coefficient(self, k: int) -> Coefficient:
        raise NotImplementedError

    @property
    def ok(self) -> bool:
        return self.verification is None or self.verification.ok

    @property
    def _holds_logarithm(self) -> bool:
        """Whether a coefficient holds the logarithm of the variable."""
        raise NotImplementedError

    def _balls(self, at: Mapping[str, Scalar], bits: int) -> list[arb]:
        """The coefficients in nats, with these values for any variables that they hold."""
        raise NotImplementedError

    def __len__(self) -> int:
        return self.order + 1

    @overload
    def __getitem__(self, k: int) -> Coefficient: ...
    @overload
    def __getitem__(self, k: slice) -> list[Coefficient]: ...
    def __getitem__(self, k: int | slice) -> Coefficient | list[Coefficient]:
        if isinstance(k, slice):
            return [self._coefficient(i) for i in range(len(self))[k]]
        if not 0 <= operator.index(k) <= self.order:
            raise IndexError(f"the series has coefficients 0 to {self.order}, and not {k}")
        return self._coefficient(k)

    def __iter__(self) -> Iterator[Coefficient]:
        return map(self._coefficient, range(len(self)))

    @property
    def coefficients(self) -> list[Coefficient]:
        return list(self)

    @property
    def _step(self) -> t.Tree:
        """What coefficient k is multiplied by, to the power k. Several variables are inside it."""
        if self.point.several:
            return fmpz(1)
        return t.add([self.variable, exact.number(-self.around)])

    @property
    def _distance(self) -> t.Tree:
        """The distance of the one variable from the point, on the side where the series holds."""
        if self.point.side > 0:
            return self._step
        return t.add([exact.number(self.around), t.Negative(self.variable)])

    @property
    def _remainder(self) -> t.Tree:
        if self._tail is Tail.UNKNOWN:
            return t.Literal("...", r"\cdots", 1.2)
        size = t.add(self.point.variables) if self.point.several else self._step
        factors = [t.power(size, self.order + (self._tail is not Tail.SMALLER))]
        if self._tail is Tail.LOGARITHMIC:
            logarithm = t.Call("log", size if self.point.several else self._distance)
            factors.append(t.power(logarithm, self._log_power))
        return t.Call(self._bound_letter + "_ray" * self.point.several, t.multiply(factors))

    @property
    def _bound_letter(self) -> str:
        return "o" if self._tail is Tail.SMALLER else "O"

    def _caveats(self, latex: bool) -> list[Block]:
        """What must stand beside the coefficients, for all that is printed to be true."""
        caveats: list[Block] = [self._remark] if self._remark else []
        if self.point.has_corner:
            caveats.append(Prose("This holds for $side$ only.", {"side": self.point.side_tree}))
        if self._tail is Tail.UNKNOWN:
            unproved = "No bound on the remainder is proved, and its power need not be whole."
            caveats.append(Remark(unproved, printed=True))
        if self.question.statistic.is_formal:
            formal = "The series is formal: its remainder $rest$ is argued, and is not proved."
            caveats.append(Prose(formal, {"rest": self._remainder}))
        if self._tail is Tail.SMALLER:
            smaller = "The remainder is $rest$. Its power need not be whole."
            if set(self._subject.parameters) - set(self.point.variables):
                smaller += " The series can fail where the parameters make two states emit alike."
            caveats.append(Prose(smaller, {"rest": self._remainder}))
        if latex and self.point.several:
            letter = self._bound_letter
            caveats.append(
                Prose(
                    "The bound $O$ holds along almost every ray from 0, with a constant that "
                    "depends on the ray. It need not hold uniformly.",
                    {"O": t.Literal(f"{letter}_ray", rf"{letter}_{{\text{{ray}}}}", 2.0)},
                )
            )
        return caveats

    @property
    def _symbols(self) -> list[t.Tree]:
        """What equations call the coefficients."""
        return [self.question.coefficient_symbol(k) for k in range(len(self))]

    def _sum(self, trees: Sequence[t.Tree]) -> t.Tree:
        """The whole series, from a tree for each coefficient, with its remainder."""
        if not self.point.several:
            trees = [_times(tree, t.power(self._step, k)) for k, tree in enumerate(trees)]
        return t.add([*trees, self._remainder])

    def _with_sentences(
        self, latex: bool, equations: Sequence[Block], more: Sequence[Block]
    ) -> list[Block]:
        """The equations after a heading, if in text, and before the caveats, `more` and checks."""
        kind, n = self._subject.kind, self.question.form.n
        of = f"conditional {kind} at N = {n}" if n else self.question.statistic.title(kind)
        by = f"in powers of {text.source(self._step)}"
        if self.point.several:
            by = f"by total degree in {' and '.join(self.point.variables)}"
        heading = (
            [] if latex else [Remark(f"Coefficients of the {of} {by}, in {self.question.unit}")]
        )
        checks = [] if self.verification is None else self.verification._blocks(latex)
        return [*heading, *equations, *self._caveats(latex), *more, *checks]

    def _fields(self) -> dict[str, Json]:
        fields: dict[str, Json] = {"variable": self.variable}
        if self.point.has_corner:
            fields["side"] = self.point.side_text
        if self.question.statistic.is_formal:
            fields["formal"] = True
        if self._remark:
            fields["remark"] = str(self._remark)
        if self.verification is not None:
            fields["verification"] = self.verification._fields()
        return fields

    def as_expr(self) -> Expr:
        """The sum of the terms, without the O term. `sympify` gives the same."""
        import sympy

        exact_step = t.add([self.variable, exact.scalar(-self.around)])
        step = 1 if self.point.several else self.notation.expression(exact_step)
        return sympy.Add(*(sympy.sympify(c) * step**k for k, c in enumerate(self)))

    def _sympy_(self) -> Expr:
        return self.as_expr()
