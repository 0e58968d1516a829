"""Finite models whose symbols are the nodes of a quadrature rule, for problems in one dimension.

Component c emits node k with a chance in proportion to w_k·f_c(y_k). A stand-in's values are those
of the true models only with the corrections and the errors that come with it here.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from hmmsym.algebra.arrays import Array, each, filled, floats
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.components import relabelled
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import costs
from hmmsym.numeric.continuous import quadrature
from hmmsym.numeric.continuous.problem import Problem
from hmmsym.numeric.continuous.quadrature import Mixtures

_NEGLIGIBLE = 1e-5  # times the tolerance: a share of a density that may be rounded up
_DEEPEST = 20_000  # −log of the least entry that is held as a fraction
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


def of_costs(problem: Problem, tolerance: float, from_start: bool = False) -> StandIn | None:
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


def of_powers(
    problem: Problem, alphas: Sequence[float], tolerance: float
) -> tuple[Process, Process, float] | None:
    """Stand-ins with the true models' ∫ P^α·Q^(1−α) at these orders, or None if no rule serves.

    With one model, Q is a flat density on the nodes. The third value is then the logarithm of the
    length that it covers, and otherwise 0.
    """
    components, processes = problem.components, problem.quantity.processes
    mixtures = [Mixtures(process) for process in processes]
    if max(len(m.used) for m in mixtures) > costs.MOST_MIXED:
        return None
    used = np.concatenate([m.used for m in mixtures])
    first, second = [grid.ravel() for grid in np.meshgrid(mixtures[0].used, mixtures[-1].used)]
    bumps, scales = [components.bumps(used, used, 1)], []
    for alpha in alphas:
        centres, widths = components.bumps(first, second, alpha)
        if len(mixtures) == 1:
            centres, widths = bumps[0][0], bumps[0][1] / min(alpha, math.sqrt(alpha))
        bumps.append((centres, widths))
        tops = (components.logs(centres)[m.used].max(axis=0) for m in mixtures)
        heights = sum(power * top for power, top in zip((alpha, 1 - alpha), tops))
        scales.append(np.nanmax(heights + np.log(widths)))  # about the logarithm of the integral

    def trials(logs: Array, probed: Array) -> Iterator[Array]:
        yield np.exp(logs[used])
        own, *others = (m.logs(logs, probed) for m in mixtures)
        other = others[0] if others else np.zeros((1, logs.shape[1]))
        for alpha, scale in zip(alphas, scales):
            for f in own[: len(mixtures[0].used)]:
                yield np.exp(alpha * f + (1 - alpha) * other - scale)
            for g in other[: len(mixtures[-1].used)]:
                yield np.exp(alpha * own + (1 - alpha) * g - scale)

    centres, widths = map(np.concatenate, zip(*bumps))
    if (rule := quadrature.rule(components, trials, centres, widths, tolerance)) is None:
        return None
    masses, lowest = components.logs(rule.nodes) + np.log(rule.weights), -math.inf
    negligible = math.log(_NEGLIGIBLE * tolerance / len(rule.nodes)) - sum(
        m.reach for m in mixtures
    )
    if max(alphas) < 1:  # a node that one model all but lacks then counts for nothing
        lowest = min((negligible + min(s, 0)) / min(a, 1 - a) for a, s in zip(alphas, scales))
    found = []
    for process, mixed in zip(processes, mixtures):
        own = masses[mixed.used]
        floors = np.maximum(own.max(axis=0) + negligible, lowest)
        found.append(_emitting(process, mixed.used, _at_least(own, floors)))
    p, q = found if found[1:] else (*found, _memoryless(np.log(rule.weights)))
    log_length = 0.0 if found[1:] else math.log(rule.weights.sum())
    return (p, q, log_length) if p and q else None
