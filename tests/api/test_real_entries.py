"""Roots and functions in entries, against mpmath's enumeration and against rational models."""

import itertools
import json
import pickle
import subprocess
import sys

import mpmath
import pytest
import sympy as sp
from click.testing import CliRunner
from helpers import EXAMPLES

import hmmsym as hs
from hmmsym.cli import main

mp = mpmath.mp.clone()
mp.dps = 150
FLIP = hs.binary_symmetric_channel()
GOLDEN = hs.max_entropy(hs.rll(1))
ZERO_BY_IDENTITY = [
    "sqrt(2)*sqrt(3) - sqrt(6)",
    "sqrt(3 - 2*sqrt(2)) + 1 - sqrt(2)",
    "sqrt(5 + 2*sqrt(6)) - sqrt(2) - sqrt(3)",
    "CRootOf(x^3 - 2, 0) - 4^(1/6)",
    "sin(1)^2 + cos(1)^2 - 1",
    "exp(1/2)*exp(1/3) - exp(5/6)",
    "erf(a) + erfc(a) - 1",
    "tanh(a) - (exp(2*a) - 1)/(exp(2*a) + 1)",
    "log(6) - log(2) - log(3)",
    "sqrt(a)^2 - a",
]


def coin(chance):
    return hs.iid([f"1 - ({chance})", chance])


def real(expression, **values):
    return mp.mpf(sp.sympify(expression).subs(values).evalf(mp.dps)._to_mpmath(mp.prec))


def conditional_entropy(flip, noise, n):
    """H(Y_n | Y_1..Y_{n−1}) for a binary symmetric model, from the definition."""

    def block(length):
        total = 0
        for word in itertools.product((0, 1), repeat=length):
            a = b = mp.mpf(1) / 2
            for y in word:
                a, b = a * (noise if y else 1 - noise), b * (1 - noise if y else noise)
                a, b = a + flip * (b - a), b + flip * (a - b)
            total -= (a + b) * mp.log(a + b)
        return total

    return block(n) - block(n - 1)


def test_the_golden_mean_through_the_command():
    files = [str(EXAMPLES / "golden.toml"), "--through", str(EXAMPLES / "flip.toml")]
    arguments = ["series", *files, "--max-entropy", "--information", "--order", "2"]
    lines = CliRunner().invoke(main, arguments).stdout.splitlines()
    assert lines[1].startswith("I^(0) = log((1 + sqrt(5))/2)") and max(map(len, lines)) < 130
    generic = hs.information_series(hs.load(files[0]), FLIP, 3)
    for own, general in zip(hs.information_series(GOLDEN, FLIP, 3), generic):
        assert abs(real((own - general).subs("q", (3 - sp.sqrt(5)) / 2), epsilon=2)) < 1e-100


@pytest.mark.parametrize(
    ("flip", "noise"),
    [
        ("1/sqrt(5)", "x"),
        ("2^(-4/3)", "(1 - exp(-2*x))/2"),
        ("1/(1 + exp(1 + x))", "sin(x)^2"),
        ("cos(1 + x)^2", "(1 - cos(x))/x"),
        ("erfc(1/2 + x)/2", "erf(x)"),
        ("log(2 + x)/3", "sqrt(1 + x) - 1"),
        ("tanh(1/3 + sin(x))", "atan(x)*tan(1 + x) + sinh(x)*cosh(x) + asin(x)*acos(x)"),
        ("x + sin(1)^2/2 + cos(1)^2/2 - 1/3", "x^2/(exp(x) - 1)"),
    ],
)
def test_series_against_enumeration_on_the_true_entries(flip, noise):
    series = hs.entropy_series(hs.binary_symmetric(flip, noise), 3)
    x = sp.Rational(1, 10**20)
    truth = conditional_entropy(real(flip, x=x), real(noise, x=x), 5)
    assert abs(truth - real(series.as_expr(), x=x)) < 1e-70
    assert hs.check_result(json.loads(series.json())) and series.latex()


