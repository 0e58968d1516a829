"""Beyond the mean: the excess, and the series of a variance, an excess and a Rényi rate.

On n symbols from the stationary start, log(P/Q) has about the mean n·D + E and the variance n·V.
"""

from typing import Literal

from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.api.arguments import Second, number, subject_of
from hmmsym.api.series import Variables, series_of
from hmmsym.model.hmm import ModelLike
from hmmsym.question.options import NumberLike
from hmmsym.question.statistics import Excess, Renyi, Variance
from hmmsym.results.rates import Rate


def excess(
    p: ModelLike,
    q: Second = None,
    digits: int | None = None,
    *,
    method: Literal["exact"] | None = None,
    bits: bool = False,
) -> Rate:
    """The excess E = Σ_N (D_N − D), with each model started in its stationary law.

    With one model it is the excess entropy, which is the information between past and future.
    With a `Channel` for q it is the excess of the information.

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    method : {"exact"}, optional
        Insist on the closed form, however long it is.

    Returns
    -------
    Rate
        `Exact`, with parameters too, if the beliefs are finitely many, and otherwise `Certified`.

    Raises
    ------
    HypothesisError
        If the rate is infinite, the sum oscillates, or Q is not seen to forget its start.

    Examples
    --------
    >>> round(hs.excess(hs.example("p"), digits=12), 11)
    0.01176547915
    """
    return number(subject_of(p, q, "digits", bits=bits), Excess, digits=digits, method=method)


def variance_series(
    p: ModelLike,
    q: Second = None,
    *,
    order: int,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The exact series of the variance per symbol of log P, log(P/Q) or the information density.

    Coefficients are quadratic in logarithms, and hold log² ε where the models have zeros. A finite
    window of symbols must fix the predictions to the order, or else the beliefs must be finitely
    many. The cost is exponential in the order.

    Parameters
    ----------
    p, q
        One model, two, or a source and a `Channel`.
    order, var, around, bits
        As in `kl_series`. The unit is squared.
    digits : int, optional
        Round the exact coefficients.
    verify : bool
        Hold the series against the variance as a number, near the point.

    Returns
    -------
    Series or DecimalSeries

    Raises
    ------
    HypothesisError
        If neither condition holds, or the variance has a pole at the point.

    Examples
    --------
    >>> hs.variance_series(hs.iid(["1 - x", "x"]), order=1)[1]
    log(x)**2
    """
    subject = subject_of(p, q, "order", bits=bits)
    return series_of(subject, verify, Variance, order=order, var=var, around=around, digits=digits)


def excess_series(
    p: ModelLike,
    q: Second = None,
    *,
    order: int,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The exact series of the `excess`. By the settling theorem, each order is a finite sum.

    Parameters
    ----------
    p, q, order, var, around, digits, verify, bits
        As in `variance_series`.

    Returns
    -------
    Series or DecimalSeries

    Raises
    ------
    HypothesisError
        If a coefficient of D_N never settles, and the beliefs are infinitely many.

    Examples
    --------
    >>> hs.excess_series(hs.binary_symmetric("1/5"), order=1)[1]
    -12*log(2)/5
    """
    subject = subject_of(p, q, "order", bits=bits)
    return series_of(subject, verify, Excess, order=order, var=var, around=around, digits=digits)


def renyi_series(
    p: ModelLike,
    q: Second = None,
    *,
    alpha: NumberLike,
    order: int,
    var: Variables = None,
    around: NumberLike = 0,
    digits: int | None = None,
    verify: bool = False,
    bits: bool = False,
) -> Series | DecimalSeries:
    """The series of `renyi_rate`, in certified decimals. Other parameters need values.

    Parameters
    ----------
    p, q, order, var, around, verify, bits
        As in `variance_series`.
    alpha : NumberLike
        The order of the Rényi rate, above 0. At 1 this is the series of the usual rate.
    digits : int, optional
        By default 15.

    Returns
    -------
    DecimalSeries

    Raises
    ------
    HypothesisError
        If no finite window fixes the predictions, or zeros bring a power that is not whole.

    Examples
    --------
    >>> float(hs.renyi_series(hs.binary_symmetric("1/5"), alpha="1/2", order=2)[2])
    -13.06640625
    """
    subject = subject_of(p, q, "order", bits=bits)
    options = {"order": order, "var": var, "around": around, "digits": digits}
    return series_of(subject, verify, Renyi, alpha=alpha, **options)
