"""Markov chains, unifilar machines and other models with few beliefs, against linear algebra."""

import math
import random
from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import fmpq
from helpers import block_cross_entropy, example, holds, laws

import hmmsym as hs
from hmmsym.algebra import sparse
from hmmsym.numeric import costs, finite_chains


def dense(states, seed):
    return np.random.default_rng(seed).dirichlet([1] * states, states)


def machine(states, seed, step=lambda rng, i, states: rng.randrange(states)):
    """A random unifilar machine on two symbols, with its table of next states and its chances."""
    rng = random.Random(seed)
    chances = laws(rng, states, 2)
    following = [[(i + 1) % states, step(rng, i, states)] for i in range(states)]
    edges = np.zeros((2, states, states), dtype=object)
    for i, y in np.ndindex(states, 2):
        edges[y, i, following[i][y]] = chances[i, y]
    return hs.HMM.from_edges(edges), np.array(following), chances.astype(float)


def long_run(matrix, start):
    return start @ np.linalg.matrix_power((matrix + np.identity(len(matrix))) / 2, 1 << 14)


def test_dense_chains_get_certified_digits_and_an_exact_form_on_request():
    M, N = dense(40, 0), dense(40, 1)
    p, q, law = hs.markov_chain(M), hs.markov_chain(N), long_run(M, M[0])
    for rate, cost in ((hs.entropy_rate(p), -np.log(M)), (hs.kl_rate(p, q), np.log(M / N))):
        assert rate.kind == "certified" and rate.error < 1e-15
        assert float(rate) == pytest.approx(law @ (M * cost).sum(axis=1), abs=1e-11)
    small = hs.markov_chain(dense(16, 2))
    exact, certified = (hs.entropy_rate(small, 60, method=m) for m in ("exact", None))
    assert (exact.kind, certified.kind) == ("exact", "certified") and certified.reached
    assert holds(certified, exact.value, 1e-60)


@pytest.mark.parametrize("link", ["1e-12", "1e-40", "1e-400"])
def test_a_chain_that_hardly_ever_changes_its_half(link):
    halves = [sp.Matrix(laws(random.Random(seed), 12, 12).tolist()) for seed in (0, 1)]
    link, swap = sp.Rational(link), sp.Matrix(24, 24, lambda i, j: int(abs(i - j) == 12))
    model = hs.markov_chain(sp.diag(*halves) * (1 - link) + swap * link)
    rate = hs.entropy_rate(model)
    assert rate.kind == "certified" and rate.error < 1e-15
    assert holds(rate, hs.entropy_rate(model, 30, method="exact").value, 1e-30)


def test_the_ball_holds_however_poor_the_solver_is(monkeypatch):
    model = hs.markov_chain(dense(16, 3))
    exact = hs.entropy_rate(model, 30, method="exact").value
    monkeypatch.setattr(costs, "MOST_DENSE_STATES", 0)
    assert holds(hs.entropy_rate(model), exact, 1e-30)
    monkeypatch.setattr(finite_chains.CostedChain, "_by_sweeps", lambda *_: np.cos)
    with pytest.warns(hs.Note):
        assert holds(hs.entropy_rate(model, 10), exact)


def test_a_deck_of_four_cards():
    hands = [hand for size in range(4) for hand in combinations(range(4), size)]
    edges = np.zeros((4, 15, 15), dtype=object)
    for i, hand in enumerate(hands):
        for card in set(range(4)) - set(hand):
            after = tuple(sorted((*hand, card)))
            edges[card, i, hands.index(after) if after in hands else 0] = f"1/{4 - len(hand)}"
    rate = hs.entropy_rate(hs.HMM.from_edges(edges))
    assert sp.expand_log(rate.expr - sp.log(24) / 4, factor=True, force=True).simplify() == 0


