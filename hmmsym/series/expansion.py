"""The expansion of a quantity's rate, or of its value at N symbols, in ε^k and ε^k·log ε."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.fractions import Fractions
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import reduction, supports
from hmmsym.model.parameters import parameters
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError, LimitError
from hmmsym.runtime.progress import track
from hmmsym.series import enumeration, hypotheses, leading, masses, pricing
from hmmsym.series.coefficients import Expansion, Tally
from hmmsym.series.exploration import InfiniteSumError
from hmmsym.series.leading import NEVER, Scorer, Source
from hmmsym.series.moments import Recursion
from hmmsym.series.skeleton import Belief, Placement, Roots, Skeleton


def _other_parameters(term: Term, variable: str) -> tuple[str, ...]:
    return tuple(name for name in parameters(term.source, term.scorer) if name != variable)


def _horizon(term: Term, order: int) -> float:
    """In an entropy, an entry past the order is that unlikely to be the true state, and is dropped.

    In a cross entropy P may find likely what Q does not, so every entry is kept.
    """
    return order if term.is_entropy else NEVER


def recurrent_skeleton(
    term: Term,
    variable: str,
    order: int,
    placement: Callable[[Source, Roots], Placement] | None = None,
) -> Skeleton:
    """The skeleton of a rate, under the hypotheses of `hypotheses`."""
    _, p, q = term
    source, scorer = (
        Source(p.G, variable, order),
        Scorer(leading.belief_matrices(q, variable), variable),
    )
    roots = hypotheses.recurrent_roots(p, q, source, scorer, variable)
    return Skeleton(
        source, scorer, roots, _horizon(term, order), placement and placement(source, roots)
    )


def log_likelihood(
    term: Term,
    skeleton: Skeleton,
    variable: str,
    tidy: Callable[[Fractions], Fractions] = Fractions.reduced,
) -> Tally:
    """E_P log Q per symbol, which is minus the cross-entropy rate."""
    recursion = Recursion(skeleton, _other_parameters(term, variable), tidy)
    law = [taylor.expand(value, variable, skeleton.source.order) for value in term.source.long_run]
    tally = recursion.stationary(masses.stationary(skeleton, law))
    tally.logarithmic = _may_vanish(term, variable, filled((term.scorer.states,), ONE))
    return tally


def _may_vanish(term: Term, variable: str, start: Array) -> bool:
    """Whether a word of P's, at any cost, has probability 0 under Q at ε = 0 from this start.

    If none has, no order holds a logarithm of ε.
    """
    at_zero = term.scorer.substituted({variable: ZERO}).with_start(start)
    return supports.impossible_word(term.source, at_zero) is not None


def _skeleton_or_refusal(term: Term, variable: str, order: int) -> Skeleton:
    """If the skeleton is infinite, the refusal names the first order at which it is."""
    try:
        return recurrent_skeleton(term, variable, order)
    except InfiniteSumError:
        first = next((k for k in range(order) if _is_infinite(term, variable, k)), order)
    raise InfiniteSumError(
        f"coefficient {first} is an infinite sum, as the belief takes infinitely many values", first
    )


def _is_infinite(term: Term, variable: str, order: int) -> bool:
    try:
        recurrent_skeleton(term, variable, order)
    except InfiniteSumError:
        return True
    return False


def _rate(quantity: Quantity, variable: str, order: int) -> Tally:
    tally = Tally(order)
    skeletons = [_skeleton_or_refusal(term, variable, order) for term in quantity]
    for term, skeleton in zip(quantity, skeletons):
        tally.add(log_likelihood(term, skeleton, variable), -term.sign)
    return tally


def of_rate(quantity: Quantity, variable: str, order: int) -> Expansion:
    """Raises NoForgettingError or InfiniteSumError where a hypothesis fails."""
    quantity.require_finite()
    reduced = reduction.simplified(quantity)
    if len(reduced.parameters) > 2:
        pricing.require_short(partial(_rate, reduced, variable), order)
    return _rate(reduced, variable, order).coefficients(
        hypotheses.positive_leads(quantity, variable)
    )


def of_closed_form(rate: LogLinear, quantity: Quantity, variable: str, order: int) -> Expansion:
    """The expansion of a rate that is known exactly."""
    tally = enumeration.expanded(rate.logs, variable, order)
    tally.logarithmic = any(taylor.lowest(argument, variable)[0] for argument, _ in rate.logs)
    found = tally.coefficients([])  # these leads are factors of probabilities, of any sign
    return replace(found, facts=hypotheses.positive_leads(quantity, variable), forgets=False)


def _skeleton_from_start(term: Term, variable: str, order: int) -> Skeleton:
    """Its node 0 is Q before the first symbol."""
    _, p, q = term
    source = Source(leading.with_closing(p.G), variable, order)
    steps = leading.with_ends(
        leading.belief_matrices(q, variable), leading.first_beliefs(q, variable)
    )
    start = Belief((*[NEVER] * q.states, 0, NEVER), (*[ZERO] * q.states, ONE, ZERO))
    costs = hypotheses.lowest_order(p.initial, variable).pattern
    roots = {(start, x): int(cost) for x, cost in enumerate(costs) if cost <= order}
    return Skeleton(source, Scorer(steps, variable), roots, _horizon(term, order))


def conditionals(term: Term, variable: str, order: int, passes: int) -> Iterator[tuple[Tally, int]]:
    """For N = 1, 2, …: E log Q(Y_N | Y_1..Y_{N−1}), and how many of its orders are now final.

    The scales no longer telescope away: the sum of the belief before the symbol and after it
    counts too, and the closing symbol of `leading.with_ends` measures it. Orders up to k are final
    once those of the moments have stopped changing.
    """
    skeleton = _skeleton_from_start(term, variable, order)
    recursion = Recursion(skeleton, _other_parameters(term, variable), passes=passes)
    symbols, closing = range(term.source.alphabet_size), [term.source.alphabet_size]
    start = [taylor.expand(weight, variable, order) for weight in term.source.initial]
    mass = [
        {(0, x): series[k] for x, series in enumerate(start) if series[k]} for k in range(order + 1)
    ]
    moments: list[dict[int, list[Fractions]]] = [{} for _ in mass]
    q_start = each(lambda weight: taylor.at_zero(weight, variable), term.scorer.initial)
    logarithmic = _may_vanish(term, variable, q_start)
    pending, final = None, 0
    while True:
        later = masses.advanced(skeleton, mass, symbols), recursion.advance(mass, moments)
        total = recursion.cost(mass, closing)
        if pending is not None:
            pending.add(total, +1)
            yield pending, final
        pending = recursion.cost(mass, symbols)
        pending.add(total, -1)
        pending.logarithmic = logarithmic
        same = (a == b and _same(c, d) for a, b, c, d in zip(mass, later[0], moments, later[1]))
        final = next((k for k, agrees in enumerate(same) if not agrees), order + 1)
        mass, moments = later


def _same(old: dict[int, list[Fractions]], new: dict[int, list[Fractions]]) -> bool:
    def entries(blocks: list[Fractions]) -> list[object]:
        """Reduced fractions are equal just when these are."""
        nonzero = [
            (at, top, bottom) for tops, bottom in blocks for at, top in enumerate(tops.flat) if top
        ]
        return [*nonzero]

    return all(entries(old.get(node, [])) == entries(blocks) for node, blocks in new.items())


def _conditional(term: Term, variable: str, order: int, n: int) -> Tally:
    passes = min(n, 3 * order + 6) if term.source.starts_stationary else n
    found = zip(track(range(1, n + 1), "symbols"), conditionals(term, variable, order, passes))
    return next(tally for length, (tally, final) in found if length == n or final > order)


def of_conditional(quantity: Quantity, variable: str, order: int, n: int) -> Expansion:
    """The value for symbol n given those before it. It is a finite sum, and needs no hypothesis.

    Where the skeleton is finite it costs n passes of the recursion, and otherwise A^n words.
    """
    facts = hypotheses.positive_leads(quantity, variable)
    try:
        quantity.require_finite()
        tally = Tally(order)
        for term in reduction.simplified(quantity):
            tally.add(_conditional(term, variable, order, n), -term.sign)
    except (HypothesisError, LimitError):
        (tally,) = enumeration.conditional_series(quantity, variable, order, n, first=n)
    return tally.coefficients(facts)
