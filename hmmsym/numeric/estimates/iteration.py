"""The cost of symbol N for every N at once, by iterating a chain. The work is linear in N.

Where Q has few beliefs, the chain is finite. Otherwise it is the transfer operator L, in doubles.
If f is the expected cost of the next symbol, as a function of P's state and Q's belief, the cost of
symbol N is the mean of L^(N−2)·f after the first symbol. The box holds Q's beliefs at that time, so
any start will do if one symbol makes the belief positive.
"""

import math

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.process import Process
from hmmsym.numeric import costs, enclosures, joint_chain
from hmmsym.numeric.estimates import resolutions
from hmmsym.numeric.proofs import chebyshev
from hmmsym.numeric.proofs.box import Basis, BeliefBox
from hmmsym.numeric.proofs.operator import Operator, OperatorFamily
from hmmsym.numeric.proposals import boxes
from hmmsym.numeric.proposals.collocation import Collocation
from hmmsym.runtime import limits
from hmmsym.runtime.progress import track

_ROUNDING = 2e-15  # of one step, relative to the size of the polynomial


def _quick_start(model: Process) -> Process:
    """The model with its stationary law rounded to doubles, if the exact one would be slow."""
    if model.given_start is not None or model.states <= costs.MOST_PRECISE_STATES:
        return model
    return model.with_start(each(lambda x: fmpq(*x.as_integer_ratio()), model.long_run_in(floats)))


def over_finite_beliefs(p: Process, q: Process, n: int, digits: int | None) -> Array | None:
    """C_1 to C_n from the law of P's state and Q's belief, or None if the beliefs are too many.

    With `digits` the balls are certified. Otherwise their radii estimate the rounding of doubles.
    """
    models = (p, q) if digits else (_quick_start(p), _quick_start(q))
    if (joint := joint_chain.of(models, (True, False))) is None:
        return None
    if digits:
        limits.FLOAT_WORDS.check(n * len(joint.origins) * costs.counted_word(1, digits) / 20)
    convert = balls.precise if digits else floats
    chances, logs = convert(joint.chances[0]), np.log(balls.precise(joint.chances[1]))
    law = convert(np.array([joint.start.get(node, ZERO) for node in range(len(joint.whole))]))
    surprises, found = -convert(logs), []
    for length in track(range(1, n + 1), "symbols"):
        flows, law = law[joint.origins] * chances, law * 0
        np.add.at(law, joint.targets, flows)
        value = (flows * surprises).sum()
        rounding = _ROUNDING * (math.sqrt(length * len(law)) / 4 + 2)
        found.append(value if digits else arb(value / law.sum()) * arb(1, rounding))
    return np.array(found)


def by_operator(p: Process, q: Process, n: int, tolerance: arb, seconds: float) -> Array | None:
    """C_1 to C_n as balls whose radii are estimated errors, or None if Q has no affordable box."""
    if q.states > costs.MOST_OPERATOR_STATES:
        return None
    symbols = enclosures.emitted(p)
    source, scorer = (m.initial_in(floats) @ floats(m.G[list(symbols)]) for m in (p, q))
    if not (scorer > 0).all() or not (place := boxes.search(q, symbols, Basis(), holding=scorer)):
        return None
    box, first = BeliefBox.of(q, symbols, place), -source.sum(axis=1) @ np.log(scorer.sum(axis=1))
    points = (np.log(scorer[:, 1:] / scorer[:, :1]) - box.centre) / box.radius

    def compute(operator: Operator) -> Array:
        solver = Collocation(operator)
        cost = operator.expected(operator.combined(solver.samples, [-ONE]))
        step, h = solver.matrix(), (solver.projection @ cost.mid).ravel()
        terms = chebyshev.values(points, operator.space.terms, np.ones((len(points), 1)))
        mean, found = (terms.T @ source).ravel(), [arb(first, _ROUNDING * (4 + first))]
        value, rounding = 0.0, 4 * _ROUNDING
        for _ in range(n - 1):
            # L keeps constants, so the value so far is taken out of h, which then tends to 0.
            value += (change := mean @ h)
            rounding += _ROUNDING * abs(h).sum()
            found.append(arb(value, rounding))
            h[: p.states] -= change
            h = step @ h if abs(h).max() > _ROUNDING / 1000 else 0 * h
        return np.array(found)

    family = OperatorFamily(p.G[list(symbols)], (ZERO,), (box,))
    tolerance = tolerance.max(arb(costs.OPERATOR_ROUNDING))
    return resolutions.by_operator(family, compute, tolerance, seconds, precise=False)
