import pickle
import random

import pytest
import sympy as sp
from flint import fmpq

import hmmsym as hs
from hmmsym.algebra import syntax
from hmmsym.algebra.rational import substitute
from hmmsym.algebra.signs import Signs

UNIT = "q, 1 - q"
SQUARE = "p, 1 - p, q, 1 - q"


def value(text):
    return syntax.value(syntax.parse(text))


def region(facts):
    return Signs(value(fact) for fact in facts.split(",") if fact)


@pytest.mark.parametrize(
    "facts, text, sign",
    [
        (UNIT, "1 + q", 1),
        (UNIT, "q - 2", -1),
        (UNIT, "1 - q + q^2", 1),
        (UNIT, "(2 - q)/(q^2 - 3)", -1),
        (UNIT, "1 - 2*q", None),
        (UNIT, "q^2 - 3*q + 1", None),
        (UNIT, "(1 - 2*q)^2", 1),
        (UNIT, "(10^30*q - 10^29)^2 - 2", None),
        (UNIT, "(10^30*q - 10^29)^2 + 2", 1),
        (UNIT, "1 + p", None),
        (UNIT, "1 - 2*q^211", None),
        ("", "1 + q^2", 1),
        ("", "-a^2", -1),
        ("", "-1 - a^2*b^4", -1),
        ("", "1 + a^2*b", None),
        ("", "-3", -1),
        ("", "0", None),
        ("q*(1 - q)", "q", 1),
        ("q^2 - 4", "q^2 - 3", 1),
        ("q^2 - 4", "q", None),
        ("q, (1 - 2*q^2)*(1 + q)", "1 - 2*q^2", 1),
        ("a*b, b*c", "a*c", 1),
        ("a*b, b*c", "a", None),
        ("a*(1 + b^2 + c^2)", "1 + a", 1),
        ("a, b", "1 + a*b + b^3", 1),
        ("a, b", "1 - a*b", None),
        ("a - 1, b - 2", "a*b - 2", 1),
        ("a - 1, b - 2", "a*b - 3", None),
        ("-1 - a, b - 1/2", "2*a*b + 1", -1),
        ("-1 - a, b - 1/2", "2*a*b + 2", None),
        (SQUARE, "1 - p*q", 1),
        (SQUARE, "p + q - 2*p*q", 1),
        (SQUARE, "p + q - 3*p*q", None),
        (SQUARE, "2 - 5*p*q + 5*p^2*q^2", 1),
        ("a, b, 1 - a - b", "1 - a", 1),
        ("a, b, 1 - a - b", "1 - a*b", 1),
        ("a, b, 1 - a - b", "1 - 2*a", None),
        ("a, 1 - a - b", "1 - a", None),
    ],
)
def test_signs(facts, text, sign):
    signs = pickle.loads(pickle.dumps(region(facts)))
    assert signs.get(value(text)) == sign


@pytest.mark.parametrize(
    "facts", ["-a^2", "a, -a", "a - 2, 1 - a", "-1 - a^2 - b^2", "a - 1, b, 1 - a - b"]
)
def test_an_empty_region_proves_nothing(facts):
    assert region(facts).is_empty
    assert region(facts).get(value("1 + a")) is None


def test_no_point_of_the_region_contradicts_a_sign():
    rng = random.Random(0)
    monomials = ["1", "1", "a", "a", "b", "b", "a*b", "a^2", "b^2", "a^3"]
    grid = [fmpq(k, 7) for k in range(-24, 25, 3)] + [fmpq(k, 11) for k in (1, 3, 6, 10)]
    points = [{"a": a, "b": b} for a in grid for b in grid]

    def polynomial():
        chosen = rng.sample(monomials, rng.randint(1, 3))
        return value("+".join(f"{rng.choice([-2, -1, 1, 1, 3])}*{m}" for m in chosen))

    confirmed = 0
    for _ in range(60):
        facts = [polynomial() * rng.choice([1, 1, polynomial()]) for _ in range(3)]
        facts = [fact for fact in facts if not isinstance(fact, fmpq)]
        signs = Signs(facts)
        inside = [x for x in points if all(substitute(fact, x) > 0 for fact in facts)]
        assert not (inside and signs.is_empty)
        for asked in (polynomial() for _ in range(10)):
            if inside and not isinstance(asked, fmpq) and (sign := signs.get(asked)):
                assert all(sign * substitute(asked, x) >= 0 for x in inside)
                confirmed += 1
    assert confirmed > 100


def test_printed_logarithms_have_no_needless_bars():
    source = hs.iid(["(1 + p^2)/2*(1 - p)", "p", "(1 - p)^2*(1 + p)/2"])
    scorer = hs.iid(["1 - q + q^2", "q^2*(1 - q)", "q*(1 - q)^2"])
    rate = hs.kl_rate(source, scorer).expr
    assert rate.has(sp.log) and not rate.has(sp.Abs)
