"""Calibrate the errors of the first order of rare events.

Usage: python benchmarks/rare_events.py FIRST_SEED LAST_SEED

Bursts in a silent background are held against the certified entropy of their words. Switches are
held against the other method for their constant, which shares no recursion with the first.
"""

import random
import sys
import warnings
from unittest.mock import patch

import sympy as sp

import hmmsym as hs
from hmmsym.series.rare.first_order import LoneEvents

d = sp.Symbol("d")


def law(rng, size):
    weights = [rng.choice([0, 1, 1, 3, 10, 30]) for _ in range(size - 1)] + [rng.choice([1, 3, 10])]
    return [sp.Rational(weight, sum(weights)) for weight in weights]


def burst(rng):
    """A model whose last state is silent, its constant, and the error of that."""
    n = rng.randint(1, 3)
    moves, noisy = sp.Matrix([law(rng, n + 1) for _ in range(n)]), [law(rng, 2) for _ in range(n)]
    entry = sp.Matrix([law(rng, n)])
    model = hs.HMM([*moves.tolist(), [*(entry * d), 1 - d]], [*noisy, [1, 0]])

    # The words from a burst's first 1 to its last, with a third symbol between them.
    quiet, loud = (sp.diag(*column) * moves[:, :n] for column in zip(*noisy))
    waiting = (sp.eye(n) - quiet).inv()
    again = waiting * sp.Matrix([one for _, one in noisy])
    rate, zeros = (entry * again)[0], sp.zeros(n + 1)

    def after_one(rows):
        """The law after a 1: a state that will emit another, or else the end of the word."""
        going_on = rows * loud * sp.diag(*again)
        ones = rows * sp.Matrix([one for _, one in noisy])
        return going_on.row_join(ones - going_on * sp.ones(n, 1))

    given = sp.diag(*again).inv()
    zero, one, end = zeros.copy(), zeros.copy(), zeros.copy()
    zero[:n, :n], one[:n, :] = given * quiet * sp.diag(*again), after_one(given)
    end[n, :] = after_one(entry * waiting) / rate
    words = hs.HMM.from_edges([zero, one, end])
    found, length = hs.entropy_rate(words), 1 / float(words.process.long_run[n])
    truth = rate * (1 - sp.log(rate)) + rate * length * float(found)
    error = float(rate * length * found.error) if found.kind != "estimate" else float("inf")
    return model, float(truth), error + 1e-13


def switch(rng):
    """A model of two states, its constant on a grid, and the error of that."""
    up, down, size = rng.randint(1, 5) * d, rng.randint(1, 5) * d, rng.randint(2, 4)
    model = hs.HMM([[1 - up, up], [down, 1 - down]], [law(rng, size), law(rng, size)[::-1]])
    found = constant(model, 11)
    return model, float(found), float(found.error)


def constant(model, digits):
    first = hs.entropy_series(model, 1, digits=digits)[1]
    return getattr(first, "constant", first)


def main(first, last):
    warnings.simplefilter("ignore")
    for family in (burst, switch):
        ratios, refused = [], 0
        for seed in range(first, last):
            try:
                model, truth, doubt = family(rng := random.Random(seed))
                with patch.object(LoneEvents, "_only_switches", new=False):
                    found = constant(model, rng.choice([3, 5, 7]))
            except hs.HypothesisError:
                refused += 1
                continue
            if "lone events" in found.method and doubt < found.error / 3:
                ratios.append(abs(float(found) - truth) / float(found.error))
        within = sum(ratio <= 1 for ratio in ratios)
        print(
            f"{family.__name__}: {len(ratios)} judged, {refused} refused; {within} within one "
            f"printed error; the worst is {max(ratios):.2f} errors off"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
