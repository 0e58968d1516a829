import pickle
from itertools import product

import mpmath
import published
import pytest
import sympy as sp
from helpers import eps, example, family, holds, run_json

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.series import enumeration, expansion
from hmmsym.testing import assert_series

KINDS = ["high-snr", "memoryless", "nonlinear", "memoryless-moving", "edges", "markov", "iid"]


def cross(p, q):
    return Quantity.cross_entropy(p.process, q.process)


def enumerated(p, q, order, n):
    (tally,) = enumeration.conditional_series(cross(p, q), "epsilon", order, n, n)
    return tally.coefficients([]).plain


def test_published_tables():
    claim = published.claim(published.HIGH_SNR, "epsilon")
    assert_series(example("bsc"), claim=claim, order=8, values={"lam": "1 - 2*p"})
    claim = published.claim(published.ALMOST_MEMORYLESS, "delta**2")
    assert_series(example("bsc-am"), claim=claim, order=9, values={"mu": "1 - 2*e"})


def test_the_binary_symmetric_entropy_is_as_compact_as_in_print():
    series, p = hs.entropy_series(example("bsc"), 8), sp.Symbol("p")
    assert sp.expand(series[1] - 2 * (1 - 2 * p) * sp.log((1 - p) / p)) == 0
    assert series[0].atoms(sp.log) == {sp.log(p), sp.log(1 - p)}
    for ours, theirs in zip(series.to_dict()["coefficients"], published.HIGH_SNR):
        assert len(ours.replace(" ", "")) <= 1.1 * len(theirs.replace("lam", "(1-2*p)"))


def test_known_coefficients():
    series = hs.kl_series(example("p-snr"), example("q-snr"), order=100)
    log, R = sp.log, sp.Rational
    expected = [
        (36 * log(2) + 6 * log(3) + 14 * log(7)) / 35 - log(5),
        R(-67, 175) + (14 * log(3) - 6 * log(2) - 4 * log(7)) / 35,
        R(-306179, 1029000) + R(26, 35) * log(R(7, 6)),
        R(-419272274723, 27227340000),
        R(38188596038346031, 160096759200000),
    ]
    assert [sp.expand(a - b) for a, b in zip(series, expected)] == [0] * 5
    assert abs(series[100] / sp.Float("2.591399227432705814475688e129", 30) - 1) < 1e-24
    value = sp.N(series.as_expr().subs(eps, R(1, 100)), 60)
    assert abs(value - sp.Float("0.0673331962405539192651240603425319024344870042", 60)) < 1e-45
    at = {"epsilon": "1/100"}
    assert holds(
        hs.kl_rate(example("p-snr").subs(at), example("q-snr").subs(at), digits=60),
        str(value),
        1e-59,
    )
    memoryless = hs.kl_series(example("p-am"), example("q-am"), order=10)
    assert sp.expand(memoryless[1] - R(-489268, 12028005) - R(7, 50) * log(R(893, 1023))) == 0
    assert abs(memoryless[10] - sp.Float("11752.88264214260422285711", 30)) < 1e-19


@pytest.mark.parametrize("source, scorer", list(product(KINDS, KINDS)))
def test_moments_agree_with_enumeration(source, scorer):
    seed = 7 * KINDS.index(source) + KINDS.index(scorer)
    symbols, order = (3, 2) if seed % 3 == 0 else (2, 4)
    p, q = family(source, seed, symbols), family(scorer, seed + 100, symbols)
    assert expansion.of_rate(cross(p, q), "epsilon", order).plain == enumerated(
        p, q, order, order + 2
    )
    p, q = (m.with_start([0] * (m.states - 1) + [1]) if m.parameters else m for m in (p, q))
    if q.parameters or scorer == "iid":
        assert expansion.of_conditional(cross(p, q), "epsilon", order + 1, 4).plain == enumerated(
            p, q, order + 1, 4
        )


