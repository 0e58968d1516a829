"""Taylor coefficients of a rate at a point where no entry vanishes, as estimates.

Every entry of the transfer operator is carried as a power series in the parameter. Order k of the
Poisson equation then has the matrix of order 0, with a cost made of the lower orders, so one
factorisation serves them all. Where the operator does not apply or is coarse, the series is that of
the cost on a tree of contexts, from `context_series`.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from flint import arb, arb_series, ctx, fmpq

from hmmsym.algebra import balls, taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.model import reduction
from hmmsym.model.quantity import Quantity, Term
from hmmsym.numeric import costs, enclosures, structure
from hmmsym.numeric.estimates import context_series, resolutions
from hmmsym.numeric.estimates.resolutions import ContextRun
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.numeric.proofs import contexts
from hmmsym.numeric.proofs.operator import GridNodes, GridSteps, Operator, total
from hmmsym.numeric.proposals.collocation import Collocation
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.progress import track

_ROUNDING_BITS = 40  # of the working precision, that a coefficient is taken to have lost


def _solve(operator: Operator, source: Array, scorer: Array, order: int) -> Array:
    """Coefficients 0 to `order` of the rate. Both models are series at [y, state, next state]."""

    def layers(series: Array) -> Array:
        """An array of series, as arrays of balls at [order, ...]."""
        lists = each(lambda s: [*s.coeffs(), *[arb(0)] * (order + 1)][: order + 1], series)
        return np.moveaxis(np.array(lists.tolist(), dtype=object), -1, 0)

    def constant(values: Array) -> Array:
        return each(lambda value: arb_series([arb(value)], order + 1), values)

    solver, space = Collocation(operator), operator.space
    samples = GridSteps(GridNodes(space, space.grid, constant), matrices=[scorer])
    tables = [[balls.multiplier(layer) for layer in layers(table)] for table in samples.tables()]
    moves = layers(source)  # [order, y, state, next state]
    emits = source.sum(axis=2)[:, None]  # [y, 1, state]
    mean_score = total(score * row for score, row in zip(samples.scores[0], emits))
    increments = layers(-mean_score)  # [order, point, state]
    used = [[r == 0 or (matrix != 0).any() for matrix in layer] for r, layer in enumerate(moves)]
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
        h, mean = solver.poisson(cost)
        for y, table in enumerate(tables):
            moved[y][k] = moved[y][k] + table[0](h)
        solutions.append(h)
        means.append(mean * arb(1, arb(2) ** (_ROUNDING_BITS - ctx.prec)))
    return np.array(means)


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

    def as_series(value: Scalar) -> arb_series:
        coefficients = balls.precise(np.array(taylor.expand(value, variable, order)))
        return arb_series(list(coefficients), order + 1)

    with working_precision(balls.decimal_places(tolerance) + 3 * order, order + 1):
        source, scorer = p.G[list(symbols)], family.boxes[0].basis.steps(q, symbols)
        source, scorer = each(as_series, source), each(as_series, scorer)
        solve = partial(_solve, source=source, scorer=scorer, order=order)
        each_order = seconds / costs.series_operator(order)
        return resolutions.by_operator(family, solve, tolerance, each_order, degree=order)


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
