"""A Markov chain as a CSV table, as R, pandas and spreadsheets save it."""

import csv
import io
import re
import statistics
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from string import ascii_lowercase

from hmmsym.algebra import syntax
from hmmsym.algebra.rational import all_names
from hmmsym.formats.keys import Fields
from hmmsym.model import entries, laws, mistakes, tables
from hmmsym.runtime.errors import HmmsymError, InputError

_SEPARATORS = ("\t", ";", ",", "|")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?\s*%?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_PERCENT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))\s*%")
_FRACTION = re.compile(r"\d+\s*/\s*\d+")
_DIGITS = re.compile(r"\d[\d\s.,']*")  # a number, though perhaps not one that can be read
_UNSIGNED = re.compile(r"\d+([.,]\d*([eE]\+?\d\d?)?)?")  # as a state's number may be written
_SPACED_COMMAS = re.compile(r"\d,\d+%? +(?!\d{3}\b)\d|\d +(?!\d{3}\b)\d+,\d")  # but not 1 200,300
_ROW_HEADINGS = {"from", "source", "state"}

Rows = list[list[str]]


def read_csv(source: str) -> Fields:
    """The keys of the chain. Its table may have labels above it, beside it, both or neither."""
    rows = _table_only(_split(source))
    if not rows:
        raise InputError("it holds no table")
    if (matched := _matched_by_name(rows)) is None:
        _refuse_lookalikes(rows)
    rows = matched or _without_remarks(rows)
    if _is_counts_with_totals(rows):
        return {"transition": rows}
    header, body = (rows[0], rows[1:]) if _has_header(rows) else (None, rows)
    if ragged := [row for row in body if len(row) != len(body[0])]:
        raise InputError(
            f"ragged rows: one has {len(body[0])} cells, and {', '.join(ragged[0])[:60]!r} "
            f"has {len(ragged[0])}"
        )
    if _has_row_labels(header, body):
        labels = tables.distinct(row[0] for row in body)
        body = [row[1:] for row in body]
        if header is not None and len(header) > len(body[0]):
            header = header[1:]
    else:
        labels = None
    return {"transition": _labelled(_with_points(body), labels, header)}


def _columns(rows: Rows) -> Rows:
    return [list(column) for column in zip_longest(*rows, fillvalue="")]


def _rows(columns: Rows) -> Rows:
    return [list(row) for row in zip(*columns)]


def _holds_numbers(cells: Sequence[str]) -> bool:
    return any(map(_is_number, cells))


def _matched_by_name(rows: Rows) -> Rows | None:
    """If some column repeats names in the first row, the table with that column at its left.

    Of the columns that no row is named for, only those stay that may belong to the model: remarks
    and row numbers go, and so does everything else if the named columns hold laws already.
    """
    if len(rows) < 3 or _is_law(rows[0]):
        return None
    columns = _columns(rows)
    places = [j for j in range(len(columns)) if _columns_named_by(columns, j)]
    if not places:
        return None
    j = _place_of_labels(columns, places)
    labels, named = columns[j][1:], _columns_named_by(columns, j)
    others = columns[:j] + columns[j + 1 :]
    if any(len(row) <= max(map(columns.index, named)) for row in rows):
        return None  # a row is cut short, or the header lacks its corner
    numbers = [
        column
        for column in others
        if column not in named and column[0] and _holds_numbers(column[1:])
    ]
    complete = _are_laws(_rows(named)[1:]) and not _are_laws(_rows(named + numbers)[1:])
    return _rows([["", *labels], *named, *([] if complete else numbers)])


def _columns_named_by(columns: Rows, j: int) -> Rows:
    """The other columns whose headings the cells of column j repeat, if each repeats its own."""
    corner, *labels = columns[j]
    names = {label.casefold() for label in labels} - {""}
    named = [column for column in columns[:j] + columns[j + 1 :] if column[0].casefold() in names]
    return named if len(named) == len(labels) == len(names) and not _is_number(corner) else []


def _place_of_labels(columns: Rows, places: Sequence[int]) -> int:
    """Which of the columns that repeat the headings names the rows. The others are remarks.

    Remarks, such as each state's likeliest successor, can look just like labels. So unless a
    heading settles it, every reading must give the rows the same names, or InputError is raised.
    """
    headed = [j for j in places if columns[j][0].casefold() in _ROW_HEADINGS]
    sure = [0, *headed] if places[0] == 0 and not columns[0][0] else headed
    readings = [columns[j][1:] for j in sure or places]
    if not sure and places[0] != 0:  # the rows may have no labels, and follow the header
        readings.append([column[0] for column in _columns_named_by(columns, places[0])])
    j = (sure or places)[0]
    if len({tuple(map(str.casefold, names)) for names in readings}) > 1:
        raise InputError(
            f"the column {columns[j][0]!r} could name the rows or hold remarks. "
            "Remove any remarks, and put the rows' names in the first column"
        )
    return j


