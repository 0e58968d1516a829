import pickle
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import sympy as sp
from flint import fmpq
from helpers import eps, example, run_json

import hmmsym as hs
from hmmsym.algebra.logs import LogLinear
from hmmsym.formulas.clusters import Regime
from hmmsym.formulas.regimes import random_model

delta = sp.Symbol("delta")


def zuk_30(p, q):
    """The first-order term of Zuk (30), as printed."""
    (pl, ml, tl), (pm, mm, tm) = (
        (m.stationary, m.transition, m.emission.diff(eps)) for m in (p, q)
    )
    return sum(
        pl[i] * ml[i, n] * ml[n, k] * (
            tl[n, j] * sp.log(pl[i] * ml[i, j] * ml[j, k] / (pm[i] * mm[i, j] * mm[j, k]))
            - mm[i, j] * mm[j, k] * tm[j, n] / (mm[i, n] * mm[n, k])
        )
        for i, j, k, n in product(range(p.states), repeat=4)
    )  # fmt: skip


def zuk_34(p, q):
    a, b = (m.stationary.subs(delta, 0) * m.emission for m in (p, q))
    return sum(x * sp.log(x / y) for x, y in zip(a, b))


def is_zero(expression):
    """Exactly, by SymPy alone: logarithms of irreducible factors are independent."""

    def split(argument):
        top, bottom = sp.fraction(sp.cancel(argument))
        total = 0
        for side, sign in ((top, 1), (bottom, -1)):
            constant, factors = sp.factor_list(side)
            for base, power in [*sp.factorint(abs(constant)).items(), *factors]:
                total += sign * power * sp.Symbol(f"log|{base}|")
        return total

    plain = expression.replace(sp.log, split)
    logs = [s for s in plain.free_symbols if s.name.startswith("log")]
    parts = [plain.subs(dict.fromkeys(logs, 0)), *(plain.diff(s) for s in logs)]
    return all(sp.cancel(sp.together(part)) == 0 for part in parts)


def two_by_two(a, b):
    return [[f"1 - {a}", a], [b, f"1 - {b}"]]


def test_zuk_30_and_34_as_identities():
    p, q = (
        hs.high_snr(two_by_two(a, b), [[f"-{s}", s], [t, f"-{t}"]])
        for a, b, s, t in ("abst", "cduv")
    )
    assert is_zero(hs.closed_form("high-snr", 1).evaluate(p, q) - zuk_30(p, q))
    assert not is_zero(hs.closed_form("high-snr", 1).evaluate(q, p) - zuk_30(p, q))
    p, q = (
        hs.almost_memoryless([x, f"1 - {x}"], [[-1, 1], [2, -2]], two_by_two(a, b))
        for x, a, b in ("xab", "ycd")
    )
    assert is_zero(hs.closed_form("almost-memoryless", 0).evaluate(p, q) - zuk_34(p, q))


@pytest.mark.parametrize("size", [3, 4])
def test_zuk_30_and_34_at_random_models(size):
    rng = random.Random(size)
    for regime, order, printed in (
        (Regime.HIGH_SNR, 1, zuk_30),
        (Regime.ALMOST_MEMORYLESS, 0, zuk_34),
    ):
        p, q = (random_model(regime, size, size, rng) for _ in range(2))
        assert is_zero(hs.closed_form(regime, order).evaluate(p, q) - printed(p, q))


def summed(expression, values):
    """A SymPy formula in floats, with its sums written out. SymPy's own `doit` is far slower."""
    if isinstance(expression, sp.Sum):
        indices = [index for index, _, _ in expression.limits]
        ranges = (range(low, high.xreplace(values) + 1) for _, low, high in expression.limits)
        places = (dict(zip(indices, at)) for at in product(*ranges))
        return sum(summed(expression.function, values | place) for place in places)
    if isinstance(expression, sp.Indexed):
        return float(values[expression.base.name, *(values[i] for i in expression.indices)])
    if not expression.args:
        return float(expression)
    parts = [summed(part, values) for part in expression.args]
    operations = {sp.Add: sum, sp.Mul: np.prod, sp.Pow: lambda x: pow(*x)}
    return np.log(*parts) if isinstance(expression, sp.log) else operations[expression.func](parts)


