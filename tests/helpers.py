"""Example models, seeded random ones, and a D_N that shares nothing with the package."""

import json
import random
from fractions import Fraction
from itertools import product
from pathlib import Path

import mpmath
import numpy as np
import sympy as sp
from click.testing import CliRunner

import hmmsym as hs
from hmmsym.cli import main

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "hmmsym" / "examples"
eps = sp.Symbol("epsilon")


def example(name):
    return hs.load(EXAMPLES / f"{name}.toml")


def run(*arguments):
    """The command line. An argument such as `@p` is an example's path."""
    words = [
        str(EXAMPLES / f"{a[1:]}.toml") if str(a).startswith("@") else str(a) for a in arguments
    ]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def run_json(*arguments, code=0):
    outcome = run(*arguments, "--format", "json")
    assert outcome.exit_code == code, outcome.stderr
    return json.loads(outcome.stdout)


def laws(rng, rows, columns, zeros=0.0):
    matrix = []
    while len(matrix) < rows:
        weights = [rng.randint(1, 9) * (rng.random() >= zeros) for _ in range(columns)]
        if any(weights):
            matrix.append([Fraction(w, sum(weights)) for w in weights])
    return np.array(matrix)


def positive(seed, states, symbols):
    rng = random.Random(seed)
    return hs.HMM(laws(rng, states, states), laws(rng, states, symbols))


def sparse(seed, states, symbols, zeros=0.4):
    """Zeros anywhere, a given start, and either kind of emission."""
    rng = random.Random(seed)
    start = laws(rng, 1, states, zeros)[0]
    if seed % 2:
        return hs.HMM(
            laws(rng, states, states, zeros), laws(rng, states, symbols, zeros / 2), start
        )
    edges = laws(rng, states, states * symbols, zeros + 0.1).reshape(states, symbols, states)
    return hs.HMM.from_edges(edges.swapaxes(0, 1), start)


def family(kind, seed, symbols=2):
    """A model in epsilon whose symbol matrices have rank one at 0."""
    rng = random.Random(seed)

    def matrix(rows, columns):
        return sp.Matrix(laws(rng, rows, columns).tolist())

    def mix(a, b, weight=eps):
        return a + (b - a) * weight

    s, identity = symbols, sp.eye(symbols)
    if kind == "high-snr":
        return hs.HMM(matrix(s, s), mix(identity, matrix(s, s)))
    if kind == "memoryless":
        n = rng.choice([2, 3])
        return hs.HMM(mix(sp.ones(n, 1) * matrix(1, n), matrix(n, n)), matrix(n, s))
    if kind == "nonlinear":
        return hs.HMM(
            mix(matrix(s, s), matrix(s, s), eps**2),
            mix(identity, matrix(s, s), eps / (2 + 3 * eps)),
        )
    if kind == "memoryless-moving":
        return hs.HMM(
            mix(sp.ones(2, 1) * matrix(1, 2), matrix(2, 2)), mix(matrix(2, s), matrix(2, s))
        )
    if kind == "edges":
        emits, far = matrix(2, s), matrix(2, 2 * s)
        return hs.HMM.from_edges(
            [mix(emits[:, y] * matrix(1, 2), far[:, 2 * y : 2 * y + 2]) for y in range(s)]
        )
    if kind == "markov":
        return hs.markov_chain(matrix(s, s))
    assert kind == "iid"
    return hs.iid(list(matrix(1, s)))


def forward(model):
    """The start and the symbol matrices, in mpmath."""
    return mpmath.matrix(model.start.tolist()), [
        mpmath.matrix(m.tolist()) for m in model.edges.values()
    ]


def word_laws(model, n):
    start, matrices = forward(model)
    vectors = [start]
    for _ in range(n):
        vectors = [v * m for v, m in product(vectors, matrices)]
    return [mpmath.fsum(v) for v in vectors]


def block_cross_entropy(p, q, n):
    return -mpmath.fsum(a * mpmath.log(b) for a, b in zip(word_laws(p, n), word_laws(q, n)) if a)


def holds(rate, truth, slack=0):
    with mpmath.workdps(1200):
        return abs(rate.value - mpmath.mpf(truth)) <= rate.error + mpmath.mpf(slack)


def meet(a, b, deviations=1):
    with mpmath.workdps(200):
        return abs(a.value - b.value) <= deviations * (a.error + b.error)
