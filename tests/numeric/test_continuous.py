"""Numbers for Gaussian and Poisson emissions, against closed forms and sums on plain grids."""

import inspect
import math
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import example, run_json

import hmmsym as hs
from hmmsym.answers.path import answer
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Weights
from hmmsym.numeric.estimates import particles
from hmmsym.question.forms import AsNumber
from hmmsym.question.question import ask
from hmmsym.question.statistics import Expectation
from hmmsym.question.subjects import Subject

A, B = np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[0.7, 0.3], [0.4, 0.6]])
LAW = np.array([2, 1]) / 3
CHAINS = LAW @ (A * np.log(A / B)).sum(axis=1)  # the divergence of the hidden chains
P, Q = example("p-gaussian"), example("q-gaussian")
DIVERGENCE = 0.13055981095128


def one(densities):
    return hs.HMM([[1]], densities)


def gaussian_kl(m, v, n, w):
    return (np.log(np.divide(w, v)) + (v + np.subtract(m, n) ** 2) / w - 1) / 2


def holds(rate, truth, most):
    """Whether the error is small, and covers the truth: three times over if it is a sample's."""
    allowed = rate.error * (1 if rate.seed is None else 3)
    return rate.kind == "estimate" and rate.error <= most and abs(rate.value - truth) <= allowed


