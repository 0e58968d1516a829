"""The ways to certify one cross entropy, each of which can forecast what a budget will buy."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Protocol

from flint import arb, ctx

from hmmsym.algebra.balls import nats
from hmmsym.model.quantity import Term
from hmmsym.numeric import costs, enclosures
from hmmsym.numeric.outcome import UNKNOWN, Method, Outcome
from hmmsym.numeric.structure import Plan, RandomProduct, products


class Search(Protocol):
    """A certified ball that can be narrowed, as an `enclosures.Enclosure` can."""

    @property
    def ball(self) -> arb: ...
    def forecast(self, seconds: float) -> float: ...
    def refine(self, tolerance: arb, seconds: float) -> None: ...


def combined(plan: Plan, value: Callable[[RandomProduct], arb]) -> arb:
    """The ball for a whole plan, where `value` gives that of each random product in it."""
    total = arb(0)
    for weight, pieces in plan:
        balls = [
            value(piece) if isinstance(piece, RandomProduct) else piece.ball(ctx.prec)
            for piece in pieces
        ]
        if not all(ball.is_finite() for ball in balls):
            return UNKNOWN
        total += reduce(arb.min, balls) * arb(weight)  # type: ignore[arg-type]
    return total


class _OverPlan:
    """One kind of search on each piece of a plan that is not exact."""

    def __init__(self, plan: Plan, start: Callable[[RandomProduct], Search]) -> None:
        self._plan = plan
        self._searches = {id(piece): start(piece) for piece in products(plan)}

    @property
    def ball(self) -> arb:
        return combined(self._plan, lambda piece: self._searches[id(piece)].ball)

    def forecast(self, seconds: float) -> float:
        each = seconds / len(self._searches)
        return min(search.forecast(each) for search in self._searches.values())

    def refine(self, tolerance: arb, seconds: float) -> None:
        for search in self._searches.values():
            search.refine(tolerance, seconds / len(self._searches))


class _Suffixes:
    """The walk over suffixes in doubles. If it soon meets its rounding, one in Arb follows."""

    def __init__(self, piece: RandomProduct) -> None:
        self._piece = piece
        self._walks = [enclosures.by_suffixes(piece.source, piece.scorer, precise=False)]

    @property
    def ball(self) -> arb:
        return min((walk.ball for walk in self._walks), key=arb.rad)

    def _room_for_arb(self, seconds: float) -> float:
        """The logarithm of how many times over the budget buys, in Arb, what doubles have done."""
        doubles = self._walks[0].schedule
        if doubles.spent == math.inf:  # the entries are too small for doubles
            return math.log(seconds / costs.WORD_BATCH)
        if not doubles.at_floor:
            return 0
        # A last run that was cut short is not recorded, but shows in the time spent.
        work = max(doubles.runs[-1].log_seconds, math.log(doubles.spent * costs.CUT_RUN_SHARE))
        return math.log(seconds / costs.ARB_RATIO) - work

    def forecast(self, seconds: float) -> float:
        doubles, *precise = (walk.schedule for walk in self._walks)
        known = max(walk.forecast(seconds) for walk in self._walks)
        if precise and seconds * costs.LEAST_ARB_SPENT <= precise[0].spent:
            return known  # the walk in Arb has gone far enough to forecast for itself
        room = self._room_for_arb(seconds)
        if room <= 0:
            return known
        at_least = max(nats(self.ball.rad()), 0) + costs.ARB_NATS_PER_NAT * room
        return max(known, at_least, doubles.extrapolated(seconds / costs.ARB_RATIO))

    def refine(self, tolerance: arb, seconds: float) -> None:
        self._walks[0].refine(tolerance, seconds)
        if not self.ball.rad() <= tolerance and self._room_for_arb(seconds) > 0:
            if len(self._walks) == 1:
                source, scorer = self._piece.source, self._piece.scorer
                self._walks.append(enclosures.by_suffixes(source, scorer, precise=True))
            self._walks[1].refine(tolerance, seconds)


def _operator(piece: RandomProduct) -> Search:
    return enclosures.by_operator(piece.source, piece.scorer)


def _jensen(piece: RandomProduct) -> Search:
    return enclosures.by_jensen(piece.source, piece.scorer)


class Portfolio:
    """Searches for one number. Each gets a small trial run, and the most promising the budget.

    A search is started only when it is needed, since the first often ends the matter.
    """

    def __init__(self, starts: Sequence[tuple[Method, Callable[[], Search]]]) -> None:
        self._starts = list(starts)
        self._searches: list[tuple[Method, Search]] = []

    @property
    def outcome(self) -> Outcome:
        """The intersection of the balls so far, under the name of the sharpest method."""
        balls = ((method, search.ball) for method, search in self._searches)
        found = [(method, ball) for method, ball in balls if ball.is_finite()]
        if not found:
            return Outcome.certified(UNKNOWN)
        method, _ = min(found, key=lambda pair: pair[1].rad())
        return Outcome.certified(reduce(arb.intersection, [ball for _, ball in found]), method)

    def reached(self, tolerance: arb) -> bool:
        return bool(self.outcome.ball.rad() <= tolerance)

    def trial(self, tolerance: arb, seconds: float) -> None:
        """Give each search in turn a small share of these seconds, to learn how fast it gains.

        One that should end well within them runs to its end at once.
        """
        while self._starts and not self.reached(tolerance):
            method, start = self._starts.pop(0)
            search = start()
            self._searches.append((method, search))
            soon = search.forecast(seconds * costs.SOON) >= nats(tolerance)
            search.refine(tolerance, seconds * (2 * costs.SOON if soon else costs.TRIAL_SHARE))

    def _budget(self, method: Method, seconds: float) -> float:
        """The seconds that a search may take. Words gain too slowly to be given a long budget."""
        return seconds if method is Method.OPERATOR else min(seconds, costs.PATIENT_SECONDS)

    def forecast(self, seconds: float) -> float:
        """−log of the radius that the most promising search should reach in so many seconds."""
        forecasts = (
            search.forecast(self._budget(method, seconds)) for method, search in self._searches
        )
        return max([nats(self.outcome.ball.rad()), *forecasts])

    def finish(self, tolerance: arb, seconds: float) -> None:
        """Run the search that should be done soonest, or else get furthest.

        The next best runs too if the best falls well short of what that one forecasts.
        """
        enough = min(seconds, costs.QUICK_SECONDS)
        while enough < seconds and self.forecast(enough) < nats(tolerance):
            enough = min(2 * enough, seconds)

        def promise(entry: tuple[Method, Search]) -> float:
            method, search = entry
            return search.forecast(self._budget(method, enough))

        margin = costs.FIRST_GAIN
        for method, search in sorted(self._searches, key=promise, reverse=True):
            radius = self.outcome.ball.rad()
            if radius <= tolerance:
                return
            budget = self._budget(method, seconds)
            if not radius.is_finite() or search.forecast(budget) > nats(radius) + margin:
                search.refine(tolerance, budget)
                margin = costs.LATER_GAIN


def portfolio(term: Term, plan: Plan | None, operator: bool, words: bool) -> Portfolio:
    """The searches that apply to a term, of the kinds that are allowed."""
    _, p, q = term
    starts: list[tuple[Method, Callable[[], Search]]] = []
    if max(p.states, q.states) ** 2 * p.alphabet_size > costs.MOST_CERTIFIED_ENTRIES:
        return Portfolio(starts)
    if operator and plan:
        starts.append((Method.OPERATOR, lambda: _OverPlan(plan, _operator)))
    if words and (term.is_entropy or not plan):  # these bounds hold for the models as they are
        starts.append((Method.WORDS, lambda: _Suffixes(RandomProduct(p, q))))
    elif words and plan:
        starts.append((Method.WORDS, lambda: _OverPlan(plan, _Suffixes)))
        starts.append((Method.WORDS, lambda: _OverPlan(plan, _jensen)))
    return Portfolio(starts)
