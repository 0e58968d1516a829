"""Each hypothesis of a series is needed, and is decided on the smallest models that show it."""

import numpy as np
import pytest
import sympy as sp
from flint import fmpq
from helpers import eps

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.series import hypotheses
from hmmsym.series.skeleton import leading
from hmmsym.series.skeleton.leading import NEVER, Scorer, Source

SHOWN = sp.eye(2)
RARE = [[1 - eps, eps], [2 * eps, 1 - 2 * eps]]
CHAIN = hs.markov_chain([["1/4", "3/4"], ["3/5", "2/5"]])


def roots(p, q, order=1):
    """The cost of each root, by the state of P and Q's belief in its states."""
    p, q = p.process, q.process
    source = Source(p.G, "epsilon", order)
    scorer = Scorer(leading.belief_matrices(q, "epsilon"), "epsilon")
    found = hypotheses.recurrent_roots(p, q, source, scorer, "epsilon")
    return {(x, *belief): cost for (belief, x), cost in found.items()}


def forgets(p, q):
    try:
        roots(p, q)
    except hypotheses.NoForgettingError:
        return False
    return True


def test_every_closed_class_at_the_point_has_a_root():
    after_each_symbol = (fmpq(1, 4), fmpq(3, 4)), (fmpq(3, 5), fmpq(2, 5))
    expected = {(x, (0, 0), belief): 0 for x, belief in enumerate(after_each_symbol)}
    assert roots(hs.HMM(RARE, SHOWN), CHAIN) == expected


def test_a_source_with_two_classes_at_the_point_against_its_formula():
    series = hs.cross_entropy_series(hs.HMM(RARE, SHOWN), CHAIN, 1)
    pairs = sp.diag(2, 1) / 3 * sp.Matrix(RARE)
    rate = -sum(pairs.multiply_elementwise(CHAIN.transition.applyfunc(sp.log)))
    assert abs(sp.N((series.as_expr() - rate).subs(eps, 1), 30)) < 1e-25


def test_every_class_must_make_the_scorer_forget():
    """Symbol 0 resets Q, and symbol 1 leaves its state as it was."""
    q = hs.HMM.from_edges([[["1/4", "1/4"], ["1/8", "1/8"]], [["1/2", 0], [0, "3/4"]]])
    assert forgets(hs.iid([0.5, 0.5]), q)
    assert not forgets(hs.HMM(RARE, SHOWN), q)
    assert not forgets(hs.HMM(RARE, SHOWN[::-1, :]), q)


def test_a_word_that_p_emits_only_at_a_cost_does_not_count():
    q = hs.HMM.from_edges([[["1/4", "1/4"], ["1/8", "1/8"]], [["1/2", 0], [0, "3/4"]]])
    assert not forgets(hs.iid([eps, 1 - eps]), q)


def test_a_scorer_with_rare_transitions_does_not_forget():
    assert not forgets(hs.iid([0.5, 0.5]), hs.HMM(RARE, [[0.9, 0.1], [0.2, 0.8]]))


def test_a_class_that_is_rare_has_its_cost_and_no_root_past_the_order():
    p = hs.HMM([[1 - eps**3, eps**3], [eps, 1 - eps]], SHOWN)
    assert sorted(roots(p, CHAIN, order=2).values()) == [0, 2]
    assert sorted(roots(p, CHAIN, order=1).values()) == [0]


def test_a_class_that_p_never_reaches_needs_no_word():
    q = hs.HMM.from_edges([[["1/4", "1/4"], ["1/8", "1/8"]], [["1/2", 0], [0, "3/4"]]])
    assert forgets(hs.HMM(SHOWN, SHOWN, [1, 0]), q)


@pytest.mark.parametrize(
    "powers, expected",
    [
        ([[1, 2], [3, 4]], True),
        ([[0, NEVER], [1, NEVER]], True),
        ([[NEVER, NEVER], [1, 2]], True),
        ([[0, 1], [1, 0]], False),
        ([[0, 1, NEVER], [1, 0, NEVER], [1, 1, NEVER]], False),
        ([[0, 0], [0, NEVER]], False),
        ([[NEVER, 0], [0, 0]], False),
    ],
)
def test_powers_that_are_a_sum_of_a_row_and_a_column(powers, expected):
    assert hypotheses._has_rank_one(np.array(powers, dtype=float)) is expected


def test_an_entry_that_vanishes_in_either_model_changes_the_support():
    inside, edge = (hs.iid([a + eps, 1 - a - eps]).process for a in (sp.S.Half, 0))
    assert hypotheses.keeps_support(Quantity.cross_entropy(inside, inside), "epsilon")
    for pair in ((inside, edge), (edge, inside)):
        assert not hypotheses.keeps_support(Quantity.cross_entropy(*pair), "epsilon")


@pytest.mark.parametrize(
    "p, q, expected",
    [
        pytest.param(hs.binary_symmetric(0.2), CHAIN, False, id="noise vanishes"),
        pytest.param(hs.HMM(RARE, SHOWN, [1, 0]), CHAIN, True, id="P splits"),
        pytest.param(CHAIN, hs.HMM(RARE, [[0.9, 0.1], [0.2, 0.8]], [1, 0]), True, id="Q splits"),
        pytest.param(CHAIN, hs.iid([eps, 1 - eps]), True, id="a word becomes impossible"),
    ],
)
def test_where_the_rate_may_jump(p, q, expected):
    assert hypotheses.may_jump(Quantity.cross_entropy(p.process, q.process), "epsilon") is expected
