"""Certified bounds on a rate from the last few symbols, for models of any shape.

Suffixes form a tree that grows into the past. Whether a suffix u is extended depends on u alone,
so the depth is a backward stopping time, and the leaves partition the pasts.

- Entropy. Birch's bounds are H(Y | u, the state before u) ≤ H ≤ H(Y | u). Their gap is of second
  order in how much the past still matters after u.
- Cross entropy. Whatever came before u, Q's prediction is a mixture of its predictions from each
  state, so it lies between their extremes. That gap is of first order.

A suffix is carried as B_u = G_u·emits, at [state before u, next symbol], and B_au = G_a·B_u. The
matrices are those `by_last_state`, for which the gaps are a step smaller. The tree is walked in
batches and never stored. Doubles take millions of suffixes. Arb takes thousands to any precision,
which is enough where symbols reset the belief and the tree is thin.

Q's rows may sum to less than 1, as those of a block do, but not to more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats
from hmmsym.algebra.rational import ONE
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.outcome import UNKNOWN
from hmmsym.numeric.proofs import rounding
from hmmsym.numeric.proofs.rounding import TINY
from hmmsym.runtime.progress import track

_BATCH_ENTRIES = 40_000  # so that a batch stays in the cache
_SAFE = 2.0**-300  # no product of three entries above this underflows
_UNDERFLOWS = 1e-270  # more than all underflows and all uses of TINY can add up to
_UNBOUNDED_GAP = 1000.0  # per unit of weight, for steering only


class SuffixArithmetic(Protocol):
    """The operations of the walk, in doubles or in Arb. The last axis runs over suffixes."""

    unit: float  # the relative error of an operation, where the numbers do not carry their own

    def of(self, values: Array) -> Array: ...
    def prepended(self, steps: Array, suffixes: Array) -> Array: ...
    def log(self, values: Array) -> Array: ...
    def floored(self, values: Array) -> Array: ...
    def extremes(self, values: Array, counted: Array) -> tuple[Array, Array]: ...
    def exceeds(self, values: Array, level: float) -> Array: ...
    def total(self, values: Array) -> arb: ...


class Doubles:
    unit = 1.01 * rounding.UNIT
    of = staticmethod(floats)
    log = staticmethod(rounding.log)
    total = staticmethod(rounding.total)

    def prepended(self, steps: Array, suffixes: Array) -> Array:
        """The tables B[i, y, (a, u)] of the words au, from steps[i, a, j] and B[j, y, u]."""
        product = steps[:, None] @ suffixes.swapaxes(0, 1)  # [i, y, a, u]
        return np.asarray(product).reshape(len(steps), suffixes.shape[1], -1)

    def floored(self, values: Array) -> Array:
        """The values, with something positive in place of 0."""
        return values + TINY

    def extremes(self, values: Array, counted: Array) -> tuple[Array, Array]:
        """The least `counted` value along the first axis, and the greatest. The rest are 0."""
        greatest = values.max(axis=0)
        return np.where(counted, values, greatest).min(axis=0), greatest

    def exceeds(self, values: Array, level: float) -> Array:
        return np.asarray(values > np.exp(-level))


class Precise:
    unit = 0.0
    of = staticmethod(balls.precise)

    def log(self, values: Array) -> Array:
        return np.asarray(np.log(values))

    def prepended(self, steps: Array, suffixes: Array) -> Array:
        (rows, symbols, states), words = steps.shape, suffixes.shape[2]
        product = balls.multiplier(steps.reshape(-1, states))(suffixes.reshape(states, -1))
        product = product.reshape(rows, symbols, -1, words)  # [i, a, y, u]
        return np.asarray(product.swapaxes(1, 2).reshape(rows, -1, symbols * words))

    def floored(self, values: Array) -> Array:
        return np.where(values == 0, balls.precise(np.ones(1)), values)

    def extremes(self, values: Array, counted: Array) -> tuple[Array, Array]:
        greatest = np.asarray(np.frompyfunc(arb.max, 2, 1).reduce(values))
        least = np.frompyfunc(arb.min, 2, 1).reduce(np.where(counted, values, greatest))
        return np.asarray(least), greatest

    def exceeds(self, values: Array, level: float) -> Array:
        return np.asarray(values > arb(-level).exp())

    def total(self, values: Array) -> arb:
        return sum(values.flat, arb(0))


class SuffixBatch(NamedTuple):
    tables: list[Array]  # B of each model, at [state, next symbol, suffix]
    depths: Array

    def __len__(self) -> int:
        return len(self.depths)

    def taken(self, places: Array | slice) -> "SuffixBatch":
        if isinstance(places, slice):
            return SuffixBatch([table[:, :, places] for table in self.tables], self.depths[places])
        return SuffixBatch(
            [table.take(places, axis=2) for table in self.tables], self.depths[places]
        )


def _joined(parts: list[SuffixBatch]) -> SuffixBatch:
    if len(parts) == 1:
        return parts[0]
    tables = [np.concatenate(same, axis=2) for same in zip(*(part.tables for part in parts))]
    return SuffixBatch(tables, np.concatenate([part.depths for part in parts]))


class Judgement(NamedTuple):
    """Bounds on each suffix's share of the rate, before rounding errors."""

    low: Array
    high: Array
    weight: Array  # its probability
    bounded: Array | None = None  # whether `high` holds, if it may not
    extensible: Array | None = None  # whether a longer suffix is safe from underflow, likewise


