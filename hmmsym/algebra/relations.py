"""The way out of the engines: exact values with the relations of their hidden parameters applied.

Weights are reduced in their number field, and log exp x becomes x. Relations among the logarithms
of algebraic numbers are guessed by lattice reduction, and each is proved in the field before it is
used. One that is missed leaves a value longer, and still right.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from flint import arb, fmpq, fmpq_mat, fmpz, fmpz_mat

from hmmsym.algebra import branches, fields, functions, reals, roots
from hmmsym.algebra.fields import NumberField
from hmmsym.algebra.functions import simplified
from hmmsym.algebra.logs import LogLinear, LogTerm
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    Scalar,
    all_names,
    factors,
    names_of,
    parameter,
    substitute,
)
from hmmsym.algebra.reals import ROOT, Hidden
from hmmsym.algebra.signs import Signs
from hmmsym.runtime.errors import HypothesisError

_MOST_LOGARITHMS = 120  # among which relations are sought
_FEW = 2  # unrelated logarithms, past which SymPy is slow to prove nothing
_MOST_EXPONENT = 1000  # in a relation
_PRIMES = [n for n in range(100) if fmpz(n).is_prime()]
_ANYWHERE = Signs()

Powers = list[tuple[Scalar, int]]


def _length(value: Scalar) -> fmpz:
    """The sum of the sizes of the coefficients of a numerator."""
    top: Any = value.p
    return abs(top) if isinstance(value, fmpq) else sum(map(abs, top.coeffs()), fmpz(0))


def _simplest(field: NumberField, number: Scalar) -> tuple[fmpq, Scalar, int]:
    """A rational r, a short number c and a sign e, with |number| = r·c^e."""
    scale = fmpq(1)
    for prime in _PRIMES[:4]:
        while field.characteristic(number / (scale * prime)).denom() == 1:
            scale *= prime
    number = number / scale * (reals.sign(number) or 1)
    if abs(field.characteristic(number)[0]) == 1:
        inverse = field.reduced(1 / number)
        if (_length(inverse), reals.sign(1 - inverse) or 0) < (_length(number), 0):
            return scale, inverse, -1
    return scale, number, 1


def _dependent(
    numbers: Sequence[Scalar], point: Mapping[str, fmpq], is_proved: Callable[[Powers], object]
) -> dict[Scalar, list[LogTerm]]:
    """The logarithms of the earliest numbers that are sums of those of later ones.

    Relations are guessed at a point. `is_proved` tells whether a product of powers is 1 in size.
    """
    if not 0 < (size := len(numbers)) <= _MOST_LOGARITHMS:
        return {}
    bits = 14 * size + 64
    with working_bits(bits + 64):
        logs = (abs(reals.sharp_ball(x, bits + 32, point)).log() for x in numbers)
        scaled = [(log * 2**bits).mid().floor().unique_fmpz() for log in logs]
    lattice = fmpz_mat([[*(int(i == j) for j in range(size)), x] for i, x in enumerate(scaled)])
    short = (row[:-1] for row in lattice.lll().tolist() if max(map(abs, row)) <= _MOST_EXPONENT)
    proved = [row for row in short if is_proved([(x, int(e)) for x, e in zip(numbers, row) if e])]
    rows = fmpq_mat(proved).rref()[0].tolist() if proved else []
    sums: list[list[LogTerm]] = [[(x, -c) for x, c in zip(numbers, row) if c] for row in rows]
    return {first: rest for (first, _), *rest in sums}


def _entangled(norms: Mapping[Scalar, fmpq]) -> list[Scalar]:
    """The numbers that a relation may hold: each prime in the norm of one is in another's too."""
    sizes = {x: abs(norm.p) * norm.q for x, norm in norms.items()}
    product = math.prod(sizes.values(), start=fmpz(1))
    return [x for x, n in sizes.items() if not pow(product // n, n.bit_length(), n)]


def _over_a_basis(field: NumberField, arguments: list[Scalar]) -> dict[Scalar, list[LogTerm]]:
    """The logarithm of each algebraic argument, as a sum over integers and the shortest of them."""
    simplest = {x: _simplest(field, x) for x in arguments if names_of(x)}
    positive = [x for x in field.generators if reals.sign(x) == 1]
    shortest = [*positive, *(short for _, short, _ in simplest.values())]
    norms = {x: field.characteristic(x)[0] for x in shortest}
    ranked = sorted(norms, key=lambda x: (x not in positive, norms[x].height_bits(), _length(x)))
    integers = sorted({*map(fmpq, _PRIMES), *(x for x in arguments if isinstance(x, fmpq))})
    worst_first = _entangled({x: x for x in integers} | {x: norms[x] for x in ranked})[::-1]
    spelled: dict[Scalar, list[LogTerm]] = {x: [(x, ONE)] for x in ranked}
    spelled |= _dependent(worst_first, {}, field.is_one_in_size)
    return {
        number: [(scale, ONE), *((x, weight * sign) for x, weight in spelled[short])]
        for number, (scale, short, sign) in simplest.items()
    }


def _opened(argument: Scalar, weight: Scalar) -> Iterator[LogLinear]:
    """Summands of weight·log|argument|, whose arguments are normal and are not roots or powers."""
    constant, powers = factors(functions.tidied(argument))
    if not constant:
        raise ZeroDivisionError("the logarithm of 0")
    yield LogLinear(ZERO, ((constant, weight),))
    for factor, exponent in powers:
        name = functions.alone(factor)
        if name and name.function == "exp":
            yield LogLinear(name.argument * weight * exponent)
        elif name and name.function == ROOT:
            yield from _opened(name.argument, weight * fmpq(exponent, name.number))
        else:
            yield LogLinear(ZERO, ((factor, weight * exponent),))


def _merged(value: LogLinear, spelled: dict[Scalar, list[LogTerm]]) -> LogLinear:
    """The value with its algebraic logarithms spelled over the basis, and its weights reduced."""
    whole: dict[Scalar, Scalar] = defaultdict(lambda: ZERO)  # `LogLinear.of` would split these
    others = []
    for argument, weight in value.logs:
        for x, multiple in spelled.get(argument, [(argument, ONE)]):
            if argument in spelled and names_of(x):
                whole[x] += weight * multiple
            else:
                others.append((x, weight * multiple))
    terms = ((x, simplified(w)) for x, w in [*whole.items(), *LogLinear.of(ZERO, others).logs])
    return LogLinear(simplified(value.rational), tuple((x, w) for x, w in terms if w))


def restored(values: Sequence[LogLinear]) -> list[LogLinear]:
    """Generic values at the true values of their hidden parameters, over one basis of logarithms.

    Raises HypothesisError if a denominator or the argument of a logarithm vanishes there.
    """
    if not any(value.hidden for value in values):
        return list(values)
    try:
        opened = []
        for value in values:
            terms = ((x, simplified(weight)) for x, weight in value.logs)
            summands = [part for x, weight in terms if weight for part in _opened(x, weight)]
            opened.append(LogLinear.total([LogLinear(simplified(value.rational)), *summands]))
    except ZeroDivisionError:
        raise HypothesisError(
            "the general formula has a pole, or the logarithm of 0, at just these real entries"
        ) from None
    arguments = dict.fromkeys(x for value in opened for x, _ in value.logs)
    field = fields.field_of(all_names(x for x in arguments if reals.is_constant(x)))
    spelled = _over_a_basis(field, list(filter(field.holds, arguments))) if field.generators else {}
    return [_merged(value, spelled) for value in opened]


def as_scalar(value: LogLinear) -> Scalar:
    """The value with each logarithm as a hidden parameter."""
    logs = ((-x if reals.sampled(x) < 0 else x, weight) for x, weight in value.logs)
    return sum((weight * parameter(Hidden("log", x)) for x, weight in logs), value.rational)


def _is_one_in_size(powers: Powers) -> bool | None:
    product = math.prod((x**exponent for x, exponent in powers), start=ONE)
    return functions.vanishes(product - 1) or functions.vanishes(product + 1)


def _replaced(value: LogLinear, settings: Mapping[str, Scalar]) -> LogLinear:
    """The value with hidden parameters replaced by what they equal."""
    if not settings:
        return value
    terms = [(substitute(x, settings), substitute(weight, settings)) for x, weight in value.logs]
    return LogLinear.of(substitute(value.rational, settings), terms)


def _gap(a: LogLinear, b: LogLinear, signs: Signs) -> LogLinear:
    """The difference a − b where `signs` hold, with every relation applied that is cheap to see."""
    gap = a - b
    gap = _replaced(gap, roots.resolved(gap.hidden, signs))
    return restored([_replaced(gap, functions.commensurate(gap.hidden))])[0]


def _samples(gap: LogLinear, signs: Signs) -> Iterator[arb]:
    """The finite values of a difference, at points where one that is not 0 refutes an equality.

    An analytic function that vanishes where `signs` hold vanishes everywhere. One with branches
    need not, so it is taken only there.
    """
    logs = (weight / 2 * parameter(Hidden("log", x * x)) for x, weight in gap.logs)
    whole = sum(logs, gap.rational)
    if not branches.has_branches(gap.hidden):
        yield from filter(arb.is_finite, [reals.sampled(whole)])
    for point in branches.points(names_of(whole), signs.facts) if gap.names else []:
        yield from filter(arb.is_finite, [reals.sharp_ball(whole, 8, point)])


def _is_proved_zero(gap: LogLinear) -> bool:
    """Whether a difference that seems to be 0 is proved so, by relations among its logarithms."""
    if reals.sampled(whole := as_scalar(gap)).is_finite():
        spelled: dict[Scalar, list[LogTerm]] = {x: [(x, ONE)] for x, _ in gap.logs}
        every_name = sum((x * x for x in spelled), whole)
        spelled |= _dependent(list(spelled), reals.sample_point(every_name), _is_one_in_size)
        gap = _merged(gap, spelled)
    is_hopeful = len(gap.logs) <= _FEW or any(name.function == "log" for name in gap.hidden)
    return is_hopeful and bool(functions.vanishes(as_scalar(gap)))


def equal(a: LogLinear, b: LogLinear, signs: Signs = _ANYWHERE) -> bool | None:
    """Whether two values are proved equal wherever `signs` hold, or to differ somewhere there.

    None means that they only seem equal.
    """
    if not a.hidden and not b.hidden:
        return a == b
    if not (gap := _gap(a, b, signs)).hidden:
        return not gap
    agreements = (ball.contains(0) for ball in _samples(gap, signs))
    if not next(agreements, True):
        return False
    return _is_proved_zero(gap) or (None if all(agreements) else False)


def seeming_gap(a: LogLinear, b: LogLinear, signs: Signs) -> arb | None:
    """How far apart two values that only seem equal may be, at the points that were tried.

    None means that those points show nothing of others, as where a root may change its branch.
    """
    gap = _gap(a, b, signs)
    sizes = [] if branches.has_branches(gap.hidden) else _samples(gap, signs)
    return max((abs(ball).upper() for ball in sizes), default=None)


def decided_equal(a: LogLinear, b: LogLinear, signs: Signs = _ANYWHERE) -> bool:
    """Whether two values are equal where `signs` hold. Raises HypothesisError if they seem so."""
    if (verdict := equal(a, b, signs)) is None:
        raise HypothesisError("two values agree to many digits, and were not proved equal")
    return verdict
