"""The series that users hold: shown data, with the methods that ask further questions of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from flint import arb, fmpq

from hmmsym.algebra.pade import SeriesAtPoint
from hmmsym.algebra.precision import working_bits
from hmmsym.answers import continuous, real_entries
from hmmsym.answers.arithmetic import Arithmetic, Summand, given_values, with_sympy_values
from hmmsym.answers.numbers import noted
from hmmsym.answers.radius import Neighbourhood
from hmmsym.model import entries, parameters
from hmmsym.numeric import reference
from hmmsym.numeric.outcome import Goal
from hmmsym.question.options import NumberLike
from hmmsym.question.statistics import Expectation
from hmmsym.results.decimal_series import LogCoefficient, ShownDecimals
from hmmsym.results.digits import as_mpf
from hmmsym.results.rates import Rate, rate_from
from hmmsym.results.remainder import Remainder
from hmmsym.results.series import ShownSeries
from hmmsym.results.truncated import Coefficient, Truncated
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import option

if TYPE_CHECKING:
    from mpmath import mpf
    from sympy import Expr

_FINEST = Goal(30)  # to which real entries are rounded, where a sum is held against its rate
_LOWER_ORDERS = 4  # `evaluate` tries the Padé approximants of so many orders


@dataclass(frozen=True, repr=False, eq=False)
class AnySeries(Truncated[Coefficient]):
    """What can be asked of exact and decimal series alike."""

    @property
    def _neighbourhood(self) -> Neighbourhood:
        if not isinstance(self.question.statistic, Expectation):
            raise HypothesisError("only the series of a mean can be held against its true value")
        return Neighbourhood(self._subject, self.point, self.question.form.n)

    def radius(self) -> float:
        """An estimate of the radius of convergence, which is that of `convergence`.

        For D_N it is the nearest zero of a word's probability. Where neither can be had, it is
        the root test on the series' coefficients, which tends to be too large.
        """
        if self._subject.is_continuous:
            raise HypothesisError(
                "a series for Gaussian noise is asymptotic, and need not converge"
            )
        parameters.require_numbers(self._subject, but=self.point.variables)
        with working_bits(64):
            return self._neighbourhood.estimate(self._balls({}, 64))

    def _values(self, at: object) -> dict[str, fmpq]:
        """A number for each variable, from one number, a list or a mapping."""
        names = self.point.variables
        if isinstance(at, Mapping):
            given = {str(name): value for name, value in at.items()}
        else:
            given = dict(zip(names, at if isinstance(at, list | tuple) else [at]))
        values = {name: entries.scalar(value, name) for name, value in given.items()}
        numbers = {name: value for name, value in values.items() if isinstance(value, fmpq)}
        if numbers.keys() != set(names):
            raise InputError(f"give a number for {self.variable}. For a polynomial, use as_expr()")
        parameters.require_numbers(self._subject, but=names)
        return {name: numbers[name] for name in names}

    def _terms_at(self, at: object) -> SeriesAtPoint:
        """The terms at a point, in nats."""
        values = self._values(at)
        step = fmpq(1) if self.point.several else values[self.variable] - self.around
        if not step and self._holds_logarithm:
            raise InputError(f"the series holds a logarithm, and is for {self.point.side_text}")
        return SeriesAtPoint(partial(self._balls, values), step, self.order)

    def _measured(self, at: object, candidates: Mapping[str, arb]) -> Rate:
        """The best candidate, with its distance from the rate itself as its error."""
        values, near, form = self._values(at), self._neighbourhood, self.question.form
        there = self._subject.with_values(values)
        if there.is_continuous:
            true_value = partial(continuous.near_a_point, there, form.n)
            method, outcome, goal = reference.nearest(true_value, candidates, self.order)
        else:
            bound = real_entries.error_bound(Expectation(), form.n)
            truth = real_entries.Nearby(there, _FINEST, bound)
            true_value = partial(reference.value, truth.subject.quantity, form.n)
            method, outcome, goal = reference.nearest(true_value, candidates, self.order)
            outcome = truth.widened(outcome)
        point = tuple(values.values()) if self.point.several else values[self.variable]
        question = replace(self.question, form=replace(form, digits=None), details={"at": point})
        rate = rate_from(question, near.certified(outcome, self.order, values), goal)
        return noted(replace(rate, method=method), None)

    def pade(self, at: object) -> Rate:
        """The near-diagonal Padé approximant at a point, which often holds far outside the radius.

        Its error is its distance from the rate itself, which is computed for the purpose. So the
        models must be valid at the point, and the result is of the rate's kind.
        """
        value = self._terms_at(at).pade(self.order)
        return self._measured(at, {f"the Padé approximant of order {self.order}": value})

    def evaluate(self, at: object) -> Rate:
        """The partial sum at a point, or a Padé approximant if that is far nearer to the rate.

        The error is measured as in `pade`, and inside the proved radius it is always certified.
        Several variables take a list or a mapping.
        """
        terms = self._terms_at(at)
        candidates = {f"the partial sum to order {self.order}": terms.total()}
        for order in range(self.order, max(self.order - _LOWER_ORDERS, 1), -1):
            candidates[f"the Padé approximant of order {order}"] = terms.pade(order)
        return self._measured(at, candidates)

    def _remainder_within(self, x: NumberLike) -> Remainder:
        raise InputError(
            f"a bound is about the sum with exact coefficients: leave out {option('digits')}"
        )

    def with_bound(self, x: NumberLike) -> Self:
        """The series with its `remainder_bound` up to x, which it then prints as a statement."""
        bound = self._remainder_within(x)
        return replace(self, question=self.question.with_details(bound=bound.reach), _bound=bound)

    def remainder_bound(self, x: NumberLike) -> mpf:
        """A proved C, with |rate − sum| ≤ C·ε^(order + 1) for 0 ≤ ε ≤ x.

        Parameters
        ----------
        x : number
            The greatest distance from the point of expansion, at most the proved radius.

        Returns
        -------
        mpmath.mpf

        Raises
        ------
        HypothesisError
            If no radius is proved, or x is past it. The message names the largest x that works.

        Examples
        --------
        >>> float(hs.entropy_series(hs.binary_symmetric(0.2), 1).remainder_bound(0.005))
        8.79
        """
        return as_mpf(self._remainder_within(x).constant)


@dataclass(frozen=True, repr=False, eq=False)
class Series(ShownSeries, AnySeries["Expr"], Arithmetic):
    """Exact coefficients. `s[k]` is a SymPy expression, and `s == t` is decided exactly.

    A coefficient may hold log ε, so Σ s[k]·ε^k is always the whole expansion. With several
    variables, `s[k]` is the part of total degree k, with the variables in it. `s + t` and `s - t`
    keep the lower order, with the right O term.

    Examples
    --------
    >>> series = hs.entropy_series(hs.iid(["1 - x", "x"]), 2)
    >>> series[1:]
    [1 - log(x), -1/2]
    >>> series.as_expr()
    -x**2/2 + x*(1 - log(x))
    """

    def _remainder_within(self, x: NumberLike) -> Remainder:
        return self._neighbourhood.remainder(self.order, x)

    @property
    def _summands(self) -> list[Summand]:
        return [Summand(1, self)]


@dataclass(frozen=True, repr=False, eq=False)
class DecimalSeries(ShownDecimals, AnySeries[Rate | LogCoefficient]):
    """Decimal coefficients. `s[k]` is a `Rate`, or a `LogCoefficient` if it holds log ε.

    Examples
    --------
    >>> series = hs.entropy_series(hs.binary_symmetric(0.2), 1, digits=6, around=0.1)
    >>> float(series[1]), series[1].kind
    (0.748335, 'estimate')
    """

    def subs(self, *arguments: Any, **keywords: object) -> Expr:
        """The sum of its terms in SymPy, at a value of the variable. That is its only parameter."""
        values = given_values(arguments, keywords)
        parameters.require_known(list(values), self._subject)
        return with_sympy_values(self.as_expr(), values)
