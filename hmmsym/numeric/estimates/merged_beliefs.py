"""An estimate of the growth rate ρ of Σ_w Π_b Q_b(w)^(t_b), for models too large for a certificate.

All the words that end in the same d symbols are merged into one, which has their total weight and
the mean of their beliefs under that weight. Taking the mean cancels the error of first order, so
what is left is in proportion to the variance of the beliefs that were merged, which is the gap. The
merged words are stepped until they settle, d is raised, and the values are extrapolated to a gap of
0. A sweep costs A^d·s·(s + A), with A symbols and s states. Every model must forget its start.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.numeric import costs
from hmmsym.numeric.estimates.resolutions import ContextRun

_ROUNDING = 1e-14  # of log ρ
_SETTLED = 1e-6  # of the last gap: a change in log ρ over a batch of sweeps that does not matter
_FARTHEST = 20  # times the last change, that a value may be extrapolated


class _MergedWords:
    """A weight and each model's belief for every suffix of one length, in lexicographic order."""

    def __init__(self, matrices: Sequence[Array], powers: Sequence[float]) -> None:
        self.matrices, self.powers, self.symbols = matrices, powers, len(matrices[0])
        self.masses = np.ones(1)
        self.beliefs = [np.full((1, G.shape[1]), 1 / G.shape[1]) for G in matrices]

    def step(self, merged: int) -> float:
        """Add a symbol to every word, and return the logarithm of the growth of the total weight.

        With `merged` = A the oldest symbol is forgotten, and with 1 the suffixes get longer.
        """
        chances = [w @ G.sum(axis=2).T for w, G in zip(self.beliefs, self.matrices)]
        exponent = sum(t * np.log(chance) for t, chance in zip(self.powers, chances))
        weights = (self.masses[:, None] * np.exp(exponent)).reshape(merged, -1, self.symbols)
        masses = weights.sum(axis=0)  # [the rest of the suffix, y]
        for b, (G, chance) in enumerate(zip(self.matrices, chances)):
            shares = (weights / masses / chance.reshape(weights.shape)).transpose(1, 2, 0)
            mixed = shares @ self.beliefs[b].reshape(merged, -1, G.shape[1]).swapaxes(0, 1)
            self.beliefs[b] = (mixed.swapaxes(0, 1) @ G).swapaxes(0, 1).reshape(-1, G.shape[1])
        self.masses = masses.ravel() / masses.sum()
        return math.log(masses.sum())

    def variance(self) -> float:
        """The mean χ² distance of a belief from the mean of those that the next step merges."""
        masses, total = self.masses.reshape(self.symbols, -1, 1), 0.0
        for belief in self.beliefs:
            apart = belief.reshape(self.symbols, -1, belief.shape[1])
            mean = (masses * apart).sum(axis=0) / masses.sum(axis=0)
            total += (masses * (apart - mean) ** 2 / mean).sum()
        return total


def runs(
    matrices: Sequence[Array], powers: Sequence[float], seconds: float
) -> Iterator[ContextRun]:
    """log ρ for ever longer suffixes, for as long as the budget lasts.

    Each model's matrices are doubles at [symbol, state, next state], and none of them is 0.
    """
    words, value, gap = _MergedWords(matrices, powers), 0.0, 0.0
    symbols, states = words.symbols, [G.shape[1] for G in matrices]
    price, scale = costs.merged_sweep(states, symbols), abs(powers[0] * (powers[0] - 1))
    while symbols > 1 and len(words.masses) * symbols <= costs.most_merged_words(states, symbols):
        words.step(merged=1)
        values = [math.inf]
        while not np.ptp(values) <= max(_SETTLED * gap, _ROUNDING / 10):
            if (seconds := seconds - costs.SWEEP_BATCH * price.of(len(words.masses))) < 0:
                return
            values = [words.step(merged=symbols) for _ in range(costs.SWEEP_BATCH)]
        earlier, wider = value, gap
        value, gap = values[-1], scale * words.variance()
        # Follow the line through the last two runs to a gap of 0, unless that is too far.
        reach = gap / (wider - gap) if _FARTHEST * (wider - gap) > gap else 0
        limit, rounding = value + (value - earlier) * reach, _ROUNDING * (1 + 2 * reach)
        if gap <= costs.TRUSTED_GAP:
            yield ContextRun(len(words.masses), *np.array([[limit], [gap], [rounding]]))
