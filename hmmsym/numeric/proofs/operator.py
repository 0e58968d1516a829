"""The transfer operator of P's hidden state x and the beliefs w of one or two scoring models:

    (L h)(x, w) = Σ_y Π_b Q_b(y | w_b)^(t_b) · Σ_x' G^P_y(x, x') · h(x', w after y).

With every t_b = 0 it is the chain's transition operator, which gives rates, variances and interior
series. Other powers give moments and Rényi rates. It acts on polynomials h, at [term, x], sampled
on a grid.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import islice
from operator import mul

import numpy as np
from flint import ctx, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import Balls, Enclosures, Lift, Multiplier
from hmmsym.numeric import costs
from hmmsym.numeric.proofs import chebyshev
from hmmsym.numeric.proofs.box import BeliefBox
from hmmsym.numeric.proofs.chebyshev import Grid

_CHUNK = 200_000  # table entries held at once where a table is used only once
_SMALL = 20_000  # entries of a table in doubles that is worth keeping for the next source


@dataclass(frozen=True)
class Space:
    """Products of Chebyshev polynomials on the boxes, down to a likely size of exp(−level)."""

    boxes: tuple[BeliefBox, ...]
    level: float

    @cached_property
    def slopes(self) -> tuple[float, ...]:
        """How fast the coefficients should fall along each coordinate, in nats a degree."""
        return tuple(costs.chebyshev_slope(r) for box in self.boxes for r in box.radius)

    @property
    def terms(self) -> Array:
        return chebyshev.degrees(self.slopes, self.level)

    @property
    def grid(self) -> Grid:
        """The coarsest grid on which these polynomials are determined by their values."""
        return Grid(tuple(int(self.level / slope) + 1 for slope in self.slopes))


class GridNodes:
    """The nodes of a grid, in the arithmetic that `lift` converts to.

    For each coordinate, `odds` holds exp(u) at its nodes, and `cosines` every value of a T_k there.
    """

    def __init__(self, space: Space, grid: Grid, lift: Lift) -> None:
        self.space, self.grid, self.lift = space, grid, lift
        spans = [span for box in space.boxes for span in zip(box.centre, box.radius)]
        cosines = [grid.cosines(i) for i in range(len(spans))]
        self.odds = [
            lift(np.exp(c[1 : len(c) // 2 : 2] * radius + centre))
            for c, (centre, radius) in zip(cosines, spans)
        ]
        self.cosines = [lift(c) for c in cosines]


class GridSteps:
    """The scorers' steps from some points of a grid, which do not depend on P or on the powers.

    `here` holds the terms at the points, `scores[b][y]` is log Q_b(y | w) as a column, and
    `images[y]` holds the beliefs after y, scaled to the box. `matrices` are the boxes' own by
    default. Given as series in a parameter, they give series.
    """

    def __init__(
        self, nodes: GridNodes, rows: slice = slice(None), matrices: Sequence[Enclosures] = ()
    ) -> None:
        grid, lift, boxes = nodes.grid, nodes.lift, nodes.space.boxes
        self.terms, self.one = nodes.space.terms, lift(np.ones((len(range(grid.size)[rows]), 1)))
        factors = [c[grid.places(i, rows, self.terms[:, i])] for i, c in enumerate(nodes.cosines)]
        self.here = reduce(mul, factors or [self.one])  # the terms at the points
        odds = (column[grid.places(i, rows, [1]) // 2] for i, column in enumerate(nodes.odds))
        self.scores: list[list[Enclosures]] = []  # log Q_b(y | w), at [b][y], as columns
        images = []
        for box, steps in zip(boxes, matrices or [lift(box.matrices) for box in boxes]):
            beliefs = balls.join([self.one, *islice(odds, box.dimension)])
            ones = lift(np.ones((box.dimension + 1, 1)))
            centre, radius = lift(box.centre), lift(box.radius)
            moved, mass = [beliefs @ steps[y] for y in range(len(box.matrices))], beliefs @ ones
            self.scores.append([balls.apply(np.log, (v @ ones) / mass) for v in moved])
            images.append(
                [(balls.apply(np.log, v[:, 1:] / v[:, :1]) - centre) / radius for v in moved]
            )
        self.images = [balls.join(points) for points in zip(*images)]

    def tables(self) -> Iterator[Enclosures]:
        """For each symbol, the terms at the beliefs that it leads to."""
        return (chebyshev.values(points, self.terms, self.one) for points in self.images)

    @cached_property
    def steps(self) -> list[tuple[Array, Multiplier]]:
        """Each of the `tables`, in doubles and as a function that multiplies by it."""
        return [(balls.midpoints(table), balls.multiplier(table)) for table in self.tables()]

    @cached_property
    def evaluate(self) -> Multiplier:
        """The function that takes a polynomial's coefficients to its values at the points."""
        return balls.multiplier(self.here)


