"""The command line. Each command imports its engines itself, so that --help is quick."""

from hmmsym.cli import examples, plots  # noqa: F401
from hmmsym.cli.commands import main

__all__ = ["main"]
