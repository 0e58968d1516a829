"""Inputs that would parse as another model than the one that was meant.

Any table of positive numbers can be rescaled to a model, and any word can be a parameter. So these
tests run before rescaling is done or advised. Each is as narrow as the doubt that it stands for,
since a table of counts must still be read.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from flint import fmpq

from hmmsym.model import laws
from hmmsym.model.entries import Entry, Row
from hmmsym.model.tables import EntryTable, Names, mention
from hmmsym.runtime.errors import InputError

_FAR = 20  # times by which rows must miss their sum more than columns do, in a transpose
_COUNTS_MISS = fmpq(5, 100)  # rows of counts may miss 100 by this much, if the columns sum to it
_TOTALS = {"all", "sum", "total", "totals", "grand total"}  # as pandas, R and spreadsheets say


def _over(row: Row, whole: int) -> Row:
    """A row as shares of 1 or of 100, so that `laws.sums_to_one` can allow for its rounding."""
    shift = len(str(whole)) - 1
    return [Entry(e.value / whole, None if e.places is None else e.places + shift) for e in row]


def _are_whole(rows: Iterable[Row]) -> bool:
    return all(isinstance(e.value, fmpq) and e.value.q == 1 for row in rows for e in row)


def _is_sum(total: Entry, parts: Row) -> bool:
    """Whether one entry is the sum of the others, as nearly as their typed places can show."""
    miss = laws.total(parts) - total.value
    if not isinstance(miss, fmpq) or not isinstance(total.value, fmpq):
        return not miss
    if any(total.value == whole and laws.sums_to_one(_over(parts, whole)) for whole in (1, 100)):
        return True
    places = max(entry.places or 0 for entry in (total, *parts))
    rounding = (len(parts) + 1) * fmpq(1, 10) ** places / 2 if places else fmpq()
    return bool(abs(miss) <= min(rounding + total.value * laws.NOISE, total.value / 25))


def _place_of_totals(lines: Callable[[], Iterable[Row]], ends: Sequence[int]) -> int | None:
    """The first of the `ends` at which every line has the sum of its other entries.

    In some line two or more of those must be nonzero, or else it is only a copy.
    """
    for end in ends:
        adds_up = False
        for line in map(list, lines()):
            if not _is_sum(line.pop(end), line):
                break
            adds_up |= sum(bool(entry.value) for entry in line) > 1
        else:
            if adds_up:
                return end
    return None


def _totals_column(table: EntryTable) -> int | None:
    """The last or first column, if it is the sum of the others.

    In a single row that may be chance, as in 1, 2, 3, unless the row ends in 1 or 100.
    """
    if table.height == 1 and table.cells[0][-1].value not in (1, 100):
        return None
    return _place_of_totals(lambda: table.cells, [table.width - 1, 0][: table.height])


def _totals_row(table: EntryTable) -> int | None:
    """The last or first row, if it is the sum of the others."""
    return _place_of_totals(lambda: zip(*table.cells), [table.height - 1, 0][: table.width])


def _borders_shares(square: EntryTable, end: int) -> bool:
    """Whether a row and its column border probabilities or percentages, as sample sizes do."""
    rows = square.without_row(end).cells
    border = [row[end].value for row in rows]
    for whole in (1, 100):
        if len(rows) > 1 and all(isinstance(size, fmpq) and size >= whole for size in border):
            shares = [[entry for j, entry in enumerate(row) if j != end] for row in rows]
            are_counts = whole == 1 and _are_whole(shares)
            if not are_counts and all(laws.sums_to_one(_over(row, whole)) for row in shares):
                return True
    return False


def _totals_state(square: EntryTable) -> int | None:
    """The last or first state, if both its row and its column look like totals."""
    if (end := _totals_column(square)) is not None and end == _totals_row(square):
        return end
    return next((end for end in (square.width - 1, 0) if _borders_shares(square, end)), None)


def _totals_label(table: EntryTable) -> str | None:
    """A label such as Total, if its line is the last or holds the table's largest number."""
    for side in (table, table.transposed):
        for label, line in zip(side.rows or (), side.cells):
            if label.lower() in _TOTALS and (
                line is side.cells[-1] or _largest([line]) == _largest(side.cells)
            ):
                return label
    return None


