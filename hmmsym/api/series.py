"""Series of a rate or of D_N."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from hmmsym.answers.path import answer
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking import verification
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import (
    AsSeries,
)
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import ask
from hmmsym.question.statistics import (
    Expectation,
    Statistic,
)
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, INFORMATION, Subject

Variables: TypeAlias = "Name | Sequence[Name] | None"
SeriesMethod: TypeAlias = Literal["exact", "operator"] | None


def series_of(
    subject: Subject, verify: bool, statistic: type[Statistic] = Expectation, **options: object
) -> Series | DecimalSeries:
    found: Series | DecimalSeries = answer(ask(subject, AsSeries, statistic, **options))
    return verification.verified(found) if verify else found


def kl_series(
    p: ModelLike,
    q: ModelLike,
    order: int,
    *,
    n: int | None = None,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    method: SeriesMethod = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The divergence rate D(P‖Q) as Σ (a_k + b_k·log ε)·ε^k, for k from 0 to `order`, exactly.

    Other parameters stay symbolic. The models may have zeros and memory, so long as some likely
    word makes the belief forget its past. docs/methods/series.md has the hypotheses.

    Parameters
    ----------
    p, q : ModelLike
        P generates the data and Q scores it.
    order : int
    n : int, optional
        Expand D_n, and not the rate.
    var : name or list of names, optional
        By default epsilon, delta or the only parameter. Several are expanded by total degree.
    around : NumberLike
        The point of expansion.
    digits : int, optional
        Give decimals, which exist also at interior points and where a coefficient is an infinite
        sum.
    method : {"exact", "operator"}, optional
        How decimals are found. By default, exactly if that is possible.
    verify : bool
        Check the result, as `verify` does.
    bits : bool
        Bits in place of nats.

    Returns
    -------
    Series or DecimalSeries
        The second with `digits`.

    Raises
    ------
    HypothesisError
        If the rate is infinite, or a coefficient has no finite form that can be found. With rare
        transitions, bursts or slips, also past order 1. The message names the highest order.
    LimitError
        If the order is too high for these models.

    Examples
    --------
    >>> p, q = hs.example("p-snr"), hs.example("q-snr")
    >>> hs.kl_series(p, q, order=20)[3]
    -419272274723/27227340000
    """
    subject = Subject.of([p, q], DIVERGENCE, bits=bits)
    return series_of(
        subject, verify, order=order, n=n, var=var, around=around, digits=digits, method=method
    )


def entropy_series(
    p: ModelLike,
    order: int,
    *,
    n: int | None = None,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    method: SeriesMethod = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The entropy rate as Σ (a_k + b_k·log ε)·ε^k, for k from 0 to `order`, exactly.

    Parameters
    ----------
    p : ModelLike
    order, n, var, around, digits, method, verify, bits
        As in `kl_series`.

    Returns
    -------
    Series or DecimalSeries

    Raises
    ------
    HypothesisError, LimitError
        As in `kl_series`.

    Examples
    --------
    >>> hs.entropy_series(hs.binary_symmetric(), 1)[1]
    2*(1 - 2*p)*log((1 - p)/p)
    """
    subject = Subject.of([p], bits=bits)
    return series_of(
        subject, verify, order=order, n=n, var=var, around=around, digits=digits, method=method
    )


def cross_entropy_series(
    p: ModelLike,
    q: ModelLike,
    order: int,
    *,
    n: int | None = None,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    method: SeriesMethod = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The cross-entropy rate −E_P log Q as a series. Only Q's belief needs to forget.

    Parameters
    ----------
    p, q : ModelLike
    order, n, var, around, digits, method, verify, bits
        As in `kl_series`.

    Returns
    -------
    Series or DecimalSeries

    Raises
    ------
    HypothesisError, LimitError
        As in `kl_series`.

    Examples
    --------
    >>> hs.cross_entropy_series(hs.iid([1, 0]), hs.iid(["1 - x", "x"]), 3)[:]
    [0, 1, 1/2, 1/3]
    """
    subject = Subject.of([p, q], CROSS_ENTROPY, bits=bits)
    return series_of(
        subject, verify, order=order, n=n, var=var, around=around, digits=digits, method=method
    )


def information_series(
    source: ModelLike,
    channel: ChannelLike,
    order: int,
    *,
    n: int | None = None,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    method: SeriesMethod = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The mutual information rate of a source and its output through a channel, as a series.

    Parameters
    ----------
    source : ModelLike
    channel : Channel
    order, n, var, around, digits, method, verify, bits
        As in `kl_series`.

    Returns
    -------
    Series or DecimalSeries

    Raises
    ------
    HypothesisError, LimitError
        As in `kl_series`.

    Examples
    --------
    >>> flips = hs.Channel([["1 - x", "x"], ["x", "1 - x"]])
    >>> hs.information_series(hs.iid([0.5, 0.5]), flips, 2)[:]
    [log(2), log(x) - 1, 1/2]
    """
    subject = Subject.of([source, channel], INFORMATION, bits=bits)
    return series_of(
        subject, verify, order=order, n=n, var=var, around=around, digits=digits, method=method
    )
