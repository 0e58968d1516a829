"""The standard sources. An argument left out stays symbolic."""

from dataclasses import replace
from itertools import product

import numpy as np

from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar, parameter
from hmmsym.model import tables
from hmmsym.model.entries import EntryLike, argument, located
from hmmsym.model.hmm import HMM, wrapped
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.parsing import Parser, identity
from hmmsym.model.process import Labels, Process
from hmmsym.model.tables import EntryTable, MatrixLike, NamesLike, VectorLike
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError


def iid(probabilities: VectorLike = ("1 - p", "p")) -> HMM:
    """Independent symbols with one law.

    Parameters
    ----------
    probabilities : vector
        The keys of a dictionary name the symbols.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If it is not a law.

    Examples
    --------
    >>> hs.iid({"heads": 0.6, "tails": 0.4}).alphabet
    ('heads', 'tails')
    """
    return HMM([[1]], [probabilities])


def markov_chain(
    transition: MatrixLike = (("1 - a", "a"), ("b", "1 - b")),
    start: VectorLike | None = None,
    *,
    states: NamesLike | None = None,
    rescale: bool = False,
) -> HMM:
    """A Markov chain that emits its state. For a higher order, see `markov_source`.

    Parameters
    ----------
    transition : matrix
        Its labels, if it has any, name the states and so the symbols.
    start, states, rescale
        As in `HMM`.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If the matrix is not stochastic.

    Examples
    --------
    >>> hs.markov_chain({"dry": {"dry": 0.75, "wet": 0.25}, "wet": {"dry": 1}}).stationary
    Matrix([[4/5, 1/5]])
    """
    parser = Parser(rescale=rescale)
    return wrapped(parser.chain(transition, start, states), parser.sympy_symbols)


def markov_source(
    order: int, probabilities: MatrixLike | None = None, *, symbols: int | NamesLike | None = None
) -> HMM:
    """A Markov chain of any order: the law of a symbol depends on the `order` symbols before it.

    A hidden state is such a context, and emits its own last symbol.

    Parameters
    ----------
    order : int
        From 0.
    probabilities : matrix, optional
        A row for each context, oldest symbol first, in the order 00, 01, 10, 11 or labelled so.
        Longer names are joined by commas. Left out, the chance of 1 after 01 is `p_01` for two
        symbols, and `p_01_1` for more.
    symbols : int or list of str, optional
        Their number or their names. By default the columns of `probabilities`, or 2.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If there is not one law for each context.
    LimitError
        If there are too many contexts.

    Examples
    --------
    >>> hs.markov_source(2).parameters
    ('p_00', 'p_01', 'p_10', 'p_11')
    """
    order, parser = limits.whole("order", order, 0), Parser()
    table = None
    if probabilities is not None:
        with located("probabilities"):
            table = tables.read_table(probabilities, parser.sympy_symbols)
    if isinstance(symbols, int | np.integer):
        size, names = limits.whole("symbols", symbols, 1), None
    else:
        names = tables.read_names(symbols, "symbols") or (table.columns if table else None)
        size = len(names) if names else table.width if table else 2
    limits.ENTRIES.check(max(limits.power(size, 2 * order), size, order))
    alphabet = names or tuple(map(str, range(size)))
    joint = "" if all(len(symbol) == 1 for symbol in alphabet) else ","
    contexts = tuple(map(joint.join, product(alphabet, repeat=order)))
    if table is None:
        rows = np.array([_free_law(word, size) for word in product(range(size), repeat=order)])
    else:
        rows = _context_laws(parser, parser.on_symbols(table, names), contexts, size)
    if order == 0:
        return _source(parser, identity(1), rows, Labels(symbols=names))
    count = len(contexts)
    moves = filled((count, count), ZERO)
    for context, symbol in product(range(count), range(size)):
        moves[context, (context * size + symbol) % count] = rows[context, symbol]
    emits = identity(size)[np.arange(count) % size]
    return _source(parser, moves, emits, Labels(symbols=names, states=contexts))


