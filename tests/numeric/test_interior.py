"""Series at interior points, where a coefficient can need more of the past than the point does."""

import numpy as np
import pytest
import sympy as sp
from flint import arb
from helpers import eps, example, holds, meet

import hmmsym as hs
from hmmsym.numeric.estimates import resolutions
from hmmsym.numeric.estimates.resolutions import ContextRun


def almost_memoryless(states):
    """A chain that keeps its state with the extra chance ε, and emits 0 more the later it is."""
    moves = (1 - eps) * sp.ones(states, states) / states + eps * sp.eye(states)
    chances = [sp.Rational(k + 1, states + 1) for k in range(states)]
    return hs.HMM(moves, [[chance, 1 - chance] for chance in chances])


def test_a_scorer_of_seven_states_that_has_no_memory_at_the_point():
    series = hs.kl_series(example("p"), almost_memoryless(7), 4, digits=8)
    assert series.ok
    for term, right in zip(list(series)[2:], ("0.01565", "0.00698717", "0.01067635")):
        assert holds(term, right, 5e-9)


def test_a_source_of_third_order_beside_no_noise():
    model = example("order3-bsc")
    series = hs.entropy_series(model, 4, digits=6, around="1e-8", method="operator")
    assert series.ok and holds(series[4], "-1441.283286", 5e-7)


@pytest.mark.parametrize("states, order", [(2, 8), (3, 4), (7, 6)])
def test_every_order_is_resolved_where_symmetry_hides_the_odd_degrees(states, order):
    model = almost_memoryless(states)
    found = hs.entropy_series(model, order, digits=2, method="operator")
    exact = hs.entropy_series(model, order, digits=20)
    assert found.ok and all(map(meet, found, exact))


def runs(values, gaps):
    return [
        ContextRun(4**k, np.array([value]), np.array([gap]), np.zeros(1))
        for k, (value, gap) in enumerate(zip(values, gaps))
    ]


def test_runs_that_agree_are_not_trusted_while_the_gap_stays():
    (ball,) = resolutions.by_contexts(runs([1, 1, 1, 1], [0.01] * 4), arb(1e-9))
    assert ball.rad() >= 0.01


def test_one_change_that_is_small_by_chance_does_no_harm():
    (ball,) = resolutions.by_contexts(runs([1.1, 1, 1], [0.1, 0.03, 0.01]), arb(1e-9))
    assert ball.rad() >= 0.01


def test_two_methods_that_disagree_give_an_error_that_covers_both():
    (found,) = resolutions.operator_then_contexts(
        np.array([arb(2, 1e-3)]), runs([1], [0]), arb(1e-9)
    )
    assert found.ball.contains(1) and found.ball.contains(2)
