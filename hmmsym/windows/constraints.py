"""The words that a source may send, and the inputs that fix a channel's state."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb, fmpq_mat, fmpq_poly

from hmmsym.algebra.arrays import Array, each
from hmmsym.model import max_entropy, supports
from hmmsym.model.channels import Channel
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError

FORBIDDEN = -1  # in place of the node after a symbol that may not follow


def numbered(rows: Array) -> tuple[Array, Array]:
    """The distinct rows of small whole numbers in order, and the place of each row among them."""
    padded = np.ascontiguousarray(np.insert(rows, 0, 0, axis=1), dtype=">u2")
    keys = padded.view(f"V{padded.strides[0]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], places


@dataclass(frozen=True, eq=False)
class Windows:
    """Words of one length in order, each a move from its first n − 1 symbols to its last n − 1."""

    words: Array  # at [word, time]

    def __len__(self) -> int:
        return len(self.words)

    @property
    def length(self) -> int:
        return int(self.words.shape[1])

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        return numbered(np.vstack([self.words[:, :-1], self.words[:, 1:]]))

    @property
    def context_words(self) -> Array:
        return self._ends[0]

    @property
    def contexts(self) -> int:
        return len(self.context_words)

    @property
    def origins(self) -> Array:
        return self._ends[1][: len(self)]

    @property
    def targets(self) -> Array:
        return self._ends[1][len(self) :]

    def endings(self, length: int) -> Array:
        """The place of each word's last symbols, among all such endings in order."""
        return numbered(self.words[:, self.length - length :])[1]


def _memory(follows: Array) -> int | None:
    """The least number of symbols after which the node does not depend on the first, if any.

    `follows` has the next node, at [node, symbol].
    """
    seen, doubts = [], {frozenset(range(len(follows)))}
    while doubts := {nodes for nodes in doubts if len(nodes) > 1}:
        if doubts in seen:
            return None
        seen.append(doubts)
        images = (column for nodes in doubts for column in follows[list(nodes)].T.tolist())
        doubts = {frozenset(column) - {FORBIDDEN} for column in images}
        limits.SUPPORTS.check(len(doubts))
    return len(seen)


def _minimal(follows: Array) -> Array:
    """The graph in which nodes that allow the same words are one."""
    classes = np.zeros(len(follows), dtype=int)
    while True:
        merged = np.where(follows == FORBIDDEN, FORBIDDEN, classes[follows])
        signatures = np.column_stack([classes, merged])
        _, firsts, finer = np.unique(signatures, axis=0, return_index=True, return_inverse=True)
        if finer.max() == classes.max():
            return merged[firsts]
        classes = finer.ravel()


@dataclass(frozen=True, eq=False)
class Constraint:
    """A strongly connected graph of the allowed words, whose node the last `memory` symbols fix."""

    follows: Array  # the next node, at [node, symbol]
    memory: int

    @staticmethod
    def of(source: Process) -> Constraint:
        """The words of a source, if a finite list of forbidden words describes them."""
        name = source.name or "the source"
        parts = (source.with_start(None).on_states(members) for members in source.closed_classes)
        whole = (part for part in parts if supports.impossible_word(source, part) is None)
        if (recurrent := next(whole, None)) is None:
            raise HypothesisError(
                f"some words of {name} can never follow others, so they are not one constraint"
            )
        edges = max_entropy.resolved(recurrent)[1].astype(bool)
        follows = _minimal(np.where(edges.any(axis=2), edges.argmax(axis=2), FORBIDDEN).T)
        if (memory := _memory(follows)) is None:
            raise HypothesisError(
                f"no finite list of forbidden words describes the words of {name}: what may come "
                "next can depend on symbols any distance back"
            )
        return Constraint(follows, memory)

    def windows(self, length: int) -> Windows:
        """The allowed words of a length above the memory."""
        words, nodes = np.zeros((len(self.follows), 0), dtype=np.uint16), range(len(self.follows))
        ends = np.array(nodes)
        for _ in range(length):
            kept, symbols = np.nonzero(self.follows[ends] != FORBIDDEN)
            ends = self.follows[ends[kept], symbols]
            paths = numbered(np.column_stack([words[kept], symbols, ends]))[0]
            words, ends = paths[:, :-1], paths[:, -1]
            limits.WINDOW_ENTRIES.check(paths.size)
        return Windows(words)

    @cached_property
    def characteristic(self) -> fmpq_poly:
        """The characteristic polynomial of the matrix that counts the moves between nodes."""
        nodes = range(len(self.follows))
        return fmpq_mat([[row.count(j) for j in nodes] for row in self.follows.tolist()]).charpoly()


@dataclass(frozen=True, eq=False)
class InputDriven:
    """A channel whose state its last `memory` inputs fix."""

    follows: Array  # the next state, at [state, input]
    laws: Array  # of the output, at [state, input, output]
    memory: int

    @staticmethod
    def of(channel: Channel) -> InputDriven:
        moves = np.stack([response.moves for response in channel.responses], axis=1)
        follows = moves.argmax(axis=2)
        if (moves.sum(axis=2) > 1).any() or (memory := _memory(follows)) is None:
            raise HypothesisError(
                f"the state of {channel.name or 'the channel'} is not fixed by its last few "
                "inputs. A capacity is found only where it is, as for a memoryless channel"
            )
        laws = np.stack([response.emits for response in channel.responses], axis=1)
        return InputDriven(follows, laws, memory)

    def uses(self, inputs: Array) -> Array:
        """For words of over `memory` inputs, which of the `rows` is the law of the last output."""
        states = np.zeros(len(inputs), dtype=int)
        for column in inputs.T[:-1]:
            states = self.follows[states, column]
        return np.asarray(states * self.follows.shape[1] + inputs[:, -1])

    @property
    def rows(self) -> Array:
        """The laws of the output, at [state and input, output]."""
        return self.laws.reshape(-1, self.laws.shape[2])

    @property
    def entropies(self) -> Array:
        """The entropy of each of the `rows`, as balls. They must be numbers."""
        return np.asarray(each(lambda w: -w * arb(w).log() if w else arb(0), self.rows).sum(axis=1))
