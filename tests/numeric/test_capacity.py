"""Capacities as numbers: against published windows, textbook formulas and laws."""

import json
import math
import random
from itertools import pairwise

import mpmath
import numpy as np
import pytest
from helpers import example, holds, laws, run, run_json

import hmmsym as hs
from hmmsym.formats import keys

GOLDEN = example("golden")


@pytest.mark.parametrize(
    "channel, noise, low, high",
    [  # in bits, from the public repository Hashirama1337s/certified-memory-channels
        ("flip", "0.05", "0.519684268667857", "0.519684268667911"),
        ("erase", "0.1", "0.63814876171018", "0.638148761710981"),
    ],
)
def test_a_published_window_is_narrowed(channel, noise, low, high):
    found = hs.capacity(GOLDEN, example(channel).subs(epsilon=noise), bits=True)
    with mpmath.workdps(30):
        low, high = mpmath.mpf(low), mpmath.mpf(high)
        assert found.floor < high and low < found.ceiling < high
        assert found.ceiling - found.floor < high - low
        assert holds(found, found.floor, 1e-15) and holds(found, found.ceiling, 1e-15)


@pytest.mark.parametrize(
    "source, channel, noise, digits, inside",
    [("golden", "flip", "0.3", 6, 0.105272), ("fair", "dicode", "0.5", 3, 0.674966)],
)
def test_high_noise_and_a_channel_with_a_state(source, channel, noise, digits, inside):
    found = hs.capacity(example(source), example(channel).subs(epsilon=noise), digits, bits=True)
    assert found.reached and holds(found, inside, 2e-6)


def h(x):
    return -x * math.log(x) - (1 - x) * math.log(1 - x)


@pytest.mark.parametrize(
    "channel, truth",
    [
        (hs.binary_symmetric_channel(0.11), math.log(2) - h(0.11)),
        (hs.binary_symmetric_channel("exp(-2)"), math.log(2) - h(math.exp(-2))),
        (hs.binary_symmetric_channel(0.5), 0),
        (hs.erasure_channel(0.3), 0.7 * math.log(2)),
        (hs.z_channel(0.5), math.log(1.25)),
        (hs.Channel([[1, 0], [0, 1], [0.5, 0.5]]), math.log(2)),  # one input is useless
    ],
)
def test_without_a_constraint_it_is_the_textbook_capacity(channel, truth):
    inputs = len(channel.input_alphabet)
    found = hs.capacity(hs.iid([f"1/{inputs}"] * inputs), channel, 12)
    assert found.kind == "certified" and found.reached and holds(found, truth, 1e-15)
    assert found.input.states == 1


def test_without_noise_it_is_the_entropy_of_the_constraint():
    found = hs.capacity(GOLDEN, hs.binary_symmetric_channel(0), 12)
    assert holds(found, math.log((1 + math.sqrt(5)) / 2), 1e-15)


@pytest.mark.parametrize("seed", range(3))
def test_no_source_beats_it_and_a_looser_constraint_never_lowers_it(seed):
    rng = random.Random(seed)
    channel = hs.Channel((4 * np.eye(2, 3, dtype=int) + laws(rng, 2, 3, 0.3)) / 5)
    runs = hs.rll(1, 3).subs(p_1=0.3, p_2=0.6)
    sources = hs.rll(1, 2).subs(p_1=0.5), runs, GOLDEN.subs(q=0.4), example("fair")
    found = [hs.capacity(source, channel, 3) for source in sources]
    assert all(a.ceiling < b.floor for a, b in pairwise(found))
    for source, best in zip(sources, found):
        assert hs.information_rate(source, channel, 4).value < best.ceiling
    best = found[1]
    assert best.floor < hs.information_rate(best.input, channel, 7).value < best.ceiling
    assert not hs.kl_rate(best.input, runs, 1).infinite


@pytest.mark.parametrize(
    "source, channel, cause",
    [
        (hs.even_process(), hs.binary_symmetric_channel(0.1), "no finite list of forbidden words"),
        (GOLDEN, example("gilbert-elliott"), "not fixed by its last few inputs"),
        (hs.markov_chain([[0.5, 0.5], [0, 1]], start=[1, 0]), hs.z_channel(0.1), "never follow"),
        (GOLDEN, hs.gaussian_channel([1, -1]), "Gaussian"),
    ],
)
def test_the_rest_is_refused(source, channel, cause):
    with pytest.raises(hs.HypothesisError, match=cause):
        hs.capacity(source, channel)


def test_the_command_saves_the_source_and_a_result_that_checks(tmp_path):
    words = "capacity", "@golden", "--through", "@flip", "--set", "epsilon=0.02", "--digits", "6"
    saved = run_json(*words, "--save-input", tmp_path / "best.toml")
    assert hs.load(tmp_path / "best.toml") == keys.model_from_table(saved["input"], "")
    assert hs.check_result(json.loads(json.dumps(saved)))
    assert hs.check_result(saved | {"floor": "0.3"})
    assert hs.check_result(saved | {"floor": "0.5"}).unconfirmed == ("floor",)
    assert hs.check_result(saved | {"ceiling": "0.3"}).unconfirmed == ("ceiling",)
    assert "attains the floor" in run(*words, "--format", "latex").stdout
    assert run(*words[:2]).exit_code == run(*words, "--verify").exit_code == 2


def test_a_figure_of_the_capacity():
    ax = hs.plot_rate(GOLDEN, example("flip"), between=(0, 0.03), capacity=True)
    points, series, _ = ax.lines
    assert points.get_label() == "certified capacity"
    assert abs(points.get_ydata()[-1] - series.get_ydata()[-1]) < 1e-4


def test_one_cycle_carries_nothing():
    found = hs.capacity(hs.markov_chain([[0, 1], [1, 0]]), hs.binary_symmetric_channel(0.1), 8)
    assert found.floor == found.ceiling == 0


def test_any_closed_class_may_hold_all_the_words():
    moves, emits = [[0.5, 0.5, 0], [1, 0, 0], [0, 0, 1]], [[1, 0], [0, 1], [0.5, 0.5]]
    source = hs.HMM(moves, emits, start=[0.5, 0, 0.5])
    found = hs.capacity(source, hs.binary_symmetric_channel(0.1))
    assert float(found) == pytest.approx(0.368064207168)


def test_a_constraint_of_too_long_a_memory_is_refused():
    with pytest.raises(hs.LimitError, match="longest forbidden word"):
        hs.capacity(hs.rll(2, 20), hs.binary_symmetric_channel(0.01))
