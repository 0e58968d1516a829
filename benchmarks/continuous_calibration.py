"""Whether the estimates for Gaussian and Poisson emissions keep their promises.

    python benchmarks/continuous_calibration.py [COUNT] [FIRST SEED] [WORD ...]

The arguments, the table and the verdict are those of calibration.py. Each case is hard in one way:
see `HARDSHIPS`. No truth for the quadrature comes from hmmsym. It is a closed form, a sum over a
fine even grid, or a plain simulation in logarithms. The samplers are then held against quadrature.
"""

import math
import sys
from dataclasses import replace
from unittest.mock import patch

import calibration
import numpy as np
from flint import arb, fmpq
from scipy.special import logsumexp
from scipy.stats import norm, poisson

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs
from hmmsym.numeric.continuous import renyi, statistics
from hmmsym.numeric.continuous.problem import DensityProblem
from hmmsym.numeric.outcome import UNKNOWN, Goal

HARDSHIPS = "none", "apart", "q apart", "widths", "sticky", "zeros", "few counts", "many counts"
BRIEF = Goal(quick=calibration.BRIEF)


class Plain:
    """A model in one dimension as plain arrays. For counts, `widths` is None."""

    def __init__(self, moves, means, widths):
        self.moves, self.means, self.widths = moves, means, widths
        system = np.vstack([(moves - np.diag(moves.sum(axis=1))).T[1:], np.ones(len(moves))])
        self.law = np.linalg.solve(system, np.eye(len(moves))[-1])

    def model(self, moves=None):
        emissions = (
            hs.Poisson(self.means)
            if self.widths is None
            else hs.Gaussian(self.means, self.widths**2)
        )
        return hs.HMM(self.moves if moves is None else moves, emissions)

    def logs(self, y):
        """log f at [point, state]."""
        if self.widths is None:
            return poisson.logpmf(y[:, None], self.means)
        return norm.logpdf(y[:, None], self.means, self.widths)

    def drawn(self, states, rng):
        if self.widths is None:
            return rng.poisson(self.means[states])
        return rng.normal(self.means[states], self.widths[states])


class Pair:
    """Two seeded models of two or three states, which are hard in one way."""

    def __init__(self, seed, states=None):
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.hardship, self.states = HARDSHIPS[seed % len(HARDSHIPS)], states or 2 + seed // 8 % 2
        self.p, self.q = self._model(False), self._model(True)

    def _model(self, is_q):
        rng, count, hardship = self.rng, self.states, self.hardship
        moves = rng.dirichlet(np.full(count, 2), count) + np.eye(count)
        if hardship == "sticky":
            moves = moves * 10 ** -rng.uniform(2, 7) + np.eye(count)
        if hardship == "zeros":
            moves[-1, 1] = 0
        moves /= moves.sum(axis=1, keepdims=True)
        means, widths = (
            2 * np.arange(count) + rng.normal(size=count) / 2,
            np.exp(rng.normal(size=count) / 4),
        )
        if hardship == "apart":
            means += 60 * np.arange(count)
        if hardship == "q apart" and is_q:
            means += 60 * (-1) ** np.arange(count)
        if hardship == "widths":
            widths[0] *= 100
        if hardship == "few counts":
            return Plain(moves, np.exp(means - 2), None)
        return (
            Plain(moves, 5000 + 70 * means, None)
            if hardship == "many counts"
            else Plain(moves, means, widths)
        )

    def problem(self, terms=Quantity.divergence):
        models = self.p.model(), self.q.model()
        return DensityProblem.of(terms, models[:1] if terms is Quantity.entropy else models)

    def grid(self):
        """Even points that cover both models far more finely than any kink, and their step."""
        if self.p.widths is None:
            return np.arange(7000.0), 1
        reach = max(abs(m.means).max() + 12 * m.widths.max() for m in (self.p, self.q))
        step = 1 / 512 if reach < 300 else 1 / 128
        return np.arange(-int(reach / step), int(reach / step)) * step, step

    def in_space(self):
        """The divergence with three more coordinates, in a random basis, and what they add."""
        rng, models, extras = self.rng, [], []
        basis = rng.normal(size=(4, 4)) + 2 * np.eye(4)
        for m in (self.p, self.q):
            extras.append(extra := np.exp(rng.normal(size=3) / 4))
            rows = np.column_stack([m.means, np.tile(extra, (self.states, 1))])
            if m.widths is None:
                models.append(hs.HMM(m.moves, hs.Poisson(rows)))
            else:
                spreads = [basis @ np.diag([w**2, *extra]) @ basis.T for w in m.widths]
                models.append(hs.HMM(m.moves, hs.Gaussian(rows @ basis.T, spreads)))
        a, b = extras
        more = (
            a * np.log(a / b) - a + b
            if self.p.widths is None
            else (np.log(b / a) + (a + (a - b) ** 2) / b - 1) / 2
        )
        return DensityProblem.of(Quantity.divergence, models), more.sum()


