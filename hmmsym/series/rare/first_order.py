"""A cross entropy to first order in ε, exactly, but for the constants of its visible events.

Each recurrent state x of P is *charged* r(x), the mean cost of a symbol from x in the background
that scores its class best. The rate is the stationary mean of the charges, plus ε times three sums:

- the cost beyond the charges, after each first-order term of P's moves that is not visible;
- the same after each visible event, which holds −log ε;
- minus the mean of Q's first-order weight over its leader's. Where Q predicts P exactly, that is
  the rate of Q's own visible events.

docs/methods/rare-events.md derives this, and says which steps are proved.
"""

import math
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple, cast

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.logs import SparseVector
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.quantity import Term
from hmmsym.series import hypotheses
from hmmsym.series.coefficients import Tally
from hmmsym.series.rare import switches
from hmmsym.series.rare.backgrounds import Background, Pair, PairChain, PairMove
from hmmsym.series.rare.excursions import Excursion
from hmmsym.series.rare.leaders import Leaders, NearZero, PastReachError
from hmmsym.series.rare.rivals import Alarms, Rivals
from hmmsym.series.rare.switches import Switch
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.series.skeleton.leading import Scorer

Constant = Switch | Excursion
NO_ALARMS = Alarms(math.inf, True)


class Lone(NamedTuple):
    """A series: the exact `tally`, plus ε times each of the `constants` with its weight."""

    tally: Tally
    constants: dict[Constant, Scalar]


