"""The densities of a problem's components in doubles: their logarithms, and draws from them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from hmmsym.algebra.arrays import Array, floats, logarithms
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError

NEVER = -1e100  # stands for log 0 in a product with a count, where −∞ would give no number
_EPSILON = 2.3e-16
_LEAST_RATE, _MOST_COUNTS = 1e-250, 10**15


class Components:
    """A family of densities f_c, with `means` at [component, coordinate].

    For a draw y from f_c, every log f_d(y) is linear in a few *features* of the draw. They are
    taken relative to f_c, so that nothing large cancels however far apart the components are.
    """

    are_counts: ClassVar[bool]
    means: Array
    rounding: float  # the relative error that doubles leave in a density where it has its mass

    def logs(self, points: Array) -> Array:
        """In one dimension, log f_c at [component, point]."""
        raise NotImplementedError

    def bumps(self, first: Array, second: Array, alpha: float) -> tuple[Array, Array]:
        """In one dimension, the centres and widths of those f_c^α·f_d^(1−α) that have a peak.

        The pairs are each c in `first` with the d at the same place in `second`.
        """
        raise NotImplementedError

    def _features(self, sources: Array, rng: np.random.Generator) -> Array:
        """The features of one draw from each of these components, at [feature, draw]."""
        raise NotImplementedError

    def _linear_form(self, source: int) -> tuple[Array, Array]:
        """For draws from a source: log f_d at [d, feature], and the means of the features."""
        raise NotImplementedError

    @cached_property
    def _forms(self) -> dict[int, tuple[Array, Array]]:
        return {}

    def form(self, source: int) -> tuple[Array, Array]:
        """The `_linear_form` of a source, which is computed once."""
        if source not in self._forms:
            self._forms[source] = self._linear_form(source)
        return self._forms[source]

    def expected(self, sources: Sequence[int]) -> Array:
        """The mean of log f_d under each of these components, at [source, d]."""
        return np.array([np.matmul(*self.form(source)) for source in sources])

    def drawn(self, sources: Array, rng: np.random.Generator) -> Array:
        """Every log f_d at one draw from each of these components, at [d, draw]."""
        order = np.argsort(sources, kind="stable")
        features, counts = self._features(sources[order], rng), np.bincount(sources)
        logs, ends = np.empty((len(self.means), len(sources))), counts.cumsum()
        for source in np.flatnonzero(counts).tolist():
            own = slice(ends[source] - counts[source], ends[source])
            np.matmul(self.form(source)[0], features[:, own], out=logs[:, own])
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return logs.take(places, axis=1)


class Gaussians(Components):
    """Gaussians whose `variances` are all rows, or all covariance matrices.

    A draw is mean + root·z for a standard z. Its features are 1, z, and the products z_i·z_j.
    """

    are_counts = False

    def __init__(self, means: Array, variances: Array) -> None:
        self.means, self.variances, dimension = means, variances, means.shape[1]
        if variances.ndim == 2:
            self._roots = self._scales = np.sqrt(variances)
        else:
            limits.ENTRIES.check((len(means) * dimension) ** 2 / 20)
            self._roots = np.linalg.cholesky((variances + variances.swapaxes(1, 2)) / 2)
            self._scales = self._roots.diagonal(axis1=1, axis2=2)
            self._inverses = np.linalg.inv(self._roots)
        self._heights = -np.log(self._scales * math.sqrt(2 * math.pi)).sum(axis=1)
        widths = np.sqrt(variances if variances.ndim == 2 else variances.diagonal(0, 1, 2))
        self.rounding = _EPSILON * (abs(means) / self._scales + (widths / self._scales) ** 2).max()

    def logs(self, points: Array) -> Array:
        return np.asarray(self._heights[:, None] - ((points - self.means) / self._scales) ** 2 / 2)

    def bumps(self, first: Array, second: Array, alpha: float) -> tuple[Array, Array]:
        a, b = alpha / self.variances[first, 0], (1 - alpha) / self.variances[second, 0]
        sums, peaked = a * self.means[first, 0] + b * self.means[second, 0], a + b > 0
        return sums[peaked] / (a + b)[peaked], (a + b)[peaked] ** -0.5

    def _features(self, sources: Array, rng: np.random.Generator) -> Array:
        features, end = np.empty((len(self.form(int(sources[0]))[1]), len(sources))), 0
        features[0], z = 1, rng.standard_normal(out=features[1 : 1 + self.means.shape[1]])
        products = features[1 + len(z) :]
        for a, b in (
            [(z, z)] if self.variances.ndim == 2 else ((z[i], z[i:]) for i in range(len(z)))
        ):
            np.multiply(a, b, out=products[end : (end := end + len(b))])
        return features

    def _linear_form(self, source: int) -> tuple[Array, Array]:
        # To component d the draw is shift + stretch·z, in its own standard coordinates.
        apart, dimension = self.means[source] - self.means, self.means.shape[1]
        if self.variances.ndim == 2:
            shift, stretch = apart / self._roots, self._roots[source] / self._roots
            linear, square, diagonal = shift * stretch, stretch**2, np.ones(dimension)
        else:
            shift = np.einsum("dij,dj->di", self._inverses, apart)
            stretch, (i, j) = self._inverses @ self._roots[source], np.triu_indices(dimension)
            linear, diagonal = np.einsum("di,dij->dj", shift, stretch), i == j
            square = (stretch.swapaxes(1, 2) @ stretch)[:, i, j] * (2 - diagonal)
        constant = self._heights - (shift**2).sum(axis=1) / 2
        means = np.concatenate([[1], np.zeros(dimension), diagonal])
        return np.column_stack([constant, -linear, -square / 2]), means


def _log_poisson(counts: Array, rates: Array) -> Array:
    """log(rate^k·e^−rate/k!) for real k ≥ 0, in a form that keeps its digits at large counts."""
    few, k = counts < 30, np.maximum(counts, 30.0)
    stirling = (
        np.log(2 * np.pi * k) / 2 + np.polyval([-1 / 1680, 1 / 1260, -1 / 360, 1 / 12], k**-2) / k
    )
    small, places = np.unique(counts[few], return_inverse=True)
    exact = [math.lgamma(x + 1) + x - x * math.log(x or 1) for x in small.tolist()]
    stirling[few] = np.array(exact)[places]  # it is now log k! − k·log k + k throughout
    with np.errstate(all="ignore"):
        near = 2 * rates > counts
        ratios = np.where(near, np.log1p((rates - counts) / counts), np.log(rates / counts))
        return np.asarray(np.where(counts > 0, counts * ratios, 0) - (rates - counts) - stirling)


class Poissons(Components):
    """Independent Poisson counts. The features of a draw k from f_c are 1, k and log f_c(k)."""

    are_counts = True

    def __init__(self, rates: Array) -> None:
        """The `rates` are exact. One below the doubles is raised, and its logarithm is kept."""
        if rates.max() > _MOST_COUNTS:
            raise HypothesisError(f"a rate is past {_MOST_COUNTS:.0e}, where doubles cannot count")
        is_tiny = (rates != 0) & (floats(rates) < _LEAST_RATE)
        self.means = np.where(is_tiny, _LEAST_RATE, floats(rates))
        self._deficits = np.where(is_tiny, logarithms(rates) - math.log(_LEAST_RATE), 0)
        self.rounding = _EPSILON * 4 * (4 + math.sqrt(self.means.max()))

    def logs(self, points: Array) -> Array:
        return np.asarray(_log_poisson(points, self.means) + points * self._deficits)

    def bumps(self, first: Array, second: Array, alpha: float) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            rates = self.means[first, 0] ** alpha * self.means[second, 0] ** (1 - alpha)
        rates = np.nan_to_num(rates, posinf=0)
        return rates, np.sqrt(rates) + 2  # the tail of a small rate is longer than a Gaussian's

    def _features(self, sources: Array, rng: np.random.Generator) -> Array:
        counts = rng.poisson(rates := self.means[sources].T).astype(float)
        return np.vstack([np.ones(len(sources)), counts, _log_poisson(counts, rates).sum(axis=0)])

    def _linear_form(self, source: int) -> tuple[Array, Array]:
        own = self.means[source]
        with np.errstate(all="ignore"):
            near = 2 * self.means > own
            slopes = np.where(near, np.log1p((self.means - own) / own), np.log(self.means / own))
        slopes = np.where(own > 0, np.maximum(slopes + self._deficits, NEVER), 0)
        # The trapezoid rule gives the mean of log f_c, and at small rates it takes every count.
        steps = np.ceil(np.sqrt(own + 1) / 4)
        counts = np.maximum(np.floor(own) - 60 * steps, 0) + steps * np.arange(121)[:, None]
        logs = np.maximum(_log_poisson(counts, own), NEVER)
        mean = (steps * np.exp(logs) * logs).sum()
        form = np.column_stack([(own - self.means).sum(axis=1), slopes, np.ones(len(slopes))])
        return form, np.concatenate([[1], own, [mean]])
