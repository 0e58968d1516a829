"""A saved result beside a fresh one, field by field."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import zip_longest
from typing import Any

from flint import fmpq

from hmmsym.algebra import log_polynomials, syntax
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.answers.formulas import ClosedForm
from hmmsym.checking import expressions
from hmmsym.numeric.outcome import Certainty
from hmmsym.results.base import Result
from hmmsym.results.checks import Check
from hmmsym.results.convergence import Convergence
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.typeset import decimals

_DEVIATIONS = 5  # standard errors by which estimates may differ
_SAME_RADIUS = 0.01  # the relative difference allowed between two estimates of a radius
_HEADER = "format_version", "command", "inputs"
_EXACT = "coefficients", "conditional", "block", "exact", "value", "table", "difference"
_ERRORS = {"value": "error", "values": "errors", "coefficients": "errors"}  # beside decimals
_BY_ORDER = "coefficients", "settles_at", "plain_settles_at", "log_settles_at"
_NULL_CLAIMS_NOTHING = "settles_at", "sharp", "table"
# These tell how a value was found. They may differ today without making the result wrong.
_ACCOUNTS = (
    "method",
    "seed",
    "verdict",
    "summary",
    "checks",
    "remark",
    "unconfirmed",
    "alpha",
    "input",
    "cycle",
)
_LOG_TERM = re.compile(r"(\S+)\*log\((.+)\)(?:\*\*(\d+))?")
_BEFORE_LOG_TERM = re.compile(r" (?=[+-] [\d.]+\*log\()")
_OTHER_END = {"floor": "ceiling", "ceiling": "floor"}  # of a proved interval
_MISSING = object()


class Verdict(Enum):
    CONFIRMED = 0
    UNDECIDED = 1
    WRONG = 2


def _flat(values: object) -> list[Any]:
    return (
        [item for value in values for item in _flat(value)]
        if isinstance(values, list)
        else [values]
    )


def _decimal(text: object) -> fmpq | None:
    return (
        syntax.decimal(text)[0]
        if isinstance(text, str) and syntax.DECIMAL.fullmatch(text)
        else None
    )


def places(saved: Mapping[str, Any]) -> int:
    """The decimal places that the least saved error claims."""
    errors = (_decimal(text) for key in set(_ERRORS.values()) for text in _flat(saved.get(key)))
    return max((max(-decimals.magnitude(error), 1) for error in errors if error), default=15)


def _near(saved: tuple[object, object], fresh: tuple[object, object], estimated: bool) -> Verdict:
    """Whether a fresh (value, error) bears out a saved one."""
    if saved == fresh:
        return Verdict.CONFIRMED
    a, claimed, b, shown = map(_decimal, (*saved, *fresh))
    if a is None or claimed is None or b is None or shown is None:
        return Verdict.WRONG
    if abs(a - b) > (claimed + shown) * (_DEVIATIONS if estimated else 1):
        return Verdict.WRONG
    proved = shown <= claimed * _DEVIATIONS if estimated else abs(a - b) + shown <= claimed
    return Verdict.CONFIRMED if proved else Verdict.UNDECIDED


def _weights(text: object) -> dict[tuple[str, str], object]:
    """The texts of the numbers in "a + b*log(x) + c*log(x)**2", by x and the power of log(x)."""
    if not isinstance(text, str):
        return {("", ""): text}
    first, *later = _BEFORE_LOG_TERM.split(text)
    terms = [_LOG_TERM.fullmatch(term.replace(" ", "", 1)) for term in later]
    found = {(term[2], term[3]): term[1] for term in terms if term}
    return {("", ""): first, **found} if len(found) == len(later) else {("", ""): text}


def _also_right(fresh: Result, key: str, saved: Mapping[str, Any], new: object) -> bool:
    """Whether a saved field is right although it differs: a weaker bound, or another spelling."""
    if isinstance(fresh, ClosedForm) and key == "formula":
        return fresh.is_spelled_by(saved[key], {})
    if isinstance(fresh, ClosedForm) and key in ("short", "where"):
        return fresh.is_spelled_by(saved.get("short"), saved.get("where"))
    if (then := _decimal(saved.get(key))) is None or (now := _decimal(new)) is None:
        return False
    if isinstance(fresh, Convergence) and key in ("estimate", "growth"):
        return math.isclose(then, now, rel_tol=_SAME_RADIUS)
    return bool(
        then <= now
        if key in ("proved", "floor")
        else then >= now and key in ("remainder_bound", "ceiling")
    )


@dataclass
class Report:
    """The saved fields that are wrong, that claim more than can be shown, or that do not matter."""

    fresh: Result
    wrong: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    unexamined: list[str] = field(default_factory=list)
    first_order: int | None = None
    gap: ExactValue | None = None

    def as_check(self, command: str) -> Check:
        """The report as a result, whose summary names each field that was not confirmed."""

        def named(keys: list[str]) -> str:
            return ", ".join(f"`{key}`" for key in keys)

        holds = not self.wrong and not self.undecided
        outcome = "holds" if holds else "fails" if self.wrong else "is not confirmed"
        sentences = [f"The saved result of `{command}` {outcome}."]
        if self.wrong:
            where = "" if self.first_order is None else f", first at order {self.first_order}"
            sentences.append(f"Wrong: {named(self.wrong)}{where}.")
        if self.undecided:
            sentences.append(f"Claiming more than can be shown: {named(self.undecided)}.")
        if self.unexamined:
            sentences.append(f"Not confirmed, and not needed for that: {named(self.unexamined)}.")
        keys = (*self.wrong, *self.undecided, *self.unexamined)
        return Check(
            self.fresh.question,
            self.fresh.notation,
            " ".join(sentences),
            holds,
            self.first_order,
            self.gap,
            keys,
        )


class _Comparison:
    """The fields of a saved result beside those of a fresh one."""

    def __init__(self, saved: Mapping[str, Any], result: Result) -> None:
        self.saved, self.result, self.fresh = saved, result, result._fields()
        self.gaps: list[ExactValue] = []

    def _kinds(self, fields: Mapping[str, Any]) -> list[Any]:
        return _flat(fields.get("kinds", fields.get("kind")))

    def _decimals(self, key: str) -> Iterator[Verdict]:
        """A verdict for each decimal of a field, with its error."""
        estimated = Certainty.ESTIMATE in self._kinds(self.saved) + self._kinds(self.fresh)
        columns = (
            _flat(fields.get(name))
            for fields in (self.saved, self.fresh)
            for name in (key, _ERRORS[key])
        )
        for old, claimed, new, shown in zip_longest(*columns, fillvalue=_MISSING):
            olds, news = _weights(old), _weights(new)
            verdicts = [
                _near((olds.get(key, "0"), claimed), (news.get(key, "0"), shown), estimated)
                for key in olds | news
            ]
            yield max(verdicts, key=lambda verdict: verdict.value)

    def _exact(self, old: object, new: object) -> Verdict:
        """Whether two texts spell one exact value. A difference between them is kept in `gaps`."""
        if not (isinstance(old, str) and isinstance(new, str)) or "oo" in (old, new):
            return Verdict.WRONG
        notation = self.result.notation
        try:
            a, b = (expressions.value(syntax.parse(text), notation) for text in (old, new))
        except (InputError, HypothesisError):  # it cannot be read, or is not real
            return Verdict.WRONG
        is_equal = log_polynomials.equal(a, b, notation.signs)
        self.gaps += [log_polynomials.difference(a, b)] if is_equal is False else []
        return {True: Verdict.CONFIRMED, None: Verdict.UNDECIDED, False: Verdict.WRONG}[is_equal]

    def verdicts(self, key: str) -> Iterator[Verdict]:
        """A verdict for each entry of a field, in turn."""
        old, new = self.saved.get(key), self.fresh.get(key)
        if _ERRORS.get(key) in self.fresh:
            yield from self._decimals(key)
            return
        if old != new and _also_right(self.result, key, self.saved, new):
            yield Verdict.CONFIRMED
            return
        if key in _OTHER_END and old != new:
            ends = [_decimal(x) for x in (old, self.fresh[_OTHER_END[key]])][
                :: 1 if key == "floor" else -1
            ]
            yield Verdict.UNDECIDED if None not in ends and ends == sorted(ends) else Verdict.WRONG  # type: ignore[type-var]
            return
        if key == "verification" and isinstance(old, dict) and isinstance(new, dict):
            old, new = old.get("passed"), new["passed"]
        for a, b in zip_longest(_flat(old), _flat(new), fillvalue=_MISSING):
            if a == b or (a is None and key in _NULL_CLAIMS_NOTHING):
                yield Verdict.CONFIRMED
            elif key in ("kind", "kinds") and {a, b} <= set(Certainty):
                modest = Certainty.weakest([Certainty(str(a)), Certainty(str(b))]) == a
                yield Verdict.CONFIRMED if modest else Verdict.UNDECIDED
            else:
                yield self._exact(a, b) if key in _EXACT else Verdict.WRONG


def compare(saved: Mapping[str, Any], result: Result) -> Report:
    """The verdicts on every field that was saved, and on every value that should have been."""
    comparison, report = _Comparison(saved, result), Report(result)
    fresh = comparison.fresh
    needed = [key for key in fresh if key in (*_EXACT, *_ERRORS) and key != "exact"]
    for key in dict.fromkeys([*saved, *needed]):
        if key in _HEADER or (key in _ERRORS.values() and key in fresh):
            continue
        if key in _ACCOUNTS or (key not in fresh and key not in (*_EXACT, "witness")):
            report.unexamined += [key] if saved[key] != fresh.get(key) else []
            continue
        verdicts = list(comparison.verdicts(key))
        if Verdict.WRONG in verdicts:
            report.wrong.append(key)
            if key in _BY_ORDER and report.first_order is None:
                report.first_order = verdicts.index(Verdict.WRONG)
        elif Verdict.UNDECIDED in verdicts:
            report.undecided += [key, _ERRORS[key]] if _ERRORS.get(key) in fresh else [key]
    report.gap = next(iter(comparison.gaps), None)
    return report
