"""Each step of the proof on a circle, and of the remainder, has a test that fails without it."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example, family

import hmmsym as hs
from hmmsym.algebra.precision import working_bits
from hmmsym.analyticity import discs
from hmmsym.analyticity.proofs import circle, remainder
from hmmsym.analyticity.proofs.circle import Condition, Unproved
from hmmsym.analyticity.proofs.problem import evaluated, in_mass_coordinates, problems
from hmmsym.analyticity.proofs.steps import FramedSteps
from hmmsym.analyticity.proposals.regions import Proposer, on_arcs
from hmmsym.analyticity.proposals.singularities import in_floats
from hmmsym.model.quantity import Quantity

ARCS = 12


def problem_of(p, q=None):
    (problem,) = problems(Quantity.cross_entropy(p.process, (q or p).process), "epsilon")
    return problem


def guessed(problem, radius, depth=1):
    return Proposer(problem, problem.suffixes(depth), ARCS).guess(radius)


def failed_check(problem, radius, guess):
    with pytest.raises(Unproved) as failure:
        circle.prove(problem, radius, guess)
    return failure.value.check


class Case:
    """A proved circle, with the bounds on its steps."""

    def __init__(self, p, q, radius):
        self.problem, self.radius = problem_of(p, q), radius
        self.guess = guessed(self.problem, radius)
        self.graph = self.problem.suffixes(1)
        self.bounds = circle.prove(self.problem, radius, self.guess)
        self.frames = circle.frames_of(self.guess.centres, self.guess.axes)
        self.inverses = np.linalg.inv(self.frames)
        scores = on_arcs(self.problem.scores, radius, ARCS)
        self.images = FramedSteps.of(self.graph, scores, self.frames, self.inverses).over(
            self.guess.radii
        )

    def true_steps(self, rng):
        """D, z' and F at [edge, arc], from an end of each arc and the rim of each region."""
        angles = np.pi * (np.arange(ARCS) + rng.integers(2, size=ARCS)) / ARCS
        scores, _ = evaluated(
            in_floats(self.problem.scores), float(self.radius) * np.exp(1j * angles)
        )
        graph = self.graph
        matrices = scores.swapaxes(0, 1)[graph.symbols]
        matrices = self.frames[graph.sources] @ matrices @ self.inverses[graph.targets]
        radii = self.guess.radii[graph.sources]
        z = radii * np.exp(2j * np.pi * rng.random(radii.shape))
        moved = matrices[:, :, 0] + np.einsum("eai,eaij->eaj", z, matrices[:, :, 1:])
        return moved[..., 0], moved[..., 1:] / moved[..., :1], matrices


BSC = hs.binary_symmetric("1/5")
CASES = {
    "bsc": lambda: Case(BSC, BSC, fmpq(1, 125)),
    "memoryless": lambda: Case(family("memoryless", 1), family("memoryless", 5, 2), fmpq(2, 5)),
    "curved": lambda: Case(family("nonlinear", 1), family("nonlinear", 2), fmpq(1, 30)),
    "three states": lambda: Case(family("high-snr", 2, 3), family("high-snr", 3, 3), fmpq(1, 200)),
}


@pytest.fixture(params=CASES, scope="module")
def case(request):
    return CASES[request.param]()


def test_the_bounds_on_a_step_hold_at_complex_samples(case):
    rng, images, slack = np.random.default_rng(0), case.images, 1 + 1e-9
    for _ in range(200):
        prediction, z, matrices = case.true_steps(rng)
        assert (abs(prediction - images.steps.prediction) <= images.spread * slack + 1e-15).all()
        assert (abs(prediction) * slack >= images.floor).all()
        assert (abs(z) <= images.radii * slack + 1e-15).all()
        log_slopes = matrices[:, :, 1:, 0] / prediction[..., None]
        assert (abs(log_slopes) <= images.log_slopes * slack + 1e-15).all()
        slopes = matrices[:, :, 1:, 1:] / prediction[..., None, None]
        slopes = slopes - log_slopes[..., None] * z[:, :, None]
        assert (abs(slopes).swapaxes(2, 3) <= images.slopes * slack + 1e-15).all()


