"""The model as users hold it: a checked process, shown in SymPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

from hmmsym.algebra import reals
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import Scalar
from hmmsym.model import entries, laws, real_entries
from hmmsym.model.entries import EntryLike, ParameterValues, Symbols, located
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.parsing import Parser
from hmmsym.model.process import Process
from hmmsym.model.tables import MatrixLike, Names, NamesLike, VectorLike
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import counted
from hmmsym.typeset import exact, symbolic

if TYPE_CHECKING:
    import sympy

EdgesLike: TypeAlias = Mapping[str, MatrixLike] | Mapping[int, MatrixLike] | Sequence[MatrixLike]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class HMM:
    """An immutable hidden Markov model with exact entries: rational, real or symbolic.

    In each state the model emits a symbol by that state's row of `emission`, and then moves by
    its row of `transition`. For a symbol that depends on the move, see `from_edges`.

    Parameters
    ----------
    transition, emission : matrix
        A row for each hidden state: lists, an array, a SymPy matrix, a pandas frame, or a
        dictionary of dictionaries. Labels are matched by name. An entry is a number, text such
        as "1 - p", or a SymPy expression. A float means its shortest decimal.
    start : vector, optional
        The law of the state that emits the first symbol. By default the stationary one.
    symbols, states : list of str or int, optional
        Their names, in order. By default the labels of the tables, if they have any.
    name : str
        What messages call the model.
    rescale : bool
        Divide each row of numbers by its sum, however far that is from 1.
    pad : bool
        Beside a model with more symbols, give the last ones probability 0.

    Raises
    ------
    InputError
        If the shapes or labels do not fit, an entry is negative or missing, or a row misses 1 by
        more than rounding. Rows of zeros are allowed for a state that is never entered.

    Examples
    --------
    >>> model = hs.HMM([["1 - p", "p"], [0.5, 0.5]], [[0.9, 0.1], [0.2, 0.8]])
    >>> model
    <HMM: 2 states, 2 symbols, state-emitting, in p>
    >>> model.subs(p="1/4").stationary
    Matrix([[2/3, 1/3]])
    """

    process: Process  # what the engines read
    sympy_symbols: Symbols
    pad: bool

    def __init__(
        self,
        transition: MatrixLike,
        emission: MatrixLike,
        start: VectorLike | None = None,
        symbols: NamesLike | None = None,
        *,
        states: NamesLike | None = None,
        name: str = "",
        rescale: bool = False,
        pad: bool = False,
    ) -> None:
        parser = Parser(name, rescale)
        process = parser.state_emitting(transition, emission, start, symbols, states)
        vars(self).update(process=process, sympy_symbols=parser.sympy_symbols, pad=pad)

    @classmethod
    def from_edges(
        cls,
        edges: EdgesLike | np.ndarray,
        start: VectorLike | None = None,
        symbols: NamesLike | None = None,
        *,
        states: NamesLike | None = None,
        name: str = "",
        rescale: bool = False,
        pad: bool = False,
    ) -> HMM:
        """An edge-emitting model, from a matrix for each symbol.

        Parameters
        ----------
        edges : dict or list of matrices
            Entry (i, j) of a symbol's matrix is the chance, in i, of emitting it and moving to j.
        start, symbols, states, name, rescale, pad
            As in `HMM`.

        Returns
        -------
        HMM

        Raises
        ------
        InputError
            As `HMM` does. Each row must sum to 1 over all the matrices.

        Examples
        --------
        >>> hs.HMM.from_edges({"a": [[0.5, 0], [1, 0]], "b": [[0, 0.5], [0, 0]]}).alphabet
        ('a', 'b')
        """
        parser = Parser(name, rescale)
        process = parser.edge_emitting(edges, start, symbols, states)
        return wrapped(process, parser.sympy_symbols, pad=pad)

    def subs(self, values: ParameterValues | None = None, /, **more: EntryLike) -> HMM:
        """The model with parameters set to numbers or expressions, all at once.

        Parameters
        ----------
        values : dict, optional
            Keyed by names or by SymPy symbols.
        **more
            The same, as keywords.

        Returns
        -------
        HMM

        Raises
        ------
        InputError
            If there is no such parameter, or an entry becomes infinite or provably negative.

        Examples
        --------
        >>> hs.binary_symmetric().subs(p=0.2, epsilon="t^2").parameters
        ('t',)
        """
        own: Symbols = {}
        settings = entries.settings({**(values or {}), **more}, own)
        with located(self.name):
            require_parameters(settings, self.parameters)
            process = substituted(self.process, settings, self.sympy_symbols | own)
        return wrapped(process, self.sympy_symbols, own, pad=self.pad)

    def with_start(self, start: VectorLike | None) -> HMM:
        """The same matrices from another start.

        Parameters
        ----------
        start : vector or None
            The law of the state that emits the first symbol. None means the stationary law.

        Returns
        -------
        HMM

        Raises
        ------
        InputError
            If it is not a law on the model's states.

        Examples
        --------
        >>> hs.binary_symmetric().with_start([1, 0]).start
        Matrix([[1, 0]])
        """
        parser = Parser(self.name, rescaled=self.rescaled)
        law = parser.start(start, self.state_names, self.states)
        labels = replace(self.process.labels, rescaled=parser.rescaled)
        process = parser.checked(Process(self.process.matrices, law, labels))
        return wrapped(process, self.sympy_symbols, parser.sympy_symbols, pad=self.pad)

    @property
    def name(self) -> str:
        """What messages call the model: its path, if it came from a file."""
        return self.process.name

    @property
    def rescaled(self) -> bool:
        """Whether some row was divided by a sum that was not 1, when the model was read."""
        return self.process.labels.rescaled

    @property
    def states(self) -> int:
        """The number of hidden states."""
        return self.process.states

    @property
    def state_names(self) -> Names | None:
        """The names of the hidden states, if they have any."""
        return self.process.labels.states

    @property
    def symbols(self) -> Names | None:
        """The names of the symbols, if they have any."""
        return self.process.labels.symbols

    @property
    def alphabet(self) -> Names:
        """The symbols' names, or their numbers from 0."""
        return self.process.alphabet

    @property
    def parameters(self) -> Names:
        """The names that the entries hold, sorted."""
        return reals.free(self.process.parameters)

    @property
    def transition(self) -> sympy.ImmutableMatrix:
        """The law of the next state in each state."""
        return sympy_matrix(self.process.M, self.sympy_symbols)

    @property
    def emission(self) -> sympy.ImmutableMatrix:
        """The law of the next symbol in each state."""
        return sympy_matrix(self.process.emits, self.sympy_symbols)

    @property
    def edges(self) -> dict[str, sympy.ImmutableMatrix]:
        """For each symbol, the chance in each state of emitting it and moving to each state."""
        matrices = (sympy_matrix(G, self.sympy_symbols) for G in self.process.G)
        return dict(zip(self.alphabet, matrices))

    @property
    def start(self) -> sympy.ImmutableMatrix:
        """The law of the state that emits the first symbol, as a row."""
        return sympy_matrix(self.process.initial, self.sympy_symbols)

    @property
    def stationary(self) -> sympy.ImmutableMatrix:
        """The stationary law that the start leads to, as a row."""
        return sympy_matrix(self.process.long_run, self.sympy_symbols)

    def __eq__(self, other: object) -> bool:
        """The same matrices, start and symbols. Two descriptions of one process are not equal."""
        if not isinstance(other, HMM):
            return False
        return self.symbols == other.symbols and self.process == other.process

    def __hash__(self) -> int:
        return hash(self.process)

    def __repr__(self) -> str:
        kind = "edge" if isinstance(self.process.matrices, EdgeEmitting) else "state"
        free = f", in {', '.join(self.parameters)}" if self.parameters else ""
        title = f"HMM {self.name}".strip()
        sizes = f"{counted(self.states, 'state')}, {counted(len(self.alphabet), 'symbol')}"
        return f"<{title}: {sizes}, {kind}-emitting{free}>"


