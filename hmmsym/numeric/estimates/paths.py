"""Stationary stretches of P's output, drawn so that rare moves are seen, with exact weights.

The stationary chance of each transition and each emission is known exactly. The rare ones are put
in *bands* of like chance. Half of the stretches are drawn plainly. Each of the others is made to
hold a move of one band, at a uniform time: from there the chain runs forwards, and backwards by its
reversal. A stretch with n_b moves of band b, of total chance f_b, then has the weight

    1 / (1/2 + Σ_b share_b · n_b/(length · f_b)),

which is never above 2. So a state that is entered once in 10^9 steps is in every sample.
"""

from typing import NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process
from hmmsym.numeric import costs
from hmmsym.numeric.proofs import rounding

_NEGLIGIBLE = 1e-25  # a chance per step
_BAND = np.log(30)  # the ratio of the chances within one band
_BLOCK = 1 << 16  # entries drawn at once


class Laws:
    """One discrete law for each row of weights, drawn by Walker's alias method."""

    def __init__(self, weights: Array) -> None:
        rows, self._size = weights.shape
        weights = weights + (weights.sum(axis=1, keepdims=True) == 0)  # such a row is never used
        scaled = weights * (self._size / weights.sum(axis=1, keepdims=True))
        # Pair the least open entry of each row with its greatest, all rows at once.
        order = np.argsort(scaled, axis=1)
        keep = np.take_along_axis(scaled, order, axis=1)
        alias = np.tile(np.arange(self._size), (rows, 1))
        row = np.arange(rows)
        low, high = np.zeros(rows, dtype=int), np.full(rows, self._size - 1)
        for _ in range(self._size - 1):
            spent = keep[row, high] < 1  # the donor has given too much, and needs a donor itself
            taker = np.where(spent, high, low)
            high = np.where(spent, high - 1, high)
            low = np.where(spent, low, low + 1)
            alias[row, taker] = high
            keep[row, high] -= 1 - keep[row, taker]
        keep[row, high] = 1
        self._keep = (keep + np.arange(self._size)).ravel()
        aliased = np.take_along_axis(order, alias, axis=1)
        choices = np.stack([aliased, order], axis=2)  # [row, cell, whether the cell is kept]
        self._choices = choices.ravel().astype(np.int32)

    def draw(self, rows: Array, uniform: Array) -> Array:
        """One outcome from the law of each of these rows, given a uniform number for each."""
        scaled = uniform * self._size
        cells = rows * self._size + scaled.astype(np.int32)
        return np.asarray(self._choices.take(2 * cells + (scaled < self._keep.take(cells))))


class Stretches(NamedTuple):
    """Independent runs of P, called chains, each with the weight that it has in a mean."""

    symbols: Array  # [time, chain]
    states: Array  # [time, chain], before each symbol, and then after the last
    weights: Array


