"""The variance per symbol of Σ sign·log Q under P, where each Q has finitely many beliefs.

P's state and the beliefs are then a finite chain. If h solves Poisson's equation for the increment
f, then f + h(next) − h(now) − mean is a martingale difference, and its mean square is the variance.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from flint import arb, ctx

from hmmsym.algebra import balls, log_polynomials, sparse
from hmmsym.algebra.arrays import Array, logarithms
from hmmsym.algebra.log_polynomials import LogPolynomial
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ZERO, quick_key
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import joint_chain
from hmmsym.numeric.joint_chain import JointChain
from hmmsym.numeric.outcome import Method, Outcome
from hmmsym.numeric.proofs.operator import total
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError

_MOST_SCORES, _MOST_MOVES = 40, 600  # of a chain whose exact variance is given unasked
_SEVERAL = "Q's belief can end in several classes, so the likelihood has no one variance rate"


def _joint(quantity: Quantity, rivals: bool = False) -> tuple[JointChain | None, list[int]]:
    """The chain of P and the scorers, if it is finite, and a sign for each of its models.

    A unifilar P scores its word as its own path does, up to a factor that is bounded in
    probability. So does another unifilar scorer, once its paths have merged. For any other the
    beliefs are followed, or with `rivals` each of its paths.
    """
    (p,) = quantity.sources
    others = [(sign, q) for sign, _, q in quantity if not (q == p and p.is_unifilar)]
    signs = [sum(term.sign for term in quantity) - sum(sign for sign, _ in others)]
    models = tuple(map(joint_chain.from_support, (p, *(q for _, q in others))))
    by_paths = (rivals or joint_chain.synchronises(p, q) for _, q in others)
    return joint_chain.of(models, (True, *by_paths)), signs + [sign for sign, _ in others]


def _in_balls(joint: JointChain, moves: Array, signs: Sequence[int]) -> tuple[arb, arb]:
    """The mean and the variance on one closed class. The second's radius is an estimate."""
    chain = joint.chain(moves)
    logs = (sign * np.log(balls.precise(own[moves])) for sign, own in zip(signs, joint.chances))
    increments = total(logs)
    mean, h = chain.solved(increments)
    differences = increments + h[chain.targets] - h[chain.origins] - mean.mid()
    variance, _ = chain.solved(differences * differences)
    return mean, variance + arb(0, 4) * mean.rad() * (1 + balls.largest(h))


def _exactly(joint: JointChain, moves: Array, signs: Sequence[int]) -> list[LogPolynomial]:
    """The mean and the variance on one closed class, by two exact linear solves."""
    chain, scores = joint.chain(moves), np.array([own[moves] for own in joint.chances])
    distinct = list(dict.fromkeys(scores.flat))
    limits.SERIES_TERMS.check(len(distinct) ** 2 * len(moves))
    logs = dict(zip(distinct, log_polynomials.logarithms(distinct)))
    increments = np.array([sum(sign * logs[x] for sign, x in zip(signs, own)) for own in scores.T])
    forward, backward = defaultdict(list), defaultdict(list)
    for origin, target, chance in zip(
        chain.origins.tolist(), chain.targets.tolist(), chain.chances
    ):
        forward[origin].append((target, chance))
        backward[target].append((origin, chance))
    law = sparse.stationary(list(forward), forward)
    flows = np.array([law[origin] for origin in chain.origins.tolist()]) * chain.chances
    centred = increments - (mean := flows @ increments)
    expected = np.full(chain.states, ZERO)
    np.add.at(expected, chain.origins, chain.chances * centred)
    solved = sparse.solver(sparse.balance_rows(range(1, chain.states), backward))(
        list(expected[1:])
    )
    h = np.array([solved.get(state, ZERO) for state in range(chain.states)])
    differences = centred + h[chain.targets] - h[chain.origins]
    return list(map(LogPolynomial.of, (mean, flows @ differences**2)))


def _leading(quantity: Quantity) -> tuple[JointChain, Array] | None:
    """The one class of paths that outgrows the rest, for a unifilar Q whose paths never merge.

    If P is irreducible and Q starts in every state, each class has a path from the start. The best
    must have only one, for the greatest of several equal walks has another variance.
    """
    (p,) = quantity.sources
    q, *more = [q for _, _, q in quantity if q != p] or [p]
    if q == p or more or quantity.parameters or not (p.is_unifilar and q.is_unifilar):
        return None
    if len(p.closed_classes[0]) < p.states or len(q.start_support) < q.states:
        return None
    if (joint := _joint(quantity, rivals=True)[0]) is None:
        return None
    growths = [(_in_balls(joint, moves, (0, 1))[0], moves) for moves in joint.classes(closed=True)]
    (growth, best), *rest = sorted(growths, key=lambda pair: -pair[0].mid())
    is_alone = all(other < growth for other, _ in rest)
    return (joint, best) if is_alone and len(set(joint.origins[best])) == p.states else None


def _is_short(joint: JointChain, moves: Array) -> bool:
    scores = {quick_key(score) for own in joint.chances for score in own[moves]}
    return len(scores) <= _MOST_SCORES and len(moves) <= _MOST_MOVES and joint.chain(moves).is_short


def per_symbol(quantity: Quantity, must_be_exact: bool = False) -> Outcome | None:
    """The variance for terms with one source of one closed class, or None if beliefs are endless.

    It is exact if it is short, or must be so, or holds parameters. Every class that the beliefs
    can end in must agree.
    """
    joint, signs = _joint(quantity)
    if joint is not None:
        classes = joint.classes(closed=True)
    elif leading := _leading(quantity):
        joint, classes = leading[0], [leading[1]]
    else:
        return None
    if must_be_exact or quantity.parameters or all(_is_short(joint, moves) for moves in classes):
        own, *others = (_exactly(joint, moves, signs) for moves in classes)
        if not all(log_polynomials.equal(a, b) for other in others for a, b in zip(own, other)):
            raise HypothesisError(_SEVERAL)
        return Outcome.exactly(own[1], Method.FINITE_BELIEFS)
    # h is as large as the rarest move is rare, and its square must not use up the precision.
    with working_bits(ctx.prec - int(3 * logarithms(joint.chances[0]).min())):
        first, *rest = (_in_balls(joint, moves, signs) for moves in classes)
    if not all(a.overlaps(b) for other in rest for a, b in zip(first, other)):
        raise HypothesisError(_SEVERAL)
    return Outcome.estimated(first[1], Method.FINITE_BELIEFS)
