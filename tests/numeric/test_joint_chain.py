"""Markov chains and unifilar machines are never sampled. Each is held against a dense formula."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from helpers import example, holds, laws

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.numeric import costs, joint_chain
from hmmsym.numeric.estimates import fisher


def chain(states, seed):
    moves = laws(random.Random(seed), states, states)
    return hs.markov_chain(moves), moves.astype(float)


def machine(states, seed, table=None):
    """A binary unifilar machine, with its next states and its chances at [state, symbol]."""
    rng = random.Random(seed)
    table = table or [((x + 1) % states, rng.randrange(states)) for x in range(states)]
    chances, edges = laws(rng, states, 2), np.zeros((2, states, states), dtype=object)
    for (x, y), target in np.ndenumerate(table):
        edges[y, x, target] = chances[x, y]
    return hs.HMM.from_edges(edges), table, chances.astype(float)


def log_root(matrix):
    return math.log(np.linalg.eigvals(matrix).real.max())


def curvature(log_growth, step=1e-3):
    return (log_growth(step) + log_growth(-step)) / step**2


def test_every_quantity_of_two_dense_chains():
    (p, a), (q, b) = chain(70, 1), chain(70, 2)
    for alpha in (0.5, 2.5):
        found = hs.renyi_rate(p, q, alpha)
        truth = log_root(a**alpha * b ** (1 - alpha)) / (alpha - 1)
        assert found.kind == "certified" and found.error < 1e-14 and holds(found, truth, 1e-13)
    assert holds(hs.moment_growth(p, q, -0.5), math.exp(log_root(a / b**0.5)), 1e-12)
    variance = hs.log_ratio_variance(p, q)
    truth = curvature(lambda t: log_root(a * (a / b) ** t))
    assert variance.error < 1e-14 and holds(variance, truth, 1e-6)


def test_long_words_of_dense_chains_from_any_start():
    (p, a), (q, b) = chain(40, 1), chain(40, 2)
    first, costs = np.identity(40)[0], (a * np.log(a / b)).sum(axis=1)
    found = hs.conditional_values(p.with_start(first), q, 30)
    for n, value in enumerate(found[1:]):
        truth = first @ np.linalg.matrix_power(a, n) @ costs
        assert abs(value - truth) <= value.error + 1e-15 < 1e-11
    precise = hs.conditional_values(p.with_start(first), q, 4, digits=20)
    assert all(abs(a - b) <= a.error for a, b in zip(found, precise))


@pytest.mark.parametrize("rows", [600, 10])
def test_two_machines_whose_transient_beliefs_are_too_many_to_list(monkeypatch, rows):
    monkeypatch.setattr(costs, "MOST_PERRON_ROWS", rows)
    p, table, a = machine(30, 1)
    q, _, b = machine(30, 2, table)

    def on_edges(weights):
        matrix = np.zeros((30, 30))
        np.add.at(matrix, (np.arange(30)[:, None], np.array(table)), weights)
        return matrix

    entropy = hs.renyi_rate(p, alpha=0.5)
    assert entropy.error < 1e-13 and holds(entropy, 2 * log_root(on_edges(a**0.5)), 1e-13)
    divergence = hs.renyi_rate(p, q, 0.5)
    assert divergence.kind == "certified" and divergence.error < 1e-13
    assert holds(divergence, -2 * log_root(on_edges((a * b) ** 0.5)), 1e-13)
    truth = curvature(lambda t: log_root(on_edges(a * (a / b) ** t)))
    assert holds(variance := hs.log_ratio_variance(p, q), truth, 1e-5) and variance.error < 1e-14


def test_a_sparse_root_is_enclosed_before_its_vector_has_settled(monkeypatch):
    p, _, _ = machine(12, 1)
    truth = hs.renyi_rate(p, alpha=0.5, digits=20)
    monkeypatch.setattr(costs, "MOST_PERRON_ROWS", 10)
    monkeypatch.setattr(costs, "CHAIN_SWEEP_ENTRIES", 200)
    found = hs.renyi_rate(p, alpha=0.5)
    assert holds(found, truth.value) and found.error > 1e-6


@pytest.mark.parametrize("start, best", [([1, 0, 0], 0.5), ([0, 1, 0], 0.8), ([0.5, 0.5, 0], 0.5)])
def test_the_classes_that_the_start_reaches_set_the_growth(start, best):
    zero, one = [[0.5, 0, 0], [0, 0, 0.1], [0, 0, 0.8]], [[0.5, 0, 0], [0, 0, 0.9], [0, 0, 0.2]]
    found = hs.renyi_rate(hs.HMM.from_edges([zero, one], start), alpha=0.5)
    assert holds(found, 2 * math.log(math.sqrt(best) + math.sqrt(1 - best)), 1e-15)


@pytest.mark.parametrize("alpha, best", [(0.5, 0.5), (2.5, 0.8)])
def test_either_class_can_be_the_one_that_grows_fastest(alpha, best):
    model = hs.HMM.from_edges([[[0.5, 0], [0, 0.8]], [[0.5, 0], [0, 0.2]]], [0.5, 0.5])
    truth = math.log(best**alpha + (1 - best) ** alpha) / (1 - alpha)
    assert holds(hs.renyi_rate(model, alpha=alpha), truth, 1e-15)


def test_a_state_behind_a_symbol_that_q_lacks_is_no_start():
    zero, two = [[0.25, 0], [0, 1]], [[0, 0.75], [0, 0]]
    p = hs.HMM.from_edges([zero, two], [1, 0])
    assert holds(hs.renyi_rate(p, hs.iid([1, 0]), 0.5), math.log(4), 1e-15)


def test_a_class_holds_only_its_own_moves_and_is_closed_only_if_q_follows_them_all():
    """Q's first state leads to the second, and its third lacks the symbol 1."""
    zero, one = [[0.5, 0, 0], [0, 0.5, 0], [0, 0, 1]], [[0, 0.5, 0], [0, 0.5, 0], [0, 0, 0]]
    models = hs.HMM.from_edges([[[0.5]], [[0.5]]]), hs.HMM.from_edges([zero, one], [0.5, 0, 0.5])
    joint = joint_chain.of(tuple(model.process for model in models), (True, True))
    assert sorted(map(len, joint.classes(closed=False))) == [1, 1, 2]
    assert list(map(len, joint.classes(closed=True))) == [2]


