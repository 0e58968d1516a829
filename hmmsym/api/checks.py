"""Checking a series that a user typed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, TypeAlias

from hmmsym.api.arguments import Second, q_or_channel, subject_of
from hmmsym.api.series import Variables
from hmmsym.checking import claims
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model.hmm import ModelLike
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import named
from hmmsym.results.checks import Check
from hmmsym.runtime.errors import InputError

if TYPE_CHECKING:
    from sympy import Expr

StatisticName: TypeAlias = Literal["rate", "variance", "excess", "capacity"]


def check(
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
) -> Check:
    """Decide whether a typed series is right through an order.

    Parameters
    ----------
    p, q : ModelLike
        The claim is about the divergence; with one model, the entropy; or with a `Channel` for q,
        the information.
    claim : str or sympy.Expr
        In any spelling, with `log`, `O` and the binary entropy `h`. Definitions may follow, as in
        "h(q)/Z where Z = 1 + q". The `text` of a series is a claim too. It must be real wherever
        the models are valid. Its O term must be true, so O(ε) fails where the next term is ε·log ε.
    order : int
    values : mapping, optional
        Sets parameters of the models, or defines other names in the claim: {"lam": "1 - 2*p"}.
    channel : Channel, optional
        The same as giving it for q.
    n, var, around, bits
        As in `kl_series`.
    rounded : bool
        Each decimal in the claim need only be rightly rounded, or within the error after its ±.
        The series may then be one that has only decimals.
    statistic : {"rate", "variance", "excess", "capacity"}
        What the claim is the series of.
    alpha : NumberLike, optional
        The claim is about the Rényi rate of this order. It must be `rounded`.

    Returns
    -------
    Check
        True if the claim holds.

    Raises
    ------
    InputError
        If the claim cannot be read, has a pole, or is not proved to be real.
    HypothesisError
        As in `kl_series`.

    Examples
    --------
    >>> hs.check(hs.iid(["1 - x", "x"]), claim="x*(1 - log(x)) + O(x^2)", order=1)
    The claim holds exactly through order 1 in x.
    """
    subject = subject_of(p, q_or_channel(q, channel), "order", bits=bits)
    if alpha is not None and statistic != "rate":
        raise InputError(f"`alpha` does not go with the {statistic}")
    chosen = named(statistic if alpha is None else "alpha")
    options = {"order": order, "n": n, "var": var, "around": around, "alpha": alpha}
    return claims.check(subject, claim, values, chosen, rounded=rounded, **options)
