"""The *weigh* stage of the moment recursion: multiplying row α by Π_j factor_j(ε)^α_j.

An *arrival* is a set of edges that enter one node by one symbol with the same factors. What they
have pulled is added up first, and then weighed once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from hmmsym.algebra import fractions
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.fractions import Element, Fractions
from hmmsym.algebra.monomials import Monomials, monomials
from hmmsym.algebra.rational import integral, parts
from hmmsym.series.skeleton.integer_steps import IntegerStep
from hmmsym.series.skeleton.powers import Sparse, power_table
from hmmsym.series.skeleton.steps import Polynomial, Steps

_Shared = tuple[int, int, Polynomial, tuple[Polynomial, ...]]  # target, symbol, gain and factors


def _factor_powers(
    tops: Sequence[Polynomial], gain: Polynomial, rows: Monomials, names: tuple[str, ...]
) -> dict[int, Fractions]:
    """For each r, the coefficients of ε^r in Π_j (top_j/gain)^α_j, as a column over the rows α.

    Each top has the lowest coefficient 1, so scaling ε alone clears the denominators.
    """
    one, depth = integral(1, names), rows.degree
    bottoms = (parts(value, names)[1] for top in (gain, *tops) for _, value in top)
    scale = fractions.lcm([one, *bottoms])

    def scaled(polynomial: Polynomial) -> Sparse:
        pairs = ((r, parts(value, names)) for r, value in polynomial if r <= depth)
        return {(r,): filled((1,), top * scale**r / bottom) for r, (top, bottom) in pairs}

    rate = min(top[0][0] / weight for top, weight in zip(tops, rows.weights) if top)
    degrees = [range(min(int(a * rate), depth), depth + 1) for a in range(depth + 1)]
    unit, columns = filled((1,), one), monomials((1,), depth)
    blocks = power_table([*map(scaled, tops)], scaled(gain[1:]), unit, rows, columns, degrees)
    table = np.concatenate([block[0] for block in blocks])  # [α, r]
    table[:1].fill(one * 0)  # the masses are found apart
    used = {r: np.flatnonzero(table[:, r].astype(bool)) for r in range(depth + 1)}
    found = {
        r: Fractions(table[: at[-1] + 1, r : r + 1], scale**r) for r, at in used.items() if len(at)
    }
    return found if scale == 1 else {r: column.reduced() for r, column in found.items()}


def _divided(factors: Fractions, tau: Element, rows: Monomials) -> Fractions:
    """A column of `_factor_powers`, with row α divided by τ^|α|."""
    if tau == 1:
        return factors
    counts = rows.table[: len(factors.numerators)].sum(axis=1)
    powers = fractions.powers(tau, int(counts.max()))
    numerators = factors.numerators * powers[::-1][counts, None]
    return Fractions(numerators, factors.denominator * powers[-1])


def _rowwise(block: Array, column: Array) -> Array:
    rows = min(len(block), len(column))
    return np.asarray(block[:rows] * column[:rows])


@dataclass(eq=False)
class Arrival:
    """One arrival, with the h that its edges have pulled so far. They all scale N_j by its τ."""

    target: int
    symbol: int
    tau: Element
    factors: dict[int, Fractions]  # at [power of ε]: a column over the rows α, divided by τ^|α|
    _pulled: dict[int, list[Fractions]] = field(default_factory=dict)  # the terms of h, by order
    _from_below: dict[int, list[Fractions]] = field(default_factory=dict)  # of w, by order

    def forget(self, first: int) -> None:
        """Drop what was pulled at this order and above."""
        self._pulled = {order: h for order, h in self._pulled.items() if order < first}
        self._from_below = {order: w for order, w in self._from_below.items() if order <= first}

    def receive(self, order: int, h: Fractions) -> None:
        self._pulled.setdefault(order, []).append(h)

    def _weighed(self, order: int, powers: Iterable[int]) -> list[Fractions]:
        """The part of an order of w that comes by these powers of ε in the factors, if any does."""
        pairs = []
        for r in powers:
            if terms := self._pulled.get(order - r):
                terms[:] = [fractions.total(terms)]
                pairs.append((terms[0], self.factors[r]))
        return [fractions.total_of_products(pairs, _rowwise)] if pairs else []

    def weighed(self, order: int) -> list[Fractions]:
        """The terms of this order of w. Lower orders of h must be complete."""
        if order not in self._from_below:
            self._from_below[order] = self._weighed(order, filter(None, reversed(self.factors)))
        return self._from_below[order] + self._weighed(order, [0] if 0 in self.factors else [])


def grouped(
    edges: Iterable[IntegerStep], steps: Steps, names: tuple[str, ...]
) -> Iterator[tuple[Arrival, list[IntegerStep]]]:
    """Each arrival, with its edges. An edge after which every coordinate is 0 is in none."""
    groups: dict[_Shared, list[IntegerStep]] = defaultdict(list)
    for edge in edges:
        if (step := edge.step).numerators:
            known = {j: factor for j, (factor, _) in step.numerators.items()}
            tops = tuple(known.get(j, ()) for j in steps.weights[step.target])
            groups[step.target, step.symbol, step.gain, tops].append(edge)
    factor_powers = cache(_factor_powers)
    for (target, symbol, gain, tops), members in groups.items():
        tau, rows = fractions.lcm(edge.least_tau for edge in members), steps.monomials(target)
        columns = factor_powers(tops, gain, rows, names)
        factors = {r: _divided(column, tau, rows) for r, column in columns.items()}
        yield Arrival(target, symbol, tau, factors), members
