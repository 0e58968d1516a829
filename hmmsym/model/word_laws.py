"""The exact probabilities of all possible words of each length (Zuk 1)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hmmsym.algebra.arrays import Array, cleared
from hmmsym.algebra.logs import LogTerm
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names, integral, quotient, size
from hmmsym.model.process import Process
from hmmsym.model.supports import Automaton
from hmmsym.runtime import limits
from hmmsym.runtime.progress import track

_BATCH = 512  # words between two looks at the progress


def count_possible(sites: Sequence[Process], most: float) -> int:
    """The number of words that the sites can emit, or any number above `most`."""
    automata = {site: Automaton(site) for site in set(sites)}
    ending_in = Counter({automata[sites[0]].start: 1})
    for site in sites:
        before, ending_in = ending_in, Counter()
        for states, count in before.items():
            for symbol in range(site.alphabet_size):
                if after := automata[site].step(states, symbol):
                    ending_in[after] += count
        if ending_in.total() > most:
            break
    return ending_in.total()


def require_few(sites: Sequence[Process], models: Sequence[Process]) -> None:
    """A possible word counts for more by the terms and digits that its probability can have."""
    n = len(sites)
    limits.WORD_LENGTH.check(n)
    weight = 1.0
    for model in set(models):
        terms = limits.power(1 + n / 8, len(model.parameters))
        bits = n * model.states * max(size(value)[2] for value in model.values())
        weight = max(weight, terms * max(1, bits / 1000))
    limits.EXACT_WORDS.check(count_possible(sites, 100 * limits.EXACT_WORDS.most) * weight)


class _Forward:
    """Forward vectors of many words, at [word, state], kept free of denominators."""

    def __init__(self, sites: Sequence[Process]) -> None:
        start = sites[0].initial
        self.names = all_names([*start, *(value for site in set(sites) for value in site.values())])
        self.vectors, self.denominator = cleared(start[None], self.names)

    def extend(self, site: Process, prefixes: Array, symbols: Array) -> Array:
        """Keep these words, each followed by its symbol, and give their probabilities."""
        matrices, scale = cleared(site.G, self.names)
        self.denominator = self.denominator * scale
        bottom = integral(self.denominator, self.names)
        blocks, probabilities = [], []
        for first in track(range(0, len(prefixes), _BATCH), "words"):
            part = slice(first, first + _BATCH)
            blocks.append((self.vectors[prefixes[part], None] @ matrices[symbols[part]])[:, 0])
            probabilities += [quotient(top, bottom, self.names) for top in blocks[-1].sum(axis=1)]
        self.vectors = np.concatenate(blocks)
        return np.array(probabilities, dtype=object)


@dataclass(frozen=True)
class WordsOfLength:
    """The words of one length that P can emit, in lexicographic order, with their probabilities."""

    prefixes: Array  # the place of each, less its last symbol, among the words one shorter
    symbols: Array  # the last symbol of each
    p: Array
    q: Array
    q_before: Array  # Q's probabilities of the words one shorter

    @property
    def impossible(self) -> bool:
        return not self.q.astype(bool).all()

    def prefix_weights(self) -> list[LogTerm]:
        """A pair for each word one symbol shorter: its probability under Q, and then under P."""
        weights = np.full(len(self.q_before), ZERO, dtype=object)
        np.add.at(weights, self.prefixes, self.p)
        return list(zip(self.q_before, weights))

    def conditional_costs(self) -> list[LogTerm]:
        """The terms of −Σ P(w) log Q(w's last symbol | the rest)."""
        return [*zip(self.q, -self.p), *self.prefix_weights()]


def lengths(p: Sequence[Process], q: Sequence[Process]) -> Iterator[WordsOfLength]:
    """Each length in turn. Site i emits symbol i, and words share the work on their prefixes."""
    require_few(p, [*p, *q])
    source, scorer = _Forward(p), None if p == q else _Forward(q)
    before = np.array([ONE])
    for p_site, q_site in zip(p, q):
        prefixes, symbols = np.nonzero(source.vectors.astype(bool) @ p_site.can_emit)
        weights = source.extend(p_site, prefixes, symbols)
        scores = weights if scorer is None else scorer.extend(q_site, prefixes, symbols)
        yield WordsOfLength(prefixes, symbols, weights, scores, before)
        before = scores


def probability(model: Process, word: Sequence[int]) -> Scalar:
    vector = model.initial
    for symbol in word:
        vector = vector @ model.G[symbol]
    total: Scalar = vector.sum()
    return total


def spelled_out(model: Process, n: int) -> dict[tuple[int, ...], Scalar]:
    """The probability of each possible word of n symbols."""
    words: dict[tuple[int, ...], Scalar] = {(): ONE}
    for length in lengths([model] * n, [model] * n):
        shorter = list(words)
        longer = ((*shorter[i], y) for i, y in zip(length.prefixes, length.symbols.tolist()))
        words = dict(zip(longer, length.p))
    return words
