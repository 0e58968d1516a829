"""A model's forward recursion on many words at once, in doubles or in their logarithms.

A belief is a column. Plain doubles are several times quicker. Logarithms hold any probability.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats, logarithms
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.proofs import rounding


class Filter(Protocol):
    """The forward recursion of one model. The two prices are from `costs`."""

    step_seconds: float
    prediction_seconds: float

    def beliefs(self, laws: Array) -> Array:
        """Laws of exact scalars or balls, as this filter's beliefs."""

    def laws(self, beliefs: Array) -> Array:
        """The beliefs as plain probabilities."""

    def predict(self, beliefs: Array) -> tuple[Array, Array]:
        """The law of the next symbol at [symbol, word], and its logarithm."""

    def advance(self, beliefs: Array, symbols: Array) -> Array:
        """The next beliefs. They are not numbers where the symbol is impossible."""


class Plain:
    """A filter that holds probabilities, in doubles or in whatever `convert` gives."""

    def __init__(self, model: Weights, convert: Callable[[Array], Array] = floats) -> None:
        self._matrices = model.matrices.mapped(convert)
        self.beliefs = convert
        states, symbols = model.states, model.alphabet_size
        by_edges = not isinstance(model.matrices, StateEmitting)
        # One product for each symbol is quicker than a copy of a large matrix for each word.
        self._by_symbol = by_edges and states >= max(symbols, costs.LARGE_EDGE_MODEL)
        self.step_seconds = costs.filter_step(states, by_edges, logarithmic=False)
        self.prediction_seconds = costs.prediction(states, symbols, logarithmic=False)

    def laws(self, beliefs: Array) -> Array:
        return beliefs

    def predict(self, beliefs: Array) -> tuple[Array, Array]:
        chances = self._matrices.emits.T @ beliefs
        return chances, np.log(chances)

    def advance(self, beliefs: Array, symbols: Array) -> Array:
        if self._by_symbol:
            moved = np.empty_like(beliefs)
            for symbol, matrix in enumerate(self._matrices.G):
                moved[:, symbols == symbol] = matrix.T @ beliefs[:, symbols == symbol]
        else:
            moved = self._matrices.forward(beliefs, symbols)
        moved *= 1 / moved.sum(axis=0)
        return moved


def log_total(terms: Array) -> Array:
    """The logarithm of the sum of the exponentials, along the first axis."""
    top = np.nan_to_num(terms.max(axis=0), neginf=0)
    return np.asarray(np.log(np.exp(terms - top).sum(axis=0)) + top)


class Logarithmic:
    """A filter that holds the logarithms of probabilities, in doubles."""

    def __init__(self, model: Weights) -> None:
        self._emits = logarithms(model.emits)
        self._by_state = isinstance(model.matrices, StateEmitting)
        # At [state, next state, symbol], with one symbol for all if the state emits.
        moves = model.M[:, :, None] if self._by_state else model.G.transpose(1, 2, 0)
        self._moves = logarithms(moves)
        states, symbols = model.states, model.alphabet_size
        self.step_seconds = costs.filter_step(states, by_edges=True, logarithmic=True)
        self.prediction_seconds = costs.prediction(states, symbols, logarithmic=True)

    def beliefs(self, laws: Array) -> Array:
        return logarithms(laws)

    def laws(self, beliefs: Array) -> Array:
        return np.asarray(np.exp(beliefs))

    def predict(self, beliefs: Array) -> tuple[Array, Array]:
        logs = log_total(self._emits[:, :, None] + beliefs[:, None, :])
        return np.exp(logs), logs

    def advance(self, beliefs: Array, symbols: Array) -> Array:
        if self._by_state:
            beliefs = beliefs + self._emits.take(symbols, axis=1)
            moves = self._moves
        else:
            moves = self._moves.take(symbols, axis=2)
        moved = log_total(beliefs[:, None, :] + moves)  # of terms at [state, next state, word]
        return moved - log_total(moved)


def fits_doubles(model: Weights) -> bool:
    """Whether no entry is so small that a few steps could underflow."""
    arrays = list(model.matrices.stored.values())
    least = min(floats(array)[array.astype(bool)].min() for array in arrays)
    return bool(least > (1e-140 if arrays[0].astype(bool).all() else 1e-30))


def filter_for(model: Weights, logarithmic: bool = False) -> Filter:
    """The quicker filter, unless the model needs logarithms or the caller asks for them."""
    return Plain(model) if not logarithmic and fits_doubles(model) else Logarithmic(model)


def initial_law(model: Process) -> Array:
    """The law of the model's first state, as balls at the working precision."""
    given = model.given_start
    return rounding.stationary_law(model) if given is None else balls.precise(given)


def mean_score(chances: Array, logs: Array) -> Array:
    """Σ_y chance·log for each word, where a symbol with no chance counts for nothing."""
    if chances.dtype == float:
        quick = np.einsum("yc,yc->c", chances, logs)
        if np.isfinite(quick).all():
            return np.asarray(quick)
    return np.asarray((chances * np.where(chances != 0, logs, 0)).sum(axis=0))
