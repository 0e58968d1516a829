"""Proofs from any polynomial h, however it was found.

On a box that the belief never leaves, the long-run mean of a cost f lies within
sup|f + L h − h − c| of c. If h is positive, the growth rate of L lies within sup|L h − ρ·h| / inf h
of ρ. The supremum of such a residual r is bounded by its values on a grid, in ball arithmetic, and
by its analyticity:

    sup|r| ≤ Λ_1⋯Λ_d · max over the grid of |r|  +  Σ_i Λ_1⋯Λ_{i−1} · 4M·ρ_i^(−n_i) / (1 − 1/ρ_i).

Here Λ_i is the Lebesgue constant of n_i nodes, and M bounds the part of r that is not a polynomial
while any one coordinate ranges over its Bernstein ellipse ρ_i. docs/methods/operator.md has the
full argument.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce

import numpy as np
from flint import arb, arb_poly, ctx, fmpq, fmpz_poly

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.balls import Balls, Enclosures, Multiplier
from hmmsym.algebra.precision import working_bits, working_precision
from hmmsym.numeric.outcome import UNKNOWN
from hmmsym.numeric.proofs import chebyshev
from hmmsym.numeric.proofs.box import BeliefBox, Strip
from hmmsym.numeric.proofs.chebyshev import Grid
from hmmsym.numeric.proofs.operator import GridSteps, Operator, Space
from hmmsym.runtime.progress import track

_MOST_PIECES = 2000  # of an interval on which h is bounded from below
_MOST_NODES, _MOST_VALUES = 4000, 2e6  # along a coordinate, and of the terms, for the same purpose
Budget = Callable[[Grid], bool]  # whether a grid can be afforded


class _Ellipses:
    """The Bernstein ellipses of one height, for every coordinate of every scorer.

    `rhos` are their parameters. `growth` bounds each Chebyshev term at the belief after any symbol,
    and `score` bounds |Σ_b log Q_b(y | w_b)|, while one coordinate is on its ellipse.
    """

    def __init__(self, strips: Sequence[Strip], terms: Array) -> None:
        self.strips = strips
        self.rhos = [rho for strip in strips for rho in strip.ellipses]
        self.slopes = [float(rho.log()) for rho in self.rhos]
        self.growth = balls.precise(np.ones(len(terms)))  # bounds on each term at the next belief
        for image, wanted in zip((image for strip in strips for image in strip.images), terms.T):
            self.growth *= np.array([image**k for k in range(wanted.max() + 1)])[wanted]
        # A bound on |log Q(y | w)|.
        self.score = sum((balls.largest(strip.moduli) + strip.height for strip in strips), arb(0))

    def weight(self, powers: Sequence[fmpq]) -> arb:
        """A bound on |Π_b Q_b(y | w_b)^(t_b)|."""
        if not any(powers):
            return arb(1)
        exponents = sum(strip.moduli * arb(t) for strip, t in zip(self.strips, powers))
        return balls.largest(np.exp(exponents))

    def counts(self, least: Grid, gain: float) -> Grid:
        """A grid, no coarser than `least`, that should interpolate to within M·exp(−gain).

        The counts are even, so that sources with similar h share a grid. Nothing rests on this
        choice.
        """
        gain += 2 + 1.3 * len(least.counts)
        wanted = (2 * math.ceil((gain - math.log(min(s, 1))) / s / 2) for s in self.slopes)
        return Grid(tuple(map(max, least.counts, wanted)))


@lru_cache(maxsize=4)
def _ellipses(space: Space) -> tuple[list[_Ellipses], Multiplier]:
    """The ellipses of each height, and the multiplication by their `growth`."""
    with working_precision(8):
        options = [
            _Ellipses(strips, space.terms) for strips in zip(*(box.strips for box in space.boxes))
        ]
        return options, balls.multiplier(np.array([option.growth for option in options]))


@lru_cache(maxsize=16)
def _is_invariant(box: BeliefBox) -> bool:
    return box.is_invariant()


def _majorants(operator: Operator, h: Array, has_cost: bool) -> Iterator[tuple[_Ellipses, arb]]:
    """For each height of ellipse, M: a bound there on |L h|, plus |f| if there is a cost."""
    options, growth = _ellipses(operator.space)
    mass = arb(max(operator.source.sum(axis=(0, 2))))
    for option, sizes in zip(options, growth(balls.precise(abs(h)))):
        bound = option.weight(operator.powers) * balls.largest(sizes)
        if has_cost:
            bound += option.score
        yield option, (mass * bound).upper()


def _interpolation_error(grid: Grid, rhos: Sequence[arb], majorant: arb) -> arb:
    """A bound on the error of interpolating a function on the grid.

    The function is at most `majorant` while any one coordinate is within its ellipse.
    """
    tail, norm = arb(0), arb(1)
    for n, rho, lebesgue in zip(grid.counts, rhos, grid.lebesgue()):
        tail += norm * 4 * majorant * rho**-n / (1 - 1 / rho)
        norm *= lebesgue
    return tail


def _grid(operator: Operator, h: Array, has_cost: bool, tolerance: arb) -> tuple[Grid, arb]:
    """The smallest grid whose interpolation error is about the tolerance, and a bound on it."""
    least = operator.space.grid
    choices = [
        (option.counts(least, balls.nats(tolerance / majorant)), option.rhos, majorant)
        for option, majorant in _majorants(operator, h, has_cost)
        if majorant.is_finite()
    ]
    if not choices:
        return least, arb.pos_inf()
    grid, rhos, majorant = min(choices, key=lambda choice: choice[0].size)
    return grid, _interpolation_error(grid, rhos, majorant)


def _supremum(
    operator: Operator,
    h: Array,
    has_cost: bool,
    residual: Callable[[GridSteps, Enclosures], Enclosures],
    tolerance: arb,
    affordable: Budget,
) -> arb:
    """A bound on |residual| wherever the belief can go. It is infinite if there is no proof."""
    if not all(map(_is_invariant, operator.space.boxes)):
        return arb.pos_inf()
    grid, tail = _grid(operator, h, has_cost, tolerance / 2)
    while tail < 1e-2 and grid != operator.space.grid and not affordable(grid):
        tolerance = tolerance * 10  # a wider bound that the budget buys
        grid, tail = _grid(operator, h, has_cost, tolerance)
    if not tail.is_finite() or not affordable(grid):
        return arb.pos_inf()
    lifted, sampled = operator.lift(h), arb(0)
    for samples in track(operator.samples(grid, whole=False), "certifying"):
        sampled = sampled.max(balls.largest(residual(samples, lifted)))
    return (sampled * math.prod(grid.lebesgue(), start=arb(1)) + tail).upper()


def _ball(centre: arb, radius: arb) -> arb:
    return centre + arb(0, radius) if radius.is_finite() and centre.is_finite() else UNKNOWN


def mean_cost(
    operator: Operator, h: Array, constant: arb, tolerance: arb, affordable: Budget
) -> arb:
    """A ball that holds the long-run mean of −log Q(y | w), for one scorer at the power 0."""
    offset = operator.lift(np.array([constant]))

    def residual(samples: GridSteps, h: Enclosures) -> Enclosures:
        mean_score = operator.expected(samples.scores[0])
        return operator.apply(samples, None, h) - mean_score - samples.evaluate(h) - offset

    return _ball(constant, _supremum(operator, h, True, residual, tolerance, affordable))


def mean_of_polynomial(
    operator: Operator, cost: Array, h: Array, constant: arb, tolerance: arb, affordable: Budget
) -> arb:
    """A ball that holds the long-run mean of a cost that is one of the operator's polynomials."""
    offset, lifted = operator.lift(np.array([constant])), operator.lift(cost)

    def residual(samples: GridSteps, h: Enclosures) -> Enclosures:
        return samples.evaluate(lifted - h) + operator.apply(samples, None, h) - offset

    return _ball(constant, _supremum(operator, h, False, residual, tolerance, affordable))