class LoneEvents:
    """One cross entropy, without its sign. It raises PastReachError if even order 0 fails.

    Messages write the variable as `distance`.
    """

    def __init__(self, term: Term, variable: str, distance: str) -> None:
        self._distance, self._switch = distance, cache(self._new_switch)
        self._variable, self._p = variable, NearZero(term.source, variable)
        self._q = self._p if term.is_entropy else NearZero(term.scorer, variable)
        self._leaders = Leaders(self._q)
        self._chain = PairChain(self._p, self._leaders)
        # For each class of P with a probability of order 0 or 1, the backgrounds that tie as best.
        self._ties = [
            self._best(members) for members in self._p.classes if any(self._p.law[members[0]])
        ]
        self._best_of_all = [background for ties in self._ties for background in ties]
        self._likely = [ties for ties in self._ties if self._p.law[ties[0].states[0]][0]]
        self._alarms = {ties[0]: self._alarms_of(ties[0]) for ties in self._ties}

    def _best(self, members: list[int]) -> list[Background]:
        """The backgrounds of least cost over one class of P."""
        q, found = self._q, [b for b in self._chain.backgrounds if b.states == members]
        if not found or not self._recovers(members[0]):
            raise PastReachError(
                f"no likely word was found that makes {q.name} forget its past, and its rare "
                "transitions do not restore its belief, as when it is periodic or can be left "
                "with no state that fits"
            )
        if matching := [background for background in found if background.matches]:
            return matching
        if self._leaders.supports.sum(axis=1).max() > 1:
            raise PastReachError(
                f"{q.name} has rare transitions, and between them it is neither unifilar nor the "
                "same process as the source"
            )
        if any(set(m.model.parameters) - {self._variable} for m in (self._p, q)):
            raise InfiniteSumError(
                f"{q.name} has rare transitions and emits unlike the source, so that the values "
                "of the parameters decide which of its states leads"
            )
        least = found[0]
        for background in found:
            least = background if (background.cost - least.cost).ball(20) < 0 else least
        return [background for background in found if background.cost == least.cost]

    def _recovers(self, x: int) -> bool:
        """Whether Q's weight on the best leaders stays above a fixed power of ε, from P's state x.

        It does if Q is P at ε = 0 and can follow all P's moves. It also does if P can freely emit
        a word whose matrix in Q has a rectangle as its support, for ε > 0.
        """
        p, q = self._p, self._q
        possible = q.model.G.astype(bool)
        if p is q or (
            p.model.given_start is q.model.given_start is None
            and np.array_equal(p.still, q.still)
            and (p.model.G.astype(bool) <= possible).all()
        ):
            return True
        supports = Scorer(np.where(possible, ONE, ZERO), self._variable)
        return hypotheses.forgetting_word(p.source, supports, x) is not None

    def _alarms_of(self, background: Background) -> Alarms:
        """The false alarms that can come by the first order. None can where Q predicts exactly."""
        if background.matches:
            return NO_ALARMS
        if (alarms := Rivals(background).alarms()) is None:
            raise PastReachError(
                f"states that {self._q.name} enters rarely and leaves freely may fit the source "
                "better than those that it stays in"
            )
        return alarms

    @property
    def alarms(self) -> Alarms:
        """The greatest term that false alarms add, among the classes where Q predicts wrongly."""
        return min(self._alarms[ties[0]] for ties in self._likely)

    def next_power(self) -> float | None:
        """The power of ε that is expected after the first, or None if it is not known.

        Two events come together at the power 2. In an entropy, the false alarms of a burst or a
        slip that looks much like its background can come sooner.
        """
        p, q, likely = self._p, self._q, [ties[0] for ties in self._likely]
        if not all(background.matches for background in likely):
            return None
        if all(len(near.classes) == near.model.states for near in (p, q)):
            return 2
        if p is not q or q.model.parameters != (self._variable,):
            return None
        alarms = min(Rivals(background).alarms() or Alarms(0, False) for background in likely)
        return 2 if round(alarms.power, 6) >= 2 else alarms.power if alarms.sharp else None

    @cached_property
    def _charges(self) -> dict[int, list[tuple[Scalar, Scalar]]]:
        """For each recurrent state, the scores whose logarithms r(x) is minus the mean of."""
        charges = defaultdict(list)
        for background, *_ in self._ties:
            for origin, _, _, chance, score in background.moves:
                total = sum((w for (x, _), w in background.law.items() if x == origin[0]), ZERO)
                charges[origin[0]].append((score, background.law[origin] * chance / total))
        return dict(charges)

    def _charge(self, tally: Tally, x: int, weights: taylor.Coefficients) -> None:
        """Add r(x) times a series."""
        for score, share in self._charges.get(x, ()):
            tally.add_log(SparseVector((k, -w * share) for k, w in enumerate(weights)), 0, score)

    def series(self, order: int) -> Lone:
        """The series to order 0 or 1."""
        found = Lone(Tally(order), defaultdict(lambda: ZERO))
        for x, weights in enumerate(self._p.law):
            self._charge(found.tally, x, weights[: order + 1])
        if order:
            self._require_negligible_alarms()
            visible = self._chain.chances_to_miss(self._best_of_all)
            for ties in self._likely:
                self._add_events(found, ties, visible)
        return found

    def _require_negligible_alarms(self) -> None:
        if (alarms := self.alarms).are_negligible:
            return
        power = f"{self._distance}^{alarms.power:.3g}"
        size = f"the next term is about {power}" if alarms.sharp else "these can outweigh order 1"
        raise PastReachError(
            f"{self._q.name} emits unlike the source, so it often suspects a transition that has "
            f"not happened, and {size}",
            0,
        )

    def _add_events(self, found: Lone, ties: list[Background], visible: dict[Pair, Scalar]) -> None:
        """Add the three sums of the first order, for one class of P."""
        background, tally = ties[0], found.tally
        mass = sum((self._p.law[x][0] for x in background.states), ZERO)
        start: dict[Pair, Scalar] = defaultdict(lambda: ZERO)
        events = []
        for pair, share in background.law.items():
            for move in self._chain.terms(pair, 1):
                rate, seen = mass * share * move.chance, visible.get(move.target, ZERO)
                start[move.target] += rate
                _add_cost(tally, rate * (1 - seen), move.score)
                events += [move._replace(chance=mass * move.chance * seen)] if seen else []
        for pair, count in self._chain.visits(start, self._best_of_all).items():
            for move in self._chain.moves[pair]:
                if unseen := count * move.chance * (1 - visible.get(move.target, ZERO)):
                    _add_cost(tally, unseen, move.score)
                    self._charge(tally, pair[0], [ZERO, -unseen])
        losses = [self._loss(tie) for tie in ties]
        if len(ties) > 1 and (events or any(losses)):
            raise PastReachError(
                f"some states of {self._q.name} emit alike there, but have rare moves or rare "
                "symbols that show. Its belief among them can depend on many earlier ones",
                0,
            )
        tally.rational.add(SparseVector({1: mass * losses[0]}))
        if events and self._only_switches:
            for event in events:
                self._add_switch(found, event)
        elif events:
            self._add_excursion(found, background, events, visible)

    @cached_property
    def _own_visible(self) -> tuple[PairChain, dict[Pair, Scalar]]:
        """Q's state beside its own leader, and the chance that each such pair misses a match."""
        chain = self._chain if self._p is self._q else PairChain(self._q, self._leaders)
        return chain, chain.chances_to_miss([b for b in chain.backgrounds if b.matches])

    def _loss(self, background: Background) -> Scalar:
        """Minus the mean per symbol of Q's first-order weight over its leader's."""
        if not background.matches:
            return -Rivals(background).mean_gain()
        chain, visible = self._own_visible
        rates = (
            share * weight * move.chance * visible.get(move.target, ZERO)
            for (_, s), share in background.law.items()
            for t, weight in enumerate(self._leaders.beliefs[s])
            if weight
            for move in chain.terms((t, s), 1)
        )
        return cast(Scalar, sum(rates, ZERO))

    @cached_property
    def _only_switches(self) -> bool:
        """Whether the states of both models emit, and never move at ε = 0."""
        return all(
            isinstance(near.model.matrices, StateEmitting)
            and len(near.classes) == near.model.states
            for near in (self._p, self._q)
        )

    def _add_switch(self, found: Lone, event: PairMove) -> None:
        """Add an event that Q explains by one move between two states, at any power of ε."""
        (x, s), y, (after, _), rate, _ = event
        q, best = self._q, {b.states[0]: b.members[0][1] for b in self._best_of_all}
        i, j = self._leaders.supports[[s, best[after]]].argmax(axis=1)
        entry = q.model.G[y, i, j]
        power, lead = taylor.lowest(entry, self._variable) if entry else (math.inf, ZERO)
        if not power < np.delete(q.costs[i] + q.costs[:, j], [i, j]).min(initial=math.inf):
            raise self._unexplained()
        found.tally.add_log(SparseVector({1: -rate}), int(power), lead)
        if i != j and (constant := self._switch(x, after, i, j)):
            found.constants[constant] += rate

    def _new_switch(self, x: int, after: int, i: int, j: int) -> Switch | None:
        """The constant where P moves from x and Q from i to j; or None, if the time is plain."""
        p, q = self._p.still, self._q.still
        before = switches.ratios(p[:, x, x], q[:, i, i], q[:, j, j])
        later = switches.ratios(p[:, after, after], q[:, j, j], q[:, i, i])
        return Switch(frozenset([before, later])) if before or later else None

    def _add_excursion(
        self,
        found: Lone,
        background: Background,
        events: list[PairMove],
        visible: dict[Pair, Scalar],
    ) -> None:
        rate = sum((background.law[event.origin] * event.chance for event in events), ZERO)
        shares = [event._replace(chance=event.chance / rate) for event in events]
        constant = Excursion(background, shares, visible, self._charges, self._best_of_all)
        if self._p is not self._q and not constant.is_explained():
            raise self._unexplained()
        found.tally.add_log(SparseVector({1: -rate}), 1, constant.scale)
        found.constants[constant] += rate

    def _unexplained(self) -> PastReachError:
        return PastReachError(
            f"{self._q.name} can follow a rare move of the source only by a move that is rarer "
            "still, or by several",
            0,
        )


def _add_cost(tally: Tally, rate: Scalar, score: Scalar) -> None:
    """Add −ε·rate·log(score)."""
    if rate:
        tally.add_log(SparseVector({1: -rate}), 0, score)
