"""What every result shares: the question that it answers, and the one way that it is printed."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.question.subjects import Subject
from hmmsym.results.notation import Notation
from hmmsym.typeset import document, encoding
from hmmsym.typeset.document import Block
from hmmsym.typeset.latex import Style

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.printing.latex import LatexPrinter

FORMAT_VERSION = 1


class Result:
    """Data that can be shown. A subclass gives its `_blocks` to print and `_fields` to save."""

    question: Question[Any]

    def _blocks(self, latex: bool) -> list[Block]:
        raise NotImplementedError

    def _fields(self) -> dict[str, Json]:
        raise NotImplementedError

    @property
    def _subject(self) -> Subject:
        return self.question.subject

    @cached_property
    def notation(self) -> Notation:
        """How its exact values are written."""
        return Notation.of(self._subject, self.question.statistic.dimension or 1)

    @property
    def ok(self) -> bool:
        """False if a check failed, or digits were out of reach."""
        return True

    def text(self, abridged: bool = False) -> str:
        """Plain text. If `abridged`, long values are cut short, as on a terminal."""
        return document.as_text(self._blocks(latex=False), abridged)

    def latex(
        self,
        width: float | str = "one-column",
        rename: Mapping[Any, str] | None = None,
        label: str | None = None,
        standalone: bool = False,
    ) -> str:
        """Equations for amsmath, broken to "one-column", "two-column", or points at 10 pt."""
        style = Style(width, {str(name): str(new) for name, new in (rename or {}).items()}, label)
        return document.as_latex(self._blocks(latex=True), style, standalone)

    def to_dict(self) -> dict[str, Json]:
        """The saved form, which holds its own inputs, so that `check_result` can check it."""
        header: dict[str, Json] = {
            "format_version": FORMAT_VERSION,
            "command": self.question.command,
        }
        return header | self._fields() | {"inputs": self.question.saved()}

    def json(self) -> str:
        """`to_dict` as text."""
        return json.dumps(self.to_dict(), indent=1)

    def __repr__(self) -> str:
        """What standard output cannot encode is spelled out, so that `print` works in any pipe."""
        target = getattr(sys.stdout, "encoding", None) or "utf-8"
        return encoding.within(target, self.text(abridged=True))

    def _repr_latex_(self) -> str | None:
        return document.for_notebook(self._blocks(latex=True))


class Symbolic:
    """A result that SymPy takes as an expression, in `sympify` and in `sympy.latex`."""

    def _sympy_(self) -> Expr:
        raise NotImplementedError

    def _latex(self, printer: LatexPrinter) -> str:
        return str(printer.doprint(self._sympy_()))
