"""Each step of the bound on a rate's change, on models for which that step is needed."""

import itertools
import math

import numpy as np
import pytest
from flint import arb, fmpq

import hmmsym as hs
from hmmsym.answers import real_entries
from hmmsym.model import perturbation, strands
from hmmsym.model.quantity import Term
from hmmsym.numeric.outcome import Certainty, Goal, Method, Outcome
from hmmsym.question import statistics
from hmmsym.question.subjects import Subject


def term(p, q):
    return Term(1, p.process, q.process)


def block_cost(p, q, n):
    """c_n, by enumeration in doubles."""
    law, total = p.process.long_run.astype(float), 0
    P, Q = p.process.G.astype(float), q.process.G.astype(float)
    for word in itertools.product(range(len(P)), repeat=n):
        a, b = law, np.full(q.states, 1 / q.states)
        for y in word:
            a, b = a @ P[y], b @ Q[y]
        total -= a.sum() and a.sum() * math.log(b.sum())
    return total


def chain(p):
    return hs.markov_chain([[1 - p, p], [p, 1 - p]])


def test_drift_counts_the_transition_the_emission_and_the_start():
    def model(x):
        return hs.HMM([[x, 1 - x]] * 2, [[x, 1 - x]] * 2, [x, 1 - x])

    eta = perturbation.drift(model(fmpq(1, 5)).process, model(fmpq(1, 10)).process)
    assert float(eta) == pytest.approx(3 * math.log(2))
    assert not perturbation.drift(model(fmpq(1, 5)).process, model(fmpq(0)).process).is_finite()


def test_drift_counts_a_fall_as_it_does_a_rise():
    a, b = hs.iid(["1/10", "9/10"]).process, hs.iid(["1/5", "4/5"]).process
    assert float(perturbation.drift(a, b)) == pytest.approx(math.log(2))


def test_the_costs_of_a_block_are_those_of_the_worse_model_from_the_uniform_start():
    # Each entry of the near scorer is at least 1/2·1/4, and of the true one half of that.
    def scorer(x):
        return hs.HMM([["1/2", "1/2"]] * 2, [[x, 1 - x]] * 2)

    a, b = hs.iid(["1/4", "3/4"]), hs.iid(["1/2", "1/2"])
    true, near = term(a, scorer(fmpq(1, 8))), term(b, scorer(fmpq(1, 4)))
    bound = perturbation.block_change(true, near, arb(1), 1)
    assert float(bound) == pytest.approx(math.log(2) + (2**6 - 1) * math.log(16 * 2))


def test_the_longest_wait_of_any_closed_class_counts():
    M = np.eye(13, dtype=int)[[*range(1, 12), 0, 12]]
    p = hs.HMM(M, [[1, 0]] + [[0, 1]] * 11 + [[1, 0]], [0.5, *[0] * 11, 0.5])
    q = hs.HMM.from_edges([[[0.5, 0], [0.5, 0]], [[0.5, 0], [0, 0.5]]])
    bound = perturbation.split(term(p, q), term(p, q)).head_start
    assert float(bound) == pytest.approx(2 * 12 * math.log(2))


@pytest.mark.parametrize("source", [[1, 0], ["1/2", "1/2"]])
def test_the_scorers_change_is_counted(source):
    p, a, b = hs.iid(source), hs.iid(["1/10", "9/10"]), hs.iid(["1/5", "4/5"])
    change = abs(float(hs.cross_entropy_rate(p, a)) - float(hs.cross_entropy_rate(p, b)))
    assert change <= perturbation.cross_entropy_error(term(p, a), term(p, b)) + 1e-12
    assert change <= perturbation.block_change(term(p, a), term(p, b), arb(1), 1) + 1e-12


def test_a_block_may_cost_far_more_after_its_past():
    p, q = chain(fmpq(9, 10)), chain(fmpq(1, 10**400))
    excess = float(hs.cross_entropy_rate(p, q)) - math.log(2)  # c_1 is log 2
    assert 800 < excess <= perturbation.split(term(p, q), term(p, q)).head_start


def test_the_head_start_grows_with_the_wait_for_a_word_that_makes_the_scorer_forget():
    # Only the rare symbol 2 makes Q forget. It is then sure of a state that fits badly, where the
    # uniform start keeps one that fits well.
    p, n = hs.iid([0.99, 0, 0.01]), 100
    q = hs.HMM.from_edges(
        [[[0.1, 0], [0, 0.8]], [[0.8, 0], [0, 0.1]], [[0.1, 0], [0.1, 0]]], start=[0.5, 0.5]
    )
    first_two = sum(0.99**k * 0.01 * k for k in range(n)) + 0.99**n * n  # the mean wait, up to n
    excess = first_two * math.log(8) - math.log(2)  # n·C − c_n is at least this
    assert 100 < excess <= perturbation.split(term(p, q), term(p, q)).head_start


