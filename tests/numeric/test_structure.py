"""The splitting of a cross-entropy rate into pieces, against rates that are known by hand."""

import math
import random

import numpy as np
import pytest
from helpers import example, laws, meet, sparse

import hmmsym as hs
from hmmsym.algebra.arrays import floats
from hmmsym.numeric import costs, structure

SHOWN = [[1, 0], [0, 1]]
NOISY = [[0.9, 0.1], [0.2, 0.8]]
COIN = hs.iid([0.25, 0.75])


def growth(source, scorer, words=100_000):
    """The cost of one more symbol after long words, from the source's law and a positive vector."""
    vectors, costs = [floats(source.long_run)[None], np.ones((1, scorer.states))], []
    while len(vectors[0]) * source.alphabet_size <= words and len(costs) < 15:
        vectors = [np.concatenate(v @ floats(m.G)) for v, m in zip(vectors, (source, scorer))]
        vectors = [v[vectors[0].any(axis=1)] for v in vectors]
        costs.append(-vectors[0].sum(axis=1) @ np.log(vectors[1].sum(axis=1)))
    return (costs[-1] - costs[-3]) / 2


def planned(p, q):
    """The rate that the plan gives, with each product of matrices found by counting words."""

    def value(piece):
        if not isinstance(piece, structure.RandomProduct):
            return float(piece.ball(60))
        return growth(piece.source, piece.scorer)

    plan = structure.plan(p.process, q.process)
    return sum(float(weight) * min(map(value, pieces)) for weight, pieces in plan)


def cost(law, scores):
    return -sum(chance * math.log(score) for chance, score in zip(law, scores))


@pytest.mark.parametrize(
    "model, expected",
    [
        pytest.param(example("p"), True, id="positive"),
        pytest.param(hs.HMM([[0.5, 0.5], [0.3, 0.7]], SHOWN), True, id="every move is possible"),
        pytest.param(hs.HMM([[0.5, 0.5], [1, 0]], NOISY), True, id="primitive"),
        pytest.param(hs.HMM([[0.5, 0.5], [1, 0]], SHOWN), False, id="zeros in both"),
        pytest.param(hs.HMM([[0, 1], [1, 0]], NOISY), False, id="periodic"),
        pytest.param(hs.HMM([[0.5, 0.5], [0, 1]], NOISY), False, id="reducible"),
        pytest.param(
            hs.HMM.from_edges([[[0.5, 0], [0, 0.2]], [[0, 0.5], [0.8, 0]]]),
            False,
            id="permutations",
        ),
    ],
)
def test_which_scorers_forget(model, expected):
    assert structure.forgets(model.process) is expected


def test_a_primitive_chain_that_needs_the_longest_words_forgets():
    moves = np.eye(6, k=1)
    moves[-1, :2] = 0.5  # Wielandt's matrix, whose first positive power is the 26th
    assert structure.forgets(hs.HMM(moves, [[0.5, 0.5]] * 6).process)


def test_a_markov_scorer_is_scored_by_pairs_of_symbols():
    moves = [[0.5, 0.5], [0.1, 0.9]]
    expected = 0.25 * cost([0.25, 0.75], moves[0]) + 0.75 * cost([0.25, 0.75], moves[1])
    assert planned(COIN, hs.markov_chain(moves)) == pytest.approx(expected)
    hidden, chain = example("p"), hs.markov_chain(moves)
    assert planned(hidden, chain) == pytest.approx(growth(hidden.process, chain.process))


def test_a_hidden_scorer_is_not_taken_for_a_markov_one():
    p, q = example("p"), example("q")
    assert planned(p, q) == pytest.approx(growth(p.process, q.process), abs=1e-9)


