"""D_N and Birch's bounds as decimals, at lengths past the reach of exact values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, overload

from flint import arb

from hmmsym.answers import continuous
from hmmsym.answers.real_entries import Nearby
from hmmsym.api.arguments import Second, subject_of
from hmmsym.model.hmm import ModelLike
from hmmsym.model.parameters import require_numbers
from hmmsym.numeric.estimates import conditional
from hmmsym.numeric.outcome import Goal, Outcome
from hmmsym.question.subjects import Subject
from hmmsym.results.digits import Digits, as_mpf
from hmmsym.results.finite import Value
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError

if TYPE_CHECKING:
    from mpmath import mpf


def _number(outcome: Outcome, subject: Subject, goal: Goal) -> Value | mpf:
    ball: arb = subject.unit.ball(outcome.ball)
    if goal.insists:
        return as_mpf(Digits.of(ball, goal.places).value)
    middle = float(ball.mid())
    error = ball.rad() if outcome.sampled else abs(ball - middle).upper()
    return Value(middle, float(error), outcome.sampled)


def conditional_values_of(
    subject: Subject, n: int, digits: int | None, seed: int, *, bracket: bool = False
) -> list[Value | mpf]:
    n, goal, seed = (
        limits.whole("n", n, 1, limits.WORD_LENGTH),
        Goal.of(digits),
        limits.whole("seed", seed, 0),
    )
    require_numbers(subject)
    if bracket and (digits is not None or subject.is_continuous or subject.hidden):
        raise InputError(
            "`bracket` takes models with rational entries and symbols, and no `digits`"
        )
    if subject.is_continuous:
        outcomes = continuous.conditionals(subject, n, goal, seed)
    else:
        quantity = Nearby(subject, goal).subject.quantity
        infinite = quantity.infinite()
        finite_lengths = n if infinite is None else min(n, len(infinite.witness or ()) - 1)
        outcomes = (
            conditional.bracketed(quantity, finite_lengths)
            if bracket
            else conditional.values(quantity, finite_lengths, goal, seed)
        )
    values = [_number(outcome, subject, goal) for outcome in outcomes]
    return values + [Value(math.inf)] * (n - len(values))


@overload
def conditional_values(
    p: ModelLike,
    q: Second = ...,
    n: int = ...,
    *,
    digits: None = ...,
    bracket: bool = ...,
    seed: int = ...,
    bits: bool = ...,
) -> list[Value]: ...
@overload
def conditional_values(
    p: ModelLike,
    q: Second = ...,
    n: int = ...,
    *,
    digits: int,
    seed: int = ...,
    bits: bool = ...,
) -> list[mpf]: ...
def conditional_values(
    p: ModelLike,
    q: Second = None,
    n: int = 1,
    *,
    digits: int | None = None,
    bracket: bool = False,
    seed: int = 0,
    bits: bool = False,
) -> list[Value] | list[mpf]:
    """D_1 to D_n as decimals, or with one model the conditional entropies, from the true starts.

    Markov chains and small models get about 12 digits at any length. For others every possible
    word is counted for as long as they are few, and past that the values are sampled.

    Parameters
    ----------
    p, q, seed, bits
        As in `kl_rate`.
    n : int
    digits : int, optional
        So many decimal places. Nothing is then sampled.
    bracket : bool
        For a large unifilar machine, give every value a proved error, however wide, and sample
        none. By default such a bracket is given only where it is about as narrow as a sample.

    Returns
    -------
    list of Value
        Floats that know their `error`. With `digits`, mpmath numbers.

    Raises
    ------
    LimitError
        With `digits`, if there are too many possible words, and no other method gives them.

    Examples
    --------
    >>> p, q = hs.example("p"), hs.example("q")
    >>> [round(value, 6) for value in hs.conditional_values(p, q, 3)]
    [0.035716, 0.036529, 0.03558]
    """
    return conditional_values_of(subject_of(p, q, "n", bits=bits), n, digits, seed, bracket=bracket)


def birch_bounds(
    p: ModelLike, n: int, *, digits: int | None = None, bits: bool = False
) -> tuple[Value, Value] | tuple[mpf, mpf]:
    """H(Y_n | Y_1..Y_{n−1}, X_1) and H(Y_n | Y_1..Y_{n−1}), between which the entropy rate lies.

    They are taken from the stationary law. For a certified enclosure, use `entropy_rate`.

    Parameters
    ----------
    p, n, digits, bits
        As in `conditional_values`.

    Returns
    -------
    tuple
        The lower bound and the upper, as floats or with `digits` in mpmath.

    Raises
    ------
    LimitError
        If there are too many possible words.

    Examples
    --------
    >>> [round(bound, 6) for bound in hs.birch_bounds(hs.example("p"), 4)]
    [0.66152, 0.661527]
    """
    subject, goal = Subject.of([p], bits=bits), Goal.of(digits)
    require_numbers(subject)
    subject = Nearby(subject, goal).subject
    lower, upper = conditional.birch(subject.p, limits.whole("n", n, 1, limits.WORD_LENGTH), goal)
    return _number(lower, subject, goal), _number(upper, subject, goal)
