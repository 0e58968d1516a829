"""Every proposal is corrupted in turn, where it hands its guess over.

That may widen a certified ball, or stop the program. It must never move the ball off the truth.
"""

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example

import hmmsym as hs
from hmmsym.algebra.arrays import floats
from hmmsym.algebra.precision import working_precision
from hmmsym.numeric import enclosures
from hmmsym.numeric.moments import perron, symmetric_power
from hmmsym.numeric.proofs.box import Basis
from hmmsym.numeric.proofs.cells import Cells
from hmmsym.numeric.proofs.contexts import Contexts
from hmmsym.numeric.proofs.jensen import FromAbove, FromBelow
from hmmsym.numeric.proposals import boxes, collocation, schedules, trees

P, Q = example("p").process, example("q").process
POWERS = [fmpq(2)]


def cross_entropy():
    """By the chain rule on all words of 16 symbols, which is within 1e-9 of the rate."""
    costs, vectors = [], [floats(model.long_run)[None] for model in (P, Q)]
    for _ in range(16):
        vectors = [np.concatenate(v @ floats(m.G)) for v, m in zip(vectors, (P, Q))]
        costs.append(-vectors[0].sum(axis=1) @ np.log(vectors[1].sum(axis=1)))
    return arb(costs[-1] - costs[-2], 1e-9)


def log_growth():
    matrix = sum(np.kron(a, np.kron(b, b)) for a, b in zip(floats(P.G), floats(Q.G)))
    return arb(np.log(np.linalg.eigvals(matrix).real.max()), 1e-14)


CROSS_ENTROPY, LOG_GROWTH = cross_entropy(), log_growth()


def growth_by_operator():
    family = enclosures.operator_family(P.G, [Q], POWERS, (0, 1))
    return enclosures.growth_by_operator(family) if family else enclosures.nothing()


ENGINES = {
    "operator": (lambda: enclosures.by_operator(P, Q), CROSS_ENTROPY),
    "suffixes": (lambda: enclosures.by_suffixes(P, Q, precise=False), CROSS_ENTROPY),
    "jensen": (lambda: enclosures.by_jensen(P, Q), CROSS_ENTROPY),
    "cells": (lambda: enclosures.growth_by_cells(P, [Q], POWERS), LOG_GROWTH),
    "growth": (growth_by_operator, LOG_GROWTH),
}


@pytest.fixture(autouse=True)
def fresh_boxes():
    enclosures.belief_box.cache_clear()
    with working_precision(15):
        yield
    enclosures.belief_box.cache_clear()


def corrupt(monkeypatch, owner, name, change):
    honest = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: change(honest(*given)))


def ball_of(engine):
    """The engine's ball, after a check that it holds the truth."""
    start, truth = ENGINES[engine]
    enclosure = start()
    enclosure.refine(arb(1e-4), 0.02)
    assert enclosure.ball.overlaps(truth)
    return enclosure.ball


def noisy(array):
    return array * np.random.default_rng(0).uniform(0.9, 1.1, array.shape)


@pytest.mark.parametrize("engine", ENGINES)
def test_honest_proposals_give_a_narrow_ball(engine):
    assert ball_of(engine).rad() < 1e-3


@pytest.mark.parametrize("engine", ["operator", "growth"])
@pytest.mark.parametrize(
    "change",
    [
        lambda place: place._replace(radius=place.radius / 20),
        lambda place: place._replace(radius=-place.radius),
        lambda place: place._replace(centre=place.centre + 3),
        lambda place: place._replace(centre=place.centre * np.nan),
        lambda place: place._replace(basis=Basis(by_last_state=True), radius=place.radius * 4),
        lambda place: place._replace(basis=Basis(margin=fmpq(1, 16)), radius=place.radius * 2),
        lambda place: place._replace(basis=Basis(margin=fmpq(-1, 3))),
    ],
)
def test_a_corrupted_box(monkeypatch, engine, change):
    honest = boxes.place(Q, (0, 1), False)
    monkeypatch.setattr(boxes, "place", lambda *given: change(honest))
    ball_of(engine)


def test_a_box_of_another_model_is_used_only_for_its_place(monkeypatch):
    elsewhere = boxes.place(hs.binary_symmetric(0.05, 0.1).process, (0, 1), False)
    monkeypatch.setattr(boxes, "place", lambda *given: elsewhere)
    assert ball_of("operator").rad() < 1e-3


@pytest.mark.parametrize("margin", [fmpq(1, 4), fmpq(1, 64)])
def test_a_wider_cone_keeps_every_words_weight(margin):
    steps = Basis(margin=margin).steps(Q, (0, 1))
    start = (Q.long_run + margin) / (1 + 2 * margin)
    assert (start @ steps[0] @ steps[1]).sum() == (Q.long_run @ Q.G[0] @ Q.G[1]).sum()


