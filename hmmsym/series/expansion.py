"""The expansion of a quantity's rate, or of its value at N symbols, in ε^k and ε^k·log ε."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flint import fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.fractions import Fractions
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model import reduction, supports
from hmmsym.model.parameters import parameters
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError, LimitError
from hmmsym.runtime.progress import track
from hmmsym.series import enumeration, finite_memory, hypotheses
from hmmsym.series.coefficients import Expansion, Tally
from hmmsym.series.skeleton import leading, masses, pricing
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.series.skeleton.leading import NEVER, Scorer, Source
from hmmsym.series.skeleton.masses import Masses
from hmmsym.series.skeleton.moments import Moments, Recursion
from hmmsym.series.skeleton.nodes import Belief, LeadingFilter, Skeleton


def _other_parameters(term: Term, variable: str) -> tuple[str, ...]:
    return tuple(name for name in parameters(term.source, term.scorer) if name != variable)


def _horizon(term: Term, order: int) -> float:
    """The power of ε past which an entry of the belief is dropped.

    In an entropy that is the order, as the true state is then too unlikely to be that one. In a
    cross entropy P may find likely what Q does not, so every entry is kept.
    """
    return order if term.is_entropy else NEVER


def recurrent_filter(term: Term, variable: str, order: int) -> LeadingFilter:
    """Q's filter to lowest order, from the beliefs that recur. Q must forget its past."""
    _, p, q = term
    source = Source(p.G, variable, order)
    scorer = Scorer(leading.belief_matrices(q, variable), variable)
    roots = hypotheses.recurrent_roots(p, q, source, scorer, variable)
    return LeadingFilter(source, scorer, roots, _horizon(term, order))


def recurrent_skeleton(term: Term, variable: str, order: int) -> Skeleton:
    """The skeleton of a rate, under all three `hypotheses`."""
    return Skeleton(recurrent_filter(term, variable, order))


def _masses(term: Term, skeleton: Skeleton, variable: str, bits: int | None = None) -> Masses:
    law = [taylor.expand(value, variable, skeleton.source.order) for value in term.source.long_run]
    return masses.stationary(skeleton, law, bits)


def log_likelihood(term: Term, skeleton: Skeleton, variable: str, bits: int | None = None) -> Tally:
    """E_P log Q per symbol, which is minus the cross-entropy rate: exactly, or to so many bits."""
    recursion = Recursion(skeleton, _other_parameters(term, variable), bits)
    tally = recursion.stationary(_masses(term, skeleton, variable, bits))
    tally.logarithmic = has_drops(term, variable)
    return tally


def has_drops(term: Term, variable: str) -> bool:
    """Whether a word of P's, at any cost, is impossible for Q at ε = 0 from every state."""
    return _may_vanish(term, variable, filled((term.scorer.states,), ONE))


def _may_vanish(term: Term, variable: str, start: Array) -> bool:
    """Whether a word of P's, at any cost, is impossible for Q at ε = 0 from the start's states.

    If none has, no order holds a logarithm of ε.
    """
    at_zero = term.scorer.substituted({variable: ZERO}).with_start(start)
    return supports.impossible_word(term.source, at_zero) is not None


def _skeleton_or_refusal(term: Term, variable: str, order: int) -> Skeleton:
    """The skeleton; or if it is infinite, a refusal that names the first order at which it is."""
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


def _by_few_words(term: Term, variable: str, order: int) -> Tally | None:
    """C(P, Q) as a settled D_N, if its words cost less than moments do. It has no term's sign."""
    _, p, q = term
    length = partial(finite_memory.settled_length, term, variable, order)
    if (n := pricing.cheaper_length(q, order, length)) is None:
        return None
    steady = Quantity.cross_entropy(*(model.with_start(model.long_run) for model in (p, q)))
    (tally,) = enumeration.conditional_series(steady, variable, order, n, first=n)
    return tally


def _rate(quantity: Quantity, variable: str, order: int) -> Tally:
    """The sum of the terms, each by few words or else by its skeleton.

    All the skeletons are found before any is solved, so that a refusal comes early.
    """
    total, skeletons = Tally(order), []
    for term in quantity:
        if (tally := _by_few_words(term, variable, order)) is not None:
            total.add(tally, term.sign)
        else:
            skeletons.append((term, _skeleton_or_refusal(term, variable, order)))
    for term, skeleton in skeletons:
        total.add(log_likelihood(term, skeleton, variable), -term.sign)
    return total


def _weight_of_logarithm(quantity: Quantity, variable: str, order: int) -> Scalar:
    """b_order, which needs only the masses of the patterns, and none of their coefficients."""
    weight: Scalar = ZERO
    for term in quantity:
        steps = recurrent_filter(term, variable, order)
        skeleton = Skeleton(steps, steps.advance_pattern, is_cut=True)
        fluxes = masses.fluxes(skeleton, _masses(term, skeleton, variable))
        for (node, symbol), flux in fluxes.items():
            weight += flux.get(order, ZERO) * (term.sign * skeleton.edges[node][symbol].drop)
    return weight


def _next_order_has_logarithm(quantity: Quantity, variable: str, order: int) -> bool:
    """Whether b_(order + 1) may not be 0. One value of any other parameters often shows that."""
    others = (name for name in quantity.parameters if name != variable)
    if sample := {name: fmpq(101 + 37 * k * k, 7919) for k, name in enumerate(others)}:
        with suppress(HypothesisError, LimitError, ZeroDivisionError):
            if _weight_of_logarithm(quantity.substituted({**sample}), variable, order + 1):
                return True
    try:
        return bool(_weight_of_logarithm(quantity, variable, order + 1)) or any(
            _is_infinite(term, variable, order + 1) for term in quantity
        )
    except (HypothesisError, LimitError):
        return True


