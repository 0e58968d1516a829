"""From the tables that a user gives to a checked `Process`. A model is parsed here, and once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hmmsym.algebra import chains, reals
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names
from hmmsym.model import laws, mistakes, tables
from hmmsym.model.entries import FloatRow, Row, Symbols, joined, located
from hmmsym.model.matrices import EdgeEmitting, Matrices, StateEmitting
from hmmsym.model.process import Labels, Process
from hmmsym.model.tables import EntryTable, Names, is_made_up, mention, some
from hmmsym.runtime.errors import InputError

_STOPS = "a process that stops has no rate"


def identity(size: int) -> Array:
    return np.asarray(np.where(np.eye(size, dtype=bool), ONE, ZERO))


@dataclass
class Parser:
    """Reads the parts of one model, and gathers what their spelling tells about the whole.

    `sympy_symbols` are the caller's own, from the entries. `rescaled` becomes true once a row is
    divided by a sum that is not 1. With `trust_names`, pq beside p and q is a parameter.
    """

    name: str = ""
    rescale: bool = False
    rescaled: bool = False
    trust_names: bool = False
    sympy_symbols: Symbols = field(default_factory=dict)
    _typed_names: set[str] = field(default_factory=set)

    def place(self, part: str) -> str:
        """What messages call a part of this model."""
        return f"{self.name}: {part}" if self.name else part

    def law(self, row: Row, columns: Names | None, part: str) -> list[Scalar]:
        """A row as a probability vector."""
        law = laws.law(row, columns, self.place(part), self.rescale)
        self.rescaled |= not laws.is_exact(row)
        if not isinstance(row, FloatRow):
            typed = all_names(entry.value for entry in row if entry.expression)
            self._typed_names.update(reals.free(typed))
        return law

    def stochastic(self, table: EntryTable, part: str, rows_are: str = "hidden states") -> Array:
        """A matrix whose rows are laws, or all zero. The caller must deal with those."""
        with located(self.place(part)):
            mistakes.refuse_misread(table, part, rows_are)
        matrix = filled((table.height, table.width), ZERO)
        for i, row in enumerate(table.cells):
            if not laws.is_zero(row):
                law = self.law(row, table.columns, f"{part} row {mention(table.rows, i)}")
                matrix[i] = np.fromiter(law, object)
        return matrix

    def state_emitting(
        self, transition: object, emission: object, start: object, symbols: object, states: object
    ) -> Process:
        """The process that emits by a state's row of `emission`, and then moves."""
        moves = self._transition(transition, tables.read_names(states, self.place("states")))
        alphabet = tables.read_names(symbols, self.place("symbols"))
        with located(self.place("emission")):
            emitted = _one_row_a_state(tables.read_table(emission, self.sympy_symbols), moves)
        emitted = self.on_symbols(emitted, alphabet)
        matrices = StateEmitting(
            self.stochastic(moves, "transition"), self.stochastic(emitted, "emission")
        )
        return self._process(matrices, start, emitted.columns, moves.rows)

    def chain(self, transition: object, start: object, states: object) -> Process:
        """A Markov chain, whose symbols are its states."""
        moves = self._transition(transition, tables.read_names(states, self.place("states")))
        M = self.stochastic(moves, "transition")
        return self._process(StateEmitting(M, identity(len(M))), start, moves.rows, moves.rows)

    def edge_emitting(
        self, edges: object, start: object, symbols: object, states: object
    ) -> Process:
        """The process with a matrix for each symbol. A state's row runs over all of them."""
        alphabet = tables.read_names(symbols, self.place("symbols"))
        names = tables.read_names(states, self.place("states"))
        with located(self.place("edges")):
            alphabet, matrices = self._edge_tables(edges, alphabet, names)
        size, names = matrices[0].height, matrices[0].rows
        G = np.full((len(matrices), size, size), ZERO)  # [symbol, state, next state]
        for i in range(size):
            row = joined([matrix.cells[i] for matrix in matrices])
            if not laws.is_zero(row):
                law = self.law(row, None, f"edges row {mention(names, i)}, over all symbols")
                G[:, i] = np.reshape(np.array(law), (-1, size))
        return self._process(EdgeEmitting(G), start, alphabet, names)

    def start(self, start: object, states: Names | None, count: int) -> Array | None:
        return None if start is None else self.law_of_states(start, "start", states, count)

    def law_of_states(self, values: object, part: str, states: Names | None, count: int) -> Array:
        with located(self.place(part)):
            vector = tables.read_vector(values, self.sympy_symbols).with_columns(states, "states")
            if vector.width != count:
                raise InputError(f"it has {vector.width} entries for {count} hidden states")
        return np.array(self.law(vector.cells[0], states, part), dtype=object)

    def on_symbols(self, table: EntryTable, alphabet: Names | None) -> EntryTable:
        """A table whose columns are symbols, in the order of `alphabet` if that is given."""
        if alphabet is None:
            return table
        with located(self.place("symbols")):
            table = table.with_columns(alphabet, "symbols")
            if table.width != len(alphabet):
                raise InputError(f"there are {len(alphabet)} names for {table.width} symbols")
        return table

    def checked(self, process: Process) -> Process:
        """The process, unless some entry is provably negative."""
        with located(self.name):
            laws.require_nonnegative(process, self.sympy_symbols)
        return process

    def _transition(self, transition: object, states: Names | None) -> EntryTable:
        with located(self.place("transition")):
            table = mistakes.without_totals(tables.read_table(transition, self.sympy_symbols))
            square = _square(table, states or _state_names([table]))
            _require_a_row_for_each_target(table)
            return square

    def _edge_tables(
        self, edges: object, alphabet: Names | None, states: Names | None
    ) -> tuple[Names | None, list[EntryTable]]:
        """The symbols' names, if they have any, and a square table for each symbol."""
        keys, items = tables.labelled_items(edges, "matrices")
        if not items:
            raise InputError("it is empty")
        if keys and alphabet:
            if set(keys) != set(alphabet):
                raise InputError("its keys differ from `symbols`")
            items = [items[keys.index(symbol)] for symbol in alphabet]
        alphabet = alphabet or keys
        if alphabet and len(alphabet) != len(items):
            raise InputError(f"there are {len(alphabet)} names for {len(items)} symbols")
        places = [f"symbol {symbol}" for symbol in alphabet or range(len(items))]
        matrices = []
        for place, item in zip(places, items):
            with located(place):
                matrices.append(tables.read_table(item, self.sympy_symbols))
        states = states or _state_names(matrices)
        for y, place in enumerate(places):
            with located(place):
                matrices[y] = _square(matrices[y], states)
                if matrices[y].height != matrices[0].height:
                    raise InputError("the matrices must be of one size")
        return alphabet, matrices

    def refuse_missing_stars(self, parameters: Names) -> None:
        """Raise InputError if a name in the text that was read could be a product of others."""
        with located(self.name):
            typed = () if self.trust_names else self._typed_names
            mistakes.refuse_missing_stars(typed, reals.free(parameters))

    def _process(
        self, matrices: Matrices, start: object, symbols: Names | None, states: Names | None
    ) -> Process:
        """The process of these matrices and this start, if the checks on the whole pass."""
        law = self.start(start, states, len(matrices.M))
        labels = Labels(self.name, symbols, states, self.rescaled)
        with located(self.name):
            process = _without_unused_states(Process(matrices, law, labels))
        if not process.parameters:  # `law` has seen every sign
            return process
        self.refuse_missing_stars(process.parameters)
        return self.checked(process)