@pytest.mark.parametrize(
    "engine, owner, name",
    [("operator", collocation, "mean_cost"), ("growth", collocation.Collocation, "eigenfunction")],
)
@pytest.mark.parametrize(
    "change",
    [
        lambda found: (noisy(found[0]), found[1]),
        lambda found: (-found[0], found[1]),
        lambda found: (found[0] * 0, found[1] * 0),
        lambda found: (found[0], found[1] * 1.01),
        lambda found: (found[0], -found[1]),
    ],
)
def test_a_corrupted_polynomial(monkeypatch, engine, owner, name, change):
    corrupt(monkeypatch, owner, name, change)
    assert not ball_of(engine).rad() < 1e-4


@pytest.mark.parametrize(
    "engine, owner, name",
    [("jensen", trees, "jensen_functions"), ("cells", trees.GrowthProposer, "functions")],
)
@pytest.mark.parametrize("change", [noisy, np.negative, np.zeros_like, lambda h: h * np.nan])
def test_corrupted_trial_functions(monkeypatch, engine, owner, name, change):
    corrupt(monkeypatch, owner, name, lambda found: (*map(change, found[:2]), found[2]))
    assert not ball_of(engine).rad() < 1e-4


@pytest.mark.parametrize("change", [noisy, np.negative, lambda b: 2 * b, lambda b: b * [1, 0]])
def test_a_corrupted_belief_before_the_contexts(monkeypatch, change):
    corrupt(monkeypatch, trees, "usual_belief", change)
    ball_of("jensen")


@pytest.mark.parametrize(
    "engine, owner, name",
    [("jensen", trees, "second_order"), ("cells", trees.GrowthProposer, "urgency")],
)
def test_a_tree_of_any_shape(monkeypatch, engine, owner, name):
    rng = np.random.default_rng(0)

    def at_random(products, scales, depth):
        return rng.random(len(scales[0])) - depth / 8

    corrupt(monkeypatch, owner, name, lambda _: at_random)
    assert ball_of(engine).is_finite()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("level", [-5.0, 0.0, 0.5, 9.0])
def test_a_schedule_that_asks_for_any_level(monkeypatch, engine, level):
    def refine(self, attempt, tolerance, seconds):
        attempt(schedules.Effort(level, 0.02, tolerance=arb(1e30)))

    monkeypatch.setattr(schedules.TreeSchedule, "refine", refine)
    monkeypatch.setattr(schedules.OperatorSchedule, "refine", refine)
    monkeypatch.setattr(collocation, "mean_cost", lambda _: (np.zeros((1, 2)), arb(1)))
    try:
        ball_of(engine)
    except ValueError:  # a polynomial of the wrong shape stops the program
        assert engine in ("operator", "growth")


@pytest.mark.parametrize("change", [noisy, np.negative, lambda vector: vector * 0])
def test_a_corrupted_perron_vector(monkeypatch, change):
    corrupt(monkeypatch, perron.Eigenpair, "refined", lambda found: (change(found[0]), found[1]))
    assert symmetric_power.growth(P, Q, 2).log().overlaps(LOG_GROWTH)


def test_hypotheses_are_checked_before_any_proposal_is_asked():
    tiny = hs.HMM([[0.5, 0.5], ["1e-100", "1 - 1e-100"]], [[0.9, 0.1], [0.2, 0.8]]).process
    moves = [["1 - 1e-40", "1e-40", 0], ["1 - 1e-40", 0, "1e-40"], [1, 0, 0]]
    rarely_entered = hs.HMM(moves, [[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]]).process
    for enclosure in (
        enclosures.by_jensen(P, tiny),
        enclosures.by_jensen(rarely_entered, Q),
        enclosures.growth_by_cells(P, [tiny], POWERS),
    ):
        enclosure.refine(arb(1e-4), 0.02)
        assert not enclosure.ball.is_finite()
    # This scorer has a box, but is not known to bring every start into it.
    boxed = hs.HMM.from_edges([[[0.3, 0.3], [0.5, 0]], [[0.1, 0.3], [0.2, 0.3]]]).process
    assert enclosures.belief_box(boxed, (0, 1))
    assert enclosures.operator_family(P.G, [boxed], POWERS, (0, 1)) is None


def test_a_proposal_cannot_change_the_arrays_that_it_is_shown():
    shown = []

    def urgency(products, scales, depth):
        shown.extend([*products, *scales])
        return np.full(len(scales[0]), 2 - depth)

    tree = Contexts([P, Q], urgency, 100)
    operator = enclosures.operator_family(P.G.copy(), [Q], POWERS, (0, 1)).at(5.0, precise=False)
    (box,), steps = operator.space.boxes, collocation.Collocation(operator).samples.steps
    shown += [operator.source, operator.space.terms, box.matrices, box.centre, steps[0][0]]
    below = FromBelow(tree, floats(P.long_run), tree.predictions(1, floats(Q.long_run)))
    for holder in (tree, below, FromAbove(tree), Cells(tree, POWERS)):
        public = (value for name, value in vars(holder).items() if not name.startswith("_"))
        shown += [value for value in public if isinstance(value, np.ndarray)]
    shown += [*tree.matrices, *tree.products, *tree.scales]
    assert not any(array.flags.writeable for array in shown)
