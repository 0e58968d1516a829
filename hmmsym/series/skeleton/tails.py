"""Whether the infinite sums in a series converge, whatever weights they carry.

Say that Q's probability of the rest of a word is A + ε^e·B + …, where A sums the leading
coefficients c_i of some entries of the belief, and B those of others. Its logarithm
expands in powers of ε·(B/A)^(1/e). So with s orders left in the budget, a node's terms are about
(B/A)^(s/e) times its probability. The logarithm of the greatest such factor is the node's
*amplification*. A sum converges if, along P's free moves, probability falls faster than that grows.
"""

from collections import defaultdict

import numpy as np

from hmmsym.algebra.arrays import Array, floats
from hmmsym.series.skeleton.leading import NEVER, Source
from hmmsym.series.skeleton.patterns import Patterns

PatternPair = tuple[int, int]  # the number of a pattern, and a state of P
_TINY = 1e-290  # the least coefficient that is told from 0
_MARGIN = 1.05  # on the amplification, so that a sum which only just diverges is seen to
_POPULATION = 200
_FEWEST_STEPS, _MOST_STEPS, _LIFETIMES = 120, 2000, 60  # of the simulation, in P's longest stays
_LARGE, _HUGE = 3, 300  # mean amplifications: one that may be growing, and one that must have grown


def _futures(
    source: Source, patterns: Patterns
) -> dict[PatternPair, dict[tuple[bytes, int], Array]]:
    """For each pair, the powers e by which the entries fall short of the lead in its futures.

    Futures with the same leading entries and cost are kept as one, with their least powers.
    They are found backwards from the empty future, whose powers are the pattern's own.
    """
    powers = np.array(patterns.patterns)
    entering: dict[PatternPair, list[tuple[PatternPair, int, Array]]] = defaultdict(list)
    for number, x in patterns.pairs:
        for symbol, after, cost, _ in source.moves[x]:
            if patterns.costs[number][x] + cost < source.order:
                target, drop = patterns.targets[number][symbol], patterns.steps[number][symbol].drop
                kept = np.where(powers[target] < NEVER, -powers[target], NEVER)
                excess = powers[number][:, None] + patterns.scorer.powers[symbol] - drop + kept
                entering[target, after].append(((number, x), cost, excess))

    futures: dict[PatternPair, dict[tuple[bytes, int], Array]] = {
        pair: {} for pair in patterns.pairs
    }
    pending = [(pair, 0, powers[pair[0]]) for pair in patterns.pairs]
    for (number, x), cost, short in pending:
        short = np.where(short <= 2 * source.order + 2, short, NEVER)
        known = futures[number, x].get(key := ((short == 0).tobytes(), cost))
        if patterns.costs[number][x] + cost < source.order and (
            known is None or (short < known).any()
        ):
            futures[number, x][key] = short = short if known is None else np.minimum(short, known)
            pending += [
                (before, cost + price, (excess + short).min(axis=1))
                for before, price, excess in entering[number, x]
            ]
    return futures


class Amplification:
    """The amplification of beliefs, for many at once. Pairs are numbered as in `patterns.pairs`."""

    def __init__(self, source: Source, patterns: Patterns) -> None:
        futures = list(_futures(source, patterns).values())
        shape = len(futures), max(1, *map(len, futures)), patterns.scorer.states
        # At [pair, future, entry], and [pair, future]. The padding has no orders left.
        self._leading, self._exponents = np.ones(shape), np.zeros(shape)
        self._orders_left = np.zeros(shape[:2])
        for pair, found in enumerate(futures):
            for i, ((_, cost), short) in enumerate(found.items()):
                self._leading[pair, i] = short == 0
                self._exponents[pair, i] = 1 / np.where(short == 0, NEVER, short)
                self._orders_left[pair, i] = source.order - cost

    def __call__(self, pairs: Array, costs: Array, coefficients: Array) -> Array:
        """For beliefs with these coefficients at [belief, entry], reached at these costs."""
        positive = np.maximum(coefficients, _TINY)[:, None, :]
        leads = (self._leading[pairs] * positive).sum(axis=2, keepdims=True)
        radii = (self._exponents[pairs] * (np.log(positive) - np.log(leads))).max(axis=2)
        left = np.maximum(self._orders_left[pairs] - costs[:, None], 0)
        return np.asarray((np.maximum(radii, 0) * left).max(axis=1))


