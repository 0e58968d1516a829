"""The example models and channels, by name."""

from hmmsym.formats import files, keys
from hmmsym.model.channels import Channel
from hmmsym.model.hmm import HMM
from hmmsym.runtime import examples
from hmmsym.runtime.errors import InputError


def example(name: str) -> HMM | Channel:
    """One of the models or channels that come with hmmsym.

    The command `hmmsym examples` writes their files to a folder, to be read or changed.

    Parameters
    ----------
    name : str
        Such as "bsc", "golden" or "flip", with or without ".toml".

    Returns
    -------
    HMM or Channel

    Raises
    ------
    InputError
        If there is no such example. The message lists those that there are.

    Examples
    --------
    >>> hs.example("golden")
    <HMM golden: 2 states, 2 symbols, state-emitting, in q>
    """
    known, stem = examples.paths(), str(name).removesuffix(".toml")
    if stem not in known:
        raise InputError(f"there is no example {name!r}. There are: {', '.join(known)}")
    return keys.from_table(files.read(known[stem]), stem)