def of_rate(quantity: Quantity, variable: str, order: int) -> Expansion:
    """The exact series of a rate.

    It raises NoForgettingError or InfiniteSumError where one of the `hypotheses` fails.
    """
    quantity.require_finite()
    reduced = reduction.simplified(quantity)
    if len(reduced.parameters) > 2:
        pricing.require_short(partial(_rate, reduced, variable), order)
    tally = _rate(reduced, variable, order)
    # Where the logarithms seem to have ended, as with erasures, the next order shows if they have.
    if tally.logarithmic and (order <= 1 or not tally.singular.get(order)):
        tally.logarithmic = _next_order_has_logarithm(reduced, variable, order)
    return tally.coefficients(hypotheses.positive_leads(quantity, variable))


def of_closed_form(rate: LogLinear, quantity: Quantity, variable: str, order: int) -> Expansion:
    """The expansion of a rate that is known exactly."""
    tally = enumeration.expanded(rate.logs, variable, order)
    powers = (weight * taylor.lowest(argument, variable)[0] for argument, weight in rate.logs)
    tally.logarithmic = bool(taylor.expand(sum(powers, ZERO), variable, order + 1)[-1])
    found = tally.coefficients([])  # these leads are factors of probabilities, of any sign
    return replace(found, facts=hypotheses.positive_leads(quantity, variable), forgets=False)


def _skeleton_from_start(term: Term, variable: str, order: int) -> Skeleton:
    """The skeleton for words of finite length. Its node 0 is Q before the first symbol."""
    _, p, q = term
    source = Source(leading.with_closing(p.G), variable, order)
    steps = leading.with_ends(
        leading.belief_matrices(q, variable), leading.first_beliefs(q, variable)
    )
    start = Belief((*[NEVER] * q.states, 0, NEVER), (*[ZERO] * q.states, ONE, ZERO))
    costs = hypotheses.lowest_order(p.initial, variable).pattern
    roots = {(start, x): int(cost) for x, cost in enumerate(costs) if cost <= order}
    return Skeleton(LeadingFilter(source, Scorer(steps, variable), roots, _horizon(term, order)))


class Conditionals:
    """E log Q(Y_N | Y_1..Y_{N−1}) for N = 1, 2, … in turn, by passes of the moment recursion.

    The scales no longer telescope away: the sum of the belief before the symbol and after it
    counts too, and the closing symbol of `leading.with_ends` measures it. An order is *final* once
    the masses and moments up to it have stopped changing.
    """

    def __init__(self, term: Term, variable: str, order: int, passes: int) -> None:
        self._skeleton = _skeleton_from_start(term, variable, order)
        self._recursion = Recursion(
            self._skeleton, _other_parameters(term, variable), passes=passes
        )
        self._symbols = range(term.source.alphabet_size)
        start = [taylor.expand(weight, variable, order) for weight in term.source.initial]
        self._masses: Masses = [
            {(0, x): series[k] for x, series in enumerate(start) if series[k]}
            for k in range(order + 1)
        ]
        self._moments: Moments = [{} for _ in self._masses]
        q_start = each(lambda weight: taylor.at_zero(weight, variable), term.scorer.initial)
        self._logarithmic = _may_vanish(term, variable, q_start)
        self.final = 0  # how many orders of the next value, and of all later ones, are the same

    def skip(self) -> Masses:
        """Pass over one symbol, and return the masses before it."""
        before = self._masses, self._moments
        self._moments = self._recursion.advance(*before, unchanged=self.final)
        self._masses = masses.after_symbol(self._skeleton, before[0], self._symbols)
        orders = list(zip(*before, self._masses, self._moments))
        while self.final < len(orders) and _same(*orders[self.final]):
            self.final += 1
        return before[0]

    def values(self) -> Iterator[tuple[Tally, int]]:
        """The values from the next symbol on, each with how many of its orders are final."""
        closing, score = [len(self._symbols)], self._recursion.log_likelihood
        total = score(before := self.skip(), closing)
        while True:
            value, final = score(before, self._symbols), self.final
            value.add(total, -1)
            total = score(before := self.skip(), closing)
            value.add(total, +1)
            value.logarithmic = self._logarithmic
            yield value, final


def _same(
    old_masses: object, old: dict[int, Fractions], new_masses: object, new: dict[int, Fractions]
) -> bool:
    """Whether one order of the masses and of the moments is as it was."""

    def entries(moments: dict[int, Fractions]) -> dict[tuple[int, int], object]:
        reduced = ((node, block.reduced()) for node, block in moments.items())
        return {
            (node, at): (top, bottom)
            for node, (tops, bottom) in reduced
            for at, top in enumerate(tops.flat)
            if top
        }

    return old_masses == new_masses and entries(old) == entries(new)


def _conditional(term: Term, variable: str, order: int, n: int) -> Tally:
    passes = min(n, 3 * order + 6) if term.source.starts_stationary else n  # a guess, for pricing
    walk = Conditionals(term, variable, order, passes)
    for _ in track(range(n - 1), "symbols"):
        if walk.final <= order:
            walk.skip()
    return next(walk.values())[0]


def of_conditional(quantity: Quantity, variable: str, order: int, n: int) -> Expansion:
    """The series of the value for symbol n given those before it, which needs no hypothesis.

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
