"""Series as an author writes them: short, equal to the exact value, and fit to be pinned."""

import random
import re
from functools import cache

import pytest
import sympy as sp
from helpers import example, run
from reading import differ, from_latex, from_text

import hmmsym as hs
from hmmsym.algebra import syntax
from hmmsym.typeset import nesting, text

FLIP = hs.binary_symmetric_channel()


def noisy(a, b):
    return hs.through(hs.markov_chain([[f"1 - {a}", a], [b, f"1 - {b}"]]), FLIP)


def golden(q="q"):
    return example("golden-bsc").subs(q=q)


# For each kind of series: its models, and its options.
KINDS = {
    "a symmetric chain": ([example("bsc")], {"order": 4}),
    "logarithms": ([golden()], {"order": 2}),
    "bits": ([golden()], {"order": 2, "bits": True}),
    "numbers": ([example("rll13-bsc")], {"order": 2}),
    "erasures": ([example("markov-erasure")], {"order": 2}),
    "named pieces": ([hs.rll(1, 3), FLIP], {"order": 1}),
    "nested pieces": ([hs.rll(2, 5), FLIP], {"order": 1, "bits": True}),
    "a stationary law": ([noisy("a", "b"), noisy("c", "1/3")], {"order": 2}),
    "names that are taken": ([noisy("A", "Z"), noisy("h", "Z")], {"order": 1}),
    "finite N": ([golden()], {"order": 2, "n": 3}),
    "from below": ([hs.iid(["a*x", "a - a*x", "1 - a"])], {"order": 2, "var": "x", "around": 1}),
    "about a long decimal": ([hs.iid()], {"order": 2, "around": "0.381966"}),
    "two variables": ([hs.iid(["1 - a - b*c", "a", "b*c"])], {"order": 2, "var": ["a", "b"]}),
    "long decimals": ([golden("0.381966")], {"order": 2}),
    "long decimals in bits": ([golden("0.381966")], {"order": 1, "bits": True}),
    "long decimals and a name": ([noisy("a", "0.381966")], {"order": 1}),
    "long decimals in a logarithm": (
        [hs.iid(["a*0.123457 + b/3", "1 - a*0.123457 - b/3 - x", "x"])],
        {"order": 1, "var": "x"},
    ),
    "rounded": ([golden("1/3")], {"order": 2, "digits": 8}),
    "rounded in bits": ([golden("1/3")], {"order": 2, "digits": 8, "bits": True}),
    "estimated inside": (
        [example("bsc").subs(p="1/5")],
        {"order": 1, "digits": 5, "around": "0.1"},
    ),
}
ROUNDED = [kind for kind in KINDS if re.search("decimal|rounded|estimated", kind)]


@cache
def series_of(kind):
    (first, *rest), options = KINDS[kind]
    if not rest:
        return hs.entropy_series(first, **options)
    return (hs.information_series if rest[0] is FLIP else hs.kl_series)(first, *rest, **options)


def checked(kind, claim):
    models, options = KINDS[kind]
    options = {name: value for name, value in options.items() if name != "digits"}
    return hs.check(*models, claim=claim, rounded=kind in ROUNDED, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_printed_series_holds_as_a_claim_until_it_is_changed(kind):
    printed = series_of(kind).text()
    outcome = checked(kind, printed)
    assert outcome and hs.check_result(outcome.to_dict())
    order = KINDS[kind][1]["order"]
    extra = "a**2/10**5" if kind == "two variables" else "1/10**3"
    changed = re.sub(rf"(\^\({order}\) [=≈] )", rf"\g<1>{extra} + ", printed)
    assert checked(kind, changed).first_difference == order


@pytest.mark.parametrize("kind", ["named pieces", "a stationary law", "bits"])
def test_each_printed_definition_counts(kind):
    lines = series_of(kind).text().splitlines()
    places = [k for k, line in enumerate(lines) if re.match(r"\w+(\(x\))? = ", line)]
    for k in places:
        assert not checked(kind, "\n".join([*lines[:k], f"{lines[k]} + 1/9", *lines[k + 1 :]]))
    assert places


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "estimated inside"])
def test_sympy_reads_the_same_value_from_text_and_latex(kind):
    series, tolerance = series_of(kind), 1e-5 if kind in ROUNDED else 1e-30
    printed = from_text(series.text())
    assert len(printed) == len(series)
    assert not any(differ(a, sp.sympify(b), tolerance) for a, b in zip(printed, series))
    for width in (150, "one-column"):
        latex = series.latex(width).replace(r"O_{\text{ray}}", "O")
        assert not differ(from_latex(latex), series.as_expr(), tolerance)


