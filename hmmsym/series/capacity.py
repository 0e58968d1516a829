"""The series Σ ε^k·P_k(log ε) of a capacity, through a memoryless channel that is noiseless at 0.

The best source is the Gibbs law of the potential g(x) + log μ(x_n | x before), where g is that of
`numeric/proofs/ceiling.py`. At 0 the potential vanishes, and leaves the source of most entropy.
It depends on μ only through terms of order ε, so each step of Blahut and Arimoto's iteration gains
an order. An error in μ costs its square, so μ to order m gives the capacity to order 2m + 1.
The series is formal: docs/methods/capacity.md says what is argued, and what is proved.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from hmmsym.algebra import fields, functions, reals, taylor
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO, all_names
from hmmsym.model import composition
from hmmsym.model.channels import Channel
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError, LimitError
from hmmsym.windows import memory, predictions
from hmmsym.windows.chain import PerturbedChain, sums
from hmmsym.windows.constraints import FORBIDDEN, Constraint, InputDriven, Windows
from hmmsym.windows.outputs import Outputs
from hmmsym.windows.rings import BallRing, ExactRing, Ring, exp_tail, log_tail, product, quotient

_EXACT_PRICE = 50  # of an exact operation in each dimension of the field, against one in balls
_LOOK_AHEAD_WORK = 5e5  # that may be spent on the next order, only to see its power of log ε


def _logarithms(ring: Ring, law: Array, costs: Array) -> Array:
    """The logarithm of each probability, to the order less its cost. Both are at [order, word]."""
    found = np.zeros_like(law)
    leads = ring.log(ring.tidy(law[costs, range(len(costs))]))
    for cost in np.unique(costs).tolist():
        (own,) = np.nonzero(costs == cost)
        found[: len(law) - cost, own] = log_tail(ring, list(law[cost:, own]))
        found[0, own] = leads[own] + cost * ring.singular
    return found


def _entropy_terms(law: Array, logs: Array, costs: Array) -> Array:
    """Each probability times minus a logarithm, at [order, word]."""
    terms = np.zeros_like(law)
    for cost in np.unique(costs).tolist():
        (own,) = np.nonzero(costs == cost)
        terms[cost:, own] = product(list(law[cost:, own]), list(logs[:, own]))
    return -terms


def _any_source(constraint: Constraint) -> Process:
    """A source on the constraint's graph, whose chances have no special relation."""
    nodes, symbols = constraint.follows.shape
    edges = filled((symbols, nodes, nodes), ZERO)
    for k, (node, symbol) in enumerate(np.argwhere(constraint.follows != FORBIDDEN).tolist()):
        edges[symbol, node, constraint.follows[node, symbol]] = fmpq(101 + 7 * k * k % 97)
    return Process(EdgeEmitting(edges / edges.sum(axis=(0, 2))[:, None]))


