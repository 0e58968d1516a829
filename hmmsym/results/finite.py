"""Results at finite N."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from hmmsym.question.forms import AtLength
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.results.base import Result
from hmmsym.results.notation import Notation
from hmmsym.results.page import Page
from hmmsym.runtime.wording import counted
from hmmsym.series.enumeration import OnWords
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Remark

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, repr=False)
class Finite(Result):
    """The exact values on N symbols: divergences, or with one model entropies.

    Attributes
    ----------
    conditional : sympy.Expr
        D_N, for the last symbol given those before it (Zuk 4).
    block : sympy.Expr
        For all N symbols (Zuk 2).

    Examples
    --------
    >>> result = hs.finite(hs.iid([0.5, 0.5]), n=3)
    >>> result.conditional, result.block
    (log(2), 3*log(2))
    """

    question: Question[AtLength]
    _found: OnWords

    @cached_property
    def notation(self) -> Notation:
        known = Notation.of(self._subject)
        return replace(known, facts=(*known.facts, *self._found.facts))

    @property
    def conditional(self) -> Expr:
        return self.notation.sympy(self._found.conditional)

    @property
    def block(self) -> Expr:
        return self.notation.sympy(self._found.block)

    def _blocks(self, latex: bool) -> list[Block]:
        kind, n = self._subject.kind, self.question.form.n
        source, scorer = rf"P_\lambda^{{({n})}}", rf"P_\mu^{{({n})}}"
        operands = {"P": source, "P||Q": rf"{source}\|{scorer}", "X;Y": f"X^{{{n}}};Y^{{{n}}}"}
        block = t.Literal(
            f"{kind.letter}({kind.notation}) on {counted(n, 'symbol')}",
            f"{kind.letter}({operands[kind.notation]})",
            7.0,
        )
        page = Page(self._subject, self.notation)
        blocks = page.equations([self.question.symbol, block], self._found[:2], latex)
        unit = Remark(f"The unit is {self._subject.unit}.", printed=True)
        return [*blocks, unit] if latex else blocks

    def _fields(self) -> dict[str, Json]:
        return dict(zip(("conditional", "block"), map(self.notation.source, self._found[:2])))


class Value(float):
    """A float that knows its error.

    Attributes
    ----------
    error : float
        One standard error if it was sampled. Otherwise its rounding, or the radius of a bracket.
    sampled : bool

    Examples
    --------
    >>> first, = hs.conditional_values(hs.iid([0.5, 0.5]), bits=True)
    >>> first, first.sampled, first.error < 1e-12
    (1.0, False, True)
    """

    error: float
    sampled: bool

    def __new__(cls, value: float, error: float = 0.0, sampled: bool = False) -> Value:
        number = super().__new__(cls, value)
        number.error, number.sampled = error, sampled
        return number
