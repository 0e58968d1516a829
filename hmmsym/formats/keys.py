"""Models and channels as tables of keys: what every file is read into, and saved from."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from hmmsym.algebra.arrays import Array, each
from hmmsym.model import mistakes, tables
from hmmsym.model.channels import Channel, exact_matrix, memoryless
from hmmsym.model.densities import Gaussian, Poisson
from hmmsym.model.entries import located
from hmmsym.model.gaussian_channels import GaussianChannel, gaussian_channel
from hmmsym.model.hmm import HMM, observed, wrapped
from hmmsym.model.parsing import Parser, identity
from hmmsym.model.process import Process
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import exact

Fields: TypeAlias = dict[str, Any]  # as an untyped file gave them: the parser checks each

# The tables that give a model densities: each one's class, and the keys that it must have.
_DENSITIES = {"gaussian": (Gaussian, ["means", "variances"]), "poisson": (Poisson, ["rates"])}
# The keys of each kind of file, under the key that marks it.
_KINDS = {
    "channel": {"channel", "inputs", "symbols"},
    "input": {"input", "start"},
    "levels": {"levels", "taps", "variance", "inputs"},
    "edges": {"edges", "start", "symbols", "states", *_DENSITIES},
    "transition": {"transition", "emission", "start", "symbols", "states", *_DENSITIES},
}
# Any file may say that its rows were once rescaled, and list its parameters to vouch for the names.
_RECORDS = {"rescaled", "parameters"}
_OWN = sorted(_RECORDS.union(*_KINDS.values()))
_HMMLEARN = {"transmat": "transition", "emissionprob": "emission", "startprob": "start"}
_R = {"transprobs": "transition", "emissionprobs": "emission", "startprobs": "start"}
_MATLAB = {"trans": "transition", "emis": "emission", "esttr": "transition", "este": "emission"}
_SPELLINGS = {key: key for key in _OWN} | _HMMLEARN | _R | _MATLAB


def folded(key: str) -> str:
    """A key in lower case, without underscores."""
    return key.strip().lower().replace("_", "")


def suggests_start(name: str) -> bool:
    """Whether people call the first state's law by such a name, as they do initialProb or pi0."""
    return bool(re.search(r"start|init|prior|^pi\d*$|^p0$", folded(name)))


