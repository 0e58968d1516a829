"""Estimates from many independent chains, run at once.

A chain draws each symbol from P's own prediction, and records the expected cost of that symbol in place
of its sampled cost. P's belief has the stationary law as its mean, which makes it a control variate.
Standard errors come from the spread between chains, so they hold however slowly each one mixes.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.hmm import HMM
from hmmsym.model.rounded import Rounded
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track

Estimate = tuple[float, float]  # a value and its standard error
_PILOTS, _FEWEST = 48, 256  # chains


def _walk(
    models: Sequence[Rounded], beliefs: Sequence[Array], rng: np.random.Generator
) -> Iterator[tuple[Array, list[Array], Array]]:
    """At each step: the first model's beliefs, every model's predictions, and the symbols that the first draws."""
    chains = np.arange(beliefs[0].shape[1])
    symbols = models[0].emits.shape[1]
    running = np.tri(symbols, dtype=beliefs[0].dtype) if symbols <= 32 else None
    while True:
        laws = [model.predict(belief) for model, belief in zip(models, beliefs)]
        totals = laws[0].cumsum(axis=0) if running is None else running @ laws[0]
        drawn = (totals[:-1] <= rng.random(len(chains)) * totals[-1]).sum(axis=0)
        yield beliefs[0], laws, drawn
        places = drawn * len(chains) + chains
        beliefs = [m.forward(b, drawn, 1 / law.take(places)) for m, b, law in zip(models, beliefs, laws)]


def _log(values: Array) -> Array:
    return np.asarray(np.log(values + np.finfo(values.dtype).tiny))


def _starts(models: Sequence[Rounded], chains: int) -> list[Array]:
    return [np.tile(model.start[:, None], chains) for model in models]


def _burn_in(
    models: Sequence[Rounded], reachable: list[int], target: float, most: int, rng: np.random.Generator
) -> tuple[int, float]:
    """The steps after which beliefs from far-apart starts score alike, and by how much they still differ.

    P is told its first state or not. Q has its own start, or is sure of any state that it can reach.
    """

    p, q = models[0], models[-1]
    known = np.identity(len(p.start), p.start.dtype)[:, rng.choice(len(p.start), _PILOTS, p=p.start.astype(float))]
    sure = np.identity(len(q.start), q.start.dtype)[:, np.resize(rng.permutation(reachable), _PILOTS)]
    beliefs = [known, *_starts([p, q], _PILOTS), sure + 1e-280 * q.start[:, None]]
    walk = _walk([p, p, q, q], beliefs, rng)
    steps, gap = 0, math.inf
    while gap > 1e-7 and steps < most:
        window = 4 + steps // 2
        sums = np.zeros((2, _PILOTS))
        for _, (a, b, c, d), _ in islice(walk, window):
            sums += [(a * (_log(a) - _log(b))).sum(axis=0), (a * (_log(c) - _log(d))).sum(axis=0)]
        steps, gap = steps + window, float(abs(sums).sum(axis=0).mean() / window)
        if gap <= target:  # as long again leaves a trace far below any standard error
            most = min(most, 2 * steps)
    return steps, gap


def _run(
    models: Sequence[Rounded],
    divergence: bool,
    shape: tuple[int, int, int],
    law: Array | None,
    rng: np.random.Generator,
) -> Estimate:
    chains, skipped, steps = shape
    costs, visits = np.zeros(chains), np.zeros((len(models[0].start), chains))
    walk = islice(_walk(models, _starts(models, chains), rng), skipped, skipped + steps)
    for belief, laws, _ in track(walk, "sampling", steps):
        surprise = _log(laws[0]) - _log(laws[-1]) if divergence else -_log(laws[-1])
        costs += np.einsum("yc,yc->c", laws[0], surprise)
        visits += belief
    if not np.isfinite(costs).all():
        return math.nan, math.nan
    design = np.ones((chains, 1))
    if law is not None and chains >= 8 * len(law):
        design = np.column_stack([design, visits[1:].T / steps - law[1:].astype(float)])
    # A least-squares intercept, with the jackknife's error, which stays honest when a few chains differ.
    inverse = np.linalg.pinv(design, 1e-9)
    fit = inverse @ (costs / steps)
    leverage = np.einsum("ck,kc->c", design, inverse)
    residuals = (costs / steps - design @ fit) / np.maximum(1 - leverage, 1e-3)
    return float(fit[0]), float(np.hypot(np.linalg.norm(inverse[0] * residuals), 1e-13 * (1 + abs(fit[0]))))


def _mixing_steps(p: HMM, most: int) -> int:
    """Steps until P has forgotten a start that is not stationary. Its lazy chain tells, as that has no period."""
    if p.given_start is None:
        return 0
    law, moves, limit = (array.astype(float) for array in (p.rounded.start, p.rounded.M, p.long_run_in(floats)))
    for steps in range(most):
        if abs(law - limit).sum() < 1e-7:
            return steps
        law = (law + law @ moves) / 2
    raise HypothesisError("P forgets its start too slowly for sampling, and no other method applies")


def rate(p: HMM, q: HMM, divergence: bool, tolerance: float, seconds: float, rng: np.random.Generator) -> Estimate:
    """D(P‖Q) or C(P, Q), from the models' starts. The work depends on the seed alone, never on a clock."""
    pair = [p] if p == q else [p, q]
    for dtype in (float, np.longdouble)[not all(model.rounded.fits_doubles for model in pair) :]:
        models = [model.rounded.astype(dtype) for model in pair]
        size = sum(m.states * (m.states * (10 if m.R is None else 1) + m.alphabet_size) for m in pair)
        price = 4e-8 + 1.5e-8 * p.alphabet_size + size * (1e-10 if dtype is float else 3e-9)  # of a chain's step
        most = int(seconds / 3 / (1e-4 + 400 * price))
        skipped, gap = _burn_in(models, q.reachable, tolerance / 4, most, rng)
        skipped += _mixing_steps(p, 10 * most + 1)
        law = models[0].start if p.given_start is None else None
        chains, steps = _FEWEST, max(min(skipped, most), 16 if price > 1e-5 else 128)
        value, error = _run(models, divergence, (chains, skipped, steps), law, rng)
        spent = 0.0
        while error > tolerance and spent < seconds / 2:
            wanted = chains * steps * 1.3 * min(error / tolerance, 1e6) ** 2
            # If the tolerance is out of reach, spend only the few seconds that a default run would.
            samples = wanted if wanted * price <= seconds else min(seconds, 3) / price
            if samples <= chains * steps:
                break
            chains = int(np.clip(samples / (8 * skipped), _FEWEST, max(_FEWEST, min(2048, 2e5 / p.alphabet_size))))
            steps, spent = (
                int(samples / chains) + 1,
                spent + (samples * price if samples == wanted else seconds),
            )
            value, error = _run(models, divergence, (chains, skipped, steps), law, rng)
        if math.isfinite(value + gap):
            # What is left of the start fades over about one burn-in, unless the beliefs never met.
            return value, math.hypot(error, gap if skipped >= most else gap * min(1, skipped / steps) / 2)
    raise HypothesisError("Q's belief underflows on P's words, so sampling cannot score them")


def juang_rabiner(p: HMM, q: HMM, length: int, chains: int, rng: np.random.Generator) -> Estimate:
    """The mean of log(P(w)/Q(w))/length over sampled words w."""
    dtype = float if p.rounded.fits_doubles and q.rounded.fits_doubles else np.longdouble
    models = [model.rounded.astype(dtype) for model in (p, q)]
    ratios = np.zeros(chains)
    for _, (a, b), drawn in track(islice(_walk(models, _starts(models, chains), rng), length), "sampling", length):
        ratios += np.log(a[drawn, np.arange(chains)] / b[drawn, np.arange(chains)]) / length
    return float(ratios.mean()), float(ratios.std(ddof=1) / math.sqrt(chains))
