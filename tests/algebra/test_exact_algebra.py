"""Rational functions, series, logarithms and linear systems, against SymPy and by their laws."""

import math
import random
from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from flint import fmpq, fmpz

from hmmsym.algebra import fractions, syntax, taylor
from hmmsym.algebra.coprime import SparseVector, over_coprime_basis
from hmmsym.algebra.fractions import Fractions
from hmmsym.algebra.logs import LogLinear, factors
from hmmsym.algebra.monomials import counts, monomials
from hmmsym.algebra.rational import substitute
from hmmsym.algebra.sparse import Flow, solver


def scalar(text):
    return syntax.value(syntax.parse(str(text)))


def random_function(rng):
    def polynomial():
        return " + ".join(
            f"{rng.randint(1, 9)}*{term}"
            for term in ("1", "x", *rng.sample(["y", "x*y", "x**2", "z"], 2))
        )

    return f"({polynomial()})/({polynomial()})"


@pytest.mark.parametrize("seed", range(8))
def test_arithmetic_commutes_with_substitution_and_stays_in_lowest_terms(seed):
    rng = random.Random(seed)
    f, g = scalar(random_function(rng)), scalar(random_function(rng))
    at = {name: fmpq(rng.randint(1, 99), 7) for name in "xyz"}
    a, b = substitute(f, at), substitute(g, at)
    assert substitute((f - g) * f / g**2 + 1, at) == (a - b) * a / b**2 + 1
    assert (f + g) - g == f and hash(f * g / g) == hash(f) and isinstance(f / f, fmpq)


@pytest.mark.parametrize("seed", range(3))
def test_taylor_series_equal_derivatives(seed):
    text, x = random_function(random.Random(seed)), sp.Symbol("x")
    power, lead, logs = taylor.expand_log(scalar(f"x**2*{text}"), "x", 3)
    series = taylor.expand(scalar(text), "x", 3)
    assert (power, lead) == (2, series[0])
    for k in range(1, 4):
        for function, found in ((sp.sympify(text), series), (sp.log(sp.sympify(text)), logs)):
            assert scalar(function.diff(x, k).subs(x, 0) / math.factorial(k)) == found[k]


def test_logarithms_of_numbers_that_cannot_be_factored():
    a, b, c = 2**127 - 1, 2**107 - 1, 2**89 - 1

    def logs(*terms):
        return LogLinear.of(fmpq(0), [(fmpq(n), fmpq(w)) for n, w in terms])

    assert logs((a * b, 1), (b * c, 1)) == logs((a * c, 1), (b**4, fmpq(1, 2)))
    assert logs((a * b, 1)) != logs((a * b + 1, 1))


def test_coprime_bases_of_random_products():
    rng = random.Random(0)
    primes = [2, 3, 1009, 1013, 2**31 - 1, 2**61 - 1, 10**9 + 7, 10**9 + 9]
    for size in [*range(8)] * 20 + [60]:
        terms = [
            (math.prod(rng.choices(primes, k=rng.randint(0, 5))), rng.randint(-2, 2))
            for _ in range(size)
        ]
        basis = over_coprime_basis((fmpz(n), SparseVector({0: fmpq(1)}), w) for n, w in terms)
        assert all(a.gcd(b) == 1 for a, b in combinations(basis, 2))
        product = math.prod(fmpq(n) ** int(weights[0].p) for n, weights in basis.items())
        assert product == math.prod(fmpq(n) ** w for n, w in terms)


def test_factors_with_large_coefficients():
    value = scalar("-6*(10^30*x - y + 1)*(y - 3*10^30*x)/(2*x - 10^25)^2")
    constant, powers = factors(value)
    assert sorted(e for _, e in powers) == [-2, 1, 1]
    assert math.prod(f**e for f, e in powers) * constant == value


def test_arrays_over_one_denominator():
    a, b = (np.array([[scalar(x) for x in row]]) for row in (["1/x", "x/3"], ["(x-1)/x", "2*x/3"]))
    total = fractions.total([Fractions.of(a, ("x",)), Fractions.of(b, ("x",))]).reduced()
    assert (total.scalars(("x",)) == a + b).all() and total.denominator == 1


def test_monomials_are_counted_by_weighted_degree():
    expected = [(i, j) for i in range(7) for j in range(7) if i + 2 * j <= 6]
    assert sorted(map(tuple, monomials((1, 2), 6).table.tolist())) == expected
    assert counts((1, 2), 6)[-1] == len(expected)


def test_sparse_systems():
    rows = [{"a": fmpq(1), "c": fmpq(2)}, {"c": fmpq(3)}, {"a": fmpq(1), "b": fmpq(-1)}]
    assert solver(rows)([fmpq(5), fmpq(6), fmpq(-3)]) == {"a": 1, "b": 4, "c": 2}
    with pytest.raises(ZeroDivisionError):
        solver([{"a": fmpq(1), "b": fmpq(1)}] * 2)([fmpq(1), fmpq(2)])
    half = fmpq(1, 2)
    flow = Flow({"a": [("b", half)], "b": [("a", half), ("c", half)]})
    assert flow.solve({"a": fmpq(3)}) == {"a": 4, "b": 2, "c": 1}
