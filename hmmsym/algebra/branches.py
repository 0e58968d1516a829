"""Functions that are not one analytic function throughout, and the region where they are taken.

√(t²) is t on one side of 0 and −t on the other. So two values that hold it can agree on one
stretch of a parameter and differ on the next, and only the stretches where the models are valid
count. This file simplifies such roots where a sign is proved, and finds points in each stretch.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from flint import fmpq

from hmmsym.algebra import fields, functions, rational, reals
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ONE, Scalar, all_names, factors, names_of, parameter, split
from hmmsym.algebra.reals import ROOT, Hidden
from hmmsym.algebra.signs import MOST_DEGREE, Signs

_BRANCHING = ROOT, "asin", "acos", "atan"
_BITS = 256  # to which the ends of stretches, and the signs of values, are computed
_DRAWS = 400  # of points, among which those in the region are sought
_SPARE_POINTS = 12  # for several parameters, beyond one for each stretch of a parameter
_MARKS = -1000, -20, -1, 0, 1, 20, 1000  # where the line is always cut, to try several scales

Stretch = tuple[fmpq, fmpq]


def has_branches(names: Iterable[str]) -> bool:
    """Whether a function of parameters among these names may be analytic only piecewise.

    A logarithm is so only inside another function, as in exp(log(t²)/2).
    """
    varying = [name for name in reals.nested(names) if name.free]
    inner = reals.hidden(all_names(name.argument for name in varying))
    return any(name.function in _BRANCHING for name in varying) or any(
        name.free and name.function == "log" for name in inner
    )


def _root(argument: Scalar, degree: int, signs: Signs) -> Scalar:
    """A root as the product of the roots of its factors, as far as their signs are proved."""
    constant, powers = factors(argument)
    outside, rest = functions.root(abs(constant), degree), argument / abs(constant)
    for factor, exponent in powers:
        if sign := signs.get(factor):
            outside *= functions.root(factor * sign, degree) ** exponent
            rest /= (factor * sign) ** exponent
    whole = math.prod((f ** (e // degree) for f, e in factors(rest)[1]), start=ONE)
    if sign := signs.get(whole):  # as for √(a²b²), where only the sign of ab is known
        outside, rest = outside * whole * sign, rest / (whole * sign) ** degree
    return outside * parameter(Hidden(ROOT, rest, degree)) if rest != 1 else outside


def resolved(names: Iterable[str], signs: Signs) -> dict[str, Scalar]:
    """What each function of parameters is where `signs` hold: for example −t for √(t²) if t < 0."""
    values: dict[str, Scalar] = {}
    for name in reals.hidden(names):
        if any(x.free and x.function == ROOT for x in reals.nested([name])):
            inner = resolved(names_of(name.argument), signs)
            argument = functions.tidied(rational.substitute(name.argument, inner))
            if name.function == ROOT and not reals.is_constant(argument):
                values[name] = fields.normal(_root(argument, name.number, signs))
            else:
                values[name] = functions.applied(name, argument)
    return values


def _stretches(name: str, values: Sequence[Scalar]) -> list[Stretch]:
    """Intervals of a parameter, inside which no value that is rational in it alone changes sign."""
    ends = set(map(fmpq, _MARKS))
    with working_bits(_BITS):
        for side in {side for value in values for side in split(value)}:
            if names_of(side) == (name,) and rational.size(side)[1] <= MOST_DEGREE:
                ends.update(x.mid().fmpq() for x in reals.real_roots(reals.univariate(side, name)))
    first, *_, last = ordered = sorted(ends)
    pairs = pairwise([2 * first, *ordered, 2 * last])  # one root may be there twice, rounded apart
    return [(a, b) for a, b in pairs if b - a > max(abs(a), abs(b)) / 2 ** (_BITS // 2)]


def _inside(stretch: Stretch, rng: random.Random, power: int = 1) -> fmpq:
    """A random point of a stretch. A higher power draws it to the end that is nearer to 0."""
    near, far = sorted(stretch, key=abs)
    return near + (far - near) * fmpq(rng.randrange(1, 7919), 7919) ** power


def _admits(facts: Iterable[Scalar], point: dict[str, fmpq], edge: bool) -> bool:
    """Whether the facts are proved positive at a point, or with `edge`, real and not negative."""
    with working_bits(_BITS):
        balls = (reals.ball(fact, point) for fact in facts)
        return all(ball.is_finite() and not ball < 0 if edge else ball > 0 for ball in balls)


def points(
    names: Iterable[str], facts: Iterable[Scalar], edge: bool = False
) -> Iterator[dict[str, fmpq]]:
    """Seeded values of the parameters in some names and facts, at which the facts are positive.

    With `edge` a fact may also be 0. Each parameter's line is cut wherever a fact, or the argument
    of a function, is rational in it alone and changes sign. With one parameter every stretch that
    holds the facts gets a point. With several, the stretches are combined at random.
    """
    varying = [fact for fact in dict.fromkeys(facts) if not reals.is_constant(fact)]
    every = [*names, *all_names(varying)]
    inside = [name for name in reals.nested(every) if name.free]
    cuts = [*varying, *(name.argument for name in inside)]
    cuts += [name.argument**2 - 1 for name in inside if name.function in ("asin", "acos")]
    rng, choices = random.Random(0), {}
    for name in reals.free(every):
        own = [fact for fact in varying if reals.free(names_of(fact)) == (name,)]
        stretches = _stretches(name, cuts)
        fit = [s for s in stretches if _admits(own, {name: _inside(s, rng)}, edge)]
        is_rational = not reals.hidden(all_names(own))
        choices[name] = fit if fit and is_rational else stretches
    most = max(map(len, choices.values()), default=0)

    def draw(k: int) -> dict[str, fmpq]:
        """The first draws pass through every stretch of each parameter."""
        power = 1 if k < most else rng.choice((1, 2, 8))
        return {
            name: _inside(own[k] if k < len(own) else rng.choice(own), rng, power)
            for name, own in choices.items()
        }

    found = (point for point in map(draw, range(_DRAWS)) if _admits(varying, point, edge))
    return islice(found, most + _SPARE_POINTS if choices else 1)
