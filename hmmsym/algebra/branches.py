"""Functions that are not one analytic function throughout, and the region where they are taken.

√(t²) is t on one side of 0 and −t on the other. So two values that hold it can agree on one
stretch of a parameter and differ on the next, and only the stretches where the models are valid
count. This file finds points in each stretch.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from flint import fmpq

from hmmsym.algebra import rational, reals
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import Scalar, all_names, names_of, split
from hmmsym.algebra.reals import ROOT

_BRANCHING = ROOT, "asin", "acos", "atan"
_BITS = 256  # to which the ends of stretches, and the signs of values, are computed
_MOST_DEGREE = 200  # of a polynomial whose roots cut the line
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


def _stretches(name: str, values: Sequence[Scalar]) -> list[Stretch]:
    """Intervals of a parameter, inside which no value that is rational in it alone changes sign."""
    ends = set(map(fmpq, _MARKS))
    with working_bits(_BITS):
        for side in {side for value in values for side in split(value)}:
            if names_of(side) == (name,) and rational.size(side)[1] <= _MOST_DEGREE:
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
