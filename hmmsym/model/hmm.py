"""The model as users hold it: a checked process, shown in SymPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

from hmmsym.algebra import functions, reals
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import Scalar
from hmmsym.model import entries, laws, real_entries
from hmmsym.model.densities import Densities
from hmmsym.model.entries import EntryLike, ParameterValues, Symbols, located
from hmmsym.model.matrices import EdgeEmitting, StateEmitting
from hmmsym.model.parsing import Parser
from hmmsym.model.process import Process
from hmmsym.model.tables import MatrixLike, Names, NamesLike, VectorLike, read_table
from hmmsym.runtime.errors import HypothesisError, InputError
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
        as "1 - p", or a SymPy expression. A float means its shortest decimal. For continuous
        observations or counts, `emission` is a `Gaussian` or a `Poisson`.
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

    discrete: Process  # with `densities`, its symbols are their components, and are not observed
    densities: Densities | None
    sympy_symbols: Symbols
    pad: bool

    def __init__(
        self,
        transition: MatrixLike,
        emission: MatrixLike | Densities,
        start: VectorLike | None = None,
        symbols: NamesLike | None = None,
        *,
        states: NamesLike | None = None,
        name: str = "",
        rescale: bool = False,
        pad: bool = False,
    ) -> None:
        parser = Parser(name, rescale)
        if not isinstance(emission, Densities):
            process = parser.state_emitting(transition, emission, start, symbols, states)
            model = wrapped(process, parser.sympy_symbols, pad=pad)
        elif symbols is None:
            model = observed(parser.chain(transition, start, states), emission, parser)
        else:
            raise InputError(parser.place(f"{emission.family} emissions have no `symbols`"))
        vars(self).update(vars(model))

    @property
    def process(self) -> Process:
        """What the engines for a finite alphabet read. A model with densities refuses them all."""
        if self.densities is not None:
            raise HypothesisError(
                f"this needs a finite alphabet, and {self.name or 'the model'} has {self.densities}"
            )
        return self.discrete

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
            process = substituted(self.discrete, settings, self.sympy_symbols | own)
            densities = self.densities and self.densities.mapped(partial(with_settings, settings))
        return wrapped(process, self.sympy_symbols, own, pad=self.pad, densities=densities)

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
        labels = replace(self.discrete.labels, rescaled=parser.rescaled)
        process = parser.checked(Process(self.discrete.matrices, law, labels))
        symbols = self.sympy_symbols, parser.sympy_symbols
        return wrapped(process, *symbols, pad=self.pad, densities=self.densities)

    @property
    def name(self) -> str:
        """What messages call the model: its path, if it came from a file."""
        return self.discrete.name

    @property
    def rescaled(self) -> bool:
        """Whether some row was divided by a sum that was not 1, when the model was read."""
        return self.discrete.labels.rescaled

    @property
    def states(self) -> int:
        """The number of hidden states."""
        return self.discrete.states

    @property
    def state_names(self) -> Names | None:
        """The names of the hidden states, if they have any."""
        return self.discrete.labels.states

    @property
    def symbols(self) -> Names | None:
        """The names of the symbols, if they have any."""
        return self.discrete.labels.symbols

    @property
    def alphabet(self) -> Names:
        """The symbols' names, or their numbers from 0."""
        return self.process.alphabet

    @property
    def parameters(self) -> Names:
        """The names that the entries hold, sorted."""
        return reals.free(self.discrete.parameters + (self.densities or self.discrete).parameters)

    @property
    def transition(self) -> sympy.ImmutableMatrix:
        """The law of the next state in each state."""
        return sympy_matrix(self.discrete.M, self.sympy_symbols)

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
        return sympy_matrix(self.discrete.initial, self.sympy_symbols)

    @property
    def stationary(self) -> sympy.ImmutableMatrix:
        """The stationary law that the start leads to, as a row."""
        return sympy_matrix(self.discrete.long_run, self.sympy_symbols)

    def __eq__(self, other: object) -> bool:
        """The same matrices, start and symbols. Two descriptions of one process are not equal."""
        if not isinstance(other, HMM):
            return False
        same_outputs = self.symbols == other.symbols and self.densities == other.densities
        return same_outputs and self.discrete == other.discrete

    def __hash__(self) -> int:
        return hash(self.discrete)

    def __repr__(self) -> str:
        kind = "edge" if isinstance(self.discrete.matrices, EdgeEmitting) else "state"
        free = f", in {', '.join(self.parameters)}" if self.parameters else ""
        title = f"HMM {self.name}".strip()
        emits = self.densities or f"{counted(len(self.alphabet), 'symbol')}, {kind}-emitting"
        return f"<{title}: {counted(self.states, 'state')}, {emits}{free}>"


def wrapped(
    process: Process, *symbols: Symbols, pad: bool = False, densities: Densities | None = None
) -> HMM:
    """A finished process as a model, with those of the caller's SymPy symbols that it holds."""
    model = object.__new__(HMM)
    vars(model).update(discrete=process, densities=densities, pad=pad)
    vars(model).update(sympy_symbols=held(model.parameters, *symbols))
    return model


def observed(process: Process, densities: Densities, parser: Parser) -> HMM:
    """The model in which each symbol of a process is seen as a draw from its density or mixture."""
    matrices, owners = process.matrices, len(densities.means)
    if densities.weights is not None:
        weights = parser.stochastic(read_table(densities.weights, parser.sympy_symbols), "weights")
        if not weights.any(axis=1).all():
            raise InputError(parser.place("weights: a row sums to 0, not 1"))
        owners = len(weights)
    if owners != process.alphabet_size:
        raise InputError(
            parser.place(
                f"the {densities.family} emissions are for {counted(owners, 'state')}, and it has "
                f"{process.alphabet_size}"
            )
        )
    if densities.weights is not None:
        matrices = matrices.on_symbols(np.arange(owners).repeat(weights.shape[1]).tolist())
        matrices = StateEmitting(matrices.M, matrices.emits * weights.ravel())
        densities = densities.mapped(np.asarray)
    labels = replace(process.labels, symbols=None, rescaled=parser.rescaled)
    process = parser.checked(Process(matrices, process.given_start, labels))
    return wrapped(process, parser.sympy_symbols, densities.sympy_symbols, densities=densities)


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


def with_settings(settings: Mapping[str, Scalar], values: Array) -> Array:
    """An array of exact entries with parameters set."""
    try:
        return each(lambda value: functions.tidied(functions.substitute(value, settings)), values)
    except ZeroDivisionError:
        raise InputError("the values set make an entry divide by zero") from None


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
