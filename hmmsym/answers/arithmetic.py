"""Sums and differences of exact series, and series at values that only SymPy can hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from hmmsym.algebra import taylor
from hmmsym.algebra.logs import LogLinear
from hmmsym.model import entries, parameters
from hmmsym.question.options import Json
from hmmsym.results.notation import Notation
from hmmsym.results.page import Page, equation
from hmmsym.results.series import ShownSeries
from hmmsym.results.truncated import Tail, Truncated
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import exact, names, symbolic, text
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


def _tidied(coefficient: Expr) -> Expr:
    """A sum of weights times logarithms, with no root left in the denominator of a number."""
    import sympy

    def tidy(value: Expr) -> Expr:
        return sympy.together(sympy.radsimp(value).expand()) if value.is_number else value

    terms = (
        term.as_independent(sympy.log, as_Add=False) for term in sympy.Add.make_args(coefficient)
    )
    return sympy.Add(*(tidy(weight) * rest for weight, rest in terms))


def _is_rational(value: object) -> bool:
    """Whether a model can take a value. Only SymPy's own, such as sqrt(5), may be beyond it."""
    if entries.is_sympy(value):
        try:
            entries.scalar(value, "")
        except InputError:
            return False
    return True


class Summand(NamedTuple):
    """A series times a sign, at values of its parameters that are not rational."""

    sign: int
    series: ShownSeries
    values: Mapping[str, Any] = {}

    @property
    def names(self) -> set[str]:
        """The names of the symbols in its values."""
        return {str(symbol) for value in self.values.values() for symbol in value.free_symbols}

    def at(self, values: Mapping[str, object]) -> Summand:
        """The summand with more parameters set, of which it need not have all.

        Rational values go into the models, and the series is derived again: at the edge of their
        range its logarithms, and so its remainder, may be others.
        """
        from hmmsym.answers.path import answer  # which makes the series that this file adds

        question, series = self.series.question, self.series
        own = {n: v for n, v in values.items() if n in question.subject.parameters}
        own = {n: value for n, value in own.items() if n not in self.values}
        if rational := {name: value for name, value in own.items() if _is_rational(value)}:
            subject = question.subject.with_values(rational)
            series = answer(replace(question, subject=subject, details={}))
        earlier = {name: with_sympy_values(old, values) for name, old in self.values.items()}
        later = {name: value for name, value in own.items() if name not in rational}
        changed = Summand(self.sign, series, earlier | later)
        changed._require_inside()
        return changed

    def _require_inside(self) -> None:
        """Raise InputError if the values make the lowest term of an entry 0 or negative."""
        if not self.values:
            return
        point, notation = self.series.point, self.series.notation
        if not self.names.isdisjoint(point.variables):
            raise InputError("a value that holds the variable must be a rational function")
        for process in point.centred(self.series.question.subject.quantity).processes:
            for entry in filter(None, set(process.values())):
                lowest = notation.expression(exact.scalar(taylor.lowest(entry, point.variable)[1]))
                if (there := with_sympy_values(lowest, self.values)).is_number and not (
                    there.simplify().is_positive
                ):
                    raise InputError(
                        f"the values make an entry vanish or turn negative near {point}"
                    )

    def tail(self, order: int) -> Tail:
        """What is proved about its remainder past an order, which is at most its own."""
        if order == self.series.order:
            return self.series._tail
        following = self.series.point.in_distance(self.series.terms[: order + 2])[-1]
        return Tail.LOGARITHMIC if self.series.point.variable in following.names else Tail.PLAIN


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
        if (self.point, self._subject.unit) != (other.point, other._subject.unit):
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
            be any SymPy expression, such as (3 - sqrt(5))/2.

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
        held = {name for part in self._summands for name in part.names}
        parameters.require_known([name for name in values if name not in held], *known)
        first, *rest = parts = [part.at(values) for part in self._summands]
        series = combined(parts) if rest or first.values or first.sign < 0 else first.series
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
    def terms(self) -> list[LogLinear] | None:
        """The exact coefficients in nats, or None if some value is not rational."""
        if any(part.values for part in self._parts):
            return None
        signed = ([c * fmpq(part.sign) for c in part.series.terms] for part in self._parts)
        return list(map(LogLinear.total, zip(*signed)))

    def _coefficient(self, k: int) -> Expr:
        if self.terms is not None:
            return self.notation.sympy(self.terms[k])
        return _tidied(sum(p.sign * with_sympy_values(p.series[k], p.values) for p in self._parts))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CombinedSeries | ShownSeries):
            return False
        if (self.point, self._subject.unit) != (other.point, other._subject.unit):
            return False
        if self.terms is None or other.terms is None:
            return len(self) == len(other) and all(a.equals(b) for a, b in zip(self, other))
        return self.terms == list(other.terms)

    def _blocks(self, latex: bool) -> list[Block]:
        where: list[Block] = []
        if self.terms is None:
            from hmmsym.typeset.from_sympy import SympyReader

            variables = {self.notation.expression(name) for name in self.point.variables}
            trees = list(map(SympyReader(names.PageNames({}), variables).tree, self))
        else:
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
            lines = [Remark(f"{heading}, in {self._subject.unit}"), *map(equation, symbols, trees)]
        return [*lines, *where, *self._caveats(latex)]

    def _fields(self) -> dict[str, Json]:
        raise InputError("only the series of models can be saved: save those that this came from")


def combined(parts: Sequence[Summand]) -> CombinedSeries:
    """The sum of series that share their point and their unit."""
    shortest = min((part.series for part in parts), key=len)
    is_plain = all(part.tail(shortest.order) is Tail.PLAIN for part in parts)
    remark = Prose("This is a limit, and the rates at the point itself may differ from it.")
    return CombinedSeries(
        shortest.question,
        shortest.point,
        remark if any(part.series._remark for part in parts) else None,
        Tail.PLAIN if is_plain else Tail.LOGARITHMIC,
        parts,
    )