@pytest.mark.parametrize("kind", KINDS[:5])
def test_laws(kind):
    p, q = family(kind, 1), family("high-snr", 2)
    divergence = hs.kl_series(p, q, 5)
    swapped = hs.HMM.from_edges([m[::-1, ::-1] for m in p.edges.values()])
    assert hs.kl_series(swapped, q, 5) == divergence
    split = sp.Matrix.hstack(sp.eye(p.states) / 3, 2 * sp.eye(p.states) / 3)
    doubled = hs.HMM.from_edges([sp.Matrix.vstack(m, m) * split for m in p.edges.values()])
    assert hs.kl_series(doubled, q, 5) == divergence
    assert list(hs.kl_series(p, doubled, 3)) == list(hs.kl_series(p, p, 3)) == [0] * 4
    entropy, from_uniform = hs.entropy_series(p, 5), hs.kl_series(p, hs.iid(["1/2", "1/2"]), 5)
    assert [sp.expand_log(a + b, factor=True).expand() for a, b in zip(entropy, from_uniform)] == [
        sp.log(2)
    ] + [0] * 5


def test_all_eight_parameters_symbolic():
    def model(a, b, s, t):
        return hs.high_snr([[f"1-{a}", a], [b, f"1-{b}"]], [[f"-{s}", s], [t, f"-{t}"]])

    general = hs.kl_series(model("a", "b", "s", "t"), model("c", "d", "u", "v"), 2)
    values = dict(zip(sp.symbols("a b s t c d u v"), sp.sympify("3/10, 2/5, 1, 2, 1/2, 1/4, 2, 3")))
    for ours, known in zip(general, hs.kl_series(example("p-snr"), example("q-snr"), 2)):
        assert abs(sp.N(ours.subs(values) - known, 40)) < 1e-35
    assert not general.as_expr().has(sp.Abs)


def test_a_sign_that_is_not_proved_keeps_its_bars():
    q = hs.iid(["(1 - 2*a)**2", "1 - (1 - 2*a)**2"])
    value = hs.conditional_cross_entropy(hs.iid([0.5, 0.5]), q, 1)
    for a in (0.2, 0.8):
        assert complex(value.subs("a", a)) == pytest.approx(
            -(mpmath.log(0.36) + mpmath.log(0.64)) / 2
        )


def test_zeros_that_are_zeros_nearby_too():
    chain = hs.markov_chain([["1/2 + epsilon", "1/2 - epsilon"], [1, 0]])
    assert hs.entropy_series(chain, 4, verify=True).verification
    assert hs.kl_series(chain, example("q-snr"), 4, verify=True).verification


@pytest.mark.parametrize(
    "p, q, cause",
    [
        (example("p"), example("p-theta"), "no finite form was found for coefficient 0.*`digits`"),
        (example("bursty"), None, "no finite form was found for coefficient 2.*`digits`"),
        (hs.binary_symmetric("epsilon", 0.1), None, "highest order that can be had is 1"),
        (hs.iid(["epsilon", "1 - epsilon"]), hs.iid(["-epsilon", "1 + epsilon"]), "each side"),
        (example("p-snr"), example("golden-mean"), "word 11 .* infinite"),
        (hs.iid(["1/epsilon", "1 - 1/epsilon"]), None, "there is no model"),
        (hs.iid(["epsilon - 1", "2 - epsilon"]), None, "negative"),
    ],
)
def test_failed_hypotheses_are_named(p, q, cause):
    with pytest.raises(hs.HypothesisError, match=cause):
        hs.entropy_series(p, 3) if q is None else hs.kl_series(p, q, 3)


def test_a_finite_n_needs_no_hypothesis_but_a_series():
    series = hs.kl_series(example("p"), example("p-theta"), 2, n=3)
    theta = sp.Symbol("theta")
    direct = (
        hs.conditional_kl(example("p"), example("p-theta"), 3).diff(theta, 2).subs(theta, 0) / 2
    )
    assert abs(sp.N(series[2] - direct, 30)) < 1e-25
    assert hs.entropy_series(example("p-snr").with_start([1, 0]), 2, n=1)[1] == 1 - sp.log(eps)
    rare = hs.iid(["1/2 - epsilon", "1/2 + epsilon"]), example("golden-mean")
    assert hs.kl_series(*rare, 1, n=1, digits=4).ok  # though the rate is infinite


def test_results_keep_the_callers_symbols_and_their_order():
    p, e = sp.symbols("lambda E", positive=True)
    series = hs.entropy_series(hs.binary_symmetric(p, e), 3, var=e)
    assert series.as_expr().free_symbols == {p, e}
    assert pickle.loads(pickle.dumps(series)) == series
    assert series._repr_latex_().startswith(r"\begin{align*}")
    assert sp.sympify(series.to_dict()["coefficients"][0]).free_symbols == {sp.Symbol("lambda")}
    for k in (4, -1):
        with pytest.raises(IndexError):
            series[k]


