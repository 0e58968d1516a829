"""Variances, excesses and rates of order ∞ as numbers, against their definitions on words."""

import math
import random
from dataclasses import replace
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb
from helpers import (
    block_cross_entropy,
    example,
    holds,
    laws,
    positive,
    run_json,
    sparse,
)

import hmmsym as hs
from hmmsym.algebra.precision import working_bits
from hmmsym.numeric import likeliest

A, B = sp.symbols("a b")
CHAIN = hs.markov_chain([[1 - A, A], [B, 1 - B]])


def by_tilting(p, q):
    """The variance for chains: the second derivative of the logarithm of a Perron root."""

    def log_root(t):
        P, Q = (mpmath.matrix(m.transition.tolist()) for m in (p, q))
        tilted = [
            [P[i, j] and P[i, j] * (P[i, j] / Q[i, j]) ** t for j in range(P.cols)]
            for i in range(P.rows)
        ]
        return mpmath.log(max(map(abs, mpmath.eig(mpmath.matrix(tilted))[0])))

    with mpmath.workdps(60):
        return mpmath.diff(log_root, 0, 2, h=mpmath.mpf("1e-12"))


@pytest.mark.parametrize("seed", range(3))
def test_the_variance_of_chains_is_exact(seed):
    rng = random.Random(seed)
    p, q = hs.markov_chain(laws(rng, 3, 3, 0.2)), hs.markov_chain(laws(rng, 3, 3))
    found = hs.log_ratio_variance(p, q, 20)
    assert found.kind == "exact" and holds(found, by_tilting(p, q), 1e-20)
    assert holds(found, str(found.expr.evalf(30))) and hs.check_result(found.to_dict())


def test_a_symbolic_variance_and_a_published_one():
    coin = hs.log_likelihood_variance(hs.iid([1 - A, A]))
    assert coin.text().startswith("variance = a*(1 - a)*log((1 - a)/a)**2")
    general = hs.log_likelihood_variance(CHAIN).expr.subs(
        {A: sp.Rational(1, 5), B: sp.Rational(2, 3)}
    )
    assert (
        abs(general.evalf(20) - hs.log_likelihood_variance(CHAIN.subs(a="1/5", b="2/3")).value)
        < 1e-14
    )
    assert hs.log_likelihood_variance(example("golden-mean"), bits=True).expr == sp.Rational(2, 27)
    assert hs.log_likelihood_variance(hs.max_entropy(example("golden"))).expr == 0
    # Polyanskiy, Poor and Verdú (2011), for the Gilbert-Elliott channel.
    assert (
        2.173
        < hs.log_ratio_variance(example("fair"), example("gilbert-elliott"), 4, bits=True)
        < 2.174
    )


def partial_excess(p, q, n):
    """The block value less n times the last step, which tends to the excess."""
    with mpmath.workdps(40):
        last, before = (block_cross_entropy(p, q, k) for k in (n, n - 1))
        return last - n * (last - before)


def test_exact_excesses():
    law = B / (A + B)
    entropy = -law * sp.log(law) - (1 - law) * sp.log(1 - law)
    gap = hs.excess(CHAIN).expr - entropy + hs.entropy_rate(CHAIN).expr
    assert abs(gap.subs({A: 0.3, B: 0.45})) < 1e-14
    # Crutchfield and Feldman (2003): the even process.
    assert hs.excess(hs.even_process("1/2"), bits=True).expr.equals(
        sp.log(3) / sp.log(2) - sp.Rational(2, 3)
    )
    assert hs.excess(hs.markov_chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]])).expr == sp.log(3)
    mixture = hs.markov_chain([[1, 0], [0, 1]], start=[0.5, 0.5])
    assert hs.excess(mixture, bits=True) == 1
    assert hs.excess(CHAIN.with_start([1, 0])) == hs.excess(CHAIN)


@pytest.mark.parametrize("seed", range(3))
def test_a_certified_excess_holds_the_limit_of_short_blocks(seed):
    p, q = positive(seed, 2, 2), positive(seed + 10, 2 + seed % 2, 2)
    found = hs.excess(p, q, 10)
    assert found.kind == "certified" and found.reached
    assert holds(found, partial_excess(p, q, 10) - partial_excess(p, p, 10), 1e-8)


