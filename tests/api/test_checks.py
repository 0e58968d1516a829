import json

import pytest
import sympy as sp
from helpers import ROOT, example, run, run_json

import hmmsym as hs
from hmmsym.testing import assert_result, assert_series

ZEROTH = "-p*log(p) - (1-p)*log(1-p)"


@pytest.mark.parametrize(
    "first",
    [
        "2*(1-2*p)*log((1-p)/p)*epsilon",
        "(4*p - 2)*epsilon*(ln(3*p) - log(3 - 3*p)) + O(epsilon^2)",
        "(1 − 2*p)*log((1/p - 1)**2)*(epsilon + 7*epsilon**2)",
        "4*(1-2*p)*log(sqrt(1/p - 1))*log(1 + epsilon)",
        "2*(1-2*p)*log2((1-p)/p)*log(2)*(log(1 + epsilon**2)/epsilon)",
        "epsilon*log((1/p - 1)**(2 - 4*p))",
    ],
)
def test_any_spelling_holds(first):
    assert_series(example("bsc"), claim=f"{ZEROTH} + {first}", order=1)


def test_a_tiny_slip_is_caught():
    claim = f"{ZEROTH} + (2*(1-2*p)*log((1-p)/p) + 10^-40)*epsilon"
    result = run_json("check", "@bsc", "--claim", claim, "--order", 1, code=1)
    assert (result["holds"], result["first_difference"], result["difference"]) == (
        False,
        1,
        f"1/{10**40}",
    )
    with pytest.raises(AssertionError, match=r"order 0.*\nclaimed - true = "):
        assert_series(example("bsc"), claim=f"{ZEROTH} + log(1 + 1e-40)", order=0)


def test_sympy_claims_and_bits():
    series = hs.kl_series(example("p-snr"), example("q-snr"), 3)
    assert hs.check(example("p-snr"), example("q-snr"), claim=series.as_expr(), order=3)
    assert (
        hs.check(example("p-snr"), example("q-snr"), claim=series.as_expr(), order=4).difference
        != 0
    )
    assert hs.check(example("bsc"), claim="-p*log(p, 2) - (1-p)*log2(1-p)", order=0, bits=True)
    assert hs.check(example("bsc"), claim=sp.sympify(ZEROTH) + sp.O(sp.Symbol("epsilon")), order=0)


@pytest.mark.parametrize(
    "claim, cause",
    [
        ("-p*log(p) - (1-p)*log(p-1)", "not real"),
        ("eps", "not a parameter"),
        ("log(-Abs(1-p))", "not real"),
        ("log(1-2*p) - log(2*p-1)", "not real"),
        ("1/epsilon", "pole"),
        ("log(p)/log(2)", "`bits`"),
        ("1 + O(epsilon)", "short of order"),
        ("1 + O(epsilon**2)/epsilon", "short of order"),
        ("log(sqrt(p - 1))", "not real"),
        ("__import__(p)", "not allowed"),
    ],
)
def test_a_claim_that_cannot_be_judged(claim, cause):
    with pytest.raises(hs.InputError, match=cause):
        hs.check(example("bsc"), claim=claim, order=1)


@pytest.mark.parametrize(
    "arguments, key, wrong",
    [
        (["series", "@bsc", "--order", 3, "--bits"], "coefficients", ["0"] * 4),
        (
            ["series", "@p", "@p-theta", "--order", 2, "--digits", 8],
            "coefficients",
            ["0", "0", "0.6360250"],
        ),
        (["finite", "@p-snr", "--n", 2], "block", "log(2)"),
        (["settle", "@p-am", "--order", 1], "settles_at", [1, 2]),
        (["formula", "--regime", "high-snr", "--order", 1, "--at", "@bsc"], "value", "p"),
        (["rate", "@p", "@q", "--digits", 20], "value", "0.03532834568273725842"),
        (["rate", "@p", "@q", "--digits", 5], "error", "1e-40"),
        (["rate", "@p", "@q", "--digits", 5], "exact", "log(2)/20"),
        (["rate", "@p", "@q", "--digits", 3, "--method", "sampling"], "kind", "certified"),
        (["distances", "@p", "@q"], "names", ["q", "p"]),
        (["settle", "@p-am", "--order", 1], "sharp", True),
        (["rate", "@p", "--alpha", 2], "value", "0.6"),
        (["rate", "@almost-golden", "@golden-mean"], "value", "0"),
        (["moments", "@p", "@q", "--power", 2, "--n", 3], "exact", "1/65"),
        (["distances", "@p", "@q"], "values", [["0", "0.1"], ["0.1", "0"]]),
    ],
)
def test_saved_results(tmp_path, arguments, key, wrong):
    path = tmp_path / "result.json"
    assert run(*arguments, "-o", path).exit_code == 0
    assert run_json("check", path)["holds"]
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: wrong}))
    assert not run_json("check", path, code=1)["holds"]


