"""Gaussian and Poisson emissions, and Gaussian channels: building, reading and saving them."""

import pickle

import numpy as np
import pytest
from helpers import example
from hmmlearn import hmm, vhmm

import hmmsym as hs
from hmmsym.model.densities import doubles

MOVES = [[0.9, 0.1], [0.2, 0.8]]
FULL = [[[2, "1/2"], ["1/2", 1]], [[1, 0], [0, "v"]]]


def loaded(tmp_path, text):
    (path := tmp_path / "model.toml").write_text(text)
    return hs.load(path)


def test_files_and_constructors_agree():
    assert example("p-gaussian") == hs.HMM(MOVES, hs.Gaussian([0, 2], 1))
    assert example("p-gaussian") == hs.HMM(MOVES, hs.Gaussian([[0], [2]], [[[1]], [[1]]]))
    assert example("p-poisson") == hs.HMM(MOVES, hs.Poisson(np.array([[1.0], [4.0]])))
    assert example("p-gaussian") != hs.HMM(MOVES, hs.Gaussian([0, 2], [1, 2]))
    assert example("awgn") == hs.gaussian_channel(["epsilon", "-epsilon"])
    assert example("awgn") != example("flip") != example("awgn")


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize(
    "model",
    [
        hs.HMM(MOVES, hs.Gaussian([[0, 1], ["mu", 3]], FULL), [1, 0], states=["a", "b"]),
        hs.HMM(MOVES, hs.Gaussian([[0, 1], [2, 3]], [[1, 2], [3, 4]], [["w", "1-w"], [0, 1]])),
        hs.HMM(MOVES, hs.Poisson([[0, 1], [2, "sqrt(2)"]])),
        hs.through(hs.iid([0.5, 0.5]), hs.gaussian_channel([1, -1], [1, "b"], "v")),
        hs.gaussian_channel({"on": 1, "off": 0}, [1, "b"], "10^(-snr/10)"),
    ],
)
def test_a_saved_model_loads_as_itself(model, suffix, tmp_path):
    hs.save(model, tmp_path / f"model.{suffix}")
    assert hs.load(tmp_path / f"model.{suffix}") == model == pickle.loads(pickle.dumps(model))


def test_parameters_are_set_in_densities_and_checked_again():
    model = hs.HMM([["1-p", "p"], [0.2, 0.8]], hs.Gaussian([0, "mu"], [1, "exp(s)*v"]))
    assert model.parameters == ("mu", "p", "s", "v")
    assert model.subs(p=0.1, mu=2, s=0, v=1) == example("p-gaussian")
    with pytest.raises(hs.InputError, match="variance is -1"):
        model.subs(s=0, v=-1)
    with pytest.raises(hs.InputError, match="above 0"):
        hs.gaussian_channel([1, -1], variance="v").subs(v=0)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: hs.Gaussian([[0, 0]], [[[1, 2], [2, 4]]]), "singular"),
        (lambda: hs.Gaussian([[0, 0]], [[[1, 2], [2, 1]]]), "negative eigenvalue"),
        (lambda: hs.Gaussian([[0, 0]], [[[1, 0.5], [0, 1]]]), "not symmetric"),
        (lambda: hs.Gaussian([0, 1], [1, 0]), "number 2: a variance is 0"),
        (lambda: hs.Gaussian([0, 1], [1, 1, 1]), "each of the 2 means"),
        (lambda: hs.Gaussian([[0], [1, 2]], 1), "differ in length"),
        (lambda: hs.Gaussian([0, float("nan")], 1), "not a finite number"),
        (lambda: hs.Gaussian({"a": 0, "b": 1}, 1), "labels"),
        (lambda: hs.Gaussian([[0, 1]], 1, [[1]]), "weights"),
        (lambda: hs.Poisson([1, -2]), "negative"),
        (lambda: hs.HMM(MOVES, hs.Poisson([1, 2, 3])), "for 3 states, and it has 2"),
        (lambda: hs.HMM([[1]], hs.Poisson([[1, 2]], [[0.5, 0.3]])), "sums to 0.8"),
        (lambda: hs.kl_rate(example("p-gaussian"), example("p-poisson")), "cannot be compared"),
        (lambda: hs.kl_rate(example("p"), example("p-poisson")), "a finite alphabet"),
        (
            lambda: hs.kl_rate(example("p-poisson"), hs.HMM([[1]], hs.Poisson([[1, 2]]))),
            "in 2 dimensions",
        ),
    ],
)
def test_what_defines_no_density_is_refused(build, cause):
    with pytest.raises(hs.InputError, match=cause):
        build()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("transition = [[1]]\nmeans = [0]", "under the heading"),
        ("transition = [[1]]\n[poisson]\nrates = [1]\nstart = [1]", "move it above"),
        ("[poisson]\nrates = [1]\ntransition = [[1]]", "above the heading"),
        ("transition = [[1]]\n[gaussian]\nmeans = [0]\nsd = [1]", "unknown key 'sd'"),
        ("transition = [[1]]\n[gaussian]\nmeans = [0]", "means and variances"),
        ("levels = [1, -1]", "`variance`"),
    ],
)
def test_a_misplaced_key_is_named(text, cause, tmp_path):
    with pytest.raises(hs.InputError, match=cause):
        loaded(tmp_path, text)


@pytest.mark.parametrize("covariance", ["spherical", "diag", "tied", "full"])
@pytest.mark.parametrize("kind", [hmm.GaussianHMM, hmm.GMMHMM, vhmm.VariationalGaussianHMM])
def test_a_fitted_model_has_hmmlearns_own_densities(kind, covariance):
    """With two states, components and dimensions, no shape tells one table from another."""
    rng, mixed = np.random.default_rng(0), {"n_mix": 2} if kind is hmm.GMMHMM else {}
    data = rng.normal(size=(80, 2)) @ [[1, 0.5], [0, 2]] + 4 * rng.integers(2, size=(80, 1))
    fitted = kind(2, covariance_type=covariance, n_iter=2, random_state=0, **mixed).fit(data)
    model = hs.as_model(fitted)
    means, spreads = map(doubles, model.densities.tables.values())
    spreads = spreads if spreads.ndim == 3 else np.array([np.diag(row) for row in spreads])
    apart = data[:5, None] - means
    squares = np.einsum("nci,cij,ncj->nc", apart, np.linalg.inv(spreads), apart)
    densities = np.exp(-squares / 2) / np.sqrt(np.linalg.det(2 * np.pi * spreads))
    own = densities @ doubles(model.discrete.emits).T
    assert np.allclose(np.log(own), fitted._compute_log_likelihood(data[:5]))


def test_a_filter_takes_its_first_tap_for_the_newest_input():
    source = hs.markov_chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    output = hs.through(source, hs.gaussian_channel([1, 2, 3], [10, 1]))
    sent = output.densities.means[output.discrete.can_emit.any(axis=0), 0]
    assert sorted(sent) == [13, 21, 32]
