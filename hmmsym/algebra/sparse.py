"""Linear systems in exact scalars, prepared once and solved for many right sides."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import mul
from typing import Any, Generic, TypeVar

import numpy as np
from flint import fmpq, fmpq_mat

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, each, filled, floats
from hmmsym.algebra.rational import ONE, ZERO, Scalar

Unknown = TypeVar("Unknown", bound=Hashable)
Solver = Callable[[Sequence[Scalar]], dict[Unknown, Scalar]]  # from a right side to the solution
_ENTRIES_PER_STEP = 30  # of a dense matrix, that FLINT solves in the time of one step in Python
_KRYLOV_STEPS, _KRYLOV_RESIDUAL = 200, 1e-12  # the most steps of GMRES, and its aim


class _FillsInError(Exception):
    """Elimination has taken more steps than were allowed."""


class _Elimination(Generic[Unknown]):
    """Gaussian elimination of sparse rows in the order given, in at most so many steps.

    Each row is solved for its first remaining unknown.
    """

    def __init__(self, rows: Sequence[Mapping[Unknown, Scalar]], steps: float) -> None:
        self._place: dict[Unknown, int] = {}  # of the row that is solved for it
        self._scales: list[Scalar] = []
        self._earlier: list[list[tuple[int, Scalar]]] = []  # the rows taken from each row
        self._later: list[dict[Unknown, Scalar]] = []  # what remains of each row
        self._steps = steps
        for row in rows:
            self._add({unknown: value for unknown, value in row.items() if value})

    def _add(self, row: dict[Unknown, Scalar]) -> None:
        taken = []
        while solved := [unknown for unknown in row if unknown in self._place]:
            first = min(solved, key=self._place.__getitem__)
            multiple, place = row.pop(first), self._place[first]
            taken.append((place, multiple))
            self._steps -= len(self._later[place])
            if self._steps < 0:
                raise _FillsInError
            for unknown, value in self._later[place].items():
                row[unknown] = row.get(unknown, ZERO) - multiple * value
                if not row[unknown]:
                    del row[unknown]
        if not row:
            raise ZeroDivisionError("the system is singular")
        pivot = next(iter(row))
        scale = ONE / row.pop(pivot)
        self._place[pivot] = len(self._later)
        self._scales.append(scale)
        self._earlier.append(taken)
        self._later.append({unknown: value * scale for unknown, value in row.items()})

    def solve(self, right: Sequence[Scalar]) -> dict[Unknown, Scalar]:
        reduced: list[Scalar] = []
        for value, taken, scale in zip(right, self._earlier, self._scales):
            reduced.append((value - sum((reduced[i] * m for i, m in taken), ZERO)) * scale)
        solution: dict[Unknown, Scalar] = {}
        for unknown, place in reversed(self._place.items()):
            rest = (solution[other] * value for other, value in self._later[place].items())
            solution[unknown] = reduced[place] - sum(rest, ZERO)
        return solution


def _exact_solver(rows: Sequence[Mapping[Unknown, Any]]) -> Solver[Unknown]:
    """By FLINT's p-adic lifting."""
    place = {unknown: j for j, unknown in enumerate(dict.fromkeys(u for row in rows for u in row))}
    matrix = fmpq_mat(len(rows), len(rows))
    for i, row in enumerate(rows):
        for unknown, value in row.items():
            matrix[i, place[unknown]] = value

    def solve(right: Sequence[Any]) -> dict[Unknown, Scalar]:
        if all(isinstance(value, fmpq) for value in right):
            return dict(zip(place, matrix.solve(fmpq_mat(len(right), 1, right)).entries()))
        inverse = matrix.inv().tolist()  # the right side holds parameters, and the matrix none
        return {u: sum(map(mul, row, right), ZERO) for u, row in zip(place, inverse)}

    return solve


def _nearly_solved(times: Callable[[Array], Array], right: Array) -> Array:
    """The x with the least residual times(x) − right in a Krylov space, by GMRES in doubles."""
    most = min(len(right), _KRYLOV_STEPS)
    basis, hessenberg = np.zeros((most + 1, len(right))), np.zeros((most + 1, most))
    basis[0] = right / (size := np.linalg.norm(right))
    for k in range(1, most + 1):
        vector = times(basis[k - 1])
        for _ in range(2):  # once more, as rounding spoils the first projection
            shares = basis[:k] @ vector
            vector, hessenberg[:k, k - 1] = (
                vector - shares @ basis[:k],
                hessenberg[:k, k - 1] + shares,
            )
        hessenberg[k, k - 1] = length = np.linalg.norm(vector)
        if (ended := k == most or length < _KRYLOV_RESIDUAL) or k % 10 == 0:
            first = np.identity(k + 1)[0]
            weights = np.linalg.lstsq(hessenberg[: k + 1, :k], first)[0]
            if ended or abs(hessenberg[: k + 1, :k] @ weights - first).max() < _KRYLOV_RESIDUAL:
                break
        basis[k] = vector / length
    return np.asarray(size * weights @ basis[:k])