@pytest.mark.parametrize("regime, entropy", list(product(Regime, [False, True])))
def test_every_form_of_a_formula_agrees_with_the_moment_engine(regime, entropy):
    rng = random.Random(5)
    models = [random_model(regime, states, 3, rng) for states in ([2] if entropy else [2, 4])]
    series = hs.entropy_series(*models, 4) if entropy else hs.kl_series(*models, 4)
    arrays, entries = [], {sp.Symbol("s"): 3}
    for model, name in zip(models, [""] if entropy else ["_lambda", "_mu"]):
        M, R = model.transition, model.emission
        named = (
            {"m": M, "t": R.diff(eps)}
            if regime == "high-snr"
            else {"q": M[0, :].subs(delta, 0), "t": M.diff(delta), "r": R}
        )
        arrays += [np.array(matrix, dtype=float).squeeze() for matrix in named.values()]
        entries[sp.Symbol(f"n{name}")] = model.states
        for letter, matrix in {**named, "pi": model.stationary}.items():
            values = np.array(matrix).squeeze()
            entries |= {(letter + name, *at): value for at, value in np.ndenumerate(values)}
    for k in range(5):
        formula = hs.closed_form(regime, k, entropy=entropy)
        assert formula.at(*models).exact == series.terms[k]
        assert formula.numpy()(*arrays) == pytest.approx(float(series[k]), rel=1e-9, abs=1e-13)
    for k in range(2):
        formula = hs.closed_form(regime, k, entropy=entropy)
        assert sp.sympify(formula.to_dict()["formula"]) == formula.as_expr()
        assert summed(formula.as_expr(), entries) == pytest.approx(float(series[k]), abs=1e-13)


def test_a_formula_survives_pickling():
    formula = hs.closed_form("high-snr", 2)
    assert pickle.loads(pickle.dumps(formula)).text() == formula.text()


def test_the_command():
    result = run_json(
        "formula", "--regime", "high-snr", "--order", 3, "--at", "@p-snr", "@q-snr", "--verify"
    )
    assert result["value"] == "-419272274723/27227340000" and result["verification"]["passed"]
    with pytest.raises(hs.HypothesisError, match="needs R = I"):
        hs.closed_form("high-snr", 1).at(example("p-am"), example("q-am"))


@pytest.mark.parametrize("order", [0, 2, 4])
def test_each_verification_catches_a_planted_error(order):
    series = hs.kl_series(example("p-snr"), example("q-snr"), 4)
    assert hs.verify(series)
    terms = list(series.terms)
    terms[order] += LogLinear(fmpq(1, 10**20))
    assert [trial.passed for trial in hs.verify(replace(series, terms=terms)).trials] == [
        False,
        False,
    ]


@pytest.mark.parametrize("regime", Regime)
def test_each_verification_catches_a_wrong_term_in_a_formula(regime):
    formula = hs.closed_form(regime, 2, verify=True)
    assert formula.verification
    wrong = replace(formula, terms={**formula.terms, next(iter(formula.terms)): fmpq(2)})
    assert not any(trial.passed for trial in hs.verify(wrong).trials)


def test_verification_says_how_far_it_reached():
    series = hs.entropy_series(example("bsc"), 12, verify=True)
    assert series.verification and "orders 7 to 12 were not checked" in series.text()
    started = example("p-snr").with_start([1, 0]), example("q-snr").with_start([0, 1])
    assert hs.kl_series(*started, 4, verify=True).verification
    assert hs.kl_series(*started, 9, n=4, verify=True).verification.trials[0].through_order == 9


HALVES, FLIPS = [[0.5, 0.5], [0.5, 0.5]], [[-1, 1], [1, -1]]


@pytest.mark.parametrize(
    "regime, arrays, error, cause",
    [
        ("high-snr", ([[0.5, 0.5], [1, 0]], FLIPS), hs.HypothesisError, "needs M positive"),
        ("high-snr", ([[0.5, 0.5], [2, -1]], FLIPS), hs.InputError, "m has a negative"),
        ("high-snr", ([[0.5, 0.5], [0.5, float("nan")]], FLIPS), hs.InputError, "sum to 1"),
        ("high-snr", (HALVES, HALVES), hs.InputError, "t must sum to 0"),
        ("high-snr", ([0.5, 0.5], FLIPS), hs.InputError, "shape"),
        ("almost-memoryless", ([1, 0], FLIPS, [[1, 0], [0, 1]]), hs.HypothesisError, "column 2"),
        ("almost-memoryless", ([1, 1], FLIPS, HALVES), hs.InputError, "q must sum to 1"),
    ],
)
def test_the_function_of_arrays_refuses_with_the_reason(regime, arrays, error, cause):
    with pytest.raises(error, match=cause):
        hs.closed_form(regime, 1, entropy=True).numpy()(*arrays)


@pytest.mark.parametrize("entropy", [False, True])
@pytest.mark.parametrize(
    "regime, hypothesis",
    [("high-snr", "all of whose entries are positive"), ("almost-memoryless", "is positive for")],
)
def test_the_paragraph_states_the_hypotheses(regime, hypothesis, entropy):
    formula = hs.closed_form(regime, 0, entropy=entropy)
    for printed in (" ".join(formula.text().split()), formula.latex()):
        assert hypothesis in printed and "sums to 0" in printed
