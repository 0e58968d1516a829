"""The examples that come with the package."""

import pytest
from helpers import EXAMPLES, run

import hmmsym as hs


def test_every_example_is_written_and_loads_by_its_name(tmp_path):
    folder = tmp_path / "new" / "folder"
    assert run("examples", folder).exit_code == 0
    assert sorted(f.name for f in folder.iterdir()) == sorted(f.name for f in EXAMPLES.iterdir())
    for file in folder.iterdir():
        assert hs.load(file) == hs.example(file.stem) == hs.example(file.name)


def test_no_file_is_replaced(tmp_path):
    (tmp_path / "p.toml").write_text("mine")
    (tmp_path / "q.toml").symlink_to(tmp_path / "elsewhere")
    for _ in range(2):
        outcome = run("examples", tmp_path)
        assert outcome.exit_code == 0 and outcome.stderr.count("was kept") == 2
    assert (tmp_path / "p.toml").read_text() == "mine" and not (tmp_path / "elsewhere").exists()
    refused = run("examples", tmp_path / "p.toml")
    assert refused.exit_code == 2 and "cannot write" in refused.stderr


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(hs.InputError, match=r"no example '\.\./examples/p'.* bsc, "):
        hs.example("../examples/p")
