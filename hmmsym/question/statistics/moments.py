"""Karan's moments of the likelihood, and the formulas that he makes of them."""

from dataclasses import dataclass

from hmmsym.model.quantity import Infinite
from hmmsym.numeric.moments import likelihood
from hmmsym.numeric.outcome import Outcome
from hmmsym.question import options as o
from hmmsym.question.forms import AsNumber
from hmmsym.question.statistics.base import Statistic
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, Kind, Subject
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError
from hmmsym.typeset.tree import Literal


@dataclass(frozen=True)
class LikelihoodMoment(Statistic):
    """E_P[Q^power] on n symbols, or in the long run its growth rate ρ (Karan 2.16)."""

    command, noun, kinds, dimension = "moments", "moment", (CROSS_ENTROPY,), 0
    power: o.Exponent

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        if n is None:
            return Literal(f"rho({self.power})", rf"\rho({self.power})")
        return Literal(f"M({self.power}, {n})", f"M({self.power},{n})")

    def number(self, subject: Subject, form: AsNumber) -> Outcome | Infinite:
        infinite = subject.quantity.infinite() if self.power < 0 else None
        if infinite and (form.n is None or len(infinite.witness or ()) <= form.n):
            return infinite
        if form.n is None:
            return likelihood.growth_rate(subject.p, subject.q, self.power, form.goal)
        return likelihood.on_words(subject.p, subject.q, self.power, form.n, form.goal)


@dataclass(frozen=True)
class Amplitude(Statistic):
    """The A in M(power, T) ≈ A·ρ^(T−1) (Karan 2.23)."""

    command, noun, kinds, dimension = "amplitude", "amplitude of a moment", (CROSS_ENTROPY,), 0
    power: o.Exponent

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("A", "A")

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        power = limits.whole("k", int(self.power) if self.power.q == 1 else self.power, 1)
        return likelihood.amplitude(subject.p, subject.q, power)


@dataclass(frozen=True)
class Streit(Statistic):
    """Karan's (4.4), which at T = 1 is Streit's formula. It approximates the rate."""

    command, noun, kinds = "streit", "formula of Streit", (CROSS_ENTROPY, DIVERGENCE)
    T: o.Rational

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("Streit", r"\text{Streit}") if self.T == 1 else Literal("S", "S")

    @property
    def caveat(self) -> str:
        formula = "Streit's formula" if self.T == 1 else f"(4.4) at T = {self.T}"
        return f", for {formula}, which is not the rate"

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        if self.T < 1:
            raise InputError("`T` must be at least 1")
        outcome = likelihood.streit_value(subject.quantity, self.T, form.goal)
        return -outcome if subject.kind == CROSS_ENTROPY else outcome  # Karan states E log Q
