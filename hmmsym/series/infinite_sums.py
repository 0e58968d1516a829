"""Decimal coefficients where the skeleton is infinite at a fixed cost, by cutting its sums.

A sum that diverges is refused first, by its growth rate (`skeleton.tails`). Then the exact engine
runs on finer and finer cuts of the skeleton (`skeleton.cutting`). The error of each coefficient is
taken to be in proportion to a cut's loss, with a constant that the earlier cuts show.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.balls import nats
from hmmsym.algebra.rational import ZERO
from hmmsym.model import reduction
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import expansion
from hmmsym.series.skeleton import tails
from hmmsym.series.skeleton.cutting import Cut
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.series.skeleton.nodes import Skeleton

_FIRST_TOLERANCE, _LEAST_TOLERANCE = 1e-2, 1e-140  # on the loss of one edge
_FIRST_GAIN, _LEAST_GAIN, _MOST_GAIN = 10, 3, 1e6  # of the tolerance, from cut to cut
_FEWEST_CUTS = 3
_FIRST_NODES, _FIRST_GROWTH, _GROWTH = 150, 3, 12  # the first cuts must all be had, so are small
_FINER = 0.6  # of the loss of the last cut, below which another is worth evaluating
_SHARE_TO_FORECAST, _HOPELESS = 0.05, 30  # of the most nodes; and times the error that is wanted
_SAFETY = 4  # times the greatest ratio of error to loss that was seen
_TOO_SLOW = "the infinite sums in the coefficients converge too slowly, or not at all"


class _CutValues(NamedTuple):
    """The coefficients on one cut of the skeleton."""

    values: Array  # of arb, at [k, 0] for a_k and [k, 1] for b_k
    losses: Array  # as `Cut.losses` gives them
    tolerance: float
    nodes: int


def _values(term: Term, variable: str, skeleton: Skeleton, bits: int) -> Array:
    """The cross entropy's coefficients on a cut skeleton."""
    tally = expansion.log_likelihood(term, skeleton, variable, bits)
    parts, orders = (tally.rational, tally.singular), range(tally.order + 1)
    values = each(arb, [[part.get(k, ZERO) for part in parts] for k in orders])
    for lead, weights in tally.leads.items():
        logarithm = arb(lead).log()  # type: ignore[arg-type]
        for k, weight in weights.items():
            values[k, 0] += logarithm * arb(weight)  # type: ignore[arg-type]
    return -values


def _errors(runs: list[_CutValues]) -> Array:
    """The errors of the a_k in the last few runs, at [run, k].

    An earlier run's error is about its distance from the last. Coefficient k takes the greatest
    ratio of error to loss among the orders up to k, so that a change which is small by chance does
    no harm. The second-order loss is added for the edges that no run has yet resolved. The b_k do
    not depend on the coefficients of the nodes, so a cut leaves them exact.
    """
    runs = runs[-_FEWEST_CUTS:]
    first_order, second_order = np.moveaxis(np.array([run.losses for run in runs]), 1, 0)
    changes = floats(abs(np.array([run.values[:, 0] - runs[-1].values[:, 0] for run in runs])))
    ratios = np.divide(changes, first_order, out=np.zeros_like(changes), where=first_order > 0)
    ratio = np.maximum.accumulate(ratios.max(axis=0))
    return np.asarray(_SAFETY * (ratio * first_order + second_order))


def _gain(runs: list[_CutValues], wanted: float) -> float:
    """By how much the tolerance must fall, if the errors go on falling as they last did."""
    before, last = _errors(runs)[-2:].max(axis=1) + wanted / 100
    power = np.log(runs[-2].tolerance / runs[-1].tolerance) / np.log(max(before / last, 2))
    return float(np.clip((2 * last / wanted) ** min(power, 1.5), _LEAST_GAIN, _MOST_GAIN))


def _out_of_reach(runs: list[_CutValues], wanted: float, most_nodes: int) -> bool:
    """Whether the errors, falling as they last did with the nodes, will stay far too large."""
    before, last = runs[-2:]
    growth = math.log(max(most_nodes / last.nodes, 1)) / math.log(
        max(last.nodes / before.nodes, 1.1)
    )
    errors = _errors(runs).max(axis=1)
    reachable = errors[-1] * (errors[-1] / errors[-2]) ** growth
    return last.nodes > most_nodes * _SHARE_TO_FORECAST and bool(reachable > _HOPELESS * wanted)


def _runs(
    cut: Cut, evaluate: Callable[[Cut], Array], wanted: float, most_nodes: int
) -> list[_CutValues]:
    """Finer and finer cuts, until the errors are as small as wanted or the nodes too many."""
    runs, tolerance, room = list[_CutValues](), _FIRST_TOLERANCE, _FIRST_NODES
    while tolerance > _LEAST_TOLERANCE and cut.size <= most_nodes:
        reached = cut.refine(tolerance, min(room, most_nodes))
        if not runs or cut.losses()[0, -1] <= _FINER * runs[-1].losses[0, -1]:
            runs.append(_CutValues(evaluate(cut), cut.losses(), reached, cut.size))
        early = len(runs) < _FEWEST_CUTS
        if not early and (
            _errors(runs)[-1].max() <= wanted or _out_of_reach(runs, wanted, most_nodes)
        ):
            break
        room = cut.size * (_FIRST_GROWTH if early else _GROWTH) + _FIRST_NODES
        tolerance = reached / (_FIRST_GAIN if early else _gain(runs, wanted))
    return runs


def _term_series(term: Term, variable: str, order: int, wanted: arb, most_nodes: int) -> Array:
    """One cross entropy's a_k and b_k as balls, at [k, part]."""
    try:
        leading = expansion.recurrent_filter(term, variable, order)
    except InfiniteSumError:  # the powers of ε in the belief grow without bound
        raise HypothesisError(_TOO_SLOW) from None
    amplification = tails.Amplification(leading.source, leading.patterns)
    if not tails.converges(leading.source, leading.patterns, amplification):
        raise HypothesisError(
            f"{_TOO_SLOW}: some words make their terms grow about as fast as their probability "
            f"falls, or faster. A power of {variable} that is not whole may come by order {order}"
        )
    bits = 60 + 10 * order + int(1.5 * nats(wanted))

    def evaluate(cut: Cut) -> Array:
        # Masses are rounded to a fixed place, and each node's error is amplified as its terms are.
        spare = math.ceil(2 * cut.greatest_amplification())
        return _values(term, variable, Skeleton(leading, cut.advance, is_cut=True), bits + spare)

    runs: list[_CutValues] = []
    for cautious in (False, True):
        cut = Cut(leading, amplification, bits, cautious)
        with suppress(InfiniteSumError, ZeroDivisionError):  # the cut has closed a false class
            runs = _runs(cut, evaluate, max(float(wanted), _LEAST_TOLERANCE), most_nodes)
            break
    if len(runs) < _FEWEST_CUTS:
        raise HypothesisError(_TOO_SLOW)
    values = runs[-1].values
    values[:, 0] += each(partial(arb, 0), _errors(runs)[-1])
    return np.asarray(values)


def series(
    quantity: Quantity, variable: str, order: int, tolerance: arb, most_nodes: int
) -> list[tuple[arb, arb]]:
    """a_k and b_k, with their estimated errors as radii. Call it inside `working_precision`."""
    terms = reduction.simplified(quantity).terms
    total = np.full((order + 1, 2), arb(0))
    for term in terms:
        shares = tolerance / len(terms), most_nodes // len(terms)
        total += _term_series(term, variable, order, *shares) * term.sign
    return [(a, b) for a, b in total]