def test_finite_values_and_rates_against_enumeration():
    model, entries = hs.binary_symmetric("1/sqrt(5)", "exp(-2)"), (1 / mp.sqrt(5), mp.exp(-2))
    assert abs(real(hs.conditional_entropy(model, 3)) - conditional_entropy(*entries, 3)) < 1e-100
    rate = hs.entropy_rate(model, 16)
    assert rate.kind == "certified" and hs.check_result(rate.to_dict())
    assert abs(rate.value - conditional_entropy(*entries, 9)) <= rate.error + 1e-18


def test_every_number_is_that_of_a_nearby_rational_model():
    texts = [("1/sqrt(5)", "exp(-2)"), ("1/3", "sin(1/4)")]
    true = [hs.binary_symmetric(*pair) for pair in texts]
    near = [hs.binary_symmetric(*(mp.nstr(real(x), 30) for x in pair)) for pair in texts]
    numbers = [
        ("certified", hs.kl_rate),
        ("certified", hs.lyapunov_exponent),
        ("certified", hs.chernoff_information),
        ("certified", lambda p, q: hs.renyi_rate(p, q, alpha=2)),
        ("certified", lambda p, q: hs.moment_growth(p, q, 2)),
        ("estimate", hs.log_ratio_variance),
        ("estimate", hs.streit_approximation),
        ("exact", lambda p, q: hs.moment(p, q, 2, 3)),
    ]
    for kind, function in numbers:
        found, expected = function(*true), function(*near)
        assert found.kind == kind and abs(float(found) - float(expected)) < 1e-12
    assert hs.distances(true).values == pytest.approx(hs.distances(near).values, abs=1e-14)
    assert hs.conditional_values(*true, 3) == pytest.approx(hs.conditional_values(*near, 3))
    assert hs.birch_bounds(true[0], 3) == pytest.approx(hs.birch_bounds(near[0], 3))


def test_decimal_series_and_sums():
    true, near = (hs.binary_symmetric(p) for p in ("1/sqrt(5)", mp.nstr(1 / mp.sqrt(5), 30)))
    for around in (0, "1/10"):
        a, b = (hs.entropy_series(m, 2, digits=10, around=around) for m in (true, near))
        assert list(map(float, a)) == pytest.approx(list(map(float, b)), abs=2e-10)
    total = hs.entropy_series(true, 4).evaluate("1/100")
    assert abs(total.value - hs.entropy_rate(near.subs(epsilon="1/100")).value) <= total.error
    assert hs.verify(hs.entropy_series(true, 2))


def test_an_entry_that_cancels_to_many_digits_keeps_its_own():
    rate = hs.cross_entropy_rate(hs.binary_symmetric("1/5", "1/7"), coin("1 - erf(20)"), 12)
    assert float(rate) == pytest.approx(float(-mp.log(mp.erfc(20)) / 2))
    tiny = hs.entropy_rate(hs.binary_symmetric("1/5", "1 - erf(20)"), 20)
    assert tiny.kind == "certified" and tiny == hs.entropy_rate(coin("1/5"), 20)


def test_fisher_information_in_a_logistic_parameter():
    logistic = hs.binary_symmetric("1/(1 + exp(theta))", "1/10")
    p = 1 / (1 + mp.e)
    plain = hs.fisher_information(hs.binary_symmetric("p", "1/10"), {"p": mp.nstr(p, 30)})
    found = hs.fisher_information(logistic, {"theta": 1})
    assert found[0, 0] == pytest.approx(plain[0, 0] * float(p * (1 - p)) ** 2, rel=1e-10)
    with pytest.raises(hs.HypothesisError, match="vanishes"):
        hs.fisher_information(coin("sin(x)^2"), {"x": 0})


@pytest.mark.parametrize("zero", ZERO_BY_IDENTITY)
def test_what_is_zero_by_an_identity_is_zero(zero):
    assert hs.kl_rate(coin("1/2"), coin(zero)).infinite
    assert hs.entropy_series(coin(f"{zero} + x"), 2, var="x") == hs.entropy_series(coin("x"), 2)
    with pytest.raises(hs.InputError, match="division by zero"):
        coin(f"1/({zero})")


