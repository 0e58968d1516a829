"""Radii and remainders, against formulas, the growth of coefficients and certified rates."""

import json
import math
import random

import mpmath
import pytest
import sympy as sp
from helpers import eps, example, family, run, run_json

import hmmsym as hs
from hmmsym.analyticity.proposals import growth, singularities
from hmmsym.formulas.clusters import Regime
from hmmsym.formulas.regimes import random_model
from hmmsym.numeric.outcome import Certainty, Method, Outcome


def bsc_radius(p):
    return ((1 - p) / sp.sqrt(1 - 2 * p) - 1) / 2


def random_pair(regime, states, seed):
    rng = random.Random(seed)
    return [random_model(regime, states, states, rng) for _ in range(2)]


@pytest.mark.parametrize("p", ["1/1000", "1/10", "3/10", "49/100"])
def test_the_binary_symmetric_model(p):
    found, truth = hs.convergence(hs.binary_symmetric(p)), bsc_radius(sp.Rational(p))
    assert 0.85 * truth <= found.proved <= truth
    assert sp.simplify(found.exact - truth) == 0 and found.word == ("0", "1")
    assert hs.entropy_series(hs.binary_symmetric(p), 2).radius() == pytest.approx(float(truth))


def test_the_formula_is_derived_with_p_symbolic():
    result = run_json("radius", "@bsc")
    assert sp.simplify(sp.sympify(result["exact"]) - bsc_radius(sp.Symbol("p"))) == 0
    assert result["proved"] is result["estimate"] is None
    assert "conjecture" in run("radius", "@bsc").stdout


def test_the_conjecture_matches_the_fitted_growth_of_a_divergence():
    p, q = hs.binary_symmetric("1/4"), hs.binary_symmetric("1/5")
    balls = [term.ball(60) for term in hs.kl_series(p, q, 100).terms]
    assert hs.convergence(p, q).estimate == pytest.approx(growth.fitted(balls, 50), rel=0.005)


def test_a_nearer_singularity_that_the_search_misses_is_seen_in_the_coefficients(monkeypatch):
    monkeypatch.setattr(singularities, "nearest", lambda *arguments: None)
    found = hs.convergence(hs.binary_symmetric(0.2))
    assert found.exact is None and found.word is None and "root test" in found.text()
    assert 1 <= found.estimate / bsc_radius(0.2) < 1.15


def test_a_complex_singularity_at_high_noise():
    found = hs.convergence(hs.binary_symmetric("1/5"), around="1/2")
    assert sp.simplify(found.exact - 1 / (2 * sp.sqrt(15))) == 0
    assert 0.85 * found.estimate < found.proved < found.estimate


def test_an_algebraic_number_of_higher_degree_is_saved_as_sympy_reads_it():
    found = hs.convergence(*random_pair(Regime.ALMOST_MEMORYLESS, 3, 1))
    assert isinstance(found.exact, sp.CRootOf)
    assert float(sp.sympify(found.to_dict()["exact"])) == pytest.approx(found.estimate, rel=1e-12)


def test_poles_vanishing_predictions_and_polynomials():
    p = hs.markov_chain([["3/4 - 5*x", "1/4 + 5*x"], ["1/4", "3/4"]])
    assert hs.cross_entropy_series(p, hs.iid([0.25, 0.75]), 1).radius() == pytest.approx(0.1)
    assert hs.convergence(p).exact == sp.Rational(1, 20)
    assert hs.convergence(hs.binary_symmetric(0.5)).estimate == math.inf


@pytest.mark.parametrize(
    "model",
    [hs.iid(["1 - x", "x"]), hs.HMM([[0.5, 0.5], [1, 0]], [[1 - eps, eps], [eps, 1 - eps]])],
)
def test_a_series_with_logarithms_has_no_radius(model):
    with pytest.raises(hs.HypothesisError, match=r"terms in log\("):
        hs.convergence(model)


def test_the_radius_of_a_conditional_entropy():
    series = hs.entropy_series(hs.binary_symmetric(0.2), 40, n=3)
    last, before = (series.terms[k].ball(60) for k in (40, 39))
    assert series.radius() == pytest.approx(abs(float(before / last)) * 38 / 40, rel=1e-3)


def test_decimals_that_round_to_zero_do_not_make_the_radius_infinite():
    model = hs.HMM([["1/2 + x/1000", "1/2 - x/1000"], ["1/2", "1/2"]], [[0.9, 0.1], [0.1, 0.9]])
    assert hs.entropy_series(model, 10, digits=3, method="operator").radius() < 1000


def erased(model):
    return hs.HMM(model, [[1 - eps, 0, eps], [0, 1 - eps, eps]])


