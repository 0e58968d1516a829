"""How a series converges: its radius, and where the coefficients of D_N become final."""

from __future__ import annotations

from hmmsym.answers.path import answer
from hmmsym.api.arguments import Second, subject_of
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import (
    AsRadius,
    AsSettling,
)
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import ask
from hmmsym.results.convergence import Convergence
from hmmsym.results.settling import Settling


def convergence(
    p: ModelLike,
    q: Second = None,
    *,
    var: Name | None = None,
    around: NumberLike = 0,
) -> Convergence:
    """The radius of convergence of the series of the entropy rate, or of the divergence rate.

    A lower bound is proved in ball arithmetic. Beside it stands an estimate: the nearest
    singularity that a periodic word gives the rate, held against the growth of the coefficients.

    Parameters
    ----------
    p, q : ModelLike
        P alone means its entropy, and with a `Channel` its information. With other parameters left
        symbolic, nothing is proved, and the estimate is a formula in them.
    var : str or sympy.Symbol, optional
        The variable, if it is not epsilon, delta or the only parameter.
    around : number
        The point of expansion.

    Returns
    -------
    Convergence

    Raises
    ------
    HypothesisError
        If no radius can be proved, as when the series has logarithms.

    Examples
    --------
    >>> hs.convergence(hs.binary_symmetric("p")).exact
    -1/2 + (1 - p)/(2*sqrt(1 - 2*p))
    >>> found = hs.convergence(hs.binary_symmetric(0.2))
    >>> 0.015 < found.proved, round(found.estimate, 6)
    (True, 0.016398)
    """
    found: Convergence = answer(ask(subject_of(p, q, "var"), AsRadius, var=var, around=around))
    return found


def settling(
    p: ModelLike,
    q: Second = None,
    order: int = 3,
    *,
    n: int | None = None,
    var: Name | None = None,
    bits: bool = False,
) -> Settling:
    """The table of D_N's coefficients, by enumerating words, and where each becomes final.

    Parameters
    ----------
    p, q : ModelLike
        With one model it is the entropy's table, and with a `Channel` for q the information's.
    order, var, bits
        As in `kl_series`.
    n : int, optional
        The longest word. By default, enough to show each coefficient settle, if the words are few.

    Returns
    -------
    Settling

    Raises
    ------
    HypothesisError
        If P can emit a word that Q cannot.
    LimitError
        If there are too many words.

    Examples
    --------
    >>> p, q = hs.example("p-snr"), hs.example("q-snr")
    >>> hs.settling(p, q, order=3).settles_at
    [2, 3, 4, 5]
    """
    subject = subject_of(p, q, "order", bits=bits)
    table: Settling = answer(ask(subject, AsSettling, order=order, n=n, var=var))
    return table