def _without_remarks(rows: Rows) -> Rows:
    """The table without its columns of text, but for one of labels, which moves to the left.

    Text is left where it is if it may be entries: if there are too few columns of numbers.
    """
    columns = _columns(rows)
    if (
        len(columns) == len(rows) + 1
        and tables.numbering(columns[-1])
        and _are_laws(_rows(columns[:-1]))
    ):
        return _rows([columns[-1], *columns[:-1]])
    numbers = [
        column
        for column in columns
        if _holds_numbers(column[1:]) or any(map(_DIGITS.fullmatch, column[1:]))
    ]
    texts = [column for column in columns if column not in numbers]
    has_entries = any(_is_law(row[skip:], symbolic=True) for row in rows for skip in (0, 1))
    if len(numbers) < max(2, len(rows) - 1) or texts in ([], columns[:1]) or has_entries:
        return rows
    header = tuple(column[0] for column in numbers)
    is_named = not _holds_numbers(header) and not tables.is_made_up(header, beside=())
    candidates = [column for column in texts if column is columns[0] or not is_named]
    labels = [column for column in candidates if _could_be_labels(column[-len(numbers) :])]
    return _rows(labels[:1] + numbers)


def _refuse_lookalikes(rows: Rows) -> None:
    """Raise InputError for whole numbers that rescaling would take for counts, and may be names."""
    rows = [list(map(_without_point, row)) for row in rows]
    advice = "If it is a matrix, give its rows and columns names, and leave the corner empty"
    if _lists_moves(rows):
        raise InputError(
            "it looks like a list of moves, each with two states and a weight. Save it as a "
            f"matrix, with a row for each state that is left. {advice}"
        )
    (corner, *above), beside = rows[0], [row[0] for row in rows[1:]]
    are_labels = len(above) > 1 and above == beside and tables.is_made_up(tuple(above), ())
    if are_labels and (corner == "0" or not _is_number(corner)) and not _are_laws(rows):
        raise InputError(f"its first row and column could be labels or counts. {advice}")


def _is_counts_with_totals(rows: Rows) -> bool:
    """Whether a line of whole numbers too many is totals, and so no first line is labels."""
    if not all(cell.isdecimal() for row in rows for cell in row) or len({*map(len, rows)}) > 1:
        return False
    if tables.numbering(rows[0] if len(rows) > len(rows[0]) else _columns(rows)[0]):
        return False
    table = tables.read_table(rows, {})
    return mistakes.without_totals(table) is not table


def _without_point(cell: str) -> str:
    """A whole number such as 1.0 or 1.00e+00 in plain digits. Any other cell stays as it is."""
    if _UNSIGNED.fullmatch(cell) and (value := float(_with_point(cell))).is_integer():
        return str(int(value))
    return cell


def _lists_moves(rows: Rows) -> bool:
    """Whether two adjacent columns are the ends of different moves, and the others are weights.

    If the table could also be a matrix of counts, its states must be numbered from 0 or 1, each
    must have a move, and nothing else may speak for the matrix.
    """
    has_header = not _is_number(rows[0][-1]) or (
        len(rows) > len(rows[0]) and tables.is_made_up(tuple(rows[0]), ())
    )
    header, body = (rows[0], rows[1:]) if has_header else ([], rows)
    columns = _columns(body)
    if len(columns) not in (3, 4) or _are_laws(body) or _are_laws([row[1:] for row in body]):
        return False
    matrix = columns[-len(body) :]
    could_be_matrix = (
        len(columns) - len(body) in (0, 1)
        and all(_is_number(cell) for column in matrix for cell in column)
        and _ROW_HEADINGS.isdisjoint(name.casefold() for name in header[-len(body) :])
    )
    if could_be_matrix and (
        _names_states(header[-len(body) :])
        or not _holds_numbers(columns[0])
        or _counts_a_sequence(matrix)
    ):
        return False
    for j, (sources, targets) in enumerate(pairwise(columns)):
        weights = [cell for column in columns[j + 2 :] or columns[:j] for cell in column]
        are_closed = {*targets} <= {*sources}
        are_numbered = bool(tables.numbering(sorted({*sources, *targets})))
        are_states = are_closed or (are_numbered and len({*sources}) < len(sources))
        if (
            _could_be_labels([*{*sources}])
            and (are_closed and are_numbered if could_be_matrix else are_states)
            and len({*zip(sources, targets)}) == len(body) > 1
            and all(map(_is_number, weights))
            and ("0" not in weights or len({*sources}) ** 2 == len(body))
        ):
            return True
    return False


def _names_states(header: Sequence[str]) -> bool:
    """Whether the names form a series that a person chose, such as a, b, c or s1, s2, s3."""
    if not header or tables.is_made_up(tuple(header), ()):
        return False
    letters = list(ascii_lowercase[: len(header)])
    return sorted(map(str.casefold, header)) == letters or bool(tables.numbering(header))


def _counts_a_sequence(square: Rows) -> bool:
    """Whether each state is entered as often as it is left, but for a first and a last one."""
    if not all(cell.isdecimal() for row in square for cell in row):
        return False
    lines = zip(square, _columns(square))
    return sum(abs(sum(map(int, row)) - sum(map(int, column))) for row, column in lines) <= 2


