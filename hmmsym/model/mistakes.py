"""Inputs that would parse as another model than the one that was meant.

Any table of positive numbers can be rescaled to a model, and any word can be a parameter. So these
tests run before rescaling is done or advised. They look at sums and shapes, and at no words.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from flint import fmpq

from hmmsym.model import laws
from hmmsym.model.entries import Entry, Row
from hmmsym.model.tables import EntryTable, Names, mention
from hmmsym.runtime.errors import InputError

_FAR = 20  # times by which rows must miss their sum more than columns do, in a transpose


def _over(row: Row, whole: int) -> Row:
    """A row as shares of 1 or of 100, so that `laws.sums_to_one` can allow for its rounding."""
    shift = len(str(whole)) - 1
    return [Entry(e.value / whole, None if e.places is None else e.places + shift) for e in row]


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


def _totals_row(table: EntryTable) -> int | None:
    """The last or first row, if it is the sum of the others."""
    return _place_of_totals(lambda: zip(*table.cells), [table.height - 1, 0][: table.width])


def _totals_column(table: EntryTable) -> int | None:
    """The last or first column, if it is the sum of the others. One row shows only the last."""
    return _place_of_totals(lambda: table.cells, [table.width - 1, 0][: table.height])


def _totals_error(kind: str, names: Names | None, place: int) -> InputError:
    return InputError(
        f"{kind} {mention(names, place)} looks like totals, as it is the sum of the other {kind}s. "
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
    """Whether each column sums to `whole`, or nearly, and far more nearly than some row does."""
    worst = fmpq()
    for column in zip(*table.cells):
        miss = laws.total(column) / whole - 1
        if not isinstance(miss, fmpq) or abs(miss) > laws.WORST_ROUNDING:
            return False
        worst = worst if laws.sums_to_one(_over(column, whole)) else max(worst, abs(miss))
    rows = (row for row in table.cells if not laws.are_laws([_over(row, whole)]))
    misses = (laws.total(row) / whole - 1 for row in rows)
    return any(not isinstance(miss, fmpq) or abs(miss) > _FAR * worst for miss in misses)


def refuse_misread(table: EntryTable, rows_are: str, *, rows_may_be_totals: bool) -> None:
    """Raise InputError if rows that are no laws look like a transpose, or seem to hold totals."""
    if laws.are_laws(table.cells):
        return
    for whole in (1, 100):
        if _sums_by_columns(table, whole):
            raise InputError(
                f"its columns sum to {whole} and its rows do not, so it looks transposed: "
                f"rows are {rows_are}"
            )
    if (column := _totals_column(table)) is not None:
        raise _totals_error("column", table.columns, column)
    if rows_may_be_totals and (row := _totals_row(table)) is not None:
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
