"""The command that writes out the example files."""

from pathlib import Path

import click

from hmmsym.cli.commands import main
from hmmsym.cli.shell import running
from hmmsym.runtime.examples import copy_to, paths


@main.command()
@click.argument("folder", default="examples", type=Path)
def examples(folder: Path) -> None:
    """Write the example files to FOLDER, by default examples.

    A file that is there already is never replaced.
    """
    with running():
        others = copy_to(folder)
    for path in others:
        click.echo(f"note: {path} is not the example of that name, and was kept", err=True)
    click.echo(f"{len(paths()) - len(others)} examples are in {folder}")
