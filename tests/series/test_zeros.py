"""Series of constrained sources, erasures, memory and high noise, against other methods."""

import random

import pytest
import sympy as sp
from helpers import eps, example, holds, laws

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.series import enumeration, expansion

GOLDEN = example("golden-bsc").subs(q="1/3")
HALF = example("golden-bsc").subs(q="1/2")


def same(value, text):
    claim = sp.sympify(text, {"L": sp.log(eps), "epsilon": eps})
    point = {symbol: sp.Rational(1, 7 + len(symbol.name)) for symbol in value.free_symbols}
    return abs(sp.N((value - claim).subs(point), 40)) < 1e-18


@pytest.mark.parametrize(
    "model, order, known",
    [
        (
            example("golden-bsc"),
            1,
            "(q*(2-q)*(1-L) - 2*q*(1-q)*log(2) + (q**2-3*q+1)*(2*log(1-q) - log(q)))/(1+q)",
        ),
        (GOLDEN, 3, "607/10368 - 43*log(2)/54 + 5*log(3)/12 - 11*L/108"),
        (example("rll13-bsc"), 1, "23/27 - 4*log(2)/9 - log(3)/27 - 23*L/27"),
        (example("rll27-bsc"), 1, "0.3103853498486404898154 - 7460*L/9243"),
        (example("order2-bsc"), 3, "128109163/36085500"),
        (example("order3-bsc"), 3, "71.41029353595582854796"),
        (example("markov-erasure").subs(p="1/5"), 30, "-0.001149425287384125531443"),
        (example("even-erasure"), 3, "-1/6 - 2*log(2) + 5*log(3) - 5*log(5)/3"),
        (example("high-noise"), 4, "-8*(1-2*p)**2/(1 - (1-2*p)**2)"),
        (example("high-noise").subs(p="1/5"), 10, "44051283/18496"),
    ],
)
def test_known_coefficients(model, order, known):
    assert same(hs.entropy_series(model, order)[order], known)


def test_logarithms_cancel_in_a_divergence_unless_the_noise_differs():
    assert same(hs.kl_series(GOLDEN, HALF, 3)[3], "-32335/10368 + 11*log(2)/36 - 11*log(3)/108")
    quiet = HALF.subs(epsilon="epsilon**2")
    assert same(hs.kl_series(GOLDEN, quiet, 1)[1], "-5/12 - log(2)/4 + log(3)/12 - 5*L/12")


def constrained(seed):
    """A chain with zeros, on two or three symbols, through noise that has zeros of its own."""
    rng = random.Random(seed)
    size = 2 + seed % 2
    moves = sp.Matrix(laws(rng, size, size, 0.4).tolist())
    cycle = sp.Matrix(size, size, lambda i, j: int(j == (i + 1) % size or i == j == 0))
    noise = sp.Matrix(laws(rng, size, size, 0.3).tolist())
    noise[0, :] = sp.ones(1, size) / size
    power = eps ** rng.choice([1, 1, 2])
    transition = (2 * moves + sp.diag(sp.S.Half, *[1] * (size - 1)) * cycle) / 3
    return hs.HMM(transition, sp.eye(size) * (1 - power) + noise * power)


def quantity_of(seed):
    """An entropy, or a cross entropy against a model that allows every word."""
    p = constrained(seed)
    if seed % 3:
        return p, p
    q, size = constrained(seed + 100), p.states
    return p, hs.HMM(q.transition, q.emission * (1 - eps) + sp.ones(size) * eps / size)


@pytest.mark.parametrize("seed", range(24))
def test_the_recursion_at_a_finite_length_equals_enumeration(seed):
    quantity = Quantity.cross_entropy(*(model.process for model in quantity_of(seed)))
    (tally,) = enumeration.conditional_series(quantity, "epsilon", 2, 4, 4)
    expected, found = tally.coefficients([]), expansion.of_conditional(quantity, "epsilon", 2, 4)
    assert (found.plain, found.logs) == (expected.plain, expected.logs)


