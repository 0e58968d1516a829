"""Finite Markov chains: their classes, and their long-run laws in any arithmetic."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from hmmsym.algebra.arrays import Array

Vertex = TypeVar("Vertex", bound=Hashable)


def components(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[list[Vertex]]:
    """The strongly connected components that the roots reach, by Gabow's path-based search."""
    place: dict[Vertex, float] = {}  # on the path, or infinite once in a component
    path: list[Vertex] = []
    marks: list[int] = []
    found = []
    searches = [(-1, iter(roots))]
    while searches:
        depth, rest = searches[-1]
        for node in rest:
            if node not in place:
                place[node] = len(path)
                marks.append(len(path))
                searches.append((len(path), iter(successors(node))))
                path.append(node)
                break
            while marks and marks[-1] > place[node]:
                marks.pop()
        else:
            searches.pop()
            if marks and marks[-1] == depth:
                marks.pop()
                found.append(path[depth:])
                place.update(dict.fromkeys(path[depth:], np.inf))
                del path[depth:]
    return found


def closed_components(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[list[Vertex]]:
    """The strongly connected components that, once entered, are never left."""
    found = components(roots, successors)
    number = {node: i for i, part in enumerate(found) for node in part}
    return [
        part
        for i, part in enumerate(found)
        if all(number[after] == i for node in part for after in successors(node))
    ]


def classes(moves: Array, roots: Iterable[int]) -> list[list[int]]:
    """The communicating classes that the roots reach, given the matrix of possible moves."""
    return [sorted(c) for c in components(roots, lambda i: np.flatnonzero(moves[i]).tolist())]


def closed_classes(moves: Array, roots: Iterable[int]) -> list[list[int]]:
    """The classes that the roots reach and that are never left."""
    return [
        sorted(c) for c in closed_components(roots, lambda i: np.flatnonzero(moves[i]).tolist())
    ]


def stationary(matrix: Array) -> Array:
    """The stationary law of an irreducible chain, by Grassmann–Taksar–Heyman elimination.

    It takes n³/3 steps and never subtracts, so it serves exact scalars, balls and floats alike,
    however slowly the chain mixes.
    """
    a = matrix.copy()
    for k in range(len(a) - 1, 0, -1):
        # Any ball is true, even 0, and only one that is surely 0 equals it.
        rows, columns = (np.flatnonzero(~np.equal(line, 0)) for line in (a[:k, k], a[k, :k]))
        a[rows, k] /= a[k, :k].sum()
        if len(rows) == len(columns) == k:
            a[:k, :k] += np.outer(a[:k, k], a[k, :k])
        else:
            a[np.ix_(rows, columns)] += np.outer(a[rows, k], a[k, columns])
    law = a[0] * 0 + 1
    for k in range(1, len(a)):
        law[k] = law[:k] @ a[:k, k]
    result: Array = law / law.sum()
    return result


def sparing_order(moves: Array) -> list[int]:
    """The states in an order that keeps `stationary` sparse, given the matrix of possible moves.

    That removes the last state first, and each here has the fewest pairs of a move in and one out.
    """
    moves, left, order = moves.copy(), np.arange(len(moves)), []
    while len(left):
        np.fill_diagonal(moves, False)
        k = (moves.sum(axis=0) * moves.sum(axis=1)).argmin()
        order.append(int(left[k]))
        moves[moves[:, k]] |= moves[k]
        left, moves = np.delete(left, k), np.delete(np.delete(moves, k, 0), k, 1)
    return order[::-1]


def absorption(
    matrix: Array, start: Array, moves: Array, closed: Sequence[Sequence[int]]
) -> list[Any]:
    """The probability of ending in each of the closed classes that the start reaches.

    Merge each class to one state and let it return to the start: the stationary weights of those
    states are then in the ratio wanted.
    """
    if len(closed) == 1:
        return [start.sum()]
    reached = {i for c in classes(moves, np.flatnonzero(start != 0).tolist()) for i in c}
    transient = sorted(reached.difference(*closed))
    rows = np.array([start] * len(closed) + [matrix[i] for i in transient])
    groups = [*closed, *([i] for i in transient)]
    weights = stationary(np.stack([rows[:, group].sum(axis=1) for group in groups], axis=1))[
        : len(closed)
    ]
    return list(weights / weights.sum())


def long_run(matrix: Array, start: Array, moves: Array, closed: Sequence[Sequence[int]]) -> Array:
    """The limit of the average of start · matrix^n."""
    law: Array = start * 0
    for members, weight in zip(closed, absorption(matrix, start, moves, closed)):
        law[members] = stationary(matrix[np.ix_(members, members)]) * weight
    return law