class _FreeMoves:
    """P's moves of cost 0 from each pair, in the order of the pairs, with what each does to Q."""

    def __init__(self, source: Source, patterns: Patterns) -> None:
        place, size = {pair: i for i, pair in enumerate(patterns.pairs)}, patterns.scorer.states
        moves = [(pair, move) for pair in patterns.pairs for move in source.free_moves[pair[1]]]
        self.origins = np.array([place[pair] for pair, _ in moves])
        self.targets = np.array(
            [place[patterns.targets[number][m.symbol], m.target] for (number, _), m in moves]
        )
        self.chances = floats(np.array([move.probability[0] for _, move in moves]))
        self.matrices = np.zeros((len(moves), size, size))  # of the tight terms
        for matrix, ((number, _), move) in zip(self.matrices, moves):
            for j, column in enumerate(patterns.steps[number][move.symbol].tight):
                for entry in column:
                    matrix[entry.row, j] = max(float(entry.lead), _TINY**0.5)  # type: ignore[arg-type]

    def of(self, pairs: Array) -> tuple[Array, Array]:
        """Every move from these pairs: the place of its pair among them, and its own number."""
        first, last = (np.searchsorted(self.origins, pairs, side) for side in ("left", "right"))
        parents = np.arange(len(pairs)).repeat(last - first)
        return parents, first[parents] + np.arange(len(parents)) - parents.searchsorted(parents)


def converges(source: Source, patterns: Patterns, amplification: Amplification) -> bool:
    """Whether Σ probability·exp(amplification) over the free words stays bounded as they lengthen.

    A seeded population of words follows the terms that dominate that sum. If it diverges, their
    amplification keeps growing. Growth rates do not depend on the first belief, so the population
    starts at every pair alike, and a cycle counts in full however rarely it is entered.
    """
    moves, rng = _FreeMoves(source, patterns), np.random.default_rng(0)
    costs = np.array([patterns.costs[number][x] for number, x in patterns.pairs])
    if not len(pairs := np.flatnonzero(costs < source.order)):
        return True
    size = max(_POPULATION, 4 * len(pairs))
    stay = moves.chances[moves.chances < 1].max(initial=0)
    steps = int(np.clip(_LIFETIMES / (1 - stay), _FEWEST_STEPS, _MOST_STEPS))
    costs, beliefs = costs[pairs], (np.array(patterns.patterns) < NEVER).astype(float)
    beliefs = beliefs[[patterns.pairs[i][0] for i in pairs]]
    before, means = np.zeros(len(pairs)), []
    for _ in range(steps):
        parents, taken = moves.of(pairs)
        beliefs = np.einsum("wi,wij->wj", beliefs[parents], moves.matrices[taken])
        beliefs = np.maximum(beliefs / (beliefs.max(axis=1, keepdims=True) + _TINY), _TINY)
        pairs, costs = moves.targets[taken], costs[parents]
        now = _MARGIN * amplification(pairs, costs, beliefs)
        gains = np.log(moves.chances[taken] + _TINY) + now - before[parents]
        shares = np.exp(gains - gains.max()).cumsum()
        # One draw for each word: with one for all, words that are alike would all move alike.
        kept = shares.searchsorted((np.arange(size) + rng.random(size)) * (shares[-1] / size))
        pairs, costs, beliefs, before = pairs[kept], costs[kept], beliefs[kept], now[kept]
        means.append(before.mean())
        if means[-1] > _HUGE:
            return False
    early, late = np.mean(means[steps // 4 : steps // 2]), np.mean(means[-steps // 4 :])
    return bool(late < max(_LARGE, 1.6 * early))
