"""Series in SymPy: `lambdify`, `subs`, sums and differences."""

import pytest
import sympy as sp
from helpers import example

import hmmsym as hs

GOLDEN, BSC = example("golden-bsc"), example("bsc")
p, q, epsilon = sp.symbols("p q epsilon")


def test_lambdify():
    series = hs.entropy_series(GOLDEN, 2)
    expected = float(series.as_expr().subs({q: 0.3, epsilon: 0.01}))
    for options in ({}, {"modules": "mpmath"}, {"dummify": True}):
        assert sp.lambdify((q, epsilon), series, **options)(0.3, 0.01) == pytest.approx(expected)
    decimals = hs.entropy_series(GOLDEN.subs(q=0.3), 2, digits=12)
    assert sp.lambdify(epsilon, decimals)(0.01) == pytest.approx(expected)
    assert float(decimals.subs(epsilon, 0.01)) == pytest.approx(expected)


def test_subs_gives_the_series_of_the_changed_models():
    series = hs.entropy_series(GOLDEN, 2)
    third = hs.entropy_series(GOLDEN.subs(q="1/3"), 2)
    for changed in (
        series.subs(q, sp.Rational(1, 3)),
        series.subs({"q": "1/3"}),
        series.subs(q="1/3"),
    ):
        assert changed == third and hs.check_result(changed.to_dict())
    assert series.subs(q="1/3", epsilon="1/9") == third.as_expr().subs(epsilon, sp.Rational(1, 9))
    edge = hs.entropy_series(hs.through(hs.markov_chain(), hs.binary_symmetric_channel()), 1)
    assert r"O (\epsilon^{2})" in edge.latex()
    assert r"O (\epsilon^{2} \log \epsilon)" in edge.subs(b=1).latex()
    with pytest.raises(hs.InputError, match="no such parameter"):
        series.subs(r=1)


def test_subs_takes_irrational_values():
    series = hs.entropy_series(GOLDEN, 1)
    best = series.subs(q, (3 - sp.sqrt(5)) / 2)
    assert float(best[0]) == pytest.approx(float(sp.log(sp.GoldenRatio)), abs=1e-14)
    assert r"\sqrt{5}" in best.latex() and r"O (\epsilon^{2} \log \epsilon)" in best.latex()
    assert series.subs(q, sp.sqrt(p)).subs(p="1/4") == series.subs(q="1/2")
    with pytest.raises(hs.InputError, match="negative"):
        series.subs(q, sp.sqrt(2))


def test_a_difference_is_exact_and_keeps_the_lower_order():
    source, scorer = example("p-snr"), example("q-snr")
    cross, entropy = hs.cross_entropy_series(source, scorer, 4), hs.entropy_series(source, 2)
    divergence = hs.kl_series(source, scorer, 2)
    assert cross - entropy == divergence == -entropy + cross != entropy + cross
    assert list(cross - entropy) == list(divergence) and (cross - entropy).order == 2
    assert (cross - entropy).latex().endswith("O (\\epsilon^{3})\n\\end{align*}")


def test_the_remainder_of_a_sum_has_a_logarithm_if_a_part_of_it_does():
    plain, logs = hs.entropy_series(BSC, 1), hs.entropy_series(GOLDEN, 3)
    assert "remainder O(epsilon**2*log(epsilon))" in (plain + logs).text()
    assert (
        "remainder O(epsilon**3*log(epsilon))"
        in (hs.entropy_series(GOLDEN, 2) - hs.entropy_series(BSC, 4)).text()
    )
    once = hs.entropy_series(hs.iid(["1 - epsilon", "epsilon"]), 3)  # only its order 1 has one
    assert "remainder O(epsilon**2)," in (plain - once).text()
    assert (plain + logs).subs(p="1/4", q="1/2") == plain.subs(p="1/4") + logs.subs(q="1/2")


def test_what_cannot_be_added_or_saved():
    series = hs.entropy_series(BSC, 1)
    others = hs.entropy_series(BSC, 1, bits=True), hs.entropy_series(hs.iid(), 1)
    for other in (*others, hs.entropy_series(BSC.subs(p=0.2), 1, digits=4)):
        with pytest.raises(hs.InputError, match="added"):
            series - other
    with pytest.raises(hs.InputError, match="saved"):
        (-series).to_dict()
