"""Assertions for pytest, so that a paper's repository can pin its coefficients."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING

from hmmsym.api.arguments import Second
from hmmsym.api.checks import StatisticName, check
from hmmsym.api.series import Variables
from hmmsym.checking.saved import check_result
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model.hmm import ModelLike
from hmmsym.question.options import Name, NumberLike
from hmmsym.results.checks import Check

if TYPE_CHECKING:
    from sympy import Expr


def _require(outcome: Check) -> None:
    __tracebackhide__ = True
    if not outcome.holds:
        raise AssertionError(outcome.text(abridged=True))


def assert_series(
    p: ModelLike,
    q: Second = None,
    *,
    claim: "str | Expr",
    order: int,
    values: Mapping[Name, NumberLike] | None = None,
    channel: ChannelLike | None = None,
    n: int | None = None,
    var: Variables = None,
    around: NumberLike = 0,
    bits: bool = False,
    rounded: bool = False,
    statistic: StatisticName = "rate",
    alpha: "NumberLike | None" = None,
) -> None:
    """Fail unless a typed series holds.

    Parameters
    ----------
    p, q, claim, order, values, channel, n, var, around, bits, rounded, statistic, alpha
        As in `hmmsym.check`.

    Raises
    ------
    AssertionError
        With the first wrong order, and the difference there.

    Examples
    --------
    >>> hs.testing.assert_series(hs.iid(["1 - x", "x"]), claim="x - x*log(x)", order=1)
    """
    __tracebackhide__ = True
    _require(
        check(
            p,
            q,
            claim=claim,
            order=order,
            values=values,
            channel=channel,
            n=n,
            var=var,
            around=around,
            bits=bits,
            rounded=rounded,
            statistic=statistic,
            alpha=alpha,
        )
    )


def assert_result(saved: str | PathLike[str] | Mapping[str, object]) -> None:
    """Fail unless a saved result is what its inputs give today.

    Parameters
    ----------
    saved
        As in `hmmsym.check_result`.

    Raises
    ------
    AssertionError
        With the fields that are wrong.

    Examples
    --------
    >>> hs.testing.assert_result(hs.entropy_rate(hs.iid([0.5, 0.5])).to_dict())
    """
    __tracebackhide__ = True
    _require(check_result(saved))