def on_a_grid(model, n):
    """The density of n observations at every point of an even grid, and the step."""
    y, (means, variances) = np.arange(-9, 11, 0.25), model.densities.tables.values()
    m, v = means.astype(float), variances.astype(float)
    f = np.exp(-((y - m) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v)
    forward = np.array(model.start, dtype=float)
    for _ in range(n):
        forward = (forward[:, None] * f.T).reshape(-1, 2) @ np.array(model.transition, dtype=float)
    return forward.sum(axis=1), 0.25**n


def test_known_rates():
    assert holds(hs.kl_rate(P, Q), DIVERGENCE, 1e-11)
    assert holds(hs.entropy_rate(P, 10), 1.638008095292, 1e-10)
    assert holds(hs.kl_rate(example("p-poisson"), example("q-poisson"), 11), 0.1241151659325, 1e-11)
    assert holds(hs.renyi_rate(P, Q, 0.5, 8), 0.057892855, 1e-8)


def test_conditional_values_are_those_of_the_definition():
    p, blocks = P.with_start([1, 0]), [0]
    for n in (1, 2, 3):
        (own, step), (other, _) = on_a_grid(p, n), on_a_grid(Q, n)
        blocks.append(step * own @ np.log(own / other))
    assert np.allclose(hs.conditional_values(p, Q, 3), np.diff(blocks), rtol=0, atol=1e-10)


@pytest.mark.parametrize("method", [None, "sampling"])
def test_states_far_apart_are_seen_exactly(method):
    own, other = ([0, 60000], np.array([1, 1e4])), ([60, 60010], [1, 2e4])
    p, q = hs.HMM(A, hs.Gaussian(*own)), hs.HMM(B, hs.Gaussian(*other))
    truth = CHAINS + LAW @ gaussian_kl(*own, *other)  # Q's density at 0 is below the doubles
    assert holds(hs.kl_rate(p, q, 4 if method else 8, method=method), truth, 1e-4)


@pytest.mark.parametrize("method", [None, "sampling"])
def test_large_counts(method):
    own, other = np.array([3000, 1e7]), np.array([3050, 1.0001e7])
    truth = CHAINS + LAW @ (own * np.log1p(own / other - 1) - own + other)
    p, q = hs.HMM(A, hs.Poisson(own)), hs.HMM(B, hs.Poisson(other))
    assert holds(hs.kl_rate(p, q, 4 if method else 7, method=method), truth, 1e-4)


def test_a_kink_where_only_q_has_one():
    """Q's components cross at P's mean, within a hundredth of P's width."""
    q = one(hs.Gaussian([[-50, 50]], 1, [[0.5, 0.5]]))
    y = np.arange(-9000, 9000) / 1000
    cost = 1250 - np.logaddexp(50 * y, -50 * y) + math.log(2)
    truth = 1e-3 * cost @ np.exp(-(y**2) / 2) / math.sqrt(2 * math.pi)
    assert holds(hs.kl_rate(one(hs.Gaussian([0], 1)), q, 9), truth, 1e-9)


def test_only_a_rate_of_zero_makes_a_word_impossible():
    p = hs.HMM(A, hs.Poisson([0, 3]))
    assert hs.kl_rate(p, hs.HMM([[0, 1], [1, 0]], hs.Poisson([0, 3]))).witness == ("1", "1")
    assert holds(hs.kl_rate(one(hs.Poisson([0])), one(hs.Poisson([3]))), 3, 1e-10)
    p, q = one(hs.Poisson([3])), one(hs.Poisson(["1e-400"]))
    for method in (None, "sampling"):
        assert holds(hs.kl_rate(p, q, method=method), 3 * math.log(3 * 10**400) - 3, 1e-8)


def test_a_count_can_rule_out_a_class_of_q_for_good():
    def pair(*more):
        p = hs.HMM([[0.5, 0.5], [0, 1]], hs.Poisson([[50, *more], [0, *more]]), [1, 0])
        return p, hs.HMM(np.eye(2), hs.Poisson([[0, *more], [1, *more]]), [0.5, 0.5])

    assert holds(hs.kl_rate(*pair()), 1, 1e-10)
    with pytest.raises(hs.HypothesisError, match="rule one out"):
        hs.kl_rate(*pair(1))


def test_a_start_in_a_state_whose_density_underflows(monkeypatch):
    monkeypatch.setattr("hmmsym.numeric.costs.MOST_DRAWN", 2e4)
    p, q = one(hs.Gaussian([0], 1)), hs.HMM(B, hs.Gaussian([60, 0], 1), [1, 0])
    truths = 1800, -math.log(B[0, 1]), -math.log(B[1, 1])
    for pair in ((p, q), (in_the_plane(p, 0, 1), in_the_plane(q, 0, 1))):
        for value, truth in zip(hs.conditional_values(*pair, 3), truths):
            assert abs(value - truth) <= 3 * value.error < truth / 20


@pytest.mark.parametrize("method", [None, "sampling"])
def test_the_best_class_that_q_reaches_scores_each_class_of_p(method):
    p = hs.HMM([[0, 0.25, 0.75], [0, 1, 0], [0, 0, 1]], hs.Gaussian([9, 0, 3], 1), [1, 0, 0])
    q = hs.HMM([[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]], hs.Gaussian([0, 2, 3], 1), [1, 0, 0])
    assert holds(hs.kl_rate(p, q, 8, method=method), math.log(2) / 4 + 0.5 * 3 / 4, 1e-8)


def test_a_phase_is_never_forgotten():
    p, q = (hs.HMM([[0, 1], [1, 0]], hs.Gaussian([0, 2], 1), start) for start in np.eye(2))
    assert holds(hs.kl_rate(p, q), 2, 1e-10)
    with pytest.raises(hs.HypothesisError, match="phase"):
        hs.kl_rate(p, q, method="sampling")


def test_one_process_under_two_descriptions():
    swapped = hs.HMM(A[::-1, ::-1], hs.Gaussian([2, 0], 1))
    for rate in (hs.kl_rate, hs.log_ratio_variance, hs.chernoff_information):
        assert rate(P, swapped).expr == 0


def in_the_plane(model, mean, variance):
    """The model with an independent second coordinate, after a shear."""
    (means, variances), shear = model.densities.tables.values(), np.array([[1, 2], [-1, 1]])
    centres = [shear @ [float(m), mean] for m in means[:, 0]]
    spreads = [shear @ np.diag([float(v), variance]) @ shear.T for v in variances[:, 0]]
    return hs.HMM(model.transition, hs.Gaussian(centres, spreads), model.start)


def test_two_dimensions(monkeypatch):
    p, q, more = in_the_plane(P, 0, 1), in_the_plane(Q, 1, 2), gaussian_kl(0, 1, 1, 2)
    assert holds(hs.kl_rate(p, q, 3), DIVERGENCE + more, 1e-3)
    assert holds(hs.entropy_rate(p, 3), 1.638008095 + math.log(18 * math.pi * math.e) / 2, 1e-3)
    matrix = hs.distances([p, q])
    assert abs(matrix[0, 1] - DIVERGENCE - more) < 3 * matrix.errors[0, 1] < 0.01
    assert matrix.kinds == [["exact", "estimate"], ["estimate", "exact"]]
    monkeypatch.setattr("hmmsym.numeric.costs.MOST_DRAWN", 2e5)
    for value, truth in zip(hs.conditional_values(p, q, 3), hs.conditional_values(P, Q, 3)):
        assert abs(value - truth - more) < 3 * value.error < 0.03
    with pytest.raises(hs.HypothesisError, match="one dimension"):
        hs.renyi_rate(p, q, 0.5)


def test_closed_forms_of_one_gaussian():
    p, q = one(hs.Gaussian([0], 4)), one(hs.Gaussian([1], 1))
    for alpha in (0.3, 1.25):
        mixed = alpha + (1 - alpha) * 4
        truth = alpha / mixed / 2 - math.log(mixed / 4 ** (1 - alpha)) / (alpha - 1) / 2
        assert holds(hs.renyi_rate(p, q, alpha, 9), truth, 1e-9)
        truth = math.log(8 * math.pi) / 2 + math.log(alpha) / (alpha - 1) / 2
        assert holds(hs.renyi_rate(p, alpha=alpha, digits=9), truth, 1e-9)
    assert hs.renyi_rate(p, q, 1.5).infinite
    assert holds(hs.log_ratio_variance(p, q, 9), 4 + 9 / 2, 1e-9)
    assert holds(hs.log_likelihood_variance(p, digits=9), 1 / 2, 1e-9)
    assert holds(hs.chernoff_information(q, one(hs.Gaussian([61], 1)), 6), 450, 1e-6)


@pytest.mark.parametrize(("mean", "variance", "alpha"), [(3, 1e4, 0.999), (3, 1e4, 5), (60, 1, 5)])
def test_renyi_rates_of_gaussians_that_are_far_apart(mean, variance, alpha):
    mixed = alpha * variance + 1 - alpha
    truth = (alpha * mean**2 / mixed - math.log(mixed / variance**alpha) / (alpha - 1)) / 2
    p, q = one(hs.Gaussian([0], 1)), one(hs.Gaussian([mean], variance))
    assert holds(hs.renyi_rate(p, q, alpha, 7), truth, 1e-7)


def test_a_renyi_rate_whose_mass_lies_in_a_gap_of_q():
    p, q = one(hs.Gaussian([20], 1)), one(hs.Gaussian([[-60, 60]], 1, [[0.5, 0.5]]))
    y = np.arange(-3000, 3000) / 1000
    logs = -((y - 20) ** 2) - np.logaddexp(-((y + 60) ** 2) / 2, -((y - 60) ** 2) / 2)
    truth = np.logaddexp.reduce(logs) + math.log(2e-3 / math.sqrt(2 * math.pi))
    assert holds(hs.renyi_rate(p, q, 2, 7), truth, 1e-7)


def test_dicode():
    channel = "--through", "@dicode-awgn", "--set", "snr=0"
    found = run_json("rate", "@fair", *channel, "--information", "--bits")
    assert abs(float(found["value"]) - 0.443341734) < 1e-9 and hs.check_result(found)
    assert not hs.check_result(found | {"value": "0.443341"})
    assert not hs.check_result(found | {"kind": "certified"})


def test_a_statistic_that_is_not_known_is_refused():
    @dataclass(frozen=True)
    class Novel(Expectation):
        noun = "novelty"

    with pytest.raises(hs.HypothesisError, match="no novelty for Gaussian"):
        answer(ask(Subject.of([P]), AsNumber, Novel))


ANSWERED = {"as_model", "chernoff_information", "conditional_values", "cross_entropy_rate", "save"}
ANSWERED |= {"entropy_rate", "kl_rate", "log_likelihood_variance", "log_ratio_variance", "sitewise"}
ANSWERED |= {"plot_convergence", "renyi_rate"}
ARGUMENTS = {"p": P, "q": Q, "model": P, "source": P, "channel": example("flip"), "n": 2}
ARGUMENTS |= {"order": 2, "power": 2, "k": 2, "T": 2, "word": [0], "at": {}, "claim": "0"}
ARGUMENTS |= {"between": (0, 1), "alpha": 2}


def takes_a_model(name):
    if not inspect.isfunction(function := getattr(hs, name)):
        return False
    options = list(inspect.signature(function).parameters.values())
    return (
        options
        and options[0].name in ("p", "model", "source")
        and options[0].default is options[0].empty
    )


@pytest.mark.parametrize("name", sorted(set(filter(takes_a_model, hs.__all__)) - ANSWERED))
def test_every_other_function_of_a_model_refuses(name):
    options = inspect.signature(getattr(hs, name)).parameters
    needed = [key for key, option in options.items() if option.default is option.empty]
    with pytest.raises(hs.HmmsymError, match=r"Gaussian emissions|no parameter"):
        getattr(hs, name)(**{key: ARGUMENTS[key] for key in needed})


def test_interleaving_a_filter_keeps_its_rate():
    """Two copies of dicode in turn have four states, and are sampled with drifts."""
    channel = hs.gaussian_channel([1, -1], [1, 0, -1], 2)
    assert holds(hs.information_rate(example("fair"), channel, 4, bits=True), 0.443341734, 2e-5)


@pytest.mark.parametrize("alpha", [0.5, 2])
def test_particles_find_the_growth_of_two_chains(alpha):
    p, q = (hs.HMM(moves, np.eye(2) + 1e-13).process for moves in (A, B))
    root = np.linalg.eigvals(A**alpha * B ** (1 - alpha)).max()
    found = particles.log_growth(p, q, np.zeros(2), alpha, seconds=0.02, seed=0)
    assert abs(float(found.mid()) - math.log(root)) < 3 * found.rad() < 3e-3
    leaky = Weights(StateEmitting(p.M / 2, p.emits))
    found = particles.log_growth(leaky, q, np.zeros(2), alpha, seconds=0.02, seed=0)
    assert abs(float(found.mid()) - math.log(root / 2**alpha)) < 3 * found.rad() < 3e-3


@pytest.mark.parametrize("leaving", [1e-3, 1e-6])
def test_particles_own_up_to_chains_that_have_not_mixed(leaving):
    own, other = (np.array([[1 - a, a], [b, 1 - b]]) for a, b in ((leaving, 1e-6), (1e-7, 1e-7)))
    p, q = (hs.HMM(moves, np.eye(2) + 1e-30).process for moves in (own, other))
    root = np.linalg.eigvals(np.sqrt(own * other)).max()
    found = particles.log_growth(p, q, np.zeros(2), 0.5, seconds=0, seed=0)
    assert abs(float(found.mid()) - math.log(root)) < 2 * found.rad() < 3e-3
