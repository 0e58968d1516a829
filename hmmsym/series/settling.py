"""The first N at which each coefficient of D_N is final, from the enumerated table.

A finite table cannot show that nothing changes later. One of two proofs does that. Where each of
Q's matrices has rank one at 0 there is a *horizon*: an N up to which agreement with the rate means
agreement for ever. Elsewhere the moment recursion is run until its moments stop changing.
docs/methods/series.md has both arguments.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model import reduction, word_laws
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError, LimitError
from hmmsym.series import enumeration, expansion, hypotheses
from hmmsym.series.coefficients import Expansion, Tally
from hmmsym.series.point import Point

_TABLE_WORDS = 2000  # that a table takes by default, where no theorem sets its length


class Proof(StrEnum):
    """The argument by which a coefficient is shown never to change again."""

    HIGH_SNR = "Zuk's Theorem 2 (high SNR)"
    ALMOST_MEMORYLESS = "Zuk's Theorem 3 (almost memoryless)"
    RANK_ONE = "the rank-one argument behind Zuk's Theorems 2 and 3"
    FIXED_POINT = "a fixed point of the moment recursion"


@dataclass(frozen=True)
class Column:
    """One coefficient's values for N = 1, 2, …, and the N from which it is proved to be final."""

    values: list[LogLinear]
    proved_at: int | None
    seen_at: int | None  # from where the table's last two or more entries agree


@dataclass(frozen=True)
class Settled:
    """A column for each order: of the whole coefficient, of its a_k, and of its b_k."""

    whole: list[Column]
    plain: list[Column]
    logarithmic: list[Column]
    proof: Proof
    facts: list[Scalar]


def _has_rank_one(p: Process, q: Process, variable: str) -> bool:
    """Whether at 0 Q's matrices have rank one, and allow each pair of symbols that P can emit.

    Q's belief must also get near its point of expansion within two symbols.
    """
    zero = q.substituted({variable: ZERO})
    pairs = p.G.astype(bool)[:, p.reachable].any(axis=1) @ p.can_emit  # [symbol, next symbol]
    used = pairs.any(axis=1)
    rows, columns = zero.emits.T[:, :, None], zero.G.sum(axis=1)[:, None, :]
    if (zero.G * rows.sum(axis=1)[:, None] != rows * columns)[used].any():
        return False
    if (pairs & ~(columns[:, 0].astype(bool) @ zero.can_emit)).any():
        return False
    entered = zero.moves @ zero.can_emit
    if not isinstance(q.matrices, StateEmitting):
        entered = zero.can_emit[q.moves.any(axis=0)]
    start = np.array([bool(taylor.at_zero(weight, variable)) for weight in q.initial])
    first = p.can_emit[p.start_support].any(axis=0)
    return bool(entered[:, used].all() or (start @ zero.can_emit)[first].all())


def _is_memoryless(model: Process) -> bool:
    return bool((model.M[0] == model.M).all())


def proof(quantity: Quantity, variable: str) -> Proof:
    """The first of the arguments that applies to every term."""
    if not all(_has_rank_one(p, q, variable) for _, p, q in quantity):
        return Proof.FIXED_POINT
    scorers = [term.scorer.substituted({variable: ZERO}) for term in quantity]
    if all(map(_is_memoryless, scorers)):
        return Proof.ALMOST_MEMORYLESS
    if all(
        isinstance(q.matrices, StateEmitting) and q.can_emit.sum(axis=0).max() <= 1 for q in scorers
    ):
        return Proof.HIGH_SNR
    return Proof.RANK_ONE


def stationary(quantity: Quantity) -> Quantity:
    """The same rate, with P in its stationary law, and Q started so as to allow anything."""

    def restarted(term: Term) -> Term:
        sign, p, q = term
        if p.starts_stationary:
            return term
        steady = p.with_start(p.long_run)
        anywhere = q.with_start(np.full(q.states, ONE / q.states))
        return Term(sign, steady, steady if term.is_entropy else anywhere)

    return Quantity(tuple(map(restarted, quantity)))


def horizon(quantity: Quantity, variable: str, k: int) -> int:
    """The N up to which coefficient k must agree with the rate's, to agree for ever.

    Q's matrices must have rank one at 0. From stationary starts it is Zuk's k + 2, and from others
    it is later.
    """

    def of_term(p: Process, q: Process) -> int:
        if p.starts_stationary:
            return k + 2 if q.starts_stationary else k + 3
        zero = p.substituted({variable: ZERO})
        if _is_memoryless(zero):
            return k + 4
        return k + 3 + (p.states - 1) * (1 if (zero.M == p.M).all() else k + 1)

    return max(of_term(p, q) for _, p, q in quantity)


