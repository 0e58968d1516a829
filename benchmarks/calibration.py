"""Whether estimates keep their promises: misses against independent truths, in printed errors.

    python benchmarks/calibration.py [COUNT] [FIRST SEED] [WORD ...]

Each kind of estimate meets COUNT seeded cases, 100 by default, and words choose the kinds. It fails
unless 99% of the values lie within three errors, and all within six. The budgets are a fifth of the
usual ones, which makes errors larger, and rare events harder to see.

A case has 2 to 8 states, and yet a certified truth, as it is built from *parts* of two states.
Independent parts are run side by side, so that their quantities add, or a part is given more states
that leave its process unchanged. The parts are hard in one way, or have zeros.
"""

import math
import random
import sys
import warnings
from fractions import Fraction
from functools import cache, reduce

import mpmath
import numpy as np
import sympy as sp
from flint import arb, fmpq
from models import hard_pair

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.model.matrices import EdgeEmitting, StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, reference
from hmmsym.numeric.estimates import (
    conditional,
    fisher,
    interior,
    iteration,
    plain_sample,
    sampling,
    variance,
)
from hmmsym.numeric.moments import likelihood, renyi
from hmmsym.numeric.outcome import Certainty, Goal

BRIEF = costs.QUICK_SECONDS / 5
T = sp.Symbol("t")
# For each number of states, those of the parts that are run side by side.
LAYOUTS = {2: [2], 3: [3], 4: [2, 2], 5: [5], 6: [3, 2], 7: [7], 8: [2, 2, 2]}


def law(rng, size, zero=None):
    weights = [0 if k == zero else rng.randint(1, 9) for k in range(size)]
    return [Fraction(weight, sum(weights)) for weight in weights]


def plain_pair(rng, zeros):
    """Two binary models of two states, with a zero in the "transition", the "emission" or none."""

    def matrix(name):
        return [law(rng, 2), law(rng, 2, 1 if name == zeros else None)]

    return [hs.HMM(matrix("transition"), matrix("emission")) for _ in range(2)]


def with_more_states(process, states, weights, rng):
    """The same process, with new states that each stand for a mixture of the two old ones.

    No two states can be merged. The moves into the new ones have random `weights`, up to 4.
    """
    if states == 2:
        return process
    mixtures = np.array([[fmpq(k, states - 1), 1 - fmpq(k, states - 1)] for k in range(states)])
    rows = mixtures @ process.G  # [y, state, old state]
    count = rows[..., 0].size * (states - 2)
    shares = [fmpq(rng.choice(weights), 4 * states) for _ in range(count)]
    new = np.reshape(shares, (*rows.shape[:2], -1)) * (rows[..., :1] * rows[..., 1:])
    old = rows - new @ mixtures[1:-1]
    return Process(EdgeEmitting(np.concatenate([old[..., 1:], new, old[..., :1]], axis=2)))


def side_by_side(a, b):
    if isinstance(a.matrices, StateEmitting) and isinstance(b.matrices, StateEmitting):
        return Process(StateEmitting(np.kron(a.M, b.M), np.kron(a.emits, b.emits)))
    return Process(EdgeEmitting(np.kron(a.G, b.G)))


def towards(p, q):
    """A family in t that lies on the line from p to q, a quarter of the way at t = 0."""
    pairs = (p.transition, q.transition), (p.emission, q.emission)
    return hs.HMM(*(a + (b - a) * (T + 1) / 4 for a, b in pairs))


