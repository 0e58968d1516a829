"""A matrix for each symbol, in the two forms that models come in.

G[y, i, j] is the weight, in state i, of emitting y and moving to j. Both forms offer `G`, its sum
over symbols `M`, and its sum over targets `emits`. The entries are exact scalars, or after
`mapped` any other numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ZERO


@dataclass(frozen=True, eq=False)
class StateEmitting:
    """G_y = diag(emits[:, y]) · M. The product is formed only on demand, as it can be large."""

    M: Array  # [state, next state]
    emits: Array  # [state, symbol]

    @cached_property
    def G(self) -> Array:
        """The matrices of all symbols, at [symbol, state, next state]."""
        return np.asarray(self.emits.T[:, :, None] * self.M)

    @property
    def stored(self) -> dict[str, Array]:
        """The arrays that define the rest, under the names that files use."""
        return {"transition": self.M, "emission": self.emits}

    def mapped(self, convert: Callable[[Array], Array]) -> StateEmitting:
        return StateEmitting(convert(self.M), convert(self.emits))

    def on_states(self, states: Sequence[int]) -> StateEmitting:
        return StateEmitting(self.M[np.ix_(states, states)], self.emits[list(states)])

    def on_symbols(self, symbols: Sequence[int | None]) -> StateEmitting:
        """The matrices of these symbols, in this order. None is a symbol never emitted."""
        return StateEmitting(self.M, _picked(self.emits.T, symbols).T)

    def by_last_state(self) -> EdgeEmitting:
        """M·diag(emits[:, y]): the same process, on the state that emitted the last symbol.

        Its stationary law is the same, and its state tells less about the symbols to come.
        """
        return EdgeEmitting(self.M * self.emits.T[:, None, :])

    def exits(self, symbol: int) -> Array:
        """A matrix whose row i is a multiple of row i of G[symbol], where that is not 0."""
        return self.M

    def after_each_symbol(self, vector: Array) -> Array:
        """The row vector times each symbol's matrix, at [symbol, state]."""
        return np.asarray((vector * self.emits.T) @ self.M)

    def forward(self, vectors: Array, symbols: Array) -> Array:
        """Each column of `vectors` times the matrix of its own symbol."""
        return np.asarray(self.M.T @ (self.emits.take(symbols, axis=1) * vectors))


@dataclass(frozen=True, eq=False)
class EdgeEmitting:
    """A matrix for each symbol, of any form. The methods mean what they do in `StateEmitting`."""

    G: Array  # [symbol, state, next state]

    @cached_property
    def M(self) -> Array:
        return np.asarray(self.G.sum(axis=0))

    @cached_property
    def emits(self) -> Array:
        return np.asarray(self.G.sum(axis=2).T)

    @property
    def stored(self) -> dict[str, Array]:
        return {"edges": self.G}

    def mapped(self, convert: Callable[[Array], Array]) -> EdgeEmitting:
        return EdgeEmitting(convert(self.G))

    def on_states(self, states: Sequence[int]) -> EdgeEmitting:
        return EdgeEmitting(self.G[:, list(states)][:, :, list(states)])

    def on_symbols(self, symbols: Sequence[int | None]) -> EdgeEmitting:
        return EdgeEmitting(_picked(self.G, symbols))

    def by_last_state(self) -> EdgeEmitting:
        return self

    def exits(self, symbol: int) -> Array:
        return np.asarray(self.G[symbol])

    def after_each_symbol(self, vector: Array) -> Array:
        return np.asarray(vector @ self.G)

    def forward(self, vectors: Array, symbols: Array) -> Array:
        return np.asarray(np.einsum("ic,cij->jc", vectors, self.G.take(symbols, axis=0)))


Matrices: TypeAlias = StateEmitting | EdgeEmitting


def _picked(by_symbol: Array, symbols: Sequence[int | None]) -> Array:
    padded = np.insert(by_symbol, len(by_symbol), ZERO, axis=0)
    return np.asarray(padded[[-1 if symbol is None else symbol for symbol in symbols]])
