"""Series of variances, excesses and Rényi rates, against enumerated laws and against numbers."""

from dataclasses import replace

import mpmath
import pytest
import sympy as sp
from helpers import eps, example, family, run, run_json, word_laws

import hmmsym as hs

BSC, GOLDEN = example("bsc"), example("golden-bsc")
TINY = sp.Rational(1, 10**12)


def block(p, q, n, statistic):
    """The mean, the variance or the log-moment of −log P, or of log(P/Q), on n symbols."""
    chances = word_laws(p, n)
    logs = (
        [mpmath.log(a / b) for a, b in zip(chances, word_laws(q, n))]
        if q
        else [-mpmath.log(a) for a in chances]
    )
    mean = mpmath.fdot(chances, logs)
    if statistic == "variance":
        return mpmath.fdot(chances, [(x - mean) ** 2 for x in logs])
    return (
        mean
        if statistic == "mean"
        else mpmath.log(mpmath.fdot(chances, [mpmath.exp(statistic * x) for x in logs]))
    )


def miss(series, truth, at=TINY):
    """The error of a series at a small value, in units of its last power."""
    total = sp.N(series.as_expr().subs(eps, at), 60)
    return abs(mpmath.mpf(total) - truth) / mpmath.mpf(at) ** series.order


@pytest.mark.parametrize("kind, seeds", [("memoryless", (0,)), ("memoryless-moving", (1, 2))])
def test_almost_memoryless_models_against_the_enumerated_laws(kind, seeds):
    """Their memory is finite at each order, so the increments of short blocks are the rates."""
    p, q = [*(family(kind, seed) for seed in seeds), None][:2]
    near = [model and model.subs(epsilon=TINY) for model in (p, q)]
    with mpmath.workdps(60):

        def step(statistic):
            return block(*near, 6, statistic) - block(*near, 5, statistic)

        assert miss(hs.variance_series(p, q, order=2), step("variance")) < 1e-9
        assert (
            miss(hs.excess_series(p, q, order=2), block(*near, 6, "mean") - 6 * step("mean")) < 1e-9
        )
        tilt = mpmath.mpf(1.5 if q else -1.5)
        assert miss(hs.renyi_series(p, q, alpha=2.5, order=2, digits=40), step(tilt) / tilt) < 1e-9


