"""The two models near ε = 0, as sparse tables of the powers of ε in their entries."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.logs import SparseVector
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process

NEVER = math.inf  # the power of ε in an exact 0


class Move(NamedTuple):
    """P emits a symbol and moves. The `cost` is the lowest power of ε in the probability."""

    symbol: int
    target: int
    cost: int
    probability: SparseVector


class Source:
    """P's `moves` from each state, with their probabilities as series up to an order.

    That order is the *budget*: a path that costs more matters to no coefficient that is wanted.
    """

    def __init__(self, G: Array, variable: str, order: int) -> None:
        self.order, self.states = order, G.shape[1]
        self.moves: list[list[Move]] = [[] for _ in range(self.states)]
        self.emits: dict[tuple[int, int], SparseVector] = {}  # at (state, symbol)
        self.series = filled((len(G), order + 1, *G.shape[1:]), ZERO)  # [symbol, power, x, x']
        for y, x, target in np.argwhere(G.astype(bool)).tolist():
            terms = taylor.expand(G[y, x, target], variable, order)
            self.series[y, :, x, target] = terms
            if probability := SparseVector((r, term) for r, term in enumerate(terms) if term):
                self.moves[x].append(Move(y, target, min(probability), probability))
                self.emits.setdefault((x, y), SparseVector()).add(probability)

    @cached_property
    def free_moves(self) -> list[list[Move]]:
        """The moves of cost 0 from each state."""
        return [[move for move in moves if not move.cost] for moves in self.moves]


class ScorerEntry(NamedTuple):
    """A nonzero entry in a column of Q's matrix: lead·ε^power + …, with all its `terms`."""

    row: int
    power: int
    lead: Scalar
    terms: list[tuple[int, Scalar]]


class Scorer:
    """Q's matrices K[symbol, state, next state], as polynomials over one denominator.

    The denominator `bottom` is 1 at ε = 0.
    """

    def __init__(self, K: Array, variable: str) -> None:
        self.states = K.shape[1]
        top, bottom = taylor.Ratio.of(K, variable)
        self.bottom: taylor.Coefficients = list(bottom.flat)
        self.columns: list[list[list[ScorerEntry]]] = [[[] for _ in K[0]] for _ in K]  # at [y][j]
        for y, i, j in np.argwhere(K.astype(bool)).tolist():
            terms = [(r, term) for r, term in enumerate(top[:, y, i, j]) if term]
            self.columns[y][j].append(ScorerEntry(i, *terms[0], terms))

    @cached_property
    def powers(self) -> Array:
        """The lowest power of ε in each entry, at [symbol, state, next state]."""
        table = np.full((len(self.columns), self.states, self.states), NEVER)
        for y, columns in enumerate(self.columns):
            for j, column in enumerate(columns):
                for entry in column:
                    table[y, entry.row, j] = entry.power
        return table


def _tracks_last_state(q: Process, variable: str) -> bool:
    """Whether to follow Q's belief in the state that emitted the last symbol, or in the next.

    Either gives the same series. If ε is in the emissions, the first makes it a factor of whole
    columns, which `steps` can take out.
    """
    return isinstance(q.matrices, StateEmitting) and variable in all_names(q.emits.flat)


def belief_matrices(q: Process, variable: str) -> Array:
    """The steps of Q's belief, at [symbol, state, next state]."""
    return q.matrices.by_last_state().G if _tracks_last_state(q, variable) else q.G


def first_beliefs(q: Process, variable: str) -> Array:
    """Q's belief after the first symbol, times the symbol's probability, at [symbol, state]."""
    if _tracks_last_state(q, variable):
        return np.asarray(q.initial * q.emits.T)
    return q.matrices.after_each_symbol(q.initial)


def with_ends(matrices: Array, first: Array) -> Array:
    """Q's matrices with two more states and one more symbol, for words of finite length.

    The last state but one is before the first symbol, and its rows are `first`. The new, *closing*
    symbol leads to the last state with weight 1, and so sums the belief. That state is never left.
    """
    symbols, states = first.shape
    extended = filled((symbols + 1, states + 2, states + 2), ZERO)  # [symbol, state, next state]
    extended[:-1, :states, :states], extended[:-1, states, :states] = matrices, first
    extended[-1, :, -1] = extended[:, -1, -1] = ONE
    return extended


def with_closing(G: Array) -> Array:
    """P's matrices with one for the closing symbol, which has the weight 1 and keeps the state."""
    return np.concatenate([G, np.where(np.identity(G.shape[1], dtype=bool), ONE, ZERO)[None]])
