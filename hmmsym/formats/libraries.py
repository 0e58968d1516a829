"""The models of hmmlearn, PyDTMC and sofic. None of those is imported to read one."""

from __future__ import annotations

import decimal
import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from hmmsym.algebra import reals
from hmmsym.algebra.arrays import Array, each
from hmmsym.algebra.rational import ONE
from hmmsym.formats.extras import optional
from hmmsym.formats.keys import Fields, channel_from_table, model_from_table
from hmmsym.model.channels import Channel
from hmmsym.model.hmm import HMM, ModelLike, wrapped
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError, note

if TYPE_CHECKING:
    from hmmlearn.hmm import CategoricalHMM


def as_model(model: ModelLike, *, rescale: bool = False, pad: bool = False) -> HMM:
    """An `HMM` as it is, or one made from a model of hmmlearn, PyDTMC or sofic.

    Every function does this to its models. Call it to pass the options, or to look at the result.

    Parameters
    ----------
    model : model
    rescale : bool
        Divide each row of numbers by its sum, however far that is from 1.
    pad : bool
        Beside a model with more symbols, give the last ones probability 0.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If it is no model that hmmsym knows, or its tables fail the checks of `HMM`.

    Examples
    --------
    >>> short = hs.as_model(hs.iid([0.5, 0.5]), pad=True)
    >>> hs.kl_rate(short, hs.iid([0.25, 0.25, 0.5])).expr
    log(2)
    """
    if isinstance(model, HMM):
        if pad and model.densities is None:
            return wrapped(model.process, model.sympy_symbols, pad=True)
        return model
    return model_from_table(_fields(model), rescale=rescale, pad=pad)


class _Transducer(Protocol):
    def transduce(self, word: Any) -> object: ...


ChannelLike: TypeAlias = Channel | _Transducer
"""A `Channel`, or a transducer of sofic."""


def is_channel(value: object) -> bool:
    """Whether `as_channel` is the function for this value."""
    return isinstance(value, Channel) or "Transducer" in _classes(value, "sofic")


def as_channel(channel: ChannelLike) -> Channel:
    """A `Channel` as it is, or one made from a Mealy or Moore transducer of sofic."""
    if isinstance(channel, Channel):
        return channel
    if not is_channel(channel):
        raise InputError(
            f"expected a Channel, or a transducer of sofic, not {type(channel).__name__}. "
            "Build one with hmmsym.Channel, or read its file with hmmsym.load"
        )
    return channel_from_table(_from_sofic_transducer(channel), "")


def _classes(model: object, library: str) -> set[str]:
    """The names of the library's own classes that the model derives from."""
    bases = type(model).__mro__
    return {base.__name__ for base in bases if base.__module__.partition(".")[0] == library}


def _fields(model: Any) -> Fields:
    """The keys of a file that would hold a library's model."""
    if _classes(model, "hmmlearn"):
        return _from_hmmlearn(model)
    if "HiddenMarkovModel" in _classes(model, "pydtmc"):
        return _from_pydtmc(model)
    if "MarkovChain" in _classes(model, "pydtmc"):
        return {"transition": model.p, "states": _unless_made_up(model.states, "")}
    if "MarkovChain" in _classes(model, "sofic"):
        return _from_sofic_chain(model)
    if "MooreHMM" in _classes(model, "sofic"):
        return _from_sofic_moore(model)
    if _classes(model, "sofic") and hasattr(model, "to_mealy"):
        return _from_sofic_mealy(model.to_mealy())
    raise InputError(_not_a_model(model))


def _not_a_model(value: object) -> str:
    """The message for a value that is no model, with advice that fits its type."""
    if isinstance(value, numbers.Number):
        return f"expected a model, not the number {value}"
    if is_channel(value):
        return "expected a model, not a channel. hmmsym.through(source, channel) gives its output"
    problem = (
        f"expected an HMM, or a model of hmmlearn, PyDTMC or sofic, not {type(value).__name__}"
    )
    if isinstance(value, str | PathLike):
        return f"{problem}. Read a file with hmmsym.load"
    if isinstance(value, list | dict) or hasattr(value, "shape"):
        return f"{problem}. Build one from tables with hmmsym.HMM or hmmsym.markov_chain"
    return problem


