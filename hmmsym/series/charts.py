"""Coordinates for Q's belief near the points where the symbols put it at parameter 0.

A step multiplies a row vector v by a matrix K_y(ε) of rank one at 0, with row b_y. A *chart* writes
v = s·(b + Σ z_j e_j), so that z = O(ε) after the step. From chart to chart the step is

    s' = s · g(ε) · D(z, ε),        z'_j = c_j(ε) · N_j(z, ε) / D(z, ε),

with D and N_j affine in z, c_j = O(ε), and g and c_j free of the chart that the step leaves. At high SNR
(with v the posterior, K_y = M·diag R_y) and almost memoryless (with v the prediction, K_y = G_y), D and
N_j come out free of ε too. The recursion is the same either way, and is then one power of k cheaper.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE, ZERO, Scalar, common_denominator, names_of, split
from hmmsym.model.hmm import HMM
from hmmsym.series.hypotheses import at_zero, possible_pairs


@dataclass(frozen=True)
class Chart:
    """About a law b. The scale s is v's mass on b's support, and z_j = v_j/s − b_j for j ≠ pivot."""

    base: tuple[Scalar, ...]

    @cached_property
    def _frame(self) -> tuple[Array, Array, Array, int]:
        b, size = np.array(self.base, dtype=object), len(self.base)
        pivot = int(np.flatnonzero(b)[0])
        inside = np.array([ONE if value else ZERO for value in b])
        return b, inside, np.identity(size, dtype=object) * ONE, pivot

    @cached_property
    def rows(self) -> Array:
        """v = s · (1, z) @ rows."""
        b, inside, unit, pivot = self._frame
        return np.array([b, *(unit[j] - unit[pivot] * inside[j] for j in range(len(b)) if j != pivot)])

    @cached_property
    def columns(self) -> Array:
        """s · (1, z) = v @ columns."""
        b, inside, unit, pivot = self._frame
        return np.array([inside, *(unit[j] - inside * b[j] for j in range(len(b)) if j != pivot)]).T


def _content(column: Array, variable: str) -> Scalar:
    """The greatest factor that the entries share, as functions of the variable, made monic at 0."""
    nonzero = [value for value in column.flat if value]
    if not nonzero:
        return fmpq()
    shared = split(nonzero[0])[0]
    for value in nonzero[1:]:
        shared = shared / split(shared / split(value)[0])[0]
    content = shared / common_denominator(nonzero)
    return content / taylor.factored(content, variable)[1]


class Steps:
    """Q's steps between charts, for the symbols and pairs that P can emit.

    `forms[y, c]` holds D and the N_j, as columns of coefficients of (1, z), for symbol y leaving chart c.
    They are divided by `leads[y, c]`, so that D(0, 0) = 1. `gains[y]` is g, and `factors[y]` the c_j.
    """

    def __init__(self, p: HMM, q: HMM, variable: str) -> None:
        pairs = possible_pairs(p)
        self.symbols = np.flatnonzero(pairs.any(axis=1))
        pairs = pairs[np.ix_(self.symbols, self.symbols)]
        self.matrices = self.first = q.G[self.symbols]
        if q.R is not None and (at_zero(q.R, variable).astype(bool).sum(axis=0) <= 1).all():
            self.matrices = q.M * q.R.T[self.symbols, None, :]
            self.first = np.identity(q.states, dtype=object) * q.R.T[self.symbols, None, :]

        bases = at_zero(self.first, variable).sum(axis=1)
        targets = [Chart(tuple(base / base.sum())) for base in bases]
        self.charts = list(dict.fromkeys(targets))
        self.target = [self.charts.index(chart) for chart in targets]
        leaving = np.array([[t == c for t in self.target] for c in range(len(self.charts))])
        self.possible = (leaving @ pairs).T

        steps = np.array([[a.rows @ K @ b.columns for a in self.charts] for K, b in zip(self.matrices, targets)])
        steps[~self.possible] = ZERO
        contents = np.array([[_content(step[..., j], variable) for j in range(q.states)] for step in steps])
        self.gains = np.where(contents[:, 0].astype(bool), contents[:, 0], ONE)
        # If no step moves any coordinate, as for a Markov chain, there are none to track.
        self.dimension = q.states - 1 if contents[:, 1:].astype(bool).any() else 0
        keep = slice(self.dimension + 1)
        self.factors = contents[:, 1 : self.dimension + 1] / self.gains[:, None]
        forms = steps / np.where(contents.astype(bool), contents, ONE)[:, None, None, :]
        forms[~self.possible, 0, 0] = ONE
        self.leads = at_zero(forms[:, :, 0, 0], variable)
        self.forms = (forms / self.leads[:, :, None, None])[:, :, keep, keep]
        self.moving = any(variable in names_of(value) for value in self.forms.flat)
        self.totals = np.array([chart.rows.sum(axis=1)[keep] for chart in self.charts])

    def coordinates(self, vector: Array, y: int) -> Array:
        """z, for a vector that symbol y has just produced."""
        scaled = vector @ self.charts[self.target[y]].columns
        return np.asarray(scaled[1 : self.dimension + 1] / scaled[0])
