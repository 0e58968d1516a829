"""Unifilar machines whose transient beliefs are many: brackets for D_N, and Rényi divergences."""

import math
import random

import numpy as np
import pytest
from flint import arb
from helpers import laws

import hmmsym as hs
from hmmsym.model.quantity import Term
from hmmsym.numeric import joint_chain, rival_paths
from hmmsym.numeric.estimates.conditional import Scoring


def machine(states, moves, chances, zeros=0.0, start=None):
    """Symbol 0 goes round a cycle, and symbol 1 at random. Two seeds fix these and the chances."""
    rng, edges = random.Random(moves), np.zeros((2, states, states), dtype=object)
    for i, (stay, jump) in enumerate(laws(random.Random(chances), states, 2)):
        stay, jump = (1, 0) if rng.random() < zeros else (stay, jump)
        edges[0, i, (i + 1) % states], edges[1, i, rng.randrange(states)] = stay, jump
    return hs.HMM.from_edges(edges, start)


@pytest.mark.parametrize("in_balls", [True, False])
@pytest.mark.parametrize(
    "p, q",
    [
        (machine(3, 1, 1),) * 2,
        (machine(4, 3, 1, zeros=0.5),) * 2,
        (machine(3, 1, 1), machine(3, 1, 2, start=[0.98, 0.01, 0.01])),
        (machine(4, 3, 1, zeros=0.5), machine(4, 3, 3, zeros=0.5)),
        (machine(3, 1, 1, start=[0.5, 0.5, 0]), machine(2, 0, 4)),
        (hs.binary_symmetric(0.2, 0.1), machine(3, 1, 2)),
    ],
)
def test_brackets_hold_the_sum_over_all_words_and_narrow(p, q, in_balls, monkeypatch):
    monkeypatch.setattr(rival_paths, "_MOST_BALL_PRODUCTS", 1e6 * in_balls)
    found = rival_paths.brackets(p.process, q.process, 150)
    counted = Scoring([Term(1, p.process, q.process)], precise=True).counted(9)
    assert all(ball.overlaps(true.ball) for ball, true in zip(found, counted))
    assert found[-1].rad() < 1e-2
    assert found[-1].overlaps(arb(float(hs.cross_entropy_rate(p, q)), 1e-6))


def test_a_rival_that_lacks_a_symbol_can_raise_its_cost_past_every_states_own():
    p = hs.HMM.from_edges([[[0.5, 0], [0, 1]], [[0.5, 0], [0, 0]]], [1, 0]).process
    q = hs.HMM.from_edges([[[0.5, 0], [0, 1]], [[0.5, 0], [0, 0]]], [0.01, 0.99]).process
    (first,) = rival_paths.brackets(p, q, 1)
    assert first.contains(-(math.log(0.995) + math.log(0.005)) / 2)


def test_a_path_that_the_scorer_cannot_start_on_is_no_reference():
    p, q = (machine(3, 1, 1, start=start).process for start in ([1, 0, 0], [0, 0.5, 0.5]))
    assert len(rival_paths._reference(p, q).states) == 9


def test_the_bound_on_the_rivals_is_their_mean_over_all_words():
    model, n = machine(3, 1, 1).process, 5
    G, start, total = model.G.astype(float), model.initial.astype(float), 0.0
    for word in np.ndindex((2,) * n):
        paths = start[:, None] * np.linalg.multi_dot(G[list(word)])
        roots, ends = np.sqrt(paths.sum(axis=1)), paths.argmax(axis=1)
        total += roots @ (ends[:, None] != ends) @ roots
    chain = rival_paths._reference(model, model)
    assert rival_paths._rival_sums(chain, start, model, start, 0.5, n + 1)[-1] == pytest.approx(
        2 * total
    )


def test_a_large_machine_is_not_sampled_on_request():
    model = machine(40, 0, 0)
    values, rate = hs.conditional_values(model, n=500, bracket=True), float(hs.entropy_rate(model))
    assert not any(value.sampled for value in values)
    assert abs(values[-1] - rate) <= values[-1].error + 1e-15 < 1e-8
    assert values[20] + values[20].error <= values[5] + 1e-8
    with pytest.raises(hs.HypothesisError, match="unifilar"):
        hs.conditional_values(hs.binary_symmetric(0.2, 0.1), n=3, bracket=True)


def growth_over_words(p, q, n=120):
    """The growth of Σ P²/Q in the last 12 symbols. Words with nearly one belief are summed."""
    matrices = [model.process.G.astype(float) for model in (p, q)]
    beliefs = [model.process.initial.astype(float)[None] for model in (p, q)]
    weights, sums = np.ones(1), []
    for _ in range(n):
        beliefs = [np.vstack(belief @ G) for belief, G in zip(beliefs, matrices)]
        own, other = (belief.sum(axis=1) for belief in beliefs)
        beliefs = [belief / belief.sum(axis=1, keepdims=True) for belief in beliefs]
        keys = np.log(np.hstack(beliefs) + 1e-9).round(1)
        _, firsts, same = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        weights = np.bincount(same.ravel(), np.tile(weights, 2) * own**2 / other)
        beliefs = [belief[firsts] for belief in beliefs]
        sums.append(weights.sum())
    return math.log(sums[-1] / sums[-13]) / 12


@pytest.mark.parametrize("moves", [1, 5])
def test_the_renyi_divergence_of_order_two_against_all_words(moves):
    p, q = machine(3, 1, 1), machine(3, moves, 2)
    found = hs.renyi_rate(p, q, alpha=2)
    assert found.error < 1e-13 and float(found) == pytest.approx(growth_over_words(p, q), abs=1e-4)


def test_it_is_a_perron_root_for_large_machines():
    found = hs.renyi_rate(machine(40, 0, 0), machine(37, 1, 1), alpha=2)
    assert found.kind == "certified" and found.error < 1e-13


def test_one_class_of_pairs_does_not_serve_where_transient_beliefs_can_count():
    """Out of phase, Q scores the long runs of 0s badly, and only a 1 brings it back."""
    edges = [[[0, 0.99], [0.5, 0]], [[0.01, 0], [0.5, 0]]]
    steady, out_of_phase = hs.HMM.from_edges(edges), hs.HMM.from_edges(edges, [0, 1])
    in_phase = hs.HMM.from_edges(edges, [1, 0])
    assert float(hs.renyi_rate(in_phase, steady, alpha=2)) == pytest.approx(0, abs=1e-13)
    assert joint_chain.after_merging(steady.process, out_of_phase.process) is None

    passing = hs.HMM.from_edges([[[0.99, 0], [0, 0.5]], [[0, 0.01], [0, 0.5]]], [1, 0])
    assert joint_chain.after_merging(passing.process, steady.process) is None
    never_merges = hs.HMM.from_edges([[[0, 0.9], [0.5, 0]], [[0.1, 0], [0, 0.5]]])
    assert not joint_chain.synchronises(steady.process, never_merges.process)