def _from_hmmlearn(model: Any) -> Fields:
    """The keys of a fitted model that emits one symbol, or one vector, at a time."""
    kind, classes = type(model).__name__, _classes(model, "hmmlearn")
    # Before it had `n_trials`, this class emitted one symbol at a time.
    if "MultinomialHMM" in classes and np.any(np.asarray(getattr(model, "n_trials", 1)) != 1):
        raise InputError(
            f"a {kind} emits counts, not symbols, unless n_trials is 1: fit a CategoricalHMM"
        )
    try:
        emissions = _hmmlearn_emissions(model, classes)
        return emissions | {
            "transition": model.transmat_,
            "start": getattr(model, "startprob_", None),
        }
    except AttributeError as error:
        lacking = f"{(error.name or 'a table').strip('_')}_"
        raise InputError(f"the {kind} is not fitted: it lacks {lacking}") from None


def _hmmlearn_emissions(model: Any, classes: set[str]) -> Fields:
    """The keys for a model's emissions. A variational model has those that it samples from."""
    if classes & {"MultinomialHMM", "CategoricalHMM", "VariationalCategoricalHMM"}:
        return {"emission": model.emissionprob_}
    if "PoissonHMM" in classes:
        return {"poisson": {"rates": model.lambdas_}}
    if "GMMHMM" in classes:
        table, variances = {"means": model.means_, "weights": model.weights_}, model.covars_
    elif classes & {"GaussianHMM", "VariationalGaussianHMM"}:
        # The public `covars_` of a fitted spherical model repeats each matrix for each coordinate.
        table, variances = {"means": model.means_}, model._covars_
    else:
        raise InputError(
            f"the emissions of a {type(model).__name__} are not ones that hmmsym knows"
        )
    if model.covariance_type == "tied":  # one matrix for all states, or all components of a state
        variances = np.stack([variances] * np.shape(model.means_)[-2], axis=-3)
    return {"gaussian": table | {"variances": variances}}


def _from_pydtmc(model: Any) -> Fields:
    """The keys of a hidden model. PyDTMC stores no start, and simulates from a uniform one."""
    return {
        "transition": model.p,
        "emission": model.e,
        "start": [ONE / len(model.p)] * len(model.p),
        "states": _unless_made_up(model.states, "P"),
        "symbols": _unless_made_up(model.symbols, "E"),
    }


def _unless_made_up(labels: Sequence[str], prefix: str) -> Sequence[str] | None:
    made_up = [f"{prefix}{i + 1}" for i in range(len(labels))]
    return None if list(labels) == made_up else labels


def _from_sofic_chain(model: Any) -> Fields:
    states = _sofic_states(model, matrices=1)
    return _sofic_fields(model) | {"transition": _sofic_matrix(model.transitions(), states)}


def _from_sofic_moore(model: Any) -> Fields:
    """The keys of a state-emitting model. sofic itself would multiply the matrices in floats."""
    emitted = [model.graph.state_attrs(s).get("emission_dist") or {} for s in model.states()]
    symbols = _in_order(model.observation_alphabet, *emitted)
    limits.ENTRIES.check(len(emitted) * (len(emitted) + len(symbols)))
    emission = [[law.get(symbol, 0) for symbol in symbols] for law in emitted]
    return _from_sofic_chain(model) | {"emission": emission, "symbols": list(map(str, symbols))}


def _from_sofic_mealy(model: Any) -> Fields:
    moves = defaultdict(list)
    for move in model.transitions():
        moves[move.data["emission"]].append(move)
    symbols = _in_order(model.observation_alphabet, moves)
    states = _sofic_states(model, matrices=len(symbols))
    edges = [_sofic_matrix(moves[symbol], states) for symbol in symbols]
    return _sofic_fields(model) | {"edges": edges, "symbols": list(map(str, symbols))}


