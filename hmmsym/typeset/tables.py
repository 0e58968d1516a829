"""Tables as LaTeX, split until each part fits the page."""

from collections.abc import Sequence
from typing import NamedTuple

from hmmsym.typeset import names

_ROWS = 40  # on one page
_PADDING = 1.25  # ems between columns


class SetCell(NamedTuple):
    """A cell's LaTeX, and an upper estimate of its width in ems."""

    code: str
    width: float


def plain_cell(cell: str, room: float) -> SetCell:
    """A text in at most half of `room`. A long one keeps its end, which tells file names apart."""
    endings = (f"…{cell[i:]}" if i else cell for i in range(len(cell) + 1))
    cell = next(ending for ending in endings if names.width(ending) < room / 2 - _PADDING)
    negative_number = cell[:1] == "-" and cell[1:2].isdigit()
    code = "$-$" + names.escape(cell[1:]) if negative_number else names.escape(cell)
    return SetCell(code, names.width(cell))


def tabulars(rows: Sequence[Sequence[SetCell]], room: float) -> list[str]:
    """The table in parts of at most `room` ems, each with the headings of its rows and columns."""
    widths = [max(cell.width for cell in column) + _PADDING for column in zip(*rows)]
    groups = [[0]]
    for column in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[c] for c in groups[-1]) + widths[column] > room:
            groups.append([0])
        groups[-1].append(column)
    parts = []
    for group in groups:
        head, *body = (" & ".join(row[c].code for c in group) + r" \\" for row in rows)
        for first in range(0, len(body), _ROWS):
            opening = rf"\begin{{center}}\begin{{tabular}}{{{'r' * len(group)}}}"
            lines = [opening, r"\hline", head, r"\hline", *body[first : first + _ROWS], r"\hline"]
            parts.append("\n".join([*lines, r"\end{tabular}\end{center}"]))
    return parts
