"""The same process on fewer states, exactly, where states have been duplicated.

Two states merge if they have one future: for each symbol, the same weight into each class of
merged states. They also merge if they have one past: whatever the word, their forward weights keep
one ratio. Both are found by refining a partition, at a cost of about A·s³.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ZERO, Scalar, quick_key
from hmmsym.model.matrices import EdgeEmitting, Matrices, StateEmitting
from hmmsym.model.process import Labels, Process, remembered
from hmmsym.model.quantity import Quantity, Term

Partition = list[list[int]]
_MOST_ENTRIES = 200_000  # of G, past which only a state-emitting model's futures are compared


def _grouped(signatures: Sequence[Hashable]) -> Partition:
    groups: dict[Hashable, list[int]] = {}
    for state, signature in enumerate(signatures):
        groups.setdefault(signature, []).append(state)
    return list(groups.values())


def _coarsest(classes: Partition, moves: Array) -> Partition:
    """Split the classes until their members send one weight into each class, by each symbol.

    `moves` are at [state, symbol, next state].
    """
    if len(classes) == len(moves):
        return classes
    possible = np.argwhere(moves.astype(bool)).tolist()
    while True:
        number = {state: i for i, members in enumerate(classes) for state in members}
        sent: list[dict[tuple[int, int], Scalar]] = [{} for _ in moves]
        for state, symbol, target in possible:
            key = symbol, number[target]
            sent[state][key] = sent[state].get(key, ZERO) + moves[state, symbol, target]
        signatures = (frozenset(zip(row, map(quick_key, row.values()))) for row in sent)
        finer = _grouped([(number[i], signature) for i, signature in enumerate(signatures)])
        if len(finer) in (len(classes), len(moves)):
            return finer
        classes = finer


def _summed(array: Array, classes: Partition) -> Array:
    """With the last axis summed over each class."""
    return np.stack([array[..., members].sum(axis=-1) for members in classes], axis=-1)


def _same_rows(array: Array) -> Partition:
    """The classes of equal rows. Hashing whole rows is slow, so a cheaper test goes first."""
    nonzero = array.astype(bool)
    firsts = array[range(len(array)), nonzero.argmax(axis=1)]
    alike = _grouped([(quick_key(first), row.tobytes()) for first, row in zip(firsts, nonzero)])
    if len(alike) == len(array):
        return alike
    return _grouped([tuple(map(quick_key, row)) for row in array])


def _process(model: Process, matrices: Matrices, start: Array | None) -> Process:
    return Process(matrices, start, Labels(model.name, model.labels.symbols))


def _by_future(model: Process) -> Process:
    factored = isinstance(model.matrices, StateEmitting)
    moves = model.M if factored else model.G.swapaxes(0, 1)  # with the state first
    classes = _coarsest(_same_rows(model.emits), moves[:, None] if factored else moves)
    if len(classes) == model.states:
        return model
    kept = [members[0] for members in classes]
    merged = _summed(moves[kept], classes)
    matrices = (
        StateEmitting(merged, model.emits[kept])
        if factored
        else EdgeEmitting(merged.swapaxes(0, 1))
    )
    return _process(
        model, matrices, None if model.given_start is None else _summed(model.given_start, classes)
    )


def _by_past(model: Process) -> Process:
    """Merge states whose columns, in the start and in every matrix, are multiples of each other."""
    if model.states**2 * model.alphabet_size > _MOST_ENTRIES:
        return model
    factored = isinstance(model.matrices, StateEmitting)
    columns = model.M if factored else model.G.reshape(-1, model.states)
    if model.given_start is not None:
        columns = np.vstack([columns, model.given_start])
    origins, targets = np.nonzero(columns)
    totals, scaled = filled((model.states,), ZERO), columns.copy()
    np.add.at(totals, targets, columns[origins, targets])
    scaled[origins, targets] /= totals[targets]
    classes = _same_rows(scaled.T)
    if len(classes) == model.states:
        return model
    rows = [totals[members] / totals[members].sum() @ model.G[:, members] for members in classes]
    start = None if model.given_start is None else _summed(model.given_start, classes)
    return _process(model, EdgeEmitting(_summed(np.stack(rows, axis=1), classes)), start)


def _factored(model: Process) -> Process:
    """The state-emitting form, if the symbol depends only on the state left, or entered."""
    if isinstance(model.matrices, StateEmitting):
        return model
    G, start = model.G, model.given_start
    leaving = StateEmitting(model.M, model.emits)
    possible = G.astype(bool)
    if (possible == (model.can_emit.T[:, :, None] & model.moves)).all() and (leaving.G == G).all():
        return _process(model, leaving, start)
    by_target = (possible == (np.any(possible, axis=1, keepdims=True) & model.moves)).all()
    if by_target and (entered := model.M.sum(axis=0)).astype(bool).all():
        emits = G.sum(axis=1) / entered  # at [symbol, the state entered]
        if (model.M * emits[:, None, :] == G).all():
            return _process(
                model, StateEmitting(model.M, emits.T), None if start is None else start @ model.M
            )
    return model


@remembered
def reduced(model: Process) -> Process:
    """The model without states that are never reached, and with duplicates merged.

    A unifilar model stays so, as that is worth more to the engines than a few states fewer.
    """
    model = _factored(model.on_states(model.reachable))
    while (smaller := _factored(_by_past(alike := _by_future(model)))).states < model.states:
        if model.is_unifilar and not smaller.is_unifilar:
            return _factored(alike)
        model = smaller
    return model


def simplified(quantity: Quantity) -> Quantity:
    """The same sum, of reduced models, less the terms that cancel."""
    signs: dict[tuple[Process, Process], int] = {}
    for sign, source, scorer in quantity.mapped(reduced):
        signs[source, scorer] = signs.get((source, scorer), 0) + sign
    return Quantity(tuple(Term(sign, *pair) for pair, sign in signs.items() if sign))
