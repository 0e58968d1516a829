"""Sampling in any dimension: the finite models' simulation, with densities in place of symbols.

The path of P's components is drawn as before, with its rare moves. Each step then draws an
observation, and records its actual cost. Most of that cost's spread is taken out by three controls,
whose means are known exactly. They are the cost to first order in the log-densities, its usual
value for the component that was drawn, and what the component before adds to that.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, floats, logarithms
from hmmsym.model.matrices import Matrices, StateEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.continuous.components import NEVER, Components
from hmmsym.numeric.estimates import sampling
from hmmsym.numeric.estimates.filters import initial_law, log_total
from hmmsym.numeric.estimates.sampling import Sample, Scorers, Simulation, UnderflowError
from hmmsym.runtime.progress import track

_PLAIN = 1e-100  # the least entry of a model whose beliefs are held as plain probabilities


class DensityFilter:
    """A model's forward recursion on observations, which come as log f at [component, chain].

    Below the states, a belief has one more row: the log-density that the last observation had
    given those before it. That is the filter's one "prediction". The states are held as logarithms,
    unless every move is possible, so that no state can be lost for more than a step.
    """

    prediction_seconds = 0.0

    def __init__(self, model: Weights, logarithmic: bool) -> None:
        self.used = np.flatnonzero(model.can_emit.any(axis=0))
        matrices = model.matrices.on_symbols(self.used.tolist())
        self.in_doubles = matrices.mapped(floats)
        least = min(self.in_doubles.M.min(), self.in_doubles.emits.max(axis=0).min())
        self._is_plain = isinstance(matrices, StateEmitting) and least > _PLAIN and not logarithmic
        edges = model.states * len(self.used)
        if not self._is_plain:
            # The edges into each state at [edge, state], filled up with impossible ones.
            into = logarithms(matrices.G).reshape(edges, -1)
            order = np.argsort(-into, axis=0)[: np.isfinite(into).sum(axis=0).max()]
            self._weights = np.take_along_axis(into, order, axis=0)[..., None]
            self._emitted, self._origins = np.divmod(order, model.states)
            edges = order.size
        self.step_seconds = costs.density_step(len(self.used), edges, not self._is_plain)

    def beliefs(self, laws: Array) -> Array:
        held = floats(laws) if self._is_plain else logarithms(laws)
        return np.concatenate([held, np.zeros_like(held[:1])])

    def laws(self, beliefs: Array) -> Array:
        return beliefs[:-1] if self._is_plain else np.exp(beliefs[:-1])

    def predict(self, beliefs: Array) -> tuple[Array, Array]:
        return np.ones_like(beliefs[-1:]), beliefs[-1:]

    def advance(self, beliefs: Array, symbols: Array) -> Array:
        logs, after = symbols[self.used], np.empty_like(beliefs)
        if self._is_plain:
            logs -= (top := logs.max(axis=0))
            joint = (
                self.in_doubles.emits @ np.exp(logs.clip(-600, out=logs), out=logs) * beliefs[:-1]
            )
            total = joint.sum(axis=0)
            after[:-1], after[-1] = self.in_doubles.M.T @ (joint / total), np.log(total) + top
        else:
            moved = log_total(beliefs[self._origins] + logs[self._emitted] + self._weights)
            # A block of Q loses what leaves it, and that loss is part of this step's cost.
            after[-1] = log_total(moved)
            after[:-1] = moved - after[-1]
        return after


def _pair_law(matrices: Matrices, law: Array) -> Array:
    """The law of two successive components, from a law of the first state."""
    return np.asarray(matrices.after_each_symbol(law) @ matrices.emits)


class DensitySimulation(Simulation):
    """A simulation in which `walk` gives the beliefs after each observation, with its score."""

    filters: list[DensityFilter]  # type: ignore[assignment]
    spread_left = 0.2

    def __init__(
        self,
        components: Components,
        p: Process,
        scorers: Scorers,
        rng: np.random.Generator,
        logarithmic: bool,
    ) -> None:
        super().__init__(p, scorers, rng, logarithmic)
        self.components, self._source = components, p.matrices.mapped(floats)
        self._features = components.form(int(self.filters[0].used[0]))[0].shape[1]
        self.price += costs.drawn_observation(self._features, len(components.means))

    def _filter(self, model: Weights, logarithmic: bool) -> DensityFilter:
        return DensityFilter(model, logarithmic)

    def _observed(
        self, symbols: Array, beliefs: list[Array]
    ) -> Iterator[tuple[list[Array], Array]]:
        """The beliefs after each observation, and log f at it."""
        chains = symbols.shape[1]
        steps, copies = max(1, costs.DRAWN_AT_ONCE // chains), beliefs[0].shape[1] // chains
        for first in range(0, len(symbols), steps):
            drawn = self.components.drawn(symbols[first : first + steps].ravel(), self.rng)
            for logs in drawn.reshape(len(drawn), -1, chains).swapaxes(0, 1):
                seen = np.tile(logs, copies) if copies > 1 else logs
                beliefs = [f.advance(belief, seen) for f, belief in zip(self.filters, beliefs)]
                yield beliefs, logs

    def walk(self, symbols: Array, beliefs: list[Array]) -> Iterator[list[Array]]:
        return (after for after, _ in self._observed(symbols, beliefs))

    def scores(self, beliefs: list[Array], symbols: Array) -> Array:
        return np.asarray(sum(sign * belief[-1] for sign, belief in zip(self.signs, beliefs)))

    @cached_property
    def _guesses(self) -> tuple[Array, Array, Array, Array]:
        """Tables for the controls, from a few draws of each component c of P.

        They are the slopes of the score in log f_d at [d, c]; the mean of that linear form; the
        usual score; and at [c before, c] what a model's memory adds to it. Any tables would do.
        """
        count, sources = len(self.components.means), self.filters[0].used
        slopes, (centres, usual) = np.zeros((count, count)), np.zeros((2, count))
        memory, expected = np.zeros((count, count)), self.components.expected(sources.tolist())
        drawn = self.components.drawn(sources.repeat(costs.PILOT_DRAWS), self.rng)
        for sign, f, start in zip(self.signs, self.filters, self._starts):
            pairs = _pair_law(f.in_doubles, start)
            law = start @ f.in_doubles.emits + 1e-300
            joint = (drawn[f.used] + np.log(law)[:, None]).reshape(len(law), len(sources), -1)
            totals = log_total(joint)
            shares = np.exp(joint - totals).mean(axis=2)  # [d, c]
            # A density that is far narrower than c's, or that can be 0, is no guide to the score.
            is_tame = shares * joint.std(axis=2) <= 2 * totals.std(axis=1)
            is_tame &= expected.T[f.used] > -math.sqrt(-NEVER)
            slopes[np.ix_(f.used, sources)] += sign * shares * is_tame
            usual[sources] += sign * totals.mean(axis=1)
            lifts = shares / (law[:, None] + 1e-12)
            memory[np.ix_(sources, sources)] += sign * np.log(lifts.T @ pairs @ lifts + 1e-12)
        centres[sources] = (slopes[:, sources] * expected.T).sum(axis=0)
        return slopes, centres, usual, memory

    def _steps(self, symbols: Array, beliefs: list[Array], skipped: int) -> Iterator[Array]:
        """For each step after those skipped, its cost and its three controls at [4, chain].

        The last two controls do not yet have their means taken off.
        """
        slopes, centres, usual, memory = self._guesses
        for time, (after, logs) in enumerate(self._observed(symbols, beliefs)):
            if time >= skipped:
                now, before = symbols[time], symbols[max(time - 1, 0)]
                linear = np.einsum("dc,dc->c", slopes.take(now, axis=1), logs) - centres[now]
                yield np.array([-self.scores(after, now), linear, usual[now], memory[before, now]])

    def _control_means(self, law: Array) -> tuple[float, float]:
        """The last two controls' means, at a step whose state has this law and at the next."""
        *_, usual, memory = self._guesses
        return law @ self._source.emits @ usual, (_pair_law(self._source, law) * memory).sum()

    def sample(self, skipped: int, steps: int, chains: int) -> Sample:
        stretches = self.paths.stationary(skipped + steps, chains, self.rng)
        chains = len(stretches.weights)
        totals, greatest = np.zeros((4, chains)), np.zeros(chains)
        for step in self._steps(stretches.symbols, self.starts(chains), skipped):
            totals += step
            unexplained = step.sum(axis=0)
            np.maximum(greatest, abs(unexplained - unexplained.mean()), out=greatest)
        if not np.isfinite(totals).all():
            raise UnderflowError
        values, *controls = totals / steps
        centred = np.transpose(controls) - [0, *self._control_means(self.paths.law)]
        unseen = max(float((greatest * stretches.weights).max()), 1) / (steps * chains)
        return Sample(stretches.weights, values, centred, unseen)

    def conditionals(self, n: int, seconds: float) -> list[arb]:
        """The expected cost of observations 1 to n, from the models' own starts, with errors."""
        starts = [initial_law(model) for model in self.models]  # type: ignore[arg-type]
        room = costs.MOST_DRAWN / (self._features + len(self.components.means))
        chains = int(max(min(seconds / (n * self.price), room), costs.FEWEST_CHAINS))
        law = floats(starts[0])
        symbols = self.paths.plain(law, n, chains, self.rng).symbols
        *_, usual, memory = self._guesses
        worst = np.ptp(usual[self.filters[0].used]) + np.ptp(memory) + math.log(chains)
        found, remembered = [], 0.0
        beliefs = sampling.tiled(self.filters, starts, chains)
        for time, step in enumerate(track(self._steps(symbols, beliefs, 0), "symbols", n)):
            mean, ahead = self._control_means(law)
            # The usual score is taken off in full, so that components too rare to be drawn count.
            values = step[0] + step[2] - mean
            controls = np.column_stack(
                [step[1], step[2] - mean, (step[3] - remembered) * (time > 0)]
            )
            found.append(
                arb(*sampling.mean(Sample(np.ones(chains), values, controls, worst / chains)))
            )
            law, remembered = law @ self._source.M, ahead
        return found
