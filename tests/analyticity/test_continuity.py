"""A remainder is bounded only on a range where the analytic function is the rate itself."""

import math

import pytest
from flint import arb, fmpq
from helpers import example

import hmmsym as hs
from hmmsym.analyticity import discs
from hmmsym.analyticity.proofs import circle, remainder
from hmmsym.analyticity.proofs.problem import problems
from hmmsym.model.quantity import Quantity

COIN = hs.iid([0.1, 0.9])
SHOWN = [[1, 0], [0, 1]]


def flipping(flip):
    stay = f"1 - ({flip})"
    return hs.HMM([[stay, flip], [flip, stay]], SHOWN, start=[1, 0])


def cross_entropy(p, q):
    return Quantity.cross_entropy(p.process, q.process)


def disc_of(p, q):
    """A disc with no proof behind it, on which only the range is checked."""
    (problem,) = problems(cross_entropy(p, q), "epsilon")
    return remainder.Disc(fmpq(1), [circle.TermBounds(problem, 1, fmpq(0), fmpq(0))])


def require_rate(p, q, high):
    remainder.constant(disc_of(p, q), [arb(0)], 0, high)


def test_an_information_through_a_noiseless_channel_keeps_its_entropy():
    source = hs.HMM([["1/2 + epsilon", "1/2 - epsilon"], ["1/3", "2/3"]], SHOWN)
    series = hs.information_series(source, hs.gilbert_elliott_channel(0, "1/2", 0, 0), 1)
    assert series.radius() == pytest.approx(0.5)
    truth = float(hs.entropy_rate(source.subs(epsilon="0.3")))
    least = abs(truth - float(series.as_expr().subs("epsilon", 0.3))) / 0.3**2
    assert least <= series.remainder_bound("0.3") <= 1.1 * least


def test_no_bound_reaches_the_end_where_the_chain_splits():
    p = flipping("1/10 - epsilon")
    assert float(hs.cross_entropy_rate(p.subs(epsilon="0.1"), COIN)) == pytest.approx(math.log(10))
    series = hs.cross_entropy_series(p, COIN, 1)
    assert series.remainder_bound("0.099") < 1e-3
    with pytest.raises(hs.HypothesisError, match=r"distance 0\.1 .* may jump"):
        series.with_bound("0.1")


def test_no_value_is_certified_where_the_chain_splits():
    disc = discs.widest_disc(cross_entropy(flipping("1/10 - epsilon"), COIN), "epsilon")
    with pytest.raises(hs.HypothesisError, match="may jump"):
        remainder.value(disc, [arb(0)], fmpq(1, 10), 100)


@pytest.mark.parametrize(
    "flip, place",
    [("epsilon", "0 "), ("(1/10 - epsilon)^2", "0.1 "), ("(1/50 - epsilon^2)^2", "0.141421")],
)
def test_a_split_at_the_point_or_inside_the_range(flip, place):
    with pytest.raises(hs.HypothesisError, match=f"distance {place}.* may jump"):
        require_rate(flipping(flip), COIN, fmpq(1, 5))


def test_models_that_are_valid_at_both_ends_but_not_between():
    flip = "(1/10 - epsilon)*(1/8 - epsilon)"
    with pytest.raises(hs.HypothesisError, match="stop being valid"):
        require_rate(hs.iid([flip, f"1 - {flip}"]), COIN, fmpq(1, 5))


def test_a_start_with_a_pole_in_the_range():
    share = "1/(1 - 10*epsilon)^2/1000"
    q = hs.HMM([[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], [share, f"1 - {share}"])
    with pytest.raises(hs.HypothesisError, match="stop being valid"):
        disc_of(COIN, q).require_rate(fmpq(1, 10), fmpq(1, 10))


def test_a_scorer_whose_start_loses_its_better_class():
    q = hs.HMM(SHOWN, [[0.1, 0.9], [0.5, 0.5]], ["1/2 - epsilon", "1/2 + epsilon"])
    require_rate(COIN, q, fmpq(2, 5))
    with pytest.raises(hs.HypothesisError, match="may jump"):
        require_rate(COIN, q, fmpq(1, 2))


def test_a_symbol_that_becomes_impossible_for_q_alone():
    with pytest.raises(hs.HypothesisError, match="may jump"):
        require_rate(COIN, hs.iid(["1/2 - epsilon", "1/2 + epsilon"]), fmpq(1, 2))


def test_a_word_that_becomes_impossible_before_p_settles():
    p = hs.HMM([["1/2 - epsilon", "1/2 + epsilon"], ["1/2 - epsilon", "1/2 + epsilon"]], SHOWN)
    q = hs.iid(["1/2 - epsilon", "1/2 + epsilon"])
    require_rate(p, q, fmpq(1, 2))
    with pytest.raises(hs.HypothesisError, match="may jump"):
        require_rate(hs.markov_chain([[0.5, 0.5], q.emission.tolist()[0]], [1, 0]), q, fmpq(1, 2))


def test_starts_that_make_the_rate_infinite_at_the_point_itself():
    p, q = example("p-snr").with_start([1, 0]), example("q-snr").with_start([0, 1])
    assert hs.kl_rate(p.subs(epsilon=0), q.subs(epsilon=0)).infinite
    with pytest.raises(hs.HypothesisError, match="may jump"):
        require_rate(p, q, fmpq(1, 1000))


def test_a_scorer_that_remembers_a_state_that_p_has_left():
    """At the end, P emits one 0 and then only 1s. That 0 rules out the better class of Q."""
    p = hs.markov_chain([[0, 1], ["1/2 - epsilon", "1/2 + epsilon"]], [1, 0])
    q = hs.HMM(SHOWN, [["1/2 - epsilon", "1/2 + epsilon"], [0.5, 0.5]], [0.5, 0.5])
    with pytest.raises(hs.HypothesisError, match="may jump"):
        require_rate(p, q, fmpq(1, 2))


def test_an_end_where_entries_vanish_and_the_rate_does_not_jump():
    p = hs.markov_chain([["1/10 - epsilon", "9/10 + epsilon"], [0.5, 0.5]], [1, 0])
    series = hs.cross_entropy_series(p, COIN, 1)
    truth = float(hs.cross_entropy_rate(p.subs(epsilon="0.1"), COIN))
    gap = abs(truth - float(series.as_expr().subs("epsilon", 0.1)))
    assert gap <= series.remainder_bound("0.1") * 0.1**2 <= 1.1 * gap
