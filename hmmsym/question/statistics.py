"""The second axis of a question: what is taken of the subject's log-likelihood.

A statistic has a method for each form that it can take, and each calls an engine: `number`,
`finite`, and for a series `series` and `estimated_series`, or on windows `exact_series` and
`ball_series`. The methods that it leaves out refuse, with the reason.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, NamedTuple, NoReturn, TypeAlias

from flint import arb, fmpq

from hmmsym.algebra import log_polynomials
from hmmsym.algebra.log_polynomials import ExactValue, LogPolynomial
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import parameter
from hmmsym.model import composition
from hmmsym.model.parameters import require_numbers
from hmmsym.model.process import Process
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.model.reduction import reduced
from hmmsym.numeric import closed_forms, costs, excess, finite_variance, likeliest, rates, reference
from hmmsym.numeric.capacity import Attained
from hmmsym.numeric.estimates import interior, sampling, variance
from hmmsym.numeric.likeliest import Repeated
from hmmsym.numeric.moments import likelihood, perron, renyi
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.question import options as o
from hmmsym.question.forms import METHODS, AsNumber, AsSeries, AtLength, Form
from hmmsym.question.subjects import CROSS_ENTROPY, DIVERGENCE, ENTROPY, INFORMATION, Kind, Subject
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import option
from hmmsym.series import enumeration, expansion, hypotheses, infinite_sums
from hmmsym.series import excess as excess_series
from hmmsym.series import renyi as renyi_series
from hmmsym.series import variance as variance_series
from hmmsym.series.coefficients import BallExpansion, Expansion, LogExpansion
from hmmsym.series.hypotheses import NoForgettingError
from hmmsym.series.point import Point
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.typeset import exact
from hmmsym.typeset.tree import Literal
from hmmsym.windows.memory import LongMemoryError

Estimates = list[tuple[Outcome, Outcome]]  # a_k and b_k, for each order k
_DISJOINT = Infinite("P and Q share no long word")


class Optimum(NamedTuple):
    """The greatest value over the orders α, and an order that attains it."""

    value: Outcome | Infinite
    alpha: fmpq


Found: TypeAlias = Outcome | Infinite | Optimum | Repeated | Attained


def decorated(letter: str, below: object = None, above: object = None) -> Literal:
    """D_N^(k), for our own letters and numbers."""
    plain, code, extents = letter, letter, [0.0]
    if below is not None:
        plain, code = f"{plain}_{below}", f"{code}_{{{below}}}"
        extents.append(0.6 * len(str(below)))
    if above is not None:
        plain, code = f"{plain}^({above})", f"{code}^{{({above})}}"
        extents.append(0.4 * len(str(above)) + 0.65)
    return Literal(plain, code, 0.95 + max(extents))


@dataclass(frozen=True)
class Statistic(o.Options):
    """A subclass has its options as fields, and sets those of these constants that differ."""

    command: ClassVar[str]  # what a saved number of it is called
    noun: ClassVar[str]  # what messages call it
    kinds: ClassVar[tuple[Kind, ...] | None] = None  # the subjects that have it, if not all do
    dimension: ClassVar[int] = 1  # the power of the unit: 0 for a moment, 2 for a variance
    methods: ClassVar[tuple[str, ...]] = ()  # that the caller may name for a number
    is_on_windows: ClassVar[bool] = False  # whether its series is, and so may hold powers of log ε
    is_formal: ClassVar[bool] = False  # whether nothing is proved of that series' remainder

    @classmethod
    def meant(cls, options: Mapping[str, object]) -> "type[Statistic]":
        """The statistic that these options really ask for."""
        return cls

    @classmethod
    def prepared(cls, subject: Subject) -> Subject:
        """The subject with only what this statistic depends on."""
        return subject

    def title(self, kind: Kind) -> str:
        """What a heading calls it."""
        return f"{kind} {self.noun}"

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        """What an equation calls it: per symbol in the long run, or on n symbols."""
        return decorated(kind.letter, n)

    @property
    def caveat(self) -> str:
        """What a reader must be told beside its value."""
        return ""

    def number(self, subject: Subject, form: AsNumber) -> Found:
        self.refuse(AsNumber)

    def series(self, quantity: Quantity, variable: str, order: int, n: int | None) -> Expansion:
        """The exact coefficients about 0, from above."""
        self.refuse(AsSeries)

    def estimated_series(
        self, quantity: Quantity, variable: str, form: AsSeries, goal: Goal
    ) -> Estimates:
        """Those coefficients as decimals, where they have no exact form."""
        self.refuse(AsSeries)

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion | None:
        """Its exact coefficients on windows about 0, or None if it has only decimals."""
        return None

    def ball_series(self, subject: Subject, variable: str, order: int) -> BallExpansion | None:
        """Those coefficients as balls, or None if it has only exact ones."""
        return None

    def finite(self, sites: Sequence[Quantity]) -> enumeration.OnWords:
        self.refuse(AtLength)

    def refuse(self, form: type[Form]) -> NoReturn:
        raise HypothesisError(f"there is no {form.noun} for the {self.noun}")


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


def _expanded(value: ExactValue, quantity: Quantity, variable: str, order: int) -> LogExpansion:
    """The expansion of a closed form."""
    try:
        *terms, following = LogPolynomial.of(value).expanded(variable, order + 1)
    except ZeroDivisionError:
        raise HypothesisError(
            f"it has no series there, as it grows like a power of 1/{variable}"
        ) from None
    log_power = len(log_polynomials.by_powers(following, parameter(variable))) - 1
    simplest = [term.simplest if isinstance(value, LogLinear) else term for term in terms]
    return LogExpansion(simplest, log_power, hypotheses.positive_leads(quantity, variable))


@dataclass(frozen=True)
class Variance(Statistic):
    """The variance per symbol of what the rate is the mean of."""

    command, noun, dimension, methods, is_on_windows = "variance", "variance", 2, ("exact",), True

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("variance", r"{\sigma^2}")

    def title(self, kind: Kind) -> str:
        return f"variance of the {kind}"

    @staticmethod
    def _density(subject: Subject) -> Quantity:
        density = subject.density
        if len(density.sources) > 1:
            raise HypothesisError(
                f"the {subject.kind} is a mean under several sources, and so has no variance"
            )
        if infinite := density.infinite():
            raise HypothesisError(f"the variance is not finite: {infinite.reason}")
        density = density.mapped(reduced)
        if len(density.sources[0].closed_classes) > 1:
            raise HypothesisError(
                "P can end in several closed classes, so the likelihood has no one variance rate"
            )
        return density

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        density = self._density(subject)
        with working_precision(form.goal.places):
            if found := finite_variance.per_symbol(density, must_be_exact=bool(form.method)):
                return found
        require_numbers(density)
        if form.method:
            raise HypothesisError("the variance has no closed form, as the beliefs are endless")
        return variance.per_symbol(density, form.goal)

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion:
        """On windows. Where none serves, a closed form is expanded instead."""
        density = self._density(subject)
        try:
            return variance_series.series(density, variable, order)
        except LongMemoryError:
            closed = finite_variance.per_symbol(density, must_be_exact=True)
            if closed is None or closed.exact is None:
                raise
            return _expanded(closed.exact, density, variable, order)


@dataclass(frozen=True)
class Excess(Statistic):
    """Σ_N (D_N − D), from the stationary start."""

    command, noun, methods, is_on_windows = "excess", "excess", ("exact",), True

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("E", "E")

    def title(self, kind: Kind) -> str:
        return f"excess {kind}"

    @staticmethod
    def _stationary(subject: Subject) -> Quantity:
        quantity = excess.stationary(subject.quantity)
        if infinite := quantity.infinite():
            raise HypothesisError(
                "the excess is not finite, as from stationary starts the rate is infinite: "
                f"{infinite.reason}"
            )
        return quantity

    def number(self, subject: Subject, form: AsNumber) -> Outcome:
        return excess.number(self._stationary(subject), form.goal, must_be_exact=bool(form.method))

    def exact_series(self, subject: Subject, variable: str, order: int) -> LogExpansion:
        """By the settling of D_N. Where that fails, a closed form is expanded instead."""
        quantity = self._stationary(subject)
        try:
            found = excess_series.series(quantity, variable, order)
        except (LongMemoryError, InfiniteSumError, NoForgettingError):
            if (closed := excess.closed_form(quantity)) is None:
                raise
            return _expanded(closed, quantity, variable, order)
        return LogExpansion(
            Point((variable,)).restored(found)[0], int(found.logarithmic), found.facts
        )


def _compared(subject: Subject) -> tuple[Process, Process | None]:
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
        return renyi.rate(*_compared(subject), self.alpha, form.goal) or _DISJOINT

    def ball_series(self, subject: Subject, variable: str, order: int) -> BallExpansion:
        if self.alpha <= 0:
            raise InputError(f"for a series, {option('alpha')} must be positive")
        if infinite := subject.quantity.infinite():
            raise HypothesisError(
                f"a Rényi series needs Q to emit all P's words: {infinite.reason}"
            )
        balls = renyi_series.series(
            *_compared(subject), self.alpha, variable, order, perron.of_matrix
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
        return subject.quantity.infinite() or likeliest.rate(*_compared(subject), form.goal)


@dataclass(frozen=True)
class Chernoff(Statistic):
    """The greatest (1 − α)·D_α over 0 < α < 1."""

    command, noun, kinds = "chernoff", "Chernoff information", (DIVERGENCE,)

    def symbol(self, kind: Kind, n: int | None) -> Literal:
        return Literal("Chernoff", r"C_{\text{Chernoff}}", 4.0)

    def number(self, subject: Subject, form: AsNumber) -> Optimum:
        outcome, alpha = renyi.chernoff(subject.p, subject.q, form.goal)
        return Optimum(outcome or _DISJOINT, alpha)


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
        return subject.quantity.infinite() or sampling.juang_rabiner(
            subject.p, subject.q, self.length, self.chains, form.seed
        )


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
