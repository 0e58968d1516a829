"""Juang and Rabiner's estimate of a divergence, from plainly drawn words and with no controls."""

import math
from collections.abc import Sequence

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process
from hmmsym.numeric.estimates.filters import Filter, filter_for, initial_law
from hmmsym.numeric.estimates.paths import Paths
from hmmsym.numeric.estimates.sampling import ROUNDING, tiled
from hmmsym.numeric.outcome import Method, Outcome
from hmmsym.runtime.progress import track

_FOLLOWED_STEPS = 2000  # for which the law of the state is computed step by step


def _unseen_share(paths: Paths, start: Array, length: int, chains: int, moves: Array) -> float:
    """The error in the share of time spent in states that are entered under a hundred times."""
    visits, law = np.zeros(len(start)), start
    for _ in range(min(length, _FOLLOWED_STEPS)):
        visits = visits + law
        law = law @ moves
    visits += max(length - _FOLLOWED_STEPS, 0) * np.maximum(law, paths.law)
    entries = start + visits @ (moves - np.diag(moves.diagonal()))
    doubts = visits / np.sqrt(np.maximum(entries * chains, 1))
    return float(doubts[entries * chains < 100].sum() / length)


def _log_ratios(
    filters: Sequence[Filter], starts: Sequence[Array], symbols: Array
) -> tuple[Array, float]:
    """log(P(w)/Q(w))/length for each chain, and the worst cost that the first could have met."""
    length, chains = symbols.shape
    columns = np.arange(chains)
    beliefs = tiled(filters, starts, chains)
    ratios, worst = np.zeros(chains), 0.0
    for step in track(symbols.astype(np.intp), "sampling"):
        own, other = (f.predict(belief)[1] for f, belief in zip(filters, beliefs))
        ratios += (own[step, columns] - other[step, columns]) / length
        in_first_chain = np.nan_to_num(abs(own[:, 0] - other[:, 0]), nan=0, posinf=0)
        worst = max(worst, float(in_first_chain.max()))
        beliefs = [f.advance(belief, step) for f, belief in zip(filters, beliefs)]
    return ratios, worst


def juang_rabiner(p: Process, q: Process, length: int, chains: int, seed: int) -> Outcome:
    """The mean of log(P(w)/Q(w))/length over words w that are drawn plainly, from the true starts.

    The error adds the chance of what the sample is too small to hold, times the worst cost.
    """
    rng = np.random.default_rng(seed)
    paths = Paths(p)
    starts = [initial_law(model) for model in (p, q)]
    symbols = paths.plain(floats(starts[0]), length, chains, rng).symbols
    with np.errstate(all="ignore"):
        for logarithmic in (False, True):
            filters = [filter_for(model, logarithmic) for model in (p, q)]
            ratios, worst = _log_ratios(filters, starts, symbols)
            if np.isfinite(ratios).all():
                break
        extreme = max(-float(np.log(floats(m.emits)[m.can_emit].min() + 1e-320)) for m in (p, q))
    share = _unseen_share(paths, floats(starts[0]), length, chains, floats(p.M))
    steps = length * chains
    unseen = share * extreme + max(worst, min(extreme, math.log(steps))) / steps
    error = math.hypot(float(ratios.std(ddof=1)) / math.sqrt(chains), unseen, ROUNDING)
    return Outcome.estimated(arb(float(ratios.mean()), error), Method.SAMPLING)
