"""Series in decimals: infinite sums, their divergence, and the judge of every estimated series."""

import mpmath
import pytest
import sympy as sp
from flint import arb
from helpers import eps, example, holds, run

import hmmsym as hs
from hmmsym.series import infinite_sums

ZERO, ONE = [1 - eps, eps], [eps, 1 - eps]
THREE = hs.HMM([[0, 1, 0], ["1/4", "1/4", "1/2"], ["1/2", "1/2", 0]], [ZERO, ONE, ONE])
FOUR = hs.HMM(
    [[0, 0, 0, 1], [1, 0, 0, 0], [0, "9/11", "2/11", 0], ["5/19", "2/19", "6/19", "6/19"]],
    [ZERO, [(2 + eps) / 5, (3 - eps) / 5], ONE, ONE],
)


def test_infinite_sums_in_decimals():
    series = hs.entropy_series(example("bursty"), 2, digits=8)
    assert series.ok and holds(series[2], "-2.56791357824", 1e-11)
    assert holds(series[1].constant, 2 - 2 * mpmath.log(2)) and holds(series[1].logarithm, -2)
    even = hs.entropy_series(example("even-bsc"), 2, digits=4)[2]
    assert holds(even.constant, "3.79158530414") and holds(even.logarithm, 10 / 3)


def unforgiving(leak):
    """After k ones its odds are 3^k, so a rate against it holds a power that is not whole."""
    ones = [[f"3*(1 - {leak})/4", f"3*{leak}/4"], [f"(1 - {leak})/4", f"{leak}/4"]]
    return hs.HMM.from_edges([[["1/4", 0], [0, "3/4"]], ones])


def test_a_cut_sum_claims_no_whole_power_for_its_remainder():
    assert "o (1)" in hs.cross_entropy_series(hs.iid([0.5, 0.5]), unforgiving("e"), 0).latex()
    series = hs.entropy_series(example("bursty"), 2, digits=4)
    assert "\\cdots" in series.latex() and "O (" not in series.latex()
    assert all("No bound on the remainder" in page for page in (series.text(), series.latex()))


@pytest.mark.parametrize("first, leak", [("1/2", "e/10**9"), ("1/3", "e")])
def test_a_sum_that_diverges_is_refused_however_small(first, leak):
    with pytest.raises(hs.HypothesisError, match="converge"):
        hs.cross_entropy_series(hs.iid([first, f"1 - {first}"]), unforgiving(leak), 1, digits=3)


def test_nodes_that_are_reached_again_with_more_weight():
    """The values are those of certified rates, at 0 and at 1e-11."""
    assert holds(hs.entropy_series(FOUR, 1, digits=5)[0], "0.566042173709559")
    first = hs.entropy_series(THREE, 1, digits=8)[1]
    assert holds(first.constant, "0.2409809028", 1e-10) and holds(first.logarithm, -7 / 16)


def test_each_coefficient_has_its_own_error():
    series = hs.entropy_series(example("bursty"), 2, digits=6)
    assert series[0].error < 1e-10 < series[2].error
    assert series.text().count("±") >= 2 and series.latex().count(r"\pm") >= 2


def leaky(weight, stay):
    """Q's odds grow 16-fold with each 1, on a cycle that P enters with this weight."""
    p = [[[f"1/2 - {weight}", 0], [f"(1 - {stay})/2", 0]], [[0, weight], [0, stay]]]
    q = [[["1/4", "1/4"], ["1/8", "1/8"]], [["1/2 - epsilon", "epsilon"], [0, "1/32"]]]
    p.append([["1/2", 0], [f"(1 - {stay})/2", 0]])
    q.append([[0, 0], ["23/64", "23/64"]])
    return hs.HMM.from_edges(p), hs.HMM.from_edges(q)


@pytest.mark.parametrize("weight", ["1/10**7", "1/10**60"])
@pytest.mark.parametrize("stay", ["1/4", "1/16"])
def test_a_cycle_that_diverges_is_refused_however_rarely_it_is_entered(weight, stay):
    with pytest.raises(hs.HypothesisError, match="not whole"):
        hs.cross_entropy_series(*leaky(weight, stay), 1, digits=4)


def test_that_cycle_is_summed_where_it_converges():
    p, q = leaky("1/10", "1/64")
    series = hs.cross_entropy_series(p, q, 1, digits=8)
    rate = hs.cross_entropy_rate(p, q.subs(epsilon="1e-6"), 12)
    assert holds(rate, str(series.as_expr().subs(eps, sp.Rational(1, 10**6))), 2e-8)
    with pytest.raises(hs.HypothesisError, match="not whole"):
        hs.cross_entropy_series(p, q, 2, digits=4)


def test_many_words_can_diverge_together_though_none_does_alone():
    """Each of two symbols has the chance 0.3, and doubles Q's odds."""
    w = "1/10**30"
    p = [[[0, w], [0, "3/10"]]] * 2 + [[[f"1 - 2*{w}", 0], ["2/5", 0]]]
    q = [[["1/8 - e", "e"], [0, "1/4"]]] * 2 + [[["3/4", 0], ["1/2", 0]]]
    with pytest.raises(hs.HypothesisError, match="not whole"):
        hs.cross_entropy_series(hs.HMM.from_edges(p), hs.HMM.from_edges(q), 1, digits=4)


@pytest.mark.parametrize("k, slip", [(0, 1e-5), (1, 0.03)])
def test_a_wrong_engine_is_caught_before_its_series_is_printed(monkeypatch, k, slip):
    right, truth = infinite_sums.series, hs.entropy_series(THREE, 1, digits=8)
    saved = truth.to_dict()

    def wrong(*arguments):
        return [(a + arb(slip) * (j == k), b) for j, (a, b) in enumerate(right(*arguments))]

    monkeypatch.setattr(infinite_sums, "series", wrong)
    with pytest.warns(hs.Note, match="out of reach"):
        series = hs.entropy_series(THREE, 1, digits=8)
    assert holds(series[0], truth[0].value) and holds(series[1].constant, truth[1].constant.value)
    assert not hs.check_result(saved)  # its errors can no longer be shown


def test_decimals_are_verified_against_certified_rates():
    series = hs.entropy_series(THREE, 1, digits=10, verify=True, bits=True)
    (trial,) = series.verification.trials
    assert (trial.method, trial.passed, trial.through_order) == ("certified rates", True, 1)
    assert hs.check_result(series.to_dict())
    other = hs.entropy_series(THREE.subs(epsilon="2*epsilon"), 1, digits=10, bits=True)
    object.__setattr__(series, "terms", other.terms)
    assert not hs.verify(series)
    options = "--set", "p=1/5", "--around", "1/10", "--order", 3, "--digits", 20, "--verify"
    assert "verified by certified rates" in run("series", "@bsc", *options).stdout


def renewals(a, b):
    """Symbol 1 resets the filter, so the rate is a run's entropy over its mean length."""
    resets = [[f"(1 - {c})*(1 - x)", f"(1 - {c})*x"] for c in (a, b)]
    return hs.HMM.from_edges([[[a, 0], [0, b]], resets])


@pytest.mark.parametrize(
    "a, b, slope",
    [("1/5", "3/4", 2.43987808), ("1/10", "2/3", 3.3617536), ("1/100", "1/5", 1.0804276)],
)
def test_terms_that_are_far_larger_than_their_probabilities(a, b, slope):
    assert float(hs.entropy_series(renewals(a, b), 1, digits=6)[1]) == pytest.approx(
        slope, abs=1e-6
    )
