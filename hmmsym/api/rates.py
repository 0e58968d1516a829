"""Rates as numbers."""

from typing import Literal, TypeAlias

from hmmsym.api.arguments import Second, number, subject_of
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model.hmm import ModelLike
from hmmsym.question.statistics import (
    Expectation,
    Lyapunov,
    PlainSample,
)
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, INFORMATION, Subject
from hmmsym.results.rates import Rate

MethodName: TypeAlias = Literal["exact", "operator", "words", "sampling"]


def kl_rate(
    p: ModelLike,
    q: ModelLike,
    digits: int | None = None,
    *,
    method: MethodName | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """The divergence rate D(P‖Q) = lim E_P log(P(Y_1..Y_n)/Q(Y_1..Y_n)) / n.

    Parameters
    ----------
    p, q : ModelLike
        P generates the data and Q scores it.
    digits : int, optional
        Ask for an error of at most 10^−digits. By default: 15, or what a few seconds buy.
    method : {"exact", "operator", "words", "sampling"}, optional
        By default the best.
    seed : int
        Of any sampling.
    bits : bool
        Bits in place of nats.

    Returns
    -------
    Rate
        `Exact`, `Certified` or `Estimate`. It is infinite if only P can emit some word.

    Raises
    ------
    InputError
        If a parameter has no value and the rate has no closed form.
    HypothesisError
        If the method named does not apply.

    Warns
    -----
    Note
        If the digits are out of reach. The best result is returned, and `reached` is False.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> f"{hs.kl_rate(p, q, digits=25):.22f}"
    '0.0353283456827372583223'
    """
    subject = Subject.of([p, q], DIVERGENCE, bits=bits)
    return number(subject, Expectation, digits=digits, method=method, seed=seed)


def entropy_rate(
    p: ModelLike,
    digits: int | None = None,
    *,
    method: MethodName | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """The entropy rate H(P) = lim −E_P log P(Y_1..Y_n) / n.

    Parameters
    ----------
    p : ModelLike
    digits, method, seed, bits
        As in `kl_rate`.

    Returns
    -------
    Rate

    Raises
    ------
    InputError, HypothesisError
        As in `kl_rate`.

    Examples
    --------
    >>> hs.entropy_rate(hs.example("golden-mean"), bits=True).expr
    2/3
    """
    subject = Subject.of([p], bits=bits)
    return number(subject, Expectation, digits=digits, method=method, seed=seed)


def cross_entropy_rate(
    p: ModelLike,
    q: ModelLike,
    digits: int | None = None,
    *,
    method: MethodName | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """The cross-entropy rate C(P, Q) = lim −E_P log Q(Y_1..Y_n) / n, which is H(P) + D(P‖Q).

    Parameters
    ----------
    p, q, digits, method, seed, bits
        As in `kl_rate`.

    Returns
    -------
    Rate

    Raises
    ------
    InputError, HypothesisError
        As in `kl_rate`.

    Examples
    --------
    >>> hs.cross_entropy_rate(hs.example("p"), hs.iid([0.5, 0.5])).expr
    log(2)
    """
    subject = Subject.of([p, q], CROSS_ENTROPY, bits=bits)
    return number(subject, Expectation, digits=digits, method=method, seed=seed)


def information_rate(
    source: ModelLike,
    channel: ChannelLike,
    digits: int | None = None,
    *,
    method: MethodName | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """The mutual information rate I = H(X) + H(Y) − H(X, Y) of a source X and its output Y.

    Parameters
    ----------
    source : ModelLike
    channel : Channel
    digits, method, seed, bits
        As in `kl_rate`.

    Returns
    -------
    Rate

    Raises
    ------
    InputError
        If the source's symbols are not the channel's inputs, or as in `kl_rate`.

    Examples
    --------
    >>> erasures = hs.Channel([["1 - e", 0, "e"], [0, "1 - e", "e"]])
    >>> hs.information_rate(hs.iid([0.5, 0.5]), erasures, bits=True).expr
    1 - e
    """
    subject = Subject.of([source, channel], INFORMATION, bits=bits)
    return number(subject, Expectation, digits=digits, method=method, seed=seed)


def lyapunov_exponent(
    p: ModelLike,
    q: Second = None,
    digits: int | None = None,
    *,
    method: MethodName | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """The growth rate of the products of Q's matrices on P's words (Zuk's Proposition 1).

    D(P‖Q) = lyapunov_exponent(p) − lyapunov_exponent(p, q).

    Parameters
    ----------
    p, q : ModelLike
        Without Q, the matrices are P's own.
    digits, method, seed, bits
        As in `kl_rate`.

    Returns
    -------
    Rate

    Raises
    ------
    HypothesisError
        If P can emit a word that Q cannot, so that the exponent is −∞.

    Examples
    --------
    >>> hs.lyapunov_exponent(hs.iid([0.5, 0.5])).expr
    -log(2)
    """
    subject = subject_of(p, q, "digits", CROSS_ENTROPY, bits=bits)
    return number(subject, Lyapunov, digits=digits, method=method, seed=seed)


def juang_rabiner(
    p: ModelLike,
    q: ModelLike,
    length: int = 10_000,
    chains: int = 100,
    *,
    seed: int = 0,
    bits: bool = False,
) -> Rate:
    """Juang and Rabiner's estimate: the mean of log(P(w)/Q(w))/length over words w drawn from P.

    It estimates the block divergence over the length, which differs from the rate by
    O(1/length). It is here to be studied: `kl_rate` is far more accurate.

    Parameters
    ----------
    p, q, seed, bits
        As in `kl_rate`.
    length : int
        Of each word.
    chains : int
        The number of words.

    Returns
    -------
    Rate
        An `Estimate` with one standard error, unless it is infinite.

    Raises
    ------
    InputError
        If a parameter has no value.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> 0.03 < hs.juang_rabiner(p, q, length=1000) < 0.04
    True
    """
    subject = Subject.of([p, q], bits=bits)
    return number(subject, PlainSample, length=length, chains=chains, seed=seed)
