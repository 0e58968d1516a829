"""What every command shares: where its result goes, its messages and its exit code."""

import functools
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NoReturn

import click

from hmmsym.cli.inputs import Command, Inputs, assignments
from hmmsym.runtime.errors import HmmsymError, InputError, Note
from hmmsym.runtime.limits import unlimited
from hmmsym.runtime.progress import show_progress
from hmmsym.runtime.wording import command_line

_SUFFIXES = {".json": "json", ".tex": "latex", ".csv": "csv"}
_FIGURES = ".pdf", ".svg", ".png"

var_option = click.option(
    "--var", metavar="NAME", help="The variable. Default: epsilon, delta or the only parameter."
)
digits_option = click.option(
    "--digits", type=int, metavar="D", help="Ask for an error of at most 10^-D."
)
seed_option = click.option("--seed", default=0, help="The seed of any sampling.")
order_option = click.option(
    "--order", type=int, required=True, metavar="K", help="The highest order."
)
symmetric_option = click.option(
    "--symmetric", is_flag=True, help="The mean of the rates in both directions."
)
_limits_option = click.option("--no-limits", is_flag=True, help="Lift the limits on size and work.")


def _stop(message: str, code: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(code)


def require_writable(output: Path, inputs: Inputs, option: str = "-o") -> None:
    if not os.path.isdir(output.absolute().parent):
        raise InputError(f"{output}: there is no such folder")
    if os.path.realpath(output) in map(os.path.realpath, inputs.paths):
        raise InputError(f"{output}: {option} would replace an input")


@contextmanager
def running(no_limits: bool = False) -> Iterator[None]:
    """Notes and progress go to standard error. Our errors exit with 2, and Ctrl-C with 130."""
    try:
        with (
            warnings.catch_warnings(),
            command_line(),
            show_progress(),
            unlimited() if no_limits else nullcontext(),
        ):
            warnings.simplefilter("always", Note)
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"note: {message}", err=True
            )
            yield
    except HmmsymError as error:
        _stop(f"error: {error}", 2)
    except MemoryError:
        _stop("error: out of memory", 2)
    except KeyboardInterrupt:
        _stop("\ninterrupted", 130)


def _implied_format(output: Path | None, standalone: bool, formats: Sequence[str]) -> str:
    suffix = output.suffix.lower() if output else ""
    if suffix in _FIGURES:
        raise InputError(
            f"{output}: only `plot` draws. For a document, write a .tex file with --standalone"
        )
    implied = "latex" if standalone else _SUFFIXES.get(suffix, "text")
    if implied not in formats:
        raise InputError(f"{output}: only `distances` writes CSV. Write .json, .tex or .txt")
    return implied


def reporting(*more_formats: str) -> Command:
    """For a command that takes `inputs` and returns a result."""
    formats = ["text", "latex", "json", *more_formats]

    def decorate(command: Command) -> Command:
        @click.option(
            "--format",
            "form",
            type=click.Choice(formats),
            help="Default: by the suffix of -o, or text.",
        )
        @click.option(
            "-o",
            "--output",
            type=Path,
            metavar="FILE",
            help="Write to a file, with nothing abridged.",
        )
        @click.option("--standalone", is_flag=True, help="LaTeX: a whole document.")
        @click.option(
            "--width", default="one-column", help="LaTeX: one-column, two-column, or points."
        )
        @click.option(
            "--rename", multiple=True, metavar="OLD=NEW", help="LaTeX: print a name as another."
        )
        @click.option("--label", help="LaTeX: number the equation, under this label.")
        @_limits_option
        @functools.wraps(command)
        def run(
            inputs: Inputs,
            form: str | None,
            output: Path | None,
            standalone: bool,
            width: str,
            rename: Sequence[str],
            label: str | None,
            no_limits: bool,
            errors: bool = False,
            **own: Any,
        ) -> None:
            with running(no_limits):
                from hmmsym.output.delivery import Layout, deliver

                if output:
                    require_writable(output, inputs)
                form = form or _implied_format(output, standalone, formats)
                layout = Layout(
                    form, width, assignments(rename, "--rename"), label, standalone, errors
                )
                result = command(inputs, **own)
                deliver(result, layout, output)
            if output and (verification := getattr(result, "verification", None)) is not None:
                click.echo(verification.text(), err=True)
            if not result.ok:
                sys.exit(1)

        return run

    return decorate


def drawing(command: Command) -> Command:
    """For a command that takes `inputs` and returns Matplotlib axes."""

    @click.option(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        required=True,
        help="A .pdf, .svg or .png file.",
    )
    @_limits_option
    @functools.wraps(command)
    def run(inputs: Inputs, output: Path, no_limits: bool, **own: Any) -> None:
        with running(no_limits):
            from hmmsym.formats.extras import optional
            from hmmsym.output.delivery import deliver_figure

            require_writable(output, inputs)
            if output.suffix.lower() not in _FIGURES:
                raise InputError(f"{output}: a figure's name must end in .pdf, .svg or .png")
            optional("matplotlib", "plot").use("agg")
            deliver_figure(command(inputs, **own), output)

    return run
