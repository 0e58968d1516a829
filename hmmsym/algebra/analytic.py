"""Taylor polynomials in place of the functions of a variable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from flint import fmpq

from hmmsym.algebra import fields, functions, rational, reals, taylor
from hmmsym.algebra.rational import ONE, ZERO, Scalar, names_of, parameter, quotient, split
from hmmsym.algebra.reals import BOUND, ROOT, Hidden
from hmmsym.algebra.taylor import Coefficients
from hmmsym.runtime.errors import HypothesisError

_MOST_ZEROS = 64  # leading coefficients, past which a function is not expanded


class NotAnalyticError(HypothesisError):
    """A function has no Taylor series at the point. Any `remedy` is an x(t) that gives it one."""

    def __init__(self, function: str, remedy: Callable[[Scalar], Scalar] | None = None) -> None:
        super().__init__(f"the {function} in it is not analytic at the point of expansion")
        self.remedy = remedy


def functions_of(value: Scalar, variable: str) -> list[Hidden]:
    """The hidden parameters of a value that depend on the variable."""
    return [name for name in reals.hidden(names_of(value)) if variable in name.free]


def has_corner(names: Iterable[str], variable: str) -> bool:
    """Whether a root among these names is another analytic function on each side of 0, or none.

    √(x²) and √(x⁶) are so, but not √(x⁴) or √(1 + x).
    """
    roots = (x for x in reals.nested(names) if x.function == ROOT and variable in x.free)
    return any(
        taylor.lowest(truncated(x.argument, variable, 0), variable)[0] % (2 * x.number)
        for x in roots
    )


def derivative(value: Scalar, variable: str) -> Scalar:
    """The derivative, by the chain rule through every function."""
    if isinstance(value, fmpq):
        return fmpq(0)
    total: Scalar = ZERO
    for i, name in enumerate(value.names):
        inner = ONE if name == variable else ZERO
        if isinstance(name, Hidden) and variable in name.free:
            outer = (
                parameter(name) / (name.number * name.argument)
                if name.function == ROOT
                else functions.DERIVATIVES[name.function](name.argument)
            )
            inner = outer * derivative(name.argument, variable)
        if inner:
            top = value.p.derivative(i) * value.q - value.p * value.q.derivative(i)
            total += quotient(top, value.q**2, value.names) * inner
    return total


def _own_coefficients(name: Hidden, centre: Scalar, order: int) -> Iterator[Scalar]:
    """The Taylor coefficients of a hidden parameter's function about a value of its argument."""
    term = functions.applied(name, parameter(BOUND))
    for k in range(max(order, 1) + 1):  # the first derivative shows any singularity
        yield functions.tidied(functions.substitute(term, {BOUND: centre}))
        term = derivative(term, BOUND) / (k + 1)


@lru_cache(maxsize=1024)
def _of_function(name: Hidden, variable: str, order: int, one_sided: bool) -> Coefficients:
    """The Taylor coefficients 0 to `order` of one hidden parameter."""
    argument = truncated(name.argument, variable, order, one_sided)
    (power, lead), shift = taylor.lowest(argument, variable), 0
    if name.function == ROOT and power > 0:
        if not one_sided:
            raise NotAnalyticError("root")
        if (needed := int(fmpq(power, name.number).q)) > 1:
            raise NotAnalyticError("root", lambda t: t**needed * (reals.sign(lead) or 1))
        argument, shift = argument / parameter(variable) ** power, power // name.number
    try:
        centre, *rest = taylor.expand(argument, variable, order)
        if name.function == "log" and not centre:
            raise ZeroDivisionError
        own = list(_own_coefficients(name, centre, order))
    except ZeroDivisionError:
        raise NotAnalyticError(name.function) from None
    total: Coefficients = [ZERO] * (order + 1)
    for coefficient in reversed(own):
        total = taylor.product(total, [ZERO, *rest])
        total[0] += coefficient
    return ([ZERO] * shift + list(map(fields.normal, total)))[: order + 1]


def _leading_terms(polynomial: Scalar, variable: str, order: int, one_sided: bool) -> Scalar:
    """The lowest term of a polynomial in functions that is not truly 0, and `order` more."""
    x, zeros = parameter(variable), 0
    while zeros <= _MOST_ZEROS:
        series: dict[str, Scalar] = {
            name: taylor.polynomial(_of_function(name, variable, zeros + order, one_sided), x)
            for name in functions_of(polynomial, variable)
        }
        whole = rational.substitute(polynomial, series)
        terms = list(map(functions.tidied, taylor.expand(whole, variable, zeros + order)))
        if any(terms[: zeros + 1]):
            return taylor.polynomial(terms, x)
        zeros = 2 * zeros + 1
    raise HypothesisError(f"a function's first {_MOST_ZEROS} Taylor coefficients are all 0")


def truncated(value: Scalar, variable: str, order: int, one_sided: bool = True) -> Scalar:
    """A rational function of x whose ratio to the value is 1 + O(x^(order + 1)) at 0.

    Its lowest term is not 0 by any identity. If `one_sided`, x is positive, so that √(x²) is x.
    """
    if not reals.hidden(names_of(value)):
        return value
    if not (value := functions.tidied(value)) or variable not in reals.free(names_of(value)):
        return value
    top, bottom = (_leading_terms(side, variable, order, one_sided) for side in split(value))
    return top / bottom
