"""Checking a saved result by computing it afresh."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from hmmsym.answers.path import answer
from hmmsym.answers.series_types import AnySeries, DecimalSeries
from hmmsym.checking import claims, comparison, verification
from hmmsym.formats import files
from hmmsym.model.entries import located
from hmmsym.question.forms import AsNumber
from hmmsym.question.question import Question, ask, restored
from hmmsym.results.base import FORMAT_VERSION, Result
from hmmsym.results.checks import Check
from hmmsym.results.decimal_series import part_name, weights_of
from hmmsym.results.rates import Rate
from hmmsym.runtime.errors import HmmsymError, InputError, Note
from hmmsym.runtime.wording import either

_FINER = 6  # more digits, for a second look at decimals that are not the ones computed today


def _coefficient(series: DecimalSeries, saved: Mapping[str, Any]) -> Result:
    """The one that a saved number was. Files of 0.1.0 do not say, so there the nearest is taken."""
    if (k := saved["inputs"].get("coefficient")) is not None:
        weights = weights_of(series[int(k)])
        return {part_name(j): weight for j, weight in enumerate(weights)}.get(
            saved["inputs"]["part"], weights[0]
        )
    numbers = (term for term in series if isinstance(term, Rate))
    return min(numbers, key=lambda term: abs(float(term) - float(saved["value"])))


def _true_value(question: Question[Any], at: object) -> Result:
    """What the sum of a series at a point claims to be near."""
    form = question.form
    there = question.subject.with_values(dict(zip(form.var, at if isinstance(at, list) else [at])))
    value: Result = answer(ask(there, AsNumber, n=form.n, digits=form.digits))
    return value


def _afresh(saved: Mapping[str, Any], **changes: object) -> Result:
    """The saved question answered again, and then whatever was done with its answer."""
    inputs = {**saved["inputs"], **changes}
    if "compared_up_to" in saved:  # the default length of a settling table may have changed
        inputs["n"] = saved["compared_up_to"]
    question = restored(saved["command"], inputs)
    if saved["command"] == "check":
        options = vars(question.statistic) | vars(question.form)
        subject, statistic = question.subject, type(question.statistic)
        options["rounded"] = inputs.get("rounded", False)
        return claims.check(subject, inputs["claim"], inputs.get("values"), statistic, **options)
    if saved["command"] == "series" and "at" in inputs:
        return _true_value(question, inputs["at"])
    found = answer(question)
    if isinstance(found, DecimalSeries) and "value" in saved:
        return _coefficient(found, saved)
    if isinstance(found, AnySeries) and "bound" in inputs:
        found = found.with_bound(inputs["bound"])
    if "passed" in saved:
        return verification.verify(found)
    result: Result = verification.verified(found) if "verification" in saved else found
    return result


def _checked(saved: Any) -> Check:
    if not isinstance(saved, Mapping) or "format_version" not in saved:
        how = either(python="`to_dict` and `json` give", command="`--format json` writes")
        other = either(python="use `check`", command="give --claim")
        raise InputError(f"it is not a saved result, which {how}. To check a series, {other}")
    if (version := saved["format_version"]) != FORMAT_VERSION:
        raise InputError(f"its format_version is {version}, and this hmmsym reads {FORMAT_VERSION}")
    report = comparison.compare(saved, _afresh(saved))
    if report.undecided and not report.wrong and saved.get("kind") != "exact":
        digits = max(saved["inputs"].get("digits") or 0, comparison.places(saved)) + _FINER
        report = comparison.compare(saved, _afresh(saved, digits=digits))
    return report.as_check(saved["command"])


def check_result(saved: str | PathLike[str] | Mapping[str, object]) -> Check:
    """Recompute a saved result from the inputs inside it, and compare every field.

    Exact values must be equal, in any spelling. A certified decimal must be proved to lie within
    its error. An estimate must agree within five errors. No result may claim a better kind than
    can be shown afresh.

    Parameters
    ----------
    saved : path or mapping
        A JSON file, or what `to_dict` gives. Any result of hmmsym will do.

    Returns
    -------
    Check
        True if it holds. `unconfirmed` names each field that is wrong or was not confirmed.

    Raises
    ------
    InputError
        If it is not a saved result, or its inputs are damaged.

    Examples
    --------
    >>> saved = hs.entropy_series(hs.binary_symmetric(), 3).to_dict()
    >>> hs.check_result(saved)
    The saved result of `series` holds.
    >>> hs.check_result(saved | {"variable": "p"}).unconfirmed
    ('variable',)
    """
    contents = saved if isinstance(saved, Mapping) else files.read(Path(saved))
    with (
        located("" if isinstance(saved, Mapping) else str(saved)),
        warnings.catch_warnings(action="ignore", category=Note),
    ):
        try:
            return _checked(contents)
        except HmmsymError:
            raise
        except (KeyError, TypeError, IndexError, ValueError, AttributeError) as error:
            raise InputError(f"its inputs are damaged ({type(error).__name__}: {error})") from None
