"""The transfer operator on stand-ins, in plain doubles, with its error from several levels.

A rule has no certificate, so none is sought for the operator either. That makes it some twenty
times quicker. Each function returns UNKNOWN where the operator does not apply.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.balls import Lift
from hmmsym.algebra.rational import ZERO
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, enclosures, searches, structure
from hmmsym.numeric.continuous.stand_ins import exponential
from hmmsym.numeric.estimates import resolutions, variance
from hmmsym.numeric.outcome import UNKNOWN, Goal
from hmmsym.numeric.proofs.chebyshev import Grid
from hmmsym.numeric.proofs.operator import GridNodes, GridSteps, Operator, OperatorFamily, Space
from hmmsym.numeric.proposals.collocation import Collocation, mean_cost

_DEEPEST = 600  # −log of the least weight of a symbol, beside the greatest


class _PlainOperator(Operator):
    @property
    def lift(self) -> Lift:
        return floats

    def samples(self, grid: Grid, whole: bool) -> Iterator[GridSteps]:
        yield GridSteps(GridNodes(self.space, grid, floats))


class _PlainFamily(OperatorFamily):
    def at(self, level: float, precise: bool) -> Operator:
        return _PlainOperator(self.source, self.powers, Space(self.boxes, level), precise=False)


def _compared(
    source: Weights,
    scorers: Sequence[Weights],
    powers: Sequence[fmpq],
    compute: Callable[[Operator], arb],
    goal: Goal,
) -> arb:
    """What `compute` gives for the operator of these models, with its changes between levels."""
    symbols = enclosures.emitted(source)
    boxes = tuple(filter(None, (enclosures.belief_box(q, symbols) for q in scorers)))
    if len(boxes) == len(scorers):
        family = _PlainFamily(source.G[list(symbols)], tuple(powers), boxes)
        tolerance = (goal.tolerance / 4).max(arb(costs.OPERATOR_ROUNDING))
        seconds = min(goal.seconds / 2, costs.PATIENT_SECONDS / 4)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            found = resolutions.by_operator(
                family, lambda at: np.array([compute(at)]), tolerance, seconds, precise=False
            )
            if found is not None and found[0].is_finite():
                return arb(found[0] * arb(1, costs.OPERATOR_ROUNDING))
    return UNKNOWN


def rate(quantity: Quantity, goal: Goal) -> arb:
    """The sum of the cross-entropy rates, each from the blocks on which its scorer forgets."""

    def of_piece(piece: structure.RandomProduct) -> arb:
        return _compared(piece.source, [piece.scorer], [ZERO], lambda at: mean_cost(at)[1], goal)

    total = arb(0)
    for sign, p, q in quantity:
        if not total.is_finite() or (plan := structure.by_blocks(p, q)) is None:
            return UNKNOWN
        total += sign * searches.combined(plan, of_piece)
    return total


def variance_rate(quantity: Quantity, goal: Goal) -> arb:
    """The variance per symbol of Σ sign·log Q, for terms with one source."""
    signs, (p, *_), scorers = zip(*quantity)
    if not all(map(structure.forgets, (q if q != p else _without_rest(q) for q in scorers))):
        return UNKNOWN
    compute = partial(variance.by_operator, multiples=[fmpq(sign) for sign in signs])
    return _compared(p, scorers, [ZERO] * len(signs), lambda at: compute(at)[0], goal)


def _without_rest(p: Process) -> Weights:
    """The source without the symbols that it never emits."""
    return Weights(p.matrices.on_symbols(enclosures.emitted(p)))


def log_growth(scorers: Sequence[Weights], logs: Array, alpha: fmpq, goal: Goal) -> arb:
    """log ρ, where Σ P(w)^α·Q(w)^(1−α) over the words w of n symbols grows like ρ^n.

    Both scorers must forget their start. Each symbol has the further weight exp(logs), as if from
    a source.
    """
    weights = each(exponential, (logs - logs.max()).clip(-_DEEPEST))[:, None, None]

    def root(at: Operator) -> arb:
        return Collocation(at).eigenfunction()[1].log()

    found = _compared(Weights(EdgeEmitting(weights)), scorers, [alpha, 1 - alpha], root, goal)
    return found + arb(logs.max()) * arb(1, 1e-15)
