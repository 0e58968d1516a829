"""Unifilar machines whose transient beliefs are many: brackets for D_N, and Rényi divergences."""

import random

import numpy as np
import pytest
from flint import arb
from helpers import laws

import hmmsym as hs
from hmmsym.model.quantity import Term
from hmmsym.numeric import rival_paths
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