def test_the_arcs_cover_the_circle_and_enclose_a_curved_entry():
    model = hs.iid(["1/2 + epsilon^3/(3 - epsilon)", "1/2 - epsilon^3/(3 - epsilon)"])
    weights, count = problem_of(model).weights, 6
    enclosed = on_arcs(weights, fmpq(1), count)
    for arc, end in product(range(count), (0, 1)):
        x, place = np.exp(1j * np.pi * (arc + end) / count), (0, arc, 0, 0)
        entry = 0.5 + x**3 / (3 - x)
        assert abs(entry - enclosed.value[place]) <= enclosed.wobble[place]
        assert abs(entry) <= enclosed.moduli[place]


def test_the_slope_of_a_rational_entry():
    entry = "1/2 + epsilon/(3 - epsilon)"
    values, slopes = evaluated(problem_of(hs.iid([entry, f"1 - ({entry})"])).weights, np.array([1]))
    assert (values[0, 0, 0, 0], slopes[0, 0, 0, 0]) == (1, fmpq(3, 4))


def test_the_suffixes_are_the_words_that_p_can_emit():
    cycle = hs.markov_chain([["1/2 + epsilon", "1/2 - epsilon", 0], [0, 0, 1], [1, 0, 0]])
    words = problem_of(cycle, hs.iid([0.2, 0.3, 0.5])).suffixes(2).words
    assert {word for word in words if len(word) == 2} == {(0, 0), (0, 1), (1, 2), (2, 0)}


def test_a_step_allows_for_any_matrix_within_its_bend():
    problem, radius = problem_of(BSC), fmpq(1, 125)
    guess = guessed(problem, radius)
    frames = circle.frames_of(guess.centres, guess.axes / 100)
    straight = on_arcs(problem.scores, radius, ARCS)
    bent = replace(straight, bend=straight.bend + 0.1)
    moved = replace(straight, value=straight.value + 0.1)
    allowed, actual = (
        FramedSteps.of(problem.suffixes(1), m, frames, np.linalg.inv(frames)) for m in (bent, moved)
    )
    assert (actual.moduli <= allowed.moduli + 1e-9).all()
    assert (abs(actual.prediction - allowed.prediction) <= allowed.wobble + 1e-12).all()


def test_a_pole_of_the_stationary_law_is_refused():
    p = hs.markov_chain([["3/4 - 5*epsilon", "1/4 + 5*epsilon"], ["1/4", "3/4"]])
    problem = problem_of(p, hs.iid(["1/3", "2/3"]))  # the rate has a pole at −1/10
    guess = guessed(problem, fmpq(1, 20))
    assert circle.prove(problem, fmpq(1, 20), guess)
    assert failed_check(problem, fmpq(1, 5), guess) is Condition.POLES


@pytest.mark.parametrize("curved", ["source", "scorer"])
def test_a_pole_of_an_entry_is_refused(curved):
    """It lies inside the circle, and is so weak that nothing on the circle shows it."""
    chance = "1/3 + epsilon/(1 + 100*epsilon)/10**9"
    models = {"source": hs.iid([0.3, 0.7]), "scorer": hs.iid([0.4, 0.6])}
    models[curved] = hs.iid([chance, f"1 - ({chance})"])
    problem = problem_of(*models.values())
    guess = guessed(problem, fmpq(1, 200))
    assert circle.prove(problem, fmpq(1, 200), guess)
    assert failed_check(problem, fmpq(1, 10), guess) is Condition.POLES


def test_a_term_that_occurs_twice_has_twice_the_bounds():
    problem, radius = problem_of(BSC), fmpq(1, 125)
    twice = replace(problem, term=problem.term._replace(sign=-2))
    one, two = (circle.prove(term, radius, guessed(problem, radius)) for term in (problem, twice))
    assert (two.head, two.drift) == (2 * one.head, 2 * one.drift)
    heads = (remainder.head_coefficients(remainder.Disc(radius, [b]), 1, 60)[1] for b in (one, two))
    assert (2 * next(heads) + next(heads)).contains(0)


