"""A source X through a channel: the output Y, the pair (X, Y), and their mutual information.

Let the source have matrices G_a, and the channel W_ay on its own states, for input a and output y.
The pair has the matrices G_a ⊗ W_ay, and the output has Σ_a G_a ⊗ W_ay. Only those product states
are kept that the start can reach.

A channel that has a start is independent of the source at first. One that has none is taken to
have been running on this source for ever: see `_start`.
"""

from itertools import product
from pathlib import PurePath

import numpy as np

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.alphabets import over, padding_advice, renumbered
from hmmsym.model.channels import Channel, exact_matrix
from hmmsym.model.matrices import EdgeEmitting, Matrices, StateEmitting
from hmmsym.model.process import Labels, Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.model.tables import some
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError


def output(source: Process, channel: Channel) -> Process:
    """The process Y. A state-emitting source keeps its states through a memoryless channel."""
    source = on_inputs(source, channel)
    name = f"{source.name or 'a source'} through {PurePath(channel.name).stem or 'a channel'}"
    symbols = _output_symbols(source, channel)
    labels = Labels(name, symbols, source.labels.states, source.labels.rescaled or channel.rescaled)
    if channel.is_memoryless and isinstance(source.matrices, StateEmitting):
        matrices = StateEmitting(source.M, source.emits @ exact_matrix(channel))
        return Process(matrices, source.given_start, labels)
    return _on_product(_pair_edges(source, channel).sum(axis=0), source, channel, labels)


def information(source: Process, channel: Channel) -> Quantity:
    """I(X; Y) = H(X) + H(Y) − H(X, Y).

    For a memoryless channel W this is H(Y) + E log W(Y | X). With u the uniform law of the inputs,
    the last term is C(X, u) − C((X, Y), u·W). Memoryless models score both, so both are exact.
    """
    x = on_inputs(source, channel)
    y, pair = output(x, channel), _pair(x, channel)
    if not channel.is_memoryless:
        return Quantity((Term(+1, x, x), Term(+1, y, y), Term(-1, pair, pair)))
    law = filled((1, x.alphabet_size), ONE / x.alphabet_size)
    labels = Labels("uniform inputs", x.labels.symbols)
    uniform = Process(StateEmitting(filled((1, 1), ONE), law), None, labels)
    terms = Term(+1, y, y), Term(-1, pair, _pair(uniform, channel)), Term(+1, x, uniform)
    return Quantity(terms)


def information_density(source: Process, channel: Channel) -> Quantity:
    """log P(X, Y) − log P(X) − log P(Y) up to a constant, as terms that have one source.

    `information` has the same mean and is cheaper, but a variance needs every term to score the
    same words. Here all score the pair (X, Y). The model of X takes Y for uniform noise, and that
    of Y takes X for it, which adds the same constant at every symbol.
    """
    x = on_inputs(source, channel)
    y, joint = output(x, channel), _pair_edges(x, channel)
    inputs, outputs = joint.shape[:2]
    names = tuple(f"({a},{b})" for a in channel.input_alphabet for b in y.alphabet)
    pair = _on_product(np.concatenate(joint), x, channel, Labels(symbols=names))
    of_x = Process(EdgeEmitting(x.G.repeat(outputs, axis=0) / outputs), x.given_start)
    of_y = Process(EdgeEmitting(np.tile(y.G, (inputs, 1, 1)) / inputs), y.given_start)
    return Quantity((Term(+1, pair, of_x), Term(+1, pair, of_y), Term(-1, pair, pair)))


def against_independence(source: Process, channel: Channel) -> tuple[Process, Process]:
    """The pair (X, Y), and the pair of independent processes with the laws of X and of Y."""
    (_, pair, of_x), (_, _, of_y), _ = information_density(source, channel)
    limits.ENTRIES.check(len(pair.G) * (of_x.states * of_y.states) ** 2)
    edges = np.array(list(map(np.kron, of_x.G, of_y.G))) * len(pair.G)
    return pair, Process(EdgeEmitting(edges), np.kron(of_x.initial, of_y.initial))


