"""From laws on words of inputs to laws on words of outputs, one position at a time.

After t positions an array is at [order in ε, the inputs still to send, the t outputs so far]. So
the map costs a few passes over the output words, and not one for each input word. Numbers are
series of the order 0. A reader of a certified capacity must trust this file.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.runtime import limits
from hmmsym.windows.constraints import InputDriven, Windows, numbered

Weight = Sequence[tuple[int, Any]]  # the powers of ε in an entry, rising, and their coefficients
_NEVER = 10_000  # the cost of what cannot happen


class _Batch(NamedTuple):
    """Input words that begin alike, so that their first outputs have one law."""

    rows: Array
    rests: Array  # the rows of the same words without their first input, which all differ
    law: Sequence[Weight]


class _Position(NamedTuple):
    batches: list[_Batch]
    extended: list[Array | slice]  # for each output, the columns that it may follow
    placed: list[slice]  # and the columns that it then makes
    before: tuple[int, int]  # the numbers of rows and of columns
    after: tuple[int, int]

    def moves(self) -> Iterator[tuple[_Batch, Array | slice, slice, Weight]]:
        for batch in self.batches:
            for extended, placed, weight in zip(self.extended, self.placed, batch.law):
                if weight:
                    yield batch, extended, placed, weight


def _times(block: Array, weight: Weight) -> Array:
    """A series of arrays times a series of constants."""
    product = np.zeros_like(block)
    for place, (power, coefficient) in enumerate(weight):
        term = block[: max(len(block) - power, 0)]
        term = term if coefficient == 1 else term * coefficient
        product[power:] = product[power:] + term if place else term
    return product


class Outputs:
    """The output words that the windows cause at a cost of at most `order`, and the map to them.

    `weights` has the entries of the channel's `rows`. A cost is the lowest power of ε in a
    probability. `prefixes` numbers each output word without its last symbol.
    """

    def __init__(
        self,
        windows: Windows,
        channel: InputDriven,
        weights: Sequence[Sequence[Weight]],
        order: int = 0,
    ) -> None:
        self._positions: list[_Position] = []
        self.passes = 0  # forward or backward, so far
        words, costs = windows.words, np.zeros((len(windows), 1), dtype=np.int16)
        for _ in range(windows.length - channel.memory):
            heads, batch_of = numbered(words[:, : channel.memory + 1])
            words, rests = numbered(words[:, 1:])
            members = (np.flatnonzero(batch_of == k) for k in range(len(heads)))
            batches = [
                _Batch(rows, rests[rows], weights[use])
                for rows, use in zip(members, channel.uses(heads))
            ]
            costs = self._add_position(batches, costs, len(words), order)
        self.costs = costs.min(axis=0)
        last = self._positions[-1]
        self.prefixes = np.concatenate([np.arange(last.before[1])[at] for at in last.extended])

    def _add_position(self, batches: list[_Batch], costs: Array, rows: int, order: int) -> Array:
        """Add the position, and return the least cost of each entry after it."""
        limits.WINDOW_ENTRIES.check(self.entries + rows * costs.shape[1] * len(batches[0].law))
        blocks, extended = [], []
        for y in range(len(batches[0].law)):
            block = np.full((rows, costs.shape[1]), _NEVER, dtype=np.int16)
            for members, rests, law in batches:
                if law[y]:
                    block[rests] = np.minimum(block[rests], costs[members] + law[y][0][0])
            kept = block.min(axis=0) <= order
            extended.append(slice(None) if kept.all() else np.flatnonzero(kept))
            blocks.append(block[:, extended[-1]])
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        placed = list(map(slice, ends, ends[1:]))
        self._positions.append(_Position(batches, extended, placed, costs.shape, (rows, ends[-1])))
        return np.hstack(blocks)

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def entries(self) -> int:
        """The size of all the arrays of one pass, to which its cost is in proportion."""
        return sum(rows * columns for *_, (rows, columns) in self._positions)

    @property
    def roundings(self) -> int:
        """The most operations between a number that goes `backward` and one that comes out."""
        return sum(1 + len(position.placed) for position in self._positions)

    def forward(self, law: Array) -> Array:
        """Σ_x law(x)·W(y | x), at [order, output word], from an array at [order, input word]."""
        now, self.passes = law[:, :, None], self.passes + 1
        for position in self._positions:
            after = np.zeros((len(law), *position.after), dtype=law.dtype)
            for batch, extended, placed, weight in position.moves():
                after[:, batch.rests, placed] += _times(now[:, batch.rows][:, :, extended], weight)
            now = after
        return np.asarray(now.sum(axis=1))

    def backward(self, values: Array) -> Array:
        """Σ_y W(y | x)·values(y), at [order, input word], from an array at [order, output word]."""
        now = values[:, None].repeat(self._positions[-1].after[0], axis=1)
        self.passes += 1
        for position in reversed(self._positions):
            before = np.zeros((len(values), *position.before), dtype=values.dtype)
            for batch, extended, placed, weight in position.moves():
                rows = batch.rows if isinstance(extended, slice) else batch.rows[:, None]
                before[:, rows, extended] += _times(now[:, batch.rests, placed], weight)
            now = before
        return now[:, :, 0]
