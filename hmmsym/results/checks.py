"""The outcomes of checking a claim, and of verifying a result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.results.base import Result
from hmmsym.results.notation import Notation
from hmmsym.typeset import text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Remark

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, repr=False)
class Check(Result):
    """Whether a typed series or a saved result is right. It is true if so.

    Attributes
    ----------
    holds : bool
    first_difference : int or None
        The first wrong order of a series.
    difference : sympy.Expr or None
        The claim minus the truth there.
    unconfirmed : tuple of str
        The fields of a saved result that are wrong, or could not be confirmed.

    Examples
    --------
    >>> outcome = hs.check(hs.iid(["1/2 + x", "1/2 - x"]), claim="log(2) - x^2", order=2)
    >>> bool(outcome), outcome.first_difference, outcome.difference
    (False, 2, 1)
    """

    question: Question[Any]
    _truth: Notation
    summary: str
    holds: bool
    first_difference: int | None = None
    _gap: ExactValue | None = None
    unconfirmed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.holds

    @property
    def ok(self) -> bool:
        return self.holds

    @property
    def _gap_tree(self) -> t.Tree | None:
        """The difference in the result's unit."""
        return None if self._gap is None else self._truth.tree(self._gap)

    @property
    def difference(self) -> Expr | None:
        return None if (tree := self._gap_tree) is None else self._truth.expression(tree)

    def _blocks(self, latex: bool) -> list[Block]:
        if (tree := self._gap_tree) is None:
            return [Remark(self.summary)]
        left = t.Literal("claimed - true", r"\text{claimed} - \text{true}")
        return [
            Remark(self.summary, printed=True),
            Equation(left, tree, self._truth.decimal(self._gap)),
        ]

    def _fields(self) -> dict[str, Json]:
        return {
            "holds": self.holds,
            "first_difference": self.first_difference,
            "difference": None if (tree := self._gap_tree) is None else text.sympy_source(tree),
            "unconfirmed": [*self.unconfirmed],
            "summary": self.summary,
        }


@dataclass(frozen=True)
class Trial:
    """One independent check of a result, and the highest order that it reached."""

    method: str
    passed: bool
    through_order: int
    detail: str


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """Independent checks of a result. It is true if all passed, and says how far each reached.

    Attributes
    ----------
    trials : sequence
        Each has a `method`, `passed`, `through_order` and `detail`.

    Examples
    --------
    >>> verification = hs.verify(hs.entropy_series(hs.binary_symmetric(), 2))
    >>> [(trial.method, trial.passed) for trial in verification.trials]
    [('exact enumeration', True), ('mpmath', True)]
    """

    question: Question[Any]
    order: int
    trials: Sequence[Trial]

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        return all(trial.passed for trial in self.trials)

    def _blocks(self, latex: bool) -> list[Block]:
        lines = [
            f"{'verified' if trial.passed else 'FAILED'} by {trial.method}: {trial.detail}"
            for trial in self.trials
        ]
        if (reach := max(trial.through_order for trial in self.trials)) < self.order:
            left = (
                f"orders {reach + 1} to {self.order} were"
                if reach + 1 < self.order
                else f"order {self.order} was"
            )
            lines.append(f"{left} not checked: no quick check is sharp enough")
        return [Remark(line) for line in lines]

    def _fields(self) -> dict[str, Json]:
        return {"passed": self.ok, "checks": [dict(vars(trial)) for trial in self.trials]}
