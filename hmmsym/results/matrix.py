"""A matrix of numbers, such as the rates between many models."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import DTypeLike, NDArray

from hmmsym.numeric.outcome import Certainty, Goal, Outcome
from hmmsym.question.forms import AsCurvature
from hmmsym.question.options import Json
from hmmsym.question.question import Question
from hmmsym.question.subjects import Unit
from hmmsym.results.base import Result
from hmmsym.results.digits import Digits
from hmmsym.results.rates import reaches, rounded
from hmmsym.runtime.errors import InputError
from hmmsym.typeset.document import Block, Prose, Remark, Table

_FORMULA_MARKS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that starts with one


class Cell(NamedTuple):
    """One number of a matrix, with its kind, and whether it has the digits asked for."""

    digits: Digits | None  # None is infinity
    kind: Certainty
    reached: bool = True

    @staticmethod
    def of(outcome: Outcome | None, goal: Goal, unit: Unit) -> "Cell":
        if outcome is None:
            return Cell(None, Certainty.EXACT)
        digits = rounded(outcome, goal, unit)
        return Cell(digits, outcome.certainty, reaches(outcome, digits, goal))

    @property
    def value(self) -> float:
        return math.inf if self.digits is None else float(self.digits.value)

    @property
    def error(self) -> float:
        """The error of `value`, with its rounding to a double."""
        if self.digits is None:
            return 0.0
        total = self.digits.error + abs(fmpq(*self.value.as_integer_ratio()) - self.digits.value)
        return math.nextafter(float(total), math.inf) if total else 0.0

    @property
    def texts(self) -> tuple[str, str]:
        return ("inf", "0") if self.digits is None else (str(self.digits), self.digits.error_text)


@dataclass(frozen=True, repr=False)
class Matrix(Result):
    """A square table of numbers with errors. `matrix[row, column]` takes numbers or names.

    Attributes
    ----------
    names : sequence of str
    values, errors : numpy.ndarray
        Doubles. The errors cover the rounding to them.
    kinds : list of list of str
        What each error means.

    Examples
    --------
    >>> fisher = hs.fisher_information(hs.iid(), {"p": 0.5}, digits=8)
    >>> fisher["p", "p"], fisher.kinds
    (4.0, [['estimate']])
    """

    question: Question[Any]
    caption: str
    names: Sequence[str]
    cells: Sequence[Sequence[Cell]]

    @property
    def values(self) -> NDArray[np.float64]:
        return np.array([[cell.value for cell in row] for row in self.cells])

    @property
    def errors(self) -> NDArray[np.float64]:
        return np.array([[cell.error for cell in row] for row in self.cells])

    @property
    def kinds(self) -> list[list[str]]:
        return [[cell.kind.value for cell in row] for row in self.cells]

    def __getitem__(self, at: tuple[int | str, int | str]) -> float:
        i, j = (list(self.names).index(key) if isinstance(key, str) else key for key in at)
        return self.cells[i][j].value

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[np.float64]:
        return np.asarray(self.values, dtype)

    @property
    def ok(self) -> bool:
        return all(cell.reached for row in self.cells for cell in row)

    @property
    def _value_texts(self) -> list[list[str]]:
        return [[cell.texts[0] for cell in row] for row in self.cells]

    @property
    def _error_texts(self) -> list[list[str]]:
        return [[cell.texts[1] for cell in row] for row in self.cells]

    def _blocks(self, latex: bool) -> list[Block]:
        are_parameters = isinstance(self.question.form, AsCurvature)
        heads = [
            Prose("$name$", {"name": n}) if latex and are_parameters else n for n in self.names
        ]
        rows = [[head, *row] for head, row in zip(heads, self._value_texts)]
        notes = [f"{self.caption}, in {self._subject.unit}"]
        for kind, word in ((Certainty.CERTIFIED, "certified"), (Certainty.ESTIMATE, "estimated")):
            found = [c.digits for row in self.cells for c in row if c.digits and c.kind is kind]
            if found:
                notes.append(f"{word} errors up to {max(found, key=lambda d: d.error).error_text}")
        return [Table([["", *heads], *rows]), Remark("; ".join(notes))]

    def _fields(self) -> dict[str, Json]:
        tables = {"values": self._value_texts, "errors": self._error_texts, "kinds": self.kinds}
        listed: dict[str, Json] = {key: [[*row] for row in rows] for key, rows in tables.items()}
        return {"names": [*self.names], **listed}

    def csv(self, errors: bool = False) -> str:
        """The values under the names, and with `errors` those in further columns.

        A name that a spreadsheet would take for a formula gets a leading quote.
        """
        names = [f"'{n}" if n.lstrip().startswith(_FORMULA_MARKS) else n for n in self.names]
        rows = [["", *names], *([name, *row] for name, row in zip(names, self._value_texts))]
        if errors:
            more = [[f"error of {name}" for name in self.names], *self._error_texts]
            rows = [row + extra for row, extra in zip(rows, more)]
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(rows)
        return out.getvalue().rstrip("\n")


class Distances(Matrix):
    """A `Matrix` whose entry (i, j) is D(i‖j), or if symmetrised its mean with D(j‖i).

    Examples
    --------
    >>> matrix = hs.distances([hs.iid([0.5, 0.5]), hs.iid([0.9, 0.1])])
    >>> matrix.condensed().round(4)
    array([0.4394])
    """

    def condensed(self) -> NDArray[np.float64]:
        """The symmetrised upper triangle, as `scipy.cluster.hierarchy.linkage` takes it."""
        values = self.values
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            raise InputError(
                f"the rate of {self.names[i]} from {self.names[j]} is infinite, and cannot be "
                "clustered. kl_rate names the word that one of them cannot emit. Fit with a prior, "
                "so that no probability is 0"
            )
        return np.asarray((values + values.T)[np.triu_indices(len(values), 1)] / 2)
