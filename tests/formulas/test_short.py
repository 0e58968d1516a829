"""The printed form of a formula: that it is short, complete and, read as text, right."""

import json
import random
import re
from itertools import product

import pytest
from flint import fmpq
from helpers import ROOT, run

import hmmsym as hs
from hmmsym.formulas import confirmation, regimes
from hmmsym.formulas.clusters import Regime
from hmmsym.formulas.short import subscript


@pytest.mark.parametrize("regime, entropy", list(product(Regime, [False, True])))
def test_the_printed_text_has_the_value_of_the_series_engine(regime, entropy):
    rng = random.Random(7)
    models = [regimes.random_model(regime, n, 3, rng) for n in ([2] if entropy else [2, 4])]
    series = hs.entropy_series(*models, 4) if entropy else hs.kl_series(*models, 4)
    matrices = [regimes.matrices(regime, m.process, series.variable) for m in models]
    for order, bits in [*product(range(5), [False]), (1, True), (2, True), (3, True)]:
        printed = hs.closed_form(regime, order, entropy=entropy, bits=bits).text()
        (_, formula), *where = re.findall(r"^(\S+) = (.*)$", printed, re.MULTILINE)
        value = confirmation.PrintedFormulas(regime, matrices, dict(where)).value(formula)
        unit = confirmation.stand_in_log(fmpq(2)) if bits else 1
        assert value * unit == confirmation.stand_in(series.terms[order])


def test_the_second_order_completes_its_square():
    assert hs.closed_form("high-snr", 2).to_dict()["short"] == (
        "E[1/2*Delta_123**2 + Delta_123*Delta_234"
        " + b_lambda_1234*log(m_lambda[X_2,X_3]/m_mu[X_2,X_3]) - b_mu_1234]"
    )


@pytest.mark.parametrize("regime", Regime)
def test_it_is_short(regime):
    assert len(hs.closed_form(regime, 2).to_dict()["short"]) <= 120
    assert len(hs.closed_form(regime, 3).to_dict()["short"]) <= 260


@pytest.mark.parametrize("regime, order", list(product(Regime, [0, 3, 6])))
def test_every_letter_is_defined(regime, order):
    formula = hs.closed_form(regime, order)
    saved, text = formula.to_dict(), formula.text()
    equations = " ".join([saved["short"], *saved["where"].values()])
    used = set(re.findall(r"\b([A-Za-z]+?)(?:_lambda|_mu|_eta)", equations))
    prose = " ".join(line for line in text.splitlines() if not re.match(r"\S+ = ", line))
    defined = set(re.findall(r"\b([A-Za-z]+?)_eta", " ".join([prose, *saved["where"]])))
    assert used and used <= defined
    assert not re.search(r"\b[a-z]\d|diag", text)


def test_renaming_reaches_the_sentences():
    latex = hs.closed_form("almost-memoryless", 2).latex(rename={"lambda": "P", "mu": "Q"})
    assert "model $P$ generates" in latex and r"\lambda" not in latex and r"\mu" not in latex


def test_sites_past_nine_stay_apart():
    assert [subscript(range(7, last)) for last in (10, 11)] == ["789", "7_8_9_10"]


def saved_formulas():
    for name in ("formula", "formula-memoryless"):
        yield json.loads((ROOT / "tests" / "pinned" / f"{name}.json").read_text())
    yield hs.closed_form("high-snr", 3).to_dict()
    yield hs.closed_form("almost-memoryless", 2, bits=True).to_dict()


def checked(tmp_path, saved):
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    return run("check", tmp_path / "saved.json")


@pytest.mark.parametrize(
    "saved", list(saved_formulas()), ids=["old", "old matrices", "new", "bits"]
)
def test_a_saved_formula_holds_only_if_each_field_does(tmp_path, saved):
    assert checked(tmp_path, saved).exit_code == 0
    last = list(saved["where"])[-1]
    false_fields = [
        ("short", saved["short"].replace("1/2", "1/3", 1)),
        ("formula", saved["formula"].replace("1/2", "1/3", 1)),
        ("formula", saved["formula"].replace("s - 1", "k - 1")),
        ("where", saved["where"] | {last: f"2*({saved['where'][last]})"}),
        ("where", saved["where"] | {"unused[i]": "i"}),
        ("where", {}),
    ]
    for field, false in false_fields:
        outcome = checked(tmp_path, saved | {field: false})
        assert outcome.exit_code == 1 and field in outcome.stdout


def test_another_spelling_holds():
    formula = hs.closed_form("high-snr", 0, entropy=True)
    assert formula.is_spelled_by("-E[log(m[X_4,X_5])]", {})
    assert formula.is_spelled_by("sum_{i,j} pi[i]*w[i,j]", {"w[a,b]": "m[a,b]*log(1/m[a,b])"})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "E[",
        "__import__('os').getcwd()",
        "(" * 5000,
        "-" * 5000 + "1",
        "m[i,j]",
        "m[i,i]",
        "1/0",
        "log(0)",
        "log(" + "9" * 5000 + ")",
        "9**(1/2)",
        "sum_{i} 1",
        "E[m_1]",
        "-E[log(m[X_1,X_2])] 1",
        ["-E[log(m[X_1,X_2])]"],
    ],
    ids=lambda text: str(text)[:20],
)
def test_text_that_is_no_formula_is_false(text):
    assert not hs.closed_form("high-snr", 0, entropy=True).is_spelled_by(text, {})


def test_a_huge_table_is_refused_before_it_is_made():
    text = "sum_{i} (((pi[i]**99)**99)**99)**99 + (((((2**99)**99)**99)**99)**99)**99"
    with pytest.raises(hs.LimitError):
        hs.closed_form("high-snr", 0, entropy=True).is_spelled_by(text, {})
