"""Quantities on N symbols (Zuk 1, 2, 4)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, TypeAlias, cast

from hmmsym.algebra.fields import normal
from hmmsym.algebra.rational import ZERO
from hmmsym.answers.path import answer
from hmmsym.api.arguments import Second, require_no_number
from hmmsym.formats.libraries import ChannelLike, is_channel
from hmmsym.model import word_laws
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import (
    AtLength,
)
from hmmsym.question.question import ask
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, ENTROPY, INFORMATION, Kind, Subject
from hmmsym.results.finite import Finite
from hmmsym.results.notation import Notation
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import exact

if TYPE_CHECKING:
    from sympy import Expr

Sites: TypeAlias = ModelLike | Sequence[ModelLike]
"""A model, or one for each of the n sites, as `sitewise` makes them."""


def _at_sites(given: Sites | ChannelLike, n: int) -> list[ModelLike | ChannelLike]:
    if not isinstance(given, list | tuple):
        return [cast(ModelLike | ChannelLike, given)]
    if len(given) != n:
        raise InputError(f"a list of models needs one for each of the {n} sites")
    return [*given]


def _finite(given: Sequence[Sites | ChannelLike], n: int, kind: Kind, bits: bool) -> Finite:
    rows = [_at_sites(operand, limits.whole("n", n, 1, limits.WORD_LENGTH)) for operand in given]
    counts = [len(row) for row in rows]
    subject = Subject.of([site for row in rows for site in row], kind, bits=bits)
    found: Finite = answer(ask(subject, AtLength, n=n, sites=counts if max(counts) > 1 else None))
    return found


def finite(p: Sites, q: Sites | Second = None, n: int = 1, *, bits: bool = False) -> Finite:
    """D_N and the block divergence on n symbols, or with one model the entropies, exactly.

    Parameters
    ----------
    p, q : ModelLike, or a list of n
        P generates the data and Q scores it. A list holds a model for each site. With a `Channel`
        for q, the values are informations.
    n : int
        The number of symbols. Every word that P can emit is enumerated.
    bits : bool
        Bits in place of nats.

    Returns
    -------
    Finite
        Its values are oo if only P can emit some word.

    Raises
    ------
    LimitError
        If there are too many possible words. `conditional_values` gives decimals for any n.

    Examples
    --------
    >>> hs.finite(hs.example("golden-mean"), n=2).conditional
    2*log(2)/3
    """
    require_no_number(q, "n")
    if q is None:
        return _finite([p], n, ENTROPY, bits)
    return _finite([p, q], n, INFORMATION if is_channel(q) else DIVERGENCE, bits)


def conditional_kl(p: Sites, q: Sites, n: int, *, bits: bool = False) -> Expr:
    """D_N = E_P log(P(Y_n | Y_1..Y_{n−1})/Q(Y_n | Y_1..Y_{n−1})) (Zuk 4).

    Parameters
    ----------
    p, q, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.conditional_kl(hs.iid([1, 0]), hs.iid([0.5, 0.5]), 3)
    log(2)
    """
    return _finite([p, q], n, DIVERGENCE, bits).conditional


def block_kl(p: Sites, q: Sites, n: int, *, bits: bool = False) -> Expr:
    """The divergence between the laws of the first n symbols (Zuk 2).

    Parameters
    ----------
    p, q, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.block_kl(hs.iid([1, 0]), hs.iid([0.5, 0.5]), 3)
    3*log(2)
    """
    return _finite([p, q], n, DIVERGENCE, bits).block


def conditional_entropy(p: Sites, n: int, *, bits: bool = False) -> Expr:
    """H(Y_n | Y_1..Y_{n−1}).

    Parameters
    ----------
    p, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.conditional_entropy(hs.example("golden-mean"), 2, bits=True)
    2/3
    """
    return _finite([p], n, ENTROPY, bits).conditional


def block_entropy(p: Sites, n: int, *, bits: bool = False) -> Expr:
    """H(Y_1..Y_n).

    Parameters
    ----------
    p, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.block_entropy(hs.iid([0.5, 0.5]), 3, bits=True)
    3
    """
    return _finite([p], n, ENTROPY, bits).block


def conditional_cross_entropy(p: Sites, q: Sites, n: int, *, bits: bool = False) -> Expr:
    """−E_P log Q(Y_n | Y_1..Y_{n−1}).

    Parameters
    ----------
    p, q, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.conditional_cross_entropy(hs.iid([1, 0]), hs.iid(["a", "1 - a"]), 2)
    -log(a)
    """
    return _finite([p, q], n, CROSS_ENTROPY, bits).conditional


def block_cross_entropy(p: Sites, q: Sites, n: int, *, bits: bool = False) -> Expr:
    """−E_P log Q(Y_1..Y_n).

    Parameters
    ----------
    p, q, n, bits
        As in `finite`.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    LimitError
        As in `finite`.

    Examples
    --------
    >>> hs.block_cross_entropy(hs.iid([1, 0]), hs.iid(["a", "1 - a"]), 2)
    -2*log(a)
    """
    return _finite([p, q], n, CROSS_ENTROPY, bits).block


def word_probability(p: ModelLike, word: Sequence[str | int]) -> Expr:
    """The probability that the first symbols are these (Zuk 1).

    Parameters
    ----------
    p : ModelLike
    word : sequence
        Of symbols, by name or by number from 0.

    Returns
    -------
    sympy.Expr

    Raises
    ------
    InputError
        If a symbol is not in the alphabet.

    Examples
    --------
    >>> hs.word_probability(hs.iid(), "011")
    p**2*(1 - p)
    """
    subject = Subject.of([p])
    alphabet = subject.p.alphabet
    places = {str(y): y for y in range(len(alphabet))} | {
        name: y for y, name in enumerate(alphabet)
    }
    for symbol in word:
        if str(symbol) not in (alphabet if isinstance(symbol, str) else places):
            raise InputError(f"{symbol!r} is not in the alphabet {', '.join(alphabet)}")
    value = word_laws.probability(subject.p, [places[str(symbol)] for symbol in word])
    return Notation.of(subject).expression(exact.factored(normal(value)))


def word_probabilities(p: ModelLike, n: int) -> dict[tuple[str, ...], Expr]:
    """The probability of every word of n symbols.

    Parameters
    ----------
    p : ModelLike
    n : int

    Returns
    -------
    dict
        From tuples of the symbols' names to SymPy expressions.

    Raises
    ------
    LimitError
        If there are too many words.

    Examples
    --------
    >>> hs.word_probabilities(hs.iid(), 1)
    {('0',): 1 - p, ('1',): p}
    """
    subject, n = Subject.of([p]), limits.whole("n", n, 1, limits.WORD_LENGTH)
    alphabet, written = subject.p.alphabet, Notation.of(subject).expression
    limits.EXACT_WORDS.check(limits.power(len(alphabet), n))
    possible = word_laws.spelled_out(subject.p, n)
    return {
        tuple(alphabet[y] for y in word): written(exact.factored(normal(possible.get(word, ZERO))))
        for word in product(range(len(alphabet)), repeat=n)
    }
