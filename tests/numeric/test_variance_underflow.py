"""The sampled variance, where a belief in plain doubles loses a state that it then needs."""

import math
from fractions import Fraction

import numpy as np
import pytest

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.numeric import costs
from hmmsym.numeric.estimates import variance

RUN = 12
TINY = Fraction(1, 10**29)


def two_branches(second_run: list[Fraction]) -> hs.HMM:
    """A fair choice of branch. Each emits a run, and then its own mark: 2 or 3."""
    length = RUN + 1
    transition = np.eye(2 * length, k=1, dtype=int).astype(object)
    for end in (length - 1, 2 * length - 1):
        transition[end] = 0
        transition[end, [0, length]] = Fraction(1, 2)
    first = [[1, 0, 0, 0]] * RUN + [[0, 0, 1, 0]]
    second = [[*second_run, 0, 0]] * RUN + [[0, 0, 0, 1]]
    return hs.HMM(transition.tolist(), first + second)


def test_the_sample_goes_on_in_logarithms(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(costs, "MOST_CHAINS", 512)
    p = two_branches([Fraction(1), Fraction(0)]).process
    q = two_branches([TINY, 1 - TINY]).process
    # Under Q, half of P's blocks cost RUN·log(1/TINY) more than the others.
    truth = (RUN * math.log(TINY)) ** 2 / 4 / (RUN + 1)
    with working_precision(15):
        found = variance.sampled(p, [q], [1], 0.1)
    assert float(found) == pytest.approx(truth, rel=0.25)
