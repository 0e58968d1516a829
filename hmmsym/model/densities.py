"""Gaussian and Poisson emissions as users give them: exact tables with a row for each component.

A model with such emissions is a finite process whose symbols are *components*. What is observed is
one draw from each component's density. A plain model has a component for each state, and a mixture
has several.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hmmsym.algebra import reals
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.rational import Scalar, all_names
from hmmsym.model import entries, tables
from hmmsym.model.entries import EntryLike, Symbols, located
from hmmsym.model.tables import MatrixLike, VectorLike
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import counted
from hmmsym.typeset.exact import show

_ASYMMETRY = 1e-6  # of a correlation matrix, that rounding explains even in single precision
_SINGULAR = 1e-13  # an eigenvalue of a correlation matrix that doubles cannot tell from 0
_EXTREME = 1e100  # past which, or below whose inverse, the squares of entries leave the doubles


def exact_array(values: object, part: str, symbols: Symbols) -> Array:
    """An entry, or lists of entries nested to any depth, as an array of exact scalars."""

    def read(item: object) -> Array:
        if isinstance(item, Mapping) or hasattr(item, "iloc"):
            raise InputError(
                "its labels would not be matched: give plain lists or arrays, in order"
            )
        if isinstance(item, list | tuple | range) or len(getattr(item, "shape", ())):
            rows = [read(row) for row in tables.listed(item, "entries")]
            if len({row.shape for row in rows}) > 1:
                raise InputError("its rows differ in length")
            return np.stack(rows)
        found = entries.entry(item, symbols)
        if found.looks_missing:
            raise InputError(f"{found.expression} is a missing value")
        return np.array(found.value, dtype=object)

    with located(part):
        return read(values)


def doubles(values: Array) -> Array:
    """Exact constants, rational or real, as the nearest doubles."""
    return floats(each(lambda value: reals.approximate(value, 80), values))


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Densities:
    """What `Gaussian` and `Poisson` share. Each of the `tables` has a row for each component.

    `weights` are a mixture's as the caller gave them. A model takes them into its finite process.
    """

    family: ClassVar[str]
    tables: Mapping[str, Array]
    weights: MatrixLike | None
    sympy_symbols: Symbols

    def _set(self, arrays: Mapping[str, Array], weights: object, symbols: Symbols) -> Self:
        vars(self).update(tables=arrays, weights=weights, sympy_symbols=symbols)
        for part, array in arrays.items():
            array.flags.writeable = False
            constants = (reals.approximate(x, 8) for x in array.flat if reals.is_constant(x))
            if max(map(abs, constants), default=0) > int(_EXTREME):
                raise InputError(f"{part}: an entry is past {_EXTREME}: use another unit")
        self._check()
        return self

    def _check(self) -> None:
        """Raise InputError if a row without parameters defines no density."""
        raise NotImplementedError

    @property
    def means(self) -> Array:
        """The mean of each component, at [component, coordinate]."""
        return next(iter(self.tables.values()))

    @property
    def dimension(self) -> int:
        """The number of coordinates in one observation."""
        return int(self.means.shape[1])

    @property
    def values(self) -> list[Scalar]:
        """Every entry of the tables."""
        return [value for array in self.tables.values() for value in array.flat]

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that the entries hold, with hidden ones for roots and functions."""
        return all_names(self.values)

    def mapped(self, change: Callable[[Array], Array]) -> Self:
        """The densities with each table changed and checked anew, and without weights."""
        changed = {part: change(array) for part, array in self.tables.items()}
        return object.__new__(type(self))._set(changed, None, self.sympy_symbols)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Densities)
            and (self.family, self.means.shape) == (other.family, other.means.shape)
            and self.values == other.values
            and np.array_equal(np.asarray(self.weights), np.asarray(other.weights))
        )

    def __hash__(self) -> int:
        return hash((self.family, self.means.shape))

    def __str__(self) -> str:
        return f"{self.family} emissions in {counted(self.dimension, 'dimension')}"

    def __repr__(self) -> str:
        return f"<{self}: {counted(len(self.means), 'component')}>"


def _by_component(array: Array, part: str, weights: object) -> Array:
    """A table of means at [component, coordinate]. With weights it comes by state and component."""
    depth = 1 if weights is None else 2
    if array.ndim not in (depth, depth + 1):
        owner = "state" if weights is None else "component of each state"
        raise InputError(f"{part}: give a number, or a list of coordinates, for each {owner}")
    if weights is not None:
        with located("weights"):
            table = tables.read_table(weights, {})
            if (table.height, table.width) != array.shape[:2] or table.rows or table.columns:
                states, components = array.shape[:2]
                raise InputError(f"the {part} need {states} plain rows of {components} weights")
    return array.reshape(np.prod(array.shape[:depth]), -1)


