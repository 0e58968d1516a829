"""The ways into the engines for a subject whose entries are not all rational.

Exact answers take hidden parameters as free, and `algebra.relations` restores them afterwards. A
series first needs Taylor polynomials for the functions of its variable. A number that has no
closed form is that of nearby rational models, with the proved effect of the change in its error.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flint import arb, fmpq

from hmmsym.algebra import analytic, branches, functions, reals, taylor
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import ONE, Scalar, all_names, factors, names_of, parameter, split
from hmmsym.algebra.signs import Signs
from hmmsym.model import perturbation, real_entries
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric.outcome import Certainty, Goal, Outcome
from hmmsym.question import statistics
from hmmsym.question.subjects import Subject
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.wording import either
from hmmsym.series.point import Point
from hmmsym.typeset.exact import show

_NEGLIGIBLE = fmpq(1, 1000)  # the share of a tolerance that the change of the entries may take
ErrorBound = Callable[[Quantity, Quantity], arb | None]  # of the true and the nearby quantity


def _require_steady_zeros(entries: Iterable[Scalar]) -> None:
    """Raise HypothesisError if an entry is 0 on one branch of a root, as √(t²) − t is for t > 0.

    A formula in the parameters rests on which entries are 0, so no one formula serves then.
    """
    values = list(dict.fromkeys(entries))
    branching = (value for value in values if branches.has_branches(names_of(value)))
    suspects = [f for value in branching for f, _ in factors(value)[1] if not Signs().get(f)]
    for point in branches.points((), values, edge=True) if suspects else []:
        for value in suspects:
            if reals.sharp_ball(value, 8, point).contains(0):
                own = reals.free(names_of(value))
                where = ", ".join(f"{name} = {float(point[name]):.3g}" for name in own)
                raise HypothesisError(
                    f"{show(value)} is 0 for a whole range of values, as around {where}, so no one "
                    f"formula holds. Set {', '.join(own)}, or write the entry for one range"
                )


def require_one_formula(subject: Subject) -> None:
    """Raise HypothesisError if the subject's zeros depend on the branch of a root."""
    if branches.has_branches(subject.hidden):
        models = [model.process for model in subject.models]
        models += subject.channel.responses if subject.channel else ()
        _require_steady_zeros(entry for model in models for entry in model.values())


def _expanded(process: Process, point: Point, order: int) -> Process:
    """The process with polynomials about the point, in its own variables, for their functions."""
    if not reals.hidden(process.parameters):
        return process
    shift = point.substitution
    try:
        centred = real_entries.rewritten(process, lambda x: functions.substitute(x, shift))
        found = real_entries.expanded(centred, point.variable, order, one_sided=not point.several)
    except ZeroDivisionError:
        raise HypothesisError(f"at {point} there is no model: an entry divides by zero") from None
    except analytic.NotAnalyticError as error:
        advice = ""
        if error.remedy:
            name = next(t for t in "tuvw" if t not in reals.free(process.parameters))
            value = show(error.remedy(parameter(name)) * point.side + point.around).replace(" ", "")
            how = either(python="model.subs({}='{}')", command="--set '{}={}'")
            advice = f". Expand in {name}, after {how.format(point.variable, value)}"
        raise HypothesisError(f"{process.name or 'a model'}: {error}, {point}{advice}") from None
    return found.substituted({point.variable: ONE if point.several else point.distance})


def about(
    subject: Subject, variables: tuple[str, ...], around: fmpq, order: int
) -> tuple[Quantity, Point]:
    """The quantity of the subject that `rational_about` gives, and the point."""
    rational, point = rational_about(subject, variables, around, order)
    return rational.quantity, point


def rational_about(
    subject: Subject, variables: tuple[str, ...], around: fmpq, order: int
) -> tuple[Subject, Point]:
    """A subject that has the subject's series to an order and is rational in the variables.

    The point that comes with it knows on which side the models are valid.
    """
    if not subject.hidden:
        return subject, Point.inside(subject.quantity, variables, around)
    for side in (1, -1):  # a root such as √(x²) has another polynomial on each side
        point = Point(variables, around, side)
        rational = subject.mapped(partial(_expanded, point=point, order=order))
        if Point.inside(quantity := rational.quantity, variables, around) == point:
            centred = point.centred(quantity).processes
            entries = (entry for process in centred for entry in filter(None, process.values()))
            _require_steady_zeros(taylor.lowest(entry, point.variable)[1] for entry in entries)
            moved = (functions.substitute(parameter(x), point.substitution) for x in subject.hidden)
            has_corner = analytic.has_corner(all_names(moved), point.variable)
            return rational, replace(point, has_corner=has_corner)
    raise HypothesisError(f"there is no model near {point}: an entry is negative on each side")


def linearised(subject: Subject, at: Mapping[str, fmpq]) -> Subject:
    """The subject with each function replaced by its tangent at a point where no entry vanishes."""
    tangents: dict[str, Scalar] = {}
    try:
        for name in subject.hidden:
            slopes = {x: analytic.derivative(parameter(name), x) for x in name.free}
            tangents[name] = functions.substitute(parameter(name), at)
            for x, slope in slopes.items():
                there = functions.tidied(functions.substitute(slope, at))
                tangents[name] += there * (parameter(x) - at[x])
    except ZeroDivisionError:
        raise HypothesisError("an entry has no derivative at these values") from None
    denominators = (split(entry)[1] for entry in subject.p.values())
    if any(functions.is_zero(functions.substitute(below, at)) for below in denominators):
        raise HypothesisError("an entry divides by zero at these values")
    inside = subject.with_values(at).p
    if any(a and not b for a, b in zip(subject.p.values(), inside.values())):
        raise HypothesisError("a real entry vanishes at these values, at the edge of the family")
    return subject.mapped(lambda process: process.substituted(tangents))