def test_known_excesses():
    assert holds(hs.excess(example("p"), digits=12), "0.0117654791509", 1e-13)
    assert holds(hs.excess(example("p"), example("q"), 12), "0.0019044798028", 1e-13)


@pytest.mark.parametrize(
    "p, q, cause",
    [
        (hs.iid([0.5, 0.5]), example("golden-mean"), "not finite"),
        (hs.iid([1, 0]), hs.HMM([[0, 1], [1, 0]], [[0.9, 0.1], [0.2, 0.8]]), "oscillate"),
        (hs.iid([0.5, 0.5]), hs.HMM([[0, 1], [1, 0]], [[0.9, 0.1], [0.1, 0.9]]), "may be infinite"),
    ],
)
def test_an_excess_that_has_no_value_says_so(p, q, cause):
    with pytest.raises(hs.HypothesisError, match=cause):
        hs.excess(p, q)


def best_cycle(weights):
    cycles = (c for n in range(1, len(weights) + 1) for c in product(range(len(weights)), repeat=n))
    return max(math.prod(weights[c, np.roll(c, -1)]) ** (1 / len(c)) for c in cycles)


@pytest.mark.parametrize("seed", range(4))
def test_order_infinity_of_chains_is_the_best_cycle(seed):
    rng = random.Random(seed)
    P, Q = (
        (laws(rng, 4, 4, 0.3) + np.roll(np.identity(4, dtype=int), 1, axis=1)) / 2,
        laws(rng, 4, 4),
    )
    found = hs.renyi_rate(hs.markov_chain(P), alpha=math.inf)
    cycle = list(map(int, found.cycle))
    assert found.kind == "exact" and float(found) == pytest.approx(-math.log(best_cycle(P)))
    assert math.prod(P[cycle, np.roll(cycle, -1)]) == pytest.approx(
        math.exp(-float(found) * len(cycle))
    )
    ratio = hs.renyi_rate(hs.markov_chain(P), hs.markov_chain(Q), "inf")
    assert float(ratio) == pytest.approx(math.log(best_cycle(P / Q)))


def test_a_tie_that_doubles_cannot_see_is_decided_exactly():
    for loser, winner in (0, 1), (1, 0):
        stay = {loser: "9/10", winner: "9/10 + 1e-30"}
        chain = hs.markov_chain([[stay[0], f"1 - ({stay[0]})"], [f"1 - ({stay[1]})", stay[1]]])
        assert hs.renyi_rate(chain, alpha="inf").cycle == (str(winner),)


@pytest.mark.parametrize("seed", range(4))
def test_the_min_entropy_of_hidden_models_is_bracketed(seed):
    p = sparse(seed, 3, 2, 0.25).with_start(["1/3"] * 3)
    found = hs.renyi_rate(p, alpha=math.inf)
    matrices = [np.array(m.tolist(), dtype=float) for m in p.edges.values()]
    products = [np.linalg.multi_dot(word) for word in product(matrices, repeat=6)]
    radius = max(abs(np.linalg.eigvals(m)).max() for m in products)
    assert -math.log(max(m.sum(axis=1).max() for m in products)) / 6 < found.value + found.error
    assert found.value - found.error < -math.log(radius) / 6 + 1e-12 and found.error < 1e-3


def test_any_vectors_bound_the_joint_spectral_radius():
    rng = np.random.default_rng(0)
    with working_bits(100):
        for _ in range(50):
            matrix, vectors = rng.random((3, 3)), rng.random((4, 3))
            assert likeliest.from_above(matrix[None], vectors) > math.log(
                abs(np.linalg.eigvals(matrix)).max()
            )
        third = likeliest.from_above(np.full((1, 1, 1), 1 / 3), np.ones((1, 1)))
        assert third > -arb(3).log()