@lru_cache(maxsize=16)
def _kept(space: Space, grid: Grid) -> GridSteps:
    """The steps on a small grid in doubles, which are kept for the next source with this scorer."""
    return GridSteps(GridNodes(space, grid, Balls.of))


@dataclass(frozen=True, eq=False)
class Operator:
    """The operator for one source and one set of powers, on one space of polynomials."""

    source: Array  # G^P, exact, at [y, x, x']
    powers: tuple[fmpq, ...]
    space: Space
    precise: bool  # whether it works in Arb, and not in doubles

    @property
    def lift(self) -> Lift:
        return balls.precise if self.precise else Balls.of

    @cached_property
    def transposed(self) -> Enclosures:
        return self.lift(self.source.swapaxes(1, 2))

    @cached_property
    def emits(self) -> Enclosures:
        return self.lift(self.source.sum(axis=2)[:, None, :])

    @property
    def bits(self) -> int:
        """The precision that this level can use."""
        return min(ctx.prec, int(1.6 * self.space.level) + 128)

    def samples(self, grid: Grid, whole: bool) -> Iterator[GridSteps]:
        """The steps from every point of the grid: in pieces to save memory, unless `whole`."""
        entries = grid.size * len(self.space.terms)
        if not self.precise and entries <= _SMALL:
            yield _kept(self.space, grid)
            return
        step = grid.size if whole else max(1, _CHUNK * grid.size // entries)
        nodes = GridNodes(self.space, grid, self.lift)
        for first in range(0, grid.size, step):
            yield GridSteps(nodes, slice(first, first + step))

    def weights(self, samples: GridSteps) -> list[Enclosures] | None:
        """Π_b Q_b(y | w_b)^(t_b) for each symbol, or None if every power is 0."""
        if not any(self.powers):
            return None
        return [balls.apply(np.exp, exponent) for exponent in self.combined(samples, self.powers)]

    def combined(self, samples: GridSteps, multiples: Sequence[fmpq]) -> list[Enclosures]:
        """Σ_b multiple_b · log Q_b(y | w_b) for each symbol."""
        column = self.lift(np.array([[m] for m in multiples], dtype=object))
        return [balls.join(scores) @ column for scores in zip(*samples.scores)]

    def expected(self, columns: Sequence[Enclosures]) -> Enclosures:
        """The mean, given x, of a function of the belief and the next symbol."""
        return total(column * self.emits[y] for y, column in enumerate(columns))

    def apply(
        self, samples: GridSteps, weights: list[Enclosures] | None, h: Enclosures
    ) -> Enclosures:
        """L h at the points, at [point, x]."""
        parts = (multiply(h) @ self.transposed[y] for y, (_, multiply) in enumerate(samples.steps))
        if weights is None:
            return total(parts)
        return total(part * weight for part, weight in zip(parts, weights))


@dataclass(frozen=True, eq=False)
class OperatorFamily:
    """One operator at every level. `source` holds P's matrices for the symbols of the boxes."""

    source: Array
    powers: tuple[fmpq, ...]
    boxes: tuple[BeliefBox, ...]

    @property
    def dimension(self) -> int:
        return sum(box.dimension for box in self.boxes)

    def at(self, level: float, precise: bool) -> Operator:
        return Operator(
            balls.read_only(self.source), self.powers, Space(self.boxes, level), precise
        )


def total(terms: Iterable[Enclosures]) -> Enclosures:
    """The sum of one or more terms, of a kind that 0 cannot be added to."""
    first, *rest = terms
    return sum(rest, first)