def ball(rate):
    return (
        arb(float(rate.value), float(rate.error))
        if hasattr(rate, "value")
        else arb(rate, rate.error)
    )


def near(value):
    """A truth in doubles."""
    return arb(float(value), 2e-14 * (1 + abs(value)))


def memoryless_integrals(pair):
    """With every row of the transitions alike, each statistic is one integral."""
    (y, step), digits = pair.grid(), [None, 4, 8][pair.seed % 3]
    p, q = (m.model(np.tile(m.law, (pair.states, 1))) for m in (pair.p, pair.q))
    f, g = (logsumexp(m.logs(y) + np.log(m.law), axis=1) for m in (pair.p, pair.q))
    f, g = (x - logsumexp(x) - math.log(step) for x in (f, g))
    weights, alpha = np.exp(f) * step, pair.rng.choice([0.1, 0.5, 0.8])
    mean = weights @ (f - g)
    found = [
        (hs.kl_rate(p, q, digits), mean),
        (hs.entropy_rate(p, digits), -weights @ f),
        (hs.log_ratio_variance(p, q, digits), weights @ (f - g - mean) ** 2),
        (
            hs.renyi_rate(p, q, alpha, digits),
            (logsumexp(alpha * f + (1 - alpha) * g) + math.log(step)) / (alpha - 1),
        ),
        (hs.renyi_rate(p, None, 3, digits), -(logsumexp(3 * f) + math.log(step)) / 2),
    ]
    # SciPy's Poisson law loses digits at large counts.
    slack = 1000 if pair.hardship == "many counts" else 1
    return [(ball(rate), arb(truth, slack * float(near(truth).rad()))) for rate, truth in found]


def states_seen_exactly(pair):
    """With states a thousand widths apart, the statistics are those of marked chains."""
    if pair.p.widths is None:
        return []
    p, q = (
        Plain(m.moves, m.means + 2e5 * np.arange(pair.states), m.widths) for m in (pair.p, pair.q)
    )
    own, other, gap = p.widths**2, q.widths**2, p.means - q.means
    ratios = np.log((p.moves + 1e-300) / (q.moves + 1e-300))
    mean = p.law @ (
        (p.moves * ratios).sum(axis=1) + (np.log(other / own) + (own + gap**2) / other - 1) / 2
    )
    overlaps = np.sqrt(2 * p.widths * q.widths / (own + other)) * np.exp(
        -(gap**2) / (own + other) / 4
    )
    root = np.linalg.eigvals(np.sqrt(p.moves * q.moves) * overlaps).real.max()
    models = p.model(), q.model()
    found = [(hs.kl_rate(*models), mean), (hs.renyi_rate(*models, 0.5), -2 * math.log(root))]
    return [(ball(rate), arb(truth, 1e-10 * (1 + abs(truth)))) for rate, truth in found]


def plain_simulation(pair):
    """The quadrature's rate is far the sharper, so the miss is in the simulation's errors."""
    if pair.hardship == "sticky":  # a plain simulation would see no move
        return []
    p, q, rng, chains, skipped = pair.p, pair.q, pair.rng, 1000, 50
    states, total = rng.choice(pair.states, chains, p=p.law), np.zeros(chains)
    with np.errstate(divide="ignore"):
        beliefs, moves = ([np.log(getattr(m, part)) for m in (p, q)] for part in ("law", "moves"))
    for time in range(skipped + 200):
        y = p.drawn(states, rng)
        for k, (m, sign) in enumerate([(p, 1), (q, -1)]):
            score = np.logaddexp.reduce(joint := beliefs[k] + m.logs(y), axis=1)
            beliefs[k] = np.logaddexp.reduce(
                (joint - score[:, None])[:, :, None] + moves[k], axis=1
            )
            total += sign * score * (time >= skipped) / 200
        states = (p.moves.cumsum(axis=1)[states, :-1] < rng.random((chains, 1))).sum(axis=1)
    rate = statistics.rate(pair.problem(), replace(BRIEF, places=7), None, 0).ball
    return [(arb(total.mean(), total.std() / math.sqrt(chains)), rate)]


