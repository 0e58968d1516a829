"""Derive coefficient k of the rate, for any alphabet, by a cluster expansion.

In both regimes a word's probability is its probability at parameter 0 times

    Z = Σ over sets of places  ε^(number of places) · Π over the set's runs  a(run).

A *place* is a site that takes t in place of I (high SNR), or a bond that takes t in place of 1·q
(almost memoryless). A *run* is a maximal block of adjacent places, and its weight a depends only on
the symbols that it touches. Expanding log Z_μ leaves connected clusters of runs, so that the rate

    C = −E_λ [log Q_0 + log Z_μ] per site = −E [Z_λ · (log Q_0 + log Z_μ)] per site

is a finite sum at each order, under the law E of λ at parameter 0. Two rules then reduce it.

- E is stationary, so each term is shifted to start at site 1.
- Rows of t sum to 0. So a term has mean 0 if it has a run of λ with a site that no other factor
  touches: any inner site at high SNR, and the last site almost memoryless.

The number of terms grows about 3.5-fold with each order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import combinations, groupby
from typing import NamedTuple

from flint import fmpq


class Regime(StrEnum):
    HIGH_SNR = "high-snr"
    ALMOST_MEMORYLESS = "almost-memoryless"


class Role(StrEnum):
    """What a factor is. The values are the names that formulas print."""

    DIFFERENCE = "Delta"  # λ's weight of a run less μ's. Only printed formulas have it
    SOURCE = "lambda"  # λ's weight of a run
    SCORER = "mu"
    LOG = "log"  # of the law at parameter 0: log(λ/μ) in a divergence, and log λ in an entropy


class SiteFactor(NamedTuple):
    """A function of the symbols at the sites from `first` to `last`."""

    first: int
    last: int
    role: Role

    @property
    def sites(self) -> range:
        return range(self.first, self.last + 1)


RunOfPlaces = tuple[int, int]  # first and last place
Monomial = tuple[SiteFactor, ...]  # sorted
WeightedTerms = dict[Monomial, fmpq]


def _configurations(places: range, size: int) -> Iterator[tuple[RunOfPlaces, ...]]:
    """The terms of order `size` in Z."""
    for chosen in combinations(places, size):
        adjacent = groupby(enumerate(chosen), lambda pair: pair[1] - pair[0])
        blocks = ([place for _, place in block] for _, block in adjacent)
        yield tuple((block[0], block[-1]) for block in blocks)


def _clusters(order: int) -> list[dict[tuple[RunOfPlaces, ...], fmpq]]:
    """The terms of log Z that start at place 0, for each order, from Z·(log Z)' = Z'."""
    places = range(order)  # a connected cluster of k places spans no more
    logarithm: list[dict[tuple[RunOfPlaces, ...], fmpq]] = [{}]
    for k in range(1, order + 1):
        terms = defaultdict(fmpq, dict.fromkeys(_configurations(places, k), fmpq(1)))
        for j in range(1, k):
            for more in _configurations(places, k - j):
                for runs, weight in logarithm[j].items():
                    terms[tuple(sorted(runs + more))] -= weight * j / k
        logarithm.append({runs: weight for runs, weight in terms.items() if weight})
    return [
        {runs: weight for runs, weight in terms.items() if runs[0][0] == 0} for terms in logarithm
    ]


def _factors(regime: Regime, role: Role, runs: Iterable[RunOfPlaces]) -> Monomial:
    """A run of sites touches one more on each side. Bond n joins sites n and n + 1."""
    before = 1 if regime is Regime.HIGH_SNR else 0
    return tuple(SiteFactor(first - before, last + 1, role) for first, last in runs)


def exposed(regime: Regime, monomial: Monomial) -> list[SiteFactor]:
    """The factors that would give the term mean 0 if they were runs of λ."""
    touches = Counter(site for factor in monomial for site in factor.sites)
    own = slice(1, -1) if regime is Regime.HIGH_SNR else slice(-1, None)
    return [f for f in monomial if any(touches[site] == 1 for site in f.sites[own])]


def _expected(regime: Regime, scored: Monomial, order: int) -> Iterator[Monomial]:
    """The terms of E[Z_λ · scored] with this many places in Z_λ, reduced."""
    first, last = min(f.first for f in scored), max(f.last for f in scored)
    places = range(first, last + 1) if regime is Regime.HIGH_SNR else range(first - order, last)
    for runs in _configurations(places, order):
        term = tuple(sorted(scored + _factors(regime, Role.SOURCE, runs)))
        if all(factor.role is not Role.SOURCE for factor in exposed(regime, term)):
            shift = 1 - term[0].first
            yield tuple(SiteFactor(f.first + shift, f.last + shift, f.role) for f in term)


def derive(regime: Regime, order: int, entropy: bool) -> WeightedTerms:
    """The terms of coefficient `order` of the divergence rate, or of λ's entropy rate."""
    if entropy:
        log_sign, scorers = -1, [(-1, Role.SOURCE)]
    else:
        log_sign, scorers = +1, [(-1, Role.SCORER), (+1, Role.SOURCE)]
    logarithm = SiteFactor(0, 1 if regime is Regime.HIGH_SNR else 0, Role.LOG)
    terms: WeightedTerms = defaultdict(fmpq)
    for term in _expected(regime, (logarithm,), order):
        terms[term] += log_sign
    for k, clusters in enumerate(_clusters(order)):
        for runs, weight in clusters.items():
            for sign, role in scorers:
                for term in _expected(regime, _factors(regime, role, runs), order - k):
                    terms[term] += sign * weight
    return {term: weight for term, weight in terms.items() if weight}


def extent(monomial: Monomial) -> int:
    """The number of sites of a term."""
    return max(factor.last for factor in monomial)
