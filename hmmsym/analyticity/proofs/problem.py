"""A cross entropy as an analytic function of one variable: its matrices, starts and words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import acb, fmpq_poly, fmpz_poly

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.balls import read_only
from hmmsym.algebra.rational import ONE, ZERO, Scalar, parameter
from hmmsym.algebra.taylor import Ratio
from hmmsym.model import reduction
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError

Word = tuple[int, ...]


def roots(polynomial: fmpq_poly | fmpz_poly) -> list[acb]:
    """Balls about the distinct roots. A real root's ball has an imaginary part of exactly 0."""
    with_multiplicities: Any = polynomial.complex_roots()  # python-flint's stubs leave those out
    return [root for root, _ in with_multiplicities]


def evaluated(functions: Ratio, points: Array) -> tuple[Array, Array]:
    """The values and the derivatives of an array of rational functions, at [point, ...]."""
    x = points.reshape(-1, *[1] * (functions.top.ndim - 1))
    (top, top_slope), (bottom, bottom_slope) = (_horner(side, x) for side in functions)
    value = top / bottom
    return value, (top_slope - value * bottom_slope) / bottom


def _horner(coefficients: Array, x: Array) -> tuple[Array, Array]:
    value = slope = x * 0
    for power in reversed(range(len(coefficients))):
        value, slope = value * x + coefficients[power : power + 1], slope * x + value
    return value, slope


@dataclass(frozen=True)
class SuffixGraph:
    """The words that P can emit, up to a `depth`, as the nodes of a graph. Node 0 is the empty one.

    Edge e adds `symbols[e]` to the word `sources[e]`. The last `depth` symbols are `targets[e]`.
    """

    depth: int
    words: Sequence[Word]
    sources: Array
    symbols: Array
    targets: Array


@dataclass(frozen=True)
class Problem:
    """A term sign·C(P, Q), with P stationary. Arrays of matrices are at [symbol, from, to].

    `weights` are P's matrices, and `law` is its long-run law. `scores` are Q's matrices, each
    divided by the power of the variable in `powers`. They act on beliefs `in_mass_coordinates`.
    `start` is the constant law that Q starts from.
    """

    term: Term
    variable: str
    weights: Ratio
    law: Ratio
    scores: Ratio
    start: Array
    powers: tuple[int, ...]

    @property
    def source(self) -> Process:
        return self.term.source

    @cached_property
    def _steps(self) -> Array:
        return self.source.G.astype(bool)

    def can_emit(self, word: Word) -> bool:
        """Whether the stationary P can emit the word, for generic values of the variable."""
        states = self.source.long_run.astype(bool)
        for symbol in word:
            states = states @ self._steps[symbol]
        return bool(states.any())

    def extensions(self, word: Word) -> list[Word]:
        """The word followed by each symbol that P can emit after it."""
        longer = ((*word, symbol) for symbol in range(self.source.alphabet_size))
        return [candidate for candidate in longer if self.can_emit(candidate)]

    def suffixes(self, depth: int) -> SuffixGraph:
        words: list[Word] = [()]
        for word in words:
            if len(word) < depth:
                words += self.extensions(word)
        node = {word: number for number, word in enumerate(words)}
        edges = [(node[w], e[-1], node[e[-depth:]]) for w in words for e in self.extensions(w)]
        return SuffixGraph(depth, words, *np.array(edges).T)

    def poles(self) -> list[acb]:
        """Balls about the poles of every entry, and of P's long-run law."""
        functions = self.weights, self.law, self.scores
        return [pole for _, bottom in functions for pole in roots(fmpq_poly(list(bottom.flat)))]


def in_mass_coordinates(beliefs: Array) -> Array:
    """Along the last axis: a belief's total mass, and then its entries but the last."""
    return np.concatenate([beliefs.sum(axis=-1, keepdims=True), beliefs[..., :-1]], axis=-1)


def _lowest_power(values: Array, variable: str) -> int:
    """The highest power of the variable that divides every entry."""
    return min((taylor.lowest(value, variable)[0] for value in values.flat if value), default=0)


def _scorer_start(term: Term) -> Array:
    """A start for Q that gives the true rate when P is stationary.

    An entropy does not depend on its start but through the long-run law. Nor does a cross entropy
    if Q's matrices are positive. Otherwise P's start must lie where its long-run law does.
    """
    _, p, q = term
    if term.is_entropy or q.G.astype(bool).all():
        return q.long_run
    if not all(p.long_run[p.start_support]):
        raise HypothesisError(
            "P starts in states that it leaves for good, and Q may never forget what it saw there. "
            "The proof needs a stationary P: leave out its start"
        )
    return q.initial


def _constant(law: Array, variable: str) -> Array:
    """A constant law with the same support. The two likelihoods stay within a constant factor."""
    at_zero = each(lambda value: taylor.at_zero(value, variable), law)
    if (at_zero.astype(bool) != law.astype(bool)).any():
        at_zero = np.where(law.astype(bool), ONE, ZERO)
    return np.asarray(at_zero / at_zero.sum())


def _problem(term: Term, variable: str) -> Problem:
    _, p, q = term
    powers = tuple(_lowest_power(matrix, variable) for matrix in q.G)
    divisors = np.array([parameter(variable) ** power for power in powers])
    identity = np.identity(q.states, dtype=int)
    from_mass = np.vstack([identity[-1], identity[:-1] - identity[-1]]).astype(object)
    steps = in_mass_coordinates(from_mass @ (q.G / divisors[:, None, None]))
    weights, law, scores = (
        Ratio(*map(read_only, Ratio.of(values, variable))) for values in (p.G, p.long_run, steps)
    )
    start = read_only(_constant(_scorer_start(term), variable))
    return Problem(term, variable, weights, law, scores, start, powers)


def problems(quantity: Quantity, variable: str) -> list[Problem]:
    """The terms of a quantity, whose only parameter is the variable.

    A symbol whose matrix Q has as a multiple of ε^v, as with erasures, costs −v·log ε each time it
    comes. Those costs must cancel between the terms.
    """
    found = [_problem(term, variable) for term in reduction.simplified(quantity)]
    logarithm: Scalar = ZERO
    for problem in found:
        frequencies = problem.source.long_run @ problem.source.emits
        logarithm += problem.term.sign * sum(f * v for f, v in zip(frequencies, problem.powers))
    if logarithm:
        raise HypothesisError(
            f"a symbol has probability 0 at {variable} = 0, so the rate has terms in "
            f"log({variable}), and no Taylor series that could converge"
        )
    return found
