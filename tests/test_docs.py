"""Every example in the manual runs, and prints what the manual says."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from helpers import ROOT

from hmmsym.cli import main

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(toml|python|console|pycon)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:[^$].*\n)*)", re.M)


def text(page):
    return page.read_text(encoding="utf-8")


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def printed_by(command):
    """A plain call of hmmsym runs in this process, which saves its start-up."""
    program, *arguments = shlex.split(command)
    if program == "hmmsym" and not {"|", "||", "&&", ">"} & set(arguments):
        outcome = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        return outcome.stdout
    return subprocess.run(command, shell=True, capture_output=True, check=True).stdout.decode()


def run_console(block):
    for command, expected in COMMAND.findall(block):
        printed = printed_by(command)
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def run_python(block, page, names):
    """Returns the names that the page's next block inherits."""
    examples = doctest.DocTestParser().get_doctest(block, names, page_name(page), None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert not runner.run(examples, clear_globs=False).failed
    return examples.globs


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=page_name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed_by("hmmsym examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, block in BLOCK.findall(text(page)):
        if kind == "pycon":
            names = run_python(block, page, names)
        elif kind == "console":
            run_console(block)
        else:  # a file, named in its first line
            Path(block.split()[1]).write_text(block, encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=page_name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", BLOCK.sub("", text(page))):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_command_and_option_has_help():
    commands = [*main.commands.values(), *main.commands["plot"].commands.values()]
    options = [p for c in commands for p in c.params if isinstance(p, click.Option)]
    assert [part.name for part in (*commands, *options) if not part.help] == []


def test_the_readme_shows_the_formulas_that_its_command_prints():
    def bare(latex):
        return re.sub(r"\\\\|\\quad \{\}|[&\s]", "", latex)

    printed = printed_by(re.search(r"`(hmmsym formula .*?)`", text(README))[1])
    equations = re.findall(r"\\begin\{align\*\}(.*?)\\end", printed, re.S)
    shown = re.findall(r"```math\n(.*)\n", text(README))
    assert shown and list(map(bare, shown)) == list(map(bare, equations))