@pytest.mark.parametrize("seed", sorted({*range(24)} - {12, 15, 21}))  # those are infinite sums
def test_the_remainder_is_small_beside_certified_rates(seed):
    (p, q), at = quantity_of(seed), {"epsilon": sp.Rational(1, 10**9)}
    series = hs.cross_entropy_series(p, q, 2).as_expr()
    rate = hs.cross_entropy_rate(p.subs(at), q.subs(at), 23)
    assert rate.reached and holds(rate, str(sp.N(series.subs(at), 40)), 1e-21)


def test_either_form_gives_one_series():
    assert hs.entropy_series(hs.HMM.from_edges(GOLDEN.edges), 5) == hs.entropy_series(GOLDEN, 5)


def test_verification_uses_certified_rates_past_what_enumeration_settles():
    series = hs.entropy_series(GOLDEN, 6, verify=True)
    assert series.verification and "certified rates" in series.verification.text()


def test_high_noise_is_a_point_like_any_other():
    model = hs.binary_symmetric(0.2)
    series = hs.entropy_series(model, 12, around="1/2").as_expr()
    rate = hs.entropy_rate(model.subs(epsilon="0.499"), 40)
    assert holds(rate, str(sp.N(series.subs(eps, sp.Rational(499, 1000)), 50)), 1e-34)


def test_two_small_parameters_by_total_degree():
    model = hs.HMM([[0.5, 0.5], [1, 0]], [["1 - a", "a"], ["b", "1 - b"]])
    both = hs.entropy_series(model, 3, var=["a", "b"])
    along = hs.entropy_series(model.subs(a="epsilon", b="3*epsilon"), 3)
    for k in range(4):
        assert same(both[k].subs({"a": eps, "b": 3 * eps}), str(along[k] * eps**k))


def test_the_side_is_the_one_where_parameters_are_positive():
    series = hs.entropy_series(hs.iid(["p*(1-e)", "1 - p*(1-e)"]), 1, var="e", around=1)
    assert same(series[1].subs("e", "1/2"), "-p + p*log(p/2)")


def test_signs_that_follow_from_the_model_leave_no_bars():
    assert not hs.entropy_series(example("golden-bsc"), 5).as_expr().has(sp.Abs)
    assert not hs.entropy_series(example("markov-erasure"), 4).as_expr().has(sp.Abs)


@pytest.mark.parametrize(
    "model, n, logarithm",
    [
        (hs.binary_symmetric(0.2), None, False),
        (hs.binary_symmetric(0.2), 2, False),
        (hs.markov_chain([["1 - e**2", "e**2"], [1, 0]]), None, True),
        (hs.HMM([[0.5, 0.5], [0.3, 0.7]], [[1, 0], [0, 1]], start=["1 - e**2", "e**2"]), 1, True),
    ],
)
def test_the_remainder_has_a_logarithm_if_a_later_term_does(model, n, logarithm):
    remainder = hs.entropy_series(model, 1, n=n).latex().split("O (")[1]
    assert ("log" in remainder) == logarithm


def test_an_interior_series_of_a_model_with_zeros():
    model = example("order2-bsc")
    series = hs.entropy_series(model, 1, around="1/10", digits=6)
    low, high = (float(hs.entropy_rate(model.subs(epsilon=e), 11)) for e in ("0.0999", "0.1001"))
    assert series.ok and float(series[1]) == pytest.approx((high - low) / 2e-4, abs=3e-6)


def test_the_logarithms_of_an_erasure_series_end():
    erased = example("markov-erasure").subs(p="1/5")
    assert "log" in hs.entropy_series(erased, 0).latex().split("O (")[1]
    for series in (hs.entropy_series(erased, 2), hs.entropy_series(example("even-erasure"), 1)):
        assert "log" not in series.latex().split("O (")[1]
    assert "log" in hs.entropy_series(GOLDEN, 1).latex().split("O (")[1]
    later = hs.HMM(GOLDEN.transition, [[1 - eps**3, eps**3], [0, 1]])
    assert "log" in hs.entropy_series(later, 2).latex().split("O (")[1]
