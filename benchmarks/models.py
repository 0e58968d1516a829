"""Seeded models for the benchmarks. No engine was tuned to them."""

from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np

import hmmsym as hs

EXAMPLES = Path(__file__).parent.parent / "hmmsym" / "examples"
HARDNESS = ("sticky", "rare bursts", "tiny entries", "large alphabet", "nearly periodic")


def load(*names, **values):
    models = [hs.load(EXAMPLES / f"{name}.toml") for name in names]
    return [model.subs(values) if values else model for model in models]


def fitted(states, symbols, count=2, stay=0.0, seed=0):
    """Random models with 17-digit entries, as a fit leaves them."""
    rng = np.random.default_rng(seed)

    def moves():
        if not stay:
            return rng.dirichlet([3] * states, states)
        away = rng.dirichlet([3] * states, states) * (1 - np.eye(states))
        return stay * np.eye(states) + (1 - stay) * away / away.sum(axis=1, keepdims=True)

    return [hs.HMM(moves(), rng.dirichlet([2] * symbols, states)) for _ in range(count)]


def noisy(states, digits=1):
    """A high-SNR pair whose entries have so many decimal places."""
    rng, unit = np.random.default_rng(states), 10**digits

    def laws():
        rows = 1 + rng.multinomial(unit - states, [1 / states] * states, states)
        return [[f"{entry}/{unit}" for entry in row] for row in rows]

    def direction():
        rates = rng.integers(1, 4, (states, states))
        return rates - np.diag(rates.sum(axis=1))

    return [hs.high_snr(laws(), direction()) for _ in range(2)]


def dense_chains(states):
    """Two transition matrices in doubles."""
    return np.random.default_rng(states).dirichlet([1] * states, (2, states))


def unifilar(states):
    """A machine on two symbols whose chances are tenths, as its matrices."""
    rng, edges = np.random.default_rng(states), np.zeros((2, states, states))
    tenths = rng.integers(1, 10, states)
    edges[0, range(states), np.roll(range(states), -1)] = tenths / 10
    edges[1, range(states), rng.integers(states, size=states)] = (10 - tenths) / 10
    return edges


def filtered(*taps):
    """Fair bits through a filter, and then one sign that its level biases by ε."""
    words = list(product((1, -1), repeat=len(taps) - 1))
    edges = np.zeros((2, len(words), len(words)), dtype=object)
    for (i, word), bit, y in product(enumerate(words), (1, -1), range(2)):
        level = (-1) ** y * np.dot(taps, (bit, *word))
        edges[y, i, words.index((bit, *word[:-1]))] = f"(1 + ({level})*epsilon)/4"
    return hs.HMM.from_edges(edges)


def sticky(states):
    """A chain that leaves each state with the chance a, and shows another with the chance e."""

    def matrix(away):
        return [
            [f"1 - {away}" if i == j else f"{away}/{states - 1}" for j in range(states)]
            for i in range(states)
        ]

    return hs.HMM(matrix("a"), matrix("e"))


def symbolic():
    return [
        hs.high_snr([[f"1-{a}", a], [b, f"1-{b}"]], [[f"-{s}", s], [t, f"-{t}"]])
        for a, b, s, t in ("abst", "cduv")
    ]


def flipped_source(order):
    """A binary Markov source of this order, through flips of probability 1/10."""
    ones = np.random.default_rng(order).integers(1, 10, 2**order)
    source = hs.markov_source(order, [[f"{10 - n}/10", f"{n}/10"] for n in ones])
    return hs.through(source, hs.binary_symmetric_channel("1/10"))


def hard_pair(seed):
    """Two models of two states, so that the truth can be certified, and hard in one way."""
    rng, hardness = np.random.default_rng(seed), HARDNESS[seed % len(HARDNESS)]
    symbols = int(rng.integers(12, 40)) if hardness == "large alphabet" else 2 + seed % 2

    def chance(least, most):
        """With two digits, between these powers of ten."""
        return Fraction(f"{10 ** rng.uniform(least, most):.1e}")

    def law():
        weights = [chance(-3 if hardness == "large alphabet" else -1.5, 0) for _ in range(symbols)]
        if hardness == "tiny entries":
            weights[rng.integers(symbols)] = chance(-40, -4)
        return [weight / sum(weights) for weight in weights]

    def model():
        a, b = chance(-1.3, -0.1), chance(-1.3, -0.1)
        if hardness == "sticky":
            a, b = chance(-3.5, -2), chance(-3.5, -2)
        if hardness == "rare bursts":
            a, b = chance(-9, -4), chance(-3, -1)
        if hardness == "nearly periodic":
            a, b = 1 - chance(-3, -1.5), 1 - chance(-3, -1.5)
        return hs.HMM([[1 - a, a], [b, 1 - b]], [law(), law()])

    p, q = model(), model()
    if hardness == "rare bursts":  # they differ only in the bursts
        q = hs.HMM(q.transition, [p.emission.tolist()[0], law()])
    return p, q