def _source(parser: Parser, moves: Array, emits: Array, labels: Labels) -> HMM:
    """A model from exact matrices whose rows are known to sum to 1."""
    process = Process(StateEmitting(moves, emits), None, replace(labels, rescaled=parser.rescaled))
    parser.refuse_missing_stars(process.parameters)
    return wrapped(parser.checked(process), parser.sympy_symbols)


def _free_law(context: tuple[int, ...], size: int) -> list[Scalar]:
    """A law with a parameter for each symbol but the first."""
    digits = ("" if size <= 10 else "_").join(map(str, context))
    stem = f"p_{digits}" if context else "p"
    names = [stem] if size == 2 else [f"{stem}_{symbol}" for symbol in range(1, size)]
    rest = [parameter(name) for name in names]
    return [ONE - sum(rest, ZERO), *rest]


def _context_laws(parser: Parser, table: EntryTable, contexts: tuple[str, ...], size: int) -> Array:
    with located("probabilities"):
        table = table.with_rows(contexts, "contexts")
        if (table.height, table.width) != (len(contexts), size):
            raise InputError(f"it must be {len(contexts)} by {size}: a row for each context")
    rows = zip(table.cells, contexts)
    return np.array([parser.law(row, table.columns, f"probabilities row {c!r}") for row, c in rows])


def rll(d: int, k: int | None = None, probabilities: VectorLike | None = None) -> HMM:
    """A run-length limited source: between two ones come at least d zeros, and at most k.

    A hidden state is the number of zeros since the last one.

    Parameters
    ----------
    d : int
    k : int, optional
        By default there is no bound.
    probabilities : vector, optional
        The chance of a one after d, d + 1, …, k − 1 zeros. Without k it has one entry, which
        holds from d zeros on. Left out, the chance after i zeros is `p_i`.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If k is less than d, or the probabilities do not fit.

    Examples
    --------
    >>> hs.rll(1, 3).transition.tolist()
    [[0, 1, 0, 0], [p_1, 0, 1 - p_1, 0], [p_2, 0, 0, 1 - p_2], [1, 0, 0, 0]]
    """
    d, parser = limits.whole("d", d, 0), Parser()
    longest = max(d, 1) if k is None else limits.whole("k", k, d)
    limits.ENTRIES.check((longest + 1) ** 2)
    free = range(d, d + 1 if k is None else longest)
    chances: list[Scalar] = [parameter(f"p_{run}") for run in free]
    if probabilities is not None:
        with located("probabilities"):
            vector = tables.read_vector(probabilities, parser.sympy_symbols)
            chances = list(vector.with_columns(tuple(map(str, free)), "runs").values[0])
            if len(chances) != len(free):
                raise InputError(f"it has {len(chances)} entries, and must have {len(free)}")
    last = chances[0] if k is None else ONE
    moves = filled((longest + 1, longest + 1), ZERO)
    for run, chance in enumerate([*([ZERO] * d + chances)[:longest], last]):
        moves[run, 0] += chance
        moves[run, min(run + 1, longest)] += 1 - chance
    return _source(parser, moves, identity(2)[[1] + [0] * longest], Labels())


def even_process(p: EntryLike | None = None) -> HMM:
    """The source in which ones come in pairs, so that a run between zeros has an even length.

    No Markov chain of any order gives it.

    Parameters
    ----------
    p : number or expression, optional
        The chance of starting a pair, when none is open.

    Returns
    -------
    HMM

    Raises
    ------
    InputError
        If p is not a probability.

    Examples
    --------
    >>> hs.word_probability(hs.even_process(), [0, 1, 0])
    0
    """
    parser = Parser()
    pair = argument(p, "p", parser.sympy_symbols)
    edges = [[[1 - pair, 0], [0, 0]], [[0, pair], [1, 0]]]
    return wrapped(parser.edge_emitting(edges, None, None, None), parser.sympy_symbols)
