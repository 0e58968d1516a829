"""A formula as a person writes it: one mean, with a "where" list that defines every letter."""

from collections import Counter
from collections.abc import Sequence

from flint import fmpq, fmpz

from hmmsym.formulas import differences, sums
from hmmsym.formulas.clusters import Regime, Role, SiteFactor, WeightedTerms, extent
from hmmsym.formulas.notation import EITHER, SITE_LETTERS, Letters, index_names
from hmmsym.formulas.regimes import VARIABLES
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Prose

FactorPower = tuple[SiteFactor, int]
WeightedProduct = tuple[fmpq, list[FactorPower]]

# For each regime: what a model is, with every hypothesis, and what E is the mean over.
_LEGENDS = {
    Regime.HIGH_SNR: {
        "model": "transition matrix $m$, all of whose entries are positive, and emission matrix "
        "$form$, where each row of $t$ sums to 0",
        "mean": "the Markov chain $sites$ with transition matrix $source$ and stationary law $pi$",
    },
    Regime.ALMOST_MEMORYLESS: {
        "model": "emission matrix $r$, and moves from state $i$ to $j$ with probability $form$, "
        "where $q$ is a probability vector, each row of $t$ sums to 0, and $law$ is positive for "
        "every symbol $x$",
        "mean": "independent symbols $sites$ with law $source$",
    },
}


def _number(value: fmpq) -> t.Tree:
    top, bottom = abs(value.p), value.q
    size: t.Tree = top
    if bottom != 1:
        width = 0.4 * max(len(str(top)), len(str(bottom))) + 0.3
        size = t.Literal(f"{top}/{bottom}", rf"\tfrac{{{top}}}{{{bottom}}}", width)
    return t.Negative(size) if value < 0 else size


def subscript(sites: range) -> str:
    """The sites as a subscript, such as 123. Past site 9 they are kept apart, as in 8_9_10."""
    return ("" if sites[-1] < 10 else "_").join(map(str, sites))


