"""Models made from other models."""

from typing import Literal

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, parameter
from hmmsym.formats.libraries import ChannelLike, as_channel, as_model
from hmmsym.model import alphabets, composition, real_entries
from hmmsym.model.entries import EntryLike, SympyExpression, argument
from hmmsym.model.gaussian_channels import GaussianChannel
from hmmsym.model.hmm import HMM, ModelLike, wrapped
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.max_entropy import of_most_entropy
from hmmsym.model.parsing import Parser
from hmmsym.model.process import Process
from hmmsym.model.tables import VectorLike
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError


def through(source: ModelLike, channel: ChannelLike) -> HMM:
    """The output of a channel that is fed by a source.

    A source with matrices G_a and a channel with matrices W_ay give Σ_a G_a ⊗ W_ay, on the pairs
    of states that can be reached. A memoryless channel adds no states.

    Parameters
    ----------
    source : model
        Its symbols are the channel's inputs: by name if both have names, or else by position.
    channel : Channel

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If the symbols do not fit the inputs, or the channel needs a start and has none.

    Examples
    --------
    >>> chain = hs.markov_chain([["1 - p", "p"], ["p", "1 - p"]])
    >>> hs.through(chain, hs.binary_symmetric_channel()) == hs.binary_symmetric()
    True
    """
    channel = as_channel(channel)
    model = alphabets.padded(as_model(source), len(channel.input_alphabet))
    if isinstance(channel, GaussianChannel):
        return channel.output(model)
    process = real_entries.tidied(composition.output(model.process, channel))
    return wrapped(process, model.sympy_symbols, channel.sympy_symbols)


def max_entropy(source: ModelLike) -> HMM:
    """The source of most entropy that has the same words, whose rate is the constraint's capacity.

    Only which words the source can emit in the long run counts, so its parameters need no values.

    Parameters
    ----------
    source : model

    Returns
    -------
    HMM
        It is stationary, and its entries are exact algebraic numbers.

    Raises
    ------
    HypothesisError
        If the source has several closed classes of states.

    Examples
    --------
    >>> hs.entropy_rate(hs.max_entropy(hs.rll(1))).expr
    log(1/2 + sqrt(5)/2)
    """
    model = as_model(source)
    return wrapped(of_most_entropy(model.process), pad=model.pad)


def memoryless_path(
    model: ModelLike,
    about: Literal["stationary", "uniform"] | VectorLike = "stationary",
    delta: EntryLike | None = None,
) -> HMM:
    """The almost memoryless family that reaches a given model at δ = 1 (Zuk, section 4.3).

    Its transition matrix is 1·q + δ(M − 1·q).

    Parameters
    ----------
    model : model
        It must be state-emitting.
    about : "stationary", "uniform" or a vector
        The law q.
    delta : number or expression, optional

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If the model is edge-emitting, or `about` is not a law on its states.

    Examples
    --------
    >>> model = hs.binary_symmetric(0.2, 0.1)
    >>> hs.memoryless_path(model).subs(delta=1) == model
    True
    """
    given = as_model(model)
    process, parser = given.process, Parser(given.name)
    if not isinstance(process.matrices, StateEmitting):
        raise InputError("memoryless_path needs a state-emitting model")
    law = _memoryless_row(process, about, parser)
    moves = law + (process.M - law) * np.array([argument(delta, "delta", parser.sympy_symbols)])
    symbols, states = given.symbols, given.state_names
    path = parser.state_emitting(moves, process.emits, process.given_start, symbols, states)
    return wrapped(path, given.sympy_symbols, parser.sympy_symbols, pad=given.pad)


def _memoryless_row(process: Process, about: object, parser: Parser) -> Array:
    if not isinstance(about, str):
        return parser.law_of_states(about, "about", process.labels.states, process.states)
    if about not in ("stationary", "uniform"):
        raise InputError(f'about must be "stationary", "uniform" or a law, not {about!r}')
    if about == "uniform":
        return filled((process.states,), ONE / process.states)
    return process.long_run


def sitewise(model: ModelLike, variable: str | SympyExpression, n: int) -> list[HMM]:
    """A model for each of n sites, with its own copy of a parameter: epsilon_1, …, epsilon_n.

    The finite-N functions take such a list. Site i emits symbol i and makes the move after it.

    Parameters
    ----------
    model : model
    variable : str or SymPy symbol
    n : int

    Returns
    -------
    list of HMM

    Raises
    ------
    InputError
        If the model has no such parameter.

    Examples
    --------
    >>> [site.parameters for site in hs.sitewise(hs.binary_symmetric(0.2), "epsilon", 2)]
    [('epsilon_1',), ('epsilon_2',)]
    """
    given, count = as_model(model), limits.whole("n", n, 0, limits.WORD_LENGTH)
    return [given.subs({variable: parameter(f"{variable}_{i + 1}")}) for i in range(count)]
