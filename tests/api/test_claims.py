"""What a claim may hold: h, definitions, powers of the logarithm and rounded decimals."""

import pytest
import sympy as sp
from helpers import example, run

import hmmsym as hs
from hmmsym.testing import assert_series

GOLDEN, RARE = example("golden-bsc"), hs.iid(["1 - 2*x", "2*x"])


@pytest.mark.parametrize(
    "claim, values",
    [
        ("h(q)/(1 + q)", {}),
        ("H = h(1 - q)/Z where Z = 1 + q", {}),
        ("A/Z, where Z = 1 + q and A = -q*L - (1 - q)*log(1 - q); L = log(q)", {}),
        ("f(q)\n  + f(1 - q)\nwhere\nf(q) = -q*log(q)/Z\nZ = 1 + r\nr = 1 - (1 - q)", {}),
        ("A/Z", {"A": "h(q)", "Z": "1 + r", "r": sp.Symbol("q")}),
        ("h(q)/Z where Z = 1 + q", {"q": "1/3"}),
    ],
)
def test_entropies_and_definitions(claim, values):
    outcome = hs.check(GOLDEN, claim=claim, order=0, values=values)
    assert outcome and hs.check_result(outcome.to_dict())
    assert not hs.check(GOLDEN, claim=claim.replace("/", "/2/", 1), order=0, values=values)


def test_h_is_in_the_unit_of_the_claim_and_may_hold_the_variable():
    assert hs.check(GOLDEN, claim="h(q)/(1 + q)", order=0, bits=True)
    assert hs.check(RARE, claim="h(2*x)", order=5)


@pytest.mark.parametrize(
    "claim, cause",
    [
        ("Z where Z = A, A = Z", "in terms of itself"),
        ("Z where Z = 1, Z = 2", "twice"),
        ("q where q = 1", "a parameter of the models"),
        ("h(q, q)", "one argument"),
        ("h(1 + q)", "not real"),
        ("0.5 ± 0.1", "rounded"),
    ],
)
def test_what_is_no_claim(claim, cause):
    with pytest.raises(hs.InputError, match=cause):
        hs.check(GOLDEN, claim=claim, order=0)


def test_powers_and_products_of_logarithms():
    x, first = sp.Symbol("x"), "2*x*(1 - log(2*x))"
    cancelling = "x*(log(2*x)**2 - log(x)**2 - 2*log(2)*log(x) - log(2)**2)"
    assert hs.check(RARE, claim=f"{first} + {cancelling} + O(x**2*log(x)**3)", order=1)
    wrong = hs.check(RARE, claim=f"{first} + 3*x*log(x)**2 + x*log(2)*log(3) + x", order=1)
    assert wrong.first_difference == 1
    assert wrong.difference.equals(1 + 3 * sp.log(x) ** 2 + sp.log(2) * sp.log(3))
    assert hs.check(RARE, claim=f"{first} + x**2*log(x)**2 + O(x**2*log(x)**2)", order=1)
    assert not hs.check(RARE, claim=f"{first} + x**2*log(x)**2 + O(x**2*log(x))", order=1)


@pytest.mark.parametrize(
    "claim, holds",
    [  # 2 − 2·log 2 is 0.6137056…
        ("x*(0.6137 - 2*log(x))", True),
        ("x*(0.61371 - 2.0*log(x)) + O(x**2)", True),
        ("x*(6.1e-1 - 2*log(x))", True),
        ("x*((0.612 ± 0.002) - 2*log(x))", True),
        ("x*(1/1.629 - 2*log(x))", True),
        ("x*(0.61370 - 2*log(x))", False),
        ("x*(0.6138 - 2.0*log(x))", False),
        ("x*(0.6 - 2.001*log(x))", False),
        ("x*(1 - 2*log(x))", False),
        ("x*((0.611 ± 0.002) - 2*log(x))", False),
        ("x*(0.6137 - 2*log(x) + 0.1*log(x)**2)", False),
    ],
)
def test_rounded_decimals(claim, holds):
    assert bool(hs.check(RARE, claim=claim, order=1, rounded=True)) == holds
    assert "±" in claim or not hs.check(RARE, claim=claim, order=1)


