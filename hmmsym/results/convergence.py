"""The radius of convergence of a rate's series."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from flint import fmpq, fmpz

from hmmsym.algebra import taylor
from hmmsym.algebra.rational import Scalar, parameter
from hmmsym.analyticity.proposals.algebraic import RealRoot, Surd
from hmmsym.analyticity.proposals.singularities import Cause
from hmmsym.analyticity.radius import Conjecture, Radius
from hmmsym.model import supports
from hmmsym.question.forms import AsRadius
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.results.base import Result
from hmmsym.typeset import boxes, decimals, exact, names, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Prose, Remark

if TYPE_CHECKING:
    from sympy import Expr

_RADIUS = t.Literal("R", "R", 0.8)
_SHORT_POLYNOMIAL = 200  # characters
_NEARLY_REAL = 0.02  # of the radius: about how well a singularity's direction is known


def _decimal(value: float, digits: int) -> str:
    if math.isinf(value):
        return "inf"
    return decimals.significant(fmpq(*value.as_integer_ratio()), digits, trim=True)


def _surd(number: Surd) -> t.Tree:
    """The root goes below the line wherever that is shorter."""
    radicand = exact.factored(number.radicand)
    root = t.Call("sqrt", radicand)
    over, under = (exact.factored(number.factor * scale) for scale in (1, number.radicand))
    rational = exact.factored(number.rational)
    if not number.factor:
        return rational
    forms = [t.scaled(over, above=root), t.scaled(under, below=root)]
    irrational = min(forms, key=lambda tree: len(text.source(tree)))
    return t.add(sorted([irrational, rational], key=lambda term: isinstance(term, t.Negative)))


def _polynomial(root: RealRoot, name: str) -> t.Tree:
    return exact.scalar(taylor.polynomial(list(map(fmpq, root.coefficients)), parameter(name)))


@dataclass(frozen=True, repr=False)
class Convergence(Result):
    """How far a rate's Taylor series converges.

    Attributes
    ----------
    proved : float or None
        A lower bound on the radius. None if the models hold other parameters.
    estimate : float or None
        The distance to the nearest singularity that was found. It is not proved to be the radius.
    exact : sympy.Expr or None
        The estimate as an algebraic number, or as a formula in the other parameters.
    word : tuple of str, or None
        The word whose repetition gives that singularity.
    growth : float or None
        The root test on the first coefficients, which is usually too large.

    Examples
    --------
    >>> found = hs.convergence(hs.binary_symmetric("21/50"))
    >>> 0.2 < found.proved < found.estimate, found.exact, found.word
    (True, 9/40, ('0', '1'))
    """

    question: Question[AsRadius]
    side: int  # the engine's variable is side·(variable − around)
    radius: Radius
    sample: Mapping[str, Scalar] = field(default_factory=dict)  # of the other parameters

    @property
    def _conjecture(self) -> Conjecture | None:
        return None if self.radius.overruled else self.radius.conjecture

    @property
    def _number(self) -> Surd | RealRoot | None:
        return self._conjecture.exact if self._conjecture else None

    @property
    def proved(self) -> float | None:
        return None if self.sample else float(self.radius.proved)

    @property
    def estimate(self) -> float | None:
        return None if self.sample else self.radius.estimate

    @property
    def growth(self) -> float | None:
        return self.radius.growth

    @property
    def word(self) -> tuple[str, ...] | None:
        if not self._conjecture or not self._conjecture.period:
            return None
        symbols = supports.shared_alphabet(self._subject.p, self._subject.q)
        return tuple(symbols[y] for y in self._conjecture.period)

    @property
    def exact(self) -> Expr | None:
        import sympy

        match self._number:
            case Surd() as surd:
                return self.notation.expression(_surd(surd))
            case RealRoot(coefficients, index):
                return sympy.CRootOf(sympy.Poly(coefficients[::-1], sympy.Symbol("x")), index)
        return None

    @property
    def _estimate_text(self) -> str:
        """The estimate, to as many digits as the way that it was found supports."""
        if self.radius.overruled:
            return _decimal(self.radius.estimate, 2)
        return _decimal(self.radius.estimate, 10 if self._number else 4)

    def _spelled(self, word: tuple[int, ...]) -> t.Literal:
        spelled = supports.spelled(word, self._subject.p, self._subject.q)
        return t.Literal(spelled, rf"\text{{{names.escape(spelled)}}}")

    def _reason(self, conjecture: Conjecture, opening: str) -> Prose:
        """A sentence that goes on from its opening to say where the singularity is, and what."""
        z = self.side * conjecture.location + float(self.question.form.around)
        point = t.decimal(f"{z.real:.3g}")
        if abs(z.imag) > _NEARLY_REAL * conjecture.distance:
            real = 0 if abs(z.real) < _NEARLY_REAL * conjecture.distance else z.real
            size = f"{abs(z.imag):.2g}"
            imaginary = t.Literal(f"{size}i", f"{boxes.decimal(t.Measured(size)).code}i")
            point = t.Relation("±", (t.decimal(f"{real:.2g}"), imaginary))
        values = (t.Relation("=", (name, exact.scalar(x))) for name, x in self.sample.items())
        trees = {
            "point": point,
            "sample": t.Relation(",", tuple(values)),
            "period": self._spelled(conjecture.period),
            "then": self._spelled(conjecture.then),
        }
        causes = {
            Cause.POLE: "an entry or the stationary law has a pole",
            Cause.EIGENVALUES: "the word $period$ has two leading eigenvalues of one modulus",
        }
        cause = causes.get(
            conjecture.cause, "the word $then$ has probability 0 after many repeats of $period$"
        )
        return Prose(f"{opening} near $point$, {cause}.", trees)

    def _conjectured(self) -> list[Block]:
        """The blocks that give the conjectured radius and its reason, if there is one."""
        conjecture, number = self._conjecture, self._number
        if conjecture is None:
            return []
        estimate = "" if self.sample else self._estimate_text
        blocks: list[Block] = []
        if isinstance(number, Surd):
            blocks.append(Equation(_RADIUS, _surd(number), estimate))
        elif estimate:
            blocks.append(Equation(_RADIUS, t.decimal(estimate), relation="≈"))
        opening = "is a conjecture:"
        if self.sample:
            opening = "is a conjecture." if blocks else "No formula was found for the radius."
            opening += " It was sought at $sample$, and another word may be nearest elsewhere."
            opening += " There,"
        blocks.append(self._reason(conjecture, opening))
        if isinstance(number, RealRoot):
            polynomial = _polynomial(number, "R")
            if len(text.source(polynomial)) <= _SHORT_POLYNOMIAL:
                blocks += [
                    Remark("That value solves", printed=True),
                    Equation(fmpz(0), polynomial),
                ]
        return blocks

    def _from_growth(self) -> list[Block]:
        """The blocks that give what the root test suggests."""
        radius = self.radius
        test = f"root test on the coefficients to order {radius.order}"
        if radius.overruled:
            remark = f"is estimated by the {test}. No periodic word was found that explains it."
            estimate = Equation(_RADIUS, t.decimal(self._estimate_text), relation="≈")
            return [estimate, Remark(remark, printed=True)]
        remarks = [] if radius.conjecture else ["No singularity was found."]
        if radius.growth is not None:
            remarks.append(
                f"The {test}, which tends to be high, gives {_decimal(radius.growth, 3)}."
            )
        return [Remark(remark, printed=True) for remark in remarks]

    def _blocks(self, latex: bool) -> list[Block]:
        step = t.add([self.question.form.var, exact.number(-self.question.form.around)])
        heading = Prose(
            f"For the radius of convergence $R$ of the {self._subject.kind} rate in $step$,",
            {"R": _RADIUS, "step": step},
        )
        if self.sample:
            advice = Remark(f"A proved bound needs a number for {', '.join(self.sample)}.")
            return [heading, *self._conjectured(), *self._from_growth(), advice]
        proved = t.decimal(decimals.significant(self.radius.proved, 3))
        return [
            heading,
            Equation(_RADIUS, proved, relation="≥"),
            Remark("is proved.", printed=True),
            *self._conjectured(),
            *self._from_growth(),
        ]

    def _fields(self) -> dict[str, Json]:
        source = None
        match self._number:
            case Surd() as surd:
                source = text.sympy_source(_surd(surd))
            case RealRoot(_, index) as root:
                source = f"CRootOf({text.sympy_source(_polynomial(root, 'x'))}, {index})"
        return {
            "variable": self.question.form.var,
            "proved": None if self.sample else decimals.significant(self.radius.proved, 3),
            "estimate": None if self.sample else self._estimate_text,
            "exact": source,
            "word": None if self.word is None else list(self.word),
            "growth": None if self.growth is None else _decimal(self.growth, 3),
            "sample": {name: str(value) for name, value in self.sample.items()},
        }
