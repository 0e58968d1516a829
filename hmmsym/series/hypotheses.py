"""When a rate has an expansion in ε^k and ε^k·log ε, and where its skeleton starts.

1. Q can emit every word that P can.
2. Q *forgets*: in each closed class that P has at ε = 0, P can emit at no cost a word u such that
   the power of ε in entry (i, j) of Q's matrix for u is a_i + b_j. Such a matrix shrinks Hilbert's
   distance between any two beliefs by a factor that does not depend on ε.
3. The skeleton is finite within the budget, which `exploration` finds out.

docs/methods/series.md proves that the remainder past order k is then O(ε^(k+1)·log ε).
"""

import random

import numpy as np

from hmmsym.algebra import chains, taylor
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import ONE, ZERO, Scalar
from hmmsym.model import supports
from hmmsym.model.parameters import probabilities
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series.skeleton import patterns
from hmmsym.series.skeleton.leading import NEVER, Scorer, Source, belief_matrices
from hmmsym.series.skeleton.nodes import Belief, Roots, advanced


class NoForgettingError(HypothesisError):
    """No likely word was found that makes Q forget."""


def keeps_support(quantity: Quantity, variable: str) -> bool:
    """Whether every entry that is not identically 0 is still positive where the variable is 0."""
    entries = (value for process in quantity.processes for value in process.values() if value)
    return all(taylor.at_zero(value, variable) for value in entries)


def may_jump(quantity: Quantity, variable: str) -> bool:
    """Whether the rate at 0 can differ from its limit, under the hypotheses.

    It cannot if at 0 each chain has one closed class, and Q can still emit P's words.
    """
    if keeps_support(quantity, variable):
        return False
    at_zero = quantity.substituted({variable: ZERO})
    if any(len(chains.closed_classes(m.moves, range(m.states))) > 1 for m in at_zero.processes):
        return True
    return any(supports.impossible_word(p, q) for _, p, q in at_zero)


def _has_rank_one(powers: Array) -> bool:
    """Whether powers[i, j] = a_i + b_j, where NEVER absorbs."""
    i, j = np.unravel_index(powers.argmin(), powers.shape)
    return bool((powers + powers[i, j] == powers[:, j, None] + powers[i]).all())


def forgetting_word(source: Source, scorer: Scorer, x: int) -> tuple[list[int], int] | None:
    """A free word from state x that makes Q forget, and the state after it, or None.

    It is sought along a seeded random path.
    """
    rng, word = random.Random(0), []
    powers = np.where(np.identity(scorer.states), 0, NEVER)
    for _ in range(200 + 20 * scorer.states**2):
        symbol, x, _, _ = rng.choice(source.free_moves[x])
        word.append(symbol)
        powers = (powers[:, :, None] + scorer.powers[symbol]).min(axis=1)
        if _has_rank_one(powers):
            return word, x
    return None


def lowest_order(vector: Array, variable: str) -> Belief:
    """The lowest power of the variable in each entry, and its coefficient."""
    terms = [taylor.lowest(value, variable) if value else (NEVER, ZERO) for value in vector]
    return Belief(tuple(power for power, _ in terms), tuple(lead for _, lead in terms))


def _after(scorer: Scorer, belief: Belief, word: list[int]) -> Belief | None:
    """The belief after a word, to lowest order, or None if the word is impossible from it."""
    for symbol in word:
        if (step := patterns.step(scorer, belief.pattern, symbol, NEVER)) is None:
            return None
        belief = Belief(step.target, advanced(belief.coefficients, step.tight, step.target)[0])
    return belief


def recurrent_roots(p: Process, q: Process, source: Source, scorer: Scorer, variable: str) -> Roots:
    """For each closed class of P at 0, Q's belief after a word that makes it forget.

    Q starts from its stationary law if it can. Where the word only contracts, as at high noise,
    that is the one belief that can lead to a finite skeleton.
    """
    costs = lowest_order(p.long_run, variable).pattern
    free = np.zeros((p.states, p.states), dtype=bool)
    for x, moves in enumerate(source.free_moves):
        free[x, [move.target for move in moves]] = True
    anywhere = Belief((0,) * q.states, (ONE,) * q.states)
    roots = {}
    for members in chains.closed_classes(free, np.flatnonzero(p.long_run).tolist()):
        if (found := forgetting_word(source, scorer, members[0])) is None:
            raise NoForgettingError(
                f"no likely word was found that makes {q.name or 'the model'} forget its past, as "
                "when its transitions are rare or periodic. Its belief can then be wrong for a "
                "time that grows as the parameter shrinks, and the rate need have no such series"
            )
        word, x = found
        belief = _after(scorer, lowest_order(q.long_run, variable), word) or _after(
            scorer, anywhere, word
        )
        if belief is not None and costs[x] <= source.order:
            roots[belief, x] = int(costs[x])
    return roots


def forgets(term: Term, variable: str) -> bool:
    """Whether a term is found to meet the second hypothesis."""
    _, p, q = term
    try:
        recurrent_roots(
            p, q, Source(p.G, variable, 0), Scorer(belief_matrices(q, variable), variable), variable
        )
    except NoForgettingError:
        return False
    return True


def positive_leads(quantity: Quantity, variable: str) -> list[Scalar]:
    """The lowest coefficients of the entries and the laws, which are positive in valid models."""
    symbolic = [process for process in quantity.processes if set(process.parameters) - {variable}]
    return [taylor.lowest(value, variable)[1] for value in probabilities(*symbolic) if value]
