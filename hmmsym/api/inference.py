"""For planning tests and estimators: Rényi rates, exponents, variances and Fisher's matrix."""

from collections.abc import Mapping
from typing import Literal, cast

from hmmsym.answers.path import answer
from hmmsym.api.arguments import Second, number, subject_of
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import (
    AsCurvature,
)
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import ask
from hmmsym.question.statistics import (
    Chernoff,
    Renyi,
    Variance,
)
from hmmsym.question.subjects import CROSS_ENTROPY, Subject
from hmmsym.results.chernoff import AtOrder
from hmmsym.results.matrix import Matrix
from hmmsym.results.rates import Rate


def renyi_rate(
    p: ModelLike,
    q: Second = None,
    alpha: NumberLike = 1,
    digits: int | None = None,
    *,
    bits: bool = False,
) -> Rate:
    """The Rényi divergence rate lim log Σ_w P(w)^α·Q(w)^(1−α) / (n(α − 1)).

    With one model it is the Rényi entropy rate, lim log Σ_w P(w)^α / (n(1 − α)). With a `Channel`
    for q, it is the divergence of input and output from independent copies of the two.

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    alpha : NumberLike
        The order: positive, or 0 for an entropy. Order 1 is the usual rate, and `math.inf` gives
        the min-entropy rate.

    Returns
    -------
    Rate
        `Certified`, or `Exact` if it is 0 or infinite. For large models, whose proved bracket is
        wide, it is an `Estimate` where one can be made. At the order ∞ it is `Exact` for chains and
        unifilar machines, and has the `cycle` whose repetition attains it.

    Raises
    ------
    HypothesisError
        If no finite bracket can be proved.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> round(hs.renyi_rate(p, q, alpha=2, digits=12), 11)
    0.07965115414
    """
    return number(subject_of(p, q, "alpha", bits=bits), Renyi, alpha=alpha, digits=digits)


def chernoff_information(
    p: ModelLike, q: ModelLike, digits: int | None = None, *, bits: bool = False
) -> AtOrder:
    """The greatest (1 − α)·D_α(P‖Q) over 0 < α < 1, where D_α is the Rényi rate.

    The best Bayesian test between P and Q errs with probability about exp(−n·this).

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.

    Returns
    -------
    Rate
        As in `renyi_rate`. Its `alpha` is an order that attains the value within the error, and so
        has about half as many right digits.

    Raises
    ------
    HypothesisError
        As in `renyi_rate`.

    Examples
    --------
    >>> exponent = hs.chernoff_information(hs.iid([0.9, 0.1]), hs.iid([0.1, 0.9]))
    >>> round(exponent, 10), exponent.alpha  # log(5/3)
    (0.5108256238, Fraction(1, 2))
    """
    return cast(AtOrder, number(Subject.of([p, q], bits=bits), Chernoff, digits=digits))


def log_likelihood_variance(
    p: ModelLike,
    q: Second = None,
    digits: int | None = None,
    *,
    method: Literal["exact"] | None = None,
    bits: bool = False,
) -> Rate:
    """The variance per symbol of log Q(Y_1..Y_n), or without Q of log P, under P.

    With a `Channel` for q, it is that of the information density, log P(Y | X) − log P(Y).

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    method : {"exact"}, optional
        Insist on the closed form, however long it is.

    Returns
    -------
    Rate
        In the unit squared. It is `Exact`, with parameters too, if the beliefs are finitely many
        and the form is short. Otherwise it is an `Estimate`.

    Raises
    ------
    HypothesisError
        If the variance does not grow like n, as when P can end in several classes, or if the
        models are large and mix too slowly to be sampled.

    Examples
    --------
    >>> round(hs.log_likelihood_variance(hs.example("golden-mean"), bits=True), 9)
    0.074074074
    """
    return number(
        subject_of(p, q, "digits", CROSS_ENTROPY, bits=bits), Variance, digits=digits, method=method
    )


def log_ratio_variance(
    p: ModelLike,
    q: ModelLike | ChannelLike,
    digits: int | None = None,
    *,
    method: Literal["exact"] | None = None,
    bits: bool = False,
) -> Rate:
    """The variance σ² per symbol of log(P/Q) under P.

    About z²σ²/D² symbols tell P from Q by z standard deviations.

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    method : {"exact"}, optional
        Insist on the closed form, however long it is.

    Returns
    -------
    Rate
        In the unit squared. It is `Exact`, with parameters too, if the beliefs are finitely many
        and the form is short. Otherwise it is an `Estimate`.

    Raises
    ------
    HypothesisError
        As in `log_likelihood_variance`.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> round(hs.log_ratio_variance(p, q), 10)
    0.0815393661
    """
    return number(Subject.of([p, q], bits=bits), Variance, digits=digits, method=method)


def fisher_information(
    model: ModelLike, at: Mapping[Name, NumberLike], *, digits: int | None = None
) -> Matrix:
    """The Fisher information per symbol: the F in D(P_θ‖P_{θ+v}) = vᵀFv/2 + O(v³).

    Parameters
    ----------
    model : ModelLike
    at : mapping
        A value for each of its parameters.
    digits : int, optional
        As in `kl_rate`.

    Returns
    -------
    Matrix
        Of estimates, over the parameters in the order of `at`.

    Raises
    ------
    HypothesisError
        If an entry vanishes at the point, or the belief does not forget its start there.

    Examples
    --------
    >>> hs.fisher_information(hs.markov_chain(), {"a": 0.2, "b": 0.6}, digits=6).values
    array([[4.6875  , 0.      ],
           [0.      , 1.041667]])
    """
    matrix: Matrix = answer(ask(Subject.of([model]), AsCurvature, at=at, digits=digits))
    return matrix
