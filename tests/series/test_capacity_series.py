"""Capacities as series: against known coefficients, textbook formulas and certified capacities."""

import random
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from helpers import eps, example, laws, run_json

import hmmsym as hs
from hmmsym.windows import memory

GOLDEN, FLIP, L = example("golden"), example("flip"), sp.log(eps)


def weights(coefficient):
    return [float(w) for w in getattr(coefficient, "weights", [coefficient])]


def test_the_golden_mean_exactly_and_in_decimals():
    exact, decimals = (
        hs.capacity_series(GOLDEN, FLIP, 2),
        hs.capacity_series(GOLDEN, FLIP, 3, digits=30),
    )
    assert exact[0] == sp.log((1 + sp.sqrt(5)) / 2)
    assert sp.expand(exact[2]).coeff(L, 2) == 12 * sp.sqrt(5) / 25 - 1
    gaps = (sp.N((a - sp.sympify(b)).subs(eps, 3), 40) for a, b in zip(exact, decimals))
    assert max(map(abs, gaps)) < 1e-29
    assert weights(decimals[3]) == pytest.approx(
        [0.15700950248, 0.34945372141, 0.17994539936, 0.02453887794], abs=1e-11
    )
    assert "formal" in exact.text() and "O(epsilon**3*log(epsilon)**3)" in exact.text()
    assert hs.check_result(exact.to_dict()) and hs.check_result(decimals.to_dict())
    assert hs.check_result(decimals[3].weights[2].to_dict())


def test_erasures_bring_no_logarithm():
    series = hs.capacity_series(GOLDEN, example("erase"), 3, digits=11)
    assert list(map(float, series[1:])) == pytest.approx(
        [-0.38316233773, -0.05415818003, -0.02201177499], abs=1e-11
    )
    assert "O(epsilon**4)" in series.text()


@pytest.mark.parametrize(
    "channel, claim",
    [
        (FLIP, "log(2) - h(epsilon) + O(epsilon^4)"),
        (example("erase"), "(1 - epsilon)*log(2) + O(epsilon^4)"),
        (
            hs.Channel([["1 - a*epsilon", "a*epsilon"], ["a*epsilon", "1 - a*epsilon"]]),
            "log(2) - h(a*epsilon)",
        ),
    ],
)
def test_without_a_constraint_it_is_the_textbook_series(channel, claim):
    assert hs.check(example("fair"), channel, claim=claim, order=3, statistic="capacity")


def test_the_z_channel_is_the_expansion_of_its_formula():
    x, log = sp.symbols("x log")
    formula = sp.log(1 + (1 - x) * sp.exp(x * log / (1 - x)))
    series = hs.capacity_series(example("fair"), hs.z_channel(), 4).as_expr()
    assert sp.expand(series.subs(L, log).subs(eps, x) - formula.series(x, 0, 5).removeO()) == 0


def leaky(seed):
    """A random constraint and a random channel with zeros, which is noiseless at 0."""
    rng = random.Random(seed)
    source = [
        GOLDEN,
        hs.rll(0, 2),
        hs.rll(1, 2),
        hs.markov_chain(np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]]), rescale=True),
    ][seed % 4]
    inputs = len(source.alphabet)
    clean = sp.eye(inputs).row_join(sp.zeros(inputs, seed % 2))
    return source, hs.Channel(
        clean + eps * (sp.Matrix(laws(rng, *clean.shape, 0.3).tolist()) - clean)
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_cases_against_certified_capacities_and_longer_windows(seed, monkeypatch):
    series = hs.capacity_series(*leaky(seed), 2, digits=12)
    near = hs.capacity(leaky(seed)[0], leaky(seed)[1].subs(epsilon="1e-5"), 12)
    assert abs(float(series.subs(epsilon="1e-5")) - float(near)) < 2e-12
    length = memory.window_length
    monkeypatch.setattr(memory, "window_length", lambda *given: length(*given) + 1)
    assert hs.capacity_series(*leaky(seed), 2, digits=12).text() == series.text()


def test_verification_passes_the_series_and_fails_a_wrong_one():
    saved = run_json("capacity", "@golden", "--through", "@flip", "--order", 2, "--verify")
    assert saved["formal"] and saved["verification"]["checks"][0]["through_order"] == 2
    series = hs.capacity_series(GOLDEN, FLIP, 2, digits=12)
    assert not hs.verify(replace(series, terms=[*series[:2], series[1]]))


def test_the_o_term_of_a_claim_must_have_enough_logarithms():
    claim = "0.481212 + (-0.789594 + 0.552786*log(epsilon))*epsilon + O(epsilon^2*log(epsilon)^{})"
    given = {"order": 1, "statistic": "capacity", "rounded": True}
    assert hs.check(GOLDEN, FLIP, claim=claim.format(2), **given)
    assert hs.check(GOLDEN, FLIP, claim=claim.format(1), **given).first_difference == 2


@pytest.mark.parametrize("channel, around", [(FLIP, "1/10"), (example("dicode"), 0)])
def test_a_channel_that_is_not_noiseless_and_memoryless_is_refused(channel, around):
    with pytest.raises(hs.HypothesisError, match="memoryless channel that is noiseless"):
        hs.capacity_series(GOLDEN, channel, 1, around=around)


def test_an_exact_series_past_the_limit_advises_decimals():
    with pytest.raises(hs.LimitError, match="give `digits`"):
        hs.capacity_series(GOLDEN, FLIP, 6)


@pytest.mark.parametrize("source, back, order", [("fair", "0", 3), ("golden", "epsilon", 2)])
def test_a_remainder_that_changes_sign_does_not_fail_a_right_series(source, back, order):
    channel = hs.Channel([["1 - 2*epsilon", "2*epsilon"], [back, f"1 - {back}"]])
    assert hs.verify(hs.capacity_series(example(source), channel, order))


def test_the_o_term_has_a_logarithm_however_light_and_none_for_erasures():
    right, wrong = "1 - epsilon - epsilon/10^60", "epsilon/10^60"
    faint = hs.Channel([[right, wrong, "epsilon"], [wrong, right, "epsilon"]])
    assert "O(epsilon*log(epsilon))" in hs.capacity_series(example("fair"), faint, 0).text()
    erasures = example("erase").subs(epsilon="a*epsilon")
    assert "O(epsilon**2)" in hs.capacity_series(example("golden"), erasures, 1).text()


def test_a_long_coefficient_is_checked_as_it_is_printed():
    source = hs.markov_chain([[0, 1, 1], [1, 1, 1], [0, 1, 0]], rescale=True)
    channel = hs.Channel([["1-x", 0, 0, "x"], [0, 1, 0, 0], [0, 0, "1-3*x", "3*x"]])
    printed = hs.capacity_series(source, channel, 1).text()
    assert hs.check(source, channel, claim=printed, order=1, statistic="capacity")