def wrapped(process: Process, *symbols: Symbols, pad: bool = False) -> HMM:
    """A finished process as a model, with those of the caller's SymPy symbols that it holds."""
    model = object.__new__(HMM)
    vars(model).update(process=process, sympy_symbols=held(process.parameters, *symbols), pad=pad)
    return model


def held(parameters: Names, *symbols: Symbols) -> Symbols:
    """The caller's SymPy symbols that stand for these parameters, by name."""
    own: Symbols = {}
    parameters = reals.free(parameters)
    for table in symbols:
        entries.adopt(own, {name: s for name, s in table.items() if name in parameters})
    return own


def sympy_matrix(array: Array, symbols: Symbols) -> sympy.ImmutableMatrix:
    return symbolic.matrix(each(exact.scalar, np.atleast_2d(array)).tolist(), symbols)


def require_parameters(settings: Mapping[str, Scalar], parameters: Names) -> None:
    if unknown := sorted(settings.keys() - set(parameters)):
        known = ", ".join(parameters) or "none"
        raise InputError(f"there is no parameter {unknown[0]} to set (parameters: {known})")


def substituted(process: Process, settings: Mapping[str, Scalar], symbols: Symbols) -> Process:
    """The process with parameters set, if its entries are still probabilities."""
    try:
        changed = real_entries.substituted(process, settings)
        laws.require_nonnegative(changed, symbols)
    except ZeroDivisionError:
        raise InputError("the values set make an entry divide by zero") from None
    except InputError as error:
        shown = (f"{name} = {exact.show(value, decimal=True)}" for name, value in settings.items())
        raise InputError(f"{error}, with {', '.join(shown)}") from None
    return changed


class _Hmmlearn(Protocol):
    @property
    def n_components(self) -> int: ...


class _PyDTMC(Protocol):
    @property
    def p(self) -> object: ...


class _Sofic(Protocol):
    def stationary_distribution(self) -> object: ...


ModelLike: TypeAlias = HMM | _Hmmlearn | _PyDTMC | _Sofic
"""An `HMM`, or a model of hmmlearn, PyDTMC or sofic."""