@pytest.mark.parametrize("states", [9, 127])
def test_the_entropy_of_a_unifilar_machine_is_exact(states):
    model, _, chances = machine(states, states)
    law = long_run(model.process.M.astype(float), np.ones(states) / states)
    rate = hs.entropy_rate(model)
    assert rate.kind == "exact"
    assert float(rate) == pytest.approx(-law @ (chances * np.log(chances)).sum(axis=1), abs=1e-11)


@pytest.mark.parametrize(
    "step", [lambda rng, i, n: rng.randrange(n), lambda rng, i, n: (i + 3) % n]
)
def test_two_machines_from_sure_starts_whether_or_not_they_synchronise(step):
    (p, after_p, chances), (q, after_q, scores) = machine(14, 1, step), machine(14, 2, step)
    pairs, cost = np.zeros((14, 14, 14, 14)), -chances @ np.log(scores).T
    for i, j, y in np.ndindex(14, 14, 2):
        pairs[i, j, after_p[i, y], after_q[j, y]] += chances[i, y]
    sure = np.identity(14, dtype=int)
    law = long_run(pairs.reshape(196, 196), np.outer(sure[0], sure[5]).ravel())
    rate = hs.cross_entropy_rate(p.with_start(sure[0]), q.with_start(sure[5]))
    assert rate.kind != "estimate" and float(rate) == pytest.approx(law @ cost.ravel(), abs=1e-11)


def test_endless_transient_beliefs_before_few_recurrent_ones():
    """A 2 reveals the state. Until the first one, the belief takes a new value at each symbol."""
    edges = [
        [["1/4", "1/8", 0], ["1/8", "1/8", 0], [0, 0, "1/3"]],
        [["1/8", "1/4", 0], ["1/4", "1/8", 0], [0, 0, "1/3"]],
        [[0, 0, "1/4"], [0, 0, "3/8"], [0, 0, "1/3"]],
    ]
    q = hs.HMM.from_edges(edges, ["1/2", "1/2", 0])
    assert hs.cross_entropy_rate(example("p3"), q).expr == sp.log(3)


@pytest.mark.parametrize("seed", range(6))
def test_beliefs_that_are_few_but_not_sure(seed):
    """Each symbol resets Q's belief to a law of its own, so D_2 is the rate."""
    rng = random.Random(seed)
    emits, resets = laws(rng, 3, 2, 0.1), laws(rng, 2, 3, 0.2)
    emits[:, :] = (emits + laws(rng, 3, 2)) / 2
    q = hs.HMM.from_edges([np.outer(emits[:, y], resets[y]) for y in range(2)])
    p = machine(5, seed)[0]
    rate = hs.cross_entropy_rate(p, q)
    with mpmath.workdps(30):
        truth = block_cross_entropy(p, q, 3) - block_cross_entropy(p, q, 2)
    assert rate.kind == "exact" and holds(rate, truth, 1e-20)


def test_a_block_that_fills_in_is_solved_like_one_that_does_not():
    rng = random.Random(0)
    rows = [{j: fmpq(rng.randint(-9, 9), 7) for j in range(30)} for _ in range(30)]
    solution = sparse.solver(rows)([fmpq(i) for i in range(30)])
    assert [sum(row[j] * solution[j] for j in row) for row in rows] == list(range(30))


def test_a_long_cycle_whose_moves_doubles_cannot_see():
    size = 120
    leaving = [Fraction(i + 1, size + 1) / 10 ** (15 * (i % 2)) for i in range(size)]
    rows = [[0] * size for _ in leaving]
    for i, a in enumerate(leaving):
        rows[i][i], rows[i][(i + 1) % size] = 1 - a, a
    stays = [(-a * math.log(a) - (1 - a) * math.log1p(-a)) / a for a in map(float, leaving)]
    truth = sum(stays) / float(sum(1 / a for a in leaving))
    found = hs.entropy_rate(hs.markov_chain(rows), digits=25)
    assert float(found) == pytest.approx(truth, rel=1e-9, abs=0)
