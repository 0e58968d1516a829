import pickle

import pytest
import sympy as sp
from helpers import example

import hmmsym as hs


def test_symbols_are_matched_by_name():
    p, q = (
        hs.HMM([[1]], [[0.2, 0.8]], symbols=["a", "b"]),
        hs.HMM([[1]], [[0.5, 0.2, 0.3]], symbols=["b", "c", "a"]),
    )
    assert (
        hs.kl_rate(p, q).exact == hs.kl_rate(hs.iid([0.2, 0.8, 0]), hs.iid([0.3, 0.5, 0.2])).exact
    )
    assert hs.kl_rate(q, p).witness == ("c",)
    backwards = hs.HMM.from_edges({1: [[0.1]], 0: [[0.9]]})
    assert hs.kl_rate(example("coin"), backwards).expr == 0
    with pytest.raises(hs.InputError, match="alphabets differ"):
        hs.kl_rate(example("p"), example("p3"))


def test_alphabets_must_share_a_name():
    with pytest.raises(hs.InputError, match=r"no name in common.*a, b.*x, y"):
        hs.kl_rate(hs.iid({"a": 0.5, "b": 0.5}), hs.iid({"x": 0.5, "y": 0.5}))


def test_only_the_shorter_model_can_consent_to_padding():
    short, long = hs.iid(["p", "1 - p"]), hs.iid([0.25, 0.25, 0.5])
    with pytest.raises(hs.InputError, match="pad=True"):
        hs.kl_rate(short, hs.as_model(long, pad=True))
    willing = pickle.loads(pickle.dumps(hs.as_model(short, pad=True)))
    willing = willing.subs(p=0.5).with_start([1])
    assert hs.kl_rate(willing, long).expr == sp.log(2)
    assert hs.kl_rate(long, willing).witness == ("2",)


def coin(*symbols):
    return hs.HMM([[1]], [[0.25, 0.75]], symbols=symbols)


@pytest.mark.parametrize(
    "p, q",
    [
        (coin(0, 1), coin(1, 2)),
        (coin(1, 2), coin("V1", "V2")),
        (coin("X0", "X1"), coin("X1", "X2")),
        (coin("s0", "s1"), hs.iid({"s2": 0.75, "s1": 0.25})),
    ],
)
def test_labels_that_only_count_are_positions(p, q):
    with pytest.warns(hs.Note, match="only count"):
        results = hs.kl_rate(p, q), hs.kl_rate(q, p)
    assert all(rate.expr == 0 and hs.check_result(rate.to_dict()) for rate in results)


def test_counts_of_different_lengths_need_a_word_from_the_user():
    long = hs.iid({0: 0.25, 1: 0.25, 2: 0.5})
    with pytest.raises(hs.InputError, match="names or positions"):
        hs.kl_rate(coin(1, 2), long)
    with pytest.warns(hs.Note):
        padded = hs.kl_rate(hs.as_model(coin(1, 2), pad=True), long)
    assert padded.expr == hs.kl_rate(coin(0, 1), long).expr == 3 * sp.log(3) / 4
    assert hs.kl_rate(hs.iid({1: 1}), long).expr == 2 * sp.log(2)


def test_a_channel_counts_its_inputs_as_its_source_does_but_names_its_outputs():
    with pytest.warns(hs.Note, match="only count"):
        sent = hs.through(coin(1, 2), hs.Channel([[1, 0], [0, 1]], inputs=[0, 1]))
    assert list(4 * sent.emission) == [1, 3]
    assert hs.Channel.with_states([coin(0, 1), coin(1, 2)]).alphabet == ("0", "1", "2")
