"""The expansion of an expression that a user typed, exactly.

Each logarithm first stands as a new symbol. It is then rewritten as a power series plus a sum over
one basis of independent logarithms, so that every spelling of a value comes to the same form.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from flint import arb, fmpq

from hmmsym.algebra import (
    analytic,
    functions,
    log_polynomials,
    reals,
    relations,
    roots,
    syntax,
    taylor,
)
from hmmsym.algebra.log_polynomials import ExactValue, Logarithm, LogPolynomial
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    Scalar,
    all_names,
    names_of,
    parameter,
    split,
    substitute,
)
from hmmsym.algebra.signs import Signs
from hmmsym.algebra.syntax import Operation, Syntax
from hmmsym.question.subjects import Unit
from hmmsym.results.notation import Notation
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError
from hmmsym.runtime.wording import option
from hmmsym.typeset import decimals, exact

_BASES = {"log()": None, "ln()": None, "log2()": fmpq(2), "log10()": fmpq(10)}
_MARK = "#"  # no name that a user types begins so
_UNKNOWN = f"{_MARK}unknown"  # with a number after it, the constant in an O term


class BigO(NamedTuple):
    """The size of a remainder, which is O(ε^power·log^log_power ε)."""

    power: int
    log_power: int


class Claim:
    """A typed expression, which must be real where `signs` hold. `settings` replace its names.

    If `lenient`, it must only not be proved unreal: a rounded polynomial has no provable sign.
    Without `signs`, each logarithm is that of an absolute value. With `bits`, the logarithm of a
    number is taken to so many bits, which is much quicker than keeping it exact. With
    `logs_in_weights`, logarithms may multiply and divide one another, as where entries hold one.
    It is in the `unit` to the power `dimension`.
    """

    def __init__(
        self,
        tree: Syntax,
        variable: str,
        settings: Mapping[str, Scalar],
        signs: Signs | None,
        unit: Unit,
        *,
        lenient: bool = False,
        bits: int | None = None,
        logs_in_weights: bool = False,
        dimension: int = 1,
    ) -> None:
        self._lenient, self._bits, self._logs_in_weights = lenient, bits, logs_in_weights
        self.variable, self.settings, self.signs = variable, settings, signs
        self._singular = Logarithm(parameter(variable))
        self._arguments: dict[Scalar, str] = {}  # the name that stands for each logarithm
        self._unknowns: dict[str, Scalar] = {}  # the constant of each O term, set to 0
        with _poles_refused(variable):
            in_unit = self._value(tree)
            self._in_nats = (
                in_unit * self._log(fmpq(2)) ** dimension if unit is Unit.BITS else in_unit
            )

    @property
    def hidden(self) -> list[reals.Hidden]:
        """The roots and functions that it holds, other than its logarithms."""
        return reals.hidden(all_names([self._in_nats, *self._arguments]))

    def _value(self, tree: Syntax) -> Scalar:
        value = functions.substitute(syntax.value(tree, self._call), self.settings)
        if any(name[0] == _MARK for inner in reals.hidden(names_of(value)) for name in inner.free):
            raise InputError("it takes a fractional power of a logarithm, or of an O term")
        return value

    def _argument(self, tree: Syntax) -> Scalar:
        """The value of what stands inside a logarithm, which is 0 only if it looks so."""
        if self._logs_in_weights:
            return functions.tidied(functions.substitute(syntax.value(tree), self.settings))
        return functions.tidied(self._value(tree))

    def _call(self, call: Operation) -> Scalar:
        """The value of a call before `settings`. Names stand for logarithms and O terms."""
        first, *rest = call.operands
        if call.name in ("O()", "O_ray()", "o()", "o_ray()"):
            name = f"{_UNKNOWN}{len(self._unknowns)}"
            self._unknowns[name] = ZERO
            if not (size := syntax.value(first, self._call)):
                raise InputError("O(0) says that there is no remainder, which no order can confirm")
            # Coefficients are polynomials in log ε, so o(x) fixes the same ones as O(x/log ε).
            return (
                size * parameter(name) / (parameter(self._singular) if call.name[0] == "o" else ONE)
            )
        if call.name not in _BASES or len(rest) > (1 if call.name == "log()" else 0):
            try:
                return syntax.called(call)
            except InputError as error:
                raise InputError(
                    f"{error}. A claim may also hold ln, log2, log10, h, O and o"
                ) from None
        base = rest[0] if rest else _BASES[call.name]
        return self._real_log(first) / (ONE if base is None else self._real_log(base))

    def _real_log(self, tree: Syntax) -> Scalar:
        logarithm = self._log(tree)
        self._require_positive(tree)
        return logarithm

    def _require_positive(self, tree: Syntax) -> None:
        """Raise InputError unless the tree is positive near the point, for all valid models."""
        if self.signs is None:
            return
        value = self._sign_carrier(tree)
        lowest = taylor.lowest(analytic.truncated(value, self.variable, 0), self.variable)[1]
        sign = self.signs.get(lowest) or self.signs.get(
            substitute(lowest, roots.resolved(names_of(lowest), self.signs))
        )
        if sign == -1:
            raise InputError("a logarithm or a root in it is not real where the models are valid")
        if sign is None and not self._lenient:
            raise InputError(
                "a logarithm or a root in it is not real, or not proved so, wherever the models "
                f"are valid: {exact.show(value)} may be negative. For log|x|, write log(Abs(x))"
            )

    def _sign_carrier(self, tree: Syntax) -> Scalar:
        """A rational function with the sign of the tree, which must be real."""
        match tree:
            case Operation("*", operands):
                return math.prod(map(self._sign_carrier, operands), start=ONE)
            case Operation("inv", (operand,)):
                return self._sign_carrier(operand)
            case Operation("neg", (operand,)):
                return -self._sign_carrier(operand)
            case Operation("Abs()" | "abs()", (operand,)):
                self._sign_carrier(operand)
            case Operation("sqrt()", (operand,)):
                self._require_positive(operand)
            case Operation("**", (base, exponent)):
                power = self._value(exponent)
                if isinstance(power, fmpq) and power.q == 1:
                    return self._sign_carrier(base) ** int(power.p % 2)
                self._require_positive(base)
            case _:
                return self._argument(tree)
        return fmpq(1)

    def _log(self, tree: Syntax) -> Scalar:
        """The value of log|tree|. Products and powers are taken apart, so roots need no value."""
        match tree:
            case Operation("*", operands):
                return sum(map(self._log, operands), ZERO)
            case Operation("inv", (operand,)):
                return -self._log(operand)
            case Operation("neg" | "Abs()" | "abs()", (operand,)):
                return self._log(operand)
            case Operation("sqrt()", (operand,)):
                return self._log(operand) / 2
            case Operation("**", (base, exponent)):
                return self._log(base) * self._value(exponent)
        argument = self._argument(tree)
        if not argument or any(name[0] == _MARK for name in names_of(argument)):
            raise InputError("it takes the logarithm of 0, or of a logarithm")
        if self._bits and isinstance(argument, fmpq):
            with working_bits(self._bits):
                return decimals.rational(arb(abs(argument)).log())
        return parameter(self._arguments.setdefault(argument, f"{_MARK}{len(self._arguments)}"))

    def _series(self, order: int) -> list[Scalar]:
        """Its coefficients, in the `Logarithm`s of the variable and of a basis."""
        variable = self.variable
        bottom = analytic.truncated(split(self._in_nats)[1], variable, 0)
        reach = order + taylor.lowest(bottom, variable)[0]
        expansions = {
            name: taylor.expand_log(analytic.truncated(argument, variable, reach), variable, reach)
            for argument, name in self._arguments.items()
        }
        leads = LogLinear.of(
            ZERO, [(lead, parameter(name)) for name, (_, lead, _) in expansions.items()]
        )
        basis = [Logarithm(argument) for argument, _ in leads.logs]
        rewritten = {}
        for name, (power, _, tail) in expansions.items():
            shares = ([*taylor.coefficients(weight, name), ZERO][1] for _, weight in leads.logs)
            constant = sum((share * parameter(mark) for share, mark in zip(shares, basis)), ZERO)
            singular = parameter(self._singular) * power
            rewritten[name] = constant + singular + taylor.polynomial(tail, parameter(variable))
        with _poles_refused(variable):
            whole = substitute(self._in_nats, rewritten)
            return taylor.expand(analytic.truncated(whole, variable, order), variable, order)

    def remainder(self) -> BigO | None:
        """The size of its O terms together, if it has any."""
        if self._unknowns.keys().isdisjoint(names_of(self._in_nats)):
            return None
        order = 1
        while True:
            for k, term in enumerate(self._series(order)):
                if not self._unknowns.keys().isdisjoint(names_of(term)):
                    top, bottom = taylor.sides(
                        term - substitute(term, self._unknowns), self._singular
                    )
                    return BigO(k, len(top) - len(bottom))
            limits.ORDER.check(order + 1)
            order = min(2 * order, order + 16)

    def coefficients(self, order: int) -> list[ExactValue]:
        """Its coefficients 0 to `order` in nats, without its O terms."""
        return [self._finished(substitute(term, self._unknowns)) for term in self._series(order)]

    def _finished(self, term: Scalar) -> ExactValue:
        if self._logs_in_weights:
            logs = (name for name in log_polynomials.logarithms_in(term) if name != self._singular)
            term = substitute(
                term, {x: relations.as_scalar(LogLinear(ZERO, ((x.argument, ONE),))) for x in logs}
            )
        if log_polynomials.logarithms_in(split(term)[1]):
            raise InputError(
                "it divides by a logarithm, as no coefficient in nats does. "
                f"For bits, give {option('bits')}"
            )
        return LogPolynomial(term).simplest


@contextmanager
def _poles_refused(variable: str) -> Iterator[None]:
    try:
        yield
    except ZeroDivisionError:
        raise InputError(f"it divides by zero, or has a pole at {variable} = 0") from None


def logarithms_in(tree: Syntax) -> Iterator[Operation]:
    """The outermost logarithms of an expression."""
    if isinstance(tree, Operation) and tree.name in _BASES:
        yield tree
    elif isinstance(tree, Operation):
        for operand in tree.operands:
            yield from logarithms_in(operand)


def branching_in(tree: Syntax) -> Iterator[Operation]:
    """The outermost parts that may have branches: roots and their like, and logarithms of them."""
    match tree:
        case Operation("**", (base, fmpq() as exponent)) if exponent.q == 1:
            yield from branching_in(base)
        case Operation("sqrt()" | "asin()" | "acos()" | "atan()" | "**"):
            yield tree
        case Operation(name, operands):
            inside = [part for operand in operands for part in branching_in(operand)]
            yield from [tree] if inside and name in _BASES else inside


def value(tree: Syntax, notation: Notation) -> ExactValue:
    """A claim that is one exact value, in nats."""
    claim = Claim(tree, _MARK, {}, notation.signs, notation.unit, dimension=notation.dimension)
    if claim.remainder() is not None:
        raise InputError("an exact value has no O term")
    return claim.coefficients(0)[0]
