"""The one model type."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names, substitute
from hmmsym.model import entries
from hmmsym.model.entries import Symbols, located
from hmmsym.model.rounded import Rounded
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import exact, symbolic

P = ParamSpec("P")
T = TypeVar("T")


def _symbol_names(symbols: Any, count: int) -> tuple[str, ...] | None:
    if symbols is None:
        return None
    with located("symbols"):
        items = entries.listed(symbols, "names")
        if not all(isinstance(item, str | int | np.integer) for item in items):
            raise InputError("each name must be a text or a whole number")
        names = tuple(str(item) for item in items)
        if len(names) != count:
            raise InputError(f"there are {len(names)} names for {count} symbols")
        if len(set(names)) < count:
            raise InputError("a name is repeated")
    return names


@dataclass(frozen=True, init=False, eq=False, repr=False)
class HMM:
    """An immutable hidden Markov model with exact entries, rational or symbolic.

    `HMM(transition, emission)` is state-emitting. `HMM.from_edges` is edge-emitting. Rows are hidden
    states. `start` is the law of the state that emits the first symbol, by default the stationary one.

    `transition`, `emission`, `edges`, `start` and `stationary` give SymPy matrices. Engines read the
    arrays of exact scalars: `M`, `R` (None if edge-emitting), `G` and `initial`.
    """

    M: Array
    R: Array | None
    given_start: Array | None
    symbols: tuple[str, ...] | None
    name: str
    sympy_symbols: Symbols

    def __init__(
        self, transition: Any, emission: Any, start: Any = None, symbols: Any = None, *, name: str = ""
    ) -> None:
        own: Symbols = {}
        prefix = f"{name}: " if name else ""
        with located(f"{prefix}transition"):
            moves = entries.read_matrix(transition, own)
            if len(moves) != len(moves[0]):
                raise InputError(f"it has {len(moves)} rows and {len(moves[0])} columns, and must be square")
        with located(f"{prefix}emission"):
            emitted = entries.read_matrix(emission, own)
            if len(emitted) != len(moves):
                hint = ". It looks transposed" if len(emitted[0]) == len(moves) else ""
                raise InputError(f"it has {len(emitted)} rows for {len(moves)} hidden states{hint}")
        self._finish(
            entries.stochastic(moves, f"{prefix}transition"),
            entries.stochastic(emitted, f"{prefix}emission"),
            start, symbols, name, own,
        )  # fmt: skip

    @classmethod
    def from_edges(cls, edges: Any, start: Any = None, symbols: Any = None, *, name: str = "") -> HMM:
        """Entry (i, j) of a symbol's matrix is the probability, in state i, of emitting it and moving to j.

        `edges` maps symbols to matrices, or lists the matrices.
        """
        own: Symbols = {}
        place = f"{name}: edges" if name else "edges"
        with located(place):
            if isinstance(edges, Mapping):
                keyed = {str(key): matrix for key, matrix in edges.items()}
                symbols = _symbol_names(list(keyed) if symbols is None else symbols, len(edges))
                if set(symbols or ()) != set(keyed):
                    raise InputError("its keys differ from `symbols`")
                edges = [keyed[symbol] for symbol in symbols or ()]
            matrices = []
            edges = entries.listed(edges, "matrices")
            for symbol, matrix in zip(_symbol_names(symbols, len(edges)) or range(len(edges)), edges):
                with located(f"symbol {symbol}"):
                    matrices.append(entries.read_matrix(matrix, own))
                    if not len(matrices[-1]) == len(matrices[-1][0]) == len(matrices[0]):
                        raise InputError("the matrices must be square and of one size")
        states = len(matrices[0])
        rows = [[entry for matrix in matrices for entry in matrix[i]] for i in range(states)]
        laws = [entries.law(row, f"{place} row {i}, over all symbols") for i, row in enumerate(rows, 1)]
        model = object.__new__(cls)
        model.__dict__["G"] = np.array(laws, dtype=object).reshape(states, -1, states).swapaxes(0, 1)
        model._finish(model.G.sum(axis=0), None, start, symbols, name, own)
        return model

    @classmethod
    def weighted(cls, G: Array) -> HMM:
        """For engines: nonnegative matrices that need not sum to a stochastic one, from a positive start."""
        model = object.__new__(cls)
        model.__dict__["G"] = G
        model._finish(G.sum(axis=0), None, [ONE / G.shape[1]] * G.shape[1], None, "", {})
        return model

    def _finish(self, M: Array, R: Array | None, start: Any, symbols: Any, name: str, own: Symbols) -> None:
        place = f"{name}: start" if name else "start"
        if start is not None:
            with located(place):
                row = entries.read_vector(start, own)
                if len(row) != len(M):
                    raise InputError(f"it has {len(row)} entries for {len(M)} hidden states")
            start = np.array(entries.law(row, place), dtype=object)
        self.__dict__.update(M=M, R=R, given_start=start, name=name, sympy_symbols=own)
        with located(name):
            self.__dict__["symbols"] = _symbol_names(symbols, self.alphabet_size)
        for array in self.arrays.values():
            array.flags.writeable = False

    def rebuilt(self, **changes: Any) -> HMM:
        """A model with some of `arrays`, `symbols` or `name` replaced, checked anew."""
        arguments = {**self.arrays, "symbols": self.symbols, "name": self.name, **changes}
        model = HMM.from_edges(**arguments) if self.R is None else HMM(**arguments)
        return model.owning(self.sympy_symbols)

    def owning(self, symbols: Symbols) -> HMM:
        """Record the caller's SymPy symbols in a model that has just been built."""
        entries.adopt(self.sympy_symbols, {n: s for n, s in symbols.items() if n in self.parameters})
        return self

    def subs(self, values: Mapping[Any, Any] | None = None, /, **more: Any) -> HMM:
        """The model with parameters set to numbers or expressions: `model.subs(p="1/5")`."""
        own: Symbols = {}
        settings = entries.settings({**(values or {}), **more}, own)
        with located(self.name):
            if unknown := sorted(settings.keys() - set(self.parameters)):
                known = ", ".join(self.parameters) or "none"
                raise InputError(f"there is no parameter {unknown[0]} to set (parameters: {known})")
            try:
                arrays = {k: each(lambda v: substitute(v, settings), a) for k, a in self.arrays.items()}
            except ZeroDivisionError:
                raise InputError("the values set make an entry divide by zero") from None
        try:
            return self.rebuilt(**arrays).owning(own) if settings else self
        except InputError as error:
            where = ", ".join(f"{name} = {exact.show(value, decimal=True)}" for name, value in settings.items())
            raise InputError(f"{error}, with {where}") from None

    def with_start(self, start: Any) -> HMM:
        """The same matrices from another start. None means the stationary law."""
        model = object.__new__(HMM)
        model.__dict__.update({"G": self.G} if self.R is None else {})
        model._finish(self.M, self.R, start, self.symbols, self.name, dict(self.sympy_symbols))
        return model

    @property
    def arrays(self) -> dict[str, Array]:
        """What is stored, under the names that files use."""
        stored = {"edges": self.G} if self.R is None else {"transition": self.M, "emission": self.R}
        return stored if self.given_start is None else {**stored, "start": self.given_start}

    def values(self) -> Iterator[Scalar]:
        for array in self.arrays.values():
            yield from array.flat

    @property
    def states(self) -> int:
        return len(self.M)

    @property
    def alphabet_size(self) -> int:
        return len(self.G) if self.R is None else self.R.shape[1]

    @property
    def alphabet(self) -> tuple[str, ...]:
        """The symbols' names, or their numbers from 0."""
        return self.symbols or tuple(map(str, range(self.alphabet_size)))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return all_names(self.values())

    @cached_property
    def G(self) -> Array:
        """G[y, i, j] = Pr(emit y, move to j | state i), which is diag(R[:, y]) · M."""
        assert self.R is not None
        product: Array = self.R.T[:, :, None] * self.M
        return product

    @cached_property
    def emits(self) -> Array:
        """Pr(emit y | state i), at [i, y]."""
        return self.G.sum(axis=2).T if self.R is None else self.R

    @cached_property
    def moves(self) -> Array:
        """Which transitions are possible, for generic values of the parameters."""
        return self.M.astype(bool)

    @cached_property
    def closed_classes(self) -> list[list[int]]:
        """The closed classes of hidden states that the chain can end in."""
        roots = range(self.states) if self.given_start is None else self.start_support
        closed = chains.closed_classes(self.moves, roots)
        if self.given_start is None and len(closed) > 1:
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
        return sorted(i for members in chains.classes(self.moves, self.start_support) for i in members)

    def _seed(self) -> Array:
        """A start with the same long-run law as the true one."""
        if self.given_start is not None:
            return self.given_start
        return np.array([ONE if i == self.start_support[0] else ZERO for i in range(self.states)])

    @cached_property
    def long_run(self) -> Array:
        """The exact stationary law that the start leads to."""
        return self.long_run_in(np.asarray)

    def long_run_in(self, convert: Callable[[Array], Array]) -> Array:
        """That law, computed in another arithmetic."""
        return chains.long_run(convert(self.M), convert(self._seed()), self.moves, self.closed_classes)

    @property
    def initial(self) -> Array:
        return self.long_run if self.given_start is None else self.given_start

    @cached_property
    def starts_stationary(self) -> bool:
        return self.given_start is None or bool((self.given_start @ self.M == self.given_start).all())

    @cached_property
    def rounded(self) -> Rounded:
        """The model in extended floating point. It must have no parameters."""
        return self.converted(floats)

    def converted(self, convert: Callable[[Array], Array]) -> Rounded:
        start = self.long_run_in(convert) if self.given_start is None else convert(self.given_start)
        return Rounded(convert(self.M), convert(self.emits), convert(self.G) if self.R is None else None, start)

    def _matrix(self, array: Array) -> Any:
        return symbolic.matrix(each(exact.scalar, np.atleast_2d(array)).tolist(), self.sympy_symbols)

    @property
    def transition(self) -> Any:
        return self._matrix(self.M)

    @property
    def emission(self) -> Any:
        """The law of the next symbol in each state."""
        return self._matrix(self.emits)

    @property
    def edges(self) -> dict[str, Any]:
        return {symbol: self._matrix(matrix) for symbol, matrix in zip(self.alphabet, self.G)}

    @property
    def start(self) -> Any:
        return self._matrix(self.initial)

    @property
    def stationary(self) -> Any:
        return self._matrix(self.long_run)

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return self.symbols, *((k, a.shape, tuple(a.flat)) for k, a in self.arrays.items())

    def __eq__(self, other: object) -> bool:
        """The same description. For the same process, ask whether the divergence is exactly 0."""
        return isinstance(other, HMM) and self._key == other._key

    def __hash__(self) -> int:
        return hash((self.states, self.M[0, 0], self.emits[0, 0]))

    def __repr__(self) -> str:
        kind = "edge" if self.R is None else "state"
        free = f", in {', '.join(self.parameters)}" if self.parameters else ""
        return f"<HMM{' ' * bool(self.name)}{self.name}: {self.states} states, " + (
            f"{self.alphabet_size} symbols, {kind}-emitting{free}>"
        )


def remembered(function: Callable[Concatenate[HMM, P], T]) -> Callable[Concatenate[HMM, P], T]:
    """Cache a function of a model on the model, so that the cache lives no longer than it does."""

    @wraps(function)
    def cached(model: HMM, /, *args: P.args, **kwargs: P.kwargs) -> T:
        memory: dict[Any, T] = model.__dict__.setdefault("_memory", {})
        if (key := (function.__name__, *args, *kwargs.items())) not in memory:
            memory[key] = function(model, *args, **kwargs)
        return memory[key]

    return cached
