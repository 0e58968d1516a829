"""What the engines work on: exact matrices that have been parsed and checked already."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

import numpy as np

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names, quick_key, substitute
from hmmsym.model.matrices import Matrices, StateEmitting
from hmmsym.runtime.errors import InputError


@dataclass(frozen=True)
class Labels:
    """What messages and results call a model, its symbols and its states. None means numbers.

    `rescaled` records that rows of the user's tables were divided by their sums.
    """

    name: str = ""
    symbols: tuple[str, ...] | None = None
    states: tuple[str, ...] | None = None
    rescaled: bool = False


@dataclass(frozen=True, eq=False)
class Weights:
    """Nonnegative matrices, one for each symbol, whose rows may have any sums.

    They can score words, as a block of a model does. Only a `Process` can emit them.
    """

    matrices: Matrices

    def __post_init__(self) -> None:
        for array in self.stored.values():
            array.flags.writeable = False

    @property
    def stored(self) -> dict[str, Array]:
        """The arrays that define the rest, under the names that files use."""
        return self.matrices.stored

    @property
    def G(self) -> Array:
        return self.matrices.G

    @property
    def M(self) -> Array:
        return self.matrices.M

    @property
    def emits(self) -> Array:
        return self.matrices.emits

    @property
    def states(self) -> int:
        return len(self.M)

    @property
    def alphabet_size(self) -> int:
        return int(self.emits.shape[1])

    def values(self) -> Iterator[Scalar]:
        for array in self.stored.values():
            yield from array.flat

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return all_names(self.values())

    @cached_property
    def moves(self) -> Array:
        """Which transitions are possible, for generic values of the parameters."""
        return self.M.astype(bool)

    @cached_property
    def can_emit(self) -> Array:
        """Which symbols are possible, at [state, symbol]."""
        return self.emits.astype(bool)

    @cached_property
    def is_unifilar(self) -> bool:
        """Whether a state and the next symbol fix the next state, as in a Markov chain."""
        if isinstance(self.matrices, StateEmitting):
            return bool((self.moves.astype(float) @ self.can_emit).max() <= 1)
        return bool(self.G.astype(bool).sum(axis=2).max() <= 1)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return tuple((name, a.shape, tuple(a.flat)) for name, a in self.stored.items())

    def __eq__(self, other: object) -> bool:
        """The same arrays, whatever their labels."""
        same_type = isinstance(other, Weights) and type(other) is type(self)
        return self is other or (same_type and self._key == cast(Weights, other)._key)

    def __hash__(self) -> int:
        return hash((self.states, quick_key(self.M[0, 0]), quick_key(self.emits[0, 0])))

    def __getstate__(self) -> dict[str, object]:
        """What `remembered` has cached is not pickled."""
        return {name: value for name, value in vars(self).items() if name != "_memory"}


@dataclass(frozen=True, eq=False)
class Process(Weights):
    """Matrices whose sum is stochastic, with the law of the state that emits the first symbol.

    Without a `given_start` that law is the stationary one, which must then be unique.
    """

    given_start: Array | None = None
    labels: Labels = field(default_factory=Labels)

    @property
    def stored(self) -> dict[str, Array]:
        start = {} if self.given_start is None else {"start": self.given_start}
        return self.matrices.stored | start

    @property
    def name(self) -> str:
        return self.labels.name

    @property
    def alphabet(self) -> tuple[str, ...]:
        """The symbols' names, or their numbers from 0."""
        return self.labels.symbols or tuple(map(str, range(self.alphabet_size)))

    @cached_property
    def closed_classes(self) -> list[list[int]]:
        """The closed classes of hidden states that the chain can end in."""
        if self.given_start is not None:
            return chains.closed_classes(self.moves, self.start_support)
        closed = chains.closed_classes(self.moves, range(self.states))
        if len(closed) > 1:
            raise InputError(
                f"{self.name or 'the model'} has {len(closed)} closed classes of states, "
                "so no unique stationary law: give it a `start`"
            )
        return closed

    @property
    def start_support(self) -> list[int]:
        if self.given_start is None:
            return self.closed_classes[0]
        return [i for i, weight in enumerate(self.given_start) if weight]

    @cached_property
    def reachable(self) -> list[int]:
        classes = chains.classes(self.moves, self.start_support)
        return sorted(i for members in classes for i in members)

    @property
    def absorption(self) -> list[Scalar]:
        """The probability of ending in each of the closed classes."""
        if len(self.closed_classes) == 1:
            return [ONE]
        return chains.absorption(self.M, self.initial, self.moves, self.closed_classes)

    def long_run_in(self, convert: Callable[[Array], Array]) -> Array:
        """The stationary law that the start leads to, in the arithmetic that `convert` gives."""
        start = self.given_start
        if start is None:  # any state of the one closed class leads to it
            start = np.where(np.arange(self.states) == self.start_support[0], ONE, ZERO)
        return chains.long_run(convert(self.M), convert(start), self.moves, self.closed_classes)

    def initial_in(self, convert: Callable[[Array], Array]) -> Array:
        return self.long_run_in(convert) if self.given_start is None else convert(self.given_start)

    @cached_property
    def long_run(self) -> Array:
        return self.long_run_in(np.asarray)

    @property
    def initial(self) -> Array:
        return self.long_run if self.given_start is None else self.given_start

    @cached_property
    def starts_stationary(self) -> bool:
        start = self.given_start
        return start is None or bool((start @ self.M == start).all())

    def with_start(self, start: Array | None) -> Process:
        return replace(self, given_start=start)

    def on_states(self, states: Sequence[int]) -> Process:
        """The process on a closed set of states that holds its start."""
        if len(states) == self.states:
            return self
        names, start = self.labels.states, self.given_start
        labels = replace(self.labels, states=names and tuple(names[i] for i in states))
        kept = None if start is None else start[list(states)]
        return Process(self.matrices.on_states(states), kept, labels)

    def substituted(self, settings: Mapping[str, Scalar]) -> Process:
        """With parameters replaced. Signs are not checked, and a pole raises ZeroDivisionError."""
        if not settings.keys() & set(self.parameters):
            return self

        def convert(array: Array) -> Array:
            return each(lambda value: substitute(value, settings), array)

        start = None if self.given_start is None else convert(self.given_start)
        return Process(self.matrices.mapped(convert), start, self.labels)


Model = TypeVar("Model", bound=Weights)
Arguments = ParamSpec("Arguments")
Cached = TypeVar("Cached")


def remembered(
    function: Callable[Concatenate[Model, Arguments], Cached],
) -> Callable[Concatenate[Model, Arguments], Cached]:
    """Cache a function of a model on the model, so that the cache lives no longer than it does."""

    @wraps(function)
    def cached(model: Model, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Cached:
        memory: dict[object, Cached] = model.__dict__.setdefault("_memory", {})
        if (key := (function.__name__, *args, *kwargs.items())) not in memory:
            memory[key] = function(model, *args, **kwargs)
        return memory[key]

    return cached
