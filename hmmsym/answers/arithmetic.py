"""Sums and differences of exact series, and series at other values of their parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.rational import parameter
from hmmsym.model import entries, parameters
from hmmsym.question.options import Json
from hmmsym.results.notation import Notation
from hmmsym.results.page import Page, equation
from hmmsym.results.series import ShownSeries
from hmmsym.results.truncated import Tail, Truncated
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import exact, symbolic, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Prose, Remark
from hmmsym.typeset.writer import is_rounded

if TYPE_CHECKING:
    from sympy import Expr


def given_values(arguments: Sequence[Any], keywords: Mapping[str, object]) -> dict[str, object]:
    """The arguments of `subs` by name. As in SymPy they are old and new, a mapping, or pairs."""
    pairs = {arguments[0]: arguments[1]} if len(arguments) == 2 else dict(*arguments)
    return {str(name): value for name, value in {**pairs, **keywords}.items()}


def with_sympy_values(expression: Expr, values: Mapping[str, object]) -> Expr:
    """An expression with its symbols of these names replaced, all at once. Text is never run."""
    new = {
        name: value if entries.is_sympy(value) else _in_sympy(value, name)
        for name, value in values.items()
    }
    return expression.xreplace({s: new[s.name] for s in expression.free_symbols if s.name in new})


def _in_sympy(value: object, name: str) -> Expr:
    return symbolic.expression(exact.scalar(entries.scalar(value, f"the value of {name}")), {})


class Summand(NamedTuple):
    """A series times a sign."""

    sign: int
    series: ShownSeries

    def at(self, values: Mapping[str, object]) -> Summand:
        """The summand with parameters set, of which it need not have all.

        The values go into the models, and the series is derived again: at the edge of their range
        its logarithms, and so its remainder, may be others.
        """
        from hmmsym.answers.path import answer  # which makes the series that this file adds

        question = self.series.question
        if own := {n: value for n, value in values.items() if n in question.subject.parameters}:
            subject = question.subject.with_values(own)
            return self._replace(series=answer(replace(question, subject=subject, details={})))
        return self

    def tail(self, order: int) -> tuple[Tail, int]:
        """What is known of its remainder past an order up to its own, and its power of log ε."""
        series = self.series
        if order == series.order:
            return series._tail, series._log_power
        following = series.point.in_distance(series.terms[: order + 2])[-1]
        power = len(log_polynomials.by_powers(following, parameter(series.point.variable))) - 1
        return Tail.LOGARITHMIC if power else Tail.PLAIN, power


class Arithmetic(Truncated["Expr"]):
    """The operations of a series that is a sum of `_summands`."""

    @property
    def _summands(self) -> Sequence[Summand]:
        raise NotImplementedError

    def __add__(self, other: Arithmetic) -> CombinedSeries:
        if not isinstance(other, Truncated):
            return NotImplemented
        if not isinstance(other, Arithmetic):
            raise InputError("only exact series are added. For decimals, add their as_expr()")
        if (self.point, self.question.unit) != (other.point, other.question.unit):
            raise InputError("series are added only in one variable, about one point, in one unit")
        return combined([*self._summands, *other._summands])

    def __neg__(self) -> CombinedSeries:
        return combined([part._replace(sign=-part.sign) for part in self._summands])

    def __sub__(self, other: Arithmetic) -> CombinedSeries:
        return self.__add__(-other if isinstance(other, Arithmetic) else other)

    def subs(self, *arguments: Any, **keywords: object) -> Any:
        """The series with parameters set, all at once; or if its variable is set, its sum.

        Parameters
        ----------
        *arguments, **keywords
            A name or a symbol and its value, a mapping, a list of pairs, or keywords. A value may
            be any entry, such as (3 - sqrt(5))/2.

        Returns
        -------
        series or sympy.Expr

        Raises
        ------
        InputError
            If there is no such parameter, or the models are not valid at the values.

        Examples
        --------
        >>> hs.entropy_series(hs.binary_symmetric(), 1).subs(p="1/4")[1]
        log(3)
        """
        values = given_values(arguments, keywords)
        small = {name: values.pop(name) for name in self.point.variables if name in values}
        known = [part.series.question.subject for part in self._summands]
        parameters.require_known(list(values), *known)
        first, *rest = parts = [part.at(values) for part in self._summands]
        series = combined(parts) if rest or first.sign < 0 else first.series
        return with_sympy_values(series.as_expr(), small) if small else series


@dataclass(frozen=True, repr=False, eq=False)
class CombinedSeries(Arithmetic):
    """A sum of series, to the lowest of their orders and with the largest of their remainders.

    It is indexed, printed and compared as a `Series` is. It answers no one question about models,
    so it cannot be saved or evaluated against a rate.
    """

    _parts: Sequence[Summand]

    @property
    def _summands(self) -> Sequence[Summand]:
        return self._parts

    @cached_property
    def notation(self) -> Notation:
        own = [part.series.notation for part in self._parts]
        symbols: entries.Symbols = {}
        for notation in own:
            entries.adopt(symbols, notation.symbols)
        return replace(own[0], symbols=symbols, facts=[fact for n in own for fact in n.facts])

    @cached_property
    def terms(self) -> list[ExactValue]:
        """The exact coefficients in nats."""
        signed = ([c * fmpq(part.sign) for c in part.series.terms] for part in self._parts)
        return log_polynomials.restored(list(map(log_polynomials.total, zip(*signed))))

    def _coefficient(self, k: int) -> Expr:
        return self.notation.sympy(self.terms[k])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CombinedSeries | ShownSeries):
            return False
        if (self.point, self.question.unit) != (other.point, other.question.unit):
            return False
        return len(self) == len(other) and all(map(log_polynomials.equal, self.terms, other.terms))

    def _blocks(self, latex: bool) -> list[Block]:
        others = [part.series.question.subject for part in self._parts]
        page = Page(self._subject, self.notation, self._origin, parameters.parameters(*others))
        trees, where = page.written(self.terms, latex)
        if latex:
            relation = "≈" if any(map(is_rounded, trees)) else "="
            lines: list[Block] = [
                Equation(t.Literal("S", "S"), self._sum(trees), relation=relation)
            ]
        else:
            heading = f"Coefficients of a series with the remainder {text.source(self._remainder)}"
            symbols = (t.Literal(f"S^({k})", "") for k in range(len(self)))
            lines = [Remark(f"{heading}, in {self.question.unit}"), *map(equation, symbols, trees)]
        return [*lines, *where, *self._caveats(latex)]

    def _fields(self) -> dict[str, Json]:
        raise InputError("only the series of models can be saved: save those that this came from")


def combined(parts: Sequence[Summand]) -> CombinedSeries:
    """The sum of series that share their point and their unit."""
    shortest = min((part.series for part in parts), key=len)
    tails, powers = zip(*(part.tail(shortest.order) for part in parts))
    formal = (part.series.question for part in parts if part.series.question.statistic.is_formal)
    remark = Prose("This is a limit, and the rates at the point itself may differ from it.")
    return CombinedSeries(
        replace(shortest.question, statistic=next(formal, shortest.question).statistic),
        replace(shortest.point, has_corner=any(part.series.point.has_corner for part in parts)),
        remark if any(part.series._remark for part in parts) else None,
        Tail.weakest(tails),
        parts,
        _log_power=max(powers),
    )
