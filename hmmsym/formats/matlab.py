"""MATLAB's workspaces. Only the variables of the model are read."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from hmmsym.formats.extras import optional
from hmmsym.formats.keys import Fields, folded, suggests_start
from hmmsym.model import tables
from hmmsym.runtime import limits, wording
from hmmsym.runtime.errors import InputError

# What MATLAB's manual calls a model and its estimates, folded, and then our own keys.
_USUAL_PAIRS = (
    ("trans", "emis"),
    ("tr", "e"),
    ("esttr", "este"),
    ("esttr", "estemit"),
    ("estimatetr", "estimatee"),
    ("transest", "emisest"),
    ("transhat", "emishat"),
    ("transition", "emission"),
)
_STARTS = "start", "startprob", "startprobs"  # these can only be the first state's law
_ROLES = ("transition", "emission", "start")
_HDF5 = 2  # the major version of a file saved with -v7.3


def read_mat(path: Path, variables: Sequence[str] | None) -> Fields:
    """The keys of the model in a workspace.

    `variables` names the transition matrix, then the emission matrix and the start, if any.
    """
    io = optional("scipy.io", "matlab")
    if io.matlab.matfile_version(path)[0] == _HDF5:
        raise InputError("it was saved with -v7.3, which is not read: save it with -v7")
    shapes = {name: shape for name, shape, _ in io.whosmat(path)}
    names = _usual_pair(list(shapes)) if variables is None else _chosen(variables, list(shapes))
    if len(names) == 2:
        names += _start(names, shapes, pair_was_named=variables is not None)
    limits.ENTRIES.check(sum(math.prod(shapes[name]) for name in names))
    workspace = io.loadmat(path, variable_names=names)
    fields = {role: workspace[name] for role, name in zip(_ROLES, names)}
    if len(names) == 2:
        # MATLAB's chain is in state 1 before the move that leads to the first symbol.
        fields["start"] = tables.listed(fields["transition"], "rows")[0]
    return fields


def _chosen(variables: Sequence[str], present: Sequence[str]) -> list[str]:
    names = variables.split(",") if isinstance(variables, str) else variables
    names = [str(name).strip() for name in names]
    if not 1 <= len(names) <= len(_ROLES):
        raise InputError(f"{wording.option('variables')} takes one, two or three names")
    if absent := [name for name in names if name not in present]:
        raise InputError(f"it has no variable {absent[0]} (variables: {tables.some(present)})")
    return names


def _stem(name: str) -> str:
    return folded(name).rstrip("0123456789")


def _go_together(*names: str) -> bool:
    """Whether variables can be of one model: TRANS1 goes with EMIS1 and EMIS, but not EMIS2."""
    return len({folded(name).removeprefix(_stem(name)) for name in names} - {""}) <= 1


def _usual_pair(present: Sequence[str]) -> list[str]:
    """The names of the transition and emission matrices, if just one pair has usual names."""
    usual = [name for name in present if any(_stem(name) in pair for pair in _USUAL_PAIRS)]
    pairs = [
        [moves, emits]
        for moves, emits in product(usual, repeat=2)
        if (_stem(moves), _stem(emits)) in _USUAL_PAIRS and _go_together(moves, emits)
    ]
    if len(pairs) == 1:
        return pairs[0]
    if not pairs:
        raise InputError(
            "it has no pair of matrices under the usual names, such as TRANS and EMIS or estTR "
            f"and estE (variables: {tables.some(present) or 'none'}). "
            f"Name them, as in {_choice('A', 'B')}"
        )
    moves, emits = (tables.some(tables.union([side])) for side in zip(*pairs))
    example = min(pairs, key=lambda pair: pair[0][-1].isdigit() != pair[1][-1].isdigit())
    raise InputError(
        f"it holds more than one model (transition: {moves}; emission: {emits}). "
        f"Choose one, as in {_choice(*example)}"
    )


def _start(
    pair: Sequence[str], shapes: Mapping[str, tuple[int, ...]], pair_was_named: bool
) -> list[str]:
    """The name of the variable that holds the pair's start, in a list that is empty if none does.

    Where a variable may or may not be the start, the user must say.
    """
    states = shapes[pair[0]][0]
    vectors = [name for name, shape in shapes.items() if sorted(shape) == [1, states]]
    sure = [name for name in vectors if _stem(name) in _STARTS and _go_together(*pair, name)]
    numbered = [name for name in sure if name[-1].isdigit()]
    sure = numbered if numbered and pair[0][-1].isdigit() else sure
    if len(sure) == 1 and (pair[0][-1].isdigit() or not numbered):
        return sure
    doubtful = [name for name in shapes if _stem(name) in _STARTS and name not in vectors]
    doubtful += [name for name in vectors if suggests_start(name) and _stem(name) not in _STARTS]
    if pair_was_named or not (sure or doubtful):
        return []
    name = (sure or doubtful)[0]
    raise InputError(
        f"{name} may be the law of the first state. If so, give {_choice(*pair, name)}. "
        f"If the chain moves from state 1 before it emits, as in MATLAB, give {_choice(*pair)}"
    )


def _choice(*names: str) -> str:
    return wording.either(
        python=f"`variables={json.dumps(names)}`", command=f"--variables {','.join(names)}"
    )
