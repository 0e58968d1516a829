"""Processes whose entries hold hidden parameters, made fit for engines that take those as free.

A generic formula holds at the true values if the generic model is stochastic, and has the true
model's zeros and its lowest power of the variable in each entry. These functions see to that.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hmmsym.algebra import analytic, fields, functions, reals, taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import ZERO, Scalar, names_of, parameter, split
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process


def balanced(row: Sequence[Scalar], rank: Callable[[Scalar], int] = lambda _: 0) -> list[Scalar]:
    """A row whose sum is 1 by an identity, with one entry written as 1 minus the rest.

    That entry has the least `rank`, and holds a hidden parameter if one such entry does.
    """
    if not (miss := sum(row, ZERO) - 1):
        return list(row)
    places = (j for j, entry in enumerate(row) if entry)
    chosen = min(places, key=lambda j: (rank(row[j]), not reals.hidden(names_of(row[j]))))
    return [entry - miss if j == chosen else entry for j, entry in enumerate(row)]


def rewritten(
    process: Process,
    change: Callable[[Scalar], Scalar],
    rank: Callable[[Scalar], int] = lambda _: 0,
) -> Process:
    """The process with each entry changed, and then each row balanced."""

    def laws(rows: Array) -> Array:
        return np.array([balanced(row, rank) for row in each(change, rows).tolist()], dtype=object)

    def edges(G: Array) -> Array:
        by_state = G.swapaxes(0, 1)
        return laws(by_state.reshape(len(by_state), -1)).reshape(by_state.shape).swapaxes(0, 1)

    matrices = process.matrices.mapped(
        edges if isinstance(process.matrices, EdgeEmitting) else laws
    )
    start = None if process.given_start is None else laws(process.given_start[None])[0]
    return replace(process, matrices=matrices, given_start=start)


def tidied(process: Process) -> Process:
    """The process with its entries in normal form, so that those that are 0 look so."""
    return rewritten(process, functions.tidied) if reals.hidden(process.parameters) else process


def substituted(process: Process, settings: Mapping[str, Scalar]) -> Process:
    """The process with parameters replaced, inside functions too, and then `tidied`."""
    if not reals.hidden(process.parameters):
        return tidied(process.substituted(settings))
    return rewritten(process, lambda x: functions.tidied(functions.substitute(x, settings)))


def starts_stationary(process: Process) -> bool:
    """Whether the start is stationary, if only by an identity."""
    if process.starts_stationary or not reals.hidden(process.parameters):
        return process.starts_stationary
    return all(map(functions.is_zero, process.initial @ process.M - process.initial))


def expanded(process: Process, variable: str, order: int, one_sided: bool) -> Process:
    """The process with Taylor polynomials about 0 for entries, if any holds a function of x.

    Each entry keeps its lowest term and at least `order` more, so it changes by a factor of
    1 + O(x^(order + 1)). The same is done if a lowest term is 0 by an identity. Raises
    ZeroDivisionError at a pole.
    """

    def power(entry: Scalar) -> int:
        return taylor.lowest(entry, variable)[0]

    def is_plain(entry: Scalar) -> bool:
        leads = (taylor.lowest(side, variable)[1] for side in split(entry))
        return not analytic.functions_of(entry, variable) and not any(map(functions.is_zero, leads))

    entries = set(filter(None, process.values()))
    powers = {entry: power(analytic.truncated(entry, variable, 0, one_sided)) for entry in entries}
    degree = order + max(powers.values())

    def polynomial(entry: Scalar) -> Scalar:
        terms = taylor.expand(
            analytic.truncated(entry, variable, degree, one_sided), variable, degree
        )
        return taylor.polynomial(list(map(fields.normal, terms)), parameter(variable))

    changed = process if all(map(is_plain, entries)) else rewritten(process, polynomial, power)
    if starts_stationary(process) and not changed.starts_stationary:
        return changed.with_start(changed.long_run)
    return changed
