"""Taylor coefficients of a rate at a point where no entry vanishes, as estimates.

Every entry of the transfer operator is carried as a power series in the parameter. Order k of the
Poisson equation then has the matrix of order 0, with a cost made of the lower orders, so one
factorisation serves them all. Where the operator does not apply or is coarse, the series is that of
the cost on a tree of contexts, from `context_series`.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from flint import arb, arb_series, ctx, fmpq

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, each, floats
from hmmsym.algebra.balls import Balls, Multiplier
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ZERO
from hmmsym.model import reduction
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import costs, enclosures, structure
from hmmsym.numeric.estimates import context_series, resolutions
from hmmsym.numeric.estimates.context_series import expanded, series_log, series_product
from hmmsym.numeric.estimates.resolutions import ContextRun
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.numeric.proofs import contexts
from hmmsym.numeric.proofs.operator import (
    GridNodes,
    GridSteps,
    Operator,
    OperatorFamily,
    Space,
    total,
)
from hmmsym.numeric.proposals import schedules
from hmmsym.numeric.proposals.collocation import Collocation
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.progress import track


class _OperatorSeries(NamedTuple):
    """The operator's data at the points of its grid, as coefficients with the order first."""

    tables: list[list[Multiplier]]  # at [y][order]: from h to its values at the belief after y
    moves: Array  # P's matrices, at [order, y, state, next state]
    increments: Array  # the expected cost of the next symbol, at [order, point, state]


def _in_arb(space: Space, source: Array, scorer: Array) -> _OperatorSeries:
    """The expansion by Arb's series. The models' exact coefficients are at [order, y, i, j]."""
    length = len(source)

    def joined(coefficients: Array) -> Array:
        def entry(at: tuple[int, ...]) -> arb_series:
            return arb_series(list(balls.precise(np.moveaxis(coefficients, 0, -1)[at])), length)

        shape = coefficients.shape[1:]
        return np.fromiter(map(entry, np.ndindex(shape)), object).reshape(shape)

    def layers(series: Array) -> Array:
        lists = each(lambda s: [*s.coeffs(), *[arb(0)] * length][:length], series)
        return np.moveaxis(np.array(lists.tolist(), dtype=object), -1, 0)

    nodes = GridNodes(space, space.grid, lambda values: joined(values[None]))
    steps, emits = GridSteps(nodes, matrices=[joined(scorer)]), joined(source.sum(axis=3))[:, None]
    tables = [[balls.multiplier(layer) for layer in layers(table)] for table in steps.tables()]
    mean_score = total(score * row for score, row in zip(steps.scores[0], emits))
    return _OperatorSeries(tables, balls.precise(source), layers(-mean_score))


def _in_doubles(space: Space, source: Array, scorer: Array) -> _OperatorSeries:
    """The same expansion in doubles, which is far quicker."""
    (box,), grid, moves = space.boxes, space.grid, floats(source)
    nodes = [
        floats(grid.cosines(i))[grid.places(i, slice(None), [1])] for i in range(box.dimension)
    ]
    beliefs = np.exp(np.insert(np.hstack(nodes) * box.radius + box.centre, 0, 0, axis=1))
    moved = beliefs / beliefs.sum(axis=1, keepdims=True) @ floats(scorer)  # [order, y, point, i]
    logs = series_log(moved)
    images = (logs[..., 1:] - logs[..., :1]) / box.radius
    images[0] -= box.centre / box.radius
    one = np.zeros(images.shape[:3])
    one[0] = 1
    factors = []  # for each coordinate, T_k of its image at [order, y, point, k]
    for x, degrees in zip(np.moveaxis(images, 3, 0), space.terms.T):
        values = [one, x]
        while len(values) <= degrees.max():
            values.append(2 * series_product(x, values[-1]) - values[-2])
        factors.append((np.stack(values, axis=3), degrees))
    tables = [
        [
            layer.__matmul__
            for layer in reduce(series_product, (T[:, y][..., k] for T, k in factors))
        ]
        for y in range(moves.shape[1])
    ]
    scores = series_log(moved.sum(axis=3)).swapaxes(1, 2)
    return _OperatorSeries(tables, moves, -series_product(scores, moves.sum(axis=3), np.matmul))


