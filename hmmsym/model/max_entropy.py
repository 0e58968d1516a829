"""The source of most entropy among those that have the same words (Shannon, Parry)."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from hmmsym.algebra import chains, functions
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.fields import normal
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import supports
from hmmsym.model.matrices import EdgeEmitting, Matrices, StateEmitting
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError


def resolved(source: Process) -> tuple[list[int], Array]:
    """A strongly connected graph with the source's recurrent words, in which labels fix the path.

    It returns the nodes, as masks of the source's states, and 1 at [symbol, node, next node].
    """
    automaton = supports.Automaton(Process(source.matrices.by_last_state(), source.given_start))
    symbols = range(source.alphabet_size)

    @cache
    def successors(node: int) -> list[int]:
        limits.SUPPORTS.check(successors.cache_info().currsize)
        return [target for y in symbols if (target := automaton.step(node, y))]

    nodes = sorted(chains.closed_components([1 << source.closed_classes[0][0]], successors)[0])
    limits.ENTRIES.check(len(symbols) * len(nodes) ** 2)
    edges = [[[automaton.step(a, y) == b for b in nodes] for a in nodes] for y in symbols]
    return nodes, np.where(edges, ONE, ZERO)


def _perron(adjacency: Array) -> tuple[Any, Array]:
    """The Perron root λ of a matrix A and its right vector, exactly.

    With χ the characteristic polynomial, the vector is χ(x)/(x − λ) at x = A, applied to (1, …, 1).
    """
    polynomial = fmpq_mat(adjacency.tolist()).charpoly()
    root = functions.root_of(polynomial, -1)
    vector, coefficient = filled((len(adjacency),), ZERO), ZERO
    for term in polynomial.coeffs()[:0:-1]:
        coefficient = normal(coefficient * root + fmpq(term))
        vector = each(lambda entry, c=coefficient: entry + c, adjacency @ vector)  # type: ignore[misc]
    return root, vector


def of_most_entropy(source: Process) -> Process:
    """The stationary source whose step from node i to node j has the chance r_j/(λ·r_i)."""
    if len(source.closed_classes) > 1:
        raise HypothesisError(
            f"{source.name or 'the source'} has several closed classes of states, so no one source "
            "of most entropy has all its words"
        )
    nodes, edges = resolved(source)
    root, vector = _perron(edges.sum(axis=0))
    G = filled(edges.shape, ZERO)
    for y, i, j in np.argwhere(edges.astype(bool)):
        G[y, i, j] = normal(vector[j] / (root * vector[i]))
    matrices: Matrices = EdgeEmitting(G)
    entering = edges.astype(bool).any(axis=1).T  # at [node, symbol]
    if isinstance(source.matrices, StateEmitting) and (entering.sum(axis=1) == 1).all():
        matrices = StateEmitting(G.sum(axis=0), np.where(entering, ONE, ZERO))
    names = source.labels.states
    states = names and tuple("|".join(names[i] for i in supports.members(node)) for node in nodes)
    labels = replace(source.labels, states=states, rescaled=False)
    return Process(matrices, None, labels)
