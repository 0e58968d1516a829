"""What all series share: their decimal coefficients, and their remark on a limit."""

from collections.abc import Sequence
from dataclasses import replace

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.numeric.outcome import Certainty, Goal, Method, Outcome
from hmmsym.question.forms import AsSeries
from hmmsym.question.question import Question
from hmmsym.results.decimal_series import LogCoefficient, part_name
from hmmsym.results.rates import Rate, rate_from
from hmmsym.series.point import Point
from hmmsym.typeset import exact
from hmmsym.typeset.document import Prose
from hmmsym.typeset.tree import Relation


def rounded(value: ExactValue) -> Outcome:
    """A decimal of an exact value. It keeps its significant digits, however small it is."""
    (value,) = log_polynomials.restored([value])
    return replace(Outcome.exactly(value, Method.ROUNDED), certainty=Certainty.CERTIFIED)


def decimal_coefficient(
    question: Question[AsSeries], point: Point, k: int, weights: Sequence[Outcome]
) -> Rate | LogCoefficient:
    """Coefficient k in the caller's own variable, from the weights of the powers of log ε."""
    parts = []
    for power, weight in enumerate(weights):
        asked = question.with_details(coefficient=k, part=part_name(power))
        signed = weight if point.side**k > 0 else -weight
        parts.append(
            rate_from(asked, signed, Goal.of(question.form.digits), asked.coefficient_symbol(k))
        )
    while parts[1:] and not parts[-1]:
        parts.pop()
    return (
        LogCoefficient(parts[0], parts[1], point.distance, tuple(parts[2:]))
        if parts[1:]
        else parts[0]
    )


def limit_remark(point: Point, doubt: str) -> Prose:
    """The sentence that a series is a limit from one side, and a doubt about $point$ itself."""
    itself = Relation("=", (*point.variables, exact.scalar(point.around)))
    return Prose(
        f"This is the limit from $side$. {doubt}", {"side": point.side_tree, "point": itself}
    )