def _solve(operator: Operator, source: Array, scorer: Array) -> Array:
    """The rate's coefficients, to the order of the models', as balls that allow for rounding."""
    expand, bits = (_in_arb, ctx.prec - 40) if operator.precise else (_in_doubles, 44)
    solver, (tables, moves, increments) = (
        Collocation(operator),
        expand(operator.space, source, scorer),
    )
    used = [[r == 0 or matrix.any() for matrix in layer] for r, layer in enumerate(source)]
    solutions: list[Array] = []
    means: list[arb] = []
    moved: list[list[Array]] = [[] for _ in tables]  # at [y][order]: h at the belief after y
    for k, cost in enumerate(track(increments, "orders")):
        for y, table in enumerate(tables):
            # What the lower orders of h give at order k. Its own share is added once it is known.
            known = (table[k - j](h) for j, h in enumerate(solutions))
            moved[y].append(total([cost * 0, *known]))
            terms = (moved[y][k - r] @ moves[r, y].T for r in range(k + 1) if used[r][y])
            cost = cost + total(terms)
        h, mean = solver.poisson(cost if operator.precise else Balls.of(cost))
        for y, table in enumerate(tables):
            moved[y][k] = moved[y][k] + table[0](h)
        solutions.append(h)
        means.append(mean + arb(0, 1) * abs(cost).max() / arb(2) ** bits)
    return np.array(means)


def _needs_arb(family: OperatorFamily, order: int, tolerance: arb, seconds: float) -> bool:
    """Whether to work in Arb: where it is cheap, or can afford digits that doubles would lose."""
    if family.dimension <= 1:
        return True
    kept = costs.series_accuracy_of_doubles(order, family.boxes[0].radius.min())
    price = schedules.operator_seconds(family.at(max(kept, 0), precise=True))
    return kept < balls.nats(tolerance) and price * costs.series_operator(order, True) <= seconds


def _by_operator(
    term: Term, at_zero: Term, variable: str, order: int, tolerance: arb, seconds: float
) -> Array | None:
    """The coefficients by the transfer operator, or None if it does not apply within the budget.

    Where the belief hardly moves at the point, coefficient k comes from the terms of h up to
    degree k, so no lower degree is compared.
    """
    (_, p, q), (_, p0, q0) = term, at_zero
    symbols = enclosures.emitted(p)
    if not (family := enclosures.operator_family(p0.G[list(symbols)], [q0], [fmpq(0)], symbols)):
        return None
    steps = p.G[list(symbols)], family.boxes[0].basis.steps(q, symbols)
    source, scorer = (expanded(G, variable, order) for G in steps)
    with working_precision(balls.decimal_places(tolerance) + 3 * order, order + 1):
        precise = _needs_arb(family, order, tolerance, seconds) or not contexts.fits_doubles(
            [p0, q0]
        )
        if not precise:
            seconds = min(seconds, costs.DIGIT_SECONDS)
            tolerance = tolerance.max(arb(costs.OPERATOR_ROUNDING))
        solve = partial(_solve, source=source, scorer=scorer)
        seconds /= costs.series_operator(order, precise)
        return resolutions.by_operator(family, solve, tolerance, seconds, order, precise)


def _on_contexts(
    term: Term, at_zero: Term, variable: str, order: int, seconds: float
) -> Iterator[ContextRun]:
    """The runs on contexts. There are none if an entry vanishes, or Q has rival blocks."""
    (_, p, q), (_, p0, q0) = term, at_zero
    same_zeros = all((a.G.astype(bool) == b.G.astype(bool)).all() for a, b in ((p, p0), (q, q0)))
    applies = same_zeros and contexts.fits_doubles([p0, q0])
    if applies and structure.is_one_piece(q0, structure.plan(p0, q0)):
        yield from context_series.runs(p, q, variable, order, min(seconds, costs.PATIENT_SECONDS))


def _of_term(
    term: Term, variable: str, order: int, tolerance: arb, seconds: float
) -> list[Outcome]:
    """Coefficients 0 to `order` of one cross entropy, without its sign."""
    p0, q0 = (model.substituted({variable: ZERO}) for model in (term.source, term.scorer))
    try:
        _ = p0.with_start(None).closed_classes
    except InputError:
        raise HypothesisError(
            "P has several closed classes at this point, where the rate need not be analytic"
        ) from None
    needed = order if variable in (*term.source.parameters, *term.scorer.parameters) else 0
    problem = term, Term(term.sign, p0, q0), variable, needed
    found = resolutions.operator_then_contexts(
        _by_operator(*problem, tolerance, seconds), _on_contexts(*problem, seconds), tolerance
    )
    if found is None:
        raise HypothesisError(
            "at this point the belief forgets its start too slowly for decimals, or not at all"
        )
    return found + [Outcome.derived(arb(0), found[0])] * (order - needed)


def series(quantity: Quantity, variable: str, order: int, goal: Goal) -> list[Outcome]:
    """Coefficients 0 to `order` at variable = 0, each with its own error."""
    terms = quantity.mapped(reduction.reduced).terms
    with working_precision(goal.places):
        tolerance = goal.tolerance / len(terms)
        seconds = costs.SERIES_BUDGETS * goal.seconds / len(terms)
        columns = [_of_term(term, variable, order, tolerance, seconds) for term in terms]
        coefficients = []
        for parts in zip(*columns):
            signed = (term.sign * part.ball for term, part in zip(terms, parts))
            coefficients.append(Outcome.derived(sum(signed, arb(0)), *parts))
        return coefficients
