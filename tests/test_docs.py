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

import hmmsym as hs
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


def test_the_reference_names_everything_public():
    code = " ".join(re.findall(r"`([^`\n]+)`", text(ROOT / "docs" / "python.md")))
    assert set(hs.__all__) - set(re.findall(r"\w+", code)) == set()


def test_the_reference_names_every_command_and_option():
    reference = text(ROOT / "docs" / "commands.md")
    commands = [*main.commands.values(), *main.commands["plot"].commands.values()]
    assert [c.name for c in commands if not re.search(rf"`(plot )?{c.name} ", reference)] == []
    options = [p for c in commands for p in c.params if isinstance(p, click.Option)]
    named = set(re.findall(r"(?<=[ `\[])--?[a-z-]+", reference))
    assert [option.opts for option in options if named.isdisjoint(option.opts)] == []


def test_the_readme_shows_the_formula_that_its_first_command_prints(monkeypatch, tmp_path):
    def bare(latex):
        return re.sub(r"\\(begin|end)\{align\*\}|\\\\|\\quad \{\}|[&\s]", "", latex)

    monkeypatch.chdir(tmp_path)
    printed_by("hmmsym examples")
    shown = re.search(r"```math\n(.*)\n", text(README))[1]
    command = re.search(r"\.venv/bin/(hmmsym series .*)", text(README))[1]
    assert bare(printed_by(command)) == bare(shown)