def test_a_value_that_is_set_can_make_an_entry_vanish():
    assert hs.kl_rate(coin("1/2"), coin("p^2 + p - 1").subs(p="(sqrt(5) - 1)/2")).infinite
    with pytest.raises(hs.InputError, match="divide by zero"):
        coin("1/(p^2 - 2)").subs(p="sqrt(2)")
    with pytest.raises(hs.InputError, match="could not be told"):
        coin("1 - erf(100)")


def test_a_special_value_can_make_two_processes_one():
    # With the flip 1/2 by an identity, the symbols are independent.
    model = hs.binary_symmetric("(sin(1)^2 + cos(1)^2)/2")
    assert list(hs.entropy_series(model, 3)) == [sp.log(2), 0, 0, 0]
    # So they are if two rows are one, which the engines cannot see.
    rows = [["1 - sin(1)^2", "sin(1)^2"], ["cos(1)^2", "1 - cos(1)^2"]]
    model = hs.through(hs.markov_chain(rows), FLIP)
    assert "exactly" in hs.check(model, claim="h(sin(1)^2 + epsilon*cos(2))", order=1).summary
    # Here the rows differ only by their spelling, in which the engines see two parameters.
    rows = [["1 - exp(-5/6)", "exp(-5/6)"], ["1 - exp(-1/2)*exp(-1/3)", "exp(-1/2)*exp(-1/3)"]]
    assert hs.settling(hs.through(hs.markov_chain(rows), FLIP), order=1).settles_at == [1, 1]
    rate = hs.kl_rate(coin("sin(1)^2"), coin("1 - cos(1)^2"))
    assert rate.kind == "exact" and rate.expr == 0


def test_a_start_that_is_stationary_only_at_the_true_values():
    started = hs.through(GOLDEN.with_start(GOLDEN.stationary), FLIP)
    assert not started.process.starts_stationary
    table = hs.settling(started, order=2)
    assert table.stationary
    assert table.settles_at == hs.settling(hs.through(GOLDEN, FLIP), order=2).settles_at


def test_the_side_of_a_series_follows_the_sign_of_a_constant():
    x = sp.Symbol("x")
    assert hs.entropy_series(coin("-x"), 1)[1] == sp.log(-x, evaluate=False) - 1
    series = hs.entropy_series(coin("(sqrt(2) - 2)*x"), 3)
    chance = (2 - mp.sqrt(2)) / 10**20
    truth = -chance * mp.log(chance) - (1 - chance) * mp.log(1 - chance)
    assert abs(real(series.as_expr(), x=-sp.Rational(1, 10**20)) - truth) < 1e-75
    assert hs.entropy_series(coin("sqrt(x^2)/2 - x"), 2) == hs.entropy_series(coin("-3*x/2"), 2)


def test_what_is_not_analytic_is_refused_with_a_remedy():
    with pytest.raises(hs.HypothesisError, match=r"subs\(x='t\*\*2'\)"):
        hs.entropy_series(coin("sqrt(x)"), 2)
    assert hs.entropy_series(coin("sqrt(x)").subs(x="t**2"), 2) == hs.entropy_series(coin("t"), 2)
    with pytest.raises(hs.HypothesisError, match=r"x='1-t\*\*3'"):
        hs.entropy_series(coin("(1 - x)^(1/3)"), 2, around=1)
    for entry in ("exp(-1/x)", "-x*log(x)", "acos(1 - x)"):
        with pytest.raises(hs.HypothesisError, match="not analytic"):
            hs.entropy_series(coin(entry), 2)
    with pytest.raises(hs.HypothesisError, match="no root or function"):
        hs.convergence(hs.binary_symmetric("1/sqrt(5)"))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("sqrt(2)", "negative"),
        ("sqrt(-1)", "not real"),
        ("log(0)", "not a finite real"),
        ("asin(2)", "not a finite real"),
        ("exp(exp(100))", "limit"),
        ("CRootOf(x^2 + 1, 0)", "0 real roots"),
        ("eval(1)", "not allowed"),
    ],
)
def test_bad_entries(entry, message):
    with pytest.raises(hs.HmmsymError, match=message):
        coin(entry)


