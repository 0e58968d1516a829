"""A formula with every definition written in, as nested sums that SymPy can evaluate."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hmmsym.formulas import sums
from hmmsym.formulas.clusters import Regime, Role, SiteFactor, WeightedTerms
from hmmsym.formulas.notation import Letters, index_names
from hmmsym.typeset import exact
from hmmsym.typeset import tree as t

ALPHABET_SIZE, STATE_COUNT = "s", "n"


class Expanded:
    """A formula as nested sums over indices, with no definitions.

    `tree` has one sum for each length of word. `sizes` names each index's number of values.
    """

    def __init__(self, notation: Letters, terms: WeightedTerms) -> None:
        self._notation = notation
        self.sizes: dict[str, str] = {}
        self._known: dict[tuple[Role, int, tuple[str, ...]], t.Tree] = {}
        by_length: dict[int, list[t.Tree]] = defaultdict(list)
        for monomial in sorted(terms):
            word = sums.SummedWord.of(notation.regime, monomial)
            powers = (t.power(self._factor(f, word), n) for f, n in Counter(monomial).items())
            by_length[word.length].append(t.multiply([exact.scalar(terms[monomial]), *powers]))
        self.tree = t.add(self._sum(length, by_length[length]) for length in sorted(by_length))

    def _sum(self, length: int, products: Sequence[t.Tree]) -> t.Tree:
        symbols = self._notation.symbols(length)
        self.sizes |= dict.fromkeys(symbols, ALPHABET_SIZE)
        word_law = sums.word_law(self._notation.regime, length)
        law = self._entries(word_law, Role.SOURCE, dict(enumerate(symbols)))
        return t.Summation(tuple(symbols), t.multiply([law, t.add(products)]))

    def _factor(self, factor: SiteFactor, word: sums.SummedWord) -> t.Tree:
        letters = self._notation.symbols(word.length)
        key = factor.role, len(factor.sites), tuple(letters[i] for i in word.symbols(factor))
        if key not in self._known:
            self._known[key] = self._written(*key)
        return self._known[key]

    def _written(self, role: Role, sites: int, symbols: Sequence[str]) -> t.Tree:
        """A run's weight, or the logarithm, at these symbols and in the models' entries."""
        regime = self._notation.regime
        if role is not Role.LOG:
            return self._defined(
                sums.run_weight(regime, sites, sites - len(symbols)), role, symbols
            )
        law = [sums.ArrayEntry(sums.law_name(regime), tuple(range(len(symbols))))]
        argument = self._entries(law, Role.SOURCE, dict(enumerate(symbols)))
        if not self._notation.entropy:
            argument = t.Fraction(
                argument, self._entries(law, Role.SCORER, dict(enumerate(symbols)))
            )
        return t.Call("log", argument)

    def _entries(
        self, entries: Sequence[sums.ArrayEntry], model: Role, names: dict[int, str]
    ) -> t.Tree:
        return t.multiply(
            self._defined(sums.SYMBOL_LAW, model, tree.indices) if entry.name == "p" else tree
            for entry, tree in zip(entries, self._notation.entries(entries, model, names))
        )

    def _defined(
        self, definition: sums.SumOfProducts, model: Role, symbols: Sequence[str]
    ) -> t.Tree:
        """The right side of a definition at these symbols, with the sum over its states."""
        states, size = self._notation.states(len(definition.states)), ALPHABET_SIZE
        if self._notation.regime is Regime.ALMOST_MEMORYLESS:  # each model has its own states
            states = [self._notation.of(state, model) for state in states]
            size = self._notation.of(STATE_COUNT, model)
        self.sizes |= dict.fromkeys(states, size)
        names = index_names(definition, symbols, states)
        above = t.Summation(tuple(states), self._entries(definition.above, model, names))
        return t.divide(above, self._entries(definition.below, model, names))