def test_a_saved_series_in_another_spelling_and_a_damaged_one():
    saved = hs.entropy_series(example("bsc"), 3).to_dict()
    saved["coefficients"][0] = ZEROTH
    assert hs.check_result(saved)
    assert (
        hs.check_result(saved | {"coefficients": saved["coefficients"][:2]}).first_difference == 2
    )
    for damage in ({"inputs": {}}, {"format_version": 2}, {"command": "plot"}):
        with pytest.raises(hs.InputError):
            hs.check_result(saved | damage)


@pytest.mark.parametrize(
    "path",
    sorted((ROOT / "tests" / "pinned").rglob("*.json")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_pinned_results(path):
    assert_result(path)


def test_values_reach_the_models_and_the_claim_once():
    bsc, claim = example("bsc"), f"{ZEROTH} + 2*lam*log((1-p)/p)*epsilon"
    assert hs.check(bsc, claim=claim, order=1, values={"lam": "1 - 2*p", "p": 0.3})
    assert hs.check(bsc, claim=ZEROTH.replace("p", "(p/2)"), order=0, values={"p": "p/2"})
    assert not hs.check(bsc, claim="-p*log(p)", order=0, values={"p": "p/2"})
    with pytest.raises(hs.InputError, match="no such parameter"):
        hs.check(bsc, claim=ZEROTH, order=0, values={"typo": 1})


def test_other_right_decimals_hold():
    saved = hs.kl_rate(example("p"), example("q"), 5).to_dict()
    assert hs.check_result(saved | {"value": "0.03532835", "error": "1e-8"})
    assert not hs.check_result(saved | {"value": "0.03532835", "error": "1e-9"})


P, Q = example("p"), example("q")


@pytest.mark.parametrize(
    "compute",
    [
        lambda: hs.log_likelihood_variance(P, Q, 8),
        lambda: hs.log_ratio_variance(P, Q, 8),
        lambda: hs.lyapunov_exponent(P, Q, digits=8),
        lambda: hs.streit_approximation(P, Q),
        lambda: hs.repaired_streit(P, Q, 5),
        lambda: hs.chernoff_information(P, Q, 6),
        lambda: hs.information_rate(example("fair"), example("gilbert-elliott"), 8),
        lambda: hs.entropy_series(hs.binary_symmetric(0.2), 4).evaluate(0.01),
    ],
)
def test_every_saved_number_is_checked(compute):
    saved = json.loads(compute().json())
    assert hs.check_result(saved)
    assert not hs.check_result(saved | {"value": str(float(saved["value"]) + 1e-3)})


def test_a_saved_fisher_matrix_is_checked():
    saved = hs.fisher_information(example("p-theta"), {"theta": 0}, digits=6).to_dict()
    assert hs.check_result(saved) and not hs.check_result(saved | {"values": [["1.273"]]})


def test_claims_with_logarithms_of_the_variable():
    model = example("markov-erasure").subs(p="1/2")
    claim = "(1 - epsilon)*log(2) - epsilon*log(epsilon) - (1 - epsilon)*log(1 - epsilon)"
    assert hs.check(model, claim=claim, order=6)
    assert hs.check(model, claim=f"{claim} + epsilon^3*log(epsilon)", order=6).first_difference == 3
