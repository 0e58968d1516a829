import random
from itertools import product

import numpy as np
import pytest
from helpers import example, laws, sparse

import hmmsym as hs
from hmmsym.model import composition
from hmmsym.model.hmm import wrapped


def matrices(model):
    return [np.array(matrix.tolist()) for matrix in model.edges.values()]


def word_law(model, n):
    start, G = np.array(list(model.start)), matrices(model)
    words = product(range(len(G)), repeat=n)
    return {word: walk(start, [G[y] for y in word]) for word in words}


def walk(vector, steps):
    for step in steps:
        vector = vector @ step
    return sum(vector)


def joint_law(source, channel, n):
    """P(x)·W(y | x) for every pair of words, with no product of states."""
    models = list(channel.models.values())
    start, W = np.array(list(models[0].start)), [matrices(model) for model in models]
    return {
        (x, y): chance * walk(start, [W[a][b] for a, b in zip(x, y)])
        for x, chance in word_law(source, n).items()
        for y in product(range(len(channel.alphabet)), repeat=n)
    }


def marginal(joint, side):
    law = {}
    for pair, chance in joint.items():
        law[pair[side]] = law.get(pair[side], 0) + chance
    return law


def block_information(source, channel, n):
    total = 0
    for sign, *processes in composition.information(source.process, channel):
        p, q = (word_law(wrapped(process), n) for process in processes)
        total -= sign * sum(float(p[w]) * np.log(float(q[w])) for w in p if p[w])
    return total


def random_channel(seed):
    rng = random.Random(seed)
    if seed % 3 == 0:
        return hs.Channel(laws(rng, 2, 2, 0.2))
    models = [sparse(seed + 10 * a, 2, 2).with_start(None) for a in (1, 2)]
    return hs.Channel.with_states(models, laws(rng, 1, 2, 0.3)[0])


@pytest.mark.parametrize("seed", range(8))
def test_against_enumerated_inputs_and_outputs(seed):
    source, channel = sparse(seed // 2, 2, 2), random_channel(seed)
    joint = joint_law(source, channel, 3)
    inputs, outputs = marginal(joint, 0), marginal(joint, 1)
    assert word_law(hs.through(source, channel), 3) == outputs
    information = sum(
        float(chance) * np.log(float(chance / inputs[x] / outputs[y]))
        for (x, y), chance in joint.items()
        if chance
    )
    assert block_information(source, channel, 3) == pytest.approx(information, abs=1e-12)


def test_a_channel_that_ignores_its_input_starts_in_its_own_stationary_law():
    channel = hs.gilbert_elliott_channel(0.1, 0.3, 0.05, 0.4)
    for source in (example("p"), example("p").with_start([0, 1]), example("fork")):
        assert word_law(hs.through(source, channel), 3) == marginal(
            joint_law(source, channel, 3), 1
        )


def test_a_channel_without_a_start_has_been_running():
    source = example("golden").subs(q=0.3)
    expected = dict.fromkeys(product(range(4), repeat=2), 0)
    for (a, b, c), chance in word_law(source, 3).items():
        expected[(b - a) % 3, (c - b) % 3] += chance
    for started in (source, source.with_start(source.stationary)):
        assert word_law(hs.through(started, hs.dicode_channel(0)), 2) == expected


def test_a_start_that_the_long_run_does_not_decide():
    parity = [hs.markov_chain([[1, 0], [0, 1]]), hs.markov_chain([[0, 1], [1, 0]])]
    with pytest.raises(hs.InputError, match="needs a `start`"):
        hs.through(hs.iid([1, 0]), hs.Channel.with_states(parity))
    assert hs.through(hs.iid([1, 0]), hs.Channel.with_states(parity, [0, 1])).states == 1
    with pytest.raises(hs.InputError, match="needs a `start`"):
        hs.through(hs.markov_chain([[0, 1], [0, 1]], [1, 0]), hs.dicode_channel())


def test_no_states_are_wasted():
    chain = hs.markov_chain([["1 - p", "p"], ["p", "1 - p"]])
    assert hs.through(chain, example("flip")) == hs.binary_symmetric()
    assert hs.through(chain, hs.erasure_channel()) == hs.erasure()
    assert hs.through(example("golden"), example("dicode")).states == 3
    assert "4 states, 2 symbols, state-emitting" in repr(
        hs.through(chain, example("gilbert-elliott"))
    )


def test_inputs_are_matched_as_symbols_are():
    channel = hs.Channel({"a": [1, 0], "b": [0.5, 0.5], "c": [0, 1]})
    assert list(8 * hs.through(hs.iid({"b": 0.25, "a": 0.75}), channel).emission) == [7, 1]
    assert list(8 * hs.through(hs.iid({1: 0.25, 0: 0.75}), hs.z_channel(0.5)).emission) == [7, 1]
    assert hs.through(hs.iid({"b": 0.5, "a": 0.5}), hs.z_channel()).symbols == ("b", "a")
    with pytest.raises(hs.InputError, match=r"emits 'd', which is not an input.*a, b, c"):
        hs.through(hs.iid({"a": 0.5, "d": 0.5}), channel)
    with pytest.raises(hs.InputError, match=r"2 symbols.*3 inputs.*pad=True"):
        hs.through(hs.iid(), channel)
    assert list(hs.through(hs.as_model(hs.iid([1, 0]), pad=True), channel).emission) == [1, 0]
    with pytest.raises(hs.InputError, match="expected a Channel"):
        hs.through(hs.iid(), hs.iid())
