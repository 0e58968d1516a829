"""Both bounds must hold for any function h, and with every rounding at its worst."""

import numpy as np
import pytest
from flint import arb
from helpers import example

import hmmsym as hs
from hmmsym.algebra.arrays import floats
from hmmsym.numeric.proofs import rounding
from hmmsym.numeric.proofs.contexts import Contexts
from hmmsym.numeric.proofs.jensen import FromAbove, FromBelow

CROSS_ENTROPY = "0.69685506478737740194085939840232929853535153251385720864450414"
SOURCE, SCORER = hs.iid([0.3, 0.7]), hs.iid(["1e-20", "1 - 1e-20"])  # the bounds on these meet


def independent_truth():
    return -(3 * arb("1e-20").log() + 7 * (1 - arb("1e-20")).log()) / 10


def tree_of(p, q, deepest):
    def urgency(matrices, scales, depth):
        return np.full(len(matrices[0]), deepest - depth)

    return Contexts([p.process, q.process], urgency, 1000)


def from_below(tree, p, q):
    scores = tree.predictions(1, floats(q.process.long_run))
    return FromBelow(tree, floats(p.process.long_run), scores)


def independent_bounds(tree):
    below, above = from_below(tree, SOURCE, SCORER), FromAbove(tree)
    return below.bound(np.ones((2, 1, 1))), above.bound(np.zeros((2, 1, 1)))


@pytest.mark.parametrize("depth, gap", [(1, 1e-2), (3, 1e-4), (6, 1e-7)])
def test_the_bounds_hold_at_every_sweep_and_close_to_second_order(depth, gap):
    p, q = example("p"), example("q")
    tree = tree_of(p, q, depth)
    below, above = from_below(tree, p, q), FromAbove(tree)
    ratio, potential = np.ones(below.allowed.shape), np.zeros(above.allowed.shape)
    for _ in range(40):
        low, high = below.bound(ratio), above.bound(potential)
        assert low < arb(CROSS_ENTROPY) < high
        ratio, potential = below.apply(ratio), above.apply(potential)
    assert high - low < gap


@pytest.mark.parametrize("spoiler", [0, -1, np.nan, np.inf, 1e-320, 50])
def test_the_bounds_hold_for_any_functions_and_scores(spoiler):
    p, q, rng = example("p"), example("q"), np.random.default_rng(0)
    tree = tree_of(p, q, 2)
    scores, h = rng.random((4, 2)), rng.random((4, 2, 2))
    scores[0, 0] = h[1:] = spoiler
    assert FromBelow(tree, floats(p.process.long_run), scores).bound(h) < arb(CROSS_ENTROPY)
    assert from_below(tree, p, q).bound(-h) < arb(CROSS_ENTROPY)
    assert not FromAbove(tree).bound(h) < arb(CROSS_ENTROPY)


def test_scores_that_are_too_small_do_not_raise_the_lower_bound():
    tree = tree_of(SOURCE, SCORER, 1)
    below = FromBelow(tree, np.ones(1), tree.predictions(1, np.ones(1)) / 2)
    assert independent_truth() - 1e-9 < below.bound(np.ones((2, 1, 1))) < independent_truth()


def test_a_path_that_can_be_stranded_gives_no_upper_bound():
    stuck = hs.HMM([[1, 0], [0, 1]], [[1, 0], [0.5, 0.5]], [0.5, 0.5])
    above = FromAbove(tree_of(SOURCE, stuck, 2))
    assert above.bound(np.zeros(above.allowed.shape)) == arb.pos_inf()


def test_errors_of_the_logarithm(coarse_logarithms):
    low, high = independent_bounds(tree_of(SOURCE, SCORER, 1))
    assert low < independent_truth() < high


def test_errors_of_the_sources_products(fault):
    tree = tree_of(SOURCE, SCORER, 1)
    tree.products[0] = tree.products[0] * (1 + fault)
    tree.error = [abs(fault), 1e-15].__getitem__
    assert independent_bounds(tree)[0] < independent_truth()


def test_errors_of_the_scorers_products(fault):
    tree = tree_of(SOURCE, SCORER, 1)
    futures = tree.futures(1) * (1 + fault)
    tree.futures, tree.error = lambda model: futures, [1e-15, abs(fault)].__getitem__
    assert independent_bounds(tree)[1] > independent_truth()


def test_errors_of_the_operator_from_below(monkeypatch):
    coin = hs.iid([0.5, 0.5])
    below = from_below(tree := tree_of(coin, coin, 1), coin, coin)
    honest, unit = below.apply, 1e-7
    monkeypatch.setattr(rounding, "UNIT", unit)
    below.apply, tree.error = lambda h: honest(h) * (1 - 8 * unit), lambda model: 0
    assert below.bound(np.ones((2, 1, 1))) < arb(2).log()


def test_errors_of_the_operator_from_above(monkeypatch):
    above = FromAbove(tree := tree_of(SOURCE, SCORER, 1))
    honest, unit = above.apply, 1e-7
    monkeypatch.setattr(rounding, "UNIT", unit)
    above.apply, tree.error = lambda h: honest(h) * (1 - 4 * unit), lambda model: 0
    for offset in (0, 1e6):
        assert above.bound(np.full((2, 1, 1), offset)) > independent_truth()
