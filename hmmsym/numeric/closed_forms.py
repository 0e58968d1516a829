"""Rates that have a closed form, for generic values of any parameters."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import fmpq

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO, Scalar, size
from hmmsym.algebra.sparse import Elimination, Flow, balance_rows
from hmmsym.model import reduction
from hmmsym.model.equivalence import same_process
from hmmsym.model.parameters import parameters
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import structure
from hmmsym.numeric.outcome import Method, Outcome
from hmmsym.numeric.structure import Piece, Plan
from hmmsym.runtime.errors import InputError

_MOST_BELIEFS, _MOST_ENTRIES = 300, 5000
Pair = tuple[int, int]  # the number of a belief of Q, and a state of P
Move = tuple[Pair, Scalar, Scalar]  # the next pair, P's probability and Q's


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
    values = [piece for piece in pieces if isinstance(piece, LogLinear)]
    if len(values) < len(pieces) or any((value - values[0]).names for value in values):
        return None
    return reduce(lambda a, b: b if (b - a).ball(20) < 0 else a, values)


def _bits(values: Iterable[Scalar]) -> int:
    """Of the largest coefficient in any of the values."""
    return max(bits for _, _, bits in map(size, values))


def _belief_chain(p: Process, q: Process) -> dict[Pair, list[Move]] | None:
    """The moves from each pair. None if the beliefs seem endless.

    The search is depth first, so that the entries of an endless belief soon grow too long.
    """
    longest = 8 * (q.states + 2) * _bits(q.values())
    beliefs: list[Array] = [q.initial]
    numbers = {tuple(q.initial): 0}
    chain: dict[Pair, list[Move]] = {}
    pending = [(0, x) for x in p.start_support]
    while pending:
        if (pair := pending.pop()) in chain:
            continue
        belief, x = pair
        chain[pair] = []
        for y in np.flatnonzero(p.can_emit[x]):
            moved = beliefs[belief] @ q.G[y]
            chance = moved.sum()
            after = moved / chance
            number = numbers.setdefault(tuple(after), len(beliefs))
            if number == len(beliefs):
                beliefs.append(after)
                if len(beliefs) > _MOST_BELIEFS or _bits(after) > longest:
                    return None
            for state in np.flatnonzero(p.G[y, x]):
                chain[pair].append(((number, int(state)), p.G[y, x, state], chance))
        pending += [after for after, _, _ in chain[pair]]
    return chain


def _over_finite_beliefs(p: Process, q: Process) -> LogLinear | None:
    """If Q's exact belief takes finitely many values, it forms a finite chain with P's state."""
    if q.moves.all() and q.can_emit.all() and structure.forgets(q):
        return None  # a belief that only ever contracts takes one value for each symbol, or no end
    if max(p.states, q.states) ** 2 * p.alphabet_size > _MOST_ENTRIES:
        return None
    # Symbolic beliefs are slow to compare, so first try numbers. Any that are not special will do.
    trial = {name: fmpq(11 + 2 * i, 101 + 210 * i) for i, name in enumerate(parameters(p, q))}
    try:
        if trial and _belief_chain(p.substituted(trial), q.substituted(trial)) is None:
            return None
    except ZeroDivisionError:
        return None
    if (chain := _belief_chain(p, q)) is None:
        return None
    feeds = {pair: [(after, chance) for after, chance, _ in moves] for pair, moves in chain.items()}
    closed = chains.closed_components(feeds, lambda pair: [after for after, _ in feeds[pair]])
    recurrent = {pair for members in closed for pair in members}
    transient = Flow({pair: moves for pair, moves in feeds.items() if pair not in recurrent})
    absorbed = transient.solve({(0, x): p.initial[x] for x in p.start_support})
    terms = []
    for members in closed:
        rows = balance_rows(members, feeds)
        rows[0] = dict.fromkeys(members, fmpq(1))  # one balance is idle, so fix the total instead
        mass = sum((absorbed.get(pair, ZERO) for pair in members), ZERO)
        law = Elimination(rows).solve([mass, *[ZERO] * (len(members) - 1)])
        for pair in members:
            terms += [(score, -law[pair] * chance) for _, chance, score in chain[pair]]
    return LogLinear.of(ZERO, terms)


def _exact_value(found: Plan) -> LogLinear | None:
    """The value of a plan, if every piece is exact and the least of each group can be told."""
    terms = []
    for weight, pieces in found:
        least = _least(pieces)
        if least is None:
            return None
        terms.append(least * weight)
    return LogLinear.total(terms)


def plan(term: Term) -> Plan | None:
    """The pieces of a cross-entropy rate: one exact piece, if it has a closed form."""
    found = structure.plan(term.source, term.scorer)
    value = _exact_value(found) if found else None
    if value is None:
        value = _over_finite_beliefs(term.source, term.scorer)
    return found if value is None else [(fmpq(1), [value])]


def total(quantity: Quantity, plans: list[Plan | None]) -> Outcome | None:
    """The signed sum of the terms, if each one's plan is a single exact piece."""
    signed = []
    for term, found in zip(quantity, plans):
        piece = structure.only_piece(found)
        if not isinstance(piece, LogLinear):
            return None
        signed.append(piece * fmpq(term.sign))
    return Outcome.exactly(LogLinear.total(signed), Method.FINITE_BELIEFS)


def rate(quantity: Quantity) -> LogLinear | None:
    """The rate in closed form, if it has one. No word of P may be impossible for Q."""
    quantity = reduction.simplified(quantity)
    found = total(quantity, [plan(term) for term in quantity])
    return None if found is None else found.exact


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
