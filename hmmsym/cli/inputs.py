"""The command's model files, with its options for reading them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmmsym.runtime.errors import InputError

if TYPE_CHECKING:
    from hmmsym.model.channels import Channel
    from hmmsym.model.hmm import HMM
    from hmmsym.question.subjects import Subject

Command = Callable[..., Any]
# The flags that name a kind of subject: the kind's name, and the flag's help.
_KIND_FLAGS = {
    "--cross": ("cross-entropy", "The cross entropy of P and Q."),
    "--information": ("information", "The mutual information across --through."),
}


def assignments(texts: Sequence[str], option: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if (
            not (name and equals and value)
            or "=" in value
            or table.setdefault(name, value) != value
        ):
            raise InputError(
                f"{option} takes one NAME=VALUE, and is repeated for each name, not {text!r}"
            )
    return table


@dataclass(frozen=True)
class Reading:
    """How the files are to be read."""

    rescale: bool
    pad: bool
    variables: tuple[str, ...]  # one list of names for all .mat files, or one for each

    def load(self, paths: Sequence[Path]) -> "list[HMM | Channel]":
        from hmmsym.formats.files import is_matlab, load

        workspaces = [i for i, path in enumerate(paths) if is_matlab(path)]
        choices = [text.split(",") for text in self.variables]
        if len(choices) == 1 and workspaces:
            choices *= len(workspaces)
        if choices and len(choices) != len(workspaces):
            raise InputError(
                "--variables is given once for all .mat files, or once for each: "
                f"there are {len(workspaces)}"
            )
        chosen = dict(zip(workspaces, choices))
        return [
            load(path, rescale=self.rescale, pad=self.pad, variables=chosen.get(i))
            for i, path in enumerate(paths)
        ]


@dataclass(frozen=True)
class Inputs:
    """What every command is told about its models."""

    files: tuple[Path, ...]
    assigned: tuple[str, ...]
    through: Path | None
    bits: bool
    reading: Reading
    max_entropy: bool = False  # whether each source gives way to that of most entropy
    kind: str | None = None  # of the subject, if a flag names it

    @property
    def paths(self) -> list[Path]:
        return [*self.files] if self.through is None else [*self.files, self.through]

    @property
    def settings(self) -> dict[str, str]:
        return assignments(self.assigned, "--set")

    def _read(self) -> "tuple[list[HMM], Channel | None]":
        from hmmsym.api.models import max_entropy
        from hmmsym.model.alphabets import aligned, padded
        from hmmsym.model.channels import Channel

        loaded, models = self.reading.load(self.paths), []
        for path, model in zip(self.files, loaded):
            if isinstance(model, Channel):
                raise InputError(f"{path} is a channel, and not a model: give it with --through")
            models.append(max_entropy(model) if self.max_entropy else model)
        if self.through is None:
            return models, None
        if not isinstance(channel := loaded[-1], Channel):
            raise InputError(
                f"{self.through} is a model. A channel has the key `channel`, `input` or `levels`"
            )
        if channel.inputs is None:  # it takes symbols by position, so the sources must agree first
            models = aligned(*models)
        return [padded(model, len(channel.input_alphabet)) for model in models], channel

    def models(self, *, set_values: bool = True) -> "list[HMM]":
        """With parameters set, and sent through the channel if there is one."""
        import hmmsym
        from hmmsym.model.parameters import require_known, with_values

        (models, channel), values = self._read(), self.settings if set_values else {}
        require_known(list(values), *models, *([channel] if channel else []))
        models = [with_values(model, values) for model in models]
        return (
            models
            if channel is None
            else [hmmsym.through(m, with_values(channel, values)) for m in models]
        )

    def subject(self, *, set_values: bool = True) -> "Subject":
        """The entropy of one model or the divergence of two, unless a flag names another kind."""
        from hmmsym.question.subjects import KINDS, Subject

        if len(self.files) > 2:
            raise InputError(f"expected one or two model files, not {len(self.files)}")
        kind = None if self.kind is None else KINDS[self.kind]
        if kind is None or not kind.takes_channel:
            return Subject.of(self.models(set_values=set_values), kind, bits=self.bits)
        (source, *others), channel = self._read()
        if channel is None or others:
            raise InputError(f"the {kind} takes one source and --through CHANNEL")
        subject = Subject.of([source, channel], kind, bits=self.bits)
        return subject.with_values(self.settings) if set_values else subject


def names_a_kind(command: Command) -> Command:
    """Give a command, below `reads_models`, the flags that set the kind of its `inputs`."""

    @functools.wraps(command)
    def run(inputs: Inputs, **own: Any) -> None:
        given = [flag for flag in _KIND_FLAGS if own.pop(flag[2:].replace("-", "_"))]
        if len(given) > 1:
            raise click.UsageError(f"give {given[0]} or {given[1]}, and not both")
        command(replace(inputs, kind=_KIND_FLAGS[given[0]][0]) if given else inputs, **own)

    for flag, (_, description) in _KIND_FLAGS.items():
        click.option(flag, is_flag=True, help=description)(run)
    return run


def reads_models(metavar: str, required: bool = True) -> Callable[[Command], Command]:
    """Give a command the model files and their options, as one argument `inputs`."""

    def decorate(command: Command) -> Command:
        @click.argument("files", nargs=-1, required=required, metavar=metavar, type=Path)
        @click.option(
            "--set",
            "assigned",
            multiple=True,
            metavar="NAME=VALUE",
            help="Give a parameter a value.",
        )
        @click.option(
            "--through", type=Path, metavar="CHANNEL", help="Send each model through a channel."
        )
        @click.option(
            "--max-entropy",
            is_flag=True,
            help="Take the source of most entropy with the same words.",
        )
        @click.option("--rescale", is_flag=True, help="Divide each row of numbers by its sum.")
        @click.option(
            "--pad", is_flag=True, help="Give the last symbols, where a model lacks them, chance 0."
        )
        @click.option(
            "--variables",
            multiple=True,
            metavar="TRANS,EMIS",
            help="Name the matrices in a .mat file. Give it once, or once for each file.",
        )
        @click.option("--bits", is_flag=True, help="Use bits, not nats.")
        @functools.wraps(command)
        def run(
            files: tuple[Path, ...],
            assigned: tuple[str, ...],
            through: Path | None,
            max_entropy: bool,
            bits: bool,
            rescale: bool,
            pad: bool,
            variables: tuple[str, ...],
            **own: Any,
        ) -> None:
            reading = Reading(rescale, pad, variables)
            command(inputs=Inputs(files, assigned, through, bits, reading, max_entropy), **own)

        return run

    return decorate
