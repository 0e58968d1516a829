"""The powers of ε in Q's belief, and which of its entries need their leading coefficients.

The *pattern* of a belief w lists the lowest power v_j of ε in each entry, scaled so that the least
is 0. Entries are nonnegative, so nothing cancels, and a symbol takes a pattern to one pattern by a
min-plus product. The terms that attain that minimum are *tight*.

The *gap* of an entry is the lowest power of ε at which it can ever show in a leading entry. An
entry with a positive gap is a small correction, whatever its coefficient, and the skeleton leaves
that coefficient out. This is why a Markov source of order 2 needs 4 nodes and not 16. An entry
that feeds itself through tight terms is an exception, and has the gap 0.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from hmmsym.algebra import chains
from hmmsym.series.skeleton.exploration import Exploration
from hmmsym.series.skeleton.leading import NEVER, Scorer, ScorerEntry, Source

Pattern = tuple[float, ...]  # whole numbers, and NEVER


class PatternStep(NamedTuple):
    """What one symbol does to a pattern."""

    target: Pattern
    drop: int  # the lowest power of ε in Q's probability of the symbol, which is scaled out
    tight: list[list[ScorerEntry]]  # the tight terms of each entry of the target


def step(scorer: Scorer, pattern: Pattern, symbol: int, horizon: float) -> PatternStep | None:
    """The step for a symbol, or None if it is impossible. A power past `horizon` becomes NEVER."""
    columns = scorer.columns[symbol]
    lowest = [min([pattern[e.row] + e.power for e in column], default=NEVER) for column in columns]
    if (drop := min(lowest)) == NEVER:
        return None
    target = tuple(v - drop if v - drop <= horizon else NEVER for v in lowest)
    tight = [
        [entry for entry in column if pattern[entry.row] + entry.power == v] if kept < NEVER else []
        for column, v, kept in zip(columns, lowest, target)
    ]
    return PatternStep(target, int(drop), tight)


class Patterns:
    """The patterns within the budget, numbered, with their `steps`, `targets` and `gaps`.

    `steps` and `targets` are at [pattern][symbol], and `gaps` at [pattern][entry].
    """

    def __init__(
        self,
        source: Source,
        scorer: Scorer,
        roots: Mapping[tuple[Pattern, int], int],
        horizon: float,
    ) -> None:
        @cache
        def taken(pattern: Pattern, symbol: int) -> PatternStep:
            found = step(scorer, pattern, symbol, horizon)
            return found or PatternStep(pattern, 0, [])  # impossible only past the horizon

        patience = 2 * scorer.states**2 + 4 * source.order + 8
        found = Exploration(source, roots, lambda pattern, y: taken(pattern, y).target, patience)
        self.scorer, self.patterns, self.targets = scorer, found.beliefs, found.targets
        self.costs = found.costs  # the least, at [pattern][state of P]
        self.pairs = [(number, x) for number, costs in enumerate(self.costs) for x in costs]
        self.steps = [
            {symbol: taken(pattern, symbol) for symbol in targets}
            for pattern, targets in zip(self.patterns, self.targets)
        ]
        self.gaps = self._gaps()

    def _gaps(self) -> list[list[float]]:
        """The greatest gaps with gap_i ≤ excess + gap_j wherever entry i feeds entry j.

        The excess is how far that term is from being tight. A gap is at most the entry's power.
        An entry that feeds itself through tight terms gets the gap 0, since its coefficient could
        grow without bound, which the skeleton must be able to see.
        """
        size = self.scorer.states
        fed_by: list[list[tuple[int, float]]] = [[] for _ in range(size * len(self.patterns))]
        for number, (pattern, steps) in enumerate(zip(self.patterns, self.steps)):
            for symbol, (target, drop, _) in steps.items():
                first = self.targets[number][symbol] * size
                for j, column in enumerate(self.scorer.columns[symbol]):
                    for entry in column if target[j] < NEVER else ():
                        excess = pattern[entry.row] + entry.power - drop - target[j]
                        if excess < NEVER:
                            fed_by[first + j].append((number * size + entry.row, excess))
        gaps = [power for pattern in self.patterns for power in pattern]
        tight = [[i for i, excess in feeders if not excess] for feeders in fed_by]
        for part in chains.components(range(len(gaps)), tight.__getitem__):
            if len(part) > 1 or part[0] in tight[part[0]]:
                for i in part:
                    gaps[i] = 0
        pending = sorted(range(len(gaps)), key=gaps.__getitem__)
        for j in pending:
            for i, excess in fed_by[j]:
                if gaps[j] + excess < gaps[i]:
                    gaps[i] = gaps[j] + excess
                    pending.append(i)
        return [gaps[first : first + size] for first in range(0, len(gaps), size)]