def unique(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def _field(key: str) -> str:
    if folded(key) in _SPELLINGS:
        return _SPELLINGS[folded(key)]
    for heading, (_, needed) in _DENSITIES.items():
        if folded(key) in needed:
            raise InputError(
                f"`{key}` belongs in a table `{heading}`, under the heading [{heading}]"
            )
    meant = "start" if suggests_start(key) else folded(key)
    near = difflib.get_close_matches(meant, _SPELLINGS, 1, 0.5)
    advice = f"Did you mean {_SPELLINGS[near[0]]!r}?" if near else f"Keys: {', '.join(_OWN)}"
    raise InputError(f"unknown key {key[:40]!r}. {advice}")


def _fields(table: object) -> Fields:
    """The table under our own keys, which must all belong to one kind of file."""
    if not isinstance(table, Mapping):
        raise InputError("expected a table with the keys `transition` and `emission`")
    fields: Fields = unique((_field(str(key)), value) for key, value in table.items())
    kind = next((kind for kind in _KINDS if kind in fields), None)
    if kind is None:
        for heading in fields.keys() & _DENSITIES:
            raise InputError(f"a model needs `transition`, above the heading [{heading}]")
        raise InputError(
            "a model needs `transition` or `edges`, and a channel `channel`, `input` or `levels`"
        )
    if strays := sorted(fields.keys() - _KINDS[kind] - _RECORDS):
        raise InputError(f"`{strays[0]}` does not go with `{kind}`")
    for heading in fields.keys() & {"edges", "transition", "emission"}:
        _refuse_swallowed_keys(heading, fields[heading])
    if not isinstance(fields.get("rescaled", False), bool):
        raise InputError("`rescaled` must be true or false")
    return fields


def _refuse_swallowed_keys(heading: str, table: object) -> None:
    """Raise InputError for a key such as `start` that TOML put inside the table above it."""
    if not isinstance(table, Mapping):
        return
    flat = {
        key
        for key, value in table.items()
        if isinstance(value, list) and not any(isinstance(row, list) for row in value)
    }
    swallowed = sorted(flat & {"start", "symbols", "states"})
    if swallowed and (heading == "edges" or len(flat) < len(table)):
        raise InputError(
            f"`{swallowed[0]}` is inside the table `{heading}`: move it above that heading"
        )


def from_table(
    table: object,
    name: str = "",
    *,
    rescale: bool = False,
    pad: bool = False,
    trust_names: bool = False,
) -> HMM | Channel:
    """A model or a channel from the keys of a file. For `trust_names`, see `Parser`."""
    with located(name):
        fields = _fields(table)
    listed = tables.read_names(fields.get("parameters"), f"{name}: parameters")
    parser = Parser(name, rescale, fields.get("rescaled", False), trust_names or bool(listed))
    made: HMM | Channel
    if "channel" in fields:
        made = memoryless(parser, fields["channel"], fields.get("inputs"), fields.get("symbols"))
    elif "input" in fields:
        with located(name):
            models = _input_models(fields["input"], parser, pad)
        made = Channel.with_states(models, fields.get("start"), name=name)
    elif "levels" in fields:
        if "variance" not in fields:
            raise InputError(parser.place("a Gaussian channel needs the `variance` of its noise"))
        given = {key: fields[key] for key in fields.keys() - _RECORDS}
        made = gaussian_channel(**given, name=name)
    elif fields.keys() & _DENSITIES:
        made = _with_densities(fields, parser)
    else:
        made = wrapped(_process(fields, parser), parser.sympy_symbols, pad=pad)
    if listed and (strays := [used for used in made.parameters if used not in listed]):
        raise InputError(parser.place(f"{strays[0]} is not one of its `parameters`"))
    return made


def model_from_table(
    table: object, name: str = "", *, rescale: bool = False, pad: bool = False
) -> HMM:
    """The model in a table that a program wrote, such as that of a saved result."""
    return _only_model(from_table(table, name, rescale=rescale, pad=pad, trust_names=True))


def channel_from_table(table: object, name: str) -> Channel:
    """The channel in a table that a program wrote, such as that of a saved result."""
    channel = from_table(table, name, trust_names=True)
    if not isinstance(channel, Channel):
        raise InputError(f"{name} is a model, where a channel belongs")
    return channel


def _only_model(model: HMM | Channel) -> HMM:
    if isinstance(model, Channel):
        raise InputError(f"{model.name or 'it'} is a channel, where a model belongs")
    return model


def _input_models(given: object, parser: Parser, pad: bool) -> dict[str, HMM] | list[HMM]:
    with located("input"):
        inputs, items = tables.labelled_items(given, "models")
    options = {"rescale": parser.rescale, "pad": pad, "trust_names": parser.trust_names}
    models = [
        _only_model(from_table(item, f"input {symbol}", **options))
        for symbol, item in zip(inputs or range(len(items)), items)
    ]
    return dict(zip(inputs, models)) if inputs else models


def _process(fields: Fields, parser: Parser) -> Process:
    """The process of a model's keys: edge-emitting, state-emitting, or a Markov chain."""
    start, symbols, states = fields.get("start"), fields.get("symbols"), fields.get("states")
    if "edges" in fields:
        return parser.edge_emitting(fields["edges"], start, symbols, states)
    if "emission" in fields:
        matrices = fields["transition"], fields["emission"]
        return parser.state_emitting(*matrices, start, symbols, states)
    if states is not None and symbols is not None:
        raise InputError(
            parser.place("it names both `states` and `symbols`, but has no `emission`")
        )
    return parser.chain(fields["transition"], start, symbols if states is None else states)


def _with_densities(fields: Fields, parser: Parser) -> HMM:
    """The model with a density for each state or, if it has `emission` or `edges`, each symbol."""
    heading, *others = sorted(fields.keys() & _DENSITIES)
    (family, needed), table = _DENSITIES[heading], fields[heading]
    by_state = not fields.keys() & {"emission", "edges"}
    allowed = [*needed, "weights"] if by_state else needed
    with located(parser.name):
        if strays := others or fields.keys() & {"symbols"}:
            raise InputError(f"`{min(strays)}` does not go with `{heading}`")
        items = table.items() if isinstance(table, Mapping) else ()
        table = unique((folded(str(key)), value) for key, value in items)
        for key in sorted(table.keys() - allowed):
            if key in _KINDS["transition"]:
                raise InputError(
                    f"`{key}` is inside the table `{heading}`: move it above that heading"
                )
            raise InputError(f"unknown key {key[:40]!r} in `{heading}`. Keys: {', '.join(allowed)}")
        if not table.keys() >= set(needed):
            raise InputError(f"`{heading}` must be a table with {' and '.join(needed)}")
        densities = family(**table)
    return observed(_process(fields, parser), densities, parser)


def to_table(model: HMM | Channel) -> Fields:
    """The inverse of `from_table`, with every entry as exact text."""
    if isinstance(model, HMM):
        arrays = {key: _spelled(array) for key, array in model.discrete.stored.items()}
        table = _names(states=model.state_names, symbols=model.symbols) | arrays
        if model.densities is not None:
            if np.array_equal(model.discrete.emits, identity(model.states)):
                table.pop("emission", None)
            parts = model.densities.tables.items()
            table[model.densities.family.lower()] = {key: _spelled(rows) for key, rows in parts}
    elif isinstance(model, GaussianChannel):
        table = _names(inputs=model.inputs) | {k: _spelled(a) for k, a in model.tables.items()}
    elif model.is_memoryless:
        matrix = _spelled(exact_matrix(model))
        table = _names(inputs=model.inputs, symbols=model.symbols) | {"channel": matrix}
    else:
        models = {symbol: to_table(response) for symbol, response in model.models.items()}
        return {"input": models if model.inputs else list(models.values())}
    if any(mistakes.product_of(name, model.parameters) for name in model.parameters):
        table["parameters"] = list(model.parameters)
    return table | {"rescaled": True} if model.rescaled else table


def _names(**lists: tuple[str, ...] | None) -> Fields:
    return {key: list(names) for key, names in lists.items() if names}


def _spelled(array: Array) -> object:
    return each(exact.verbatim, array).tolist()