@pytest.mark.parametrize(("d", "k"), [(0, 1), (1, 3), (2, 7), (2, None), (3, 9)])
def test_max_entropy_has_shannons_capacity(d, k):
    source = hs.max_entropy(hs.rll(d, k))
    rate = hs.entropy_rate(source, 40)
    root = mp.exp(rate.value)
    assert abs(mp.nsum(lambda run: root ** -(run + 1), [d, k or mp.inf]) - 1) < 1e-35
    assert len(rate.expr.atoms(sp.log)) == 1 and hs.check_result(rate.to_dict())
    assert hs.kl_rate(source, hs.rll(d, k, [0.5] * ((k or d + 1) - d))).kind == "exact"


def test_max_entropy_of_constraints_that_no_chain_gives():
    assert hs.entropy_rate(hs.max_entropy(hs.even_process())) == hs.entropy_rate(GOLDEN)
    # Both states can emit 0, to either state. So paths outnumber words, which avoid only 11.
    tangled = hs.HMM.from_edges([[["1/4", "1/4"], ["1/2", "1/2"]], [[0, "1/2"], [0, 0]]])
    assert hs.kl_rate(hs.max_entropy(tangled), GOLDEN).expr == 0
    with pytest.raises(hs.HypothesisError, match="closed classes"):
        hs.max_entropy(hs.markov_chain([[1, 0], [0, 1]], [0.5, 0.5]))


def test_a_root_of_high_degree_is_named():
    series = hs.information_series(hs.max_entropy(hs.rll(1, 3)), FLIP, 1)
    assert "I^(0) = log(lambda)" in series.text()
    assert "lambda = CRootOf(-1 - x**2 + x**3, 0)" in series.text()
    assert hs.check(hs.max_entropy(hs.rll(1, 3)), FLIP, claim=series.text(), order=1)


def test_claims():
    def summary(model, claim, order=0):
        return hs.check(*model, claim=claim, order=order).summary

    assert "holds exactly" in summary((GOLDEN, FLIP), "log(2 + sqrt(5))/3")
    assert "fails" in summary((GOLDEN, FLIP), "log((1 + sqrt(5))/2) + exp(-300)")
    assert "holds exactly" in summary([coin("sin(x)^2")], "h(sin(x)^2)", 6)
    assert "order 4" in summary([coin("sin(x)^2")], "h(x^2)", 6)
    unproved = summary([coin("1/2 + x")], "log(2) + 1 - erf(100)")
    assert "digits" in unproved and "not proved" in unproved and "exactly" not in unproved
    for entry in ("log(2)", "1/(1 + exp(theta))", "sqrt(p)"):
        model = hs.binary_symmetric(entry)
        assert "holds exactly" in summary([model], hs.entropy_series(model, 2).text(), 2)
    assert hs.check(coin("sqrt(2)/4 + x"), claim="0.6496 + 0.603*x", order=1, rounded=True)
    assert not hs.check(coin("sqrt(2)/4 + x"), claim="0.6497 + 0.603*x", order=1, rounded=True)


def test_rounded_coefficients_show_no_rounding_noise():
    assert "e-" not in hs.entropy_series(hs.binary_symmetric("0.12345/sqrt(2)*p"), 0).text()


def test_an_o_term_is_about_the_point_of_expansion():
    claim = "log(2) - 2*(x - 1/2)^2 + O((x - 1/2)^3)"
    assert hs.check(coin("x"), claim=claim, order=2, around="1/2")


def test_models_save_and_load_without_loss(tmp_path):
    theta = sp.Symbol("theta", positive=True)
    chance = sp.exp(-theta) * sp.pi / (sp.E + sp.GoldenRatio * 2 ** sp.Rational(1, 3))
    models = [hs.iid([chance, 1 - chance]), hs.iid(["cos(x)^2", "sin(x)^2"])]
    models.append(hs.through(hs.max_entropy(hs.rll(2, 7)), FLIP.subs(epsilon="1/sqrt(200)")))
    for model in models:
        hs.save(model, tmp_path / "model.toml")
        assert hs.load(tmp_path / "model.toml") == model == pickle.loads(pickle.dumps(model))
    assert models[0].parameters == ("theta",) and models[0].emission.free_symbols == {theta}


def test_algebraic_entries_need_no_sympy():
    code = "print(hs.entropy_rate(hs.max_entropy(hs.rll(1, 3)))); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"import sys, hmmsym as hs; {code}"], check=True)


