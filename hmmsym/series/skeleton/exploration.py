"""Dijkstra's method on pairs (belief, state of P), where a move costs its power of ε.

A belief is anything that a symbol takes to one other: a pattern, or a node of the skeleton.
"""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Generic, TypeVar

from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track
from hmmsym.series.skeleton.leading import Source

Key = TypeVar("Key", bound=Hashable)
_FIRST_PROBE = 32  # beliefs, at which the search first looks for an endless sequence of them
_PROBES = 12  # of the latest pairs, from which it looks
_FEW_BELIEFS = 500  # up to which their growth is not extrapolated


class InfiniteSumError(HypothesisError):
    """The beliefs within the budget appear to be endless, from the order `first` on."""

    def __init__(self, message: str, first: int = 0) -> None:
        super().__init__(message)
        self.first = first


class EndlessNodesError(InfiniteSumError):
    """The refusal of a coefficient, which does not claim that its sum has no finite value."""

    def __init__(self, first: int) -> None:
        reason = "it is a sum over a belief that takes infinitely many values"
        super().__init__(f"no finite form was found for coefficient {first}: {reason}", first)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self.first,)


class Exploration(Generic[Key]):
    """Every pair whose cost is at most the `budget`, which by default is the source's order.

    Beliefs are numbered as they are met.
    `costs[b][x]` is the least cost of belief b with state x, and `targets[b][y]` is where y leads.
    `advance` gives the next belief. A word that `advance` never brings back to an earlier belief
    in `patience` repeats, at no cost, raises InfiniteSumError.
    """

    def __init__(
        self,
        source: Source,
        roots: Mapping[tuple[Key, int], int],
        advance: Callable[[Key, int], Key],
        patience: int | None,
        budget: int | None = None,
    ) -> None:
        self.beliefs: list[Key] = []
        self.costs: list[dict[int, int]] = []
        self.targets: list[dict[int, int]] = []
        self._source, self._advance, self._patience = source, advance, patience
        self._numbers: dict[Key, int] = {}
        self._next_probe = _FIRST_PROBE
        self._waiting: list[list[tuple[int, int]]] = [
            [] for _ in range(1 + (source.order if budget is None else budget))
        ]
        for (belief, x), cost in roots.items():
            self._offer(self._number(belief), x, cost)
        for cost, number, x in track(self._in_order(), "skeleton"):
            self._expand(number, x, cost)

    def _number(self, belief: Key) -> int:
        number = self._numbers.setdefault(belief, len(self.beliefs))
        if number == len(self.beliefs):
            self.beliefs.append(belief)
            self.costs.append({})
            self.targets.append({})
        return number

    def _offer(self, number: int, x: int, cost: int) -> None:
        """Queue a pair at this cost, if that is within the budget and the least so far."""
        if cost < self.costs[number].get(x, len(self._waiting)):
            self.costs[number][x] = cost
            self._waiting[cost].append((number, x))

    def _expand(self, number: int, x: int, cost: int) -> None:
        targets = self.targets[number]
        for symbol, after, price, _ in self._source.moves[x]:
            if cost + price < len(self._waiting):
                if symbol not in targets:
                    targets[symbol] = self._number(self._advance(self.beliefs[number], symbol))
                self._offer(targets[symbol], after, cost + price)

    def _in_order(self) -> Iterator[tuple[int, int, int]]:
        """Each pair once, cheapest first, as (cost, the belief's number, the state of P)."""
        before = 0
        for cost, pairs in enumerate(self._waiting):
            for done, (number, x) in enumerate(pairs):  # it grows as moves of cost 0 are found
                if self.costs[number][x] == cost:
                    yield cost, number, x
                if len(self.beliefs) >= self._next_probe:
                    self._next_probe = math.ceil(1.5 * len(self.beliefs))
                    self._probe(pairs[max(done - _PROBES, 0) : done + 1])
                    limits.SKELETON.check(len(self.beliefs))
            self._forecast(cost, before)
            before = len(self.beliefs)

    def _forecast(self, cost: int, before: int) -> None:
        """Refuse now if a power law through the last two counts of beliefs passes the limit.

        Most skeletons grow faster than that.
        """
        count, budget = len(self.beliefs), len(self._waiting) - 1
        if cost < budget and before > _FEW_BELIEFS:
            exponent = math.log(count / before) / math.log((cost + 2) / (cost + 1))
            limits.SKELETON.check(count * limits.power((budget + 1) / (cost + 2), exponent))

    def _probe(self, pairs: list[tuple[int, int]]) -> None:
        """Raise InfiniteSumError if repeating a free word from one of these never ends a cycle."""
        if self._patience is None:
            return
        rng = random.Random(len(self.beliefs))
        for number, x in pairs:
            lead_in, cycle = self._free_cycle(x, rng)
            belief, seen = self._after(self.beliefs[number], lead_in), set()
            while belief not in seen:
                seen.add(belief)
                belief = self._after(belief, cycle)
                if len(seen) > self._patience:
                    raise InfiniteSumError("the belief takes infinitely many values")

    def _after(self, belief: Key, word: list[int]) -> Key:
        for symbol in word:
            belief = self._advance(belief, symbol)
        return belief

    def _free_cycle(self, x: int, rng: random.Random) -> tuple[list[int], list[int]]:
        """A random word of cost 0 from x, and one that P can then repeat at no cost."""
        word: list[int] = []
        first_seen: dict[int, int] = {}
        shortest = rng.randint(1, self._source.states + 1)
        while len(word) - first_seen.setdefault(x, len(word)) < shortest:
            if not self._source.free_moves[x]:
                return [], []
            symbol, x, _, _ = rng.choice(self._source.free_moves[x])
            word.append(symbol)
        return word[: first_seen[x]], word[first_seen[x] :]