def _state_names(matrices: Sequence[EntryTable]) -> Names | None:
    """The states that label square matrices, in the order of the rows."""
    rows = tables.union(matrix.rows for matrix in matrices)
    columns = tables.union(matrix.columns for matrix in matrices)
    if not rows or not columns or not set(rows).isdisjoint(columns):
        return tables.union([rows, columns]) or None
    if is_made_up(rows, beside=columns):
        return columns
    if is_made_up(columns, beside=rows):
        return rows
    if len(rows) == len(columns) > 1 and is_made_up(rows, ()) and is_made_up(columns, ()):
        return None
    raise InputError(
        f"its rows ({some(rows)}) and columns ({some(columns)}) must name the same states"
    )


def _require_a_row_for_each_target(moves: EntryTable) -> None:
    """Raise InputError if a labelled column can be entered, and no row has its label."""
    if not moves.rows or not moves.columns or set(moves.rows).isdisjoint(moves.columns):
        return
    columns, rows = zip(moves.columns, moves.transposed.cells), set(moves.rows)
    if strays := [name for name, cells in columns if name not in rows and not laws.is_zero(cells)]:
        spare = [name for name in moves.rows if name not in moves.columns]
        advice = f"If it is the state {spare[0]!r}, give both one name. " if spare else ""
        if tables.numbering(moves.rows) and tables.numbering(moves.columns) and spare:
            advice = "If rows and columns are the same states, number them alike. "
        raise InputError(
            f"the column {strays[0]!r} has no row (rows: {some(moves.rows)}). "
            f"{advice}If it is the chance of stopping, {_STOPS}"
        )