class Gaussian(Densities):
    """Gaussian emissions, or mixtures of them, for `HMM` to take in place of a matrix.

    Parameters
    ----------
    means : list
        For each state a number, or in several dimensions a row.
    variances : number or list
        One number for all, or for each state a number, a row with the variance of each coordinate,
        or a covariance matrix. They are variances, and not standard deviations.
    weights : matrix, optional
        For a mixture, each state's law of its components. Then `means` and `variances` hold, for
        each state, a list with an item for each component.

    Raises
    ------
    InputError
        If the shapes do not fit, a variance is not positive, or a covariance matrix is not
        symmetric and positive definite.

    Examples
    --------
    >>> hs.HMM([[0.9, 0.1], [0.2, 0.8]], hs.Gaussian([0, "mu"], [1, 1]))
    <HMM: 2 states, Gaussian emissions in 1 dimension, in mu>
    >>> hs.Gaussian([[-1, 1], [4, 6]], 1, weights=[[0.5, 0.5], [0.9, 0.1]])
    <Gaussian emissions in 1 dimension: 4 components>
    """

    family = "Gaussian"

    def __init__(
        self,
        means: VectorLike | MatrixLike | Sequence[MatrixLike],
        variances: EntryLike | VectorLike | MatrixLike | Sequence[object],
        weights: MatrixLike | None = None,
    ) -> None:
        symbols: Symbols = {}
        given = exact_array(means, "means", symbols)
        centres = _by_component(given, "means", weights)
        spreads = exact_array(variances, "variances", symbols)
        owners, (count, dimension) = given.shape[: 1 if weights is None else 2], centres.shape
        each_has = [(), (dimension,), (dimension, dimension)]
        if spreads.shape not in [(), *(owners + shape for shape in each_has)]:
            raise InputError(
                f"variances: each of the {count} means needs a number, a row of {dimension}, "
                f"or a {dimension} by {dimension} matrix"
            )
        if spreads.ndim == len(owners) + 2:
            spreads = spreads.reshape(count, dimension, dimension)
            if not spreads[:, ~np.eye(dimension, dtype=bool)].any():
                spreads = spreads.diagonal(axis1=1, axis2=2)
        else:
            spreads = np.broadcast_to(
                spreads.reshape(count if spreads.ndim else 1, -1), centres.shape
            )
        self._set({"means": centres, "variances": spreads}, weights, symbols)

    @property
    def variances(self) -> Array:
        """At [component, coordinate] if all are diagonal, and otherwise a matrix for each."""
        return self.tables["variances"]

    def _check(self) -> None:
        for number, spread in enumerate(self.variances, 1):
            with located(f"variances: number {number}"):
                diagonal = spread if spread.ndim == 1 else spread.diagonal()
                for value in filter(reals.is_constant, diagonal):
                    if not reals.sampled(value) > 1 / _EXTREME:
                        raise InputError(
                            f"a variance is {show(value, decimal=True)}, and a density needs one "
                            f"above {0 if reals.sign(value) != 1 else 1 / _EXTREME}"
                        )
                if spread.ndim == 2 and all(map(reals.is_constant, spread.flat)):
                    _require_covariance(doubles(spread))


def _require_covariance(matrix: Array) -> None:
    """Raise InputError unless a matrix with a positive diagonal is symmetric and definite."""
    deviations = np.sqrt(matrix.diagonal())
    correlations = matrix / np.outer(deviations, deviations)
    if abs(correlations - correlations.T).max() > _ASYMMETRY:
        raise InputError("the covariance matrix is not symmetric")
    if (least := np.linalg.eigvalsh(correlations + correlations.T)[0] / 2) < -_SINGULAR:
        raise InputError("the covariance matrix has a negative eigenvalue")
    if least < _SINGULAR:
        raise InputError("the covariance matrix is singular, so there is no density")


class Poisson(Densities):
    """Poisson counts, for `HMM` to take in place of a matrix.

    Parameters
    ----------
    rates : list
        For each state the mean count, or a row of them for several independent counts.
    weights : matrix, optional
        For a mixture, as in `Gaussian`.

    Raises
    ------
    InputError
        If the shapes do not fit, or a rate is negative.

    Examples
    --------
    >>> hs.HMM([[0.9, 0.1], [0.2, 0.8]], hs.Poisson([1, 4]))
    <HMM: 2 states, Poisson emissions in 1 dimension>
    """

    family = "Poisson"

    def __init__(
        self,
        rates: VectorLike | MatrixLike | Sequence[MatrixLike],
        weights: MatrixLike | None = None,
    ) -> None:
        symbols: Symbols = {}
        given = exact_array(rates, "rates", symbols)
        self._set({"rates": _by_component(given, "rates", weights)}, weights, symbols)

    def _check(self) -> None:
        for number, row in enumerate(self.means, 1):
            if negative := [rate for rate in row if reals.sign(rate) == -1]:
                shown = show(negative[0], decimal=True)
                raise InputError(f"rates: number {number}: a rate is negative ({shown})")