def test_the_wait_counts_the_way_to_the_words_first_state():
    cycle = hs.HMM(np.roll(np.eye(12, dtype=int), 1, axis=1), [[1, 0]] + [[0, 1]] * 11)
    q = hs.HMM.from_edges([[[0.5, 0], [0.5, 0]], [[0.5, 0], [0, 0.5]]])  # only 0 makes it forget
    bound = perturbation.split(term(cycle, q), term(cycle, q)).head_start
    assert float(bound) == pytest.approx(2 * 12 * math.log(2))


def test_a_longer_block_changes_by_a_greater_factor():
    a, b, q = hs.iid([0.5, 0.5]), hs.iid([0.505, 0.495]), hs.iid([0.5, 0.5])
    bound = perturbation.block_change(term(a, q), term(b, q), arb(100), 1)
    assert (1.01**100 - 1) * math.log(2) <= bound


def test_the_long_run_law_may_change_by_more_than_an_entry():
    def walk(up):
        size = 16
        M = np.diag([up] * (size - 1), 1) + np.diag([1 - up] * (size - 1), -1)
        M[0, 0], M[-1, -1] = 1 - up, up
        return hs.HMM(M, [[1, 0]] * 8 + [[0, 1]] * 8)

    a, b, q = walk(fmpq(1, 2)), walk(fmpq(501, 1000)), hs.iid([1e-9, 1 - 1e-9])
    change = abs(block_cost(a, q, 1) - block_cost(b, q, 1))
    bound = perturbation.block_change(term(a, q), term(b, q), arb(1), 16)
    assert 3 * 0.002 * math.log(1e9) < change <= bound


def test_the_whole_bound_holds_both_of_its_parts():
    a, b, q = chain(fmpq(1, 3)), chain(fmpq(1, 3) + fmpq(1, 10**12)), chain(fmpq(1, 100))
    for true, near in [(term(a, q), term(b, q)), (term(a, a), term(b, b))]:
        width = perturbation.split(true, near).head_start + math.log(2)
        lengths = [arb(round(1.1**k)) for k in range(300)]
        best = min(float(width / n + perturbation.block_change(true, near, n, 2)) for n in lengths)
        assert 0.99 * best <= perturbation.cross_entropy_error(true, near) < 1e-3


@pytest.mark.parametrize(
    ("statistic", "function"),
    [
        (statistics.Renyi(fmpq(9, 10)), lambda p, q: hs.renyi_rate(p, q, alpha="9/10")),
        (statistics.Renyi(fmpq(30)), lambda p, q: hs.renyi_rate(p, q, alpha=30)),
        (statistics.Chernoff(), hs.chernoff_information),
        (statistics.LikelihoodMoment(fmpq(-9)), lambda p, q: math.log(hs.moment_growth(p, q, -9))),
    ],
)
def test_the_bounds_of_other_statistics(statistic, function):
    p, a, b = hs.iid([0.99, 0.01]), hs.iid([0.01, 0.99]), hs.iid([0.02, 0.98])
    bound = real_entries.error_bound(statistic, None)
    error = bound(Subject.of([p, a]).quantity, Subject.of([p, b]).quantity)
    assert 0.1 < abs(float(function(p, a)) - float(function(p, b))) <= error


def test_the_bound_is_added_to_the_radius():
    subject = Subject.of([hs.binary_symmetric("1/sqrt(5)", "1/10")])
    near = real_entries.Nearby(subject, Goal(10), real_entries.of_the_mean)
    widened = near.widened(Outcome.certified(arb(1), Method.OPERATOR))
    assert 0 < near.error <= widened.ball.rad() < 1e-13
    assert widened.certainty is Certainty.CERTIFIED
    large = near.widened(Outcome.certified(arb(1000)), relative=True)
    assert 999 * near.error <= large.ball.rad()


EMITS = [[0.9, 0.1], [0.2, 0.8], [0.4, 0.6], [0.7, 0.3]]
PERIODIC = [[0, 0, 0.3, 0.7], [0, 0, 0.6, 0.4], [0.5, 0.5, 0, 0], [0.1, 0.9, 0, 0]]
APART = [[0.3, 0.7, 0, 0], [0.6, 0.4, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 0.1, 0.9]]
UNFORGETTING = {
    "a period": hs.HMM(PERIODIC, EMITS, [0.5, 0.5, 0, 0]),
    "a mixture": hs.HMM(APART, EMITS, [0.25] * 4),
    "a class that is left": hs.HMM([[0.3, 0.6, 0.1, 0], *APART[1:]], EMITS, [1, 0, 0, 0]),
}