def test_the_binary_entropy_is_named_and_defined_once():
    series = series_of("logarithms")
    assert "H^(0) = h(q)/(1 + q)\n" in series.text() and series.text().count("h(x) =") == 1
    assert series.latex().count("h (x) =") == 1
    assert "H^(1) = -2*h(p) + h(2*p*(1 - p))" in series_of("erasures").text()
    assert "h(" not in series_of("names that are taken").text()


def test_run_lengths_take_ten_rows_of_a_column_and_name_their_denominator():
    latex = series_of("named pieces").latex("two-column")
    assert latex.count("\\\\\n") + latex.count(r"\begin{align") <= 10
    assert latex.count("Z = ") == 1 and r"\bar{x} = 1 - x" in latex
    assert "\n&" + 2 * r"\quad " in latex  # inside the bracket


def test_nested_polynomials_keep_their_value():
    rng = random.Random(0)
    factors = ["a", "b", "c", "(1 - a)", "(1 - b)", "(1 - c)", "2", "(-1)"]
    for _ in range(100):
        source = "+".join("*".join(rng.choices(factors, k=4)) for _ in range(rng.randint(2, 5)))
        if value := syntax.value(syntax.parse(source)):
            assert syntax.value(syntax.parse(text.source(nesting.short(value)))) == value


def test_long_decimals_print_as_decimals_and_are_saved_exactly():
    series = series_of("long decimals")
    assert "H^(1) ≈ 0.210406241888 - 0.447213589078*log(epsilon)" in series.text()
    assert "7537" not in series.text() + series.latex() and r"H &\approx" in series.latex()
    assert "309017/690983*log(7537)" in series.to_dict()["coefficients"][0]
    assert "(0.381966 + a)" in series_of("long decimals and a name").text()
    assert "powers of p - 0.381966" in series_of("about a long decimal").text()
    for exact in ("0.125", "1e-7", "1234/6789"):
        assert "H^(1) = " in hs.entropy_series(golden(exact), 1).text()


def test_polynomials_whose_terms_cancel_are_not_rounded():
    flips = [["1 - epsilon", "epsilon"], ["epsilon", "1 - epsilon"]]
    series = hs.entropy_series(hs.HMM([["1 - p", "p"], [0.2718, 0.7282]], flips), 4)
    assert "H^(0) ≈" in series.text() and "H^(4) = " in series.text()


def test_a_definition_takes_a_letter_that_is_no_parameter():
    assert "h(y) = " in hs.entropy_rate(hs.iid(["x", "1 - x"])).text()


def test_decimals_in_bits_name_the_natural_logarithm():
    assert "*ln(x)" in hs.entropy_series(hs.iid(["1 - x", "x"]), 1, digits=4, bits=True).text()


def test_a_long_order_is_no_fraction():
    assert str(hs.renyi_rate(hs.iid([0.5, 0.5]), alpha=1 / 1.1)).startswith("H_0.909090... ")
    assert str(hs.renyi_rate(hs.iid([0.5, 0.5]), alpha="1/1.1")).startswith("H_10/11 ")


def test_sentences_and_tables_set_their_symbols_as_mathematics():
    flips = [["1 - p", "p"], ["p", "1 - p"]]
    limit = hs.cross_entropy_series(hs.markov_chain(flips, [1, 0]), hs.iid([0.1, 0.9]), 0)
    assert "the limit from $p > 0$" in limit.latex() and "the limit from p > 0" in limit.text()
    table = hs.settling(golden(), order=1).latex()
    assert r"$a_{k} + b_{k} \log \epsilon$" in table and "$N$ &" in table and r"\_" not in table
    fisher = hs.fisher_information(hs.iid(["1 - theta", "theta"]), {"theta": 0.5})
    assert r"$\theta$ &" in fisher.latex()
    assert r"sought at $p = " in run("radius", "@bsc", "--format", "latex").stdout
