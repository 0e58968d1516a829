"""Where the analytic function that the proof finds is the rate itself.

The proof starts P from its long-run law and Q from a constant law. For generic values of the
variable that changes no rate. Where an entry, a start or a long-run law loses a term, the chain can
split, and the rate can then jump away from its limit. It does not if both of these hold there.

1. P has no more closed classes than it has generically. Each then lies in a generic one, and the
   chance of ending in it is the limit of the generic chance.
2. Q can emit every word that P can, and forgets which start it had. That is, along P's words, the
   states that Q's true start allows almost surely become those that the proof's start allows, when
   that is put in as P enters a closed class. The two likelihoods then keep a bounded ratio.

An entropy needs only the first. Both are questions about which entries are 0, so they are decided
exactly at irrational points too.
"""

from collections.abc import Iterator

import numpy as np
from flint import fmpq, fmpq_poly

from hmmsym.algebra import chains, taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import Scalar
from hmmsym.analyticity.proofs.problem import Problem, roots
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError

# P's state, and the states of Q that its true start and the proof's start allow.
_Supports = tuple[int, tuple[bool, ...], tuple[bool, ...]]


def _sides(value: Scalar, variable: str) -> list[fmpq_poly]:
    """The numerator and the denominator of a rational function of the variable alone."""
    return [fmpq_poly(side) for side in taylor.sides(value, variable)]  # type: ignore[arg-type]


def _forgets_start(p_steps: Array, p_start: Array, q_steps: Array, starts: list[Array]) -> bool:
    """Whether condition 2 holds, given which entries are not 0. `starts` are Q's two starts."""
    moves = p_steps.sum(axis=0)
    recurrent = {x for members in chains.closed_classes(moves, range(len(moves))) for x in members}
    visited: set[_Supports] = set()

    def successors(node: _Supports) -> Iterator[_Supports]:
        visited.add(node)
        limits.SUPPORTS.check(len(visited))
        x, true, assumed = node
        for y, after in np.argwhere(p_steps[:, x]).tolist():
            later = assumed @ q_steps[y] if x in recurrent else starts[1]
            yield after, tuple(true @ q_steps[y]), tuple(later)

    first = [(x, tuple(starts[0]), tuple(starts[1])) for x in np.flatnonzero(p_start).tolist()]
    closed = chains.closed_components(first, successors)
    return all(any(true) and true == assumed for part in closed for _, true, assumed in part)


def _is_limit(problem: Problem, factor: fmpq_poly) -> bool:
    """Whether both conditions hold at the roots of an irreducible polynomial."""
    _, p, q = problem.term

    def nonzero(values: Array) -> Array:
        return each(lambda v: _sides(v, problem.variable)[0] % factor, values).astype(bool)

    p_steps = nonzero(p.G)
    if len(chains.closed_classes(p_steps.sum(axis=0), p.reachable)) > len(p.closed_classes):
        return False
    starts = [nonzero(q.initial), problem.start.astype(bool)]
    return p == q or _forgets_start(p_steps, nonzero(p.initial), nonzero(q.G), starts)


def require_rate(problem: Problem, low: fmpq, high: fmpq) -> None:
    """Raise HypothesisError unless the proved function is the rate from `low` to `high`.

    Both ends are included, and the models must be valid at one of them.
    """
    models = problem.term.source, problem.term.scorer
    values = {value for m in models for value in (*m.G.flat, *m.initial, *m.long_run) if value}
    for value in values:
        for is_pole, side in enumerate(_sides(value, problem.variable)):
            for factor, power in side.factor()[1]:
                reals = [root.real for root in roots(factor) if root.imag.is_zero()]
                places = [-factor[0] / factor[1]] if factor.degree() == 1 else reals
                for place in (x for x in places if not (x < low or x > high)):
                    where = f"at the distance {float(place):.6g} from the point"
                    if is_pole or (power % 2 and place != low and place != high):
                        raise HypothesisError(f"the models stop being valid {where}")
                    if not _is_limit(problem, factor):
                        raise HypothesisError(
                            f"{where} some entries vanish, and the rate may jump from its limit: "
                            "P's chain splits there, or Q lacks a word of P's or remembers its "
                            "start. No bound is proved on a range that holds that value"
                        )
