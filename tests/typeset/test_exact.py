"""Exact values as a reader gets them."""

import os
import subprocess
import sys

import pytest
from helpers import example, run
from reading import differ, from_text

import hmmsym as hs
from hmmsym.algebra import syntax
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, parameter
from hmmsym.algebra.signs import Signs
from hmmsym.typeset import compact, encoding, exact, text


def two_states(a, b):
    return [[f"1 - {a}", a], [b, f"1 - {b}"]]


def general_pair():
    return [hs.HMM(two_states(*names), two_states("epsilon", "epsilon")) for names in ("ab", "cd")]


def test_a_long_coefficient_prints_as_small_fractions_with_the_same_value():
    series = hs.kl_series(*general_pair(), 2)
    (printed,) = (line for line in series.text().splitlines() if line.startswith("D^(2)"))
    assert len(printed) < 1600 < len(series.to_dict()["coefficients"][2]) / 10
    assert series.latex().count("\\\\") <= 26  # rows, of which a page has as many
    assert "pi_0 = b/(a + b)" in series.text() and "pi_0" in printed
    assert not differ(from_text(series.text())[2], series[2])


def test_a_parameter_named_like_the_stationary_law_keeps_its_name():
    p, q = general_pair()
    assert "pi_0 =" not in hs.kl_series(p.subs(a="pi_0"), q, 2).text()


def test_partial_fractions_sum_to_the_value():
    value = syntax.value(syntax.parse("(a + b + c)^5/(a^2*(1 - a - b)*(2 - 3*c)^3*(1 + b^2)) + a"))
    pieces = list(compact.partial_fractions(value, ("c", "b", "a")))
    assert len(pieces) > 3 and sum(pieces, ZERO) == value


def test_the_logarithm_of_the_variable_stands_alone_and_last():
    p, x = parameter("z"), parameter("epsilon")
    value = LogLinear.of(ONE, [(x, -ONE), (p, ONE), (2 * ONE, ONE)])
    tree = exact.log_linear(value, Signs([p]), ["epsilon"])
    assert text.source(tree) == "1 + log(2) + log(z) - log(epsilon)"


def test_bits_are_logarithms_to_base_two():
    series = hs.entropy_series(example("bsc"), 3, bits=True)
    latex = series.latex(2000)
    assert r"\log_{2}" in latex and r"\frac{\frac" not in latex and r"\log 2" not in latex
    assert not any(map(differ, from_text(series.text()), series))


def test_a_long_exact_rate_comes_after_its_decimal():
    rate = hs.entropy_rate(hs.markov_chain([[0.123456, 0.876544], [0.654321, 0.345679]]))
    assert rate.text().startswith("H ≈ 0.5")
    assert rate.latex().splitlines()[1].startswith(r"H &\approx 0.5")
    assert "rounded from an exact value" in rate.latex()


def on_the_page(result):
    return " ".join(line for line in result.latex().splitlines() if not line.startswith("%"))


def test_the_page_says_what_kind_of_number_it_is():
    p, q = example("p"), example("q")
    assert "proved" in on_the_page(hs.kl_rate(p, q, bits=True))
    assert "bits" in on_the_page(hs.kl_rate(p, q, bits=True))
    assert "standard error" in on_the_page(hs.kl_rate(p, q, 3, method="sampling"))
    assert "nats" in on_the_page(hs.entropy_series(hs.binary_symmetric(0.2), 1, digits=5))
    table = hs.settling(example("p-snr"), example("q-snr"), 1)
    assert not any(line.startswith("%") for line in table.latex().splitlines())


def test_a_decimal_series_leaves_out_terms_that_round_to_zero():
    series = hs.entropy_series(hs.iid(["1/2 + x", "1/2 - x"]), 3, digits=12)
    assert "0.0000000000" not in series.latex()


def test_a_name_that_is_absent_cannot_be_renamed():
    outcome = run("series", "@bsc", "--order", 1, "--format", "latex", "--rename", "q=r")
    assert outcome.exit_code == 2 and "--rename has q" in outcome.stderr
    with pytest.raises(hs.InputError, match="names are epsilon, p"):
        hs.entropy_series(example("bsc"), 1).latex(rename={"q": "r"})


def test_printing_to_a_pipe_that_has_no_greek():
    assert encoding.within("ascii", "ε ≈ 1 ± 漢") == "epsilon ~ 1 +/- U+6F22"
    script = "import hmmsym as hs; print(hs.entropy_series(hs.binary_symmetric(0.2, '\\u03b5'), 1))"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert done.returncode == 0 and b"powers of epsilon" in done.stdout and b"~ 0.5" in done.stdout