FAMILIES = {
    "bsc": lambda: [hs.binary_symmetric(0.2)],
    "high SNR": lambda: random_pair(Regime.HIGH_SNR, 2, 1),
    "three states": lambda: random_pair(Regime.HIGH_SNR, 3, 0),
    "memoryless": lambda: random_pair(Regime.ALMOST_MEMORYLESS, 2, 1),
    "nonlinear": lambda: [family("nonlinear", 1), family("nonlinear", 2)],
    "edges": lambda: [family("edges", 3)],
    "given starts": lambda: [
        example("p-snr").with_start([1, 0]),
        example("q-snr").with_start([0.1, 0.9]),
    ],
    "erasures": lambda: [erased([[0.7, 0.3], [0.4, 0.6]]), erased([[0.5, 0.5], [0.2, 0.8]])],
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_bound_holds_and_is_nearly_the_least_possible(name):
    models, order = FAMILIES[name](), 3
    entropy = len(models) == 1
    series = hs.entropy_series(*models, order) if entropy else hs.kl_series(*models, order)
    found = hs.convergence(*models)
    assert found.proved < found.estimate
    reach = min(sp.Rational(str(found.proved)) / 2, sp.Rational(1, 2))
    constant, needed = series.remainder_bound(reach), [0]
    for x in (reach / 5, reach / 2, reach):
        at = [model.subs({series.variable: x}) for model in models]
        digits = 5 - int(sp.log(x ** (order + 1) * float(constant), 10))
        rate = hs.entropy_rate(*at, digits) if entropy else hs.kl_rate(*at, digits)
        with mpmath.workdps(60):
            partial = sp.N(series.as_expr().subs(series.variable, x), 60)
            needed.append((abs(rate.value - partial) + rate.error) / x ** (order + 1))
    assert max(needed) <= constant <= 2 * max(needed)


def test_the_command_states_the_bound(tmp_path):
    options = "series", "@bsc", "--set", "p=0.2", "--order", 3, "--bound"
    saved, in_bits = run_json(*options, "0.005"), run_json(*options, "0.005", "--bits")
    ratio = float(saved["remainder_bound"]) / float(in_bits["remainder_bound"])
    assert ratio == pytest.approx(math.log(2), rel=0.02)
    assert r"\le" in run(*options, "0.005", "--format", "latex").stdout
    assert hs.check_result(saved) and hs.check_result(saved | {"remainder_bound": "1e9"})
    assert hs.check_result(saved | {"remainder_bound": "1"}).unconfirmed == ("remainder_bound",)


def test_past_the_proved_radius_the_largest_x_is_named_and_works():
    options = "series", "@bsc", "--set", "p=0.2", "--order", 3, "--bound"
    refusal = run(*options, "0.02")
    assert refusal.exit_code == 2
    largest = refusal.stderr.split()[-1]
    assert largest == run_json("radius", "@bsc", "--set", "p=0.2")["proved"]
    assert run(*options, largest).exit_code == 0
    for wrong in (["0"], ["-1"], ["x"], ["0.001", "--digits", 5], ["0.001", "--n", 4]):
        assert run(*options, *wrong).exit_code == 2


def test_a_bound_needs_a_valid_model_at_its_end():
    series = hs.entropy_series(hs.iid(["1/2 + x/10", "1/2 - x/10"]), 1)
    assert series.remainder_bound(2) < 0.03
    fixed_q = hs.cross_entropy_series(hs.iid(["1/2 + x", "1/2 - x"]), hs.iid([0.3, 0.7]), 1)
    with pytest.raises(hs.InputError):
        fixed_q.remainder_bound(1)


def test_inside_the_radius_a_value_is_certified_even_if_the_rate_is_only_estimated(monkeypatch):
    from hmmsym.numeric import reference

    model = hs.binary_symmetric(0.2)
    series, truth = hs.entropy_series(model, 4), hs.entropy_rate(model.subs(epsilon=0.005), 30)
    certify = reference.value

    def only_estimated(*arguments):
        return Outcome.estimated(certify(*arguments).ball, Method.OPERATOR_TWICE)

    monkeypatch.setattr(reference, "value", only_estimated)
    inside, outside = series.evaluate(0.005), series.evaluate(0.05)
    assert (inside.kind, outside.kind) == (Certainty.CERTIFIED, Certainty.ESTIMATE)
    assert abs(inside.value - truth.value) <= inside.error < 1e-9


def test_a_saved_radius_is_checked():
    saved = json.loads(hs.convergence(hs.binary_symmetric(0.2)).json())
    assert hs.check_result(saved) and hs.check_result(saved | {"proved": "0.01"})
    for key, false in (
        ("proved", "0.0164"),
        ("estimate", "0.018"),
        ("word", ["0"]),
        ("exact", "1"),
    ):
        assert hs.check_result(saved | {key: false}).unconfirmed == (key,)
