"""A whole question, from a caller's arguments or from a saved result, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, TypeVar

from hmmsym.formats import keys
from hmmsym.question.forms import METHODS, AsNumber, Form
from hmmsym.question.options import Json, as_saved
from hmmsym.question.statistics import Expectation, Renyi, Statistic, decorated
from hmmsym.question.subjects import KINDS, Subject, Unit
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import option
from hmmsym.typeset.tree import Literal

F = TypeVar("F", bound=Form, covariant=True)


@dataclass(frozen=True)
class Question(Generic[F]):
    """A statistic of a subject, in a form.

    `details` say what was then done with the answer: which coefficient was taken, the point at
    which a series was summed, the claim that it was held against. They are saved with the options.
    """

    subject: Subject
    statistic: Statistic
    form: F
    details: Mapping[str, object] = field(default_factory=dict)

    def with_details(self, **details: object) -> Question[F]:
        return replace(self, details=details)

    @property
    def symbol(self) -> Literal:
        """What an equation calls the answer."""
        return self.statistic.symbol(self.subject.kind, getattr(self.form, "n", None))

    def coefficient_symbol(self, k: int) -> Literal:
        """What an equation calls coefficient k of its series."""
        whole = self.symbol
        power = decorated("", above=k)
        width = max(whole.width or 0, power.width or 0)
        return Literal(whole.text + power.text, whole.latex + power.latex, width)

    @property
    def unit(self) -> str:
        """What sentences call the unit of the answer."""
        return ("", str(self.subject.unit), f"{self.subject.unit} squared")[
            self.statistic.dimension
        ]

    @property
    def command(self) -> str:
        """What a saved answer is called."""
        if "claim" in self.details:
            return "check"
        return self.statistic.command if isinstance(self.form, AsNumber) else self.form.command

    def saved(self) -> dict[str, Json]:
        """The `inputs` of a saved result, from which `restored` makes the question again."""
        subject = self.subject
        inputs: dict[str, Json] = {"quantity": str(subject.kind), "unit": str(subject.unit)}
        if not isinstance(self.form, AsNumber) and not isinstance(self.statistic, Expectation):
            inputs["statistic"] = self.statistic.command
        inputs |= self.statistic.saved() | self.form.saved()
        inputs |= {name: as_saved(value) for name, value in self.details.items()}
        if subject.channel is not None:
            inputs["channel"] = keys.to_table(subject.channel)
        return inputs | {"models": [keys.to_table(model) for model in subject.models]}


def named(name: str) -> type[Statistic]:
    """The statistic that a caller names: by its command, or as "alpha" for a Rényi rate."""
    known = {s.command: s for s in Statistic.__subclasses__()} | {
        "rate": Expectation,
        "alpha": Renyi,
    }
    if name not in known:
        raise InputError(
            f"{option('statistic')} must be rate, variance, excess or capacity, not {name!r}"
        )
    return known[name]


def ask(
    subject: Subject, form: type[F], statistic: type[Statistic] = Expectation, **options: object
) -> Question[F]:
    """The question with these options, checked. An option that is None takes its default."""
    statistic = statistic.meant(options)
    if statistic.kinds is not None and subject.kind not in statistic.kinds:
        kinds = " or ".join(f"the {kind}" for kind in statistic.kinds)
        raise InputError(f"the {statistic.noun} is taken of {kinds}, and not of the {subject.kind}")
    if (
        form is AsNumber
        and options.get("method") not in (None, *statistic.methods)
        and statistic.methods != METHODS
    ):
        choice = (
            f"only the method {statistic.methods[0]}"
            if statistic.methods
            else "no choice of method"
        )
        raise InputError(f"the {statistic.noun} has {choice}")
    subject = statistic.prepared(subject)
    return Question(subject, statistic.read(options, subject), form.read(options, subject))


def restored(command: str, inputs: Mapping[str, Any]) -> Question[Any]:
    """The question that a saved result answers, without its details."""
    forms = {form.command: form for form in Form.__subclasses__()}
    form = forms.get("series" if command == "check" else command, AsNumber)
    called = command if form is AsNumber else inputs.get("statistic", Expectation.command)
    fitting = [
        statistic
        for statistic in Statistic.__subclasses__()
        if statistic.command == called and all(own.name in inputs for own in fields(statistic))
    ]
    if not fitting:
        raise InputError(f"its command {command!r} is not one of hmmsym's, or lacks an input")
    operands: list[Any] = [
        keys.model_from_table(table, f"model {i}") for i, table in enumerate(inputs["models"], 1)
    ]
    if "channel" in inputs:
        operands.append(keys.channel_from_table(inputs["channel"], "the channel"))
    bits = Unit(inputs["unit"]) is Unit.BITS
    subject = Subject.of(operands, KINDS[inputs["quantity"]], bits=bits)
    options = {name: value for name, value in inputs.items() if name != "statistic"}
    return ask(subject, form, max(fitting, key=lambda s: len(fields(s))), **options)