def test_a_rounded_claim_answers_for_its_o_term_its_point_and_its_parameters():
    options = {"values": {"q": "1/2"}, "order": 0, "rounded": True}
    assert hs.check(GOLDEN, claim="0.4621 + O(epsilon*log(epsilon))", **options)
    assert not hs.check(GOLDEN, claim="0.4621 + O(epsilon)", **options)
    options = {"around": "0.1", "order": 1, "rounded": True}
    assert hs.check(hs.iid(), claim="0.3251 + 2.197*(p - 0.1)", **options)
    assert not hs.check(hs.iid(), claim="0.3261 + 2.197*(p - 0.1)", **options)
    scaled, options = hs.iid(["1/3 + x*a", "2/3 - x*a"]), {"var": "x", "order": 1, "rounded": True}
    assert hs.check(scaled, claim="0.6365 + x*(0.0 + 0.693*a)", **options)
    assert not hs.check(scaled, claim="0.6365 + x*(0.0 + 0.695*a)", **options)


def test_rounded_claims_in_sympy_in_assertions_and_in_the_command():
    x = sp.Symbol("x")
    assert_series(RARE, claim=x * (0.6137 - 2 * sp.log(x)), order=1, rounded=True)
    with pytest.raises(AssertionError, match="order 1"):
        assert_series(RARE, claim=x * (0.6136 - 2 * sp.log(x)), order=1, rounded=True)
    arguments = "check", "@bsc", "--set", "p=1/5", "--order", 0, "--claim", "0.5004"
    assert run(*arguments, "--rounded").exit_code == 0 and run(*arguments).exit_code == 1


def test_infinite_sums_are_pinned_by_their_decimals():
    model = example("even-bsc")
    model = model.subs(dict.fromkeys(set(model.parameters) - {"epsilon"}, "1/2"))
    printed = hs.entropy_series(model, 1, digits=4).text()
    outcome = hs.check(model, claim=printed, order=1, rounded=True)
    assert outcome and "estimate" in outcome.summary
    assert not hs.check(
        model, claim=printed.replace("^(1) = ", "^(1) = 1/99 + "), order=1, rounded=True
    )


@pytest.mark.parametrize(
    "claim, holds",
    [
        ("H^(0) = h(p)\n  + 17*p", False),
        ("H^(0) = -p*log(p)\n  - (1 - p)*log(1 - p)", True),
        ("H^(0) = h(p)\nwhere h(x) = -x*log(x)", False),
        ("H^(0) = h(p)\nh(x)=x**2", False),
        ("The first of the coefficients\nH^(0) = A\nwhere A = h(p)", True),
    ],
)
def test_no_line_of_mathematics_is_passed_over(claim, holds):
    assert bool(hs.check(example("bsc"), claim=claim, order=0)) is holds


@pytest.mark.parametrize("more", ["+ O(epsilon)", "H^(0) = h(p)"])
def test_lines_that_could_mean_two_things(more):
    with pytest.raises(hs.InputError, match=r"one expression|twice"):
        hs.check(example("bsc"), claim=f"H^(0) = h(p)\n{more}", order=0)


def test_a_printed_series_in_two_parameters_is_within_the_limits():
    p, q = example("bsc"), hs.binary_symmetric("q")
    assert hs.check(p, q, claim=hs.kl_series(p, q, 4).text(), order=4)


def test_an_o_term_of_nothing_is_not_dropped():
    with pytest.raises(hs.InputError, match="no remainder"):
        hs.check(example("bsc"), claim="h(p) + O(0)", order=0)


@pytest.mark.parametrize(
    "claim, holds",
    [
        ("x*(1 - log(x)) + o(x)", True),
        ("x*(2 - log(x)) + o(x)", False),
        ("x*(1 - log(x)) + o(x**2)", False),
        ("x*(1 - log(x)) - x**2/2 + o(x**2)", True),
        ("x*(1 - log(x)) + o(x**2*log(x))", True),
    ],
)
def test_a_little_o_term_fixes_the_coefficient_of_its_own_power(claim, holds):
    assert bool(hs.check(hs.iid(["1 - x", "x"]), claim=claim, order=1)) is holds
