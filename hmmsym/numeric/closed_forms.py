"""Rates that have a closed form, for generic values of any parameters."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO
from hmmsym.model import reduction
from hmmsym.model.equivalence import same_process
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import structure
from hmmsym.numeric.finite_chains import CostedChain
from hmmsym.numeric.structure import Piece, Plan
from hmmsym.runtime.errors import InputError


def is_zero(quantity: Quantity) -> bool:
    """Whether the signs cancel, and all the models are one process in the long run."""
    if sum(term.sign for term in quantity):
        return False
    p, *others = quantity.processes
    return all(_same_in_the_long_run(p, q) for q in others)


def _same_in_the_long_run(p: Process, q: Process) -> bool:
    if same_process(p, q):
        return True
    started = p.given_start is not None or q.given_start is not None
    forgetful = started and structure.forgets(q) and len(p.closed_classes) == 1
    return forgetful and same_process(structure.steady(p, 0), structure.steady(q, 0))


def _least(pieces: list[Piece]) -> LogLinear | None:
    """The least of some exact pieces, unless their parameters decide which it is."""
    values = [p.exact if isinstance(p, CostedChain) else p for p in pieces]
    exact = [value for value in values if isinstance(value, LogLinear)]
    if any((value - exact[0]).names for value in exact[1:]):
        return None
    return reduce(lambda a, b: b if (b - a).ball(20) < 0 else a, exact)


def is_finite(plans: Sequence[Plan | None]) -> bool:
    """Whether every piece is a finite chain or a formula, so that no engine need approximate it."""
    return all(plan and not structure.products(plan) for plan in plans)


def is_short(plans: Sequence[Plan | None]) -> bool:
    """Whether the exact value of every piece is quick to find, and can be read."""
    pieces = (piece for plan in plans for _, group in plan or () for piece in group)
    return all(piece.is_short for piece in pieces if isinstance(piece, CostedChain))


def total(quantity: Quantity, plans: Sequence[Plan | None]) -> LogLinear | None:
    """The exact sum of the terms with these plans, if there is one."""
    if not is_finite(plans):
        return None
    summands = []
    for term, plan in zip(quantity, plans):
        for weight, pieces in plan or ():
            if (least := _least(pieces)) is None:
                return None
            summands.append(least * (weight * term.sign))
    return LogLinear.total(summands)


def rate(quantity: Quantity) -> LogLinear | None:
    """The rate in closed form, if it has one. No word of P may be impossible for Q."""
    quantity = reduction.simplified(quantity)
    return total(quantity, [structure.plan(p, q) for _, p, q in quantity])


class AtZero(NamedTuple):
    value: LogLinear | None  # None is infinity


def at_zero(quantity: Quantity, variable: str) -> AtZero | None:
    """The rate where the variable is 0, if it is infinite or has a closed form."""
    there = quantity.substituted({variable: ZERO})
    try:
        if there.infinite():
            return AtZero(None)
        value = rate(there)
    except InputError:  # it needs a start there
        return None
    return None if value is None else AtZero(value)