@dataclass
class _Exposure:
    """Sums over the leaves, to which the rounding errors are proportional."""

    size: float = 0.0  # of |bound|
    weight: float = 0.0  # of the probability
    size_by_steps: float = 0.0  # the same, times the number of matrices in the leaf's product
    weight_by_steps: float = 0.0

    def add(self, sizes: Array, weights: Array, depths: Array) -> None:
        steps = depths + 1.0
        self.size += float(sizes.sum())
        self.weight += float(weights.sum())
        self.size_by_steps += float(sizes @ steps)
        self.weight_by_steps += float(weights @ steps)


def _roundings(steps: Array) -> int:
    """How many roundings one step adds to an entry: of its products, their sum and its data."""
    return int((steps != 0).sum(axis=2).max()) + 2


def _is_moderate(rounded: Array, exact: Array) -> bool:
    """Whether each entry is a true 0, or too large for a product to underflow."""
    return bool((rounded[exact != 0] > _SAFE).all())


class SuffixWalk:
    """The walk over the tree of suffixes. Make it inside `working_precision`.

    P's table has one more row, which is its mean under the stationary law. In a cross entropy a 0
    must be a true 0, so doubles are not `usable` for models with tiny entries.
    """

    def __init__(self, p: Process, q: Weights, arithmetic: SuffixArithmetic) -> None:
        self.arithmetic, self.is_entropy = arithmetic, p == q
        law = rounding.stationary_law(p)
        source = balls.precise(p.matrices.by_last_state().G)
        source = np.concatenate([source, (law @ source)[:, None]], axis=1)  # [symbol, row, state]
        matrices = [source] if self.is_entropy else [source, q.matrices.by_last_state().G]
        exact = [G.swapaxes(0, 1) for G in matrices]  # [row, symbol, state]
        self.law = arithmetic.of(law)
        self.steps = [arithmetic.of(steps).copy() for steps in exact]
        firsts = [steps.sum(axis=2) for steps in exact]
        if not self.is_entropy:  # Q's rows need not sum to 1, so its table ends with G_u·1
            firsts[1] = np.insert(firsts[1], q.alphabet_size, ONE, axis=1)
        self.root = SuffixBatch(
            [arithmetic.of(first)[:, :, None] for first in firsts], np.zeros(1, dtype=np.int32)
        )
        needs_true_zeros = bool(arithmetic.unit) and not self.is_entropy
        self.usable = not needs_true_zeros or all(map(_is_moderate, self.steps, exact))

    def _birch(self, table: Array) -> Judgement:
        """Birch's bounds on each suffix's share of the entropy.

        Each row b of the table gives −Σ b_y·log(b_y/Σb), which is homogeneous and rises with each
        b_y. So a relative error in the entries is the same relative error in the bounds.
        """
        arithmetic, totals = self.arithmetic, table.sum(axis=1)
        terms = arithmetic.log(arithmetic.floored(table / arithmetic.floored(totals)[:, None]))
        terms *= table
        information = terms.sum(axis=1)
        return Judgement(-(self.law @ information[:-1]), -information[-1], totals[-1])

    def _extremes(self, source: Array, scorer: Array) -> Judgement:
        """Σ_y −P(uy)·log Q(y | u, i), for the best and the worst state i that can emit u."""
        arithmetic, weights, totals = self.arithmetic, source[-1], scorer[:, -1:]
        chances = scorer[:, :-1] / arithmetic.floored(totals)  # [i, y, suffix]
        least, greatest = arithmetic.extremes(chances, totals != 0)
        needed = weights != 0

        def cost(chances: Array) -> Array:
            counted = np.where(needed, chances, 1 + 0 * weights)
            return np.asarray(-(weights * arithmetic.log(arithmetic.floored(counted))).sum(axis=0))

        bounded = ~(needed & ~(least > 0)).any(axis=0)
        extensible = None
        if arithmetic.unit:
            tiny = [((table > 0) & (table < _SAFE)).any(axis=(0, 1)) for table in (source, scorer)]
            extensible = ~np.any(tiny, axis=0)
        return Judgement(cost(greatest), cost(least), weights.sum(axis=0), bounded, extensible)

    def _rounding_error(self, leaves: _Exposure) -> arb:
        """A bound on all rounding errors: from P's entries, from Q's, and from the evaluation."""
        if not self.arithmetic.unit:
            return arb(0)
        rows, symbols, _ = self.steps[0].shape
        by_state, mean = self.steps[0][:-1], self.steps[0][-1:]  # the mean is one step of a leaf
        units = _roundings(by_state) * leaves.size_by_steps
        units += (_roundings(mean) + rows) * leaves.size
        if not self.is_entropy:
            units += 2 * _roundings(self.steps[1]) * leaves.weight_by_steps
        evaluation = 6 * symbols + 4 + rounding.LOG_ERROR / rounding.UNIT
        units += evaluation * (leaves.size + leaves.weight)
        return arb(units * self.arithmetic.unit * 1.01 + _UNDERFLOWS)

    def _batches(self, pending: list[SuffixBatch]) -> Iterator[SuffixBatch]:
        """The root, and then the extensions of what is put in `pending`, newest first."""
        yield self.root
        symbols = self.steps[0].shape[1]
        room = max(1, _BATCH_ENTRIES // sum(len(steps) * symbols**2 for steps in self.steps))
        while pending:
            parts = [pending.pop()]
            while pending and sum(map(len, parts)) < room // 2:
                parts.append(pending.pop())
            batch = _joined(parts)
            if len(batch) > room:
                pending.append(batch.taken(slice(room, None)))
                batch = batch.taken(slice(room))
            tables = [
                self.arithmetic.prepended(s, t[: s.shape[2]])
                for s, t in zip(self.steps, batch.tables)
            ]
            yield SuffixBatch(tables, np.tile(batch.depths + 1, symbols))

    def _to_extend(self, found: Judgement, level: float) -> Array:
        """Whether each suffix has a gap above exp(−level), and is safe to extend."""
        gaps = found.high - found.low
        if found.bounded is not None:
            gaps = np.where(found.bounded, gaps, found.weight * _UNBOUNDED_GAP)
        extended = self.arithmetic.exceeds(gaps, level)
        return extended if found.extensible is None else extended & found.extensible

    def within(self, level: float, most: float, batch_cost: float) -> tuple[arb, float]:
        """A ball that holds the rate, and the work done, counted in suffixes.

        A suffix is extended while its gap exceeds exp(−level). Fewer are, past the work `most`.
        """
        if not self.usable:
            return UNKNOWN, 0.0
        pending: list[SuffixBatch] = []
        arithmetic, work, exposure = self.arithmetic, 0.0, _Exposure()
        low, high, bounded = arb(0), arb(0), True
        for batch in track(self._batches(pending), "suffixes"):
            if (work := work + len(batch) + batch_cost) >= costs.GIVE_UP * most:
                return UNKNOWN, work
            found = self._birch(*batch.tables) if self.is_entropy else self._extremes(*batch.tables)
            extended = self._to_extend(found, level if work < most else level - costs.HURRY_LEVELS)
            if extended.any():
                pending.append(batch.taken(np.flatnonzero(extended)))
            leaves = np.flatnonzero(~extended)
            lows, highs = found.low[leaves], found.high[leaves]
            bounded &= found.bounded is None or bool(found.bounded[leaves].all())
            low, high = low + arithmetic.total(lows), high + arithmetic.total(highs)
            if arithmetic.unit:
                sizes = np.maximum(abs(lows), abs(highs))
                exposure.add(sizes, found.weight[leaves], batch.depths[leaves])
        ball = low.union(high) + arb(0, self._rounding_error(exposure))
        return ball if bounded and ball.is_finite() else UNKNOWN, work