class Short:
    """A formula as one mean. `tree` is the formula, and `where` has its definitions."""

    def __init__(self, notation: Letters, terms: WeightedTerms, *, bits: bool) -> None:
        self._notation, self._bits = notation, bits
        if not notation.entropy:
            terms = differences.in_differences(notation.regime, terms)
        self._runs = {f for monomial in terms for f in monomial if f.role is not Role.LOG}
        self._factors = {f: self._factor(f) for f in {f for monomial in terms for f in monomial}}
        if not bits:
            self.tree = self._mean(terms)
            return
        logged = {m: w for m, w in terms.items() if any(f.role is Role.LOG for f in m)}
        plain = {m: w for m, w in terms.items() if m not in logged}
        per_nat = t.Fraction(fmpz(1), t.Call("ln", fmpz(2)))
        self.tree = t.add([self._mean(logged), t.multiply([per_nat, self._mean(plain)])])

    def _mean(self, terms: WeightedTerms) -> t.Tree:
        if not terms:
            return fmpz(0)
        ordered = sorted(terms, key=lambda monomial: (extent(monomial), -len(monomial), monomial))
        inside = self._nested([(terms[m], list(Counter(m).items())) for m in ordered])
        if isinstance(inside, t.Negative):
            return t.Negative(t.Mean(inside.operand))
        return t.Mean(inside)

    def _variables(self, sites: range) -> tuple[str, ...]:
        return tuple(f"{SITE_LETTERS[self._notation.regime]}_{site}" for site in sites)

    def _factor(self, factor: SiteFactor) -> t.Tree:
        """The name of a run's weight at its sites, or the logarithm of the law there."""
        notation = self._notation
        if factor.role is Role.LOG:
            law, at = sums.law_name(notation.regime), self._variables(factor.sites)
            source, scorer = (
                t.Indexed(notation.of(law, m), at) for m in (Role.SOURCE, Role.SCORER)
            )
            argument = source if notation.entropy else t.Fraction(source, scorer)
            return t.Call("log2" if self._bits else "log", argument)
        if factor.role is Role.DIFFERENCE:
            return f"{Role.DIFFERENCE}_{subscript(factor.sites)}"
        name = notation.of(notation.run_name(len(factor.sites)), factor.role)
        return f"{name}_{subscript(factor.sites)}"

    def _nested(self, products: Sequence[WeightedProduct]) -> t.Tree:
        """A sum with the commonest power taken out of the terms that share it, and so on."""
        first, _ = products[0]
        if len(products) > 1 and all(weight == first for weight, _ in products) and first != 1:
            return t.multiply([_number(first), self._nested([(fmpq(1), p) for _, p in products])])
        if len(products) > 1 and all(weight < 0 for weight, _ in products):
            return t.Negative(self._nested([(-weight, powers) for weight, powers in products]))
        holders: dict[FactorPower, dict[int, WeightedProduct]] = {}
        for place, product in enumerate(products):
            for power in product[1]:
                holders.setdefault(power, {})[place] = product
        terms: dict[int, t.Tree] = {}
        rest = dict(enumerate(products))
        while holders:
            common = max(holders, key=lambda power: len(holders[power]))
            sharing = holders.pop(common)
            if len(sharing) < 2:
                break
            inside = [(w, [p for p in powers if p != common]) for w, powers in sharing.values()]
            terms[min(sharing)] = self._times(common, self._nested(inside))
            for place in sharing:
                for power in rest.pop(place)[1]:
                    holders.get(power, {}).pop(place, None)
        for place, (weight, powers) in rest.items():
            terms[place] = t.multiply([_number(weight), *map(self._power, powers)])
        ordered = (terms[place] for place in sorted(terms))
        return t.add(sorted(ordered, key=lambda term: isinstance(term, t.Negative)))

    def _power(self, power: FactorPower) -> t.Tree:
        factor, exponent = power
        return t.power(self._factors[factor], exponent)

    def _times(self, power: FactorPower, bracket: t.Tree) -> t.Tree:
        """The product of a power and a bracket, with any number in front."""
        negative = isinstance(bracket, t.Negative)
        factors = [self._power(power), *t.factors_of(t.negative(bracket) if negative else bracket)]
        product = t.multiply(sorted(factors, key=lambda f: not isinstance(f, fmpz | t.Literal)))
        return t.Negative(product) if negative else product

    def _line(self, name: str, definition: sums.SumOfProducts) -> tuple[t.Tree, t.Tree]:
        notation = self._notation
        symbols = notation.symbols(len(definition.symbols))
        states = notation.states(len(definition.states))
        names = index_names(definition, symbols, states)
        above = t.multiply(notation.entries(definition.above, EITHER, names))
        below = t.multiply(notation.entries(definition.below, EITHER, names))
        left = t.Indexed(notation.of(name, EITHER), tuple(symbols))
        return left, t.Summation(tuple(states), t.divide(above, below))

    def _difference(self, length: int) -> tuple[t.Tree, t.Tree]:
        name, at = self._notation.run_name(length), tuple(self._notation.symbols(length))
        source, scorer = (t.Indexed(f"{name}_{model}", at) for model in (Role.SOURCE, Role.SCORER))
        return t.Indexed(Role.DIFFERENCE.value, at), t.add([source, t.Negative(scorer)])

    @property
    def where(self) -> list[tuple[t.Tree, t.Tree]]:
        notation, regime = self._notation, self._notation.regime
        lines = [self._line("p", sums.SYMBOL_LAW)] if regime is Regime.ALMOST_MEMORYLESS else []
        for length in sorted({len(run.sites) for run in self._runs}):
            lines.append(self._line(notation.run_name(length), sums.run_weight(regime, length)))
        subtracted = {len(run.sites) for run in self._runs if run.role is Role.DIFFERENCE}
        return lines + [self._difference(length) for length in sorted(subtracted)]

    def legend(self, name: t.Tree, order: int) -> Prose:
        """The sentences between the formula and its definitions."""
        notation, words = self._notation, _LEGENDS[self._notation.regime]
        variable, unit = VARIABLES[notation.regime], "bits" if self._bits else "nats"
        m, q, slope, r = (notation.of(letter, EITHER) for letter in "mqtr")
        if notation.regime is Regime.HIGH_SNR:
            form = t.add(["I", t.multiply([variable, slope])])
        else:
            form = t.add(
                [t.Indexed(q, ("j",)), t.multiply([variable, t.Indexed(slope, ("i", "j"))])]
            )
        trees: dict[str, t.Tree] = {
            "name": name,
            "power": t.Power(variable, order),
            "m": m,
            "q": q,
            "t": slope,
            "r": r,
            "law": t.Indexed(notation.of("p", EITHER), ("x",)),
            "form": form,
            "E": t.Literal("E", r"\mathrm{E}"),
            "source": notation.of(sums.law_name(notation.regime), Role.SOURCE),
            "pi": notation.of("pi", Role.SOURCE),
        }
        if notation.entropy:
            sentences = [
                f"Here $name$ is the coefficient of $power$ in the entropy rate, in {unit}.",
                f"The model has {words['model']}.",
            ]
        else:
            sentences = [
                f"Here $name$ is the coefficient of $power$ in the divergence rate, in {unit},",
                "where model $lambda$ generates the data and model $mu$ scores it.",
                "They have one alphabet.",
                f"For $eta$ equal to $lambda$ or $mu$, model $eta$ has {words['model']}.",
            ]
        first, second = self._variables(range(1, 3))
        mean = words["mean"].replace("$sites$", f"${first}$, ${second}$, …")
        sentences.append(f"$E$ is the mean over {mean}.")
        if self._runs:
            run = min(self._runs, key=lambda run: (run.last, run))
            stem = str(self._factors[run]).removesuffix(f"_{subscript(run.sites)}")
            trees |= {
                "run": self._factors[run],
                "call": t.Indexed(stem, self._variables(run.sites)),
            }
            sentences.append("Digits in a subscript give the arguments: $run$ is $call$.")
        if self.where:
            sentences.append("With sums over the hidden states,")
        return Prose(" ".join(sentences), trees, paragraph=True)
