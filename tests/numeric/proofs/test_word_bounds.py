"""Birch's bounds and the extremes of Q's predictions, on trees of every size."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example, sparse

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Weights
from hmmsym.numeric.proofs import words

ENTROPY = "0.66152671910464014361852302236759859783416502676744064794716562"
DIVERGENCE = "0.03532834568273725832233637603473070070118650574641656069733852"
KINDS = pytest.mark.parametrize("arithmetic", [words.Doubles(), words.Precise()])


def bracket(p, q, arithmetic, level):
    return words.SuffixWalk(p.process, q.process, arithmetic).within(level, 1e5, 1)[0]


@KINDS
@pytest.mark.parametrize("level", [0, 4, 9])
def test_every_tree_brackets_the_rates(arithmetic, level):
    p, q = example("p"), example("q")
    entropy, cross = (bracket(p, scorer, arithmetic, level) for scorer in (p, q))
    assert entropy.contains(arb(ENTROPY)) and cross.contains(arb(ENTROPY) + arb(DIVERGENCE))
    assert max(entropy.rad(), cross.rad()) < math.exp(-level / 2)


def test_no_suffix_is_lost_between_batches(monkeypatch):
    p = example("p")
    whole = bracket(p, p, words.Doubles(), 25)
    monkeypatch.setattr(words, "_BATCH_ENTRIES", 50)
    assert abs(bracket(p, p, words.Doubles(), 25).mid() - whole.mid()) < 1e-14


def test_a_walk_that_is_cut_short_claims_nothing():
    p = example("p").process
    assert not words.SuffixWalk(p, p, words.Doubles()).within(30, 20, 1)[0].is_finite()


@pytest.mark.parametrize("seed", range(12))
def test_doubles_agree_with_arb_on_models_with_zeros(seed):
    p = sparse(seed, 2 + seed % 3, 2)
    assert bracket(p, p, words.Doubles(), 16).overlaps(bracket(p, p, words.Precise(), 7))


@KINDS
def test_rows_that_sum_to_less_than_one_cost_more(arithmetic):
    halved = Weights(EdgeEmitting(example("q").process.G * fmpq(1, 2)))
    ball, _ = words.SuffixWalk(example("p").process, halved, arithmetic).within(7, 1e5, 1)
    assert ball.contains(arb(ENTROPY) + arb(DIVERGENCE) + arb(2).log()) and ball.rad() < 0.05


def rivals(chance):
    """It stays in its first state, which emits 0 with this chance. Its second is a fair coin."""
    return hs.HMM([[1, 0], [0, 1]], [[chance, 1 - chance], [0.5, 0.5]], [1, 0])


@KINDS
@pytest.mark.parametrize("digits", [80, 320, 400])
def test_a_state_whose_weight_underflows_is_not_forgotten(arithmetic, digits):
    scorer = rivals(Fraction(1, 10**digits)).process
    ball, _ = words.SuffixWalk(hs.iid([1, 0]).process, scorer, arithmetic).within(3, 50, 1)
    assert not ball.is_finite() or ball.contains(digits * arb(10).log())


def test_an_entry_that_rounds_to_zero_is_not_taken_for_one():
    tiny = Fraction(1, 10**400)
    scorer = hs.HMM.from_edges([[[tiny, 0], [0, 0.5]], [[1 - tiny, 0], [0, 0.5]]], [1, 0])
    assert not bracket(hs.iid([1, 0]), scorer, words.Doubles(), 3).is_finite()


@KINDS
def test_a_prediction_that_may_be_zero_gives_no_upper_bound(arithmetic):
    assert not bracket(hs.iid([1, 0]), rivals(0), arithmetic, -20).is_finite()


@pytest.mark.parametrize("digits", [160, 320, 400])
def test_an_entropy_with_tiny_entries(digits):
    tiny = Fraction(1, 10**digits)
    noisy = hs.HMM([[0.75, 0.25], [0.25, 0.75]], [[1 - tiny, tiny], [tiny, 1 - tiny]])
    ball = bracket(noisy, noisy, words.Doubles(), 40)
    assert ball.contains(arb(4).log() - arb(3).log() * 3 / 4) and ball.rad() < 1e-13


def test_a_long_chain_whose_stationary_law_is_hard_on_balls():
    moves = np.eye(130, k=1, dtype=int) * Fraction(1, 3)
    moves[:, 0] += Fraction(1, 300)
    moves += np.diag(1 - moves.sum(axis=1))
    coin = hs.HMM(moves, [[0.5, 0.5]] * 130)
    with working_precision(8):
        ball = bracket(coin, hs.iid([0.5, 0.5]), words.Doubles(), 4)
        assert ball.contains(arb(2).log()) and ball.rad() < 1e-12


# Real roundings mostly cancel. These arithmetics are coarse, and err always the same way.


class Coarse(words.Doubles):
    unit = 1e-8


class SourceDrifts(Coarse):
    def prepended(self, steps, suffixes):
        is_source = len(steps) > steps.shape[2]
        return super().prepended(steps, suffixes) * (1 + 4 * self.unit if is_source else 1)


class ScorerDrifts(Coarse):
    def prepended(self, steps, suffixes):
        longer = super().prepended(steps, suffixes)
        if len(steps) == steps.shape[2]:
            longer[:, -1] *= 1 + 2 * self.unit
        return longer


class LogarithmErrs(Coarse):
    def log(self, values):
        logs = super().log(values)
        return logs + 8 * self.unit * (1 + abs(logs))


@pytest.mark.parametrize(
    "arithmetic, p, q",
    [  # The trees are deep, as the bit is seldom seen. In the first, Q makes the cost large.
        (SourceDrifts(), hs.erasure(0.001, "29/30"), hs.erasure(0.002, "1 - 1e-80")),
        (ScorerDrifts(), hs.erasure(0.001, 0.97), hs.erasure(0.002, 0.97)),
        (LogarithmErrs(), hs.iid([0.5, 0.5]), hs.iid([0.5, 0.5])),
    ],
)
def test_each_rounding_term_covers_its_error_at_the_worst(arithmetic, p, q):
    ball = bracket(p, q, arithmetic, 25)
    assert ball.contains(bracket(p, q, words.Doubles(), 25)) and ball.rad() < 1e-4