@pytest.mark.parametrize("field", ["centres", "axes", "radii", "influence"])
@pytest.mark.parametrize("factor", [0, -1, 0.5, 1.001, 3, np.nan])
def test_a_corrupted_guess_is_refused_or_still_bounds_the_rate(field, factor):
    problem, radius, x = problem_of(BSC), fmpq(1, 125), fmpq(1, 250)
    guess = guessed(problem, radius)
    try:
        bounds = circle.prove(
            problem, radius, replace(guess, **{field: getattr(guess, field) * factor})
        )
    except Unproved:
        return
    known = [term.ball(200) for term in hs.entropy_series(BSC, 1).terms]
    assert remainder.value(remainder.Disc(radius, [bounds]), known, x, 200).contains(BSC_RATE)


def test_a_proposal_cannot_change_the_problem():
    problem = problem_of(BSC)
    arrays = *problem.weights, *problem.law, *problem.scores, problem.start
    assert not any(array.flags.writeable for array in arrays)


def test_a_start_outside_its_region_is_refused():
    problem, radius = problem_of(BSC), fmpq(1, 125)
    elsewhere = replace(problem, start=np.array([fmpq(-3), fmpq(4)]))
    assert failed_check(elsewhere, radius, guessed(problem, radius)) is Condition.START


@pytest.mark.parametrize("radius", [fmpq(1, 2), fmpq(4, 5)])
def test_a_prediction_that_vanishes_on_or_inside_the_circle_is_refused(radius):
    problem = problem_of(hs.iid(["1/2 + epsilon", "1/2 - epsilon"]))
    assert failed_check(problem, radius, guessed(problem, fmpq(3, 10))) is Condition.PREDICTIONS


def test_regions_that_are_not_invariant_are_refused(case):
    shrunk = replace(case.guess, radii=case.guess.radii * 0.9)
    assert failed_check(case.problem, case.radius, shrunk) is Condition.INVARIANCE


def test_an_influence_that_is_too_small_is_refused(case):
    shrunk = replace(case.guess, influence=case.guess.influence * 0.9)
    assert failed_check(case.problem, case.radius, shrunk) is Condition.CONTRACTION
    negated = replace(case.guess, influence=-case.guess.influence)
    try:  # a negative h could pass the check where the recursion diverges, so its size is used
        assert circle.prove(case.problem, case.radius, negated).drift == case.bounds.drift
    except Unproved:
        pytest.fail("the sign of h was used")


def test_head_and_drift_are_the_sums_over_words_that_the_proof_states(case):
    """Forwards, along paths, where the proof solves backwards for h."""
    graph, images = case.graph, case.images
    weights = on_arcs(case.problem.weights, case.radius, ARCS).moduli
    law = on_arcs(case.problem.law, case.radius, ARCS).moduli
    edge = {(s, y): e for e, (s, y) in enumerate(zip(graph.sources, graph.symbols))}
    symbols, heads, drifts = range(len(weights)), [], []
    for arc in range(ARCS):
        head = drift = 0
        apart = dict.fromkeys(graph.targets, 0)  # mass × distance, at [P's state, axis]
        for first, second in product(symbols, symbols):
            e = edge[graph.targets[edge[0, first]], second]
            mass = law[:, arc] @ weights[first, arc] @ weights[second, arc]
            centre, spread = images.steps.prediction[e, arc], images.spread[e, arc]
            head += mass.sum() * (abs(np.log(centre)) - np.log(1 - spread / abs(centre)))
            apart[graph.targets[e]] += np.outer(mass, 2 * case.guess.radii[graph.targets[e], arc])
        for _ in range(80):
            before, apart = apart, dict.fromkeys(apart, 0)
            for node, y in product(before, symbols):
                e, moved = edge[node, y], weights[y, arc].T @ before[node]
                drift += (moved @ images.log_slopes[e, arc]).sum()
                apart[graph.targets[e]] += moved @ images.slopes[e, arc].T
        heads.append(head)
        drifts.append(drift)
    assert float(case.bounds.head) == pytest.approx(max(heads), rel=1e-4)
    assert max(drifts) <= float(case.bounds.drift) <= 1.05 * max(drifts)