def test_the_paths_of_a_hidden_model_do_not_stand_in_for_its_beliefs():
    assert holds(hs.renyi_rate(example("p"), example("q"), 0.5, 10), "0.01627120048", 1e-11)


def test_a_chain_with_moves_too_rare_for_doubles_to_add():
    a, b = Fraction(1, 10**30), Fraction(3, 10**30)
    p, q = hs.markov_chain([[1 - a, a], [b, 1 - b]]), hs.iid([0.25, 0.75])
    truth = math.log(3) ** 2 * 3 / 16 * 2 / float(a + b)
    found = hs.log_likelihood_variance(p, q)
    assert float(found) == pytest.approx(truth, rel=1e-14) and found.error < 1e-12 * truth


def test_a_negative_power_follows_the_beliefs_and_not_the_worst_path():
    q = hs.HMM.from_edges([[[0.5, 0], [0, 0.25]], [[0.5, 0], [0, 0.75]]], [0.5, 0.5])
    zeros = hs.iid([1, 0])  # Q gives 0^n about 2^−n, though one of its paths gives it 4^−n
    assert holds(hs.moment_growth(zeros, q, -0.5), math.sqrt(2), 1e-15)


def test_paths_that_never_merge_do_not_give_the_variance_of_one_path():
    q = hs.HMM.from_edges([[[0.2, 0], [0, 0.7]], [[0, 0.8], [0.3, 0]]])
    with pytest.raises(hs.HypothesisError):
        hs.log_likelihood_variance(hs.iid([0.5, 0.5]), q)


def test_the_fisher_information_of_a_machine_that_is_never_sure_of_its_state():
    edges = [[["1 - a", 0], [0, "3/10"]], [[0, "a"], ["7/10", 0]]]
    model = hs.HMM.from_edges(edges)
    found = hs.fisher_information(model, {"a": Fraction(1, 5)})
    assert found.values[0, 0] == pytest.approx(7 / 9 / 0.16, abs=1e-14)
    near = hs.kl_rate(model.subs(a="0.2"), model.subs(a="0.2000001"), 25)
    assert float(near) * 2e14 == pytest.approx(found.values[0, 0], rel=1e-5)


def test_two_states_that_are_alike_at_the_point_are_not_told_apart():
    model = hs.HMM.from_edges([[["1 - a", 0], [0, "3/10"]], [[0, "a"], ["7/10", 0]]])
    with working_precision(15):
        assert fisher._of_unifilar(model.process, {"a": fmpq(7, 10)}) is None


def test_the_variance_of_a_hidden_model_with_few_beliefs_keeps_its_digits():
    found = hs.log_likelihood_variance(example("golden-mean"), digits=40, bits=True)
    assert found.reached and holds(found, "0." + "074" * 15, 1e-44)
