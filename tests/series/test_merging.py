"""Coefficients that are finite, though the belief takes infinitely many values."""

import pytest
from helpers import eps, example

import hmmsym as hs
from hmmsym.model.quantity import Term
from hmmsym.series import expansion
from hmmsym.series.skeleton import merging

QUIET = hs.HMM([["1 - g", "g"], ["b", "1 - b"]], [["1 - u*e", "u*e"], ["1 - v*e", "v*e"]])
FIRST = "L*e*(1 - log(L*e)) + O(e**2*log(e)) where L = (b*u + g*v)/(b + g)"


def test_two_small_error_rates_with_symbolic_parameters():
    assert hs.check(QUIET, claim=FIRST, order=1, var="e")
    assert not hs.check(QUIET, claim=FIRST.replace("g*v", "g*u"), order=1, var="e")
    assert hs.verify(hs.entropy_series(QUIET, 1, var="e"))
    with pytest.raises(hs.HypothesisError, match="no finite form was found for coefficient 2"):
        hs.entropy_series(QUIET, 3, var="e")


def test_error_rates_of_a_higher_order():
    squared = example("bursty").subs(epsilon="e**2")
    assert hs.check(squared, claim="2*e**2*(1 - log(2*e**2)) + O(e**4*log(e))", order=3)


def test_information_where_nearly_all_is_erased():
    """A lone symbol that gets through tells its own entropy."""
    claim = "h(q/(1 + q))*(1 - epsilon)"
    assert hs.check(example("golden"), example("erase"), claim=claim, order=1, around=1)


def test_nodes_that_predict_differently_are_not_merged():
    with pytest.raises(hs.HypothesisError, match="no finite form was found for coefficient 1"):
        hs.entropy_series(example("even-bsc"), 1)


def test_sums_that_cancel_between_two_terms():
    even = example("even-bsc")
    series = hs.kl_series(even, even.subs(epsilon="2*epsilon"), 1)
    assert "o (\\epsilon)" in series.latex()
    rate = hs.kl_rate(even.subs(epsilon=1e-5), even.subs(epsilon=2e-5), digits=9)
    assert float(rate) * 1e5 == pytest.approx(float(series[1]), abs=2e-3)


def test_coefficients_that_can_vanish_are_noticed():
    """In a run of 0s the second state never feeds the first, so their odds can drift."""
    drifting = hs.HMM(
        [["1/2", "1/2", 0], [0, "1/4", "3/4"], [1, 0, 0]],
        [[1 - eps, eps], [1 - 3 * eps, 3 * eps], [eps, 1 - eps]],
    )
    for model, bounded in ((example("bursty"), True), (drifting, False)):
        term = Term(1, model.process, model.process)
        assert merging.stays_bounded(expansion.recurrent_filter(term, "epsilon", 1)) is bounded
