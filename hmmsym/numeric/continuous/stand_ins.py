"""Finite models whose symbols are the nodes of a quadrature rule, for problems in one dimension.

Component c emits node k with a chance in proportion to w_k·f_c(y_k). A stand-in's values are those
of the true models only with the corrections and the errors that come with it here.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array, each, filled, floats
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.components import relabelled, with_symbols
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import costs
from hmmsym.numeric.continuous import quadrature
from hmmsym.numeric.continuous.components import Components
from hmmsym.numeric.continuous.problem import DensityProblem
from hmmsym.numeric.continuous.quadrature import Mixtures
from hmmsym.runtime.errors import HypothesisError

_NEGLIGIBLE = 1e-5  # times the tolerance: a share of a density that may be rounded up
_DEEPEST = 20_000  # −log of the least entry that is held as a fraction
_NO_RULE = "the densities are too many, or too far apart, for a quadrature rule at this order"
_GENTLE = 20  # the range of the logarithms of a law that any engine holds with ease


def exponential(log: float) -> fmpq:
    """A fraction near exp(log), which is 0 only for −∞."""
    if log == -math.inf:
        return fmpq(0)
    power: int = math.floor(log / math.log(2)) if log < -700 else 0
    top, bottom = math.exp(log - power * math.log(2)).as_integer_ratio()
    return fmpq(top, bottom << -power)


def _laws(logs: Array) -> Array:
    """Exact laws in proportion to the exponentials of these rows."""
    laws = each(exponential, logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    laws[range(len(laws)), logs.argmax(axis=1)] += 1 - laws.sum(axis=1)
    return laws


def _memoryless(logs: Array) -> Process:
    """The process of one state whose law is in proportion to the exponentials of these."""
    return Process(StateEmitting(filled((1, 1), ONE), _laws(logs[None])))


def _at_least(logs: Array, floor: float | Array) -> Array:
    """The logarithms raised to a floor, but for those of what is truly impossible."""
    return np.where(np.isfinite(logs), np.maximum(logs, floor), logs)


def _emitting(process: Process, used: Array, logs: Array) -> Process | None:
    """The process whose `used` components emit by these rows, or None if an entry is too small."""
    if logs[np.isfinite(logs)].min() < -_DEEPEST:
        return None
    laws = filled((process.alphabet_size, logs.shape[1]), ZERO)
    laws[used] = _laws(logs)
    return relabelled(process, laws)


@dataclass(frozen=True)
class StandIn:
    """A finite quantity, in which the cost of symbol k lacks `offsets[k]`.

    `error` is what the rule and its rounding add to the error of a rate.
    """

    quantity: Quantity
    offsets: Array
    error: float

    @property
    def state_offsets(self) -> Array:
        """The mean offset in each state of the source."""
        return np.asarray(floats(self.quantity.terms[0].source.emits) @ self.offsets)

    @property
    def with_offsets(self) -> Quantity:
        """The quantity with one more term, whose cost is the offset up to a constant."""
        multiple = math.ceil(np.ptp(self.offsets) / _GENTLE)
        if not multiple:
            return self.quantity
        law = _memoryless(-self.offsets / multiple)
        return Quantity((*self.quantity, Term(multiple, self.quantity.terms[0].source, law)))


def of_costs(problem: DensityProblem, tolerance: float, from_start: bool = False) -> StandIn | None:
    """The stand-in for the costs −log Q(y | past), or None if no affordable rule serves.

    The nodes lie where P has its mass, and there Q's densities may all be tiny. So each node's are
    divided by the greatest, whose logarithm goes into the offset. A last symbol, which P never
    emits, takes up the rest of Q's rows. It serves the first observations only `from_start`.
    """
    p, components = problem.p, problem.components
    mixtures = {process: Mixtures(process, from_start) for process in problem.quantity.processes}
    emitted = mixtures[p].used
    if problem.dimension > 1 or max(len(m.used) for m in mixtures.values()) > costs.MOST_MIXED:
        return None

    def trials(logs: Array, probed: Array) -> Iterator[Array]:
        yield np.exp(logs[emitted])
        for _, _, q in problem.quantity:
            mixed = mixtures[q].logs(logs, probed)
            yield from (
                [np.exp(mixed) * mixed] if q == p else (np.exp(f) * mixed for f in logs[emitted])
            )

    rule = quadrature.rule(components, trials, *components.bumps(emitted, emitted, 1), tolerance)
    if rule is None:
        return None
    logs, floor = components.logs(rule.nodes), math.log(_NEGLIGIBLE * tolerance / len(rule.nodes))
    masses = logs[emitted] + np.log(rule.weights)
    source = _emitting(p, emitted, np.insert(_at_least(masses, floor), len(rule.nodes), -np.inf, 1))
    terms, offsets, size = [], np.zeros(len(rule.nodes)), 1.0
    for sign, _, q in problem.quantity:
        scorer, scale = source, -np.log(rule.weights)  # log Q = log(stand-in) + scale
        if q != p:
            own = logs[mixtures[q].used]
            scale = np.nan_to_num(own.max(axis=0), neginf=0)
            shares = _at_least(own - scale, floor - mixtures[q].reach) - math.log(2 * len(scale))
            rest = np.log1p(-np.exp(shares).sum(axis=1))
            scorer = _emitting(q, mixtures[q].used, np.column_stack([shares, rest]))
            scale = scale + math.log(2 * len(scale))
        if source is None or scorer is None:
            return None
        terms.append(Term(sign, source, scorer))
        offsets -= sign * scale
        size += (np.exp(masses) @ abs(scale)).max()
    # The rows were made to sum to 1, which scales every cost by the rule's error in a mass.
    missed = abs(np.exp(masses).sum(axis=1) - 1).max() + components.rounding + 1e-15
    error = len(terms) * rule.error + missed * size + _NEGLIGIBLE * tolerance * size
    return StandIn(Quantity(tuple(terms)), np.append(offsets, offsets[-1]), float(error))


def _peak(heights: Callable[[Array], Array], centres: Array) -> tuple[float, float, float]:
    """The place, width and height of a function's highest peak among these points or between them.

    For α > 1 that peak can be a kink in a gap between Q's components, far from every centre.
    """
    points = np.unique(np.linspace(np.sort(centres)[:-1], np.sort(centres)[1:], 64))
    for _ in range(8):
        top = int(np.nan_to_num(found := heights(points), nan=-np.inf).argmax())
        around = points[max(top - 1, 0)], points[min(top + 1, len(points) - 1)]
        place, height, lower = points[top], found[top], points[found < found[top] - 2]
        points = np.union1d(points, np.linspace(*around, 17))
    return place, abs(lower - place).min(initial=np.inf), height


class Powers:
    """A rule for ∫ P^α·Q^(1−α) at some orders, with the stand-ins on its nodes.

    The `models` are P and Q, or blocks of them. With one alone, Q has the density 1 everywhere.
    Only if they are `whole` does the rule also integrate each density itself.
    """

    def __init__(
        self,
        components: Components,
        models: Sequence[Weights],
        alphas: Sequence[float],
        tolerance: float,
        whole: bool,
    ) -> None:
        self._models, self._mixtures = models, [Mixtures(model) for model in models]
        mixtures, used = self._mixtures, np.concatenate([m.used for m in self._mixtures])
        first, second = (grid.ravel() for grid in np.meshgrid(mixtures[0].used, mixtures[-1].used))
        bumps, scales = [components.bumps(used, used, 1)], []

        def heights(alpha: float, points: Array) -> Array:
            tops = (components.logs(points)[m.used].max(axis=0) for m in mixtures)
            return np.asarray(sum(power * top for power, top in zip((alpha, 1 - alpha), tops)))

        for alpha in alphas:
            centres, widths = components.bumps(first, second, alpha)
            if len(models) == 1:  # the tails of counts are longer than those of a Gaussian
                longer = components.are_counts and alpha < 1
                centres, widths = bumps[0][0], bumps[0][1] / (alpha if longer else math.sqrt(alpha))
            place, width, height = _peak(partial(heights, alpha), np.append(centres, bumps[0][0]))
            width = min(width, widths.max(initial=bumps[0][1].max()))
            bumps.append(
                (np.append(centres, place), np.append(widths, max(width, components.are_counts)))
            )
            scales.append(height + math.log(width))  # about the logarithm of the integral

        def trials(logs: Array, probed: Array) -> Iterator[Array]:
            yield from [np.exp(logs[used])] * whole
            own, *others = (m.logs(logs, probed) for m in mixtures)
            other = others[0] if others else np.zeros((1, logs.shape[1]))
            for alpha, scale in zip(alphas, scales):
                pairs = [(f, other) for f in own[: len(mixtures[0].used)]]
                pairs += [(own, g) for g in other[: len(mixtures[-1].used)]]
                yield from (
                    np.exp(np.minimum(alpha * f + (1 - alpha) * g - scale, 600)) for f, g in pairs
                )

        centres, widths = map(np.concatenate, zip(*bumps))
        is_small = max(len(m.used) for m in mixtures) <= costs.MOST_MIXED
        rule = quadrature.rule(components, trials, centres, widths, tolerance) if is_small else None
        if rule is None or not len(rule.nodes):
            raise HypothesisError(_NO_RULE)
        self._log_weights, logs = np.log(rule.weights), components.logs(rule.nodes)
        floor = math.log(_NEGLIGIBLE * tolerance / len(rule.nodes)) - sum(m.reach for m in mixtures)
        self._logs = [_at_least(logs[m.used], logs[m.used].max(axis=0) + floor) for m in mixtures]

    def scaled(self) -> tuple[list[Weights], Array]:
        """P's and Q's weights, and at [model, node] the logarithms that they were divided by.

        Each node's greatest density is 1. The rule's weight is in the divisors of both models.
        """
        flat = Weights(StateEmitting(filled((1, 1), ONE), filled((1, len(self._log_weights)), ONE)))
        found, scales = [flat, flat], np.tile(self._log_weights, (2, 1))
        for k, (model, mixed, logs) in enumerate(zip(self._models, self._mixtures, self._logs)):
            if (shares := logs - logs.max(axis=0)).min() < -_DEEPEST:
                raise HypothesisError(_NO_RULE)
            rows = filled((model.alphabet_size, shares.shape[1]), ZERO)
            rows[mixed.used], scales[k] = each(exponential, shares), scales[k] + logs.max(axis=0)
            found[k] = Weights(with_symbols(model.matrices, rows))
        return found, scales

    def normalised(self) -> tuple[list[Process], float]:
        """P and Q as processes, and the logarithm of the divisor that makes Q's density a law."""
        found = []
        for model, mixed, logs in zip(self._models, self._mixtures, self._logs):
            assert isinstance(model, Process)
            if (process := _emitting(model, mixed.used, logs + self._log_weights)) is None:
                raise HypothesisError(_NO_RULE)
            found.append(process)
        if found[1:]:
            return found, 0.0
        return [*found, _memoryless(self._log_weights)], float(
            np.logaddexp.reduce(self._log_weights)
        )
