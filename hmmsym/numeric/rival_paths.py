"""Certified brackets for the cost of symbol N under a unifilar scorer, however many its beliefs.

Q's likelihood is a sum over its first state, with one path from each. One path is the *reference*,
whose cost is that of a finite chain. Let R be the weight of the paths that have not merged with it,
over its own, and let it give the next symbol the chance k. Q's own chance of that symbol is then at
least k/(1 + R), and at most k + min(1, R)·(the greatest chance that any state gives it). For
0 < a ≤ 1, both a·log(1 + R) and min(1, R) are at most Σ r^a, over the paths' own ratios r. The mean
of that sum obeys a linear recursion. A reader of a certified number must trust this file.
"""

from typing import NamedTuple

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.runtime.progress import track

_EXPONENTS = 1 / 2, 1 / 4, 1 / 16  # the values of a that are tried
_MOST_PRODUCTS, _MOST_BALL_PRODUCTS = 1e9, 1e6  # in one recursion: in doubles, and in balls
_LEAST = 1e-100  # of a chance. A smaller mean is raised to it, so that nothing underflows.
_SLACK = 2  # on a bound in doubles, whose sums and products of positive terms err by far less


class _Reference(NamedTuple):
    """The moves of the chain on P's state and the reference's, with each node's two states."""

    states: Array  # at [node, model]
    origins: Array
    symbols: Array
    targets: Array
    chances: Array


def _in_edges(model: Process) -> Process:
    """The same process with its matrices whole, and unifilar if it can be so with its own start."""
    by_last_state = model.matrices.by_last_state() if model.given_start is None else None
    return Process(by_last_state or EdgeEmitting(model.G), model.given_start)


def _reference(p: Process, q: Process) -> _Reference | None:
    """P's own path if Q has all its moves; or else, if Q never lacks a symbol, one fixed path."""
    possible = q.G.astype(bool)
    y, x, after = np.nonzero(p.G.astype(bool))
    chances, states = p.G[y, x, after], np.arange(q.states)
    if (
        p.states == q.states
        and possible[y, x, after].all()
        and {*p.start_support} <= {*q.start_support}
    ):
        return _Reference(np.column_stack([states, states]), x, y, after, chances)
    if not q.can_emit.all():
        return None
    origins = x[:, None] * q.states + states
    targets = after[:, None] * q.states + possible.argmax(axis=2)[y]
    pairs = np.column_stack(np.divmod(np.arange(p.states * q.states), q.states))
    return _Reference(
        pairs, origins.ravel(), y.repeat(q.states), targets.ravel(), chances.repeat(q.states)
    )


def _means(chain: _Reference, law: Array, costs: Array, n: int) -> Array:
    """Balls for the mean of each column of the moves' nonnegative costs, at [N − 1, column].

    In doubles nothing is subtracted, so each operation adds a relative error of at most 2^−52.
    """
    in_balls = n * costs.size <= _MOST_BALL_PRODUCTS
    chances, found = balls.precise(chain.chances), []
    if not in_balls:
        chances, law, costs = floats(chances), floats(law), floats(costs)
    for _ in range(n):
        flows, law = law[chain.origins] * chances, law * 0
        np.add.at(law, chain.targets, flows)
        found.append(flows @ costs)
    if in_balls:
        return np.array(found)
    operations = np.arange(1, n + 1) * (np.bincount(chain.targets).max() + 4) + len(chances) + 8
    return np.array(
        [
            [value * arb(1, count * 2.0**-52) + arb(0, 1e-15) for value in values]
            for values, count in zip(found, operations.tolist())
        ]
    )


def _rival_sums(chain: _Reference, law: Array, q: Process, start: Array, a: float, n: int) -> Array:
    """Upper bounds on the mean of Σ r^a before each symbol, where Q has this start."""
    following, scores = q.G.astype(bool).argmax(axis=2), floats(q.emits.T)  # at [symbol, state]
    own = chain.states[:, 1]
    ratios = scores[chain.symbols] / scores[chain.symbols, own[chain.origins], None]
    apart = following[chain.symbols] != own[chain.targets, None]  # at [move, rival's state]
    weights = floats(chain.chances)[:, None] * ratios**a * apart
    places = (chain.targets[:, None] * q.states + following[chain.symbols]).ravel()
    sums = law[:, None] * (start / np.maximum(start[own, None], _LEAST)) ** a
    sums[np.arange(len(own)), own], found = 0, []
    for _ in track(range(n), "symbols"):
        found.append(sums.sum())
        moved = (np.maximum(sums, _LEAST)[chain.origins] * weights).ravel()
        sums = np.asarray(np.bincount(places, moved, sums.size), float).reshape(sums.shape)
    return np.where(np.isnan(found), np.inf, _SLACK * np.array(found))


def brackets(p: Process, q: Process, n: int) -> Array | None:
    """Balls that hold C_1 to C_n; or None, unless Q is unifilar and has a path that never dies."""
    is_entropy, p, q = p == q, _in_edges(p), _in_edges(q)
    if not q.is_unifilar or (chain := _reference(p, q)) is None:
        return None
    first, start = (model.initial_in(balls.precise) for model in (p, q))
    entries = chain.chances, q.G[q.G.astype(bool)], first[p.start_support], start[q.start_support]
    if min(floats(values).min() for values in entries) < _LEAST:
        return None
    x, own = chain.states.T
    law = first[x] if len(x) == p.states else first[x] * (own == q.start_support[0]).astype(int)
    scores, by_symbol = q.emits[own[chain.origins], chain.symbols], q.emits.T
    best = by_symbol.max(axis=1)[chain.symbols]
    worst = np.array([min(filter(None, row), default=1) for row in by_symbol])[chain.symbols]
    costs = -np.log(balls.precise(np.column_stack([scores, best, worst])))
    reference, least, most = _means(chain, law, costs, n).T

    above, below = np.full((2, n), np.inf)
    if n * len(scores) * q.states * len(_EXPONENTS) <= _MOST_PRODUCTS:
        gain = np.bincount(chain.origins, floats(chain.chances * best / scores)).max()
        with np.errstate(over="ignore", invalid="ignore"):
            for a in _EXPONENTS[: 1 if is_entropy else None]:
                sums = _rival_sums(chain, floats(law), q, floats(start), a, n)
                above, below = np.minimum(above, sums / a), np.minimum(below, sums * gain)
    if is_entropy:  # the reference is the true state, and to be told it can only help
        below, most = np.zeros(n), [arb(p.alphabet_size).log()] * n
    elif not q.can_emit.all():  # a rival that cannot emit a symbol lowers its chance without bound
        most = [arb.pos_inf()] * n
    ends = zip(reference, below.tolist(), above.tolist(), least, most)
    return np.array(
        [(c - down).max(low).union((c + up).min(high)) for c, down, up, low, high in ends]
    )