class _Bands(NamedTuple):
    """The bands of the rare transitions, or of the rare emissions, over a flat table of moves."""

    chances: Array
    band: Array  # of each move, or −1 if it is not rare
    totals: Array  # of each band

    @staticmethod
    def of(chances: Array, length: int) -> "_Bands":
        """The bands that a stretch of this length is more likely than not to lack."""
        chances = chances.ravel()
        rarity = -np.log(np.maximum(chances, _NEGLIGIBLE))
        ranks = np.where(chances > _NEGLIGIBLE, rarity // _BAND + 1, -1).astype(int)
        totals = np.bincount(ranks + 1, chances)[1:]
        rare = np.flatnonzero((totals > 0) & (totals * length < 0.7))
        number = np.full(len(totals) + 1, -1)
        number[rare] = np.arange(len(rare))
        return _Bands(chances, number[ranks], totals[rare])

    def densities(self, length: int) -> Array:
        """What one move adds to Σ_b n_b/(length·f_b)."""
        return np.append(1 / (length * self.totals), 0)[self.band]


class Paths:
    """A source of stretches of P's hidden states and symbols. `law` is P's long-run law."""

    def __init__(self, p: Process) -> None:
        if p.states <= costs.MOST_PRECISE_STATES:
            self.law = floats(rounding.stationary_law(p))
        else:
            self.law = p.long_run_in(floats)
        self.states, self.symbols = p.states, p.alphabet_size
        matrices = p.matrices.mapped(floats)
        self._transitions = self.law[:, None] * matrices.M
        self._moves = Laws(np.vstack([matrices.M, self._transitions.T]))  # forwards, then backwards
        self._by_state = isinstance(matrices, StateEmitting)
        # A symbol's law is that of a `row`: the state, or the transition.
        if self._by_state:
            rows, row_law = matrices.emits, self.law
        else:
            rows, row_law = matrices.G.reshape(self.symbols, -1).T, self.law.repeat(self.states)
        self._emissions = rows * row_law[:, None]
        self._emitted = Laws(rows)

    def _walk(
        self, first: Array, second: Array, turn: Array, length: int, rng: np.random.Generator
    ) -> Array:
        """States at [time, chain], with `first` at time `turn`, and `second` after it.

        A chain is drawn backwards from `first` for `turn` steps, and then forwards from `second`.
        The backward part is turned round at the end.
        """
        kind = np.int8 if self.states < 128 else np.int32
        states = np.empty((length + 1, len(first)), dtype=kind)
        states[0] = current = first
        last_turn = int(turn.max())
        for time in range(length):
            uniform = rng.random(len(first))
            if time > last_turn:
                current = self._moves.draw(current, uniform)
            else:
                rows = np.where(time < turn, current + self.states, current)
                current = np.where(time == turn, second, self._moves.draw(rows, uniform))
            states[time + 1] = current
        for chain in np.flatnonzero(turn):
            states[: turn[chain] + 1, chain] = states[turn[chain] :: -1, chain].copy()
        return states

    def _rows(self, states: Array) -> Array:
        """The row of the emission table that each step's symbol is drawn from."""
        before = states[:-1].astype(np.int32)
        return before if self._by_state else before * self.states + states[1:]

    def _symbols(self, states: Array, rng: np.random.Generator) -> Array:
        length, chains = len(states) - 1, states.shape[1]
        symbols = np.empty((length, chains), dtype=np.int8 if self.symbols < 128 else np.int32)
        step = max(1, _BLOCK // chains)
        for first in range(0, length, step):
            rows = self._rows(states[first : first + step + 1])
            uniform = np.asarray(rng.random(rows.shape))
            symbols[first : first + step] = self._emitted.draw(rows, uniform)
        return symbols

    def _next_states(self, first: Array, rng: np.random.Generator) -> Array:
        return self._moves.draw(first, rng.random(len(first)))

    def plain(self, start: Array, length: int, chains: int, rng: np.random.Generator) -> Stretches:
        """Stretches drawn as P would draw them from this start, all with the weight 1."""
        first = rng.choice(self.states, chains, p=start / start.sum())
        second = self._next_states(first, rng)
        states = self._walk(first, second, np.zeros(chains, dtype=int), length, rng)
        return Stretches(self._symbols(states, rng), states, np.ones(chains))

    def stationary(self, length: int, chains: int, rng: np.random.Generator) -> Stretches:
        """Weighted stretches from the stationary law. Some may be added, to hold every band."""
        transitions = _Bands.of(self._transitions, length)
        emissions = _Bands.of(self._emissions, length)
        kinds = transitions, emissions
        bands = [(kind, band) for kind in kinds for band in range(len(kind.totals))]
        if not bands:
            return self.plain(self.law, length, chains, rng)
        each = max(chains // 2 // len(bands), 1)
        chains = max(chains, 2 * each * len(bands))
        first = rng.choice(self.states, chains, p=self.law / self.law.sum())
        second = self._next_states(first, rng)
        turn = np.zeros(chains, dtype=int)  # the time of the rare move
        forced = np.full(chains, -1)  # its symbol, if it is an emission
        for i, (kind, band) in enumerate(bands):
            own = slice(i * each, (i + 1) * each)
            members = np.flatnonzero(kind.band == band)
            moves = rng.choice(members, each, p=kind.chances[members] / kind.chances[members].sum())
            turn[own] = rng.integers(length, size=each)
            if kind is emissions:
                moves, forced[own] = np.divmod(moves, self.symbols)
            if kind is emissions and self._by_state:
                first[own], second[own] = moves, self._next_states(moves, rng)
            else:
                first[own], second[own] = np.divmod(moves, self.states)
        states = self._walk(first, second, turn, length, rng)
        symbols = self._symbols(states, rng)
        emitting = np.flatnonzero(forced >= 0)
        symbols[turn[emitting], emitting] = forced[emitting]

        density = self._density(states, symbols, transitions, emissions)
        unforced = chains - each * len(bands)
        return Stretches(symbols, states, chains / (unforced + each * density))

    def _density(
        self, states: Array, symbols: Array, transitions: _Bands, emissions: _Bands
    ) -> Array:
        """Σ_b n_b/(length·f_b) for each stretch."""
        length, chains = symbols.shape
        by_transition, by_emission = transitions.densities(length), emissions.densities(length)
        density = np.zeros(chains)
        step = max(1, _BLOCK // chains)
        for time in range(0, length, step):
            part = states[time : time + step + 1]
            moves = part[:-1].astype(np.int32) * self.states + part[1:]
            density += by_transition.take(moves).sum(axis=0)
            emitted = self._rows(part) * self.symbols + symbols[time : time + step]
            density += by_emission.take(emitted).sum(axis=0)
        return density