def _least_on_interval(coefficients: Array) -> arb:
    """A lower bound on a Chebyshev series over [−1, 1], however many decades its values span.

    A piece is halved until the constant of its own Taylor series outweighs all the other terms.
    """
    with working_bits(ctx.prec + 3 * len(coefficients)):
        series = sum(
            (arb_poly(fmpz_poly.chebyshev_t(k)) * c for k, c in enumerate(coefficients)), arb_poly()
        )
        pending, least = [series], arb.pos_inf()
        for _ in range(_MOST_PIECES):
            constant, *others = pending[-1].coeffs() or [arb(0)]
            bound = (constant - sum(map(abs, others), arb(0))).lower()
            if not constant > 0:
                break
            piece = pending.pop()
            if bound > constant / 16:
                least = min(least, bound)
            else:
                pending += [piece(arb_poly([side, 0.5])) for side in (-0.5, 0.5)]
            if not pending:
                return least
    return arb(0)


def _least_by_sampling(terms: Array, coefficients: Array) -> arb:
    """A lower bound on h: its least value on a grid, less what its curvature allows between.

    In θ = arccos t, T_k is cos kθ, and the nodes are evenly spaced, within π/2n of every angle. At
    the minimum the gradient in θ is 0.
    """
    dimension = terms.shape[1]
    count = min(_MOST_NODES, int((_MOST_VALUES / len(terms)) ** (1 / dimension)) + 1)
    grid = Grid((count,) * dimension)
    nodes = [Balls.of(grid.cosines(i))[grid.places(i, slice(None), [1])] for i in range(dimension)]
    table = chebyshev.values(balls.join(nodes), terms, Balls.of(np.ones((grid.size, 1))))
    values = table @ Balls.of(coefficients)
    sampled = arb(float(np.nextafter((values.mid - values.rad).min(), -np.inf)))
    curvature = balls.largest(terms.sum(axis=1).astype(object) ** 2 @ abs(coefficients))
    return (sampled - curvature * (arb.pi() / (2 * count)) ** 2 / 2).lower()


def _infimum(terms: Array, h: Array) -> arb:
    """A lower bound on h, by the cheapest of three arguments that gives a useful one."""
    coefficients, dimension = balls.precise(h), terms.shape[1]
    least = reduce(arb.min, coefficients[0] - abs(coefficients[1:]).sum(axis=0)).lower()
    if dimension and not least > min(coefficients[0]) / 8:
        least = max(least, _least_by_sampling(terms, coefficients))
    if dimension == 1 and not least > 0:
        least = min(_least_on_interval(column) for column in coefficients.T)
    return arb(least)


def growth_rate(
    operator: Operator, h: Array, value: arb, tolerance: arb, affordable: Budget
) -> arb:
    """A ball that holds the spectral radius of the operator."""
    least, factor = _infimum(operator.space.terms, h), operator.lift(np.array([value]))
    if not least > 0:
        return UNKNOWN

    def residual(samples: GridSteps, h: Enclosures) -> Enclosures:
        return operator.apply(samples, operator.weights(samples), h) - samples.evaluate(h) * factor

    supremum = _supremum(operator, h, False, residual, tolerance * least, affordable)
    return _ball(value, (supremum / least).upper())
