"""Where the coefficients of D_N become final."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from hmmsym.algebra.logs import LogLinear
from hmmsym.model import real_entries
from hmmsym.question.forms import AsSettling
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.results.base import Result
from hmmsym.results.notation import Notation
from hmmsym.series.point import Point
from hmmsym.series.settling import Column, Proof, Settled
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Prose, Table

if TYPE_CHECKING:
    from sympy import Expr


def _maths(source: str) -> t.Literal:
    """Notation of our own that is spelled alike in text and in LaTeX."""
    return t.Literal(source, source)


def _lettered(letter: str, order: object) -> t.Literal:
    return t.Literal(f"{letter}_{order}", f"{letter}_{{{order}}}")


_LETTERS = {source: _maths(source) for source in ("N", "k", "k + 2")}


@dataclass(frozen=True, repr=False)
class Settling(Result):
    """The coefficients a_k + b_k·log ε of D_N, and the first N from which each is final.

    Attributes
    ----------
    table : list of list of sympy.Expr
        `table[N - 1][k]` is coefficient k of D_N.
    settles_at : list of int or None
        For each k, the N from which it is proved never to change.
    plain_settles_at, log_settles_at : list of int or None
        The same for a_k and b_k apart.
    seen_at : list of int or None
        The N from which it does not change in the table, which proves nothing.
    bounds : list of int
        Zuk's k + 2.
    sharp : bool or None
        Whether every coefficient needed all k + 2 symbols. None if that bound does not apply.

    Examples
    --------
    >>> hs.settling(hs.binary_symmetric(), order=3).settles_at
    [2, 2, 3, 3]
    """

    question: Question[AsSettling]
    found: Settled
    _point: Point

    @cached_property
    def notation(self) -> Notation:
        subject = self._subject
        return Notation(subject.unit, subject.sympy_symbols, self.found.facts, (self.variable,))

    @property
    def variable(self) -> str:
        return self.question.form.var

    @property
    def settles_at(self) -> list[int | None]:
        return [column.proved_at for column in self.found.whole]

    @property
    def seen_at(self) -> list[int | None]:
        return [column.seen_at for column in self.found.whole]

    @property
    def plain_settles_at(self) -> list[int | None]:
        return [column.proved_at for column in self.found.plain]

    @property
    def log_settles_at(self) -> list[int | None]:
        return [column.proved_at for column in self.found.logarithmic]

    @property
    def bounds(self) -> list[int]:
        return [k + 2 for k in range(self.question.form.order + 1)]

    @property
    def stationary(self) -> bool:
        return all(real_entries.starts_stationary(model.process) for model in self._subject.models)

    @property
    def _bound_applies(self) -> bool:
        return self.stationary and self.found.proof is not Proof.FIXED_POINT

    @property
    def sharp(self) -> bool | None:
        decided = self._bound_applies and None not in self.settles_at
        return self.settles_at == self.bounds if decided else None

    @property
    def _rows(self) -> list[tuple[LogLinear, ...]]:
        return list(zip(*(column.values for column in self.found.whole)))

    @property
    def table(self) -> list[list[Expr]]:
        return [[self.notation.sympy(value) for value in row] for row in self._rows]

    def _cell(self, column: Column, n: int) -> str | Prose:
        """A decimal, or else a name for the expression, with a star if it is final."""
        value = column.values[n - 1]
        star = "*" if column.proved_at and n >= column.proved_at else " "
        if decimal := self.notation.decimal(value, 6):
            return decimal + star
        first = column.values.index(value) + 1
        return Prose(f"$v${star}", {"v": t.Literal(f"v{first}", f"v_{{{first}}}")})

    def _table(self, letter: str, columns: Sequence[Column]) -> Table:
        """The values of the coefficients that a letter names, or if it is k of the whole ones."""
        orders = range(len(columns))
        heads = [_maths(f"k = {k}") if letter == "k" else _lettered(letter, k) for k in orders]
        rows: list[list[str | Prose]] = [
            [Prose("$N$", _LETTERS), *(Prose("$head$ ", {"head": head}) for head in heads)]
        ]
        rows += [
            [str(n), *(self._cell(c, n) for c in columns)] for n in range(1, len(self._rows) + 1)
        ]
        rows.append(["settles at", *(f"{column.proved_at or 'no'} " for column in columns)])
        if any(column.seen_at and not column.proved_at for column in columns):
            rows.append(["seen from", *(f"{column.seen_at or 'no'} " for column in columns)])
        if self.found.proof is not Proof.FIXED_POINT:
            rows.append(["bound", *(f"{bound} " for bound in self.bounds)])
        return Table(rows)

    def _verdict(self) -> Prose:
        """What the table shows about Zuk's bound."""
        if self.found.proof is Proof.FIXED_POINT:
            apply = "are not seen to apply" if self._subject.hidden else "do not apply"
            return Prose(
                f"Zuk's theorems {apply}. Where a coefficient settles, that is proved for "
                "these models: the moments of the belief stop changing. What is only seen in the "
                "table may change later."
            )
        if not self.stationary:
            return Prose(
                "The start is not stationary, so the bound of Theorems 2 and 3 does not apply. A "
                "coefficient settles only where it is proved to equal the rate's from there on."
            )
        reached = [str(k) for k, n in enumerate(self.settles_at) if n == self.bounds[k]]
        if self.sharp:
            sharpness = "sharp at every order shown"
        else:
            sharpness = "sharp at $orders$" if reached else "not sharp here"
        trees = _LETTERS | {"orders": _maths(f"k = {', '.join(reached)}")}
        return Prose(f"The bound $k + 2$ is from {self.found.proof}. It is {sharpness}.", trees)

    def _blocks(self, latex: bool) -> list[Block]:
        found = self.found
        legend = [
            f"Coefficient $k$ in $variable$ of the conditional {self._subject.kind}, from all "
            f"words of up to {len(self._rows)} symbols, compared exactly."
        ]
        tables = [self._table("k", found.whole)]
        if any(value for column in found.logarithmic for value in column.values):
            tables = [self._table("a", found.plain), self._table("b", found.logarithmic)]
            legend.append("It is $coefficient$.")
        if self._point.has_corner:
            legend.append("It holds for $side$ only.")
        legend.append("A star marks a final value.")
        if any(value.names for c in (*found.plain, *found.logarithmic) for value in c.values):
            legend.append(
                "In a column, $v$ is the expression first seen at $N$; JSON has them all."
            )
        logged = t.multiply([_lettered("b", "k"), t.Call("log", self.variable)])
        trees: dict[str, t.Tree] = {
            **_LETTERS,
            "variable": self.variable,
            "side": self._point.side_tree,
            "coefficient": t.add([_lettered("a", "k"), logged]),
            "v": t.Literal("vN", "v_N"),
        }
        return [*tables, Prose(" ".join(legend), trees), self._verdict()]

    def _fields(self) -> dict[str, Json]:
        return {
            "variable": self.variable,
            "settles_at": [*self.settles_at],
            "plain_settles_at": [*self.plain_settles_at],
            "log_settles_at": [*self.log_settles_at],
            "seen_at": [*self.seen_at],
            "bounds": [*self.bounds],
            "sharp": self.sharp,
            "stationary_start": self.stationary,
            "compared_up_to": len(self._rows),
            "verdict": str(self._verdict()),
            "table": [[self.notation.source(value) for value in row] for row in self._rows],
        }
