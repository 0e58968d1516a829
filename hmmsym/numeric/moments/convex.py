"""Bounds on a convex function from enclosures of its values at a few points.

A convex function lies below each chord between the chord's ends, and above it outside them.
"""

from collections.abc import Callable, Mapping
from itertools import combinations, pairwise

from flint import arb, fmpq

from hmmsym.algebra.balls import decimal_places
from hmmsym.typeset import decimals

EnclosedValues = Mapping[fmpq, arb]
_ROUNDS = 30


def _chord(values: EnclosedValues, a: fmpq, b: fmpq, at: fmpq) -> arb:
    return (values[a] * (b - at) + values[b] * (at - a)) / (b - a)


def bracket(values: EnclosedValues, at: fmpq) -> tuple[arb, arb]:
    """A lower and an upper bound on the function at a point. Either may be infinite."""
    low, high = arb.neg_inf(), arb.pos_inf()
    for a, b in combinations(sorted(values), 2):
        chord = _chord(values, a, b, at)
        if a <= at <= b:
            high = min(high, chord.upper())
        if not a < at < b:
            low = max(low, chord.lower())
    return low, high


def least(values: EnclosedValues) -> arb:
    """A ball that holds the infimum over 0 < α < 1, from values at three or more such points.

    Between two neighbours, any chord that ends outside them is a lower bound, and a line is
    least at an end.
    """
    points = sorted(values)
    floors = []
    for left, right in pairwise([fmpq(0), *points, fmpq(1)]):
        outside = [(a, b) for a, b in combinations(points, 2) if b <= left or a >= right]
        ends = ([_chord(values, a, b, at).lower() for at in (left, right)] for a, b in outside)
        floors.append(max(map(min, ends)))
    return min(floors).union(min(value.upper() for value in values.values()))


def minimum(function: Callable[[fmpq, arb], arb], tolerance: arb) -> tuple[arb, fmpq]:
    """The infimum of a convex function on 0 < α < 1, and a point near which it is reached.

    `function(α, tolerance)` encloses a value. Newton's method on three close points proposes the
    place, cheaply while it is far off, and `least` proves the result.
    """
    edge = fmpq(1, 10) ** (int(decimal_places(tolerance)) + 4)
    centre, step, bend = fmpq(1, 2), fmpq(1, 8), arb(1)
    values: dict[fmpq, arb] = {}
    for _ in range(_ROUNDS):
        accuracy = max((bend * step**2 / 1000).mid(), (tolerance / 40).mid())
        near = {at: function(at, accuracy) for at in (centre - step, centre, centre + step)}
        values |= near
        below, middle, above = near.values()
        curve = below - 2 * middle + above
        if least(values).rad() <= tolerance or middle.rad() > 4 * accuracy:
            break
        if curve > 0:
            bend = (curve / step**2).mid()
            move = decimals.rational((below - above) / curve) * step / 2
        else:  # as good as straight, so head for the lower end
            move = fmpq(1 if below.mid() > above.mid() else -1)
        target = min(max(centre + move, centre / 1000, edge), 1 - max((1 - centre) / 1000, edge))
        finest = decimals.rational((tolerance / bend).sqrt() / 3)
        step = max(min(step / 4, abs(target - centre) ** 2), finest)
        step = min(step, target / 2, (1 - target) / 2)
        places = 2 - decimals.magnitude(step)
        centre, step = decimals.rounded(target, places), decimals.rounded(step, places)
    return least(values), min(values, key=lambda at: values[at].upper())
