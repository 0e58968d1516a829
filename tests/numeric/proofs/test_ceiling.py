"""Each step of the proof of a capacity's ceiling, and of its floor."""

from itertools import product

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example

import hmmsym as hs
from hmmsym.algebra.precision import working_bits
from hmmsym.model.hmm import wrapped
from hmmsym.numeric import capacity
from hmmsym.numeric.outcome import Goal
from hmmsym.numeric.proofs import ceiling, rounding
from hmmsym.numeric.proposals import inputs
from hmmsym.windows.constraints import Constraint, InputDriven

CHANNEL = hs.Channel([["9/10", "1/10"], ["3/10", "7/10"]])
LENGTH = 3


def problem(channel=CHANNEL):
    windows = Constraint.of(example("golden").process).windows(LENGTH)
    return ceiling.WindowProblem(windows, InputDriven.of(channel))


def by_definition(found, guess, h):
    """The greatest g + the change of h, in Arb. Outputs are numbered from their last symbol."""
    W, words = InputDriven.of(CHANNEL).rows, [w[::-1] for w in product(range(2), repeat=LENGTH)]
    weight, values = dict(zip(words, map(arb, guess))), []
    for x, origin, target in zip(found.windows.words, found.windows.origins, found.windows.targets):
        g = sum(w * arb(w).log() for w in W[x[-1]])
        for y in words:
            q = weight[y] / (weight[*y[:-1], 0] + weight[*y[:-1], 1])
            g -= np.prod(W[x, y]) * q.log()
        values.append(g + h[target] - h[origin])
    return max(values, key=arb.mid)


def guesses(count=20):
    rng = np.random.default_rng(0)
    return [(rng.random(2**LENGTH) ** 3, rng.normal(size=3)) for _ in range(count)]


def test_the_ceiling_is_its_definition_rounded_up():
    with working_bits(200):
        for guess, h in guesses():
            assert 0 < problem().ceiling(guess, h) - by_definition(problem(), guess, h) < 1e-13


def test_any_guess_gives_a_ceiling():
    truth = hs.capacity(example("golden"), CHANNEL, 6).floor
    broken = [
        (np.zeros(8), np.zeros(3)),
        (np.full(8, np.nan), np.ones(3)),
        (-np.ones(8), np.ones(3)),
    ]
    with working_bits(100):
        bounds = [problem().ceiling(guess, h) for guess, h in [*guesses(), *broken]]
    assert all(bound.is_finite() and bound > float(truth) for bound in bounds)


@pytest.mark.parametrize("fault", ["logarithm", "sums", "normalisation", "last steps"])
def test_each_rounding_is_allowed_for(monkeypatch, fault):
    """Roundings are made a billion times coarser, and one kind of them all errs downwards."""
    found, unit, log, (guess, h) = problem(), 1e-7, rounding.log, guesses()[0]
    backward = found.outputs.backward
    monkeypatch.setattr(rounding, "UNIT", 0 if fault == "logarithm" else unit)
    if fault == "logarithm":
        monkeypatch.setattr(rounding, "LOG_ERROR", unit)
        monkeypatch.setattr(rounding, "log", lambda x: log(x) + unit * (1 - log(x)))
    elif fault == "sums":
        guess = np.array([1, 1e-40] * 2 + [1e-40, 1] * 2)
        shrunk = 1 - 3 * LENGTH * unit
        monkeypatch.setattr(found.outputs, "backward", lambda x: backward(x) * shrunk)
    elif fault == "normalisation":
        monkeypatch.setattr(found, "_symbols", 100)
        monkeypatch.setattr(rounding, "log", lambda x: log(x * (1 + 100 * unit)))
        guess = np.ones(8)
    else:
        h = h * 1e4
    with working_bits(200):
        truth = by_definition(problem(), guess, h)
        lost = 2 * unit * truth * (fault == "last steps")
        assert found.ceiling(guess, h) - lost > truth


def test_entries_that_doubles_would_lose_are_refused():
    with pytest.raises(hs.HypothesisError, match="too small"):
        problem(hs.binary_symmetric_channel("1e-400"))


@pytest.mark.parametrize("name, tilt", [("flip", 1), ("dicode", 1), ("dicode", 0)])
def test_the_floor_is_the_rate_of_its_source_whatever_is_proposed(monkeypatch, name, tilt):
    def anything(problem, law, *_):
        law = inputs.Gibbs(problem.windows).law(tilt * np.sin(np.arange(len(law))))
        return inputs.InputGuess(
            law,
            np.ones(len(problem.outputs)),
            np.zeros(problem.windows.contexts),
            1e-3 * tilt,
            1e-3 * tilt,
        )

    for search in ("by_alternation", "by_newton"):
        monkeypatch.setattr(inputs, search, anything)
    channel, source = example(name).subs(epsilon="1/5"), example("golden")
    found = capacity.bracket(source.process, channel, Goal(3))
    rate = hs.information_rate(wrapped(found.source), channel, 8)
    assert 0 < float(rate) - float(found.value.ball.lower()) < 2e-3
    assert found.value.ball.contains(fmpq(*float(rate).as_integer_ratio()))
