"""Estimates of rates from many independent stretches of P's output, filtered at once.

A stretch records the expected cost of the next symbol under P's prediction, in place of the cost of
the symbol drawn. P's belief has the stationary law as its mean, which makes it a control variate.
`paths` makes sure that rare moves are in the sample. The error has four parts:

- the standard error, from the spread between stretches;
- the *gap* left by the start: how differently beliefs that began sure of a state still score.
  Where Q has rival blocks it never closes, and then it is the error;
- what is too rare to have been seen: one sample's worth of the greatest cost seen;
- *false alarms*: plain output imitates a rare move about as often as the move is made, and misleads
  a filter. No draw forces that, so its chance counts in full until the sample is long enough.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.estimates.filters import Filter, filter_for, mean_score
from hmmsym.numeric.estimates.paths import Paths
from hmmsym.numeric.outcome import Goal
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track

S = TypeVar("S", bound="Simulation")
T = TypeVar("T")
Scorers = Sequence[tuple[int, Weights]]  # each with the sign of its cross entropy
_STRETCHES_PER_CONTROL = 8  # with fewer, the weights are the only control
ROUNDING = 1e-13


@dataclass(frozen=True)
class Target:
    """The error to aim for, and two budgets in seconds.

    If `patient` seconds should reach the `tolerance`, they are spent. Otherwise `quick` seconds
    are, or somewhat more if that gives the `relative` error.
    """

    tolerance: float
    quick: float
    patient: float
    relative: float = costs.TWO_DIGITS

    @staticmethod
    def of(goal: Goal, runs: int) -> "Target":
        """The share of a goal for one of so many samples, whose errors will be added."""
        patient = min(goal.seconds, costs.PATIENT_SECONDS)
        return Target(float(goal.tolerance) / runs, goal.quick / runs, patient / runs)


class UnderflowError(Exception):
    """A belief in plain doubles lost a state that it then needed."""


class BurnIn(NamedTuple):
    """The steps that are skipped at the start of a stretch, and the gap that is left after them."""

    steps: int
    gap: float
    fading: bool  # whether the gap fell tenfold when the steps last doubled
    closed: bool  # whether the gap is negligible

    def bias(self, scored: int) -> float:
        """The error that the gap leaves in the mean of so many scored steps.

        A gap that fades leaves under an eighth of itself in as many steps again. Any other counts
        in full.
        """
        return self.gap * min(1, self.steps / scored) / 8 if self.fading else self.gap


class Sample(NamedTuple):
    """For each stretch: its weight, its mean cost, and the controls, whose weighted means are 0."""

    weights: Array
    values: Array
    controls: Array  # [stretch, control]
    unseen: float  # the greatest weighted cost of one step, over the number of steps scored


def joined(samples: Sequence[Sample]) -> Sample:
    *columns, unseen = zip(*samples)
    weights, values, controls = map(np.concatenate, columns)
    return Sample(weights, values, controls, max(unseen) / len(samples))


def _varies(columns: Array, deviations: Array) -> Array:
    """Whether the deviations of each column are large beside its mean."""
    return np.asarray(
        np.linalg.norm(deviations, axis=0) > np.linalg.norm(columns, axis=0) / 2 + 1e-140
    )


def _design(sample: Sample) -> Array:
    """A column of ones, and the weighted controls that can be told from it, at [stretch, column].

    A control that hardly varies is a rounding error or a bias. Weighted, it would be a multiple of
    the weights, and the fit would share the mean between it and the intercept.
    """
    count, weights = len(sample.weights), sample.weights[:, None]
    columns = weights - 1
    if count >= _STRETCHES_PER_CONTROL * (sample.controls.shape[1] + 1):
        weighted = sample.controls * weights
        centred = weighted - weights * weighted.sum(axis=0) / weights.sum()
        columns = np.column_stack([columns, weighted[:, _varies(weighted, centred)]])
    columns = columns[:, _varies(columns, columns - columns.mean(axis=0))]
    scaled = columns * (math.sqrt(count) / np.linalg.norm(columns, axis=0))
    return np.column_stack([np.ones(count), scaled])


def mean(sample: Sample) -> tuple[float, float]:
    """The weighted mean of a sample, and its error.

    It is the intercept of a least-squares fit to the controls. The error is the jackknife's, which
    a few odd stretches raise.
    """
    design = _design(sample)
    inverse = np.linalg.pinv(design, 1e-7)
    values = sample.weights * sample.values
    fit = inverse @ values
    leverage = np.einsum("ck,kc->c", design, inverse)
    residuals = (values - design @ fit) / np.maximum(1 - leverage, 1e-3)
    spread = float(np.linalg.norm(inverse[0] * residuals))
    return float(fit[0]), math.hypot(spread, sample.unseen, ROUNDING * (1 + abs(fit[0])))


def tiled(filters: Sequence[Filter], starts: Sequence[Array], chains: int) -> list[Array]:
    """Each filter's first belief in every chain, at [state, chain]."""
    return [np.tile(f.beliefs(start)[:, None], chains) for f, start in zip(filters, starts)]