def test_a_quotient_whose_lowest_terms_both_vanish_by_an_identity():
    entry = "(sin(t) + x + x^2)/(2*sin(t) + 3*x)"
    model = hs.iid([entry, f"1 - {entry}"]).subs(t="acos(-1)")
    assert hs.check(model, claim="h(1/3) + x*log(2)/3", order=1)
    with pytest.raises(hs.HypothesisError, match="divides by zero"):
        hs.fisher_information(model, {"x": 0})


@pytest.mark.parametrize(
    "noise, slope", [("1 - 2^(-epsilon)", "log(2)"), ("log(1 + epsilon)", "1")]
)
def test_claims_about_entries_that_hold_logarithms(noise, slope):
    claim = f"h(p) + 2*(1 - 2*p)*log((1 - p)/p)*{slope}*epsilon"
    assert hs.check(hs.binary_symmetric("p", noise), claim=claim, order=1)


def test_an_entry_that_cosh_makes_negative():
    with pytest.raises(hs.InputError):
        hs.iid(["1 - cosh(t)", "cosh(t)"])


def test_a_claim_that_is_true_on_one_branch_of_a_root_fails():
    claim = "h(p) + 2*sqrt(1 - 4*p*(1 - p))*log((1 - p)/p)*epsilon"  # false past p = 1/2
    assert hs.check(hs.binary_symmetric(), claim=claim, order=1).first_difference == 1
    rounded = claim.replace("2*sqrt", "2.00*sqrt")
    assert not hs.check(hs.binary_symmetric(), claim=rounded, order=1, rounded=True)


@pytest.mark.parametrize(
    ("chance", "true", "false"),
    [
        ("-t", "sqrt(t^2)", "-sqrt(t^2)"),
        ("t - 5000", "sqrt((t - 5000)^2)", "sqrt((t - 5000.5)^2) + 1/2"),
        ("1000*t - 499", "1000*sqrt((t - 1/3)^2) + 1000/3 - 499", "1 - 1000*sqrt((t - 1/2)^2)/2"),
        ("-t", "(t^4)^(1/4)", "1/2 - sqrt((t + 1/2)^2)"),
    ],
)
@pytest.mark.parametrize("rounded", [False, True])
def test_a_root_in_a_claim_counts_only_where_the_models_are_valid(chance, true, false, rounded):
    def check(factor):
        claim = f"log(2) - {'2.00' if rounded else 2}*({factor})^3*({chance})^-1*x^2"
        model = hs.iid([f"1/2 + ({chance})*x", f"1/2 - ({chance})*x"])
        model = hs.HMM([[chance, f"1 - ({chance})"]] * 2, [model.emission.tolist()[0]] * 2)
        return hs.check(model, claim=claim, order=2, var="x", rounded=rounded)

    assert check(true) and (rounded or "holds exactly" in check(true).summary)
    assert check(false).first_difference == 2


@pytest.mark.parametrize("flip", ["t", "-t", "a*b"])
def test_a_root_inside_a_logarithm_takes_the_valid_branch(flip):
    outcome = hs.check(hs.binary_symmetric(flip), claim=f"h(sqrt(({flip})^2))", order=0)
    assert "holds exactly" in outcome.summary


def test_a_claim_with_branches_that_is_not_decided_is_refused():
    with pytest.raises(hs.InputError, match="neither proved nor refuted"):
        hs.check(coin("-t + x"), claim="h(-t) + acos(cos(t)) + t", order=0, var="x")
    assert not hs.check(coin("-t + x"), claim="h(-t) + acos(cos(t)) - t", order=0, var="x")


def test_a_claim_that_agrees_only_at_small_values_fails():
    assert not hs.check(coin("t/100 + x"), claim="h(t/100) + 1 - erf(100/t)", order=0, var="x")


@pytest.mark.parametrize("entry", ["exp(-t)^5", "exp(-t/2)^2/2", "(t^(1/4))^2*(2^(1/4))^2/9"])
def test_powers_of_functions_read_back(entry, tmp_path):
    model = hs.binary_symmetric(entry)
    hs.save(model, tmp_path / "model.toml")
    assert hs.load(tmp_path / "model.toml") == model
    series = hs.entropy_series(model, 3)
    assert hs.check_result(series.to_dict())
    assert "holds exactly" in hs.check(model, claim=series.text(), order=3).summary


