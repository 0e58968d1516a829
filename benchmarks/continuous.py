"""The speed targets for Gaussian and Poisson emissions, in CPU seconds of one core.

    python benchmarks/continuous.py [WORD ...]

Words choose the rows. The comparison with hmmlearn draws a sequence with `sample` and takes `score`
of both models on it. Its error comes from the spread between such sequences, and its time is scaled
to hmmsym's error by the square-root law.
"""

import os
import sys
import time
import warnings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from hmmlearn import hmm

import hmmsym as hs

FAIR, LEVELS = hs.iid([0.5, 0.5]), ["epsilon", "-epsilon"]


def fitted(seed, states, covariance, apart=1.0, dimension=13, mixtures=3):
    """A seeded GMMHMM. All seeds scatter about one common model, by an amount that `apart` sets."""
    common, rng = np.random.default_rng(states), np.random.default_rng([states, seed])

    def scattered(*shape):
        return common.normal(size=shape) + apart * rng.normal(size=shape)

    model = hmm.GMMHMM(states, mixtures, covariance_type=covariance)
    model.n_features, model.startprob_ = dimension, np.full(states, 1 / states)
    model.transmat_ = 0.7 * np.eye(states) + 0.3 * rng.dirichlet(np.ones(states), states)
    model.weights_ = rng.dirichlet(np.full(mixtures, 5), states)
    model.means_ = scattered(states, 1, dimension) + scattered(states, mixtures, dimension) / 2
    if covariance == "diag":
        model.covars_ = np.exp(scattered(states, mixtures, dimension) / 3)
    else:
        roots = np.eye(dimension) + scattered(states, mixtures, dimension, dimension) / 15
        model.covars_ = roots @ roots.swapaxes(2, 3)
    return model


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def number(work):
    rate, seconds = timed(work)
    return f"{seconds:.2f} s", rate.text().splitlines()[0]


def beside_hmmlearn(p, q, digits=None, sequences=40, length=1000):
    def one(seed):
        data, _ = p.sample(length, random_state=seed)
        return (p.score(data) - q.score(data)) / length

    rate, seconds = timed(lambda: hs.kl_rate(p, q, digits))
    values, theirs = timed(lambda: [one(seed) for seed in range(sequences)])
    error = np.std(values, ddof=1) / np.sqrt(sequences)
    ratio = theirs * (error / float(rate.error)) ** 2 / seconds
    other = f"hmmlearn {np.mean(values):.4f} ± {error:.4f} in {theirs:.1f} s"
    return f"{seconds:.2f} s", f"{rate.text().splitlines()[0]}; {other}; {ratio:,.0f} times less"


def all_pairs(covariance, apart):
    models = [fitted(seed, 5, covariance, apart) for seed in range(30)]
    matrix, seconds = timed(lambda: hs.distances(models, jobs=1))
    off = ~np.eye(len(models), dtype=bool)
    worst = (matrix.errors[off] / matrix.values[off]).max()
    return (
        f"{seconds:.1f} s",
        f"median {np.median(matrix.values[off]):.2f}, errors up to {worst:.2%}",
    )


def seeded(seed, states):
    rng = np.random.default_rng([seed, states])
    moves = 0.6 * np.eye(states) + 0.4 * rng.dirichlet(np.full(states, 3), states)
    means = 1.5 * np.arange(states) + rng.normal(size=states) / 3
    return hs.HMM(moves, hs.Gaussian(means, np.exp(rng.normal(size=states) / 3)))


def information(taps, decibels, digits):
    channel = hs.gaussian_channel([1, -1], taps, np.dot(taps, taps) / 10 ** (decibels / 10))
    return number(lambda: hs.information_rate(FAIR, channel, digits, bits=True))


def slowest_information(taps, digits):
    runs = {snr: information(taps, snr, digits) for snr in range(-10, 21, 2)}
    snr = max(runs, key=lambda snr: float(runs[snr][0][:-2]))
    worst = max(float(text.split()[-1]) for _, text in runs.values())
    return runs[snr][0], f"the slowest is at {snr} dB; errors up to {worst:.1e}"


def series(source, taps, order):
    channel = hs.gaussian_channel(LEVELS, taps)
    return f"{timed(lambda: hs.information_series(source, channel, order))[1]:.2f} s", "exact"


def flips(p):
    return hs.markov_chain([[f"1 - {p}", p], [p, f"1 - {p}"]])


ROWS = [
    (
        "two states, 10 digits",
        "0.5 s",
        lambda: number(lambda: hs.kl_rate(seeded(0, 2), seeded(1, 2), 10)),
    ),
    (
        "three states, 7 digits",
        "2 s",
        lambda: number(lambda: hs.kl_rate(seeded(0, 3), seeded(1, 3), 7)),
    ),
    *(
        (
            f"10 states, 13 dimensions, 3 {kind} components, {name}",
            "100 times less",
            lambda kind=kind, apart=apart: beside_hmmlearn(
                *(fitted(s, 10, kind, apart) for s in (0, 1))
            ),
        )
        for kind in ("diag", "full")
        for name, apart in (("unlike", 1.0), ("alike", 0.1))
    ),
    *(
        (
            f"30 models of 5 states, {kind}, {name}: all pairs to 1%",
            "30 s",
            lambda kind=kind, apart=apart: all_pairs(kind, apart),
        )
        for kind in ("diag", "full")
        for name, apart in (("unlike", 1.0), ("alike", 0.1))
    ),
    ("dicode, 8 digits, −10 to 20 dB", "1 s", lambda: slowest_information([1, -1], 8)),
    (
        "taps 1, 1, −1, −1, 5 digits, −10 to 20 dB",
        "10 s",
        lambda: slowest_information([1, 1, -1, -1], 5),
    ),
    ("series of two states, order 20", "5 s", lambda: series(flips("1/5"), [1], 20)),
    ("series of two states in p, order 20", "5 s", lambda: series(flips("p"), [1], 20)),
    ("series of taps 1, 1, −1, −1, order 6", "30 s", lambda: series(FAIR, [1, 1, -1, -1], 6)),
    ("series of taps a, b, c, d, order 6", "30 s", lambda: series(FAIR, [*"abcd"], 6)),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore", hs.Note)
    print("| Case | Target | Time | Result |\n|---|---|---|---|")
    for name, target, run in ROWS:
        if any(word in name for word in sys.argv[1:] or [""]):
            print("| " + " | ".join([name, target, *run()]) + " |", flush=True)
