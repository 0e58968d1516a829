"""What a numeric engine is asked for, and what it hands back."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from flint import arb, ctx

from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.numeric import costs
from hmmsym.runtime import limits

DEFAULT_DIGITS = 15
UNKNOWN = arb(0, math.inf)


@dataclass(frozen=True)
class Goal:
    """An error of 10^−places, if a budget buys it.

    Budgets are in seconds of estimated work (see `costs`), so no result depends on a clock.
    """

    places: int = DEFAULT_DIGITS
    insists: bool = False  # whether the caller named the digits
    quick: float = costs.QUICK_SECONDS  # a budget that counts as no wait

    @staticmethod
    def of(digits: int | None) -> Goal:
        if digits is None:
            return Goal()
        return Goal(limits.whole("digits", digits, 1, limits.DIGITS), insists=True)

    @property
    def seconds(self) -> float:
        return limits.RATE_SECONDS.ceiling if self.insists else self.quick

    @property
    def tolerance(self) -> arb:
        """The radius to reach, which leaves room for rounding the printed value, in bits too."""
        return (arb(10) ** -self.places / 3).lower()

    def finer(self, places: int) -> Goal:
        return replace(self, places=self.places + places)


class Certainty(StrEnum):
    """What an error means. Each claims more than the one before."""

    ESTIMATE = "estimate"
    CERTIFIED = "certified"
    EXACT = "exact"

    @staticmethod
    def weakest(kinds: Iterable[Certainty]) -> Certainty:
        return min(kinds, key=list(Certainty).index)


class Method(StrEnum):
    """How a number was found. The values are for people to read."""

    SAME_PROCESS = "the models describe one process"
    FINITE_BELIEFS = "finitely many beliefs"
    OPERATOR = "transfer operator"
    WORDS = "bounds by words"
    SAMPLING = "sampling"
    QUADRATURE = "quadrature"
    ONE_DENSITY = "the mean of a log-density"
    ENUMERATION = "enumeration"
    TOTAL_PROBABILITY = "the total probability"
    SYMMETRIC_POWER = "the symmetric power"
    PERRON = "Perron root"
    CONVEXITY = "convexity between whole powers"
    SQUARING = "squaring in doubles"
    OPERATOR_TWICE = "transfer operator at two resolutions"
    WORDS_TWICE = "words at two resolutions"
    WINDOWS = "a ceiling on windows"
    WINDOW_SERIES = "series on windows, in ball arithmetic"
    CYCLE = "the likeliest cycle"
    NORM = "a cycle and a norm"
    ROUNDED = "exact coefficients, rounded"
    CUT_SUMS = "infinite sums, cut at several tolerances"
    LONE_EVENTS = "the cost of lone events, at two resolutions"


@dataclass(frozen=True)
class Outcome:
    """A ball that holds the truth; or for an estimate, a value with its error as the radius."""

    ball: arb
    methods: tuple[Method, ...]
    certainty: Certainty
    exact: ExactValue | None = None

    @staticmethod
    def exactly(value: ExactValue, method: Method) -> Outcome:
        ball = UNKNOWN if value.names else value.ball(ctx.prec)
        return Outcome(ball, (method,), Certainty.EXACT, value)

    @staticmethod
    def certified(ball: arb, *methods: Method) -> Outcome:
        return Outcome(ball, methods, Certainty.CERTIFIED)

    @staticmethod
    def estimated(ball: arb, method: Method) -> Outcome:
        return Outcome(ball, (method,), Certainty.ESTIMATE)

    @staticmethod
    def derived(ball: arb, *sources: Outcome) -> Outcome:
        """The outcome for a ball computed from other outcomes, which is no surer than they are."""
        methods = dict.fromkeys(method for source in sources for method in source.methods)
        certainty = Certainty.weakest([Certainty.CERTIFIED, *(s.certainty for s in sources)])
        return Outcome(ball, tuple(methods), certainty)

    @property
    def sampled(self) -> bool:
        return Method.SAMPLING in self.methods

    @property
    def has_a_digit(self) -> bool:
        """Whether the error is at most half the value, or the value is 0 to the usual digits."""
        enough = max(abs(self.ball.mid()).mid() / 2, arb(10.0**-DEFAULT_DIGITS))
        return bool(self.ball.rad() <= enough)

    def __neg__(self) -> Outcome:
        exact = None if self.exact is None else -self.exact
        return replace(self, ball=self.ball.neg(exact=True), exact=exact)
