"""A remainder's bound, from as many exact coefficients as make it sharp."""

from collections.abc import Callable, Sequence

from flint import fmpq

from hmmsym.algebra.logs import LogLinear
from hmmsym.analyticity import radius
from hmmsym.analyticity.proofs import remainder
from hmmsym.analyticity.proofs.remainder import Disc
from hmmsym.model.quantity import Quantity

ExactCoefficients = Callable[[int], Sequence[LogLinear]]  # the exact ones, from order 0 to an order
# Shares of the bound that Cauchy's tail may have: where coefficients are cheap, and where not.
_SHARP, _FAIR = fmpq(1, 50), fmpq(1, 2)
_FEWEST, _MOST = 3, 20  # coefficients past the order
_BITS = 128


def remainder_constant(
    quantity: Quantity, disc: Disc, coefficients: ExactCoefficients, order: int, x: fmpq
) -> fmpq:
    """C in nats, with |rate − its sum to `order`| ≤ C·t^(order + 1) for 0 ≤ t ≤ x.

    More coefficients are asked for until Cauchy's estimate of the rest is a small share of C. It
    raises HypothesisError if the rate may jump anywhere in that range, or at an end.
    """
    cheap, known = radius.quick_order(quantity) * 3 // 2, order + _FEWEST
    while True:
        balls = [term.ball(_BITS) for term in coefficients(known)]
        constant = remainder.constant(disc, balls, order, x)
        from_terms = constant * x ** (order + 1) - disc.drift_past(known, x)
        enough = (
            last
            for last in range(known, max(cheap, order + _MOST) + 1)
            if disc.drift_past(last, x) <= (_SHARP if last < cheap else _FAIR) * from_terms
        )
        needed = next(enough, cheap)
        if needed <= known:
            return constant
        known = needed
