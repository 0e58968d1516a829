"""Moments E_P[Q(Y_1..Y_n)^t] (Karan, Anderson and Williamson), and Streit's formula."""

import math

from flint import arb, fmpq

from hmmsym.algebra.balls import decimal_places
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import word_laws
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric.moments import growth, symmetric_power
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.runtime.errors import HypothesisError


def on_words(p: Process, q: Process, power: fmpq, n: int, goal: Goal) -> Outcome:
    """The moment on n symbols. If the power is negative, Q must be able to emit P's words.

    A whole power that is not negative is linear in n. Any other enumerates the words.
    """
    if power.q == 1 and power >= 0:
        value = symmetric_power.moment(p, q, int(power.p), n)
        return Outcome.exactly(LogLinear(value), Method.SYMMETRIC_POWER)
    *_, words = word_laws.lengths([p] * n, [q] * n)
    shared = [(a, b) for a, b in zip(words.p, words.q) if b]
    if power.q == 1:
        value = sum((a * b ** int(power.p) for a, b in shared), ZERO)
        return Outcome.exactly(LogLinear(value), Method.ENUMERATION)
    require_numbers(p, q)
    longest = max((b.height_bits() for _, b in shared), default=0)
    whole_digits = longest * float(max(-power, ZERO)) / 3
    with working_precision(goal.places + whole_digits + 10):
        ball = sum((arb(b) ** arb(power) * a for a, b in shared), arb(0))
    return Outcome.certified(ball, Method.ENUMERATION)


def _growth(p: Process, q: Process, power: fmpq, tolerance: arb, goal: Goal) -> Outcome:
    """ρ, to a relative tolerance."""
    require_numbers(p, q)
    with working_precision(decimal_places(tolerance)):
        return growth.rate(p, [q], [power], tolerance, goal.seconds)


def growth_rate(p: Process, q: Process, power: fmpq, goal: Goal) -> Outcome:
    """ρ, where the moment grows like ρ^n, to the absolute tolerance of the goal."""
    if not power:
        return Outcome.exactly(LogLinear(ONE), Method.TOTAL_PROBABILITY)
    found = _growth(p, q, power, goal.tolerance, goal)
    met_relatively = found.ball.rad() <= goal.tolerance * found.ball.upper()
    if met_relatively and not found.ball.rad() <= goal.tolerance:
        return _growth(p, q, power, (goal.tolerance / found.ball).lower(), goal)
    return found


def amplitude(p: Process, q: Process, power: int) -> Outcome:
    """A, where the moment is about A·ρ^(n−1) (Karan 2.23, corrected), for positive models."""
    rho = growth_rate(p, q, fmpq(power), Goal())
    with working_precision(Goal().places):
        ball = symmetric_power.amplitude(p, q, power) * rho.ball
    return Outcome.estimated(ball, Method.SQUARING)


def streit(quantity: Quantity, scale: fmpq, goal: Goal) -> list[Outcome]:
    """For each term, T·log(ρ(1/T)²/√ρ(2/T)) with T = `scale`: a stand-in for E_P log Q.

    It is the slope at 0 of the parabola through log ρ at 0, 1/T and 2/T. T = 1 is Streit's.
    """
    tolerance = (goal.tolerance / (3 * len(quantity.terms)) / scale).lower()
    slopes = []
    for _, p, q in quantity:
        first, second = (_growth(p, q, k / scale, tolerance, goal) for k in (1, 2))
        if not first.ball > 0:
            raise HypothesisError("the moments are 0: Q cannot emit P's long words")
        with working_precision(goal.places + math.log10(float(scale) + 1)):
            slope = (2 * first.ball.log() - second.ball.log() / 2) * scale
        slopes.append(Outcome.derived(slope, first, second))
    return slopes


def streit_value(quantity: Quantity, scale: fmpq, goal: Goal) -> Outcome:
    """The quantity, with Streit's formula in place of each −C(P, Q)."""
    slopes = streit(quantity, scale, goal)
    with working_precision(goal.places):
        ball = -sum((term.sign * slope.ball for term, slope in zip(quantity, slopes)), arb(0))
    return Outcome.derived(ball, *slopes)
