"""The exact series of the variance per symbol of Σ sign·log Q(Y_1..Y_n) under P.

To each order, the increment f of that sum depends only on a window of the last symbols. P's state
and the context before the next symbol are then a finite chain. With f centred, and h the sum of
its expected future values, the variance is E[f·(f + 2·h(next))].
"""

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.log_polynomials import LogPolynomial
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import reduction
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.series import expansion, hypotheses
from hmmsym.series.coefficients import LogExpansion
from hmmsym.windows import predictions
from hmmsym.windows.chain import PerturbedChain, sums
from hmmsym.windows.predictions import LikelyWords, LogPredictions
from hmmsym.windows.rings import ExactRing, product


def _logarithms(ring: ExactRing, found: LogPredictions) -> Array:
    """The series of log Q(last symbol | those before), at [order, window]."""
    lowest = ring.log(found.leads) + found.drops.astype(object) * ring.singular
    return np.array([lowest, *found.tails[1:]])


def _chain(ring: ExactRing, words: LikelyWords, p: Process) -> tuple[PerturbedChain, Array]:
    """The chain on (context, state of P) without its too costly moves, and each move's window."""
    windows, variable = words.windows, words.variable
    symbols = windows.words[:, -1]
    before = predictions.costs(words.laws, variable)[windows.origins]
    cost = before[:, :, None] + predictions.costs(p.G, variable)[symbols]
    window, state, target = np.nonzero(cost <= words.order)
    weights = predictions.by_order(p.G[symbols[window], state, target], variable, words.order)
    # After as many steps as a context has symbols, only the state matters.
    shifts = [ZERO] * (windows.length - 1)
    annihilator = [*shifts, *ring.characteristic(p.substituted({variable: ZERO}).M)]
    origins = windows.origins[window] * p.states + state
    targets = windows.targets[window] * p.states + target
    return PerturbedChain(ring, origins, targets, weights, annihilator, ONE), window


def series(quantity: Quantity, variable: str, order: int) -> LogExpansion:
    """The series, for terms with one source whose scorers can emit all its words.

    It raises NoForgettingError if a scorer does not forget, and LongMemoryError if no window fixes
    the predictions. The cost is that of the words.
    """
    if not (quantity := reduction.simplified(quantity)).terms:
        return LogExpansion([LogPolynomial()] * (order + 1), 0)
    ring, p = ExactRing(variable), predictions.recurrent(quantity.sources[0], variable)
    (source,) = quantity.sources
    quantity = quantity.mapped(lambda model: p if model == source else model)
    for term in quantity:  # or else an error too small to see could last, and add up
        expansion.recurrent_filter(term, variable, order)
    words = LikelyWords.of(p, [term.scorer for term in quantity], variable, order)
    chain, window = _chain(ring, words, p)
    laws = predictions.by_order(words.laws.ravel()[chain.origins], variable, order)
    flows = product(laws, chain.weights)

    def by_window(of_moves: list[Array]) -> list[Array]:
        return [sums(window, terms, len(words.windows)) for terms in of_moves]

    scored, chances = [(sign, words.predictions(q)) for sign, _, q in quantity], by_window(flows)
    f = list(np.sum([sign * _logarithms(ring, found) for sign, found in scored], axis=0))
    f = [terms - mean.sum() for terms, mean in zip(f, product(f, chances))]
    expected = product([terms[window] for terms in f], chain.weights)
    h = chain.poisson([sums(chain.origins, terms, chain.nodes) for terms in expected])
    later = by_window(product([terms[chain.targets] for terms in h], flows))
    squares = product([a + 2 * b for a, b in zip(product(f, chances), later)], f)
    has_logarithm = any(expansion.has_drops(term, variable) for term in quantity)
    terms = [LogPolynomial.of(ZERO + terms.sum()) for terms in squares]
    facts = hypotheses.positive_leads(quantity, variable)
    facts += dict.fromkeys(lead for _, found in scored for lead in found.leads)
    return LogExpansion(terms, 2 * has_logarithm, facts)