@pytest.mark.parametrize(
    "q", [example("q"), hs.HMM([[0.5, 0.5], [0, 1]], [[0.001, 0.999], [0.3, 0.7]], [1, 0])]
)
def test_the_classes_of_the_source_are_weighed_by_their_chances(q):
    laws = [0.9, 0.1], [0.4, 0.6]
    p = hs.HMM([[0, 0.25, 0.75], [0, 1, 0], [0, 0, 1]], [[0.5, 0.5], *laws], [1, 0, 0])
    first, second = (planned(hs.iid(law), q) for law in laws)
    assert planned(p, q) == pytest.approx(first / 4 + 3 * second / 4)


@pytest.mark.parametrize("laws", [NOISY, NOISY[::-1]])
def test_the_best_of_the_scorers_blocks_sets_the_rate(laws):
    q = hs.HMM(SHOWN, laws, [0.5, 0.5])
    assert planned(COIN, q) == pytest.approx(cost([0.25, 0.75], [0.2, 0.8]))
    assert not structure.is_one_piece(q.process, structure.plan(COIN.process, q.process))


def test_a_block_that_the_start_leaves_out_does_not_count():
    q = hs.HMM(SHOWN, NOISY, [1, 0])
    assert planned(COIN, q) == pytest.approx(cost([0.25, 0.75], [0.9, 0.1]))
    assert not structure.is_one_piece(q.process, structure.plan(COIN.process, q.process))


def test_the_phases_of_a_periodic_scorer_are_rival_blocks():
    p, q = (hs.HMM([[0, 1], [1, 0]], laws) for laws in (NOISY, [[0.7, 0.3], [0.4, 0.6]]))
    in_phase = (cost(NOISY[0], [0.7, 0.3]) + cost(NOISY[1], [0.4, 0.6])) / 2
    assert planned(p, q) == pytest.approx(in_phase)
    assert not structure.is_one_piece(q.process, structure.plan(p.process, q.process))


def test_a_block_that_some_word_empties_is_no_piece():
    """The first state explains 1s well, and each 0 kills it, though the third feeds it again."""
    zero, one = [[0, 0, 0], [0, 0.5, 0], [0.1, 0.4, 0.25]], [[1, 0, 0], [0, 0.5, 0], [0.1, 0, 0.15]]
    q = hs.HMM.from_edges([zero, one], [0, 0, 1])
    ((_, pieces),) = structure.plan(COIN.process, q.process)
    assert len(pieces) == 2
    assert planned(COIN, q) == pytest.approx(math.log(2))


def test_an_exact_block_is_weighed_by_its_stationary_law():
    even = hs.even_process("1/3")
    assert planned(even, even) == pytest.approx(cost([1 / 3, 2 / 3], [1 / 3, 2 / 3]) * 3 / 4)


def test_a_block_whose_supports_differ_in_size():
    """After a 0 one state is possible, and after a 1 two are."""
    q = hs.HMM.from_edges([[[0.3, 0], [0.6, 0]], [[0.5, 0.2], [0.1, 0.3]]])
    assert not structure.forgets(q.process)
    assert planned(COIN, q) == pytest.approx(growth(COIN.process, q.process), abs=1e-6)


def test_a_scorer_whose_symbols_fix_its_path_keeps_its_start():
    moves = [[0.5, 0.5, 0, 0], [0.5, 0.5, 0, 0], [0, 0, 0.2, 0.8], [0, 0, 0.2, 0.8]]
    q = hs.HMM(moves, [*SHOWN, *SHOWN], [0.5, 0.5, 0, 0])
    assert planned(COIN, q) == pytest.approx(math.log(2))


@pytest.mark.parametrize("seed", range(4))
def test_a_markov_scorer_has_one_rate_in_balls_and_exactly(seed, monkeypatch):
    p, q = sparse(seed, 4, 3), hs.markov_chain(laws(random.Random(seed), 3, 3))
    exact = hs.cross_entropy_rate(p, q)
    monkeypatch.setattr(costs, "MOST_PAIR_STATES", 0)
    certified = hs.cross_entropy_rate(p, q)
    assert (exact.kind, certified.kind) == ("exact", "certified")
    assert meet(exact, certified) and certified.error < 1e-15
