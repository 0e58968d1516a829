"""The matrices that a regime's formulas are written in, from a model or from arrays."""

import random
from collections.abc import Sequence

import numpy as np
from flint import fmpq

from hmmsym.algebra import chains, taylor
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import parameter
from hmmsym.formulas.clusters import Regime
from hmmsym.formulas.sums import SYMBOL_LAW, NamedArrays
from hmmsym.model import families
from hmmsym.model.entries import located
from hmmsym.model.hmm import HMM
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Process
from hmmsym.runtime.errors import HypothesisError, InputError

VARIABLES = {Regime.HIGH_SNR: "epsilon", Regime.ALMOST_MEMORYLESS: "delta"}
ARRAYS = {Regime.HIGH_SNR: ("m", "t"), Regime.ALMOST_MEMORYLESS: ("q", "t", "r")}
_ROUNDING = 1e-6  # by which a row of floats may miss its sum
_FORMS = {
    Regime.HIGH_SNR: "R = I + {}·T, with M fixed",
    Regime.ALMOST_MEMORYLESS: "M = 1·q + {}·T, with R fixed",
}


def from_arrays(regime: Regime, arrays: Sequence[Array]) -> NamedArrays:
    """The `ARRAYS` of one model by name, with the law that follows from them.

    Raises InputError if they are no model, and HypothesisError if the formulas fail for it.
    """
    named = dict(zip(ARRAYS[regime], arrays))
    if arrays[0].dtype != object:  # exact arrays come from a model that has been checked
        _require_model(named)
    if regime is Regime.HIGH_SNR:
        if not (positive := named["m"].astype(bool)).all():
            row, entry = np.argwhere(~positive)[0] + 1
            raise HypothesisError(
                f"transition row {row}, entry {entry} is 0, and the formula needs M positive"
            )
        return named | {"pi": chains.stationary(named["m"])}
    law = SYMBOL_LAW.evaluate(named)
    if not (positive := law.astype(bool)).all():
        raise HypothesisError(
            f"the symbol of column {np.argmin(positive) + 1} has probability 0 without memory, "
            "and the formula needs every symbol possible"
        )
    return named | {"p": law}


def _require_model(named: NamedArrays) -> None:
    """Raise InputError unless floats fit in shape, t's rows sum to 0, and the others are laws."""
    states = len(np.atleast_1d(named["t"]))
    for name, array in named.items():
        shape = {"q": (states,), "r": (states, *array.shape[1:2])}.get(name, (states, states))
        if array.shape != shape or (name == "r" and array.ndim != 2):
            raise InputError(f"{name} has the shape {array.shape}, and t has {states} rows")
        total, misses = int(name != "t"), _ROUNDING * (1 + abs(array).sum(axis=-1))
        if not (abs(array.sum(axis=-1) - total) < misses).all():
            raise InputError(f"each row of {name} must sum to {total}")
        if total and (array < 0).any():
            raise InputError(f"{name} has a negative entry")


def _constant_and_slope(matrix: Array, variable: str) -> tuple[Array, Array] | None:
    """A and B, if the matrix is A + variable·B."""
    try:
        constant = each(lambda entry: taylor.at_zero(entry, variable), matrix)
        slope = each(lambda entry: taylor.expand(entry, variable, 1)[1], matrix)
    except ZeroDivisionError:
        return None
    return (constant, slope) if (constant + slope * parameter(variable) == matrix).all() else None


def _arrays(regime: Regime, model: Process, variable: str) -> list[Array] | None:
    """The `ARRAYS`, if the model has the regime's form."""
    if isinstance(model.matrices, EdgeEmitting):
        return None
    transition = _constant_and_slope(model.M, variable)
    emission = _constant_and_slope(model.emits, variable)
    if transition is None or emission is None:
        return None
    (m, m_slope), (r, r_slope) = transition, emission
    if regime is Regime.HIGH_SNR:
        noiseless = np.array_equal(r, np.identity(model.states, dtype=int))
        return [m, r_slope] if noiseless and not m_slope.astype(bool).any() else None
    memoryless = (m == m[0]).all()
    return [m[0], m_slope, r] if memoryless and not r_slope.astype(bool).any() else None


def matrices(regime: Regime, model: Process, variable: str) -> NamedArrays:
    """The model's matrices by name. Raises HypothesisError unless the formulas hold for it."""
    with located(model.name):
        arrays = _arrays(regime, model, variable)
        if arrays is None:
            raise HypothesisError(
                f"the {regime} formula needs {_FORMS[regime].format(variable)}. "
                "`series` takes other families"
            )
        return from_arrays(regime, arrays)


def random_model(regime: Regime, states: int, symbols: int, rng: random.Random) -> HMM:
    """A generic rational model to check a formula on. At high SNR, `states` is not used."""

    def laws(rows: int, columns: int) -> Array:
        weights = np.array(
            [[fmpq(rng.randint(1, 30)) for _ in range(columns)] for _ in range(rows)]
        )
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    if regime is Regime.HIGH_SNR:
        transition, noise = laws(symbols, symbols), laws(symbols, symbols)
        return families.high_snr(transition, noise - np.identity(symbols, dtype=int))
    (q,) = laws(1, states)
    return families.almost_memoryless(q, laws(states, states) - q, laws(states, symbols))