def _labelled(body: Rows, labels: tables.Names | None, header: Sequence[str] | None) -> object:
    """The cells as lists or, along each side that has labels, as dictionaries."""
    if header is None:
        return body if labels is None else dict(zip(labels, body))
    if len(header) != len(body[0]):
        raise InputError(f"its header has {len(header)} names for {len(body[0])} columns")
    columns = tables.distinct(header)
    if labels and set(labels).isdisjoint(columns):  # a header is often typed in capitals
        spellings = {label.casefold(): label for label in labels}
        columns = tables.distinct(spellings.get(name.casefold(), name) for name in columns)
    keyed = [dict(zip(columns, row)) for row in body]
    return keyed if labels is None else dict(zip(labels, keyed))


def _split(source: str) -> Rows:
    """The cells, by the separator that gives the largest share of numbers; or else by spaces."""
    lines = [line for line in io.StringIO(source) if not line.startswith(("# ", "sep="))]

    def cells(separator: str) -> Rows:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in reader]

    def share_of_numbers(rows: Rows) -> float:
        return statistics.fmean([_is_number(cell) for row in rows for cell in row if cell] or [0])

    separators = (*_SEPARATORS, " ") if _SPACED_COMMAS.search(source) else _SEPARATORS
    splits = (cells(separator) for separator in separators if separator in source)
    divided = [rows for rows in splits if len([row for row in rows if len(row) > 1]) > 1]
    return max(divided, key=share_of_numbers) if divided else cells(" ")


def _table_only(rows: Rows) -> Rows:
    """The cells without empty rows and columns, or lines of text above and below."""
    rows = [row for row in rows if any(row)]
    inside = [i for i, row in enumerate(rows) if not _is_remark(row)]
    rows = rows[inside[0] : inside[-1] + 1] if inside else []
    used = sorted({j for row in rows for j, cell in enumerate(row) if cell})
    return [[row[j] for j in used if j < len(row)] for row in rows]


def _is_remark(row: Sequence[str]) -> bool:
    filled = [cell for cell in row if cell]
    return len(filled) == 1 and not _is_number(filled[0])


def _is_number(cell: str) -> bool:
    forms = (syntax.DECIMAL, _DECIMAL_COMMA, _PERCENT, _FRACTION)
    return any(form.fullmatch(syntax.plain(cell)) for form in forms)


def _could_be_labels(cells: Sequence[str]) -> bool:
    """Whether they are distinct words or whole numbers."""
    are_names = all(cell and (cell.isdigit() or not _is_number(cell)) for cell in cells)
    return are_names and len(set(cells)) == len(cells)


def _is_law(cells: Sequence[str], symbolic: bool = False) -> bool:
    """Whether the cells are entries that sum to 1; if `symbolic`, with a parameter among them."""
    try:
        row = [entries.entry(_with_point(cell), {}) for cell in cells]
    except HmmsymError:
        return False
    return laws.sums_to_one(row) and (not symbolic or bool(all_names(e.value for e in row)))


def _are_laws(rows: Rows) -> bool:
    return all(map(_is_law, rows))


def _has_header(rows: Rows) -> bool:
    """Whether the first row holds labels, and not entries."""
    first, body = rows[0], rows[1:]
    if len(body) < 2:
        return False
    left = [row[0] for row in body]
    if sorted(first[1:]) == sorted(left) and not (_is_number(first[0]) or _is_law(first)):
        return True
    if len(first) < len(body[0]):  # R's write.table leaves out the corner
        return _could_be_labels(first)
    if all(map(_is_number, first)) or _is_law(first):  # only the shape can tell that 0, 1 are names
        return len(body) == len(first) and _could_be_labels(first)
    return _could_be_labels(first[1:])


def _has_row_labels(header: Sequence[str] | None, body: Rows) -> bool:
    """Whether the first column of the body holds labels, and not entries."""
    left, width = [row[0] for row in body], len(body[0])
    if header is not None and (len(header) < width or not header[0]):
        return True
    if header is not None and sorted(header[1:]) == sorted(left):
        return True
    if any(map(_is_law, body)) or width == 1:
        return False
    if width == len(body) + 1:  # whole numbers that do not count may as well be entries
        are_plain = not _holds_numbers(left) or bool(tables.numbering(left))
        return _could_be_labels(left) and (are_plain or _are_laws([row[1:] for row in body]))
    return all(left) and not any(map(_is_number, left))


def _with_points(body: Rows) -> Rows:
    """The cells with decimal commas and percentages written as plain decimals."""
    cells = [cell for row in body for cell in row]
    could_be_counts = not set(cells) <= {"0", "1", "1.000", "1,000"}
    for mark in ",.":
        marked = [cell for cell in cells if mark in cell]
        could_be_thousands = marked and all(map(_THOUSANDS.fullmatch, marked))
        if could_be_thousands and could_be_counts and not _are_laws(body):
            raise InputError(
                f"the mark in {marked[0]} could be for thousands or decimals: "
                "write counts without one"
            )
    return [[_with_point(cell) for cell in row] for row in body]


def _with_point(cell: str) -> str:
    if _DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(",", ".")
    percent = _PERCENT.fullmatch(cell)
    return f"{percent[1]}e-2" if percent else cell
