"""A model in inexact arithmetic, and its forward step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmsym.algebra.arrays import Array


@dataclass(frozen=True)
class Rounded:
    """`G` is None for a state-emitting model. Vectors are columns, so that many advance at once."""

    M: Array
    emits: Array
    G: Array | None
    start: Array

    def astype(self, dtype: Any) -> Rounded:
        G = None if self.G is None else self.G.astype(dtype)
        return Rounded(self.M.astype(dtype), self.emits.astype(dtype), G, self.start.astype(dtype))

    @property
    def fits_doubles(self) -> bool:
        """Whether a belief can lose nothing that matters to underflow in doubles."""
        moves = self.M if self.G is None else self.G
        least = min(array[array > 0].min() for array in (moves, self.emits))
        return bool(least > (1e-305 if moves.all() else 1e-30))

    def predict(self, beliefs: Array) -> Array:
        """The law of the next symbol."""
        return np.asarray(self.emits.T @ beliefs)

    def forward(self, vectors: Array, symbols: Array, scale: Any = 1) -> Array:
        """Each column times the matrix of its own symbol, and times `scale`."""
        if self.G is None:
            return np.asarray(self.M.T @ (self.emits.take(symbols, axis=1) * scale * vectors))
        return np.asarray(np.einsum("ic,ijc->jc", vectors * scale, self.G.transpose(1, 2, 0).take(symbols, axis=2)))
