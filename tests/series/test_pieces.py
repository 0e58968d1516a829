"""The skeleton engine piece by piece, on the golden mean through flips, which is small by hand."""

import numpy as np
import sympy as sp
from flint import fmpq
from helpers import example

from hmmsym.algebra import taylor
from hmmsym.algebra.monomials import monomials
from hmmsym.model.quantity import Quantity
from hmmsym.series import expansion, hypotheses
from hmmsym.series.skeleton import masses, powers
from hmmsym.series.skeleton.leading import NEVER
from hmmsym.series.skeleton.steps import CONSTANT, Steps


def skeleton_of(model, order):
    (term,) = Quantity.entropy(model.process)
    return expansion.recurrent_skeleton(term, "epsilon", order)


GOLDEN = example("golden-bsc").subs(q="1/3")


def after(skeleton, word):
    """The node after 000 and then the word."""
    node = 0
    for symbol in [0, 0, 0, *word]:
        node = skeleton.edges[node][symbol].target
    return node


def test_nodes_have_the_odds_and_the_costs_found_by_hand():
    skeleton = skeleton_of(GOLDEN, 2)
    for word, pattern, cost in (
        ([], (0, 1), 0),
        ([1], (1, 0), 0),
        ([1, 0], (0, 2), 0),
        ([1, 1], (0, 0), 1),
    ):
        number = after(skeleton, word)
        assert skeleton.patterns.patterns[skeleton.nodes[number].pattern] == pattern
        assert min(skeleton.costs[number].values()) == cost
    assert skeleton.nodes[after(skeleton, [1, 1])].coefficients == (fmpq(3, 5), fmpq(2, 5))
    edge = skeleton.edges[after(skeleton, [1])][1]
    assert (edge.drop, edge.lead) == (1, 2 - fmpq(1, 3))


def test_high_snr_has_a_node_for_each_symbol_and_almost_memoryless_has_one():
    assert len(skeleton_of(example("p-snr"), 9).nodes) == 2
    assert len(skeleton_of(example("p-am").subs(delta="epsilon"), 9).nodes) == 1


def test_masses_add_up_to_the_stationary_law_at_every_order():
    skeleton = skeleton_of(GOLDEN, 4)
    law = [taylor.expand(value, "epsilon", 4) for value in GOLDEN.process.long_run]
    found = masses.stationary(skeleton, law)
    for k, x in np.ndindex(5, 2):
        assert sum(mass for (_, state), mass in found[k].items() if state == x) == law[x][k]
    assert masses.after_symbol(skeleton, found, range(2)) == found


def test_a_step_keeps_a_node_in_place_at_lowest_order():
    skeleton = skeleton_of(example("p-snr"), 4)
    for step in Steps(skeleton).steps:
        assert step.denominator[CONSTANT, 0] == 1
        assert all(factor[0][0] >= 1 for factor, _ in step.numerators.values())


def test_forgetting_needs_powers_of_rank_one():
    assert hypotheses._has_rank_one(np.array([[0, 1], [2, 3]]))
    assert hypotheses._has_rank_one(np.array([[0, NEVER], [2, NEVER]]))
    assert not hypotheses._has_rank_one(np.array([[0, 1], [1, 0]]))
    assert not hypotheses._has_rank_one(np.array([[0, NEVER], [NEVER, 0]]))


def test_a_table_holds_the_taylor_coefficients_of_powers_of_a_step():
    z, rows = sp.Symbol("z"), monomials((1,), 4)
    top, bottom = {(0,): np.array([2]), (1,): np.array([3])}, {(1,): np.array([5])}
    table = powers.power_table(
        [top], bottom, np.array([1], dtype=object), rows, rows, [range(5)] * 5
    )
    for a in range(5):
        expected = sp.series(((2 + 3 * z) / (1 + 5 * z)) ** a, z, 0, 5).removeO()
        assert list(table[a][0, 0]) == [expected.coeff(z, b) for b in range(5)]