def _next_seconds(target: Target, spent: float, value: float, spread: float) -> float:
    """The budget of the next run, given that the spread falls as 1/√seconds."""
    least = spread * 1e-6
    for_tolerance = costs.SAMPLE_MARGIN * spent * (spread / max(target.tolerance, least)) ** 2
    if for_tolerance > target.patient:
        wanted = max(target.relative * abs(value), least, ROUNDING)
        for_two_digits = costs.SAMPLE_MARGIN * spent * (spread / wanted) ** 2
        return max(target.quick, min(for_two_digits, costs.DIGIT_SECONDS * costs.STAGE_SHARE))
    return for_tolerance


class Simulation:
    """P's stretches, run through P's own filter and those of the scorers.

    `price` is the seconds for one step of one chain.
    """

    fewest_chains = costs.FEWEST_CHAINS  # in one batch
    spread_left = 1.0  # about the share of the costs' spread that the controls leave

    def __init__(
        self, p: Process, scorers: Scorers, rng: np.random.Generator, logarithmic: bool
    ) -> None:
        self.paths = Paths(p)
        self.rng = rng
        others = [(sign, q) for sign, q in scorers if q != p]
        self.models = [p, *(q for _, q in others)]
        self.signs = [sum(sign for sign, q in scorers if q == p), *(sign for sign, _ in others)]
        self.filters = [self._filter(model, logarithmic) for model in self.models]
        self._starts = [self.paths.law, *(np.full(q.states, 1 / q.states) for _, q in others)]
        stepping = costs.PATH_STEP + sum(f.step_seconds for f in self.filters)
        scoring = sum(f.prediction_seconds for f in self.filters)
        # Only one step in `stride` is scored, so that scoring costs about as much as stepping.
        self.stride = max(1, round(scoring / stepping))
        self.price = stepping + scoring / self.stride

    def _filter(self, model: Weights, logarithmic: bool) -> Filter:
        return filter_for(model, logarithmic)

    def scores(self, beliefs: list[Array], symbols: Array) -> Array:
        """Σ sign·log Q(symbol | past) in each chain, at a step of `walk`."""
        logs = (f.predict(belief)[1] for f, belief in zip(self.filters, beliefs))
        chains = np.arange(len(symbols))
        return np.asarray(sum(sign * own[symbols, chains] for sign, own in zip(self.signs, logs)))

    def seconds(self, length: int, chains: int) -> float:
        """The price of so many stretches of this length."""
        return length * (costs.SAMPLING_STEP + chains * self.price)

    def starts(self, chains: int) -> list[Array]:
        return tiled(self.filters, self._starts, chains)

    def walk(self, symbols: Array, beliefs: list[Array]) -> Iterator[list[Array]]:
        """The beliefs before each symbol. They may hold several copies of the chains in turn."""
        for step in symbols:
            yield beliefs
            step = np.tile(step.astype(np.intp), beliefs[0].shape[1] // len(step))
            beliefs = [f.advance(belief, step) for f, belief in zip(self.filters, beliefs)]

    def _costs(self, beliefs: list[Array]) -> Array:
        """The expected cost of the next symbol in each chain, summed over the signed scorers."""
        predictions = [f.predict(belief) for f, belief in zip(self.filters, beliefs)]
        chances = predictions[0][0]
        scores = (
            sign * mean_score(chances, logs)
            for sign, (_, logs) in zip(self.signs, predictions)
            if sign
        )
        return -sum(scores, np.zeros(chances.shape[1]))

    def _controls(self, beliefs: list[Array]) -> Array:
        """Functions of the beliefs whose means are 0, at [control, chain]."""
        excess = self.filters[0].laws(beliefs[0]) - self.paths.law[:, None]
        return np.delete(excess, self.paths.law.argmax(), axis=0)  # the others fix that one

    def _start_effect(self, length: int) -> tuple[float, float]:
        """The gap over the last quarter of a few stretches, and the spread of their mean costs.

        Beside each filter runs one that starts sure of a state: the true one for P, and any for Q.
        A sure belief that meets an impossible symbol is replaced by the other.
        """
        stretches = self.paths.stationary(length, costs.BURN_IN_CHAINS, self.rng)
        chains = len(stretches.weights)
        sure_of = [stretches.states[0]]
        sure_of += [np.resize(self.rng.permutation(q.states), chains) for q in self.models[1:]]
        # In each belief, the first `chains` columns are the usual ones and the rest began sure.
        starts = [
            np.hstack([usual, f.beliefs(np.identity(q.states)[:, states])])
            for q, f, usual, states in zip(self.models, self.filters, self.starts(chains), sure_of)
        ]
        differences = np.zeros((len(starts), chains))  # [model, chain]
        total = np.zeros(chains)
        scored = range(length * 3 // 4, length, max(self.stride, length // 400))
        for time, beliefs in enumerate(self.walk(stretches.symbols, starts)):
            if time % 16 == 0 or time in scored:
                for belief in beliefs:
                    if (lost := np.isnan(belief[0, chains:])).any():
                        belief[:, chains:][:, lost] = belief[:, :chains][:, lost]
            if time in scored:
                predictions = [f.predict(belief) for f, belief in zip(self.filters, beliefs)]
                truth = predictions[0][0][:, chains:]
                for row, (_, logs) in zip(differences, predictions):
                    usual = mean_score(truth, logs[:, :chains])
                    sure = mean_score(truth, logs[:, chains:])
                    row += np.where(np.isfinite(sure), sure - usual, 1.0)
                total += self._costs([belief[:, :chains] for belief in beliefs])
        if not np.isfinite(total).all():
            raise UnderflowError
        gaps = stretches.weights * abs(differences).sum(axis=0) / len(scored)
        widest_gaps = np.sort(gaps)[-4:]
        total -= np.average(total, weights=stretches.weights)
        spread = self.spread_left * (stretches.weights * total).std() / len(scored)
        return float(widest_gaps.mean()), float(spread)

    def burn_in(self, tolerance: float, seconds: float) -> BurnIn:
        """The first of 8, 16, 32, … steps whose gap is negligible, or the last within budget."""
        length, before = costs.SHORTEST_BURN_IN, math.inf
        while True:
            gap, spread = self._start_effect(length)
            price = self.seconds(4 * length, 4 * costs.BURN_IN_CHAINS)
            share = costs.negligible_gap(price / seconds)
            small = gap <= max(tolerance / 4, share * spread, ROUNDING)
            if small or price > seconds:
                return BurnIn(length, gap, fading=gap < before / 10 < math.inf, closed=small)
            length, before = 2 * length, gap

    def sample(self, skipped: int, steps: int, chains: int) -> Sample:
        """One batch of stretches, each of which skips so many steps and then scores so many."""
        stretches = self.paths.stationary(skipped + steps, chains, self.rng)
        chains = len(stretches.weights)
        scored = range(skipped, skipped + steps, max(self.stride, skipped // 100))
        total = np.zeros(chains)
        greatest = np.zeros(chains)  # distance of one cost from the mean so far
        controls = np.zeros((1, chains))
        for time, beliefs in enumerate(self.walk(stretches.symbols, self.starts(chains))):
            if time in scored:
                cost = self._costs(beliefs)
                total += cost
                controls = controls + self._controls(beliefs)
                mean_so_far = total / (scored.index(time) + 1)
                np.maximum(greatest, abs(cost - mean_so_far), out=greatest)
        if not np.isfinite(total).all():
            raise UnderflowError
        unseen = float((greatest * stretches.weights).max()) / (len(scored) * chains)
        return Sample(stretches.weights, total / len(scored), controls.T / len(scored), unseen)

    def _sized(self, skipped: int, seconds: float) -> tuple[int, int, int]:
        """The steps to score, the stretches in a batch and the batches, for this budget."""
        longest = int(seconds / self.seconds(1, self.fewest_chains))
        steps = max(skipped, 4 * self.stride, min(costs.scored_steps(skipped), longest - skipped))
        length = skipped + steps
        room = costs.most_chains(length, self.paths.symbols)
        affordable = (seconds / length - costs.SAMPLING_STEP) / self.price
        chains = int(max(min(affordable, room), self.fewest_chains))
        return steps, chains, max(1, int(seconds / self.seconds(length, chains)))

    def _false_alarms(self, steps: int) -> float:
        """The error from false alarms in a sample of so many steps.

        It is the chance of the likeliest move that the sample holds under a hundred times, times
        the range of a symbol's cost.
        """
        moves = np.concatenate([floats(model.M).ravel() for model in self.models])
        chance = min(moves[moves * steps < 100].max(initial=0), 1 / steps)
        truth = floats(self.models[0].emits)
        scores = (truth @ np.log(floats(model.emits) + 1 / steps).T for model in self.models)
        return float(chance * sum(map(np.ptp, scores)))

    def rate(self, target: Target) -> tuple[float, float]:
        """The rate and its error, from a small sample and then up to two sized from the last."""
        burn_in = self.burn_in(
            target.tolerance, max(target.quick, costs.DIGIT_SECONDS) * costs.STAGE_SHARE
        )
        skipped = burn_in.steps
        seconds = target.quick * costs.TRIAL_SHARE
        for _ in range(3):
            steps, chains, batches = self._sized(skipped, seconds)
            runs = track(range(batches), "sampling")
            samples = [self.sample(skipped, steps, chains) for _ in runs]
            value, spread = mean(joined(samples))
            alarms = self._false_alarms(steps * chains * batches)
            spread = math.hypot(spread, alarms)
            error = math.hypot(spread, burn_in.bias(steps))
            spent = batches * self.seconds(skipped + steps, chains)
            seconds = _next_seconds(target, spent, value, spread)
            if (
                error <= target.tolerance
                or seconds < costs.LEAST_SAMPLE_GROWTH * spent
                or spread < error / 2
            ):
                break
        return value, error


def simulated(simulation: Callable[[bool], S], estimate: Callable[[S], T]) -> T:
    """What `estimate` gives with filters in doubles, or in logarithms if those underflow."""
    for logarithmic in (False, True):
        try:
            with np.errstate(all="ignore"):
                return estimate(simulation(logarithmic))
        except UnderflowError:
            continue
    raise HypothesisError(
        "a symbol that P can emit has no chance under Q, so sampling cannot score it"
    )


def rate(p: Process, scorers: Scorers, target: Target, rng: np.random.Generator) -> arb:
    """Σ sign·C(P, Q), with each Q started from a positive vector, and its error as the radius."""
    return arb(*simulated(partial(Simulation, p, scorers, rng), lambda run: run.rate(target)))