class Case:
    """`parts` are pairs of models of two states. Half of the cases have a hard first part."""

    def __init__(self, seed):
        rng, self.seed, self.sizes = random.Random(seed), seed, LAYOUTS[2 + seed % 7]
        zeros = [None, "transition", "emission"]
        self.parts = [plain_pair(rng, rng.choice(zeros)) for _ in self.sizes]
        if seed % 2:
            self.parts[0] = hard_pair(seed // 2)
        self.lines = [(towards(p, q), towards(q, p)) for p, q in self.parts]
        self.p, self.q = self.built(self.parts)

    def built(self, parts):
        """P and Q, with the case's number of states."""
        rng = random.Random(self.seed)
        weights = rng.choice([[1, 2, 3, 4], [0, 0, 1, 2, 3, 4]])
        sides = (zip(models, self.sizes) for models in zip(*parts))
        return [
            reduce(
                side_by_side, (with_more_states(m.process, size, weights, rng) for m, size in side)
            )
            for side in sides
        ]


def certified(quantity, digits):
    """A rate as a certified ball, which is infinite if there is no quick certificate."""
    found = reference.value(quantity, None, Goal(digits))
    return arb(0, math.inf) if found.certainty is Certainty.ESTIMATE else found.ball


def ball(rate):
    assert rate.kind != "estimate"
    return arb(mpmath.nstr(rate.value, 60)) + arb(0, float(rate.error))


def coefficients(function, order):
    """Taylor coefficients at 0, by differences. The change from a coarser step is in the radii."""

    def from_step(step):
        points = range(-order // 2 - 1, order // 2 + 2)
        inverse = sp.Matrix([[j**k for k in range(len(points))] for j in points]).inv()
        values = [function(j * step) for j in points]
        rows = ([fmpq(int(c.p), int(c.q)) for c in inverse.row(k)] for k in range(order + 1))
        return [sum(c * v for c, v in zip(row, values)) / step**k for k, row in enumerate(rows)]

    function = cache(function)
    fine, coarse = (from_step(fmpq(k, 10**4)) for k in (1, 2))
    return [a + arb(0, abs(a - b).upper()) for a, b in zip(fine, coarse)]


def series_truth(quantities, order):
    """Of the sum of quantities in t, from certified rates."""

    def rate(t):
        return sum(certified(each.substituted({"t": t}), 14 + 4 * order) for each in quantities)

    return coefficients(rate, order)


def counted(case, length):
    """D_1 to D_length of the case, from all the words of each part."""
    columns = (hs.conditional_values(p, q, length) for p, q in case.parts)
    return [sum(arb(float(value), value.error) for value in row) for row in zip(*columns)]


def countable_length(case):
    return int(math.log(1e5, len(case.parts[0][0].alphabet)))


def sampled_rate(case):
    scorers, rng = [(1, case.q), (-1, case.p)], np.random.default_rng(case.seed)
    found = sampling.rate(case.p, scorers, sampling.Target(1e-12, BRIEF, BRIEF), rng)
    parts = (Quantity.divergence(p.process, q.process) for p, q in case.parts)
    return [(found, sum(certified(part, 11) for part in parts))]


def juang_rabiner(case):
    length = countable_length(case)
    found = plain_sample.juang_rabiner(case.p, case.q, length, 500, case.seed)
    return [(found.ball, sum(counted(case, length)) / length)]


def conditional_values_by_counting(case):
    length = max(1, int(math.log(300, case.p.alphabet_size)))
    found = conditional.values(Quantity.divergence(case.p, case.q), length, Goal(), 0)[-1]
    parts = (hs.conditional_values(p, q, length, digits=25)[-1] for p, q in case.parts)
    return [(found.ball, arb(mpmath.nstr(sum(parts), 30)) + arb(0, 1e-24))]


def conditional_values_by_populations(case):
    length, rng = countable_length(case), np.random.default_rng(case.seed)
    scoring = conditional.Scoring(Quantity.divergence(case.p, case.q).terms, precise=False)
    return [(scoring.sampled(length, rng)[-1].ball, counted(case, length)[-1])]


def conditional_values_by_operator(case):
    length = countable_length(case)
    cross, own = (
        iteration.by_operator(case.p, q, length, arb(1e-12), BRIEF) for q in (case.q, case.p)
    )
    if cross is None or own is None:
        return []
    pairs = list(zip(cross - own, counted(case, length)))
    return [pairs[1], pairs[length // 2], pairs[-1]]


def conditional_values_of_chains(case):
    """D_300 of two Markov chains with zeros, against a power of the matrix in Arb."""
    rng, states = random.Random(case.seed), case.p.states
    rows = ([law(rng, states, x if zeros else None) for x in range(states)] for zeros in (1, 0))
    p, q = (hs.markov_chain(moves, law(rng, states)).process for moves in rows)
    a, b = p.M * arb(1), q.M * arb(1)
    mean = (a * np.log(np.where(p.moves, a, b) / b)).sum(axis=1)
    found = conditional.values(Quantity.divergence(p, q), 300, Goal(), 0)[-1]
    return [(found.ball, p.initial @ np.linalg.matrix_power(a, 298) @ mean)]


def variance_truth(case):
    """The second derivative at 0 of log ρ, from certified growth rates of the moments."""

    def log_growth(t):
        rates = (
            likelihood.growth_rate(p.process, q.process, t / 100, Goal(26)) for p, q in case.parts
        )
        return sum(rate.ball.log() for rate in rates)

    return 2 * 100**2 * coefficients(log_growth, 2)[2]


def variance_by_resolutions(case):
    found = variance.by_resolutions(case.p, [case.q], [1], Goal(9, quick=BRIEF))
    return [(found.ball, variance_truth(case))] if found else []


def sampled_variance(case):
    return [(variance.sampled(case.p, [case.q], [1], BRIEF), variance_truth(case))]


def interior_series(case):
    """Orders 0 to 4 of an entropy or a cross entropy, to 3, 6 or 9 digits."""

    def quantity(p, q):
        return Quantity.cross_entropy(p, q if case.seed % 4 < 2 else p)

    goal = Goal(3 + 3 * (case.seed % 3), quick=BRIEF)
    found = interior.series(quantity(*case.built(case.lines)), "t", 4, goal)
    truth = series_truth([quantity(p.process, q.process) for p, q in case.lines], 4)
    return [(outcome.ball, value) for outcome, value in zip(found, truth)]


def series_without_memory(case):
    """Random models that have no memory at the point, against their exact series."""
    rng, states = random.Random(case.seed), case.p.states
    symbols, order = rng.choice([2, 2, 3]), 8 if states < 4 else 4

    def model():
        usual = sp.Matrix([law(rng, states)] * states)
        far = sp.Matrix([law(rng, states, rng.randrange(states)) for _ in range(states)])
        emission = [
            law(rng, symbols, 0 if x == 0 and case.seed % 2 else None) for x in range(states)
        ]
        return hs.HMM(usual + T * (far - usual), emission)

    p = model()
    q = model() if case.seed % 4 < 2 else p
    goal = Goal(3 + 3 * (case.seed % 3), quick=BRIEF)
    found = interior.series(Quantity.cross_entropy(p.process, q.process), "t", order, goal)
    exact = hs.cross_entropy_series(p, q, order, digits=25)
    return [(outcome.ball, ball(value)) for outcome, value in zip(found, exact)]


def series_without_noise(case):
    """Orders 0 to 10 of a divergence at high SNR, by the operator, against the exact series."""
    p, q = (hs.high_snr(m.transition, [[-1, 1], [2, -2]]) for m in hard_pair(5 * case.seed + 3))
    found = interior.series(Quantity.divergence(p.process, q.process), "epsilon", 10, Goal(3))
    exact = hs.kl_series(p, q, 10, digits=30)
    return [(outcome.ball, ball(value)) for outcome, value in zip(found, exact)]


def fisher_truth(case):
    lines = (p.process for p, _ in case.lines)
    parts = [Quantity.cross_entropy(p.substituted({"t": fmpq(0)}), p) for p in lines]
    return 2 * series_truth(parts, 2)[2]


def fisher_by_series(case):
    family, goal = case.built(case.lines)[0], Goal(6, quick=BRIEF)
    found = fisher.by_series(family, {"t": fmpq(0)}, goal, math.inf)
    return [(found[0, 0].ball, fisher_truth(case))]


def sampled_fisher(case):
    found = fisher.sampled(case.built(case.lines)[0], {"t": fmpq(0)}, BRIEF)
    return [] if found is None else [(found[0, 0], fisher_truth(case))]


def renyi_by_merged_beliefs(case):
    """log ρ at an order from 1/4 to 4, for a divergence or an entropy."""
    rng = random.Random(case.seed)
    alpha, count = fmpq(rng.choice([1, 2, 3, 6, 8, 16]), 4), rng.choice([1, 2, 2])
    found = renyi.estimated([case.p, case.q][:count], alpha, arb(1e-9), BRIEF)
    if found is None:
        return []
    models = ((p.process, q.process if count == 2 else None) for p, q in case.parts)
    rates = [renyi.rate(p, q, alpha, Goal(10)) for p, q in models]
    if any(rate.certainty is Certainty.ESTIMATE for rate in rates):
        return [(found, arb(0, math.inf))]
    return [(found, sum(rate.ball for rate in rates) * (alpha - 1 if count == 2 else 1 - alpha))]


def chernoff_by_merged_beliefs(case):
    """For models of eight states, against the certified value of their one part."""
    (p, q), rng = case.parts[0], random.Random(case.seed)
    larger = (with_more_states(model.process, 8, [1, 2, 3, 4], rng) for model in (p, q))
    found, _ = renyi.chernoff(*larger, Goal(8, quick=BRIEF))
    if found.certainty is not Certainty.ESTIMATE:
        return []
    truth, _ = renyi.chernoff(p.process, q.process, Goal(9))
    return [(found.ball, arb(0, math.inf) if truth.certainty is Certainty.ESTIMATE else truth.ball)]


def amplitude(case):
    """A in M(1, T) ≈ A·ρ^(T−1), against the ratio M(1, T)²/M(1, 2T − 1) at T = 2^60."""

    def truth(p, q):
        step = sum(np.kron(a, b) for a, b in zip(p.G, q.G)) * arb(1)
        start, power, moments = np.kron(p.long_run, q.long_run), step, []
        for _ in range(61):
            moments.append((start @ power @ step).sum())  # at T = 2^k + 1
            power = power @ power
        return moments[-2] ** 2 / moments[-1]

    found = likelihood.amplitude(case.p, case.q, 1)
    return [(found.ball, math.prod(truth(p.process, q.process) for p, q in case.parts))]


KINDS = [
    sampled_rate,
    juang_rabiner,
    conditional_values_by_counting,
    conditional_values_by_populations,
    conditional_values_by_operator,
    conditional_values_of_chains,
    variance_by_resolutions,
    sampled_variance,
    interior_series,
    series_without_memory,
    series_without_noise,
    fisher_by_series,
    sampled_fisher,
    renyi_by_merged_beliefs,
    chernoff_by_merged_beliefs,
    amplitude,
]


def misses(kind, seed, case=Case):
    """For each value that the kind gives on a case, its distance from the truth, in its errors.

    The truth's own radius is taken off the distance. A miss is None if that radius is larger than
    the error and the distance alike, since the truth is then too coarse to judge the value.
    """
    with warnings.catch_warnings(action="ignore"), mpmath.workdps(60), working_precision(60):
        try:
            pairs = kind(case(seed))
        except hs.HypothesisError:
            return []
        found = []
        for value, truth in pairs:
            gap = abs(value.mid() - truth.mid()) - truth.rad()
            is_judged = truth.rad() <= value.rad() or gap > 0
            found.append(None if not is_judged else float(gap / value.rad()) if gap > 0 else 0.0)
        return found


def main(count, first, words, kinds, case):
    print("| Estimate | Cases answered | Values judged | Within 1 error | Within 3 | Worst miss |")
    print("|---|---|---|---|---|---|")
    kept = True
    for kind in kinds:
        if any(word in kind.__name__ for word in words or [""]):
            found = {seed: misses(kind, seed, case) for seed in range(first, first + count)}
            sizes = np.array([size for row in found.values() for size in row if size is not None])
            one, three = np.mean(sizes <= 1), np.mean(sizes <= 3)
            name, answered = kind.__name__.replace("_", " "), sum(map(bool, found.values()))
            print(
                f"| {name} | {answered} | {len(sizes)} of {sum(map(len, found.values()))} "
                f"| {one:.1%} | {three:.1%} | {sizes.max():.1f} |",
                flush=True,
            )
            if far := {
                seed: row for seed, row in found.items() if max(filter(None, [*row, 1])) > 3
            }:
                print(f"seeds past three errors: {far}", file=sys.stderr)
            kept &= three >= 0.99 and sizes.max() <= 6
    return kept


def run(kinds, case):
    """The exit status for the command's arguments."""
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    words = [word for word in sys.argv[1:] if not word.isdigit()]
    count, first = [*numbers, *(100, 0)[len(numbers) :]]
    return not main(count, first, words, kinds, case)


if __name__ == "__main__":
    sys.exit(run(KINDS, Case))
