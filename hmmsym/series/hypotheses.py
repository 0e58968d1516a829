"""When the rate has a Taylor series that finitely many symbols determine.

Q's symbol matrices must have rank one at 0, so that each symbol shrinks the error in Q's belief by one
order; and Q must give a positive probability at 0 to each pair of symbols that P can emit.
"""

from functools import lru_cache

import numpy as np

from hmmsym.algebra import chains, logs, taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.model import pair, supports
from hmmsym.model.hmm import HMM
from hmmsym.runtime.errors import HypothesisError, InputError


def at_zero(array: Array, variable: str) -> Array:
    return each(lambda value: taylor.at_zero(value, variable), array)


def _place(model: HMM) -> str:
    return f"{model.name}: " if model.name else ""


@lru_cache(maxsize=4)
def require_valid(model: HMM, variable: str) -> HMM:
    """The model at 0, which must exist and be a model."""
    try:
        return model.subs({variable: ZERO}) if variable in model.parameters else model
    except InputError as error:
        raise HypothesisError(f"at {variable} = 0 there is no model to expand about. {error}") from None


def signs(variable: str, *models: HMM) -> dict[Scalar, int]:
    """The signs of factors that are proved at 0, wherever the models are valid."""
    free = (model for model in models if set(model.parameters) - {variable})
    return logs.proved_signs(taylor.at_zero(value, variable) for value in pair.probabilities(*free))


def possible_pairs(p: HMM) -> Array:
    """Whether P can ever emit y and then y', at [y, y']."""
    reached = [i for members in chains.classes(p.moves, p.start_support) for i in members]
    return np.asarray(p.G.astype(bool)[:, reached].any(axis=1) @ p.emits.astype(bool))


def _vanishing(q: HMM, y: int, after: int, variable: str) -> str:
    """The entry to blame when Q gives y, then `after`, probability 0 at 0."""
    emits = at_zero(q.emits, variable).astype(bool)
    for symbol in (y, after):
        if not emits[:, symbol].any():
            return f"every state emits symbol {q.alphabet[symbol]} with probability 0"
    i, j = (int(np.flatnonzero(emits[:, symbol])[0]) + 1 for symbol in (y, after))
    if q.R is None:
        return f"column {j} of the edges of symbol {q.alphabet[y]} is 0"
    return f"transition row {i}, entry {j} is 0"


def require_finite(p: HMM, q: HMM) -> None:
    if word := supports.impossible_word(p, q):
        raise HypothesisError(
            f"P can emit the word {supports.spelled(word, p, q)} and Q cannot: the rate is infinite"
        )


def require_forgetting(p: HMM, q: HMM, variable: str) -> None:
    """Raise unless the hypotheses hold."""
    require_finite(p, q)
    zero = require_valid(q, variable)
    pairs = possible_pairs(p)
    for y in np.flatnonzero(pairs.any(axis=1)):
        matrix = zero.G[y]
        if (wrong := np.argwhere(matrix * matrix.sum() != np.outer(matrix.sum(axis=1), matrix.sum(axis=0)))).size:
            raise HypothesisError(
                f"{_place(q)}at {variable} = 0 the matrix of symbol {q.alphabet[y]} does not have rank one "
                f"(see row {wrong[0][0] + 1}, entry {wrong[0][1] + 1}), so the model is neither high SNR nor "
                "almost memoryless there. For decimal coefficients, give --digits"
            )
    follows = zero.G.astype(bool).any(axis=1) @ zero.emits.astype(bool)
    for y, after in np.argwhere(pairs & ~follows):
        raise HypothesisError(
            f"{_place(q)}at {variable} = 0, {_vanishing(q, y, after, variable)}, so the word "
            f"{supports.spelled((y, after), q)} has probability 0 there but not nearby. The rate may then have "
            f"terms in {variable}·log({variable}), and no Taylor series"
        )
    # The belief must also reach the point of expansion from its start, within two symbols.
    emits, used = zero.emits.astype(bool), pairs.any(axis=1)
    entered = (zero.moves @ emits) if q.R is not None else emits[q.moves.any(axis=0)]
    first = p.emits.astype(bool)[p.start_support].any(axis=0)
    if not entered[:, used].all() and not (at_zero(q.initial, variable).astype(bool) @ emits)[first].all():
        raise HypothesisError(
            f"{_place(q)}from its start, at {variable} = 0, the model gives probability 0 to a first symbol, "
            f"and its zero transitions may keep it from recovering. The rate may then "
            f"have terms in {variable}·log({variable}): start it from a law with full support"
        )
