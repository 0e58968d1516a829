"""The field's noisy models. An argument left out stays symbolic, under its own name."""

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.rational import Scalar
from hmmsym.model import laws, tables
from hmmsym.model.entries import EntryLike, Symbols, argument, located
from hmmsym.model.hmm import HMM, wrapped
from hmmsym.model.parsing import Parser, identity
from hmmsym.model.tables import MatrixLike, VectorLike
from hmmsym.runtime.errors import InputError


def _direction(T: MatrixLike, size: int, own: Symbols) -> Array:
    with located("T"):
        table = tables.read_table(T, own).with_rows(None, "states").with_columns(None, "states")
        if (table.height, table.width) != (size, size):
            raise InputError(f"it must be {size} by {size}")
        if wrong := [i for i, row in enumerate(table.cells, 1) if laws.total(row)]:
            raise InputError(f"row {wrong[0]} must sum to 0")
    return table.values


def _model(
    parser: Parser, moves: object, emits: object, start: object = None, symbols: object = None
) -> HMM:
    """A state-emitting model that keeps the SymPy symbols of the arguments read so far."""
    process = parser.state_emitting(moves, emits, start, symbols, None)
    return wrapped(process, parser.sympy_symbols)


def high_snr(
    M: MatrixLike, T: MatrixLike, epsilon: EntryLike | None = None, start: VectorLike | None = None
) -> HMM:
    """A Markov chain seen through the emission matrix R = I + εT (Zuk, section 4.1).

    Parameters
    ----------
    M : matrix
        The transition matrix.
    T : matrix
        The direction of the noise, without labels. Its rows sum to 0.
    epsilon : number or expression, optional
    start : vector, optional
        By default the stationary law.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If M is not stochastic, or T does not fit it.

    Examples
    --------
    >>> hs.high_snr([[0.7, 0.3], [0.4, 0.6]], [[-1, 1], [2, -2]]).emission.tolist()
    [[1 - epsilon, epsilon], [2*epsilon, 1 - 2*epsilon]]
    """
    parser = Parser()
    own = parser.sympy_symbols
    with located("M"):
        size = tables.read_table(M, own).height
    emits = identity(size) + _direction(T, size, own) * argument(epsilon, "epsilon", own)
    return _model(parser, M, emits, start)


def almost_memoryless(
    q: VectorLike,
    T: MatrixLike,
    R: MatrixLike,
    delta: EntryLike | None = None,
    start: VectorLike | None = None,
) -> HMM:
    """A model whose transition matrix is M = 1·q + δT (Zuk, section 4.2).

    Parameters
    ----------
    q : vector
        Every row of M at δ = 0.
    T : matrix
        The direction of the memory, without labels. Its rows sum to 0.
    R : matrix
        The emission matrix.
    delta : number or expression, optional
    start : vector, optional
        By default the stationary law.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If q or a row of R is not a law, or T does not fit.

    Examples
    --------
    >>> hs.almost_memoryless([0.5, 0.5], [[1, -1], [-1, 1]], [[0.9, 0.1], [0.2, 0.8]])
    <HMM: 2 states, 2 symbols, state-emitting, in delta>
    """
    parser = Parser()
    own = parser.sympy_symbols
    with located("q"):
        (row,) = tables.read_vector(q, own).with_columns(None, "states").cells
    law = np.array(parser.law(row, None, "q"), dtype=object)
    moves = law + _direction(T, len(law), own) * argument(delta, "delta", own)
    return _model(parser, moves, R, start)


def binary_symmetric(p: EntryLike | None = None, epsilon: EntryLike | None = None) -> HMM:
    """A bit that flips with probability p, and is read wrongly with probability ε.

    For the noise alone, see `binary_symmetric_channel`.

    Parameters
    ----------
    p, epsilon : number or expression, optional

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If a value is not a probability.

    Examples
    --------
    >>> hs.binary_symmetric(p=0.2).parameters
    ('epsilon',)
    """
    parser = Parser()
    flip = argument(p, "p", parser.sympy_symbols)
    noise = argument(epsilon, "epsilon", parser.sympy_symbols)
    return _model(parser, two_by_two(flip, flip), two_by_two(noise, noise))


def two_by_two(up: Scalar, down: Scalar) -> list[list[Scalar]]:
    """The matrix that takes 0 to 1 with probability `up`, and 1 to 0 with probability `down`."""
    return [[1 - up, up], [down, 1 - down]]


def erasure(p: EntryLike | None = None, epsilon: EntryLike | None = None) -> HMM:
    """A bit that flips with probability p, and is erased to the symbol e with probability ε.

    For the erasures alone, see `erasure_channel`.

    Parameters
    ----------
    p, epsilon : number or expression, optional

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If a value is not a probability.

    Examples
    --------
    >>> hs.erasure().alphabet
    ('0', '1', 'e')
    """
    parser = Parser()
    flip = argument(p, "p", parser.sympy_symbols)
    lost = argument(epsilon, "epsilon", parser.sympy_symbols)
    emits = [[1 - lost, 0, lost], [0, 1 - lost, lost]]
    return _model(parser, two_by_two(flip, flip), emits, symbols=["0", "1", "e"])


def gilbert_elliott(
    b: EntryLike | None = None,
    g: EntryLike | None = None,
    e_good: EntryLike | None = None,
    e_bad: EntryLike | None = None,
) -> HMM:
    """The errors, as symbol 1, of a channel that has a good state and a bad one.

    For the channel itself, see `gilbert_elliott_channel`.

    Parameters
    ----------
    b, g : number or expression, optional
        The probabilities of turning bad, and of turning good.
    e_good, e_bad : number or expression, optional
        The probability of an error in each state.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If a value is not a probability.

    Examples
    --------
    >>> hs.gilbert_elliott(b=0.1, g=0.3).stationary
    Matrix([[3/4, 1/4]])
    """
    parser = Parser()
    own = parser.sympy_symbols
    moves = two_by_two(argument(b, "b", own), argument(g, "g", own))
    emits = two_by_two(argument(e_good, "e_good", own), 1 - argument(e_bad, "e_bad", own))
    return _model(parser, moves, emits)
