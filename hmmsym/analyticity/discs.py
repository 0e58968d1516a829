"""The widest disc that can be proved: a search in floats, and then one proof in balls."""

from functools import lru_cache

from flint import fmpq

from hmmsym.analyticity.proofs import circle
from hmmsym.analyticity.proofs.circle import Condition, Unproved
from hmmsym.analyticity.proofs.problem import Problem, problems
from hmmsym.analyticity.proofs.remainder import Disc
from hmmsym.analyticity.proposals.regions import Proposer
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track
from hmmsym.typeset import decimals

WIDEST, _NARROWEST = 100.0, 1e-24
_BISECTIONS = 14  # from the factor between those two, to one of 1.004
_RETREATS = 1.0, 0.97, 0.8, 0.3  # of the radius that floats allow, until the proof holds
_DEEPEST, _MOST_ARCS, _FEWEST_ARCS = 4, 64, 24
# Products of balls in the proof for one term: what is usually spent, and what may be spent on
# deeper suffixes where the shallow ones prove nothing.
_USUAL_WORK, _PATIENT_WORK = 8e5, 4e6


def _work_per_arc(term: Term, edges: int) -> int:
    """About how many products of balls the proof takes on one arc, with so many edges."""
    return edges * (4 * max(term.source.states, term.scorer.states) ** 3 + 60)


def _proposer(problem: Problem) -> Proposer:
    """A proposer with the deepest suffixes, and then the most arcs, that the work allows."""
    symbols = problem.source.alphabet_size
    for depth in range(1, _DEEPEST + 1):
        graph = problem.suffixes(depth)
        work = _work_per_arc(problem.term, len(graph.sources))
        arcs = min(max(int(_USUAL_WORK / 2 / work), _FEWEST_ARCS), _MOST_ARCS)
        proposer = Proposer(problem, graph, arcs)
        deeper = _FEWEST_ARCS * symbols * work
        if deeper > _PATIENT_WORK or (deeper > _USUAL_WORK and not _obstacle(proposer, _NARROWEST)):
            break
    return proposer


def _obstacle(proposer: Proposer, radius: float) -> Condition | None:
    """The condition that would probably fail at this radius, if any would."""
    try:
        proposer.guess(fmpq(*radius.as_integer_ratio()))
    except Unproved as failure:
        return failure.check
    return None


def _refusal(check: Condition, variable: str) -> HypothesisError:
    return HypothesisError(
        f"no radius was proved: however small {variable} is, {check}. The proof needs a Q that, "
        f"at {variable} = 0, soon forgets its start and gives each next symbol a positive "
        f"probability. Without the second, the rate usually has terms in log({variable})"
    )


def _widest(proposer: Proposer, ceiling: float) -> float:
    """The largest radius up to the ceiling at which the guess looks good."""
    if not _obstacle(proposer, ceiling):
        return ceiling
    if check := _obstacle(proposer, _NARROWEST):
        raise _refusal(check, proposer.problem.variable)
    low, high = _NARROWEST, ceiling
    for _ in track(range(_BISECTIONS), "radii"):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if _obstacle(proposer, middle) else (middle, high)
    return low


def _rounded_down(radius: fmpq, digits: int) -> fmpq:
    unit = fmpq(10) ** (decimals.magnitude(radius) + 1 - digits)
    return (radius / unit).floor() * unit


def proved_radius(disc: Disc) -> fmpq:
    """A short decimal that is strictly inside the disc, so that a remainder has a bound there."""
    return _rounded_down(disc.radius * fmpq(999, 1000), digits=3)


@lru_cache(maxsize=16)
def widest_disc(quantity: Quantity, variable: str) -> Disc:
    """The widest disc that is proved, for a quantity in one variable, or else HypothesisError."""
    for term in quantity:
        limits.RADIUS_WORK.check(_FEWEST_ARCS * _work_per_arc(term, term.source.alphabet_size**2))
    terms = problems(quantity, variable)
    proposers = list(map(_proposer, terms))
    radius = WIDEST
    for proposer in proposers:
        radius = _widest(proposer, radius)
    for share in _RETREATS:
        try:
            r = _rounded_down(fmpq(*(radius * share).as_integer_ratio()), digits=6)
            return Disc(
                r, [circle.prove(term, r, by.guess(r)) for term, by in zip(terms, proposers)]
            )
        except Unproved as failure:
            check = failure.check
    raise _refusal(check, variable)
