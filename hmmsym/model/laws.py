"""Checking that rows are probability laws, and mending those that were only rounded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from flint import fmpq, fmpz

from hmmsym.algebra import functions, reals
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import (
    ZERO,
    RationalFunction,
    Scalar,
    all_names,
    names_of,
    parameter,
    size,
)
from hmmsym.algebra.signs import MOST_DEGREE, MOST_TERMS, Signs
from hmmsym.model import real_entries
from hmmsym.model.entries import MISSING, FloatRow, Row, Symbols, located
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.tables import Names, mention
from hmmsym.runtime import wording
from hmmsym.runtime.errors import InputError, note
from hmmsym.typeset.decimals import magnitude
from hmmsym.typeset.exact import show

NOISE = fmpq(1, 10**12)  # a miss this small is mended without a note
SLACK = fmpq(1, 10**5)  # any row of decimals may miss 1 by this much
WORST_ROUNDING = fmpq(4, 100)  # and none by more than this
TINY_PLACES = 4  # what an entry of at most SLACK tells about the rounding of the others

TypedDecimals: TypeAlias = Sequence[
    tuple[fmpq, int]
]  # values, each with its typed number of places


def total(row: Row) -> Scalar:
    if isinstance(row, FloatRow):
        return fmpq(sum(row.numerators), 10**row.places)
    mass: Scalar = sum((entry.value for entry in row), ZERO)
    is_one = reals.hidden(names_of(mass)) and functions.is_zero(mass - 1)
    return fmpq(1) if is_one else mass


def is_zero(row: Row) -> bool:
    return not (row.floats.any() if isinstance(row, FloatRow) else any(e.value for e in row))


def is_exact(row: Row) -> bool:
    """Whether the sum is 1, but for the noise of floating point."""
    miss = total(row) - 1
    return isinstance(miss, fmpq) and abs(miss) <= NOISE


def sums_to_one(row: Row) -> bool:
    """Whether the sum is 1 exactly or, in a row of decimals, as nearly as rounding explains."""
    miss = total(row) - 1
    if not isinstance(miss, fmpq) or abs(miss) > WORST_ROUNDING:
        return False
    if not miss or (isinstance(row, FloatRow) and abs(miss) <= SLACK):
        return True
    decimals = [(v, places) for v, places, _ in row if isinstance(v, fmpq) and places is not None]
    return len(decimals) == len(row) and bool(
        abs(miss) <= max(SLACK, _error_of_places(decimals, miss), _error_of_figures(decimals))
    )


def _error_of_places(decimals: TypedDecimals, miss: fmpq) -> fmpq:
    """The most that the sum moved, if all entries were rounded at one place, the 2nd or later."""
    # Programs that round to a few places still write a tiny entry in full, as in 1.2346e-12.
    finest = max(min(p, TINY_PLACES) if 0 < value <= SLACK else p for value, p in decimals)
    rounded = [value for value, _ in decimals if value]
    if miss < 0:  # 0.00 may have been rounded down. A plain 0 is exact.
        rounded += [value for value, places in decimals if not value and places >= 2]
    return len(rounded) * fmpq(1, 10) ** finest / 2 if finest >= 2 else fmpq()


def _error_of_figures(decimals: TypedDecimals) -> fmpq:
    """The most that the sum moved, if all entries were rounded to two or more significant figures.

    It is a little under half a unit for each, since they cannot all have been ties.
    """
    leading = [(magnitude(value), places) for value, places in decimals if value > 0]
    figures = max(first + 1 + places for first, places in leading)
    # A probability that shows as 1.00 was below 1, where three figures are three places.
    units = (fmpq(10) ** (min(first, -1) + 1 - figures) for first, _ in leading)
    return sum(units, fmpq()) * (1 - SLACK) / 2 if figures >= 2 else fmpq()


def law(row: Row, columns: Names | None, place: str, rescale: bool = False) -> list[Scalar]:
    """The row as a probability vector. Rounded decimals are rescaled exactly; any row, if asked."""
    with located(place):
        mass = total(row)
        if not isinstance(row, FloatRow) or row.floats.min() < 0:
            for j, entry in enumerate(row):
                if _is_negative(entry.value):
                    raise InputError(_negative(mention(columns, j), entry.value))
                if entry.looks_missing and mass != 1:
                    raise InputError(f"entry {mention(columns, j)}: {MISSING}")
        if rescale and reals.hidden(names_of(mass)) and reals.is_constant(mass):
            return real_entries.balanced([functions.tidied(entry.value / mass) for entry in row])
        if not isinstance(mass, fmpq) or not mass:
            raise InputError(f"it sums to {show(mass)}, not 1")
        if not (rescale or mass == 1 or sums_to_one(row)):
            option = wording.either(
                python="`rescale=True`, in `HMM`, `load` or `as_model`,", command="--rescale"
            )
            raise InputError(
                f"it sums to {show(mass, decimal=True)}, not 1. {option} divides each row by its "
                "sum, which is right if the rows hold counts or weights, and none is mistyped"
            )
    if abs(mass - 1) > NOISE and not rescale:
        note(f"{place} sums to {show(mass, decimal=True)}, and was rescaled")
    if isinstance(row, FloatRow):
        denominator = fmpz(sum(row.numerators))
        return [fmpq(numerator, denominator) for numerator in row.numerators]
    values = [entry.value if mass == 1 else entry.value / mass for entry in row]
    return real_entries.balanced(values) if reals.hidden(all_names(values)) else values


def are_laws(rows: Iterable[Row]) -> bool:
    """Whether each row sums to 1, or is all zero."""
    return all(is_zero(row) or sums_to_one(row) for row in rows)


def _is_negative(value: Scalar) -> bool:
    return bool(value < 0) if isinstance(value, fmpq) else reals.sign(value) == -1


def _negative(column: str, value: Scalar) -> str:
    return f"entry {column} is negative ({show(value, decimal=True)})"


def require_nonnegative(process: Process, symbols: Symbols) -> None:
    """Refuse a process whose entries are proved never to be probabilities all at once.

    What the caller's SymPy symbols assume about their own signs counts in the proof.
    """
    assumed = [parameter(name) for name, symbol in symbols.items() if symbol.is_nonnegative]
    assumed += [-parameter(name) for name, symbol in symbols.items() if symbol.is_nonpositive]
    values = [value for value in process.values() if value]
    suspects: set[Scalar] = {value for value in values if _is_negative(value)}
    if not suspects:
        symbolic = [v for v in values if isinstance(v, RationalFunction) and _is_modest(v)]
        if not Signs([*assumed, *symbolic]).is_empty:
            return
        anywhere = Signs(assumed)
        suspects = {value for value in symbolic if anywhere.get(value) == -1}
    culprits = (
        f"{place}: {_negative(mention(columns, j), value)}"
        for place, row, columns in _rows(process)
        for j, value in enumerate(row)
        if value and value in suspects
    )
    names = ", ".join(reals.free(process.parameters))
    raise InputError(next(culprits, f"some entry is negative whatever the value of {names}"))


def _is_modest(value: Scalar) -> bool:
    """Whether factoring it is quick."""
    terms, degree, _ = size(value)
    return terms <= MOST_TERMS and degree <= MOST_DEGREE


def _rows(process: Process) -> Iterator[tuple[str, Array, Names | None]]:
    """Each row as the user gave it, with its place and the labels of its entries."""
    states, symbols = process.labels.states, process.labels.symbols
    if isinstance(process.matrices, StateEmitting):
        tables = [("transition", process.M, states), ("emission", process.emits, symbols)]
    else:
        tables = [(f"edges: symbol {y}", G, states) for y, G in zip(process.alphabet, process.G)]
    for place, matrix, columns in tables:
        for i, row in enumerate(matrix):
            yield f"{place} row {mention(states, i)}", row, columns
    if process.given_start is not None:
        yield "start", process.given_start, states
