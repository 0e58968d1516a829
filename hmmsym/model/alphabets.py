"""Matching the symbols of several models.

Models that all name their symbols are matched by name, and a symbol that one lacks has probability
0 there. Otherwise they are matched by position. Names that only count, as 0, 1 or V1, V2 do, stand
for positions unless all models count in the same way.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from hmmsym.model.hmm import HMM, wrapped
from hmmsym.model.process import Process
from hmmsym.model.tables import TOOL_PREFIXES, Names, numbering, some, union
from hmmsym.runtime import wording
from hmmsym.runtime.errors import InputError, note


def over(process: Process, alphabet: Names) -> Process:
    """The process with these symbols in this order. It never emits those that are new to it."""
    if process.alphabet == alphabet:
        return process
    places = {symbol: place for place, symbol in enumerate(process.alphabet)}
    matrices = process.matrices.on_symbols([places.get(symbol) for symbol in alphabet])
    symbols = alphabet if process.labels.symbols else None
    return Process(matrices, process.given_start, replace(process.labels, symbols=symbols))


def positions(count: int) -> Names:
    return tuple(map(str, range(count)))


def padded(model: HMM, count: int) -> HMM:
    """The model with last symbols added, up to `count`, if its symbols are positions and it may."""
    if model.pad and set(model.alphabet) < set(positions(count)):
        return _model_over(model, positions(count))
    return model


def padding_advice() -> str:
    option = wording.either(python="`pad=True` in `HMM`, `load` or `as_model`", command="--pad")
    return f"if the shorter never saw the last symbols, use {option}"


def _count_differently(namings: Sequence[Names]) -> bool:
    """Whether all only count, and as different tools would: 0, 1 beside 1, 2 or V1, V2."""
    counts = [found for names in namings if len(names) > 1 and (found := numbering(names))]
    prefixes, firsts = {prefix for prefix, _ in counts}, {names[0] for _, names in counts}
    comparable = len(prefixes) == 1 or prefixes <= set(TOOL_PREFIXES)
    return len(counts) == len(namings) and comparable and len(firsts) > 1


def _in_counting_order(names: Names) -> Names:
    found = numbering(names)
    return found[1] if found else names


def _renamed(process: Process, symbols: Names | None) -> Process:
    """The process with the symbols that it counts in their order, and then under these names."""
    process = over(process, _in_counting_order(process.alphabet))
    return replace(process, labels=replace(process.labels, symbols=symbols))


def renumbered(process: Process, names: Names) -> Process:
    """The process under these names, if they and its own count the same symbols differently."""
    own = process.alphabet
    if len(own) != len(names) or not _count_differently([own, names]):
        return process
    note(f"the symbols {some(own)} and {some(names)} only count, and were matched in that order")
    return _renamed(process, _in_counting_order(names))


def _counted_alike(models: Sequence[HMM]) -> tuple[HMM, ...]:
    """The models with one way of counting their symbols, if all count them, in several ways."""
    if not _count_differently([model.alphabet for model in models]):
        return tuple(models)
    longest = max(models, key=lambda model: (len(model.alphabet), bool(model.symbols)))
    names, alike = _in_counting_order(longest.alphabet), []
    for model in models:
        own = model.alphabet
        if len(own) < len(names) and not model.pad and names[0] not in (model.symbols or ()):
            raise InputError(
                f"the alphabets differ: {model.name or 'one model'} counts {some(own)}, and "
                f"{longest.name or 'another'} counts {some(names)}. These could be names or "
                f"positions. List the same `symbols` in both or, {padding_advice()}"
            )
        rename = renumbered if model.symbols else _renamed
        process = over(rename(model.process, names[: len(own)]), names)
        alike.append(wrapped(process, model.sympy_symbols, pad=model.pad))
    return tuple(alike)


def aligned(*models: HMM) -> list[HMM]:
    """The models with their symbols in one order, if their alphabets can be compared."""
    models = _counted_alike(models)
    named = {frozenset(model.symbols): model for model in models if model.symbols}
    apart = ((named[a], named[b]) for a, b in combinations(named, 2) if a.isdisjoint(b))
    if strangers := next(apart, None):
        first, second = strangers
        raise InputError(
            f"the alphabets have no name in common: {first.name or 'one model'} has "
            f"{some(first.alphabet)}, and {second.name or 'another'} has {some(second.alphabet)}. "
            "Give them the same `symbols`, or none to match them by position"
        )
    return on_one_alphabet(models)


def on_one_alphabet(models: Sequence[HMM]) -> list[HMM]:
    """The models with their symbols in one order, even if they share none."""
    if all(model.symbols for model in models):
        alphabet = union(model.symbols for model in models)
        return [_model_over(model, alphabet) for model in models]
    longest = max(models, key=lambda model: len(model.alphabet))
    count = len(longest.alphabet)
    models = [padded(model, count) for model in models]
    if short := next((model for model in models if len(model.alphabet) < count), None):
        raise InputError(
            f"the alphabets differ: {short.name or 'one model'} has {len(short.alphabet)} symbols "
            f"and {longest.name or 'another'} has {count}. Name `symbols` in each to match them "
            f"or, {padding_advice()}"
        )
    namings = {model.symbols for model in models if model.symbols}
    if all(set(names) == set(positions(count)) for names in namings):
        return [_model_over(model, positions(count)) for model in models]
    if len(namings) > 1:
        plain = next(model for model in models if not model.symbols)
        raise InputError(
            f"{plain.name or 'a model'} needs `symbols`: the others name theirs differently"
        )
    return list(models)


def _model_over(model: HMM, alphabet: Names) -> HMM:
    if model.alphabet == alphabet:
        return model
    return wrapped(over(model.process, alphabet), model.sympy_symbols, pad=model.pad)
