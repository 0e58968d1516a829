"""Rényi rates of each order, up to ∞, and the best of them for a test."""

from collections.abc import Mapping
from dataclasses import dataclass

from hmmsym.model import composition
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.model.quantity import Infinite
from hmmsym.numeric import likeliest
from hmmsym.numeric.likeliest import Repeated
from hmmsym.numeric.moments import perron, renyi
from hmmsym.numeric.outcome import Outcome
from hmmsym.question import options as o
from hmmsym.question.forms import AsNumber
from hmmsym.question.statistics.base import Optimum, Statistic, decorated
from hmmsym.question.statistics.mean import Expectation
from hmmsym.question.subjects import DIVERGENCE, ENTROPY, INFORMATION, Kind, Subject
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import option
from hmmsym.series import renyi as renyi_series
from hmmsym.series.coefficients import BallExpansion
from hmmsym.typeset import exact
from hmmsym.typeset.tree import Literal

_DISJOINT = Infinite("P and Q share no long word")


def compared(subject: Subject) -> tuple[Process, Process | None]:
    """The P and Q of a Rényi rate. An information compares the pair with independent copies."""
    if subject.channel is not None:
        return composition.against_independence(subject.p, subject.channel)
    return subject.p, None if subject.kind == ENTROPY else subject.q


@dataclass(frozen=True)
class Renyi(Statistic):
    """The Rényi entropy, divergence or information of the order α, which at α = 1 is the mean."""

    command, noun, kinds, is_on_windows = (
        "rate",
        "Rényi rate",
        (ENTROPY, DIVERGENCE, INFORMATION),
        True,
    )
    alpha: o.Exponent

    @classmethod
    def meant(cls, options: Mapping[str, object]) -> type[Statistic]:
        is_infinite = str(options.get("alpha")).lower() in ("inf", "infinity", "oo", "∞")
        return LikeliestWords if is_infinite else cls

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return decorated(kind.letter, None if self.alpha == 1 else exact.label(self.alpha))

    def title(self, kind: Kind) -> str:
        return f"Rényi {kind} rate of order {exact.label(self.alpha)}"

    def number(self, subject: Subject, form: AsNumber) -> Outcome | Infinite:
        if self.alpha < 0 or (self.alpha == 0 and subject.kind != ENTROPY):
            raise InputError(f"{option('alpha')} must be positive, or 0 for an entropy")
        if self.alpha == 1:
            return Expectation().number(subject, form)
        if self.alpha > 1 and (infinite := subject.quantity.infinite()):
            return infinite
        return renyi.rate(*compared(subject), self.alpha, form.goal) or _DISJOINT

    def ball_series(self, subject: Subject, variable: str, order: int) -> BallExpansion:
        if self.alpha <= 0:
            raise InputError(f"for a series, {option('alpha')} must be positive")
        if infinite := subject.quantity.infinite():
            raise HypothesisError(
                f"a Rényi series needs Q to emit all P's words: {infinite.reason}"
            )
        balls = renyi_series.series(
            *compared(subject), self.alpha, variable, order, perron.of_matrix
        )
        return BallExpansion([[ball] for ball in balls], 0)


@dataclass(frozen=True)
class LikeliestWords(Statistic):
    """The Rényi rate of the order ∞, which for one model is the min-entropy rate."""

    command, noun, kinds = "alpha-inf", "Rényi rate of order inf", Renyi.kinds

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal(f"{kind.letter}_inf", rf"{kind.letter}_{{\infty}}", 1.8)

    def number(self, subject: Subject, form: AsNumber) -> Repeated | Infinite:
        require_numbers(subject.quantity)
        return subject.quantity.infinite() or likeliest.rate(*compared(subject), form.goal)


@dataclass(frozen=True)
class Chernoff(Statistic):
    """The greatest (1 − α)·D_α over 0 < α < 1."""

    command, noun, kinds = "chernoff", "Chernoff information", (DIVERGENCE,)

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("Chernoff", r"C_{\text{Chernoff}}", 4.0)

    def number(self, subject: Subject, form: AsNumber) -> Optimum:
        outcome, alpha = renyi.chernoff(subject.p, subject.q, form.goal)
        return Optimum(outcome or _DISJOINT, alpha)
