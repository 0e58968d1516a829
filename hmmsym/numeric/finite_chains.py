"""The mean cost of a finite Markov chain: exactly, or as a certified ball.

For any function h of the state, the *drift* cost + E h(next) − h has the same stationary mean as
the cost. So that mean lies between the least drift and the greatest, however h was found. If h
solves Poisson's equation, they are equal. A reader of a certified rate must trust this file.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from flint import arb, ctx

from hmmsym.algebra import balls, chains, sparse
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ZERO, Scalar, quick_key, size
from hmmsym.numeric import costs

_GUARD_BITS = 40  # of the working precision, which rounding may use up
_BITS_LOST_PER_STATE = 2  # in an elimination in balls, where each step may treble their radii
Corrector = Callable[
    [Array], Array
]  # from a drift to a change of h that nearly evens it, in doubles


@dataclass(frozen=True, eq=False)
class CostedChain:
    """An irreducible chain on the states 0, 1, …, as a list of its moves in the order of `origins`.

    Move i goes from origins[i] to targets[i] with the probability chances[i], and costs
    −log scores[i].
    """

    origins: Array
    targets: Array
    chances: Array
    scores: Array

    @property
    def states(self) -> int:
        return int(self.origins[-1]) + 1

    @cached_property
    def is_short(self) -> bool:
        """Whether the exact value is quick to find, and few enough digits for anyone to read.

        It has a logarithm for each distinct score, whose weight is as long as the stationary law.
        """
        if self.states > costs.MOST_EXACT_STATES or len(self.scores) > costs.SHORT_EXACT_BITS:
            return False
        law_bits = self.states * max(size(chance)[2] for chance in self.chances)
        return law_bits * len(set(map(quick_key, self.scores))) <= costs.SHORT_EXACT_BITS

    @cached_property
    def exact(self) -> LogLinear:
        """The mean cost, by one exact linear solve. The entries may hold parameters."""
        feeds: dict[int, list[tuple[int, Scalar]]] = defaultdict(list)
        for origin, target, chance in zip(
            self.origins.tolist(), self.targets.tolist(), self.chances
        ):
            feeds[origin].append((target, chance))
        law = sparse.stationary(list(feeds), feeds)
        weights: dict[object, tuple[Scalar, Scalar]] = {}
        for origin, chance, score in zip(self.origins.tolist(), self.chances, self.scores):
            _, weight = weights.get(key := quick_key(score), (score, ZERO))
            weights[key] = score, weight - law[origin] * chance
        return LogLinear.of(ZERO, weights.values())

    def _surprises(self) -> Array:
        """The cost of each move, as balls at the working precision."""
        return np.asarray(-np.log(balls.precise(self.scores)))

    def _totals(self, of_moves: Array) -> Array:
        """The sum over the moves from each state."""
        return np.asarray(
            np.add.reduceat(of_moves, np.searchsorted(self.origins, range(self.states)))
        )

    def _drift(self, chances: Array, cost: Array, h: Array) -> Array:
        return np.asarray(cost + self._totals(chances * h[self.targets]) - h)

    def _matrix(self, chances: Array) -> Array:
        matrix = np.full((self.states, self.states), chances[0] * 0)
        np.add.at(matrix, (self.origins, self.targets), chances)
        return matrix

    def _by_inverse(self, chances: Array) -> Corrector:
        """Poisson's equation with h = 0 at state 0, whose column stands for the mean instead."""
        matrix = self._matrix(chances * (self.origins != self.targets))
        matrix[np.diag_indices(self.states)] = -matrix.sum(axis=1)
        matrix[:, 0] = 1
        inverse = np.linalg.inv(matrix)
        inverse[0] = 0
        return lambda drift: np.asarray(-inverse @ drift)

    def _by_sweeps(self, chances: Array) -> Corrector:
        """The sum of the drift's expected future values, by half steps so that periods die out."""

        def correction(drift: Array) -> Array:
            change, wanted = np.zeros(self.states), np.ptp(drift) * 1e-10
            for _ in range(int(costs.CHAIN_SWEEP_ENTRIES / len(chances))):
                change += (drift - drift[0]) / 2
                drift = (drift + self._totals(chances * drift[self.targets])) / 2
                if np.ptp(drift) <= wanted:
                    break
            return change

        return correction

    def solved(self, of_moves: Array) -> tuple[arb, Array]:
        """A ball that holds the mean of a function of the moves, and the h that proves it.

        h is corrected for as long as that halves the range of the drift, up to the working
        precision. The function is given as balls.
        """
        chances, tolerance = balls.precise(self.chances), arb(2) ** (_GUARD_BITS - ctx.prec)
        cost = drift = self._totals(chances * of_moves)
        h, best = cost * 0, reduce(arb.union, cost)
        dense = self.states <= costs.MOST_DENSE_STATES
        with suppress(np.linalg.LinAlgError):
            corrector = (self._by_inverse if dense else self._by_sweeps)(floats(chances))
            while not (scale := best.rad()) <= tolerance:
                change = corrector(floats((drift - best.mid()) / scale))
                corrected = each(arb.mid, h + balls.precise(change) * scale)
                drift = self._drift(chances, cost, corrected)
                if not (ball := reduce(arb.union, drift)).rad() < scale / 2:
                    break
                best, h = ball, corrected
        return arb(best), h

    def ball(self, bits: int) -> arb:
        """The mean cost of a chain without parameters, to nearly so many bits.

        Each 40 bits or so cost one pass over the moves. Where doubles cannot see the chain's
        slowest moves, its stationary law is found in balls, in at most n³/3 steps.
        """
        if self.is_short:
            return self.exact.ball(bits)
        with working_bits(bits):
            ball, _ = self.solved(self._surprises())
            is_sharp = ball.rad() <= arb(2) ** (_GUARD_BITS - bits)
            if is_sharp or self.states > costs.MOST_DENSE_STATES:
                return ball
        with working_bits(bits + _BITS_LOST_PER_STATE * self.states):
            chances = balls.precise(self.chances)
            order = chains.sparing_order(self._matrix(np.ones(len(chances))) > 0)
            law = chains.stationary(self._matrix(chances)[np.ix_(order, order)])
            mean = sum(law * self._totals(chances * self._surprises())[order], arb(0))
            return mean if mean.rad() < ball.rad() else ball
