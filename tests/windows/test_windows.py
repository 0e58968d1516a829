"""The allowed words, the map to outputs and the length of windows, each against plain counting."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq
from helpers import example, laws

import hmmsym as hs
from hmmsym.algebra import taylor
from hmmsym.windows import memory
from hmmsym.windows.constraints import Constraint, InputDriven
from hmmsym.windows.outputs import Outputs


def avoiding(forbidden, symbols=2):
    """A source of the words without some factors, whose state is its last three symbols."""

    def is_allowed(word):
        return not any(bad in "".join(map(str, word)) for bad in forbidden)

    states = list(filter(is_allowed, product(range(symbols), repeat=3)))
    moves = np.array([[a[1:] == b[:-1] and is_allowed(a + b[-1:]) for b in states] for a in states])
    emission = np.identity(symbols, dtype=int)[[state[-1] for state in states]]
    return hs.HMM(moves.astype(int), emission, rescale=True), is_allowed


@pytest.mark.parametrize(
    "forbidden, symbols, memory_",
    [((), 2, 0), (("11",), 2, 1), (("11", "0000"), 2, 3), (("101",), 2, 2), (("02", "20"), 3, 1)],
)
def test_a_constraint_has_just_the_words_without_its_forbidden_ones(forbidden, symbols, memory_):
    source, is_allowed = avoiding(forbidden, symbols)
    constraint = Constraint.of(source.process)
    expected = [list(w) for w in product(range(symbols), repeat=6) if is_allowed(w)]
    windows = constraint.windows(6)
    assert constraint.memory == memory_ and windows.words.tolist() == expected
    assert (windows.context_words[windows.origins] == windows.words[:, :-1]).all()
    assert (windows.context_words[windows.targets] == windows.words[:, 1:]).all()


@pytest.mark.parametrize("name", ["flip", "erase", "dicode"])
def test_outputs_are_the_products_of_the_channels_entries(name):
    channel = example(name).subs(epsilon="1/7")
    driven, windows = InputDriven.of(channel), Constraint.of(hs.rll(0, 2).process).windows(4)
    weights = [[[(0, w)] if w else [] for w in row] for row in driven.rows]
    outputs = Outputs(windows, driven, weights)
    matrix = outputs.forward(np.identity(len(windows), dtype=int) * fmpq(1))

    def chance(inputs, word):
        state = np.identity(channel.states, dtype=int)[0]
        for a in inputs[: driven.memory]:
            state = state @ channel.responses[a].M
        for a, y in zip(inputs[driven.memory :], word):
            state = state @ channel.responses[a].G[y]
        return state.sum()

    words = product(range(len(channel.alphabet)), repeat=4 - driven.memory)
    columns = {word: tuple(chance(x, word) for x in windows.words) for word in words}
    assert sorted(map(tuple, matrix.T)) == sorted(c for c in columns.values() if any(c))
    assert (outputs.backward(np.identity(len(outputs), dtype=int) * fmpq(1)) == matrix.T).all()
    totals = {tuple(matrix[:, outputs.prefixes == k].sum(axis=1)) for k in set(outputs.prefixes)}
    assert totals == {
        tuple(chance(x, w[:-1]) for x in windows.words) for w, c in columns.items() if any(c)
    }


def noisy(seed):
    rng = random.Random(seed)
    moves = laws(rng, 2, 2) if seed % 2 else [[Fraction(2, 5), Fraction(3, 5)], [1, 0]]
    return hs.through(hs.markov_chain(moves), example("flip")).process


@pytest.mark.parametrize("p, q", [(0, 0), (1, 1), (1, 3), (0, 3)])
def test_symbols_before_a_window_change_no_prediction_to_the_order(p, q):
    p, q, order = noisy(p), noisy(q), 1

    def chance(model, word):
        return np.linalg.multi_dot([model.long_run[None], *model.G[list(word)]]).sum()

    def power(value):
        return taylor.lowest(value, "epsilon")[0]

    def least_effect(n):
        """The lowest power in P(word) times the change that two more symbols make in a cost."""
        words = list(product(range(2), repeat=n + 2))
        ratios = (
            chance(q, w) * chance(q, w[2:-1]) / chance(q, w[:-1]) / chance(q, w[2:]) for w in words
        )
        return min(
            power(chance(p, w)) + max(power(r - 1), 0) for w, r in zip(words, ratios) if r != 1
        )

    n = memory.window_length(p, q, "epsilon", order)
    assert least_effect(n) > order >= least_effect(n - 1)


def test_endless_memory_is_refused():
    even = example("even-bsc").process
    with pytest.raises(memory.LongMemoryError, match="steps back"):
        memory.window_length(even, even, "epsilon", 0)