def test_a_result_whose_model_was_saved_with_merged_powers_holds():
    saved = hs.entropy_series(hs.binary_symmetric("exp(-t)^5"), 3).json()
    assert "exp(t)**5" in saved
    assert hs.check_result(json.loads(saved.replace("exp(t)**5", "exp(5*t)")))


def test_a_saved_value_that_only_seems_right_is_not_called_wrong():
    saved = hs.entropy_rate(coin("1/2")).to_dict() | {"exact": "log(2) + 1 - erf(100)"}
    outcome = hs.check_result(saved)
    assert not outcome and "is not confirmed" in outcome.summary


def test_a_series_at_a_corner_says_its_side():
    model = coin("1/3 + sqrt(x^2)")
    series = hs.entropy_series(model, 1)
    assert series[1] == sp.log(2) and series.to_dict()["side"] == "x > 0"
    for shown in (series.text(), (-series).text(), hs.settling(model, order=1).text()):
        assert "holds for x > 0 only" in shown
    assert "only" in series.latex() and hs.check_result(series.to_dict())
    assert "for x > 0" in hs.check(model, claim=series.text(), order=1).summary
    claim = "h(1/3) + log(2)*sqrt(x^2)"
    assert "for x > 0" in hs.check(coin("1/3 + x"), claim=claim, order=1).summary
    assert "only" not in hs.entropy_series(coin("1/3 + sqrt(x^4 + x^5)"), 2).text()


def test_an_entry_that_vanishes_on_one_branch_has_no_one_formula():
    model = coin("sqrt((2*p - 1)^2) - (2*p - 1)")
    for ask in (
        lambda: hs.kl_rate(coin("1/2"), model),
        lambda: hs.block_entropy(model, 2),
        lambda: hs.entropy_series(hs.through(model, FLIP), 1),
    ):
        with pytest.raises(hs.HypothesisError, match="0 for a whole range"):
            ask()
    assert hs.kl_rate(coin("1/2"), model.subs(p="3/4")).infinite
    assert hs.kl_rate(coin("1/2"), model.subs(p="3/8")).expr == 0
    assert hs.entropy_rate(coin("sqrt((2*p - 1)^2)")).expr.subs("p", 0.25) == pytest.approx(mp.ln2)


def test_an_entry_that_vanishes_for_small_positive_values_is_a_model():
    model = coin("sqrt(t^2) - t")
    assert hs.entropy_rate(model.subs(t="-1/4")).expr == sp.log(2)
    with pytest.raises(hs.HypothesisError, match="0 for a whole range"):
        hs.entropy_rate(model)
    with pytest.raises(hs.HypothesisError, match="0 for a whole range"):
        hs.closed_form("high-snr", 1, entropy=True).evaluate(hs.binary_symmetric("sqrt(t^2) - t"))


def test_an_entry_that_is_only_very_small_does_not_vanish():
    assert hs.entropy_rate(coin("tanh(100*sqrt(p))")).kind == "exact"


def test_a_message_names_only_the_users_parameters():
    with pytest.raises(hs.InputError, match=r"whatever the value of x$"):
        coin("-x - (x^3)^(1/3)")


@pytest.mark.parametrize(
    ("entry", "values", "expected"),
    [
        ("x^n", {"x": 0, "n": 2}, "0"),
        ("x^(3 - n)", {"x": 0, "n": 1}, "0"),
        ("x^n", {"x": 0, "n": "sqrt(2)"}, "0"),
        ("x^n", {"x": "-1/2", "n": 2}, "1/4"),
        ("x^n*exp(-n)", {"n": 2}, "x^2*exp(-2)"),
        ("x^n", {"x": "n", "n": "1/2"}, "sqrt(n)"),
    ],
)
def test_an_exponent_that_is_set_gives_a_power(entry, values, expected):
    assert coin(entry).subs(values) == coin(expected)
    with pytest.raises(hs.InputError):
        coin("x^n").subs(x=0, n=-2)
