"""The series of a Rényi rate, from the Perron root ρ of the weights P(y | u)^α·Q(y | u)^(1−α).

The contexts u are long enough to fix both predictions to the order. The divergence rate is then
log ρ/(α − 1), and without Q the entropy rate is log ρ/(1 − α). All is in balls.
"""

from collections.abc import Callable, Sequence

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import reduction
from hmmsym.model.process import Process
from hmmsym.model.quantity import Term
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import expansion
from hmmsym.windows import predictions
from hmmsym.windows.chain import PerturbedChain
from hmmsym.windows.predictions import LikelyWords
from hmmsym.windows.rings import BallRing, exp_tail, log_tail

Factors = Sequence[tuple[Process, fmpq]]  # each model, with the power of its predictions
_RING = BallRing()


def _reach(p: Process, factors: Factors, variable: str, order: int) -> int:
    """The cost under P up to which words matter. It is refused if a weight's power is not whole.

    A word of cost c has a weight of the power c if P and Q vanish alike, and otherwise α·c.
    """
    patterns = [predictions.costs(model.G, variable) for model, _ in factors]
    if len(factors) == 2 and np.array_equal(patterns[0], patterns[1]):
        return order
    dropping = [(q, power) for q, power in factors if expansion.has_drops(Term(1, p, q), variable)]
    for model, power in dropping:
        costs = np.unique(predictions.costs(model.G[model.G != 0], variable)).tolist()
        words = LikelyWords.of(p, [model], variable, min(order, 1))
        for seen in np.unique(words.predictions(model).drops).tolist(), costs:
            if odd := [power * c for c in seen if (power * c).q != 1 or power * c < 0]:
                fault = "is not whole" if odd[0].q != 1 else "is negative"
                both = ". The other model's zeros may offset it, which is not followed"
                raise HypothesisError(
                    f"no series of this Rényi rate is given: zeros of {model.name or 'the model'} "
                    f"bring the power {variable}^({odd[0]}), which {fault}, into its factor of "
                    f"the weights{both if dropping[1:] else ''}"
                )
    if dropping and dropping[0][0] == p:
        return int((order / min(factors[0][1], ONE)).ceil())
    return order


def _weights(words: LikelyWords, factors: Factors, order: int) -> list[Array]:
    """The weight of each window, at [order][window]."""
    found = [(words.predictions(model), power) for model, power in factors]
    each_log = [
        np.array([_RING.log(_RING.of(x.leads)), *map(_RING.of, x.tails[1:])]) * t for x, t in found
    ]
    logs = np.sum(each_log, axis=0)
    shifts = each(int, sum(x.drops.astype(object) * power for x, power in found))
    series = np.array(exp_tail(_RING, list(logs)[: order + 1])) * np.exp(logs[0])
    weights = np.full_like(series, arb(0))
    for shift in set(shifts) & set(range(order + 1)):
        weights[shift:, shifts == shift] = series[: order + 1 - shift, shifts == shift]
    return list(weights)


def _matrix_at_zero(p: Process, factors: Factors, variable: str) -> Array:
    """The weights at ε = 0, between the shortest contexts that fix them."""
    words = LikelyWords.of(p, [model for model, _ in factors], variable, 0)
    matrix = np.full((words.windows.contexts,) * 2, arb(0))
    np.add.at(
        matrix, (words.windows.origins, words.windows.targets), _weights(words, factors, 0)[0]
    )
    return matrix


def _cyclic_classes(moves: Array) -> list[list[int]]:
    return [c for c in chains.classes(moves, range(len(moves))) if moves[np.ix_(c, c)].any()]


def _simple_root(matrix: Array, root_of: Callable[[Array], arb]) -> arb:
    """The Perron root, which one class must have alone. Zeros of Q can split the matrix."""
    roots = [root_of(matrix[np.ix_(c, c)]) for c in _cyclic_classes(matrix != 0)]
    roots.sort(key=arb.mid, reverse=True)
    if not roots or any(root.overlaps(roots[0]) for root in roots[1:]):
        raise HypothesisError(
            "no series of this Rényi rate is given: at the point, P and Q share no long word, or "
            "share two kinds that weigh the same"
        )
    return roots[0]


def _require_no_lingering(p: Process, variable: str) -> None:
    """Raise HypothesisError if, at 0, P can stay for ever among states that it never enters."""
    if _cyclic_classes(p.substituted({variable: ZERO}).moves)[1:]:
        raise HypothesisError(
            f"{p.name or 'the model'} can linger in states that it enters only rarely, which may "
            "decide a Rényi rate however rare they are"
        )


def series(
    p: Process,
    q: Process | None,
    alpha: fmpq,
    variable: str,
    order: int,
    root_of: Callable[[Array], arb],
) -> list[arb]:
    """Coefficients 0 to `order` at the working precision, for α > 0 other than 1.

    `root_of` encloses the Perron root of a matrix of balls. The cost is that of the words.
    """
    p = reduction.reduced(p)
    _require_no_lingering(p, variable)
    p = predictions.recurrent(p, variable)
    factors = [(p, alpha), *([(reduction.reduced(q), 1 - alpha)] if q else [])]
    reach = _reach(p, factors, variable, order)
    words = LikelyWords.of(p, [model for model, _ in factors], variable, reach)
    windows, matrix = words.windows, _matrix_at_zero(p, factors, variable)
    # A costly context becomes a free one, and then all but its end is shifted out.
    costly = p.states + windows.length if words.cost.any() else 0
    annihilator = [*[arb(0)] * (costly + windows.length - 1), *_RING.characteristic(matrix)]
    weights, root = _weights(words, factors, order), _simple_root(matrix, root_of)
    chain = PerturbedChain(_RING, windows.origins, windows.targets, weights, annihilator, root)
    roots, _ = chain.perron(order, largest=lambda vector: int(floats(vector).argmax()))
    logs = [root.log(), *(term[0] for term in log_tail(_RING, roots)[1:])]
    return [log / (alpha - 1 if q else 1 - alpha) for log in logs]
