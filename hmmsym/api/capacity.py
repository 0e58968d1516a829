"""The capacity of a channel under a constraint."""

from typing import cast

from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.api.arguments import number
from hmmsym.api.series import Variables, series_of
from hmmsym.formats.libraries import ChannelLike, as_channel
from hmmsym.model.hmm import ModelLike
from hmmsym.question.options import NumberLike
from hmmsym.question.statistics import ChannelCapacity
from hmmsym.question.subjects import Subject
from hmmsym.results.attained import Capacity


def capacity(
    source: ModelLike, channel: ChannelLike, digits: int | None = None, *, bits: bool = False
) -> Capacity:
    """The greatest information rate of any source that emits only the words of this one.

    It is proved from both sides, to at most 13 digits. docs/methods/capacity.md has the proof.

    Parameters
    ----------
    source : ModelLike
        Only its words count, so its parameters need no values. A finite list of forbidden words
        must describe them. For no constraint, give any source that can emit every word.
    channel : Channel
        Memoryless, or with a state that its last few inputs fix.
    digits : int, optional
        By default, as many as a few seconds buy.
    bits : bool
        Bits in place of nats.

    Returns
    -------
    Capacity
        A `Certified` with its `floor`, its `ceiling`, and an `input` source that attains the floor.

    Raises
    ------
    HypothesisError
        If the constraint or the channel is not of those kinds.

    Examples
    --------
    >>> round(hs.capacity(hs.example("golden"), hs.binary_symmetric_channel(0.05), bits=True), 12)
    0.519684268668
    """
    subject = Subject.of([source, as_channel(channel)], bits=bits)
    return cast(Capacity, number(subject, ChannelCapacity, digits=digits))


def capacity_series(
    source: ModelLike,
    channel: ChannelLike,
    order: int,
    *,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The capacity as Σ ε^k·P_k(log ε), where P_k is a polynomial of a degree up to k.

    The series is formal, as its remainder is not proved. Its cost grows exponentially with the
    order, and exact coefficients cost far more than decimals.

    Parameters
    ----------
    source : ModelLike
        As in `capacity`.
    channel : Channel
        Memoryless, and noiseless at the point of expansion.
    order, var, around, digits, bits
        As in `kl_series`.
    verify : bool
        Hold the series against certified capacities near the point.

    Returns
    -------
    Series or DecimalSeries
        The second with `digits`.

    Raises
    ------
    HypothesisError
        If the constraint or the channel is not of those kinds.
    LimitError
        If the order is too high.

    Examples
    --------
    >>> hs.capacity_series(hs.example("golden"), hs.example("flip"), 2, digits=8)[2]
    0.44610725 + 0.19785925*log(epsilon) + 0.07331263*log(epsilon)**2
    """
    subject = Subject.of([source, as_channel(channel)], bits=bits)
    return series_of(
        subject, verify, ChannelCapacity, order=order, var=var, around=around, digits=digits
    )
