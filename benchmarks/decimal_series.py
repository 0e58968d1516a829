"""Calibrate the errors of series whose coefficients are infinite sums.

    python benchmarks/decimal_series.py [COUNT [FIRST_SEED]]

Each seeded model has 2 to 8 states and zeros, and is expanded to an order from 0 to 3. The truth is
coefficient k of D_N at the greatest N within reach, from all words in doubles. It is used where its
last changes are under a third of the error that it judges. A miss is counted in printed errors.
"""

import random
import sys
import warnings
from collections import Counter, defaultdict

import numpy as np
import sympy as sp

import hmmsym as hs

EPSILON = sp.Symbol("epsilon")


def family(rng, states):
    """A sparse chain. Each state emits 0 or 1 but for flips, or now and then tosses a coin."""
    moves = sp.zeros(states)
    for i in range(states):
        for j in {(i + 1) % states, *rng.sample(range(states), rng.choice([1, 1, 2]))}:
            moves[i, j] = rng.randint(1, 9)
        moves[i, :] /= sum(moves[i, :])
    ones = []
    for i in range(states):
        flips = EPSILON * rng.choice([1, 1, 2, 5])
        coin = sp.Rational(rng.randint(1, 9), 10) + flips
        ones.append(coin if i > 1 and rng.random() < 0.1 else rng.choice([flips, 1 - flips]))
    return hs.HMM(moves, [[1 - one, one] for one in ones])


def extended(vectors, model):
    """Forward vectors at [word, power, state], after each symbol. The entries are linear in ε."""
    edges = list(model.edges.values())
    plain, slope = (
        np.array([m.diff(EPSILON, r).subs(EPSILON, 0) for m in edges], float) for r in (0, 1)
    )
    after = np.pad(vectors[None] @ plain[:, None], [(0, 0), (0, 0), (0, 1), (0, 0)])
    after[:, :, 1:] += vectors[None] @ slope[:, None]
    return after.reshape(-1, *after.shape[2:])


def block_cost(weights, scores, order):
    """The coefficients a_k of −Σ P(w)·log Q(w), from the series of each word's P and Q."""
    lowest = (scores != 0).argmax(axis=1)[:, None]
    padded = np.pad(scores, [(0, 0), (0, order + 1)])
    q = np.take_along_axis(padded, lowest + np.arange(order + 1), axis=1).T
    logs = [np.log(q[0])]
    for k in range(1, order + 1):
        logs.append((q[k] - sum(j * logs[j] * q[k - j] for j in range(1, k)) / k) / q[0])
    return np.array(
        [-sum(weights[:, k - j] @ logs[j] for j in range(k + 1)) for k in range(order + 1)]
    )


def truths(p, q, order):
    """Each a_k with its doubt, which is four times the range of its values on the last lengths."""
    vectors, blocks = [np.zeros((1, order + 1, model.states)) for model in (p, q)], []
    for start, model in zip(vectors, (p, q)):
        start[0, 0] = np.array(model.start, float).ravel()
    while len(vectors[0]) < 100_000 and len(blocks) < 60:
        ours, theirs = (extended(v, model) for v, model in zip(vectors, (p, q)))
        possible = ours[:, : order + 1].any(axis=(1, 2))
        vectors = ours[possible, : order + 1], theirs[possible, : order + 1 if p is q else None]
        blocks.append(block_cost(*(v.sum(axis=2) for v in vectors), order))
    values = np.diff(blocks, axis=0)
    return zip(values[-1], 4 * np.ptp(values[-max(4, len(values) // 3) :], axis=0) + 1e-11)


def trial(seed):
    """The states, and (order, miss) for each coefficient that was judged; or why there are none."""
    rng = random.Random(seed)
    states, order = rng.randint(2, 8), rng.choice([0, 1, 1, 2, 2, 3])
    p = family(rng, states)
    q = family(rng, rng.randint(2, 3)) if seed % 4 == 0 else p
    try:
        series = hs.cross_entropy_series(
            p, q, order, digits=rng.choice([2, 3, 4]) if order < 3 else 2
        )
    except hs.HmmsymError as error:
        reasons = {"grow about as fast": "diverges", "forget": "does not forget"}
        return next((name for words, name in reasons.items() if words in str(error)), "too slow")
    parts = [c if isinstance(c, hs.Rate) else c.constant for c in series]
    if parts[0].kind != "estimate":
        return "exact"
    return states, [
        (k, abs(float(part) - truth) / float(part.error))
        for k, (part, (truth, doubt)) in enumerate(zip(parts, truths(p, q, order)))
        if doubt < part.error / 3
    ]


def main(count=300, first=0):
    warnings.simplefilter("ignore", hs.Note)
    others, misses, sizes = Counter(), defaultdict(list), Counter()
    for seed in range(int(first), int(first) + int(count)):
        if isinstance(found := trial(seed), str):
            others[found] += 1
            continue
        sizes[found[0]] += 1
        for k, miss in found[1]:
            misses[k].append(miss)
            if miss > 1:
                print(f"seed {seed}, order {k}: {float(miss):.2f} errors", flush=True)
    print(f"Not estimated: {dict(others)}. Estimated, by states: {dict(sorted(sizes.items()))}")
    print(
        "| Coefficient | Judged | Within 1 error | Within 3 | Worst miss |\n|---|---|---|---|---|"
    )
    for k, found in sorted(misses.items()):
        shares = (f"{sum(miss <= n for miss in found) / len(found):.1%}" for n in (1, 3))
        print(f"| {k} | {len(found)} | {' | '.join(shares)} | {float(max(found)):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
