"""Exact series for Gaussian noise, against known expansions and against Gaussian integrals."""

from dataclasses import replace

import mpmath
import pytest
import sympy as sp
from flint import fmpq
from helpers import eps, example, run

import hmmsym as hs
from hmmsym.algebra.logs import LogLinear
from hmmsym.series import low_snr

FAIR, AWGN, LEVELS = example("fair"), example("awgn"), ["epsilon", "-epsilon"]
MOVES = [[0.9, 0.1], [0.2, 0.8]]
R = sp.Rational


@pytest.mark.parametrize("degree", [0, 1, 6, 21])
def test_the_nodes_have_the_gaussian_moments(degree):
    nodes, weights = low_snr.matching_law(fmpq(3, 2), degree)
    assert min(weights) > 0
    for k in range(degree + 1):
        assert weights @ nodes**k == (
            0 if k % 2 else int(sp.factorial2(k - 1)) * fmpq(3, 2) ** (k // 2)
        )


def test_known_series():
    bits = hs.information_series(FAIR, AWGN, 8)
    assert bits[::2] == [0, R(1, 2), -R(1, 4), R(1, 6), -R(5, 24)] and not any(bits[1::2])
    p, source = sp.Symbol("p"), hs.markov_chain([["1-p", "p"], ["p", "1-p"]])
    fourth = hs.information_series(source, AWGN, 4)[4]
    assert sp.simplify(fourth + (1 - 2 * p + 2 * p**2) / (8 * p * (1 - p))) == 0
    dicode = hs.information_series(FAIR, hs.gaussian_channel(LEVELS, [0.5, -0.5]), 6)
    assert dicode[2::2] == [R(1, 4), -R(3, 32), R(5, 96)]


def test_four_taps_follow_a_gaussian_input_to_order_six():
    """Independent ±1 inputs first differ from Gaussian ones at order 8."""
    z = sp.Symbol("z")
    spectrum = (1 + z - z**2 - z**3) * (1 + 1 / z - z**-2 - z**-3)
    truth = [(-1) ** (k + 1) * sp.expand(spectrum**k).coeff(z, 0) / (2 * k) for k in (1, 2, 3)]
    assert (
        hs.information_series(FAIR, hs.gaussian_channel(LEVELS, [1, 1, -1, -1]), 6)[2::2] == truth
    )


@pytest.mark.parametrize(
    "channel",
    [
        hs.gaussian_channel([1, -1], variance="v/snr"),
        hs.gaussian_channel(["sqrt(snr)", "-sqrt(snr)"], variance="v"),
    ],
)
def test_a_series_in_the_signal_to_noise_ratio(channel):
    v, series = sp.Symbol("v"), hs.information_series(FAIR, channel, 3, var="snr")
    assert list(series) == [0, 1 / (2 * v), -1 / (4 * v**2), 1 / (6 * v**3)]


def test_one_gaussian_against_another():
    p, q = (
        hs.HMM([[1]], hs.Gaussian(["epsilon"], "3 + epsilon")),
        hs.HMM([[1]], hs.Gaussian([0], 3)),
    )
    truth = (sp.log(3 / (3 + eps)) + (eps + eps**2) / 3) / 2
    assert hs.kl_series(p, q, 5).as_expr() == sp.series(truth, eps, 0, 6).removeO()
    narrow = hs.HMM([[1]], hs.Gaussian([5], "epsilon*(1 + epsilon)"))
    truth = (1 + sp.log(2) + sp.log(sp.pi) + sp.log(eps) + eps - eps**2 / 2) / 2
    assert sp.expand(hs.entropy_series(narrow, 2).as_expr() - truth) == 0


def test_a_mixture_against_its_integral():
    model = hs.HMM(MOVES, hs.Gaussian(["epsilon", "epsilon^3"], [2, "2 + epsilon"]), [0.25, 0.75])
    series = hs.entropy_series(model, 4, n=1).as_expr()
    with mpmath.workdps(25):
        x = mpmath.mpf(1) / 1000

        def cost(y):
            f = (
                mpmath.npdf(y, x, mpmath.sqrt(2)) / 4
                + mpmath.npdf(y, x**3, mpmath.sqrt(2 + x)) * 3 / 4
            )
            return -f * mpmath.log(f)

        truth = mpmath.fsum(cost(mpmath.mpf(k) / 2) for k in range(-36, 37)) / 2
        assert abs(series.subs(eps, R(1, 1000)).evalf(25) - truth) < 1e-15


def test_verifying_checking_and_saving():
    p, q = (hs.HMM(MOVES, hs.Gaussian([0, m], 2)) for m in ("epsilon", "2*epsilon + epsilon^2"))
    series = hs.kl_series(p, q, 3, verify=True)
    assert series.ok and "quadrature" in [trial.method for trial in series.verification.trials]
    assert hs.check_result(series.to_dict()) and r"\epsilon^{4}" in series.latex()
    wrong = [*series.terms[:2], series.terms[2] + LogLinear(fmpq(1, 100)), series.terms[3]]
    failed = {t.method for t in hs.verify(replace(series, terms=wrong)).trials if not t.passed}
    assert failed >= {"quadrature", "certified rates"}
    near = series.evaluate(0.01)
    assert (
        near.kind == "estimate"
        and abs(near.value - hs.kl_rate(*(m.subs(epsilon=0.01) for m in (p, q))).value)
        <= near.error
        < 1e-8
    )
    claim = "check", "@fair", "--through", "@awgn", "--information", "--order", 4, "--claim"
    assert run(*claim, "epsilon^2/2 - epsilon^4/4 + O(epsilon^6)").exit_code == 0
    assert run(*claim, "epsilon^2/2 - epsilon^4/3").exit_code == 1


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: hs.information_series(FAIR, AWGN, 2, around=1), "needs them to meet"),
        (lambda: hs.information_series(FAIR, example("dicode-awgn"), 2), "needs them to meet"),
        (lambda: hs.information_series(FAIR, hs.gaussian_channel([1, 0], [1], "v"), 2), "to meet"),
        (lambda: hs.entropy_series(hs.HMM(MOVES, hs.Poisson([1, "1 + x"])), 2), "Poisson"),
        (lambda: hs.entropy_series(hs.HMM([[1]], hs.Gaussian([0], "1 + sqrt(x)")), 2), "half"),
        (lambda: hs.information_series(FAIR, AWGN, 2).radius(), "asymptotic"),
        (lambda: hs.information_series(FAIR, AWGN, 2).remainder_bound(0.1), "Gaussian noise"),
        (lambda: hs.convergence(FAIR, AWGN), "no radius"),
        (lambda: hs.settling(FAIR, AWGN), "no settling table"),
        (lambda: hs.information_series(FAIR, hs.gaussian_channel(LEVELS, [1, 1]), 2, n=2), "taps"),
    ],
)
def test_what_has_no_such_series_is_refused(ask, cause):
    with pytest.raises(hs.HypothesisError, match=cause):
        ask()
