"""Channels: for each input symbol, a law of the output and of the channel's next state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hmmsym.algebra import reals
from hmmsym.algebra.arrays import Array
from hmmsym.model import alphabets, entries, hmm, laws, tables
from hmmsym.model.entries import EntryLike, ParameterValues, Symbols, located
from hmmsym.model.hmm import HMM
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.parsing import Parser, identity
from hmmsym.model.process import Labels, Process
from hmmsym.model.tables import EntryTable, MatrixLike, Names, NamesLike, VectorLike, mention
from hmmsym.runtime.errors import InputError

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Channel:
    """An immutable channel with exact entries, rational or symbolic.

    `Channel(matrix)` is memoryless. For a channel with memory, see `with_states`.

    Parameters
    ----------
    matrix : matrix
        A row for each input, which is the law of the output. It is read as those of `HMM` are.
    inputs, symbols : list of str or int, optional
        The names of the inputs and of the outputs. By default the labels of the matrix, if any.
    name : str
        What messages call the channel.
    rescale : bool
        Divide each row of numbers by its sum, however far that is from 1.

    Raises
    ------
    InputError
        If a row is not a law, or the names do not fit.

    Examples
    --------
    >>> leaky = hs.Channel([[1, 0], ["a", "1 - a"]], symbols=["dark", "lit"])
    >>> leaky
    <Channel: 2 inputs, 2 outputs, memoryless, in a>
    >>> hs.through(hs.iid([0.5, 0.5]), leaky.subs(a=0.2)).emission
    Matrix([[3/5, 2/5]])
    """

    responses: tuple[Process, ...]  # one for each input; they share states, symbols and start
    inputs: Names | None
    sympy_symbols: Symbols

    def __init__(
        self,
        matrix: MatrixLike,
        inputs: NamesLike | None = None,
        symbols: NamesLike | None = None,
        *,
        name: str = "",
        rescale: bool = False,
    ) -> None:
        vars(self).update(vars(memoryless(Parser(name, rescale), matrix, inputs, symbols)))

    @classmethod
    def with_states(
        cls,
        models: Mapping[str, HMM] | Mapping[int, HMM] | Sequence[HMM],
        start: VectorLike | None = None,
        *,
        name: str = "",
    ) -> Channel:
        """A channel with memory, from a model for each input, all on the same states.

        On each input the channel takes one step of that input's model: it emits, and moves.

        Parameters
        ----------
        models : dict or list of HMM
            The keys of a dictionary name the inputs.
        start : vector, optional
            The law of the channel's first state. By default the start of those models that have
            one. If none has, the channel has been running on its source for ever.
        name : str
            What messages call the channel.

        Returns
        -------
        Channel

        Raises
        ------
        InputError
            If the models differ in their states or their starts, or their symbols do not match.

        Examples
        --------
        A channel that repeats the input before the present one:

        >>> zero = hs.HMM([[1, 0], [1, 0]], [[1, 0], [0, 1]])
        >>> one = hs.HMM([[0, 1], [0, 1]], [[1, 0], [0, 1]])
        >>> hs.Channel.with_states([zero, one])
        <Channel: 2 inputs, 2 outputs, 2 states>
        """
        with located(name):
            inputs, items = tables.labelled_items(models, "models")
            given = [item for item in items if isinstance(item, HMM)]
            if not items or len(given) < len(items):
                raise InputError("a channel with states needs an HMM for each input")
            given = alphabets.on_one_alphabet(_on_same_states(given))
            if start is not None:
                given = [model.with_start(start) for model in given]
            shared = _shared_start(given)
        symbols = next((model.symbols for model in given if model.symbols), None)
        rescaled = any(model.rescaled for model in given)
        labels = Labels(name, symbols, given[0].state_names, rescaled)
        responses = [Process(model.process.matrices, shared, labels) for model in given]
        return assembled(responses, inputs, *(model.sympy_symbols for model in given))

    def subs(self, values: ParameterValues | None = None, /, **more: EntryLike) -> Channel:
        """The channel with parameters set to numbers or expressions, all at once.

        Parameters
        ----------
        values : dict, optional
            Keyed by names or by SymPy symbols.
        **more
            The same, as keywords.

        Returns
        -------
        Channel

        Raises
        ------
        InputError
            If there is no such parameter, or an entry becomes infinite or provably negative.

        Examples
        --------
        >>> hs.z_channel().subs(epsilon="1/10").matrix.tolist()
        [[1, 0], [1/10, 9/10]]
        """
        own: Symbols = {}
        settings = entries.settings({**(values or {}), **more}, own)
        with located(self.name):
            hmm.require_parameters(settings, self.parameters)
        responses = []
        for response, place in zip(self.responses, self._places):
            with located(place):
                responses.append(hmm.substituted(response, settings, self.sympy_symbols | own))
        return assembled(responses, self.inputs, self.sympy_symbols, own)

    @property
    def _places(self) -> list[str]:
        """What messages call each input's model."""
        return [Parser(self.name).place(f"input {symbol}") for symbol in self.input_alphabet]

    @property
    def name(self) -> str:
        """What messages call the channel: its path, if it came from a file."""
        return self.responses[0].name

    @property
    def states(self) -> int:
        """The number of the channel's states."""
        return self.responses[0].states

    @property
    def rescaled(self) -> bool:
        """Whether some row was divided by a sum that was not 1, when the channel was read."""
        return self.responses[0].labels.rescaled

    @property
    def is_memoryless(self) -> bool:
        """Whether it has one state."""
        return self.states == 1

    @property
    def symbols(self) -> Names | None:
        """The names of the outputs, if they have any."""
        return self.responses[0].labels.symbols

    @property
    def alphabet(self) -> Names:
        """The outputs' names, or their numbers from 0."""
        return self.responses[0].alphabet

    @property
    def input_alphabet(self) -> Names:
        """The inputs' names, or their numbers from 0."""
        return self.inputs or alphabets.positions(len(self.responses))

    @property
    def parameters(self) -> Names:
        """The names that the entries hold, sorted."""
        return reals.free(name for response in self.responses for name in response.parameters)

    @property
    def matrix(self) -> sympy.ImmutableMatrix:
        """The law of the output for each input. Only a memoryless channel has one."""
        if not self.is_memoryless:
            raise AttributeError("a channel with states has no one matrix: see its `models`")
        return hmm.sympy_matrix(exact_matrix(self), self.sympy_symbols)

    @property
    def models(self) -> dict[str, HMM]:
        """The model that each input steps."""
        wrapped = (hmm.wrapped(response, self.sympy_symbols) for response in self.responses)
        return dict(zip(self.input_alphabet, wrapped))

    def __eq__(self, other: object) -> bool:
        """The same description. A memoryless channel is its matrix, however it was built."""
        if not isinstance(other, Channel) or type(other) is not type(self):
            return False
        if (self.inputs, self.symbols) != (other.inputs, other.symbols):
            return False
        return self.responses == other.responses

    def __hash__(self) -> int:
        return hash(self.responses)

    def __repr__(self) -> str:
        memory = "memoryless" if self.is_memoryless else f"{self.states} states"
        free = f", in {', '.join(self.parameters)}" if self.parameters else ""
        title = f"Channel {self.name}".strip()
        sizes = f"{len(self.responses)} inputs, {len(self.alphabet)} outputs"
        return f"<{title}: {sizes}, {memory}{free}>"


