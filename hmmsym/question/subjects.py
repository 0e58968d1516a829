"""The first axis of a question: which sum of cross entropies, of which models, in which unit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

from flint import arb

from hmmsym.algebra import reals
from hmmsym.algebra.precision import working_bits
from hmmsym.formats.libraries import ChannelLike, as_channel, as_model, is_channel
from hmmsym.model import alphabets, composition, parameters
from hmmsym.model.channels import Channel, assembled
from hmmsym.model.entries import Symbols, adopt
from hmmsym.model.gaussian_channels import GaussianChannel
from hmmsym.model.hmm import HMM, ModelLike, wrapped
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.runtime.errors import InputError


@dataclass(frozen=True)
class Kind:
    """One kind of subject. A new one needs only a constant below, and its place in `KINDS`.

    `notation` says what it takes, and is one of three: "P" for one model, "P||Q" for two, and "X;Y"
    for a source with a channel. `terms` builds the quantity from those. `density` builds the same
    sum with one source for all its terms, as a variance needs, where `terms` does not.
    """

    name: str  # as sentences and saved results spell it
    letter: str  # as equations do
    notation: Literal["P", "P||Q", "X;Y"]
    terms: Callable[..., Quantity]
    density: Callable[..., Quantity] | None = None

    @property
    def takes_channel(self) -> bool:
        return self.notation == "X;Y"

    def __str__(self) -> str:
        return self.name


ENTROPY = Kind("entropy", "H", "P", Quantity.entropy)
CROSS_ENTROPY = Kind("cross-entropy", "C", "P||Q", Quantity.cross_entropy)
DIVERGENCE = Kind("divergence", "D", "P||Q", Quantity.divergence)
INFORMATION = Kind(
    "information", "I", "X;Y", composition.information, composition.information_density
)
KINDS = {kind.name: kind for kind in (ENTROPY, CROSS_ENTROPY, DIVERGENCE, INFORMATION)}


class Unit(StrEnum):
    """Engines work in nats. This is the one place where a number of nats becomes one of bits."""

    NATS = "nats"
    BITS = "bits"

    @staticmethod
    def of(*, bits: bool) -> Unit:
        return Unit.BITS if bits else Unit.NATS

    def ball(self, nats: arb, power: int = 1) -> arb:
        """A value in nats^power, in this unit to that power."""
        if self is Unit.NATS or not power:
            return nats
        with working_bits(nats.bits() + 256):
            return nats / arb.const_log2() ** power


@dataclass(frozen=True)
class Subject:
    """A kind of quantity, of models whose alphabets are aligned. An information has a `channel`."""

    kind: Kind
    models: tuple[HMM, ...]
    unit: Unit = Unit.NATS
    channel: Channel | None = None

    @staticmethod
    def of(
        operands: Sequence[ModelLike | ChannelLike], kind: Kind | None = None, *, bits: bool = False
    ) -> Subject:
        """The subject that a caller's models mean, checked.

        Unless the kind is named, one model means the entropy, two the divergence, and a source
        with a channel the information.
        """
        last: Any = operands[-1] if operands else None
        channel = as_channel(last) if is_channel(last) else None
        given = [_model(operand) for operand in (operands[:-1] if channel else operands)]
        implied = INFORMATION if channel else ENTROPY if len(given) == 1 else DIVERGENCE
        kind = kind or implied
        if kind.takes_channel != (channel is not None):
            wanted = "two models, and no channel" if channel else "a source and a Channel"
            raise InputError(f"the {kind} takes {wanted}")
        if channel and len(given) != 1:
            raise InputError(f"the {kind} takes one source")
        models = tuple(_comparable(given, channel))
        subject = Subject(kind, models, Unit.of(bits=bits), channel)
        # These raise now, where a start is needed or two SymPy symbols share a name.
        _ = [model.discrete.closed_classes for model in subject.models], subject.sympy_symbols
        return subject

    @property
    def is_continuous(self) -> bool:
        """Whether what is observed has densities. If so, `p`, `q` and `quantity` refuse."""
        return isinstance(self.channel, GaussianChannel) or any(m.densities for m in self.models)

    @property
    def processes(self) -> list[Process]:
        """The finite processes of its models, and those of a channel with a finite alphabet."""
        responses = self.channel.responses if self.channel and not self.is_continuous else ()
        return [*(model.discrete for model in self.models), *responses]

    @property
    def p(self) -> Process:
        """The process that generates the data."""
        return self.models[0].process

    @property
    def q(self) -> Process:
        """The process that scores it, which is P again if there is one model."""
        return self.models[-1].process

    def operands(self, p: Process, q: Process) -> list[Process | Channel]:
        """What the kind's `terms` takes, with these processes for P and Q."""
        if self.channel is not None:
            return [p, self.channel]
        return [p] if self.kind.notation == "P" else [p, q]

    @cached_property
    def quantity(self) -> Quantity:
        return self.kind.terms(*self.operands(self.p, self.q))

    @property
    def density(self) -> Quantity:
        """The random variable whose mean the quantity is, up to a constant."""
        return (self.kind.density or self.kind.terms)(*self.operands(self.p, self.q))

    @property
    def _parts(self) -> list[HMM | Channel]:
        return [*self.models] if self.channel is None else [*self.models, self.channel]

    @property
    def parameters(self) -> tuple[str, ...]:
        return parameters.parameters(*self._parts)

    @cached_property
    def hidden(self) -> list[reals.Hidden]:
        """The real constants and the functions that the entries hold."""
        densities = [model.densities for model in self.models if model.densities]
        densities += [self.channel.noise] if isinstance(self.channel, GaussianChannel) else []
        return reals.hidden(parameters.parameters(*self.processes, *densities))

    def mapped(self, change: Callable[[Process], Process]) -> Subject:
        """The subject with each process of its models and its channel changed, and not checked."""
        models = tuple(wrapped(change(model.process)) for model in self.models)
        channel = self.channel and assembled(
            list(map(change, self.channel.responses)), self.channel.inputs
        )
        return replace(self, models=models, channel=channel)

    @cached_property
    def sympy_symbols(self) -> Symbols:
        """The caller's own SymPy symbols, by name."""
        symbols: Symbols = {}
        for part in self._parts:
            adopt(symbols, part.sympy_symbols)
        return symbols

    def with_values(self, values: Mapping[str, object]) -> Subject:
        """The subject with parameters set, and its models checked anew."""
        parameters.require_known(list(values), self)
        models = tuple(parameters.with_values(model, values) for model in self.models)
        channel = self.channel and parameters.with_values(self.channel, values)
        return replace(self, models=models, channel=channel)


def _comparable(models: Sequence[HMM], channel: Channel | None) -> Sequence[HMM]:
    """The models with their symbols in one order, or with densities on one space."""
    if channel:
        return alphabets.aligned(alphabets.padded(models[0], len(channel.input_alphabet)))
    spaces = {str(model.densities or "a finite alphabet"): model for model in models}
    if len(spaces) > 1:
        (first, one), (second, other), *_ = spaces.items()
        raise InputError(
            f"the models cannot be compared: {one.name or 'one'} has {first}, and "
            f"{other.name or 'another'} has {second}"
        )
    return alphabets.aligned(*models) if models and not models[0].densities else models


def _model(operand: Any) -> HMM:
    if is_channel(operand):
        raise InputError("a channel comes after its source, as the second argument")
    return as_model(operand)