SUBJECTS = {
    "high SNR": (family("high-snr", 1), family("nonlinear", 2)),
    "zeros": (GOLDEN.subs(q="1/3"), None),
    "zeros in both": (GOLDEN.subs(q="1/3"), GOLDEN.subs(q="3/5")),
    "information": (hs.markov_chain([[0.7, 0.3], [0.6, 0.4]]), example("flip")),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_series_against_numbers_at_a_tiny_value(name):
    p, q = SUBJECTS[name]
    at = sp.Rational(1, 10**7)
    near = [model.subs(epsilon=at) if model and model.parameters else model for model in (p, q)]
    variance = (hs.log_ratio_variance if q else hs.log_likelihood_variance)(*near, 10)
    with mpmath.workdps(30):
        assert miss(hs.variance_series(p, q, order=1), variance.value, at) < 2e-3
        assert miss(hs.excess_series(p, q, order=1), hs.excess(*near, 10).value, at) < 2e-3
        assert (
            miss(
                hs.renyi_series(p, q, alpha=2, order=1),
                hs.renyi_rate(*near, 2, 10).value,
                at,
            )
            < 2e-3
        )


def test_known_coefficients():
    bsc, at_three = (
        BSC.subs(p="1/5"),
        lambda series: [float(sp.sympify(c).subs(eps, sp.E**3)) for c in series],
    )
    assert at_three(hs.variance_series(bsc, order=2)) == pytest.approx(
        [0.30748992891, -0.55969710652, -24.55973786794], abs=1e-10
    )
    assert at_three(hs.excess_series(bsc, order=2)) == pytest.approx(
        [0.19274475702, -1.66355323334, 11.22605323335], abs=1e-10
    )
    assert at_three(hs.renyi_series(bsc, alpha=0.5, order=3)) == pytest.approx(
        [0.5877866649, 1.25, -13.06640625, 203.559366862], abs=1e-9
    )
    first = 0.15978977907 + 0.39617097877 * 3 + 5 / 12 * 9
    assert at_three(hs.variance_series(GOLDEN.subs(q="1/3"), order=1))[1] == pytest.approx(
        first, abs=1e-10
    )


def test_symbolic_series_print_check_and_save():
    series = hs.variance_series(GOLDEN, order=1, bits=True)
    assert "bits squared" in series.text() and r"(\log_{2} \epsilon)^{2}" in series.latex()
    assert series.subs(q="1/3") == hs.variance_series(GOLDEN.subs(q="1/3"), order=1, bits=True)
    assert hs.check(GOLDEN, claim=series.text(), order=1, statistic="variance", bits=True)
    saved = series.to_dict()
    assert hs.check_result(saved)
    doubled = [saved["coefficients"][0], f"2*({saved['coefficients'][1]})"]
    assert hs.check_result(saved | {"coefficients": doubled}).first_difference == 1
    assert "p*(1 - p)*log((1 - p)/p)**2" in hs.variance_series(BSC, order=0).text()
    assert not (series - series)[1]


def test_a_claim_needs_the_square_of_the_logarithm_in_its_o_term():
    coin = hs.iid(["1 - x", "x"])
    assert hs.check(coin, claim="O(x*log(x)^2)", order=0, statistic="variance")
    assert not hs.check(coin, claim="O(x*log(x))", order=0, statistic="variance")


def test_a_closed_form_is_expanded_where_no_window_serves():
    even = hs.HMM.from_edges([[["1/2 - x", 0], [0, 0]], [[0, "1/2 + x"], [1, 0]]])
    series, x = hs.variance_series(even, order=2), sp.Symbol("x")
    closed = hs.log_likelihood_variance(even).expr
    assert all(
        abs(sp.N(c - closed.diff(x, k).subs(x, 0) / sp.factorial(k))) < 1e-12
        for k, c in enumerate(series)
    )


def test_another_point_and_several_variables():
    coin, x = hs.iid(["1 - x", "x"]), sp.Symbol("x")
    assert sp.expand(hs.variance_series(coin, order=1, around=1)[1] + sp.log(1 - x) ** 2) == 0
    three = hs.iid(["1 - x - y", "x", "y"])
    claim = "x*log(x)^2 + y*log(y)^2"
    assert hs.check(three, claim=claim, order=1, var=["x", "y"], statistic="variance")


@pytest.mark.parametrize(
    "flags", [["--variance"], ["--excess"], ["--alpha", "1/2", "--digits", "20"]]
)
def test_the_command_verifies_and_saves(flags):
    saved = run_json("series", "@bsc", "--set", "p=1/5", "--order", 2, "--bits", "--verify", *flags)
    assert saved["verification"]["checks"][0]["through_order"] == 2
    assert hs.check_result({key: value for key, value in saved.items() if key != "verification"})


def test_verification_fails_a_wrong_coefficient():
    series = hs.variance_series(BSC, order=2)
    assert not hs.verify(replace(series, terms=[*series.terms[:2], -series.terms[2]]))


@pytest.mark.parametrize(
    "words, cause",
    [
        (
            ["@golden-bsc", "--set", "q=1/3", "--alpha", "1/2"],
            "the power epsilon^(1/2), which is not whole",
        ),
        (["@bsc", "--set", "p=1/5", "--variance", "--around", "1/10"], "steps back"),
        (["@bsc", "--set", "epsilon=1/10", "--excess"], "forget"),
        (["@bsc", "--set", "epsilon=1/10", "--variance"], "several closed classes"),
        (["@bsc", "--variance", "--n", "3"], "takes no --n"),
        (["@bsc", "--alpha", "2"], "a value for p"),
        (["@bsc", "--alpha", "inf"], "no series"),
    ],
)
def test_refusals(words, cause):
    outcome = run("series", "--order", 1, *words)
    assert outcome.exit_code == 2 and cause in outcome.stderr


def test_an_error_in_a_prediction_that_lasts_is_not_dropped_from_the_variance():
    """Q's state is reset by two rare symbols. It shifts the score by ±x for a time 1/(2x²)."""
    eighth = "1/8"
    q = hs.HMM.from_edges(
        [
            [["1/4", 0], [0, "1/4 + x"]],
            [["1/2", 0], [0, "1/2 - x"]],
            [[eighth, 0], [eighth, 0]],
            [[0, eighth], [0, eighth]],
        ]
    )
    often, seldom = (hs.iid([f"1/2 - {rare}"] * 2 + [rare] * 2) for rare in ("x^2", "x^3"))
    assert sp.expand(hs.variance_series(often, q, order=0)[0]) == (1 + sp.log(2) ** 2) / 4
    with pytest.raises(hs.HypothesisError, match="without bound"):
        hs.variance_series(seldom, q, order=0)


@pytest.mark.parametrize("law", [["1/10", "9/10"], ["9/10", "1/10"]])
def test_zeros_of_q_that_split_the_weights_of_a_renyi_rate(law):
    p, q = hs.iid(law), hs.markov_chain([["1 - x^2", "x^2"], ["1/2", "1/2"]])
    found = hs.renyi_series(p, q, order=1, alpha="1/2")
    rate = hs.renyi_rate(p, q.subs(x="1e-8"), "1/2", 14)
    assert abs(float(found[0]) + float(found[1]) * 1e-8 - float(rate)) < 1e-13


def test_a_double_root_of_the_weights_is_refused():
    q = hs.markov_chain([["1 - x^2", "x^2"], ["x^2", "1 - x^2"]])
    with pytest.raises(hs.HypothesisError, match="weigh the same"):
        hs.renyi_series(example("fair"), q, order=1, alpha="1/2")


def test_too_many_windows_are_refused_or_left_for_a_closed_form():
    with pytest.raises(hs.LimitError, match="windows"):
        hs.variance_series(example("bsc"), order=40)
    even = hs.even_process("1/2 + x")
    assert hs.variance_series(even, order=12)[2] == hs.variance_series(even, order=2)[2]