def quadrature_at_few_digits(pair):
    """Coarse rules and low levels, against a run that has four more digits."""
    pair, digits = Pair(pair.seed, 2), 2 + pair.seed % 5
    p, q = pair.p.model(), pair.q.model()
    calls = hs.kl_rate, hs.log_ratio_variance, lambda *given: hs.renyi_rate(p, q, 0.4, given[2])
    return [(ball(call(p, q, digits)), ball(call(p, q, digits + 4))) for call in calls]


def sharp(outcome):
    return UNKNOWN if outcome.sampled else outcome.ball


def sampled_rate_in_four_dimensions(pair):
    problem, more = pair.in_space()
    truth = sharp(statistics.rate(pair.problem(), Goal(7), None, 0)) + more
    return [(statistics.rate(problem, BRIEF, None, pair.seed).ball, truth)]


def sampled_conditional_values(pair):
    (problem, more), truths = (
        pair.in_space(),
        statistics.conditionals(pair.problem(), 6, Goal(7), 0),
    )
    found = statistics.conditionals(problem, 6, BRIEF, pair.seed)
    return [(value.ball, sharp(truth) + more) for value, truth in zip(found, truths)]


def sampled_variance(pair):
    problem = Pair(pair.seed, 2).problem()
    truth = sharp(statistics.variance_rate(problem, Goal(5), 0))
    with patch.object(costs, "MOST_MIXED", 0):
        return [(statistics.variance_rate(problem, BRIEF, pair.seed).ball, truth)]


def without_the_operator(compute, problem, seed):
    truth = sharp(compute(problem, Goal(8), 0))
    with patch("hmmsym.numeric.continuous.operator._compared", return_value=UNKNOWN):
        return [(compute(problem, BRIEF, seed).ball, truth)]


def sampled_stand_in(pair):
    return without_the_operator(
        lambda x, goal, seed: statistics.rate(x, goal, None, seed), pair.problem(), pair.seed
    )


def entropy_with_drifts(pair):
    problem = pair.problem(Quantity.entropy)
    return without_the_operator(
        lambda x, goal, seed: statistics.rate(x, goal, None, seed), problem, pair.seed
    )


def filtered_information_with_drifts(pair):
    """Three interleaved copies of a filter with two taps have its rate, and eight states."""
    tap, variance = pair.rng.choice([-1, 0.5, 0.8]), 10 ** pair.rng.uniform(-1, 1)
    short, long = (
        DensityProblem.of(
            Quantity.entropy,
            [hs.through(hs.iid([0.5, 0.5]), hs.gaussian_channel([1, -1], taps, variance))],
        )
        for taps in ([1, tap], [1, 0, 0, tap])
    )
    return [
        (
            statistics.rate(long, BRIEF, None, pair.seed).ball,
            statistics.rate(short, Goal(10), None, 0).ball,
        )
    ]


def four_taps_with_drifts(pair):
    """No drift solves such a filter, so here the error is the spread. The truth is a longer run."""
    taps = pair.rng.choice([-1, -0.5, 0.5, 1], 4)
    channel = hs.gaussian_channel([1, -1], taps, taps @ taps * 10 ** pair.rng.uniform(-1.2, 0))
    problem = DensityProblem.of(Quantity.entropy, [hs.through(hs.iid([0.5, 0.5]), channel)])
    runs = (
        statistics.rate(problem, Goal(quick=seconds), None, pair.seed + k)
        for k, seconds in enumerate((0.3, 6))
    )
    return [tuple(run.ball for run in runs)]


def renyi_by_particles(pair):
    alpha = fmpq(int(pair.rng.choice([2, 5, 8, 11, 20])), 10)

    def compute(problem, goal, seed):
        found = renyi.rate(problem, alpha, replace(goal, places=6), seed, is_entropy=False)
        if not hasattr(found, "ball"):
            raise hs.HypothesisError("it is infinite")
        return found

    return without_the_operator(compute, Pair(pair.seed, 2).problem(), pair.seed)


def chernoff_by_particles(pair):
    def compute(problem, goal, seed):
        return renyi.chernoff(problem, replace(goal, places=6), seed)[0]

    return without_the_operator(compute, Pair(pair.seed, 2).problem(), pair.seed)


KINDS = [
    memoryless_integrals,
    states_seen_exactly,
    plain_simulation,
    quadrature_at_few_digits,
    sampled_rate_in_four_dimensions,
    sampled_conditional_values,
    sampled_variance,
    sampled_stand_in,
    entropy_with_drifts,
    filtered_information_with_drifts,
    four_taps_with_drifts,
    renyi_by_particles,
    chernoff_by_particles,
]

if __name__ == "__main__":
    sys.exit(calibration.run(KINDS, Pair))