class CapacityExpansion:
    """The steps towards the series for one constraint and channel, in either ring."""

    def __init__(self, allowed: Process, channel: Channel, variable: str) -> None:
        self._constraint = Constraint.of(composition.on_inputs(allowed, channel))
        self._channel, self._variable = InputDriven.of(channel), variable
        senders = predictions.costs(self._channel.rows, variable) == 0
        used = (self._constraint.follows != FORBIDDEN).any(axis=0)
        if not channel.is_memoryless or (senders[used].sum(axis=0) > 1).any():
            raise HypothesisError(
                "a capacity has a series only through a memoryless channel that is noiseless at "
                "the point of expansion: there, no two inputs may share an output"
            )
        self._output = composition.output(_any_source(self._constraint), channel)
        self.facts = [taylor.lowest(w, variable)[1] for w in self._channel.rows.flat if w]
        self.root = functions.root_of(self._constraint.characteristic, -1)

    def _length(self, order: int, gain: int, most: float) -> int:
        needed = memory.window_length(self._output, self._output, self._variable, order, gain, most)
        return max(needed, self._constraint.memory + 1)

    def _outputs(self, ring: Ring, length: int, order: int, most: float) -> tuple[Windows, Outputs]:
        """The windows and their outputs, unless the work on them would be more than `most`."""
        windows = self._constraint.windows(length)
        series = (
            [taylor.expand(w, self._variable, order) for w in row] for row in self._channel.rows
        )
        weights = [
            [[(k, x) for k, (c, x) in enumerate(zip(own, ring.of(own))) if c] for own in row]
            for row in series
        ]
        outputs = Outputs(windows, self._channel, weights, order)
        work = 3 * outputs.entries * (order + 1) + 3 * int(
            ((order + 1 - outputs.costs.astype(int)) ** 2).sum()
        )
        memory.check_work(work, most)
        if isinstance(ring, ExactRing):
            names = all_names([self.root, *self._channel.rows.flat])
            dimension = fields.field_of(names).degree * len(reals.free(names)) ** 2
            limits.EXACT_CAPACITY_WORK.check(work * _EXACT_PRICE * dimension)
        return windows, outputs

    def _gibbs(self, ring: Ring, windows: Windows, weights: list[Array], order: int) -> Array:
        """The stationary law of these weights on the windows, at [order, window]."""
        *annihilator, root = ring.of([*self._constraint.characteristic.coeffs(), self.root])
        shifts = [*ring.of([ZERO])] * (windows.length - 1)
        chain = PerturbedChain(
            ring, windows.origins, windows.targets, weights, [*shifts, *annihilator], root
        )
        (_, right), (_, left) = chain.perron(order), chain.reversed.perron(order)
        law = product([v[windows.origins] for v in left], [v[windows.targets] for v in right])
        law = product(law, [*weights, *[weights[0] * 0] * order])
        return np.array(quotient(ring, law, [terms.sum(keepdims=True) for terms in law]))

    def _noise(self, ring: Ring, order: int) -> Array:
        """The entropy of the output for each input, at [order, input]."""
        rows = self._channel.rows
        costs = predictions.costs(rows, self._variable)
        inputs, _ = likely = np.nonzero(costs <= order)
        law = ring.of(predictions.by_order(rows[likely], self._variable, order))
        terms = _entropy_terms(law, _logarithms(ring, law, costs[likely]), costs[likely])
        return np.array([sums(inputs, own, len(rows)) for own in terms])

    @staticmethod
    def _predicted(ring: Ring, outputs: Outputs, law: Array) -> tuple[Array, Array]:
        """The law of the outputs, and log Q(y_n | y before), both at [order, output word]."""
        words = ring.tidy(outputs.forward(law))
        _, prefixes = np.unique(outputs.prefixes, return_inverse=True)
        shorter = np.array([sums(prefixes, terms, prefixes.max() + 1) for terms in words])
        costs = np.full(shorter.shape[1], len(law))
        np.minimum.at(costs, prefixes, outputs.costs)
        logs = _logarithms(ring, words, outputs.costs)
        return words, logs - _logarithms(ring, shorter, costs)[:, prefixes]

    def _improved(self, ring: Ring, windows: Windows, outputs: Outputs, law: Array) -> list[Array]:
        """The weights of the next Gibbs law, which are right to one more order than this law."""
        order = len(law) - 1
        _, logs = self._predicted(ring, outputs, law)
        g = -outputs.backward(logs) - self._noise(ring, order)[:, windows.words[:, -1]]
        contexts = [
            sums(windows.origins, terms, windows.contexts)[windows.origins] for terms in law
        ]
        moves = log_tail(ring, quotient(ring, list(law), contexts))
        return exp_tail(ring, [ring.tidy(a + b) for a, b in zip(g, moves)])

    def coefficients(self, ring: Ring, order: int, most: float = np.inf) -> list[Any]:
        """Coefficients 0 to `order`. The cost is that of the output words of the last window."""
        longest = self._length(order, 2, most)
        lengths = [self._length(k, 1, most) for k in range(order // 2 + 1)]
        last = self._outputs(ring, max(lengths[-1], longest), order, most)
        stages = [(k, *self._outputs(ring, lengths[k], k, most)) for k in range(1, len(lengths))]
        shorter = self._constraint.windows(lengths[0])
        weights = [ring.of(filled((len(shorter),), ONE))]
        for k, windows, outputs in [*stages, (order, *last)]:
            lifted = [terms[windows.endings(shorter.length)] for terms in weights]
            law = self._gibbs(ring, windows, lifted, k)
            if outputs is not last[1]:
                shorter, weights = windows, self._improved(ring, windows, outputs, law)
        words, logs = self._predicted(ring, outputs, law)
        noise = self._noise(ring, order)
        inputs = [sums(windows.words[:, -1], terms, noise.shape[1]) for terms in law]
        entropy = _entropy_terms(words, logs, outputs.costs).sum(axis=1)
        return list(entropy - np.array(product(inputs, list(noise))).sum(axis=1))

    def log_power(self, order: int) -> int:
        """A power of log ε for the remainder past an order: that of the next one, if it is cheap.

        Each logarithm comes with a factor ε, so order + 1 is always enough. There is none if each
        output has one cost from all inputs, as an erasure has: those of H(Y) and H(Y | X) cancel.
        """
        rows = self._channel.rows
        costs = predictions.costs(rows, self._variable)
        if all(len(set(own[column != 0])) < 2 for own, column in zip(costs.T, rows.T)):
            return 0
        if reals.free(all_names(rows.flat)) == (self._variable,):
            # A weight that is not 0 can be as small as a product of the entries' coefficients.
            places = 30 + (order + 2) * max(len(str(entry)) for entry in rows.flat)
            with suppress(LimitError), working_precision(places):
                last = self.coefficients(BallRing(), order + 1, _LOOK_AHEAD_WORK)[-1]
                return max(
                    (j for j, w in enumerate(BallRing.weights(last)) if not w.contains(0)),
                    default=0,
                )
        return order + 1
