"""A sampled growth rate ρ of Σ_w P(w)^α·Q(w)^(1−α), for alphabets too large to list their words.

A *particle* is a pair of beliefs. Its weight is Σ_y P(y | past)^α·Q(y | past)^(1−α). At each step
the particles of a population are redrawn by weight, and each takes a symbol by its share of that
sum. The logarithm of the mean weight then averages to log ρ, less a bias like 1/particles.
"""

import math

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Weights
from hmmsym.numeric import costs
from hmmsym.numeric.estimates.filters import filter_for

_POPULATIONS, _PARTICLES = 12, 256


def _gap(model: Weights) -> float:
    """The rate per step at which the hidden chain forgets its start."""
    *others, first = np.sort_complex(np.linalg.eigvals(floats(model.M)))
    return min((abs(1 - other / first) for other in others), default=math.inf)


def _redrawn(weights: Array, rng: np.random.Generator) -> Array:
    """The places of the next particles, by systematic sampling within each population's row."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    marks = (np.arange(weights.size).reshape(weights.shape) + rng.random((len(weights), 1))).ravel()
    return np.searchsorted(shares.cumsum() * weights.shape[1], marks).clip(max=weights.size - 1)


def log_growth(
    p: Weights, q: Weights, further: Array, alpha: float, seconds: float, seed: int
) -> arb:
    """log ρ with its error, for models that forget their start and can emit every symbol.

    `further` is the logarithm of one more weight for each symbol.
    The particles start sure of every pair of states, so that no slow region is missed. The error
    has the spread between populations, the bias that this spread implies, any drift in time,
    and what is too rare to be seen.
    """
    rng, count = np.random.default_rng(seed), _POPULATIONS * _PARTICLES
    # Only a filter by edges loses what leaves a block of states.
    models = (m if (m.M.sum(axis=1) == 1).all() else Weights(EdgeEmitting(m.G)) for m in (p, q))
    filters, pairs = list(map(filter_for, models)), np.arange(count) % (p.states * q.states)
    sure = zip(filters, (p.states, q.states), np.divmod(pairs, q.states))
    beliefs = [f.beliefs(np.identity(states)[:, first]) for f, states, first in sure]
    price = sum(f.step_seconds + f.prediction_seconds for f in filters)
    steps, growths = max(int(seconds / (count * price)), costs.FEWEST_PARTICLE_STEPS), []
    lineages = np.zeros((3, count))  # the growth along each particle's ancestors, by thirds
    for step in range(steps):
        own, other = (f.predict(belief)[1] for f, belief in zip(filters, beliefs))
        logs = alpha * own + (1 - alpha) * other + further[:, None]  # [symbol, particle]
        tops = logs.max(axis=0).reshape(_POPULATIONS, -1).max(axis=1)
        sums = np.exp(logs - tops.repeat(_PARTICLES)).cumsum(axis=0)
        weights = sums[-1].reshape(_POPULATIONS, -1)
        growths.append(np.log(weights.mean(axis=1)) + tops)
        kept = _redrawn(weights, rng)
        lineages[3 * step // steps] += np.log(weights / weights.mean(axis=1, keepdims=True)).ravel()
        lineages = lineages[:, kept]
        symbols = (sums[:, kept] < rng.random(count) * sums[-1, kept]).sum(axis=0)
        beliefs = [f.advance(belief[:, kept], symbols) for f, belief in zip(filters, beliefs)]
    settled = np.array(growths[len(growths) // 4 :])
    early, late = (half.mean() for half in np.array_split(settled, 2))
    spread = settled.mean(axis=0).std(ddof=1)
    bias = len(settled) * spread**2 / 2  # E log X ≈ log E X − var(log X)/2, for each step
    # If the chains have not mixed, a lineage keeps the growth of its region, and the best region
    # may be two standard deviations above the mean.
    unmixed = math.exp(-steps * min(_gap(p), _gap(q)))
    regions = 2 * unmixed * math.sqrt(abs(np.cov(lineages[1:])[0, 1])) * 3 / steps
    unseen = 3 / (count * len(settled))  # a move too rare for any particle to have made
    error = math.hypot(spread / math.sqrt(_POPULATIONS), bias, (late - early) / 2, regions, unseen)
    return arb(settled.mean() + bias, error)