def _first_of_last_run(values: Sequence[object]) -> int:
    """The N from which the values are the last one."""
    return 1 + max((n for n, value in enumerate(values, 1) if value != values[-1]), default=0)


Firsts = list[tuple[int, int] | None]  # for each order, where a_k and b_k are proved to settle


def _firsts(rows: Sequence[Expansion], k: int) -> tuple[int, int]:
    plain, logs = [row.plain[k] for row in rows], [row.logs[k] for row in rows]
    return _first_of_last_run(plain), _first_of_last_run(logs)


def by_fixed_point(quantity: Quantity, variable: str, order: int, longest: int) -> Firsts:
    """Where each order settles, if the moments stop changing within so many symbols."""
    terms = list(reduction.simplified(quantity))
    rows: list[Expansion] = []
    final = order + 1
    try:
        quantity.require_finite()
        walks = [expansion.Conditionals(term, variable, order, longest).values() for term in terms]
        for found in islice(zip(*walks), longest):
            tally = Tally(order)
            for term, (cost, _) in zip(terms, found):
                tally.add(cost, -term.sign)
            rows.append(tally.coefficients([]))
            if (final := min(count for _, count in found)) > order:
                break
    except (HypothesisError, LimitError):
        final = 0
    return [_firsts(rows, k) if k < final else None for k in range(order + 1)]


def _by_horizon(quantity: Quantity, variable: str, rows: list[Expansion]) -> Firsts:
    """Where each order settles, if the enumerated rows reach its horizon."""
    order = len(rows[0].plain) - 1
    provable = [k for k in range(order + 1) if horizon(quantity, variable, k) <= len(rows)]
    limit, steady = rows[-1], stationary(quantity)
    if provable and steady != quantity:
        enough = horizon(steady, variable, provable[-1])
        (tally,) = enumeration.conditional_series(steady, variable, provable[-1], enough, enough)
        limit = tally.coefficients([])
    firsts: Firsts = [None] * (order + 1)
    for k in provable:
        found = _firsts([*rows, limit], k)
        # The run of agreement must be as long as the one that ends at the horizon.
        if len(rows) + 1 - max(found) >= max(1, horizon(quantity, variable, k) - k - 3):
            firsts[k] = found
    return firsts


def longest_words(quantity: Quantity, most: float) -> int:
    """The greatest N, up to 40, at which no source has more possible words than this."""
    fits = (
        n
        for n in range(1, 41)
        if all(word_laws.count_possible([p] * n, most) <= most for p in quantity.sources)
    )
    return max(fits, default=1)


def _column(values: list[LogLinear], proved_at: int | None) -> Column:
    first = _first_of_last_run(values)
    return Column(values, proved_at, first if first < len(values) else None)


def settle(quantity: Quantity, variable: str, order: int, n: int | None) -> Settled:
    """The table of D_1 to D_n. By default it goes far enough to show what can be proved."""
    point = Point.inside(quantity, (variable,), ZERO)
    kind = proof(quantity, variable)
    if kind is Proof.FIXED_POINT:
        firsts = by_fixed_point(quantity, variable, order, max(n or 0, 8 * order + 16))
        shown = max((max(found) + 1 for found in firsts if found), default=0)
        n = n or max(order + 3, min(shown, longest_words(quantity, _TABLE_WORDS)))
    else:
        n = n or max(order + 3, horizon(quantity, variable, order))
    rows = [
        tally.coefficients([])
        for tally in enumeration.conditional_series(quantity, variable, order, n)
    ]
    if kind is not Proof.FIXED_POINT:
        firsts = _by_horizon(quantity, variable, rows)

    wholes = [Point((variable,)).restored(row)[0] for row in rows]
    whole, plain, logarithmic = [], [], []
    for k, found in enumerate(firsts):
        a, b = found or (None, None)
        whole.append(_column([row[k] for row in wholes], found and max(found)))
        plain.append(_column([row.plain[k] for row in rows], a))
        logarithmic.append(_column([LogLinear(row.logs[k]) for row in rows], b))
    facts = [point.distance, *hypotheses.positive_leads(quantity, variable)]
    facts += [fact for row in rows for fact in row.facts]
    return Settled(whole, plain, logarithmic, kind, facts)
