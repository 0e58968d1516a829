import warnings
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import hmmsym as hs


def test_rounded_rows():
    with pytest.warns(hs.Note, match="emission row 1 sums to 0.999"):
        assert hs.iid([0.333, 0.333, 0.333]) == hs.iid(["1/3"] * 3)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert hs.iid(np.ones(3) / 3) == hs.iid([Fraction(1, 3)] * 3)
    assert hs.iid(np.array([0.1, 0.9], dtype=np.float32)) == hs.iid([0.1, 0.9])
    with pytest.raises(hs.InputError):
        hs.iid([0.3, 0.3, 0.3])


@pytest.mark.parametrize(
    "row",
    [
        [0.25, 0.25, *[0] * 100],
        [0.25, 0.25, *["0.00"] * 100],
        [0.49, 0.49, *[0.0] * 10],
        [0.01] * 80,
        [0.5, 0.49, 1e-9],
        [0.5, 0.5, *[0.0001] * 4],
    ],
)
def test_rows_that_rounding_does_not_explain(row):
    with pytest.raises(hs.InputError, match=r"not 1.*rescale=True"):
        hs.iid(row)
    total = sum(Fraction(str(value)) for value in row)
    assert hs.HMM([[1]], [row], rescale=True).emission[0] == Fraction(str(row[0])) / total


def test_a_zero_with_places_may_have_been_rounded():
    with pytest.warns(hs.Note):
        assert hs.iid([0.49, 0.49, "0.00", "0.00"]) == hs.iid([0.5, 0.5, 0, 0])


@pytest.mark.parametrize("row", [[-1, -1], [0, 0], ["a", "b"], [1, "NA"]])
def test_rescaling_mends_only_sums(row):
    with pytest.raises(hs.InputError):
        hs.HMM([[1]], [row], rescale=True)


@pytest.mark.parametrize("marker", ["NA", "n/a", "N/A", "", "#N/A", None, float("nan")])
def test_missing_values(marker):
    with pytest.raises(hs.InputError, match=r"entry 2.*missing"):
        hs.iid([0.5, marker])


def test_a_parameter_may_look_like_a_missing_value():
    assert hs.iid(["n/a", "1 - n/a"]).parameters == ("a", "n")


@pytest.mark.parametrize(
    "value, cause",
    [
        ("1 + a^2", r"transition row 1: entry 1 is negative \(-a\*\*2\), with p ="),
        ("-1 - a^2*b^2", "entry 2 is negative"),
        ("2 - a + a^2", "entry 1 is negative"),
        ("1 + epsilon", "negative whatever the value of epsilon"),
        (1 + sp.Symbol("a", positive=True), "entry 1 is negative"),
    ],
)
def test_provably_negative_entries(value, cause):
    with pytest.raises(hs.InputError, match=cause):
        hs.binary_symmetric().subs(p=value)
    with pytest.raises(hs.InputError, match="negative"):
        hs.binary_symmetric(value)


@pytest.mark.parametrize("value", ["1 + a", "a^2", "1/(1 + a^2)", "1 - epsilon", "a^2 - 2"])
def test_entries_that_can_be_probabilities(value):
    assert hs.binary_symmetric().subs(p=value).transition[0, 1] == sp.sympify(value)


@pytest.mark.filterwarnings("ignore::hmmsym.Note")
@pytest.mark.parametrize("figures", [2, 3, 4, 5])
def test_rows_rounded_to_significant_figures(figures):
    rng = np.random.default_rng(figures)
    for size in [2, 3, 4, 6] * 25:
        row = [f"{value:#.{figures}g}" for value in rng.dirichlet([0.5] * size)]
        total = sum(map(Fraction, row))
        assert hs.iid(row).emission[0] == Fraction(row[0]) / total
    with pytest.raises(hs.InputError, match="not 1"):
        hs.iid([0.938, 0.0633])


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_an_array_is_read_as_the_decimals_that_it_prints(kind):
    rng = np.random.default_rng(0)
    weights = (rng.random((6, 6)) * 10.0 ** rng.integers(-30, 20, (6, 6))).astype(kind)
    weights[0, :3] = 0, np.finfo(kind).smallest_subnormal, 1e-5
    texts = [[str(value) for value in row] for row in weights]
    assert hs.markov_chain(weights, rescale=True) == hs.markov_chain(texts, rescale=True)
    with pytest.raises(hs.InputError, match="row 2: entry 1 is negative"):
        hs.markov_chain(np.array([[0.5, 0.5], [-0.5, 1.5]], dtype=kind))


def test_totals_are_no_symbol_and_no_input():
    with pytest.raises(hs.InputError, match="emission: column 3 looks like totals"):
        hs.HMM([[1, 2], [2, 1]], [[8, 2, 10], [7, 13, 20]], rescale=True)
    with pytest.raises(hs.InputError, match="row 3 looks like totals"):
        hs.Channel([[8, 2], [7, 13], [15, 15]], rescale=True)


def test_weights_that_add_up_by_chance_are_rescaled():
    assert hs.HMM([[1]], [[1, 2, 3]], rescale=True) == hs.iid(["1/6", "1/3", "1/2"])
    assert hs.HMM([[1]], [[1, 1]], rescale=True) == hs.iid([0.5, 0.5])
    model = hs.HMM(np.ones((3, 3)), [[1, 3], [2, 2], [3, 5]], rescale=True)
    assert model.emission[2, 0] == Fraction(3, 8)
