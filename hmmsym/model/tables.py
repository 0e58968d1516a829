"""Matrices and vectors as users hold them, with or without labels on their rows and columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Protocol, TypeAlias

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ZERO
from hmmsym.model.entries import Entry, EntryLike, FloatRow, Row, Symbols, entry, located
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HmmsymError, InputError


class _Shaped(Protocol):
    """An array, matrix, frame or series of NumPy, SciPy, SymPy or pandas."""

    @property
    def shape(self) -> tuple[int, ...]: ...


VectorLike: TypeAlias = (
    Sequence[EntryLike] | Mapping[str, EntryLike] | Mapping[int, EntryLike] | _Shaped
)
MatrixLike: TypeAlias = (
    Sequence[VectorLike] | Mapping[str, VectorLike] | Mapping[int, VectorLike] | _Shaped
)
NamesLike: TypeAlias = Sequence[str | int] | _Shaped
Names: TypeAlias = tuple[str, ...]

ABSENT = Entry(ZERO, 0)
TOOL_PREFIXES = "", "V", "X"  # of the labels that pandas and R make up


@dataclass(frozen=True)
class EntryTable:
    """Entries in rows, and the labels of the rows and columns where they have any."""

    cells: Sequence[Row]
    rows: Names | None = None
    columns: Names | None = None

    @property
    def height(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return len(self.cells[0])

    @property
    def values(self) -> Array:
        return np.array([[entry.value for entry in row] for row in self.cells], dtype=object)

    @property
    def transposed(self) -> EntryTable:
        return EntryTable(list(zip(*self.cells)), self.columns, self.rows)

    def with_rows(self, wanted: Names | None, kind: str) -> EntryTable:
        """The rows of these names, in their order. A name that labels no row gets zeros.

        Rows without labels of their own stay as they are, and the caller must count them.
        `kind` is the argument that lists the names, such as "states".
        """
        if self.rows is None or is_made_up(self.rows, beside=wanted or ()):
            fits = wanted is not None and len(wanted) == self.height
            return EntryTable(self.cells, wanted if fits else None, self.columns)
        if wanted is None:
            raise InputError(
                f"it has labels ({some(self.rows)}), and there are no `{kind}` to match them to"
            )
        known = set(wanted)
        if strays := [label for label in self.rows if label not in known]:
            raise InputError(f"{strays[0]!r} is not one of the {kind} ({some(wanted)})")
        limits.ENTRIES.check(len(wanted) * self.width)
        labelled, zeros = dict(zip(self.rows, self.cells)), [ABSENT] * self.width
        return EntryTable([labelled.get(name, zeros) for name in wanted], wanted, self.columns)

    def with_columns(self, wanted: Names | None, kind: str) -> EntryTable:
        """The columns of these names, as `with_rows` gives rows."""
        if self.columns is None:
            return replace(self, columns=wanted if len(wanted or ()) == self.width else None)
        return self.transposed.with_rows(wanted, kind).transposed

    def without_row(self, i: int) -> EntryTable:
        labels = self.rows and self.rows[:i] + self.rows[i + 1 :]
        return EntryTable([*self.cells[:i], *self.cells[i + 1 :]], labels, self.columns)


def some(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names) if len(names) <= 8 else f"{', '.join(names[:8])}, …"


def mention(names: Names | None, index: int) -> str:
    """What a message calls a row or column: its label, or its number from 1."""
    return repr(names[index]) if names and index < len(names) else str(index + 1)


def union(lists: Iterable[Iterable[str] | None]) -> Names:
    """Each name once, in the order of first appearance."""
    return tuple(dict.fromkeys(chain.from_iterable(names or () for names in lists)))


def numbering(labels: Sequence[str]) -> tuple[str, Names] | None:
    """The common prefix of labels that only count from 0 or 1, and them in order; or else None."""
    prefix = labels[0].rstrip("0123456789")
    for first in (0, 1):
        in_order = tuple(f"{prefix}{first + k}" for k in range(len(labels)))
        if set(in_order) == set(labels):
            return prefix, in_order
    return None


def is_made_up(labels: Names, beside: Sequence[str]) -> bool:
    """Whether the labels only count, as those that pandas and R make up do: 0, 1 or V1, V2.

    They are true labels if they could refer to the names `beside` them.
    """
    if any(re.fullmatch(r"[VX]?\d+", name) for name in beside):
        return False
    return numbering(labels) in [(prefix, labels) for prefix in TOOL_PREFIXES]


def distinct(labels: Iterable[object]) -> Names:
    """The labels as text. Raises InputError if one is repeated."""
    seen: dict[str, None] = {}
    for name in map(str, labels):
        if name in seen:
            raise InputError(f"the name {name!r} is repeated")
        seen[name] = None
    return tuple(seen)


def read_names(values: object, place: str) -> Names | None:
    """An argument that lists names, if it was given."""
    if values is None:
        return None
    with located(place):
        items = listed(values, "names")
        if not all(isinstance(item, str | int | np.integer) for item in items):
            raise InputError("each name must be a text or a whole number")
        return distinct(items)


def listed(values: object, what: str) -> list[object]:
    """The items of a list, an array or a matrix."""
    limits.ENTRIES.check(np.prod(getattr(values, "shape", ()), dtype=float))
    if hasattr(values, "toarray"):  # a sparse matrix
        values = values.toarray()
    if isinstance(values, np.ndarray):
        # `tolist` would turn float32 into doubles, which have other shortest decimals.
        values = list(np.asarray(values)) if values.ndim else values.item()
    elif hasattr(values, "tolist"):
        values = values.tolist()
    if not isinstance(values, list | tuple | range):
        raise InputError(f"expected a list of {what}, not {type(values).__name__}")
    if len(values) == 0:
        raise InputError(f"the list of {what} is empty")
    return list(values)


def _is_pandas(values: object) -> bool:
    return hasattr(values, "iloc")


def labelled_items(values: Any, what: str) -> tuple[Names | None, list[object]]:
    """The labels, if there are any, and the items of a list, a dictionary or a pandas series."""
    if isinstance(values, Mapping):
        return distinct(values), list(values.values())
    if _is_pandas(values):
        return distinct(values.index), listed(values.to_numpy(), what)
    return None, listed(values, what)


def _frame_rows(frame: Any) -> dict[str, dict[str, object]]:
    limits.ENTRIES.check(frame.size)
    columns = distinct(frame.columns)
    rows = zip(*(column.to_numpy() for _, column in frame.items()))
    return {label: dict(zip(columns, row)) for label, row in zip(distinct(frame.index), rows)}


def _is_frame(values: object) -> bool:
    return _is_pandas(values) and hasattr(values, "columns")


def _are_finite_floats(values: object) -> bool:
    if isinstance(values, list) and set(map(type, values)) == {float}:
        values = np.array(values)
    if type(values) is not np.ndarray or values.dtype not in (np.float32, np.float64):
        return False
    return values.ndim == 1 and values.size > 0 and bool(np.isfinite(values).all())


def _read_row(values: object, symbols: Symbols) -> EntryTable:
    """A table of one row. An error names the entry that caused it."""
    if _are_finite_floats(values):
        return EntryTable([FloatRow(np.asarray(values))])
    labels, items = labelled_items(values, "entries")
    row: list[Entry] = []
    for value in items:
        try:
            row.append(entry(value, symbols))
        except HmmsymError:
            typed = f" ({value[:30]!r})" if isinstance(value, str) else ""
            with located(f"entry {mention(labels, len(row))}{typed}"):
                raise
    return EntryTable([row], None, labels)


def read_vector(values: object, symbols: Symbols) -> EntryTable:
    """A table of one row, from a list, a dictionary, or a matrix of one row or one column."""
    if not _is_frame(values):
        labels, items = labelled_items(values, "entries")
        if labels is not None or not isinstance(items[0], list | tuple | np.ndarray):
            if not items:
                raise InputError("it is empty")
            return _read_row(values, symbols)
    table = read_table(values, symbols)
    if 1 not in (table.height, table.width):
        raise InputError(f"expected one row or one column, not {table.height} by {table.width}")
    return table if table.height == 1 else table.transposed


def read_table(values: object, symbols: Symbols) -> EntryTable:
    """A list of rows, an array, a pandas frame, or a dictionary of rows.

    A row is a list, or a dictionary in which a missing key means 0.
    """
    labels, items = labelled_items(_frame_rows(values) if _is_frame(values) else values, "rows")
    rows: list[EntryTable] = []
    for i, item in enumerate(items):
        with located(f"row {mention(labels, i)}"):
            rows.append(_read_row(item, symbols))
            _require_alike(rows[-1], rows[0], may_be_sparse=labels is not None)
    if rows and rows[0].columns is None:
        return EntryTable([row.cells[0] for row in rows], labels)
    columns = union(row.columns for row in rows)
    limits.ENTRIES.check(len(rows) * len(columns))
    keyed = [dict(zip(row.columns or (), row.cells[0])) for row in rows]
    if not columns:
        raise InputError("it is empty")
    cells = [[row.get(name, ABSENT) for name in columns] for row in keyed]
    return EntryTable(cells, labels, columns)


def _require_alike(row: EntryTable, first: EntryTable, may_be_sparse: bool) -> None:
    if (row.columns is None) != (first.columns is None):
        raise InputError("some rows have labels on their entries, and others have none")
    if row.columns is None and row.width != first.width:
        raise InputError(f"ragged rows: it has {row.width} entries, and row 1 has {first.width}")
    if row.columns != first.columns and not may_be_sparse:
        raise InputError("its keys differ from those of row 1, so the rows need labels too")
