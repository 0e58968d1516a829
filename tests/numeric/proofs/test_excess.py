"""Each step of the bounds on an excess."""

import math

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example, word_laws

import hmmsym as hs
from hmmsym.algebra.precision import working_bits
from hmmsym.model.hmm import wrapped
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import enclosures, rates
from hmmsym.numeric.outcome import Goal
from hmmsym.numeric.proofs import certificate, excess, rounding
from hmmsym.numeric.proposals import collocation


@pytest.mark.parametrize("names", [("p", "p"), ("p", "q"), ("p-sticky", "q"), ("p3", "q3")])
def test_each_bound_by_words_holds_the_operators_value(names):
    p, q = map(example, names)
    with working_bits(100):
        rate = hs.cross_entropy_rate(p, q, 10).digits.ball
        truth = hs.excess(p, digits=8).digits.ball + (
            hs.excess(p, q, 8).digits.ball if p != q else 0
        )
        found = list(excess.by_words(p.process, q.process, rate, 2e4))
        assert all(ball.overlaps(truth) for ball in found) and found[-1].rad() < found[0].rad() / 3


@pytest.mark.parametrize("moves", [[[0, 1], [1, 0]], [[0, 0.5, 0.5], [1, 0, 0], [1, 0, 0]]])
def test_words_give_no_bound_while_a_belief_may_lack_a_state(moves):
    p, q = hs.iid([0.5, 0.5]), hs.HMM(moves, [[0.9, 0.1], [0.1, 0.9], [0.3, 0.7]][: len(moves)])
    assert not any(ball.is_finite() for ball in excess.by_words(p.process, q.process, arb(1), 1e3))


def test_words_allow_for_an_error_in_each_logarithm(monkeypatch):
    log, coin = rounding.log, hs.iid([0.3, 0.7])
    monkeypatch.setattr(rounding, "LOG_ERROR", 1e-6)
    monkeypatch.setattr(rounding, "log", lambda x: log(x) * (1 + 1e-6))
    rate = hs.entropy_rate(coin).digits.ball
    assert all(ball.contains(0) for ball in excess.by_words(coin.process, coin.process, rate, 8))


STICKY = hs.HMM([[0.95, 0.05], [0.1, 0.9]], [[0.7, 0.3], [0.2, 0.8]])


def by_operator(tolerance=1e-9):
    with working_bits(120):
        found = enclosures.excess_by_operator(STICKY.process, STICKY.process)
        found.refine(arb(tolerance), 1)
        return found.ball


def test_any_potentials_give_a_ball_that_holds_the_excess(monkeypatch):
    """A change of either one is seen only by its own certificate."""
    truth, solve = by_operator(), collocation.two_means

    def spoiled(which):
        def two_means(operator):
            (h, rate), (second, mean) = solve(operator)
            if which == "mean":
                return [(h, rate), (second, mean + 1e-4)]
            h = h + np.eye(*h.shape)[:, ::-1] * 1e-4
            solver = collocation.Collocation(operator)
            return [(h, rate), solver.poisson(solver.samples.evaluate(operator.lift(h)))]

        return two_means

    for which in ("h", "mean"):
        monkeypatch.setattr(collocation, "two_means", spoiled(which))
        assert 1e-8 < (ball := by_operator()).rad() < 1 and ball.contains(truth)


def test_the_residual_counts_at_every_step(monkeypatch):
    monkeypatch.setattr(certificate, "mean_cost", lambda _, h, rate, *__: rate + arb(0, 1e-6))
    assert by_operator().rad() > 1e-4


def test_the_time_to_forget_is_allowed_for(monkeypatch):
    """With too few steps, both the tail of the sum and the change in h still count."""
    monkeypatch.setattr(excess.Contraction, "blocks_for", lambda *_: 1)
    contraction = excess.Contraction.of(STICKY.process.G)
    assert by_operator().rad() > contraction.tail(1) + contraction.diameter / 10


def test_birkhoffs_contraction_bounds_the_distance_between_beliefs():
    G = STICKY.process.G
    contraction, product = excess.Contraction.of(G), np.identity(2, dtype=int) * fmpq(1)
    for blocks in range(1, 5):
        product = product @ G[blocks % 2]
        distance = arb(product[0, 0] * product[1, 1] / product[0, 1] / product[1, 0]).log()
        assert not distance > contraction.distance(blocks)
    assert excess.Contraction.of(hs.even_process("1/2").process.G) is None


def test_a_first_belief_outside_the_box_gives_no_bound(monkeypatch):
    prove, found = excess.by_operator, []

    def from_far_away(operator, firsts, *rest):
        far = firsts[1] * np.array([1, 10**6])
        found.append(prove(operator, (firsts[0], far), *rest))
        return prove(operator, firsts, *rest)

    monkeypatch.setattr(excess, "by_operator", from_far_away)
    assert by_operator().is_finite() and not any(ball.is_finite() for ball in found)


def test_the_bounds_for_a_unifilar_scorer_hold_the_exact_value():
    p, q = hs.even_process("1/2"), hs.even_process("1/3")
    with working_bits(100):
        for scorer in p, q:
            rate = hs.cross_entropy_rate(p, scorer, 15).digits.ball
            truth = hs.excess(p, digits=15).digits.ball
            truth += hs.excess(p, scorer, 15).digits.ball if scorer is q else 0
            found = list(excess.by_words(p.process, scorer.process, rate, 2e3))
            assert all(ball.overlaps(truth) for ball in found)


@pytest.mark.parametrize("stay", ["7/10", "4/5"])
def test_each_bound_by_resets_holds_the_value_by_words(stay):
    p = hs.HMM([["7/10", "3/10"], ["2/5", "3/5"]], [[1, 0], ["3/10", "7/10"]]).process
    q = hs.HMM([[stay, f"1-{stay}"], ["2/5", "3/5"]], [[1, 0], ["3/10", "7/10"]]).process
    with working_bits(100):
        rate = rates.certified(Quantity.cross_entropy(p, q), Goal(13))
        found = [excess.by_resets(p, q, arb(error), 1e4) for error in (1e3, 1e-3, 1e-12)]
        assert all(ball.overlaps(found[-1]) for ball in found) and found[-1].rad() < 1e-12
        if p == q:
            *_, by_words = excess.by_words(p, q, rate, 1e5)
            assert by_words.overlaps(found[-1]) and by_words.rad() < 1e-5
        else:  # the block value less n·C, which is within 1e-5 of its limit
            own, other = (word_laws(wrapped(model), 12) for model in (p, q))
            block = -sum(float(x) * math.log(y) for x, y in zip(own, other))
            assert abs(block - 12 * rate - found[-1]) < 1e-5