def _from_sofic_transducer(machine: Any) -> Fields:
    """The keys of a channel with states. A Moore machine emits the output of the state it enters.

    As in sofic, a move without a probability is certain, the initial states are equally likely,
    and an input that a state has no move for leads to a state that emits "?" for ever.
    """
    if hasattr(machine, "semiring"):
        raise InputError("a weighted transducer is no channel: give a MealyMachine with `prob`")
    first = list(machine.initial_states or machine.states())
    start = getattr(machine, "initial_distribution", None) or dict.fromkeys(first, ONE / len(first))
    if hasattr(machine, "complete") and not machine.is_complete():
        note("the transducer lacks a move for some input, after which it emits '?' for ever")
        machine = machine.complete()
    is_moore, (inputs, outputs) = hasattr(machine, "set_output"), machine.alphabets()
    if is_moore:
        outputs |= {machine.graph.state_attrs(s).get("output") for s in machine.states()} - {None}
    moves = defaultdict(list)
    for move in machine.transitions():
        output = (machine.graph.state_attrs(move.target) if is_moore else move.data).get("output")
        if move.data.get("symbol") not in inputs or output not in outputs or type(output) is object:
            raise InputError("a channel takes one symbol and gives one at each move: no EPSILON")
        moves[move.data["symbol"], output].append(move)
    states, symbols = _sofic_states(machine, len(inputs) * len(outputs)), _in_order(outputs)
    models = {
        str(a): {
            "edges": [_sofic_matrix(moves[a, y], states, unmarked=1) for y in symbols],
            "symbols": list(map(str, symbols)),
            "states": _sofic_names(states),
        }
        for a in _in_order(inputs)
    }
    return {"input": models, "start": [start.get(state, 0) for state in states]}


def _sofic_states(model: Any, matrices: int) -> list[Hashable]:
    """The states, if so many dense matrices on them are within the limit on entries."""
    states = list(model.states())
    limits.ENTRIES.check(matrices * len(states) ** 2)
    return states


def _in_order(*alphabets: Iterable[Hashable]) -> list[Hashable]:
    """The symbols of all the alphabets, sorted, since sofic keeps no order."""

    def order(symbol: Hashable) -> tuple[float, str]:
        return (int(symbol) if isinstance(symbol, numbers.Integral) else np.inf, str(symbol))

    return sorted(set().union(*alphabets), key=order)


def _sofic_names(states: Sequence[Hashable]) -> list[str] | None:
    names = list(map(str, states))
    return names if len(set(names)) == len(names) else None


def _sofic_fields(model: Any) -> Fields:
    states, start = list(model.states()), model.initial_distribution
    law = [start.get(state, 0) for state in states] if start else None
    return {"states": _sofic_names(states), "start": law}


def _sofic_matrix(
    moves: Iterable[Any], states: Sequence[Hashable], unmarked: int = 0
) -> list[list[object]]:
    """The moves' probabilities, with parallel ones added. `unmarked` stands for a missing one."""
    parallel = defaultdict(list)
    for move in moves:
        parallel[move.source, move.target].append(move.data.get("prob", unmarked))
    return [[_exact_sum(parallel.get((a, b), [0])) for b in states] for a in states]


def _exact_sum(values: Sequence[Any]) -> object:
    """The sum, in which floats count as their shortest decimals."""
    if not all(isinstance(value, float) for value in values):
        return sum(values)
    with decimal.localcontext(prec=decimal.MAX_PREC):
        return sum(decimal.Decimal(str(value)) for value in values)


def to_hmmlearn(model: ModelLike) -> CategoricalHMM:
    """A fitted `CategoricalHMM` of the same process, in doubles.

    An edge-emitting model gets a state for each pair of a symbol and a state that can follow it.

    Parameters
    ----------
    model : model

    Returns
    -------
    hmmlearn.hmm.CategoricalHMM

    Raises
    ------
    InputError
        If a parameter has no value, or hmmlearn is not installed.

    Examples
    --------
    >>> hs.to_hmmlearn(hs.binary_symmetric(0.2, 0.1)).transmat_.tolist()
    [[0.8, 0.2], [0.2, 0.8]]
    """

    def doubles(array: Array) -> Array:
        return each(lambda entry: reals.approximate(entry, 64), array).astype(float)

    process = as_model(model).process
    if free := ", ".join(reals.free(process.parameters)):
        raise InputError(f"hmmlearn needs a value for {free}: use model.subs")
    start, matrices = process.initial_in(doubles), process.matrices.mapped(doubles)
    transition, emission = matrices.M, matrices.emits
    if isinstance(matrices, EdgeEmitting):
        symbols, targets = np.nonzero(matrices.G.sum(axis=1))
        entering = matrices.G[symbols, :, targets].T  # [old state, new state]
        start, transition = start @ entering, entering[targets]
        emission = np.eye(process.alphabet_size)[symbols]
    hmm = optional("hmmlearn.hmm", "hmmlearn")
    result = hmm.CategoricalHMM(len(start), n_features=process.alphabet_size)
    result.startprob_, result.transmat_, result.emissionprob_ = start, transition, emission
    return result
