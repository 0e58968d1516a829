"""Assertions for pytest, so that a paper's repository can pin its coefficients."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from hmmsym.api.checks import check
from hmmsym.api.saved import check_result
from hmmsym.results.checks import Check


def _require(outcome: Check) -> None:
    __tracebackhide__ = True
    if not outcome.holds:
        raise AssertionError(outcome.text(abridged=True))


def assert_series(p: Any, q: Any = None, *, claim: Any, order: int, **options: Any) -> None:
    """Fail, with the first wrong order and the difference there, unless the claim holds. See `check`."""
    __tracebackhide__ = True
    _require(check(p, q, claim=claim, order=order, **options))


def assert_result(saved: str | PathLike[str] | Mapping[str, Any]) -> None:
    """Fail unless a result saved as JSON is what its inputs give today. See `check_result`."""
    __tracebackhide__ = True
    _require(check_result(saved))
