"""What the public functions share: reading P and Q, and asking for a number."""

import numbers
from typing import TypeAlias

from hmmsym.answers.path import answer
from hmmsym.formats.libraries import ChannelLike, as_channel, is_channel
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import AsNumber
from hmmsym.question.question import ask
from hmmsym.question.statistics import Statistic
from hmmsym.question.subjects import Kind, Subject
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import InputError

Second: TypeAlias = ModelLike | ChannelLike | None
"""After P: nothing for its entropy, Q for a divergence, or a channel for an information."""


def require_no_number(q: object, next_argument: str) -> None:
    """A number in Q's place was meant for the argument after it, which the message names."""
    if isinstance(q, numbers.Number):
        raise InputError(
            f"the second argument is a model, Q. For one model, write {next_argument}={q}"
        )


def subject_of(
    p: ModelLike, q: Second, next_argument: str, kind: Kind | None = None, *, bits: bool = False
) -> Subject:
    """The subject of a function that takes `p, q=None`. The kind is for when q is no channel."""
    require_no_number(q, next_argument)
    operands = [p] if q is None else [p, q]
    return Subject.of(operands, None if is_channel(q) else kind, bits=bits)


def q_or_channel(q: Second, channel: ChannelLike | None) -> Second:
    """The second operand, for a function that also takes a channel by name."""
    if channel is not None and q is not None:
        raise InputError("an information rate takes one source")
    return q if channel is None else as_channel(channel)


def number(subject: Subject, statistic: type[Statistic], **options: object) -> Rate:
    rate: Rate = answer(ask(subject, AsNumber, statistic, **options))
    return rate