def on_inputs(source: Process, channel: Channel) -> Process:
    """The source with a symbol for each of the channel's inputs, in their order."""
    inputs = channel.input_alphabet
    sender, receiver = source.name or "the source", channel.name or "the channel"
    if source.labels.symbols and channel.inputs:
        source = renumbered(source, channel.inputs)
        emitted = [a for a, states in zip(source.alphabet, source.can_emit.T) if states.any()]
        if strays := [symbol for symbol in emitted if symbol not in inputs]:
            raise InputError(
                f"{sender} emits {strays[0]!r}, which is not an input of {receiver} "
                f"(inputs: {some(inputs)})"
            )
        return over(source, inputs)
    if source.alphabet_size != len(inputs):
        advice = "Name the source's `symbols` and the channel's `inputs` to match them"
        if source.alphabet_size < len(inputs):
            advice += f" or, {padding_advice()}"
        raise InputError(
            f"{sender} has {source.alphabet_size} symbols, and {receiver} has {len(inputs)} "
            f"inputs. {advice}"
        )
    return over(source, inputs) if set(source.alphabet) == set(inputs) else source


def _output_symbols(source: Process, channel: Channel) -> tuple[str, ...] | None:
    """A square channel that names nothing hands on the source's names."""
    if channel.symbols or channel.inputs or len(channel.alphabet) != source.alphabet_size:
        return channel.symbols
    return source.labels.symbols


def _pair(source: Process, channel: Channel) -> Process:
    """The process (X, Y), whose symbols are the pairs that the channel allows."""
    allowed = np.array([response.can_emit.any(axis=0) for response in channel.responses])
    inputs, outputs = np.nonzero(allowed)
    names = tuple(f"{source.alphabet[a]}→{channel.alphabet[y]}" for a, y in zip(inputs, outputs))
    name = f"{source.name or 'a source'} with the output of {channel.name or 'a channel'}"
    if channel.is_memoryless and isinstance(source.matrices, StateEmitting):
        matrices = StateEmitting(source.M, source.emits[:, inputs] * exact_matrix(channel)[allowed])
        return Process(matrices, source.given_start, Labels(name, names, source.labels.states))
    return _on_product(_pair_edges(source, channel)[allowed], source, channel, Labels(name, names))


def _pair_edges(source: Process, channel: Channel) -> Array:
    """G_a ⊗ W_ay, at [input, output, product state, next product state]."""
    pairs, states = source.alphabet_size * len(channel.alphabet), source.states * channel.states
    limits.ENTRIES.check(pairs * states**2)
    by_input = zip(source.G, channel.responses)
    return np.array([[np.kron(sent, W) for W in response.G] for sent, response in by_input])


def _on_product(edges: Array, source: Process, channel: Channel, labels: Labels) -> Process:
    """The process with these matrices, on the product states that it can reach."""
    states = tuple(f"{x},{c}" for x, c in product(_states(source), _states(channel.responses[0])))
    is_named = source.labels.states or channel.responses[0].labels.states
    labels = Labels(labels.name, labels.symbols, states if is_named else None, labels.rescaled)
    matrices = EdgeEmitting(edges)
    whole = Process(matrices, _start(matrices.M, source, channel), labels)
    kept = whole.on_states(whole.reachable)
    return Process(_simplest(kept.matrices), kept.given_start, kept.labels)


def _states(process: Process) -> tuple[str, ...]:
    return process.labels.states or tuple(str(i + 1) for i in range(process.states))


def _simplest(matrices: Matrices) -> Matrices:
    """The state-emitting form, if in each state the symbol and the move are independent."""
    factored = StateEmitting(matrices.M, matrices.emits)
    return factored if (factored.G == matrices.G).all() else matrices


def _start(transition: Array, source: Process, channel: Channel) -> Array | None:
    """The law of the first product state, or None for the only stationary law.

    If the channel has no start and moves whatever its input, it begins in its own stationary law.
    If its moves depend on the input, it begins in its long-run law given the source's state.
    """
    first = channel.responses[0]
    if first.given_start is not None:
        return np.kron(source.initial, first.given_start)
    recurrent = {x for members in source.closed_classes for x in members}
    moves = transition.astype(bool)
    roots = [x * channel.states + c for x in recurrent for c in range(channel.states)]
    closed = chains.closed_classes(moves, roots)
    if source.given_start is None and len(closed) == 1:
        return None
    if all((response.M == first.M).all() for response in channel.responses):
        return np.kron(source.initial, first.initial)
    if len(closed) > len(source.closed_classes) or not recurrent >= set(source.start_support):
        raise InputError(
            f"{channel.name or 'the channel'} needs a `start`: the long run of "
            f"{source.name or 'the source'} does not decide which state it begins in"
        )
    long_run = filled((len(transition),), ZERO)
    for members in closed:
        long_run[members] = chains.stationary(transition[np.ix_(members, members)])
    laws = long_run.reshape(source.states, channel.states)
    start = filled(laws.shape, ZERO)
    for x in np.flatnonzero(source.initial):
        start[x] = laws[x] * (source.initial[x] / laws[x].sum())
    return start.ravel()