def _largest(rows: Iterable[Row]) -> fmpq:
    return max((e.value for row in rows for e in row if isinstance(e.value, fmpq)), default=fmpq())


def _totals_error(kind: str, names: Names | None, place: int) -> InputError:
    return InputError(
        f"{kind} {mention(names, place)} looks like totals of the other {kind}s. "
        "Remove all totals or, if there are none, write the rows as probabilities"
    )


def without_totals(transition: EntryTable) -> EntryTable:
    """The table less a row or a column of totals, if just that keeps it from being square."""
    extra_rows = transition.height - transition.width
    if not extra_rows or laws.are_laws(transition.cells):
        return transition
    row, column = _totals_row(transition), _totals_column(transition)
    if column is not None and (row is not None or extra_rows != -1):
        raise _totals_error("column", transition.columns, column)
    if column is not None:
        return transition.transposed.without_row(column).transposed
    return transition.without_row(row) if row is not None and extra_rows == 1 else transition


def _sums_by_columns(table: EntryTable, whole: int) -> bool:
    """Whether each used column sums to `whole`, or nearly, and far more nearly than some row does.

    Whole numbers may be counts, whose sums come near it by chance, so they are held to more.
    """
    may_be_counts, worst = _are_whole(table.cells), fmpq()
    for column in zip(*table.cells):
        if laws.sums_to_one(_over(column, whole)) or (laws.is_zero(column) and not may_be_counts):
            continue
        miss = laws.total(column) / whole - 1
        if may_be_counts or not isinstance(miss, fmpq) or abs(miss) > laws.WORST_ROUNDING:
            return False
        worst = max(worst, abs(miss))
    allowed = _COUNTS_MISS if may_be_counts else _FAR * worst
    rows = (row for row in table.cells if not laws.are_laws([_over(row, whole)]))
    misses = (laws.total(row) / whole - 1 for row in rows)
    return any(not isinstance(miss, fmpq) or abs(miss) > allowed for miss in misses)


def refuse_misread(table: EntryTable, part: str, rows_are: str) -> None:
    """Raise InputError if rows that are no laws look like a transpose, or seem to hold totals.

    `part` is "transition", "emission" or "channel". Only a channel has room for a row of totals
    alone, as the others have a row for each state.
    """
    if laws.are_laws(table.cells):
        return
    for whole in (1, 100):
        if table.height > 1 and _sums_by_columns(table, whole):
            raise InputError(
                f"its columns sum to {whole} and its rows do not, so it looks transposed: "
                f"rows are {rows_are}. Transpose it or, if the rows are right, write them as "
                "probabilities"
            )
    if (label := _totals_label(table)) is not None:
        raise InputError(f"{label!r} looks like totals: remove it, or rename it")
    column = _totals_state(table) if part == "transition" else _totals_column(table)
    if column is not None:
        raise _totals_error("column", table.columns, column)
    if part == "channel" and (row := _totals_row(table)) is not None:
        raise _totals_error("row", table.rows, row)


def product_of(name: str, names: Collection[str]) -> tuple[str, ...]:
    """Two or more different names that spell this one when run together, or else nothing."""
    known = set(names) - {name}

    @cache
    def pieces(rest: str) -> tuple[str, ...]:
        for cut in range(1, len(rest)):
            if rest[:cut] in known and (more := pieces(rest[cut:])):
                return rest[:cut], *more
        return (rest,) if rest in known else ()

    found = pieces(name[:100])
    return found if len(set(found)) > 1 and "".join(found) == name else ()


def refuse_missing_stars(typed: Iterable[str], names: Collection[str]) -> None:
    """Raise InputError if a typed name, such as pq, could be a product of other `names`."""
    for name in sorted(typed):
        if factors := product_of(name, names):
            raise InputError(
                f"{name} could be a product or a parameter of its own. "
                f"Write {'*'.join(factors)}, or give it another name, such as {'_'.join(factors)}"
            )
