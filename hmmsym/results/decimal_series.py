"""A series whose coefficients are decimals, each with its error."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import arb

from hmmsym.algebra import taylor
from hmmsym.algebra.log_polynomials import Logarithm, LogPolynomial
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import Scalar, parameter
from hmmsym.question.options import Json
from hmmsym.question.subjects import Unit
from hmmsym.results.base import Symbolic
from hmmsym.results.rates import Estimate, Exact, Rate
from hmmsym.results.truncated import Truncated, as_balls
from hmmsym.typeset import exact, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Prose, Remark

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, repr=False)
class LogCoefficient(Symbolic):
    """A decimal coefficient a + b·log ε, perhaps with higher powers of log ε. `sympify` takes it.

    Attributes
    ----------
    constant, logarithm : Rate
        a and b.
    weights : list of Rate
        Those of 1, log ε, its square and so on.

    Examples
    --------
    >>> first = hs.entropy_series(hs.iid(["1 - 2*x", "2*x"]), 1, digits=4)[1]
    >>> first, float(first.logarithm)
    (0.6137 - 2.0000*log(x), -2.0)
    """

    constant: Rate
    logarithm: Rate
    argument: Scalar
    _higher: tuple[Rate, ...] = ()

    @property
    def weights(self) -> list[Rate]:
        return [self.constant, self.logarithm, *self._higher]

    def _tree(self, written: Callable[[Rate], t.Tree], natural: str = "log") -> t.Tree:
        log = t.Call(natural, exact.scalar(self.argument))
        return t.add(
            t.multiply([written(w), t.power(log, j)]) if j else written(w)
            for j, w in enumerate(self.weights)
        )

    def _sympy_(self) -> Expr:
        import sympy

        log = sympy.log(self.constant.notation.expression(exact.scalar(self.argument)))
        return sympy.Add(*(sympy.sympify(w) * log**j for j, w in enumerate(self.weights)))

    def __repr__(self) -> str:
        return text.source(self._tree(_signed))


def weights_of(term: Rate | LogCoefficient) -> list[Rate]:
    """The weights of 1, log ε, its square and so on, in a decimal coefficient."""
    return [term] if isinstance(term, Rate) else term.weights


def part_name(power: int) -> str:
    """What a saved weight says that it is the weight of."""
    return ("constant", "logarithm")[power] if power < 2 else f"logarithm^{power}"


def _signed(number: Rate) -> t.Tree:
    return t.decimal(str(number.digits))


def _with_error(number: Rate) -> t.Tree:
    """A number with its own error, and with its sign outside. A fraction stands as it is."""
    if isinstance(number, Exact) and isinstance(number.exact, LogLinear) and not number.exact.logs:
        return number.notation.tree(number.exact)
    if number.digits is None or not number.digits.error:
        return _signed(number)
    measured = t.Measured(str(number.digits).removeprefix("-"), number.digits.error_text)
    size = t.Sum((measured,))  # so that a product brackets it
    return t.Negative(size) if number.digits.value < 0 else size


def _alone(tree: t.Tree) -> t.Tree:
    """A coefficient for a line of its own, where a number with its error needs no brackets."""
    if isinstance(tree, t.Negative) and isinstance(tree.operand, t.Sum):
        return t.Negative(*t.terms_of(tree.operand))
    return tree


@dataclass(frozen=True, repr=False, eq=False)
class ShownDecimals(Truncated["Rate | LogCoefficient"]):
    """Decimal coefficients, as they are shown and saved."""

    terms: Sequence[Rate | LogCoefficient]

    def _coefficient(self, k: int) -> Rate | LogCoefficient:
        return self.terms[k]

    @property
    def _numbers(self) -> list[Rate]:
        return [part for term in self.terms for part in weights_of(term)]

    def _trees(self, written: Callable[[Rate], t.Tree], natural: str = "log") -> list[t.Tree]:
        """The coefficients as `written`, with `natural` as the name of the natural logarithm."""
        return [
            written(c) if isinstance(c, Rate) else c._tree(written, natural) for c in self.terms
        ]

    @property
    def _least_sure(self) -> Rate:
        """The number whose kind and method stand for the whole series."""
        return next((n for n in self._numbers if isinstance(n, Estimate)), self._numbers[0])

    @property
    def _holds_logarithm(self) -> bool:
        return any(isinstance(term, LogCoefficient) for term in self.terms)

    def _balls(self, at: Mapping[str, Scalar], bits: int) -> list[arb]:
        log = parameter(Logarithm(self.point.distance))
        parts = (
            [part.digits.value for part in weights_of(term) if part.digits] for term in self.terms
        )
        terms = [LogPolynomial(taylor.polynomial(own, log)) for own in parts]
        with working_bits(bits):
            scale = self._subject.unit.ball(arb(1), self.question.statistic.dimension)
            return [ball / scale for ball in as_balls(terms, at, bits)]

    @property
    def ok(self) -> bool:
        return super().ok and all(number.ok for number in self._numbers)

    @staticmethod
    def _worst_error(numbers: Sequence[Rate]) -> str:
        return max((n.digits for n in numbers if n.digits), key=lambda d: d.error).error_text

    def _blocks(self, latex: bool) -> list[Block]:
        """An estimate stands with its own error. Exact values that were rounded share one."""
        first, worst = self._least_sure, self._worst_error(self._numbers)
        estimated = isinstance(first, Estimate)
        natural = "ln" if self._subject.unit is Unit.BITS else "log"
        trees = self._trees(_with_error if estimated else _signed, natural)
        remarks: list[Block] = [Remark(f"{first.kind}: {first.method}; errors up to {worst}")]
        if latex:
            trees = trees if estimated else [t.without_zeros(tree) for tree in trees]
            errors = "" if estimated else "Each coefficient has an error of up to $worst$. "
            words = f"The unit is {first.unit}. {errors}{first.meaning}"
            remarks.append(Prose(words, {"worst": t.decimal(worst)}))
            return self._with_sentences(
                latex, [Equation(self.question.symbol, self._sum(trees))], remarks
            )
        lines = list(map(Equation, self._symbols, map(_alone, trees)))
        return self._with_sentences(latex, lines, remarks)

    def _fields(self) -> dict[str, Json]:
        return super()._fields() | {
            "kind": self._least_sure.kind,
            "coefficients": [text.sympy_source(tree) for tree in self._trees(_signed)],
            "errors": [self._worst_error(weights_of(term)) for term in self.terms],
        }
