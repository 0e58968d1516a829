"""Reading and writing the files of models and channels. The suffix says which format one has."""

import re
import zipfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hmmsym.formats import keys, markup
from hmmsym.formats.libraries import ChannelLike, as_channel, as_model, is_channel
from hmmsym.formats.matlab import read_mat
from hmmsym.formats.spreadsheet import read_csv
from hmmsym.model.channels import Channel
from hmmsym.model.entries import located
from hmmsym.model.hmm import HMM, ModelLike
from hmmsym.runtime import limits, wording
from hmmsym.runtime.errors import HmmsymError, InputError, LimitError
from hmmsym.runtime.writing import write

_KEY = re.compile(r"^\s*[\w.\"]+\s*=\s*[\[{]", re.MULTILINE)


def _read_plain_text(source: str) -> object:
    """The keys of a file that is TOML if a line sets a key to a list, and otherwise a table."""
    return markup.read_toml(source) if _KEY.search(source) else read_csv(source)


_TEXT_READERS = {
    ".toml": markup.read_toml,
    ".json": markup.read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".tab": read_csv,
    ".txt": _read_plain_text,
    ".dat": _read_plain_text,
}
_WRITERS = {".toml": markup.as_toml, ".json": markup.as_json}
_UNKNOWN_FORMAT = (
    "its format is not one that is read. Those are TOML (.toml), JSON (.json), "
    "CSV (.csv, .tsv, .txt), MATLAB (.mat) and NumPy (.npz)"
)


def is_matlab(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def read(path: Path, variables: Sequence[str] | None = None) -> object:
    """The contents of a file, unchecked."""
    with located(str(path)):
        try:
            limits.FILE_BYTES.check(path.stat().st_size)
            return _contents(path, variables)
        except HmmsymError:
            raise
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8 text: save it as UTF-8") from None
        except RecursionError:
            raise LimitError("past the limit on nested brackets: a model needs few") from None
        except Exception as error:  # the libraries raise many kinds on a damaged file
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            raise InputError(f"it cannot be read: {cause}") from None


def _read_npz(path: Path) -> keys.Fields:
    """The arrays of a NumPy archive by name, if they are within the limit once unpacked."""
    with zipfile.ZipFile(path) as archive:
        limits.FILE_BYTES.check(sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _contents(path: Path, variables: Sequence[str] | None) -> object:
    """What the reader for the file's suffix makes of it."""
    suffix = path.suffix.lower()
    if is_matlab(path):
        return read_mat(path, variables)
    if variables is not None:
        raise InputError(f"{wording.option('variables')} is for MATLAB's .mat files")
    if suffix == ".npz":
        return _read_npz(path)
    if suffix in _TEXT_READERS:
        return _TEXT_READERS[suffix](path.read_text(encoding="utf-8-sig"))
    try:  # such as a pipe, which has no suffix
        return markup.read_toml(path.read_text(encoding="utf-8-sig"))
    except (InputError, UnicodeDecodeError):
        raise InputError(_UNKNOWN_FORMAT) from None


def load(
    path: str | PathLike[str],
    *,
    rescale: bool = False,
    pad: bool = False,
    variables: Sequence[str] | None = None,
) -> HMM | Channel:
    """Read a model or a channel. Reading never runs code.

    Parameters
    ----------
    path : str or path
        A .toml, .json, .csv, .tsv, .txt, .mat or .npz file. Any other is tried as TOML.
    rescale : bool
        Divide each row of numbers by its sum, however far that is from 1.
    pad : bool
        Beside a model with more symbols, give the last ones probability 0.
    variables : list of str, optional
        In a .mat file, the names of the transition matrix, and of the emission matrix and the
        start if there are any. By default the one pair that has usual names.

    Returns
    -------
    HMM or Channel
        A channel if the file has the key `channel`, `input` or `levels`.

    Raises
    ------
    InputError
        If the file cannot be read, or holds no valid model. The message names the place.
    LimitError
        If it is too large.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "golden.toml")
    ...     _ = path.write_text('transition = [["1 - q", "q"], [1, 0]]')
    ...     hs.load(path)
    <HMM ...golden.toml: 2 states, 2 symbols, state-emitting, in q>
    """
    return keys.from_table(read(Path(path), variables), str(path), rescale=rescale, pad=pad)


def save(model: ModelLike | ChannelLike, path: str | PathLike[str]) -> None:
    """Write a file that loads as an equal model or channel, with the same labels.

    Parameters
    ----------
    model : model or Channel
    path : str or path
        A .toml or .json file. An old one is replaced whole, or not at all.

    Raises
    ------
    InputError
        If the suffix is another, or the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hs.save(hs.erasure(), f"{folder}/erasure.toml")
    ...     hs.load(f"{folder}/erasure.toml") == hs.erasure()
    True
    """
    given: Any = model
    table = keys.to_table(as_channel(given) if is_channel(given) else as_model(given))
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError("models are saved as .toml or .json, which hold exact entries")
    write(path, _WRITERS[suffix](table).encode())
