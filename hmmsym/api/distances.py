"""The rates between many models, in parallel."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from hmmsym.answers.path import answer
from hmmsym.model.hmm import HMM, ModelLike
from hmmsym.question.forms import (
    AsPairs,
)
from hmmsym.question.question import ask
from hmmsym.question.statistics import (
    Expectation,
)
from hmmsym.question.subjects import DIVERGENCE, Subject
from hmmsym.results.matrix import Distances
from hmmsym.runtime.errors import InputError


def _names(models: Sequence[HMM]) -> list[str]:
    """The stems of the models' files, or their whole paths if the stems clash."""
    stems = [PurePath(model.name).stem or str(i) for i, model in enumerate(models)]
    if len(set(stems)) == len(stems):
        return stems
    return [model.name or str(i) for i, model in enumerate(models)]


def distances(
    models: Sequence[ModelLike] | Mapping[str, ModelLike],
    digits: int | None = None,
    *,
    names: Sequence[str] | None = None,
    symmetric: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    bits: bool = False,
) -> Distances:
    """The matrix of the divergence rates D(i‖j) between many models.

    Parameters
    ----------
    models : list of ModelLike, or a mapping from names to them
    digits : int, optional
        Ask for errors of at most 10^−digits. By default a pair gets a fraction of a second, and
        longer only if it has no significant digit by then.
    names : list of str, optional
        By default the names of the models' files.
    symmetric : bool
        Give the mean of D(i‖j) and D(j‖i).
    jobs : int, optional
        The number of workers, which does not affect the result. By default it is that of
        `joblib.parallel_config`, whose backend is used too, or else all cores for many models.
    seed, bits
        As in `kl_rate`.

    Returns
    -------
    Distances

    Raises
    ------
    InputError
        If the alphabets differ, or a parameter has no value.

    Examples
    --------
    >>> models = {"p": hs.example("p"), "q": hs.example("q")}
    >>> hs.distances(models, digits=6)["p", "q"]
    0.035328
    """
    if isinstance(models, Mapping):
        names, models = [str(name) for name in models], list(models.values())
    if not len(models):
        raise InputError("there are no models")
    subject = Subject.of(models, DIVERGENCE, bits=bits)
    names = _names(subject.models) if names is None else names
    options = {"digits": digits, "symmetric": symmetric, "jobs": jobs, "seed": seed}
    matrix: Distances = answer(ask(subject, AsPairs, Expectation, names=names, **options))
    return matrix
