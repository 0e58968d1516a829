"""A rule Σ w_k·F(y_k) for ∫ F(y) dy, or for a sum over counts, that serves a whole rate.

Fix all observations but one. A model's likelihood is then a mixture Σ a_d·f_d(y) of its components,
where the rest of the word sets the a_d. So a rule that integrates f_c·log(mixture) for all such
mixtures can replace the integrals one after another, and its error is that of a rate, however
slowly the chains mix. The hardest mixtures have two components that cross, which makes a kink.

Each panel of the line gets the smallest Gauss rule that agrees with a far finer one on such *trial
integrands*, and is halved if there is none.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array, logarithms
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.numeric import costs
from hmmsym.numeric.continuous.components import Components

_SIZES = 0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64
_FINE = 128  # nodes of the rule that the others are held against
_PROBES = 9  # points of a panel at which two components are made to cross
_TAILS = 14  # widths from its centre, past which a bump has no mass that doubles would show
_RESOLVED = 50  # widths of a bump in a panel, for the fine rule to integrate it
_PANELS = 6  # among which a tolerance is expected to be shared

Trials = Callable[[Array, Array], Iterator[Array]]
"""From log f at the nodes and at the probes, the trial integrands at [trial, node]."""


class Rule(NamedTuple):
    """Nodes with positive weights, and the sum over the panels of the worst trial's error."""

    nodes: Array
    weights: Array
    error: float


class Mixtures:
    """The mixtures of its `used` components that a process can make for one observation.

    Where every move is possible, no weight is less than exp(−reach) times another. The first
    observation's weights are those of the start, which counts only `from_start`.
    """

    def __init__(self, process: Weights, from_start: bool = False) -> None:
        self.used, self.reach = np.flatnonzero(process.can_emit.any(axis=0)), math.inf
        if isinstance(process.matrices, StateEmitting):
            least = logarithms(process.emits)[process.can_emit].min()
            self.reach = float(-2 * logarithms(process.M).min() - least)
        if from_start and isinstance(process, Process) and process.given_start is not None:
            self.reach -= float(logarithms(process.given_start).min())

    def logs(self, at_nodes: Array, at_probes: Array) -> Array:
        """log(mixture) at [trial, node], for each component and each pair that cross at a probe."""
        own, probed = at_nodes[self.used], at_probes[self.used]
        own = np.logaddexp(own, np.logaddexp.reduce(own) - self.reach)
        first, second = np.triu_indices(len(own), 1)
        odds = np.nan_to_num(probed[first] - probed[second], posinf=0, neginf=0).clip(
            -self.reach, self.reach
        )[..., None]
        pairs = np.logaddexp(
            own[first, None] - np.logaddexp(0, odds), own[second, None] - np.logaddexp(0, -odds)
        )
        return np.vstack([own, pairs.reshape(-1, own.shape[1])])


@lru_cache(maxsize=256)
def _gauss(size: int, counts: float) -> tuple[Array, Array]:
    """Gauss's nodes on (−1/2, 1/2) and weights of sum 1, for so many evenly spaced points, or ∞."""
    j = np.arange(1, size)
    steps = np.sqrt(j**2 * (1 - (j / counts) ** 2) / (16 * j**2 - 4))
    nodes, vectors = np.linalg.eigh(np.diag(steps, -1))
    return nodes[:size], vectors[0, :size] ** 2


def _on_panel(low: float, high: float, size: int, are_counts: bool) -> tuple[Array, Array]:
    """The nodes and weights of one rule. A panel of counts has its ends halfway between two."""
    length = high - low
    if are_counts and size >= length:
        return np.arange(low + 0.5, high), np.ones(int(length))
    nodes, weights = _gauss(size, length if are_counts else math.inf)
    nodes = (low + high) / 2 + length * nodes
    return nodes.clip(low + 0.5) if are_counts else nodes, length * weights


def _smallest(
    components: Components, trials: Trials, low: float, high: float, tolerance: float
) -> Rule | None:
    """The smallest rule on a panel whose error is within the tolerance, or is only rounding."""
    rules = [_on_panel(low, high, size, components.are_counts) for size in (*_SIZES, _FINE)]
    nodes, weights = map(np.concatenate, zip(*rules))
    sums = np.repeat(np.identity(len(rules)), [len(own) for own, _ in rules], axis=0)
    probes = _on_panel(low, high, _PROBES, components.are_counts)[0]
    errors, size = np.zeros(len(rules)), 0.0
    for values in trials(components.logs(nodes), components.logs(probes)):
        values = np.nan_to_num(values, posinf=0, neginf=0) * weights
        integrals = values @ sums
        errors = np.maximum(errors, abs(integrals - integrals[:, -1:]).max(axis=0))
        size = max(size, (abs(values) @ sums[:, -1]).max())
    enough = max(tolerance, size * max(4 * components.rounding, 1e-14))
    return next((Rule(*r, error) for r, error in zip(rules[:-1], errors) if error <= enough), None)


def rule(
    components: Components, trials: Trials, centres: Array, widths: Array, tolerance: float
) -> Rule | None:
    """A rule for integrands whose mass is in these bumps, or None if it needs too many nodes."""

    def edge(x: float) -> float:
        return max(math.floor(x), 0) - 0.5 if components.are_counts else x

    # The outer panels are there to be found negligible, or else to get a few nodes.
    spans = [math.sqrt(8 - 2 * math.log(tolerance)), _TAILS]
    ends = [end for z in spans for end in (min(centres - z * widths), max(centres + z * widths))]
    has_zero_rate = components.are_counts and not components.means.all()
    edges = sorted({*map(edge, ends), *[0.5] * has_zero_rate})
    pending, kept = list(pairwise(edges)), []
    for _ in range(costs.MOST_PANELS):
        low, high = pending.pop()
        is_inside = (centres + _TAILS * widths > low) & (centres - _TAILS * widths < high)
        found = None
        if (high - low <= _RESOLVED * widths[is_inside]).all():
            with np.errstate(all="ignore"):
                found = _smallest(components, trials, low, high, tolerance / _PANELS)
        if found is None:
            middle = edge((low + high) / 2 + components.are_counts / 2)
            pending += [(low, middle), (middle, high)]
        else:
            kept.append(found)
        if sum(len(panel.nodes) for panel in kept) > costs.MOST_NODES:
            break
        if not pending:
            nodes, weights, errors = zip(*kept)
            return Rule(np.concatenate(nodes), np.concatenate(weights), float(sum(errors)))
    return None