def test_the_command_saves_them():
    assert run_json("rate", "@golden", "--set", "q=2/3", "--alpha", "inf")["cycle"] == ["0", "1"]
    for words in (["--alpha", "inf", "--set", "q=2/3"], ["--excess"], ["--variance", "--bits"]):
        assert hs.check_result(run_json("rate", "@golden", *words))


def test_a_renyi_information_compares_the_pair_with_independent_copies():
    source, flip = hs.iid(["1/4", "3/4"]), np.array([[0.9, 0.1], [0.1, 0.9]])
    joint = np.array([[0.25], [0.75]]) * flip
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    for alpha, truth in (
        (3, math.log((joint**3 / apart**2).sum()) / 2),
        ("inf", math.log((joint / apart).max())),
    ):
        assert float(hs.renyi_rate(source, hs.Channel(flip), alpha)) == pytest.approx(truth)
    with pytest.raises(hs.HypothesisError, match="no Rényi information"):
        hs.renyi_rate(source, hs.gaussian_channel([1, -1]), 2)


def test_a_chain_whose_states_could_merge_by_their_past_keeps_its_exact_excess():
    """For a chain of order k it is the entropy of k symbols less k times the rate."""
    rng, edges = random.Random(0), np.zeros((2, 64, 64), dtype=object)
    for state in range(64):
        chance = sp.Rational(rng.randint(1, 99), 100)
        edges[0, state, 2 * state % 64], edges[1, state, (2 * state + 1) % 64] = chance, 1 - chance
    chain = hs.HMM.from_edges(edges.tolist())
    law = np.linalg.matrix_power(edges.sum(axis=0).astype(float), 2**12)[0]
    truth = -law @ np.log(law) - 6 * float(hs.entropy_rate(chain))
    assert float(hs.excess(chain, method="exact")) == pytest.approx(truth, abs=1e-10)


def test_the_likeliest_word_can_be_longer_than_the_usual_search(monkeypatch):
    monkeypatch.setattr(likeliest, "_LONGEST", 2)
    moves = np.kron(np.roll(np.identity(3), 1, axis=1), [[0.6, 0.4], [0.3, 0.7]])
    frames = hs.HMM(moves, [[0, 0, 1]] * 2 + [[0.7, 0.3, 0], [0.2, 0.8, 0]] * 2)
    assert sorted(hs.renyi_rate(frames, alpha=math.inf).cycle) == ["1", "1", "2"]


def test_the_cycle_of_an_information_is_of_pairs():
    found = hs.renyi_rate(hs.iid([0.3, 0.7]), hs.binary_symmetric_channel(0.1), math.inf)
    assert found.cycle == ("(0,0)",)


@pytest.mark.parametrize(
    "models", [["@p"], ["@golden", "--max-entropy"], ["@p-snr", "@q-snr", "--set", "epsilon=0"]]
)
def test_the_order_infinity_is_verified_and_saved_so(models):
    saved = run_json("rate", *models, "--alpha", "inf", "--bits", "--verify")
    assert saved["verification"]["passed"] and hs.check_result(saved)


def test_verification_fails_another_cycle_or_another_value():
    found, other = (hs.renyi_rate(hs.iid([x, 1 - x]), alpha=math.inf) for x in (0.25, 0.125))
    assert hs.verify(found) and not hs.verify(replace(found, cycle=("0",)))
    assert not hs.verify(replace(other, question=found.question))
    assert not hs.verify(replace(found, question=other.question))


@pytest.mark.parametrize("rival", [(0.25, 0.6), (0.6, 0.25)])
def test_the_variance_of_machines_that_never_synchronise_is_that_of_the_best_path(rival):
    """The machine flips its state at each 1. In either order, Q's best path follows P's."""

    def parity(a, b):
        return hs.HMM.from_edges([[[1 - a, 0], [0, 1 - b]], [[0, a], [b, 0]]])

    states = (hs.markov_chain([[1 - a, a], [b, 1 - b]]) for a, b in [(0.125, 0.5), (0.25, 0.6)])
    found = hs.log_ratio_variance(parity(0.125, 0.5), parity(*rival))
    assert found.kind == "exact" and found == hs.log_ratio_variance(*states)
