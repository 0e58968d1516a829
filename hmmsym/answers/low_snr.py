"""The series of a Gaussian subject, as that of a finite quantity plus known coefficients."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import functions, relations
from hmmsym.algebra.arrays import each
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO, parameter
from hmmsym.answers import continuous, real_entries
from hmmsym.model.components import shared_components
from hmmsym.model.densities import Gaussian
from hmmsym.model.hmm import wrapped
from hmmsym.model.quantity import Quantity
from hmmsym.numeric.outcome import Goal
from hmmsym.question.forms import AsSeries
from hmmsym.question.question import Question
from hmmsym.question.statistics import Expectation
from hmmsym.question.subjects import Subject
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import hypotheses
from hmmsym.series.coefficients import Expansion
from hmmsym.series.low_snr import HalfPowerError, Meeting


class LowSnr:
    """A question about a series at a point where all the Gaussian densities are one.

    The engines expand in the distance from the `point`. Where levels go as its square root, as
    they do in a signal-to-noise ratio, they expand in that root: `stretch` is then 2, and not 1.
    """

    def __init__(self, question: Question[AsSeries]) -> None:
        self.subject, self.form = question.subject, question.form
        form, (kind, models) = self.form, continuous.observed(self.subject, self.form.n)
        if not isinstance(densities := models[0].densities, Gaussian) or densities.dimension > 1:
            raise HypothesisError(
                f"there is no series for {densities}: it needs Gaussians in one dimension"
            )
        if form.method == "operator":
            raise continuous.refusal(self.subject, "series by the operator")
        processes, rows = shared_components(models)
        hidden = Subject(kind, tuple(map(wrapped, processes)))
        quantity, self.point = real_entries.about(hidden, form.var, form.around, form.order)
        self.variable = self.point.variable
        self.components = self.point.centred(quantity)
        centre = partial(functions.substitute, settings=self.point.substitution)
        tables = each(centre, np.array(rows)[:, :, 0].T)  # the means, and the variances
        try:
            try:
                self.stretch, self._meeting = 1, self._met(tables, form.order)
            except HalfPowerError:
                square = {self.variable: parameter(self.variable) ** 2}
                tables = each(partial(functions.substitute, settings=square), tables)
                self.components = self.components.substituted(dict(square))
                self.stretch, self._meeting = 2, self._met(tables, 2 * form.order + 1)
        except HypothesisError as error:
            raise HypothesisError(f"about {self.point}, {error}") from None

    def _met(self, tables: np.ndarray, order: int) -> Meeting:
        return Meeting.of(tables[0], tables[1], self.variable, order, not self.point.several)

    def stand_in(self, spare: int = 0) -> Quantity:
        """The finite quantity whose series, with the `known` coefficients, is the subject's."""
        return self._meeting.stand_in(self.components, self.variable, spare)

    @property
    def known(self) -> list[LogLinear]:
        """What the noise adds to each of the stand-in's coefficients, but for any log ε."""
        p, n = self.components.terms[0].source, self.form.n
        law = p.long_run if n is None else p.initial
        for _ in range((n or 1) - 1):
            law = law @ p.M
        total = fmpq(sum(term.sign for term in self.components))
        found = [x * total for x in self._meeting.noise_cost(law @ p.emits, self.variable)]
        if self.subject.channel is None:
            return found
        return [x - y for x, y in zip(found, self._meeting.noise_entropy())]

    @property
    def log_weight(self) -> fmpq:
        """The multiple of log ε that the unit of the observations adds to coefficient 0."""
        total = 0 if self.subject.channel else sum(term.sign for term in self.components)
        return fmpq(total * self._meeting.power, self.stretch)

    def finite_part(self, terms: Sequence[LogLinear]) -> list[LogLinear]:
        """The coefficients that a stand-in must have, if these are the subject's."""
        t = parameter(self.variable)
        spread = [LogLinear()] * (self.stretch * len(terms))
        spread[:: self.stretch] = [
            term.substitute({self.variable: t**self.stretch}) for term in terms
        ]
        spread[0] -= LogLinear.of(ZERO, [(t, self.log_weight * self.stretch)])
        return [x - y for x, y in zip(spread, self.known)]

    def rate_at(self, distance: fmpq, goal: Goal) -> arb:
        """The subject's own value by quadrature, at a distance from the point in one variable."""
        there = {self.variable: self.point.around + self.point.side * distance}
        return continuous.near_a_point(self.subject.with_values(there), self.form.n, goal).ball

    def expansion(self) -> Expansion:
        """The subject's exact coefficients, in the distance from the point."""
        known, stretch = self.known, self.stretch
        found = Expectation().series(self.stand_in(), self.variable, len(known) - 1, self.form.n)
        plain = [x + y for x, y in zip(found.plain, known)]
        if stretch > 1 and not all(relations.decided_equal(x, LogLinear()) for x in plain[1::2]):
            raise HypothesisError(
                f"about {self.point}, the series has half powers of the variable: set it to the "
                "square of another, and expand in that"
            )
        logs = [b / stretch for b in found.logs[::stretch]]
        logs[0] += self.log_weight
        facts = [self._meeting.variance, *hypotheses.positive_leads(self.components, self.variable)]
        return replace(found, plain=plain[::stretch], logs=logs, facts=facts)
