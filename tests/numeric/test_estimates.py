"""Estimates for long words, large models and sticky ones, each against another method."""

import numpy as np
import pytest
from flint import fmpq
from helpers import example, holds, meet
from models import fitted

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.numeric import costs
from hmmsym.numeric.estimates import fisher

P, Q = example("p"), example("q")


def test_a_long_word_gets_twelve_digits():
    found, rate = hs.conditional_values(P, Q, 200), hs.kl_rate(P, Q, 20)
    assert max(value.error for value in found) < 1e-12
    assert holds(rate, found[-1], found[-1].error)
    assert holds(rate, hs.conditional_values(P, Q, 200, digits=12)[-1], 1e-12)
    with pytest.raises(hs.LimitError):
        hs.conditional_values(P, Q, 200, digits=20)


@pytest.mark.parametrize(
    "p, q",
    [
        (example("p-sticky").with_start([1, 0]), example("q-sticky").with_start([0, 1])),
        (example("fork"), Q),
        (example("p3"), example("q3")),
    ],
)
def test_the_start_of_a_long_run_agrees_with_counting_every_word(p, q):
    for long, counted in zip(
        hs.conditional_values(p, q, 60), hs.conditional_values(p, q, 6, digits=20)
    ):
        assert abs(long - counted) <= long.error < 1e-9


def product(models):
    """Independent processes, run side by side."""
    arrays = ([np.array(m.transition), np.array(m.emission)] for m in models)
    return hs.HMM(*(np.kron(np.kron(a, b), c) for a, b, c in zip(*arrays)))


def test_a_renyi_divergence_of_eight_states_is_the_sum_of_its_independent_parts():
    pairs = [(P, Q), (Q, P), (hs.binary_symmetric(0.2, 0.2), hs.binary_symmetric(0.3, 0.1))]
    found = hs.renyi_rate(*map(product, zip(*pairs)), 0.5)
    truth = sum(hs.renyi_rate(p, q, 0.5, 10).value for p, q in pairs)
    assert found.kind == "estimate" and found.error < 1e-4 and holds(found, truth)


def test_an_estimated_chernoff_information_keeps_its_order(monkeypatch):
    monkeypatch.setattr(costs, "MOST_CONTEXT_BYTES", 1e6)
    p, q = fitted(8, 2, stay=0.7)
    found = hs.chernoff_information(p, q, 4)
    assert found.kind == "estimate" and 0.4 < found.alpha < 0.6
    assert holds(found, hs.renyi_rate(p, q, 0.5, 5).value / 2, 1e-4)


def test_a_sampled_fisher_matrix_agrees_with_the_series():
    model, point = example("bsc"), {"p": fmpq(1, 20), "epsilon": fmpq(1, 10)}
    with working_precision(15):
        found = fisher.sampled(model.process, point, 0.2)
    truth = hs.fisher_information(model, {"p": 0.05, "epsilon": 0.1}, digits=6).values
    for ball, value in zip(found.flat, truth.flat):
        assert abs(ball.mid() - value) < 3 * ball.rad() < 0.1


def test_a_series_in_doubles_agrees_with_one_in_arb():
    moves = [["1/2 - t", "1/4 + t", "1/4"], ["1/3", "1/3", "1/3"], ["1/4", "1/4 - t", "1/2 + t"]]
    model = hs.HMM(moves, [[0.6, 0.4], ["0.5 + t", "0.5 - t"], [0.3, 0.7]])
    coarse, fine = (hs.entropy_series(model, 2, digits=digits) for digits in (7, 14))
    assert coarse.ok and fine.ok and all(map(meet, coarse, fine))
    slope = [hs.entropy_rate(model.subs(t=t), 14).value for t in (-1e-5, 1e-5)]
    assert holds(coarse[1], (slope[1] - slope[0]) / 2e-5, 1e-8)
