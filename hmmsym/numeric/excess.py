"""The excess Σ_N (C_N − C) of a sum of cross entropies, each from stationary starts.

It is exact where each scorer has finitely many beliefs, and is otherwise certified.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from flint import arb

from hmmsym.algebra import chains, sparse
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO, Scalar, size
from hmmsym.model import reduction
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, enclosures, joint_chain, rates
from hmmsym.numeric.joint_chain import JointChain
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.numeric.proofs import excess as bounds
from hmmsym.runtime.errors import HypothesisError

_ENTRIES_PER_SECOND = 4e6  # of the matrices of words
_BALLS_PER_SECOND = 4e4  # the same, in balls
_MOST_ENTRIES = 3e7
_ROUNDING = 1e-11  # below which a bound that widens with the length has met the rounding of doubles
_MOST_NODES = 300  # of a chain of numbers whose excess is found exactly
_MOST_BITS = 3000  # that its stationary law may be expected to have
_GUARD_PLACES = 2  # of a rate, which is multiplied by the length of the words

Feeds = Mapping[int, Sequence[tuple[int, Scalar]]]


def stationary(quantity: Quantity) -> Quantity:
    """The same terms, with each model in the stationary law that its start leads to."""

    def restarted(model: Process) -> Process:
        if len(model.closed_classes) > 1:
            return model.with_start(model.long_run)
        return model.with_start(None).on_states(model.closed_classes[0])

    return quantity.mapped(restarted)


def _cost(joint: JointChain, visits: Mapping[int, Scalar]) -> LogLinear:
    """The total cost of the moves that so many visits to each node make."""
    moves = zip(joint.origins.tolist(), *joint.chances)
    return LogLinear.of(ZERO, ((q, -p * visits.get(node, ZERO)) for node, p, q in moves))


def _period(members: Sequence[int], feeds: Feeds) -> int:
    depth, pending = {members[0]: 0}, [members[0]]
    for node in pending:
        pending += (new := [*{target for target, _ in feeds[node]} - depth.keys()])
        depth |= dict.fromkeys(new, depth[node] + 1)
    return math.gcd(*(depth[v] + 1 - depth[target] for v in members for target, _ in feeds[v]))


def _oscillates(joint: JointChain, feeds: Feeds, period: int) -> bool:
    """Whether the limit of C_N depends on N modulo a period."""
    timed = {
        (node, t): [((target, (t + 1) % period), chance) for target, chance in moves]
        for node, moves in feeds.items()
        for t in range(period)
    }
    start = {(node, 0): weight for node, weight in joint.start.items()}
    closed = chains.closed_components(start, lambda node: [target for target, _ in timed[node]])
    laws: list[dict[int, Scalar]] = [defaultdict(lambda: ZERO) for _ in range(period)]
    for members, weight in zip(closed, sparse.absorption(timed, start, closed)):
        for (node, t), share in sparse.stationary(members, timed).items():
            laws[t][node] += weight * share
    return any(_cost(joint, law) != _cost(joint, laws[0]) for law in laws[1:])


def _of_chain(joint: JointChain, is_entropy: bool) -> LogLinear:
    """The cost of the visits that each node gets in all, beyond its share in the long run.

    Those sum to 0 over the nodes, each counted by its chance of ending in any one closed class.
    """
    feeds = joint.feeds
    closed = [np.unique(joint.origins[moves]).tolist() for moves in joint.classes(closed=True)]
    period = 1 if is_entropy else math.lcm(*(_period(members, feeds) for members in closed))
    if period > 1 and _oscillates(joint, feeds, period):
        raise HypothesisError("the excess has no value: the terms of its sum oscillate for ever")
    recurrent = {node for members in closed for node in members}
    flow = sparse.Flow({node: moves for node, moves in feeds.items() if node not in recurrent})
    entries = flow.solve(joint.start)
    visits = {node: count for node, count in entries.items() if node not in recurrent}
    delays = flow.solve(visits)
    for members in closed:
        law, (_, *others) = sparse.stationary(members, feeds), members
        entered, delay = (
            sum((found.get(v, ZERO) for v in members), ZERO) for found in (entries, delays)
        )
        right = [entries.get(v, ZERO) - entered * law[v] for v in others]
        extra = sparse.solver(sparse.balance_rows(others, feeds))(right)
        surplus = sum(extra.values(), delay)
        visits |= {v: extra.get(v, ZERO) - surplus * law[v] for v in members}
    return _cost(joint, visits)


def _exact(p: Process, q: Process, at_any_length: bool) -> LogLinear | None:
    """One term's excess if Q's beliefs are few; and unless `at_any_length`, if it is short."""
    bits = max(model.states * size(x)[2] for model in (p, q) for x in model.M[0])
    if bits > _MOST_BITS and not at_any_length:
        return None
    if (joint := joint_chain.of((p, q), (True, False))) is None:
        return None
    short = len(joint.whole) <= _MOST_NODES and all(
        joint.chain(moves).is_short for moves in joint.classes(closed=True)
    )
    return _of_chain(joint, p == q) if short or at_any_length else None


def closed_form(quantity: Quantity) -> LogLinear | None:
    """The exact excess of stationary models, for generic values of parameters, if it has one."""
    total = LogLinear()
    for sign, p, q in reduction.simplified(quantity):
        if (value := _exact(p, q, at_any_length=True)) is None:
            return None
        total += value * (ONE * sign)
    return total


def _certified(p: Process, q: Process, goal: Goal) -> Outcome:
    """One term's excess by the operator; or if that falls short, by the best bound on words."""
    operator = enclosures.excess_by_operator(p, q)
    if operator.forecast(goal.seconds) >= -float(goal.tolerance.log()):
        operator.refine(goal.tolerance, goal.seconds)
    else:
        operator.refine(goal.tolerance, goal.quick)
    found = [Outcome.certified(operator.ball, Method.OPERATOR)]
    entries = _BALLS_PER_SECOND * min(goal.seconds, costs.PATIENT_SECONDS)
    is_small = (p.states**3 + q.states**3) * p.alphabet_size < entries
    if not operator.ball.rad() <= goal.tolerance and is_small and not q.G.all():
        ball = bounds.by_resets(p, q, goal.tolerance, entries)
        found.append(Outcome.certified(ball, Method.WORDS))
    if not found[-1].ball.rad() <= goal.tolerance:
        rate = rates.certified(Quantity.cross_entropy(p, q), goal.finer(_GUARD_PLACES))
        for ball in bounds.by_words(
            p, q, rate, min(_ENTRIES_PER_SECOND * goal.seconds, _MOST_ENTRIES)
        ):
            found.append(Outcome.certified(ball, Method.WORDS))
            if ball.rad() <= goal.tolerance or found[-2].ball.rad() < ball.rad() < _ROUNDING:
                break
    if not (finite := [outcome for outcome in found if outcome.ball.is_finite()]):
        if p == q:  # the past tells no more of the future than the state does
            return Outcome.certified(arb(0).union(arb(p.states).log()), Method.WORDS)
        raise HypothesisError(
            f"no bound on the excess was found, and it may be infinite: {q.name or 'Q'} was not "
            "seen to forget its start, as when it has a hidden period or rival classes of states"
        )
    return min(finite, key=lambda outcome: outcome.ball.rad())


def number(quantity: Quantity, goal: Goal, must_be_exact: bool = False) -> Outcome:
    """The excess of stationary models, whose scorers can emit all their sources' words."""
    with working_precision(goal.places + _GUARD_PLACES):
        if (must_be_exact or quantity.parameters) and (value := closed_form(quantity)) is not None:
            return Outcome.exactly(value, Method.FINITE_BELIEFS)
        require_numbers(quantity)
        if must_be_exact:
            raise HypothesisError(
                "no closed form of the excess was found: the beliefs are too many"
            )
        terms = reduction.simplified(quantity).terms
        exact = [_exact(p, q, at_any_length=False) for _, p, q in terms]
        known = LogLinear.total(x * (ONE * sign) for x, (sign, _, _) in zip(exact, terms) if x)
        whole = Outcome.exactly(known, Method.FINITE_BELIEFS)
        rest = [
            (sign, _certified(p, q, goal.finer(1)))
            for x, (sign, p, q) in zip(exact, terms)
            if x is None
        ]
        ball = sum((sign * part.ball for sign, part in rest), arb(whole.ball))
        return Outcome.derived(ball, *(part for _, part in rest)) if rest else whole
