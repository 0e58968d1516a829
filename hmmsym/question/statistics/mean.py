"""The mean of the log-likelihood, and two other names for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from flint import arb

from hmmsym.algebra.precision import working_precision
from hmmsym.model.parameters import require_numbers
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.numeric import closed_forms, costs, rates, reference
from hmmsym.numeric.estimates import interior, plain_sample
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.question import options as o
from hmmsym.question.forms import METHODS, AsNumber, AsSeries
from hmmsym.question.statistics.base import Estimates, Statistic
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, Kind, Subject
from hmmsym.runtime.errors import HypothesisError
from hmmsym.series import enumeration, expansion, hypotheses, infinite_sums
from hmmsym.series.coefficients import Expansion
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.typeset.tree import Literal


@dataclass(frozen=True)
class Expectation(Statistic):
    """The mean: the entropy, divergence or information itself."""

    command, noun, methods = "rate", "rate", METHODS

    def number(self, subject: Subject, form: AsNumber) -> Outcome | Infinite:
        if form.n is not None:
            return reference.value(subject.quantity, form.n, form.goal)
        infinite = subject.quantity.infinite()
        return infinite or rates.rate(subject.quantity, form.goal, form.method, form.seed)

    def series(self, quantity: Quantity, variable: str, order: int, n: int | None) -> Expansion:
        """By the skeleton. Where its hypotheses fail, a rate's closed form is expanded instead."""
        if n is not None:
            return expansion.of_conditional(quantity, variable, order, n)
        try:
            return expansion.of_rate(quantity, variable, order)
        except (InfiniteSumError, NoForgettingError):
            if (closed := closed_forms.rate(quantity)) is None:
                raise
            return expansion.of_closed_form(closed, quantity, variable, order)

    def estimated_series(
        self, quantity: Quantity, variable: str, form: AsSeries, goal: Goal
    ) -> Estimates:
        """By the operator where no entry vanishes, and otherwise by cutting the infinite sums.

        Either way they are then held against certified rates.
        """
        quantity.require_finite()
        if form.method == "operator" or hypotheses.keeps_support(quantity, variable):
            zero = Outcome.estimated(arb(0), Method.OPERATOR_TWICE)
            found = [(a, zero) for a in interior.series(quantity, variable, form.order, goal)]
        else:
            nodes = int(min(goal.seconds, costs.PATIENT_SECONDS) / costs.CUT_NODE)
            with working_precision(goal.places):
                balls = infinite_sums.series(quantity, variable, form.order, goal.tolerance, nodes)
            cut = partial(Outcome.estimated, method=Method.CUT_SUMS)
            found = [(cut(a), cut(b)) for a, b in balls]
        with working_precision(goal.places):
            return reference.held(quantity, variable, found)

    def finite(self, sites: Sequence[Quantity]) -> enumeration.OnWords:
        return enumeration.finite(sites)


@dataclass(frozen=True)
class Lyapunov(Statistic):
    """The growth rate of products of Q's matrices, which is minus the cross entropy."""

    command, noun, kinds, methods = "lyapunov", "Lyapunov exponent", (CROSS_ENTROPY,), METHODS

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("gamma", r"\gamma")

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        found = Expectation().number(subject, form)
        if isinstance(found, Infinite):
            raise HypothesisError(f"the exponent is -oo: {found.reason}")
        return -found


@dataclass(frozen=True)
class PlainSample(Statistic):
    """Juang and Rabiner's mean of log(P/Q) per symbol, over `chains` words of one `length`."""

    command, noun, kinds = "juang-rabiner", "estimate of Juang and Rabiner", (DIVERGENCE,)
    length: Annotated[int, o.whole(1)]
    chains: Annotated[int, o.whole(2)]

    def number(self, subject: Subject, form: AsNumber) -> Outcome | Infinite:
        require_numbers(subject.quantity)
        return subject.quantity.infinite() or plain_sample.juang_rabiner(
            subject.p, subject.q, self.length, self.chains, form.seed
        )