def _rounding_solver(rows: Sequence[Mapping[Unknown, Any]], bits: int) -> Solver[Unknown]:
    """In doubles, with exact residuals that are corrected until they are below 2^−bits.

    Row i should be about its own first unknown, as the equations of a Markov chain are.
    """
    place = {next(iter(row)): i for i, row in enumerate(rows)}
    origins = np.arange(len(rows)).repeat([len(row) for row in rows])
    columns = np.array([place[unknown] for row in rows for unknown in row])
    exact = np.array([value for row in rows for value in row.values()])
    rounded, starts = floats(exact), origins.searchsorted(range(len(rows)))

    def times(vector: Array) -> Array:
        return np.bincount(origins, rounded * vector[columns])

    def solve(right: Sequence[Any]) -> dict[Unknown, Scalar]:
        solution, before = filled((len(rows),), ZERO), math.inf
        while True:
            residual = floats(np.array(right) - np.add.reduceat(exact * solution[columns], starts))
            if (size := abs(residual).max()) <= 2.0**-bits:
                return dict(zip(place, solution))
            if not size < before / 2:
                raise ZeroDivisionError("the system is too nearly singular for doubles")
            change, before = _nearly_solved(times, residual / size) * size, size
            solution += each(lambda value: fmpq(*value.as_integer_ratio()), change)

    return solve


def solver(rows: Sequence[Mapping[Unknown, Scalar]], bits: int | None = None) -> Solver[Unknown]:
    """A solver of the square system Σ row[u]·u = right side, or ZeroDivisionError if singular.

    Rows that stay sparse are eliminated here. Numbers that fill in go to FLINT; or if so many
    `bits` after the point are enough, to an iteration.
    """
    numbers = all(isinstance(value, fmpq) for row in rows for value in row.values())
    filling = 0 if bits else len(rows) ** 2 / _ENTRIES_PER_STEP
    try:
        return _Elimination(rows, 4 * len(rows) + filling if numbers else math.inf).solve
    except _FillsInError:
        return _rounding_solver(rows, bits) if bits else _exact_solver(rows)


Feeds = Mapping[Unknown, Sequence[tuple[Unknown, Scalar]]]


def balance_rows(members: Sequence[Unknown], feeds: Feeds[Unknown]) -> list[dict[Unknown, Scalar]]:
    """For each member u, the row of u − Σ weight·v over the members v that feed it."""
    rows: dict[Unknown, dict[Unknown, Scalar]] = {member: {member: ONE} for member in members}
    for member in members:
        for target, weight in feeds.get(member, ()):
            if target in rows:
                rows[target][member] = rows[target].get(member, ZERO) - weight
    return list(rows.values())


def stationary(members: Sequence[Unknown], feeds: Feeds[Unknown]) -> dict[Unknown, Scalar]:
    """The stationary law of a closed class, where `feeds[v]` lists v's targets and chances."""
    first, *others = members
    inflow = dict.fromkeys(members, ZERO)
    for target, chance in feeds[first]:
        inflow[target] += chance
    visits = {first: ONE, **solver(balance_rows(others, feeds))([inflow[u] for u in others])}
    total = sum(visits.values(), ZERO)
    return {member: count / total for member, count in visits.items()}


def absorption(
    feeds: Feeds[Unknown], start: Mapping[Unknown, Scalar], closed: Sequence[Sequence[Unknown]]
) -> list[Scalar]:
    """The probability that a chain with this start ends in each of its closed classes."""
    if len(closed) == 1:
        return [ONE]
    recurrent = {member for members in closed for member in members}
    entered = Flow({u: moves for u, moves in feeds.items() if u not in recurrent}).solve(start)
    return [sum((entered.get(member, ZERO) for member in members), ZERO) for members in closed]


class Flow(Generic[Unknown]):
    """The equations u = source[u] + Σ weight·v, where `feeds[v]` lists the pairs (u, weight).

    They are solved one strongly connected part at a time, so a flow with no cycle is one sweep.
    `bits` are as in `solver`.
    """

    def __init__(self, feeds: Feeds[Unknown], bits: int | None = None) -> None:
        self._feeds, self._bits = feeds, bits
        parts = chains.components(feeds, lambda v: [u for u, _ in feeds.get(v, ())])
        self._parts = parts[::-1]
        self._cycles: dict[Unknown, Solver[Unknown]] = {}

    def _through_cycle(
        self, part: list[Unknown], values: dict[Unknown, Scalar]
    ) -> dict[Unknown, Scalar]:
        if part[0] not in self._cycles:
            self._cycles[part[0]] = solver(balance_rows(part, self._feeds), self._bits)
        return self._cycles[part[0]]([values.get(member, ZERO) for member in part])

    def solve(self, sources: Mapping[Unknown, Scalar]) -> dict[Unknown, Scalar]:
        """An unknown that is left out is 0, in the sources and in the solution."""
        values = dict(sources)
        for part in self._parts:
            first = part[0]
            if len(part) > 1 or (
                first in values and any(u == first for u, _ in self._feeds.get(first, ()))
            ):
                if not any(map(values.get, part)):
                    continue
                solved = self._through_cycle(part, values)
            elif values.get(first):
                solved = {first: values[first]}
            else:
                continue
            for member, value in solved.items():
                for target, weight in self._feeds.get(member, ()):
                    values[target] = values.get(target, ZERO) + value * weight
            values.update(solved)
        return {unknown: value for unknown, value in values.items() if value}
