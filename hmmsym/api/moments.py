"""Moments of the likelihood (Karan, Anderson and Williamson), and Streit's formula."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hmmsym.algebra.arrays import each
from hmmsym.api.arguments import number
from hmmsym.model.hmm import ModelLike
from hmmsym.numeric.moments import symmetric_power
from hmmsym.question.options import NumberLike
from hmmsym.question.statistics import (
    Amplitude,
    LikelihoodMoment,
    Streit,
)
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, Subject
from hmmsym.results.rates import Rate
from hmmsym.runtime import limits
from hmmsym.typeset import exact, symbolic

if TYPE_CHECKING:
    from sympy import ImmutableMatrix


def moment(
    p: ModelLike, q: ModelLike, power: NumberLike, n: int, digits: int | None = None
) -> Rate:
    """M(power, n) = E_P[Q(Y_1..Y_n)^power] (Karan 2.16).

    Parameters
    ----------
    p, q, digits
        As in `kl_rate`.
    power : NumberLike
        A whole power that is not negative costs n steps. Any other enumerates the words.
    n : int
        The number of symbols.

    Returns
    -------
    Rate
        `Exact` at a whole power, with parameters too, and otherwise `Certified`.

    Raises
    ------
    LimitError
        If there are too many words, or the exact value is too long.

    Examples
    --------
    >>> hs.moment(hs.iid([0.5, 0.5]), hs.iid([0.25, 0.75]), 2, n=3).expr
    125/4096
    """
    subject, n = Subject.of([p, q], CROSS_ENTROPY), limits.whole("n", n, 1)
    return number(subject, LikelihoodMoment, power=power, n=n, digits=digits)


def moment_growth(p: ModelLike, q: ModelLike, power: NumberLike, digits: int | None = None) -> Rate:
    """ρ, where E_P[Q(Y_1..Y_n)^power] grows like ρ^n.

    Parameters
    ----------
    p, q, digits
        As in `kl_rate`.
    power : NumberLike
        Any real number.

    Returns
    -------
    Rate
        `Certified`. For large models and a power that is not whole, the bracket can be wide.

    Raises
    ------
    HypothesisError
        If no finite bracket can be proved.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> round(hs.moment_growth(p, q, "1/2"), 10)
    0.7062909243
    """
    return number(Subject.of([p, q], CROSS_ENTROPY), LikelihoodMoment, power=power, digits=digits)


def moment_matrix(p: ModelLike, q: ModelLike, k: int) -> ImmutableMatrix:
    """Karan's F(k) (2.19), whose Perron root is ρ at the power k.

    Parameters
    ----------
    p, q : ModelLike
        State-emitting models.
    k : int

    Returns
    -------
    sympy.ImmutableMatrix
        In its Kronecker form.

    Raises
    ------
    HypothesisError
        For an edge-emitting model.

    Examples
    --------
    >>> hs.moment_matrix(hs.iid([0.5, 0.5]), hs.iid(["a", "1 - a"]), 1)
    Matrix([[1/2]])
    """
    subject = Subject.of([p, q])
    matrix = symmetric_power.kronecker_matrix(
        subject.p, subject.q, limits.whole("k", k, 0, limits.ORDER)
    )
    return symbolic.matrix(each(exact.scalar, matrix).tolist(), subject.sympy_symbols)


def moment_asymptotics(p: ModelLike, q: ModelLike, k: int) -> tuple[Rate, Rate]:
    """A and ρ with M(k, T) ≈ A·ρ^(T−1) (Karan 2.23, corrected).

    Parameters
    ----------
    p, q : ModelLike
        Models with no zeros.
    k : int

    Returns
    -------
    tuple of Rate
        An `Estimate` of A, and ρ, `Certified`.

    Raises
    ------
    HypothesisError
        If the models have zeros, or mix too slowly for doubles.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> [round(value, 6) for value in hs.moment_asymptotics(p, q, 2)]
    [0.243476, 0.251334]
    """
    subject = Subject.of([p, q], CROSS_ENTROPY)
    return number(subject, Amplitude, power=k), number(subject, LikelihoodMoment, power=k)


def repaired_streit(
    p: ModelLike, q: ModelLike, T: NumberLike, digits: int | None = None, *, bits: bool = False
) -> Rate:
    """Karan's (4.4) for any models: T·log(ρ(1/T)²/√ρ(2/T)).

    If the models mix, it tends like 1/T² to E_P log Q per symbol: minus the cross-entropy rate.

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    T : NumberLike
        At least 1.

    Returns
    -------
    Rate
        `Certified` as a value of that formula, which is not the rate.

    Raises
    ------
    HypothesisError
        If Q cannot emit P's long words.

    Examples
    --------
    >>> round(hs.repaired_streit(hs.iid([0.3, 0.4, 0.3]), hs.iid([0.7, 0.1, 0.2]), T=5), 5)
    -1.51299
    """
    return number(Subject.of([p, q], CROSS_ENTROPY, bits=bits), Streit, T=T, digits=digits)


def streit_approximation(
    p: ModelLike,
    q: ModelLike,
    digits: int | None = None,
    *,
    divergence: bool = False,
    bits: bool = False,
) -> Rate:
    """Streit's formula for E_P log Q per symbol (Karan 2.25). It is NOT the rate.

    It is the slope at 0 of the parabola through log ρ at 0, 1 and 2, and is here to be studied.

    Parameters
    ----------
    p, q, digits, bits
        As in `kl_rate`.
    divergence : bool
        Give his formula for the divergence (Karan 2.26).

    Returns
    -------
    Rate
        `Certified` as a value of that formula.

    Raises
    ------
    HypothesisError
        If Q cannot emit P's long words.

    Examples
    --------
    >>> round(hs.streit_approximation(hs.iid([0.3, 0.4, 0.3]), hs.iid([0.7, 0.1, 0.2])), 5)
    -1.43536
    """
    kind = DIVERGENCE if divergence else CROSS_ENTROPY
    return number(Subject.of([p, q], kind, bits=bits), Streit, T=1, digits=digits)