def rounded(quantity: Quantity, variable: str, goal: Goal) -> Quantity:
    """The quantity with rational constants, whose entries' lowest terms are far within the goal."""
    entries = {entry for process in quantity.processes for entry in process.values()}
    real = [entry for entry in entries if reals.hidden(names_of(entry))]
    sizes = (abs(reals.sampled(taylor.lowest(entry, variable)[1])).log() for entry in real)
    bits = 8 * goal.places + 128 + int(max((2 * abs(float(size)) for size in sizes), default=0))
    return quantity.substituted(reals.approximations(quantity.parameters, bits))


def of_the_mean(true: Quantity, near: Quantity) -> arb | None:
    """The proved bound for a sum of cross-entropy rates, if there is one."""
    errors = list(map(perturbation.cross_entropy_error, true, near))
    return None if None in errors else sum(filter(None, errors), arb(0))


def _drift(true: Quantity, near: Quantity) -> arb:
    """An η such that each word of n symbols has its chances within e^±nη, up to a constant."""
    pairs = {pair for a, b in zip(true, near) for pair in zip(a[1:], b[1:])}
    return sum((perturbation.drift(*pair) for pair in pairs), arb(0))


def _of_a_capacity(true: Quantity, near: Quantity) -> arb:
    """A bound on the change in any source's information rate.

    The two channels can be coupled so that each output differs with a chance of at most δ. By
    Fano's inequality, H(Y) and H(Y | X) then each change by at most h(δ) + δ·log(outputs).
    """
    chance, symbols = (
        _drift(true, near).expm1().upper(),
        max(p.alphabet_size for p in near.processes),
    )
    return 2 * (2 * chance.sqrt() + chance * arb(symbols).log())


def error_bound(statistic: statistics.Statistic, n: int | None) -> ErrorBound:
    """How the error of a statistic is bounded. Where no proof is known the bound is None."""

    def multiple(factor: fmpq) -> ErrorBound:
        return lambda true, near: _drift(true, near) * factor

    match None if n else statistic:
        case statistics.Expectation() | statistics.Lyapunov() | statistics.Renyi(alpha=1):
            return of_the_mean
        case statistics.Renyi(alpha=alpha):
            return multiple((alpha + abs(1 - alpha)) / abs(1 - alpha))
        case statistics.ChannelCapacity():
            return _of_a_capacity
        case statistics.Chernoff() | statistics.LikeliestWords():
            return multiple(ONE)
        case statistics.LikelihoodMoment(power=power):  # of log ρ
            return multiple(1 + abs(power))
    return lambda *_: None


class Nearby:
    """Rational models so near to a subject's that the change is negligible beside a goal.

    `bound` is applied to the subject's quantity, or else to each of `quantities`. `error` is the
    greatest, or None if one is not proved.
    """

    def __init__(
        self,
        subject: Subject,
        goal: Goal,
        bound: ErrorBound = lambda *_: None,
        quantities: Sequence[Quantity] = (),
    ) -> None:
        self.subject, self._goal, self._is_changed = subject, goal, bool(subject.hidden)
        self.error: arb | None = None
        bits = 7 * goal.places + 64
        while self._is_changed:
            values = reals.approximations(subject.hidden, bits)
            with suppress(ZeroDivisionError), working_bits(2 * bits):
                pairs = [(q, q.substituted(values)) for q in quantities or [subject.quantity]]
                if self._are_near(pairs, bound):
                    self.subject = subject.mapped(partial(Process.substituted, settings=values))
                    return
            limits.EXPRESSION_BITS.check(bits := 2 * bits)

    def _are_near(self, pairs: Sequence[tuple[Quantity, Quantity]], bound: ErrorBound) -> bool:
        """Whether the change is negligible. If so, `error` has been set."""
        enough = self._goal.tolerance * _NEGLIGIBLE
        if not all(_drift(*pair) < enough**2 for pair in pairs):
            return False
        errors = [bound(*pair) for pair in pairs]
        proved = [error.upper() for error in errors if error is not None]
        self.error = max(proved) if len(proved) == len(errors) else None
        return self.error is None or all(error < enough for error in proved)

    def widened(self, outcome: Outcome, relative: bool = False) -> Outcome:
        """An outcome for the nearby models as one for the true. It is never exact.

        If `relative`, the error is that of the outcome's logarithm.
        """
        if not self._is_changed:
            return outcome
        bits = 4 * self._goal.places + 64
        with working_bits(bits + outcome.ball.bits()):
            ball = outcome.ball if outcome.exact is None else outcome.exact.ball(bits)
            error = self._goal.tolerance * _NEGLIGIBLE if self.error is None else self.error
            ball += arb(0, (abs(ball) * error.expm1() if relative else error).upper())
        best = Certainty.ESTIMATE if self.error is None else Certainty.CERTIFIED
        certainty = Certainty.weakest([outcome.certainty, best])
        return replace(outcome, ball=ball, certainty=certainty, exact=None)