def test_integers_too_long_for_python_to_print():
    model = hs.binary_symmetric(p="1/" + "1234567" * 40)
    series = hs.entropy_series(model, 12)
    assert max(map(len, series.to_dict()["coefficients"])) > 9000
    assert "digits>" in repr(series) and "…" not in series.text()
    assert hs.check_result(series.to_dict()) and series.latex() and series[12].is_Rational


def test_bits_and_other_points():
    bits = run_json("series", "@bsc-am", "--order", 2, "--bits", "--set", "e=0")["coefficients"]
    assert [sp.sympify(c) for c in bits] == [1, 0, -2 / sp.log(2)]
    mirrored = hs.entropy_series(example("bsc"), 3, around=1)
    assert mirrored[3] == -hs.entropy_series(example("bsc"), 3)[3]


def test_radius_and_pade():
    model = example("bsc").subs(p="1/5")
    series = hs.entropy_series(model, 100)
    assert series.radius() == pytest.approx(0.017, abs=0.001)
    far = series.evaluate("1/5")
    assert "Padé" in far.method and far.kind == "certified"
    assert abs(far.value - mpmath.mpf("0.66500513178794699290")) < 1e-14 and holds(
        far, "0.66500513178794699290"
    )
    near = series.evaluate("1/1000")
    assert holds(hs.entropy_rate(model.subs(epsilon="1/1000"), 60), near.value, near.error + 1e-59)
    even = hs.entropy_series(example("bsc-am").subs(e="1/10"), 21)
    assert holds(even.pade(0.3), hs.entropy_rate(example("bsc-am").subs(e="1/10", delta=0.3)).value)


def test_a_unifilar_model_expands_at_any_point():
    even, a = hs.HMM.from_edges([[["a", 0], [0, 0]], [[0, "1 - a"], [1, 0]]]), sp.Symbol("a")
    truth = -(a * sp.log(a) + (1 - a) * sp.log(1 - a)) / (2 - a)
    series = hs.entropy_series(even, 3, around="1/3")
    assert abs(sp.N(series[3] - truth.diff(a, 3).subs(a, sp.Rational(1, 3)) / 6, 40)) < 1e-35
    assert sp.expand(hs.entropy_series(even, 3)[1] - (1 - sp.log(a)) / 2) == 0


def test_a_limit_that_differs_from_the_rate_at_the_point_says_so():
    leak = hs.HMM([["1 - epsilon", "epsilon"], [0, 1]], [[0.5, 0.5], [0.9, 0.1]], start=[1, 0])
    for options in ({}, {"digits": 8}):
        assert "differs" in hs.cross_entropy_series(leak, example("coin"), 1, **options).text()
    transient = hs.HMM([[1, 0], [0.1, 0.9]], [[0.1, 0.9], [1, 0]], start=["1 - epsilon", "epsilon"])
    assert "differs" in hs.cross_entropy_series(hs.iid([1, 0]), transient, 1).text()
    assert (
        "limit" not in hs.kl_series(example("coin"), hs.iid(["epsilon", "1 - epsilon"]), 1).text()
    )


def test_a_sum_is_measured_against_the_rate():
    p, q = hs.binary_symmetric(0.2), hs.binary_symmetric(0.3)
    with pytest.warns(UserWarning, match="out of reach"):
        far = hs.kl_series(p, q, 10).evaluate(0.3)
    assert far >= 0 and holds(far, "0.001093845039395", 1e-15)
    rounded = hs.entropy_series(example("p-theta"), 8, digits=6).evaluate("0.001")
    assert holds(rounded, "0.661216386268992", 1e-15)
    assert holds(hs.entropy_series(p, 0).evaluate(0.2), "0.66500513178794699290")


def test_slices_and_sympy():
    series = hs.entropy_series(hs.binary_symmetric(0.2), 3)
    assert series[1:3] == [series[1], series[2]] and sp.sympify(series) == series.as_expr()
    assert r"\epsilon^{3}" in sp.latex(series)
