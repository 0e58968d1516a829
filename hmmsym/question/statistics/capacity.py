"""The capacity, as a statistic: the greatest information rate of any source with the same words."""

from dataclasses import dataclass, replace

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.algebra.log_polynomials import LogPolynomial
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model.hmm import wrapped
from hmmsym.model.matrices import EdgeEmitting, StateEmitting
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.numeric import capacity
from hmmsym.question.forms import AsNumber
from hmmsym.question.statistics.base import Statistic
from hmmsym.question.subjects import INFORMATION, Kind, Subject
from hmmsym.series.capacity import CapacityExpansion
from hmmsym.series.coefficients import BallExpansion, LogExpansion
from hmmsym.typeset.tree import Literal
from hmmsym.windows.rings import BallRing, ExactRing


def _even(table: Array, axes: int | tuple[int, ...]) -> Array:
    """The laws that are uniform on the entries that are not 0."""
    ones: Array = table.astype(bool) * ONE + ZERO
    return np.asarray(ones / ones.sum(axis=axes, keepdims=True))


def _without_chances(source: Process) -> Process:
    """A source with the same words, in which all choices are equally likely."""
    start = None if source.given_start is None else _even(source.given_start, 0)
    if isinstance(source.matrices, StateEmitting):
        return Process(
            StateEmitting(_even(source.M, 1), _even(source.emits, 1)), start, source.labels
        )
    return Process(EdgeEmitting(_even(source.G, (0, 2))), start, source.labels)


@dataclass(frozen=True)
class ChannelCapacity(Statistic):
    """Only the source's words count, so its chances and its parameters are dropped at once."""

    command, noun, kinds = "capacity", "capacity", (INFORMATION,)
    is_on_windows = is_formal = True

    @classmethod
    def prepared(cls, subject: Subject) -> Subject:
        return replace(subject, models=(wrapped(_without_chances(subject.p)),))

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("C", "C")

    def title(self, kind: Kind) -> str:
        return "capacity"

    def number(self, subject: Subject, form: AsNumber) -> capacity.Attained:
        assert subject.channel is not None
        require_numbers(*subject.channel.responses)
        return capacity.bracket(subject.p, subject.channel, form.goal)

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion:
        assert subject.channel is not None
        steps = CapacityExpansion(subject.p, subject.channel, variable)
        found = steps.coefficients(ExactRing(variable, steps.root), order)
        terms = [LogPolynomial.of(term).simplest for term in found]
        return LogExpansion(terms, steps.log_power(order), steps.facts)

    def ball_series(self, subject: Subject, variable: str, order: int) -> BallExpansion:
        assert subject.channel is not None
        steps = CapacityExpansion(subject.p, subject.channel, variable)
        terms = list(map(BallRing.weights, steps.coefficients(BallRing(), order)))
        return BallExpansion(terms, steps.log_power(order))
