"""Sampled estimates of ρ and of variances, for models with too many states for the transfer operator."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
from flint import arb, fmpq

from hmmsym.model.hmm import HMM
from hmmsym.numeric import sampling
from hmmsym.numeric.sampling import Simulation
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track

_GROUPS, _PARTICLES = 16, 256
_SECONDS = 3.0


def _prepared(
    p: HMM, scorers: Sequence[HMM], multiples: Sequence[fmpq]
) -> tuple[Simulation, list[float], int, int]:
    """The simulation, a multiple for each of its models, the burn-in, and the steps that the budget buys."""
    simulation = Simulation(p, scorers[-1], np.random.default_rng(0))
    weights = [0.0] * len(simulation.models)
    for scorer, multiple in zip(scorers, multiples):
        weights[-1 if scorer is scorers[-1] else 0] += float(multiple)
    steps = int(_SECONDS / simulation.price / _GROUPS / _PARTICLES)
    skipped, gap = simulation.burn_in(1e-4, 4 * steps + 50)
    if not gap <= 1e-4:
        raise HypothesisError("the models are too large for the transfer operator, and mix too slowly for sampling")
    return simulation, weights, skipped, max(steps, 2 * skipped)


def log_growth(p: HMM, scorers: Sequence[HMM], powers: Sequence[fmpq]) -> arb:
    """log ρ, with its standard error as the radius, from independent populations of beliefs.

    Each belief is resampled in proportion to Σ_y P(y)·Π Q_b(y)^(t_b), and then draws its symbol from those
    terms. The product of a population's mean weights is an unbiased estimate of the moment.
    """
    simulation, exponents, skipped, steps = _prepared(p, scorers, powers)
    models, rng, count = simulation.models, simulation.rng, _GROUPS * _PARTICLES
    exponents[0] += 1
    beliefs, logs = sampling.starts(models, count), np.zeros(_GROUPS)
    for step in track(range(-skipped, steps), "sampling"):
        laws = [model.predict(belief) for model, belief in zip(models, beliefs)]
        terms = math.prod(np.where(law > 0, law**exponent, 0) for law, exponent in zip(laws, exponents))
        totals = np.sum(terms, axis=0).reshape(_GROUPS, -1).cumsum(axis=1)
        logs += (step >= 0) * np.log(totals[:, -1] / _PARTICLES)
        marks = (np.arange(count) + rng.random(_GROUPS).repeat(_PARTICLES)) / _PARTICLES
        chosen = (
            (totals / totals[:, -1:] + np.arange(_GROUPS)[:, None]).ravel().searchsorted(marks).clip(max=count - 1)
        )
        drawn = sampling.draw(np.take(terms, chosen, axis=1), rng)
        beliefs = [
            m.forward(b[:, chosen], drawn, 1 / law[drawn, chosen]) for m, b, law in zip(models, beliefs, laws)
        ]
    bias = logs.var(ddof=1) / 2 / steps  # of the logarithm of an unbiased estimate
    if not bias < 1e-3:
        raise HypothesisError(
            "the models are too large for the transfer operator, and the power too extreme for sampling"
        )
    return arb(logs.mean() / steps + bias, math.hypot(logs.std(ddof=1) / steps / math.sqrt(_GROUPS), bias, 1e-13))


def variance(p: HMM, scorers: Sequence[HMM], multiples: Sequence[fmpq]) -> arb:
    """The growth of the variance of a sampled sum, from the first quarter of a run to its end, with its error."""
    simulation, weights, skipped, steps = _prepared(p, scorers, multiples)
    early, chains = 2 * skipped, np.arange(_GROUPS * _PARTICLES * max(1, steps // (9 * skipped)))
    sums = np.zeros((2, len(chains)))
    walk = islice(simulation.walk(len(chains)), skipped, skipped + 4 * early)
    for step, (_, laws, drawn) in enumerate(track(walk, "sampling", 4 * early)):
        sums[int(step >= early) :] += sum(weight * np.log(law[drawn, chains]) for weight, law in zip(weights, laws))
    first, whole = (sums - sums.mean(axis=1, keepdims=True)) ** 2
    slopes = (whole - first) / (3 * early)
    return arb(slopes.mean(), slopes.std() / math.sqrt(len(chains)) + 1e-13)
