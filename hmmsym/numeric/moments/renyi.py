"""Rényi rates, and the Chernoff information, from the growth rate of Σ_w P(w)^α·Q(w)^(1−α)."""

from flint import arb, fmpq

from hmmsym.algebra.arrays import floats
from hmmsym.algebra.balls import decimal_places
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE
from hmmsym.model.equivalence import same_process
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.numeric import costs, enclosures, structure
from hmmsym.numeric.estimates import merged_beliefs, resolutions
from hmmsym.numeric.moments import convex, growth
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.numeric.proofs.contexts import fits_doubles
from hmmsym.runtime.errors import HypothesisError

_SAME = Outcome.exactly(LogLinear(), Method.SAME_PROCESS)


def estimated(scorers: list[Process], alpha: fmpq, tolerance: arb, seconds: float) -> arb | None:
    """An estimate of the log ρ of `log_growth`, or None if merged beliefs cannot give one."""
    if alpha > costs.HIGHEST_ESTIMATED_ORDER or not all(map(structure.forgets, scorers)):
        return None
    if not fits_doubles(scorers):
        return None
    shared = sorted(set.intersection(*(set(enclosures.emitted(model)) for model in scorers)))
    matrices = [floats(model.G[shared]) for model in scorers]
    runs = merged_beliefs.runs(matrices, [float(alpha), float(1 - alpha)], seconds)
    found = resolutions.by_contexts(runs, tolerance)
    return None if found is None else found[0]


def log_growth(
    scorers: list[Process], alpha: fmpq, tolerance: arb, seconds: float
) -> Outcome | None:
    """log ρ for Σ P^α·Q^(1−α), or for Σ P^α with one model. None means that ρ is 0.

    It is certified, unless the bracket is wide and an estimate inside it is far sharper.
    """
    powers = [alpha - 1, 1 - alpha][: len(scorers)]
    rho = growth.rate(scorers[0], scorers, powers, tolerance, seconds)
    if rho.ball.is_zero():
        return None
    if not rho.ball > 0:
        raise HypothesisError("the models are too large or too extreme for a bound at this order")
    proved = rho.ball.log()
    if proved.rad() > tolerance.max(arb(costs.ESTIMATED_GROWTH)):
        ball = estimated(
            scorers, alpha, tolerance, min(costs.MERGED_BUDGETS * seconds, costs.DIGIT_SECONDS)
        )
        sharp = proved.rad() / costs.ESTIMATE_IS_WORTH
        if ball is not None and ball.overlaps(proved) and ball.rad() < sharp:
            return Outcome.estimated(ball, Method.WORDS_TWICE)
    return Outcome.derived(proved, rho)


def rate(p: Process, q: Process | None, alpha: fmpq, goal: Goal) -> Outcome | None:
    """The divergence rate of order α ≠ 1, or without Q the entropy rate. None is infinity.

    For α > 1, Q must be able to emit P's words.
    """
    if q is not None and same_process(p, q):
        return _SAME
    scorers, divisor = ([p], 1 - alpha) if q is None else ([p, q], alpha - 1)
    require_numbers(*scorers)
    tolerance = goal.tolerance * min(abs(divisor), ONE)
    with working_precision(decimal_places(tolerance)):
        found = log_growth(scorers, alpha, tolerance, goal.seconds)
        return found and Outcome.derived(found.ball / divisor, found)


def chernoff(p: Process, q: Process, goal: Goal) -> tuple[Outcome | None, fmpq]:
    """−min of log ρ(α) over 0 ≤ α ≤ 1, and an α that attains it within the error.

    log ρ is convex, by Hölder's inequality, so a few certified values bound it everywhere.
    """
    if same_process(p, q):
        return _SAME, fmpq(1, 2)
    require_numbers(p, q)
    seen: list[Outcome] = []

    def at_order(alpha: fmpq, tolerance: arb) -> arb:
        found = log_growth([p, q], alpha, tolerance, goal.seconds / 4)
        if found is None:
            return arb.neg_inf()
        seen.append(found)
        return found.ball

    with working_precision(goal.places + 5):
        if not at_order(fmpq(1, 2), arb(0.01)).is_finite():
            return None, fmpq(1, 2)
        least, alpha = convex.minimum(at_order, goal.tolerance)
        return Outcome.derived(-least, *seen), alpha