def test_head_and_drift_bound_the_true_costs_at_complex_points(case):
    problem = case.problem
    points = float(case.radius) * np.exp(1j * np.linspace(0, 2 * np.pi, 15))
    (weights, _), (scores, _), (p, _) = (
        evaluated(in_floats(part), points)
        for part in (problem.weights, problem.scores, problem.law)
    )
    p, q, costs = (
        p[:, None],
        np.tile(in_mass_coordinates(problem.start).astype(float), (len(points), 1, 1)),
        [],
    )
    for _ in range(7):  # vectors are at [point, word, state]
        p_next, q_next = (
            np.einsum("nwi,nyij->nwyj", *pair) for pair in ((p, weights), (q, scores))
        )
        costs.append(-(p_next.sum(3) * np.log(q_next[..., 0] / q[..., :1])).sum(axis=(1, 2)))
        p, q = (v.reshape(len(points), -1, v.shape[-1]) for v in (p_next, q_next))
    assert abs(costs[1]).max() <= float(case.bounds.head)
    assert 0 < abs(np.diff(costs[1:], axis=0)).sum(axis=0).max() <= float(case.bounds.drift)


def test_logarithms_that_do_not_cancel_are_refused():
    with pytest.raises(hs.HypothesisError, match="terms in log"):
        problem_of(hs.iid(["1 - epsilon", "epsilon"]))


def test_a_start_that_q_may_never_forget_is_refused():
    p = hs.HMM([[0, 1], [0, 1]], [[1, 0], ["1/2", "1/2"]], [1, 0])
    q = hs.HMM([[1, 0], [0, 1]], [[0, 1], ["1/2 + epsilon", "1/2 - epsilon"]], ["1/2", "1/2"])
    with pytest.raises(hs.HypothesisError, match="leaves for good"):
        problem_of(p, q)


def test_the_constant_start_keeps_a_state_that_is_rare_at_0():
    q = hs.HMM([[1, 0], [0, 1]], [["1/9", "8/9"], ["1/2", "1/2"]], ["1 - epsilon", "epsilon"])
    assert all(problem_of(example("coin"), q).start > 0)


def true_ball(model, x):
    rate = hs.entropy_rate(model.subs(epsilon=str(x)), digits=40)
    with working_bits(200):
        return arb(rate.digits.value) + arb(0, 1) * rate.digits.error


BSC_RATE = true_ball(BSC, fmpq(1, 250))


@pytest.mark.parametrize(
    "model, share",
    [(BSC, fmpq(1, 2)), (hs.iid(["1/2 + epsilon", "1/2 - epsilon"]), fmpq(19, 20))],
    ids=["drift's tail", "head's tail"],
)
def test_each_tail_is_needed(model, share):
    disc = discs.widest_disc(Quantity.entropy(model.process), "epsilon")
    x, known = disc.radius * share, [term.ball(200) for term in hs.entropy_series(model, 1).terms]
    ball = remainder.value(disc, known, x, 200)
    assert ball.contains(true_ball(model, x))
    assert not ball.mid().overlaps(true_ball(model, x))
    assert remainder.constant(disc, known, 1, x) * x**2 >= ball.rad() * 0.999


def test_cauchys_estimate_is_the_whole_geometric_tail():
    disc = remainder.Disc(fmpq(2), [circle.TermBounds(None, 1, head=fmpq(3), drift=fmpq(5))] * 2)
    tail = sum(0.9**j for j in range(5, 1000))
    assert float(disc.head_past(4, fmpq(-9, 5))) == pytest.approx(6 * tail)
    assert float(disc.drift_past(4, fmpq(9, 5))) == pytest.approx(10 * tail)
    with pytest.raises(ValueError, match="inside the disc"):
        disc.drift_past(4, fmpq(3))


def test_the_constant_covers_a_peak_between_grid_points():
    known = [arb(0), arb(0), arb(2), arb(-3)]  # x·(2x − 3x²), whose bracket peaks at 1/3
    constant = remainder.constant(remainder.Disc(fmpq(1), []), known, 0, fmpq(1, 2))
    assert fmpq(1, 3) <= constant < fmpq(34, 100)