def assembled(responses: Sequence[Process], inputs: Names | None, *symbols: Symbols) -> Channel:
    """The channel of these checked processes, with the caller's SymPy symbols that it holds."""
    if responses[0].states == 1:
        responses = [
            Process(StateEmitting(response.M, response.emits), None, response.labels)
            for response in responses
        ]
    channel = object.__new__(Channel)
    vars(channel).update(responses=tuple(responses), inputs=inputs)
    vars(channel).update(sympy_symbols=hmm.held(channel.parameters, *symbols))
    return channel


def memoryless(parser: Parser, matrix: object, inputs: object, symbols: object) -> Channel:
    """The channel whose row for each input is the law of the output."""
    table = _read_matrix(parser, matrix, inputs, symbols)
    rows = parser.stochastic(table, "channel", rows_are="inputs")
    labels = Labels(parser.name, table.columns, rescaled=parser.rescaled)
    responses = [Process(StateEmitting(identity(1), row[None]), None, labels) for row in rows]
    channel = assembled(responses, table.rows, parser.sympy_symbols)
    parser.refuse_missing_stars(channel.parameters)
    for response, place in zip(responses, channel._places):
        with located(place):
            laws.require_nonnegative(response, parser.sympy_symbols)
    return channel


def exact_matrix(channel: Channel) -> Array:
    """The matrix of a memoryless channel, at [input, output]."""
    return np.concatenate([response.emits for response in channel.responses])


def _read_matrix(parser: Parser, matrix: object, inputs: object, symbols: object) -> EntryTable:
    """The table of a memoryless channel, in the order of any names that are given."""
    names = tables.read_names(inputs, parser.place("inputs"))
    with located(parser.place("channel")):
        table = tables.read_table(matrix, parser.sympy_symbols)
        table = table.with_rows(names, "inputs") if names else table
        if names and len(names) != table.height:
            raise InputError(f"it has {table.height} rows for {len(names)} named inputs")
        if empty := [i for i, row in enumerate(table.cells) if laws.is_zero(row)]:
            raise InputError(f"row {mention(table.rows, empty[0])} sums to 0, not 1")
    return parser.on_symbols(table, tables.read_names(symbols, parser.place("symbols")))


def _on_same_states(models: Sequence[HMM]) -> list[HMM]:
    """The models with their states in one order: by name, where they have names."""
    namings = [model.state_names for model in models if model.state_names]
    if len({model.states for model in models}) > 1 or len(set(map(frozenset, namings))) > 1:
        raise InputError("the models of all inputs must have the same states")
    if not namings:
        return list(models)
    if len(namings) < len(models) and len(set(namings)) > 1:
        raise InputError("the models name their states in different orders, so all must name them")
    return [_in_order(model, namings[0]) for model in models]


def _in_order(model: HMM, names: Names) -> HMM:
    order = [(model.state_names or names).index(name) for name in names]
    matrices, start = model.process.matrices.on_states(order), model.process.given_start
    labels = replace(model.process.labels, states=names)
    process = Process(matrices, None if start is None else start[order], labels)
    return hmm.wrapped(process, model.sympy_symbols, pad=model.pad)


def _shared_start(models: Sequence[HMM]) -> Array | None:
    starts = [start for model in models if (start := model.process.given_start) is not None]
    if len(set(map(tuple, starts))) > 1:
        raise InputError("the inputs' models differ in `start`, and a channel has only one")
    return starts[0] if starts else None
