"""Subjects, statistics and forms work with one another, or are refused with a reason."""

import math

import pytest
import sympy as sp
from helpers import example, run, run_json

import hmmsym as hs
from hmmsym.answers.path import answer
from hmmsym.model.quantity import Quantity, Term
from hmmsym.question import forms, statistics, subjects
from hmmsym.question.question import ask

P, Q, GOLDEN = example("p"), example("q"), example("golden-mean")
SOURCE, FLIPS = example("golden").subs(q="1/2"), example("flip")


def both_ways(p, q):
    return Quantity((*Quantity.divergence(p, q), *Quantity.divergence(q, p)))


BOTH_WAYS = subjects.Kind("sum of divergences", "S", "P||Q", both_ways)


def asked(models, form, statistic=statistics.Expectation, kind=BOTH_WAYS, **options):
    return answer(ask(subjects.Subject.of(models, kind), form, statistic, **options))


def test_a_new_kind_works_in_each_form():
    total = float(hs.kl_rate(P, Q)) + float(hs.kl_rate(Q, P))
    assert float(asked([P, Q], forms.AsNumber)) == pytest.approx(total, abs=1e-14)
    p, q = example("p-snr"), example("q-snr")
    series = asked([p, q], forms.AsSeries, order=2)
    assert sp.expand(series[2] - hs.kl_series(p, q, 2)[2] - hs.kl_series(q, p, 2)[2]) == 0
    assert hs.verify(series) and asked([p, q], forms.AsSettling, order=1).settles_at == [2, 3]
    block = hs.block_kl(P, Q, 2) + hs.block_kl(Q, P, 2)
    assert float(asked([P, Q], forms.AtLength, n=2).block) == pytest.approx(float(block))


def test_each_term_is_tested_for_infinity():
    rate = asked([GOLDEN, P], forms.AsNumber)
    assert rate == math.inf and "Q can emit the word 11 and P cannot" in rate.text()
    reverse = subjects.Kind("gain", "G", "P||Q", lambda p, q: Quantity((Term(-1, p, q),)))
    with pytest.raises(hs.HypothesisError, match="subtracted"):
        asked([P, GOLDEN], forms.AsNumber, kind=reverse)


@pytest.mark.parametrize(
    "form, statistic, options, reason",
    [
        (forms.AsNumber, statistics.Variance, {}, "several sources"),
        (forms.AsNumber, statistics.Renyi, {"alpha": 2}, "not of the sum of divergences"),
        (forms.AtLength, statistics.Variance, {"n": 2}, "no exact value at finite N"),
        (forms.AsFormula, statistics.Expectation, {"regime": "high-snr", "order": 1}, "no closed"),
    ],
)
def test_what_does_not_fit_is_refused(form, statistic, options, reason):
    with pytest.raises(hs.HmmsymError, match=reason):
        asked([P, Q], form, statistic, **options)


def test_a_channel_in_the_place_of_q_means_the_information():
    noisy, words = FLIPS.subs(epsilon="1/10"), ["@golden", "--through", "@flip", "--information"]
    words += ["--set", "q=1/2"]
    finite = run_json("finite", *words, "--n", 2)
    assert hs.finite(SOURCE, FLIPS, 2).to_dict()["block"] == finite["block"]
    assert (
        hs.settling(SOURCE, FLIPS, 1).settles_at
        == run_json("settle", *words, "--order", 1)["settles_at"]
    )
    last = hs.conditional_values(SOURCE, noisy, 16)[-1]
    assert last == pytest.approx(float(hs.information_rate(SOURCE, noisy)), abs=1e-6)
    claim = hs.information_series(SOURCE, FLIPS, 1).as_expr()
    assert hs.check(SOURCE, FLIPS, claim=claim, order=1)
    assert hs.convergence(example("fair"), FLIPS, around="1/2").proved > 0.4
    assert hs.plot_convergence(SOURCE, noisy, n=3).get_ylabel() == "$I_N$ (nats)"
    with pytest.raises(hs.InputError, match="not of the information"):
        hs.chernoff_information(SOURCE, noisy)
    with pytest.raises(hs.InputError, match="no channel"):
        hs.kl_rate(SOURCE, noisy)


def test_the_variance_of_an_information_density():
    """A binary symmetric channel's is e(1 − e)·log²((1 − e)/e)."""
    variance = hs.log_likelihood_variance(example("fair"), FLIPS.subs(epsilon="1/10"), 10)
    assert float(variance) == pytest.approx(0.09 * math.log(9) ** 2, abs=1e-10)
    assert hs.check_result(variance.to_dict())
    assert run("rate", "@p", "--variance", "--chernoff").exit_code == 2


def test_only_a_chernoff_information_has_an_order():
    assert isinstance(found := hs.chernoff_information(P, Q, 4), hs.Certified) and found.alpha < 1
    assert not hasattr(hs.kl_rate(P, Q), "alpha")


HALF, ZEROTH = example("golden-bsc").subs(q="1/2"), "2/3*log(2)"
FIRST = f"{ZEROTH} + (1/2 - log(2)/6 - log(epsilon)/2)*epsilon"


@pytest.mark.parametrize(
    "claim, holds",
    [
        (f"{ZEROTH} + O(epsilon)", False),
        (f"{ZEROTH} + O(epsilon) - O(epsilon)", False),
        (f"{ZEROTH} + O(epsilon*log(epsilon))", True),
        (f"{ZEROTH} + O(epsilon) + O(epsilon*log(epsilon)**2)", True),
        (f"{ZEROTH} - epsilon*log(epsilon)/2 + O(epsilon)", True),
        (f"{ZEROTH} - epsilon*log(epsilon)/2 + O(epsilon/log(epsilon))", False),
        (f"{ZEROTH} + O(epsilon^2*log(epsilon))", False),
        (f"{FIRST} + O(epsilon^2*log(epsilon))", True),
        (f"{FIRST} + O(epsilon^2)", False),
    ],
)
def test_the_o_term_of_a_claim_must_be_true(claim, holds):
    assert bool(hs.check(HALF, claim=claim, order=0)) == holds


def test_a_claim_may_not_add_a_logarithm_that_its_o_term_forbids():
    coin = hs.iid(["1/2 + x", "1/2 - x"])
    assert hs.check(coin, claim="log(2) + O(x^2)", order=0)
    assert not hs.check(coin, claim="log(2) + x*log(x) + O(x)", order=0)


def test_a_remainder_in_two_variables_is_claimed_only_along_rays():
    """On b = a² the error is −a·log 2, which is not of degree 2."""
    p, q = hs.iid(["1 - a", "a"]), hs.iid(["1 - b - a**2", "b + a**2"])
    page = hs.cross_entropy_series(p, q, 1, var=["a", "b"]).latex()
    assert r"O_{\text{ray}}" in page and "uniformly" in page and "O (" not in page