def _square(table: EntryTable, states: Names | None) -> EntryTable:
    """The table with its rows and columns in the order of `states`, if it is then square."""
    table = table.with_rows(states, "states").with_columns(states, "states")
    if table.height != table.width:
        shape = f"it has {table.height} rows and {table.width} columns"
        if table.width == table.height + 1 and all(map(laws.sums_to_one, table.cells)):
            raise InputError(
                f"{shape}. If the extra column is the chance of stopping, {_STOPS}. "
                "Otherwise a state lacks its row"
            )
        raise InputError(f"{shape}, and must be square")
    if states and len(states) != table.height:
        raise InputError(f"it has {table.height} rows for {len(states)} named states")
    return table


def _one_row_a_state(emission: EntryTable, transition: EntryTable) -> EntryTable:
    """The emission table with its rows in the order of the transition's."""
    states, hint = transition.rows, ". It looks transposed: rows are hidden states"
    named = set(states or ())
    columns_name_them = emission.columns is not None and named == set(emission.columns)
    if columns_name_them and emission.rows and named.isdisjoint(emission.rows):
        raise InputError(f"its columns, and not its rows, name the states{hint}")
    emission = emission.with_rows(states, "states")
    if emission.height != transition.height:
        problem = f"it has {emission.height} rows for {transition.height} hidden states"
        raise InputError(problem + hint if emission.width == transition.height else problem)
    return emission


def _without_unused_states(process: Process) -> Process:
    """Drop the states that have a row of zeros, which is an error only if they can be entered.

    The others keep their numbers, as names. A first state that moves but never emits is how
    MATLAB sets a start, so its row is the start unless one was given.
    """
    is_empty: Array = ~np.asarray(process.moves.any(axis=1) & process.can_emit.any(axis=1))
    if not is_empty.any():
        return process
    first_only_starts = is_empty[0] and process.moves[0].any() and not process.moves[:, 0].any()
    if process.given_start is None and first_only_starts:
        process = process.with_start(process.M[0])
    if process.given_start is None:
        roots = np.flatnonzero(~is_empty).tolist() or [0]
    else:
        roots = process.start_support
    entered = [i for members in chains.classes(process.moves, roots) for i in members]
    if stuck := [i for i in entered if is_empty[i]]:
        raise InputError(_entered_but_empty(process, min(stuck)))
    leading_there = chains.classes(process.moves.T, np.flatnonzero(is_empty).tolist())
    kept = sorted(set(range(process.states)).difference(*leading_there))
    names = process.labels.states or tuple(str(i + 1) for i in range(process.states))
    return replace(process, labels=replace(process.labels, states=names)).on_states(kept)


def _entered_but_empty(process: Process, state: int) -> str:
    row = f"row {mention(process.labels.states, state)}: it sums to 0"
    if process.moves[state].any():
        return f"emission {row}, but its state can be entered and must then emit"
    part = "transition" if isinstance(process.matrices, StateEmitting) else "edges"
    return (
        f"{part} {row}, but its state can be entered. "
        f"If that stands for stopping, {_STOPS}. Otherwise fill the row"
    )
