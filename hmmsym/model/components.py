"""The finite processes of models with densities: over one list of components, or over others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ZERO, quick_key
from hmmsym.model.hmm import HMM
from hmmsym.model.matrices import EdgeEmitting, Matrices, StateEmitting
from hmmsym.model.parsing import identity
from hmmsym.model.process import Process


def with_symbols(matrices: Matrices, rows: Array) -> Matrices:
    """The matrices in which each symbol gives way to new ones, weighted by its exact row."""
    by_state = isinstance(matrices, StateEmitting)
    old = matrices.emits if by_state else np.moveaxis(matrices.G, 0, -1)  # with the symbol last
    new = filled((*old.shape[:-1], rows.shape[1]), ZERO)
    for *place, symbol in np.argwhere(old.astype(bool)).tolist():
        new[tuple(place)] += rows[symbol] * old[tuple(place)][symbol, None]
    return StateEmitting(matrices.M, new) if by_state else EdgeEmitting(np.moveaxis(new, -1, 0))


def relabelled(process: Process, laws: Array) -> Process:
    """The process in which each symbol gives way to a draw from its row of exact `laws`."""
    labels = replace(process.labels, symbols=None)
    return Process(with_symbols(process.matrices, laws), process.given_start, labels)


def shared_components(models: Sequence[HMM]) -> tuple[list[Process], list[tuple[Array, ...]]]:
    """The models' processes over the distinct components that they reach, and each one's rows.

    A component has a row in each table of its densities, such as its mean and its variances.
    """
    rows: dict[object, tuple[Array, ...]] = {}
    keyed = []
    for model in models:
        assert model.densities is not None
        process = model.discrete.on_states(model.discrete.reachable)
        used = np.flatnonzero(process.can_emit.any(axis=0)).tolist()
        own = [tuple(table[c] for table in model.densities.tables.values()) for c in used]
        keys = [tuple(quick_key(x) for part in row for x in part.flat) for row in own]
        rows |= zip(keys, own)
        keyed.append((replace(process, matrices=process.matrices.on_symbols(used)), keys))
    places = dict(zip(rows, identity(len(rows))))
    processes = [relabelled(p, np.array([places[key] for key in keys])) for p, keys in keyed]
    return processes, list(rows.values())