@pytest.mark.parametrize("q", UNFORGETTING.values(), ids=UNFORGETTING)
def test_a_scorer_that_never_forgets_is_certified(q):
    rate = hs.cross_entropy_rate(hs.binary_symmetric("1/sqrt(5)", "1/10"), q, 20)
    near = hs.binary_symmetric("0.447213595499957939281834733746", "1/10")
    assert rate.kind == "certified" and rate.reached
    assert abs(rate.value - hs.cross_entropy_rate(near, q, 25).value) <= rate.error + 1e-25


def test_strands_count_the_phases_and_the_way_round():
    # Q is in one of 12 phases of two states, which the symbol 0 mixes and the symbol 1 keeps apart.
    turn = np.roll(np.eye(12), 1, axis=1)
    q = hs.HMM.from_edges([np.kron(turn, np.ones((2, 2))) / 4, np.kron(turn, np.eye(2)) / 2])
    assert strands.forgetting(hs.iid([1, 0]).process, q.process) == (11 + 1, 12)
    # This source emits 0 once in 12 steps, and the search starts somewhere on its cycle.
    cycle = hs.HMM(turn, [[1, 0]] + [[0, 1]] * 11)
    length, size = strands.forgetting(cycle.process, q.process)
    assert size == 12 and 11 + 1 < length <= 11 + 12
    parts = perturbation.split(term(cycle, q), term(cycle, q))
    assert float(parts.head_start) == pytest.approx(2 * length * math.log(4))
    assert perturbation.split(term(hs.iid([1, 0]), q), term(hs.iid([1, 0]), q)).states == 12


def test_strands_take_the_worst_of_their_classes():
    def cycles(*lengths):
        M, starts = np.zeros((sum(lengths),) * 2), np.cumsum([0, *lengths])
        for start, n in zip(starts, lengths):
            M[start : start + n, start : start + n] = np.roll(np.eye(n), 1, axis=1)
        return hs.HMM(M, [[1]] * len(M), [fmpq(1, len(M))] * len(M)).process

    for q in (cycles(2, 5), cycles(5, 2)):
        assert strands.forgetting(cycles(1), q) == (5, 5)


def test_the_chance_of_which_part_prevails_may_change():
    # P's first symbol decides for ever which of two coins Q scores it by.
    def source(chance):
        return hs.HMM([[0, 1], [0, 1]], [[chance, 1 - chance], [1, 0]], [1, 0])

    edges = np.zeros((2, 3, 3))
    edges[:, 0, 1:], edges[:, 1, 1], edges[:, 2, 2] = np.eye(2) / 2, [1e-9, 1 - 1e-9], 0.5
    a, b, q = source(fmpq(1, 2)), source(fmpq(501, 1000)), hs.HMM.from_edges(edges, [1, 0, 0])
    change = abs(float(hs.cross_entropy_rate(a, q)) - float(hs.cross_entropy_rate(b, q)))
    parts = perturbation.split(term(a, q), term(b, q))
    assert 0.019 < change <= parts.shares
    # Its chain has at most 2·2³ nodes, and the forest theorem counts each four times.
    assert float(parts.shares) == pytest.approx((0.998**-65 - 1) * math.log(1e9))


def test_the_whole_bound_holds_the_shares(monkeypatch):
    a, b = chain(fmpq(1, 3)), chain(fmpq(1, 3) + fmpq(1, 10**12))
    for parts in [(arb(0), 2, arb(1)), (arb(0), 10**11, arb(0))]:
        monkeypatch.setattr(perturbation, "split", lambda *_, x=parts: perturbation.Split(*x))
        assert perturbation.cross_entropy_error(term(a, a), term(b, b)) > 1


def test_a_scorer_with_too_many_strands_gives_only_an_estimate(monkeypatch):
    monkeypatch.setattr(strands, "_MOST_MOVES", 10)
    subject = Subject.of([hs.binary_symmetric("1/sqrt(5)", "1/10"), UNFORGETTING["a period"]])
    near = real_entries.Nearby(subject, Goal(10), real_entries.of_the_mean)
    assert near.widened(Outcome.certified(arb(1))).certainty is Certainty.ESTIMATE
