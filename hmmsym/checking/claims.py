"""Deciding whether a series that a user typed is right, O term and all."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap, zip_longest
from typing import TYPE_CHECKING, cast

from flint import fmpq

from hmmsym.algebra import analytic, functions, log_polynomials, reals, relations, syntax
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, Scalar, parameter
from hmmsym.algebra.signs import Signs
from hmmsym.answers.path import answer
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.checking import statements, tolerance
from hmmsym.checking.expressions import Claim, branching_in, logarithms_in
from hmmsym.checking.statements import STEP, Definition, Statement
from hmmsym.model import entries
from hmmsym.model.entries import located
from hmmsym.question.forms import AsSeries
from hmmsym.question.options import Name, NumberLike, number
from hmmsym.question.question import Question, ask
from hmmsym.question.statistics import Expectation, Statistic
from hmmsym.question.subjects import Subject, Unit
from hmmsym.results.checks import Check
from hmmsym.results.rates import Estimate
from hmmsym.results.truncated import Tail
from hmmsym.runtime.errors import HypothesisError, InputError, Note
from hmmsym.runtime.wording import either
from hmmsym.series.skeleton.exploration import InfiniteSumError
from hmmsym.typeset import decimals, exact

if TYPE_CHECKING:
    from sympy import Expr

_LEAST_AGREEMENT = 100  # digits, with fewer of which a claim that is not proved is undecided
_SPARE_PLACES = 10  # past those of a rounded claim, where they cost little
_LEAST_PLACES = 4  # to which a series is estimated, however few a rounded claim has


def _statement(typed: "str | Expr", rounded: bool, around: object) -> Statement:
    """The claim as it was typed. SymPy's floats count as rounded at their last digit not 0."""
    if not entries.is_sympy(typed):
        return statements.read(str(typed), rounded, number("around", around or 0))
    if rounded:
        import sympy

        return _statement(sympy.sstr(typed, full_prec=False), rounded, around)
    return Statement(entries.sympy_syntax(typed, {}), {})


def _definition(name: str, value: object) -> Definition:
    with located(f"the value of {name}"):
        if isinstance(value, str):
            return Definition(syntax.parse(value))
        if entries.is_sympy(value):
            return Definition(entries.sympy_syntax(value, {}))
        return Definition(syntax.parse(exact.verbatim(entries.entry(value, {}).value)))


def _applied(
    subject: Subject, statement: Statement, values: Mapping[str, object]
) -> tuple[Subject, Statement, dict[str, Scalar]]:
    """The subject and the claim after `values`, and the value of each parameter that is gone.

    A value sets a parameter, or else defines a name in the claim. After p = p/2, the claim's p is
    the new one. After p = 1/5, it is that number.
    """
    if clashes := statement.definitions.keys() & set(subject.parameters):
        raise InputError(f"the claim: it defines {min(clashes)}, a parameter of the models")
    others = {name: _definition(name, values[name]) for name in values.keys() - subject.parameters}
    statement = statement.with_definitions(
        others | statements.binary_entropy(subject.unit is Unit.BITS)
    )
    bodies = (statements.names(body) - {held} for body, held in statement.definitions.values())
    used = statements.names(statement.expression).union(*bodies)
    settings = entries.settings(
        {n: v for n, v in values.items() if n not in used & others.keys()}, {}
    )
    subject = subject.with_values(settings)
    gone = {name: value for name, value in settings.items() if name not in subject.parameters}
    with located("the claim"):
        if unknown := statements.names(statement.tree()) - {*gone, *subject.parameters, STEP}:
            known, option = (
                ", ".join(subject.parameters),
                either(python="`values`", command="--set"),
            )
            raise InputError(
                f"{min(unknown)} is not a parameter of the models ({known}). {option} can define "
                f"it, and so can 'where {min(unknown)} = …' after the claim"
            )
    return subject, statement, gone


def _series(question: Question[AsSeries], order: int, digits: int | None) -> Series | DecimalSeries:
    """The series to an order: exact if it can be, and otherwise to any `digits` that are given."""
    form = replace(question.form, order=order)
    has_decimals = digits is not None and set(question.subject.parameters) == {form.var[0]}
    try:
        if not (has_decimals and question.statistic.is_on_windows):
            return cast(Series, answer(replace(question, form=form)))
        digits = (digits or 0) + _SPARE_PLACES  # its decimals are certified, and far cheaper
    except InfiniteSumError:
        if not has_decimals:
            raise
    with warnings.catch_warnings(action="ignore", category=Note):  # its errors are allowed for
        return cast(DecimalSeries, answer(replace(question, form=replace(form, digits=digits))))


@dataclass(frozen=True)
class _Examination:
    """A claim and the series that it is about. `settings` move the claim to the point."""

    question: Question[AsSeries]
    statement: Statement
    settings: Mapping[str, Scalar]
    truth: Series | DecimalSeries
    digits: int | None
    agreements: list[int] = field(default_factory=list)  # the digits, wherever there is no proof
    _longer: dict[int, Series | DecimalSeries] = field(default_factory=dict)

    @cached_property
    def region(self) -> Signs:
        """What is positive just where the models are real and valid."""
        variables = set(self.truth.point.variables)
        others = (name for name in self.question.subject.hidden if variables.isdisjoint(name.free))
        return Signs([*self.truth.notation.facts, *(parameter(name) ** 2 for name in others)])

    @cached_property
    def branching(self) -> list[reals.Hidden]:
        """The roots and their like in the claim, about the point of expansion."""
        given = self.truth.point.variable, self.settings, None, Unit.NATS
        parts = branching_in(self.statement.tree())
        return [name for part in parts for name in Claim(part, *given, lenient=True).hidden]

    @cached_property
    def points(self) -> list[Mapping[str, fmpq]]:
        """The values of the parameters at which a rounded claim is tried."""
        return tolerance.points(self.truth, self.branching, self.region)

    def claim(self) -> Claim:
        """The claim as it was typed, once it is known to be real.

        Rounded denominators no longer cancel, so a rounded claim is taken at one value of its
        parameters, and only its logarithms are looked at in general.
        """
        tree, variable = self.statement.tree(), self.truth.point.variable
        given = variable, self.settings, self.truth.notation.signs, self.question.subject.unit
        dimension = self.question.statistic.dimension
        if not self.statement.rounded:
            hidden = reals.nested(self.question.subject.hidden)
            has_logs = any(name.function == "log" for name in hidden)
            return Claim(tree, *given, logs_in_weights=has_logs, dimension=dimension)
        for logarithm in logarithms_in(tree):
            Claim(logarithm, *given, lenient=True)
        return self.moved({}, self.points[0], None)

    def moved(self, shifts: Mapping[int, fmpq], at: Mapping[str, fmpq], bits: int | None) -> Claim:
        """The claim with decimals moved by `shifts`, `at` values of parameters, to so many bits."""
        point = self.truth.point
        fixed = {name: value for name, value in at.items() if name not in point.variables}
        numbers = {name: Definition(value) for name, value in fixed.items()}
        tree = self.statement.with_definitions(numbers).tree(shifts)
        settings = {
            name: functions.substitute(value, fixed) for name, value in self.settings.items()
        }
        unit, dimension = self.question.subject.unit, self.question.statistic.dimension
        return Claim(tree, point.variable, settings, None, unit, bits=bits, dimension=dimension)

    def differ(self, claimed: ExactValue, true: ExactValue) -> bool:
        """Whether two values are proved to differ. If they only seem equal, that is recorded."""
        a, b = log_polynomials.comparable(claimed, true)
        if (is_equal := relations.equal(a, b, self.region)) is None:
            gap = relations.seeming_gap(a, b, self.region)
            digits = 0 if gap is None else -1 - decimals.magnitude(decimals.rational(gap))
            if digits < _LEAST_AGREEMENT:
                raise InputError(
                    "the claim: it was neither proved nor refuted. A function in it may not be "
                    "real, or may take another branch, at some values of its parameters. Set the "
                    "parameters, or simplify the function"
                )
            self.agreements.append(digits)
        return is_equal is False

    def to_order(self, order: int) -> Series | DecimalSeries:
        """The same series, to the order that the claim's O term speaks of."""
        if order != self.truth.order and order not in self._longer:
            with located(f"the claim's O term needs order {order}"):
                self._longer[order] = _series(self.question, order, self.digits)
        return self._longer.get(order, self.truth)

    def extent(self, claim: Claim) -> list[int]:
        """For each order that the claim speaks of, the least power of log ε that it fixes there.

        An O(ε^m·log^j ε) fixes every coefficient below m, and at m the powers above j. The series
        itself has no power at m above the one in its own remainder past order m − 1. If
        that remainder is only o(ε^(m−1)), it takes coefficient m to bear the claim out.
        """
        with located("the claim"):
            if (bound := claim.remainder()) is None:
                return [0] * len(self.truth)
            if bound.power + (bound.log_power < 0) <= self.truth.order:
                raise InputError(
                    f"its O term comes too soon: it is short of order {self.truth.order}"
                )
            last = claim.coefficients(bound.power)[-1]
        before = self.to_order(max(bound.power - 1, self.truth.order))
        tail = before._tail
        if tail is Tail.SMALLER or bound.log_power < 0:
            tail = Tail.weakest([Tail.LOGARITHMIC, self.to_order(bound.power)._tail])
        if tail is Tail.UNKNOWN:
            raise HypothesisError("no remainder is proved for this series: leave the O term out")
        own = len(log_polynomials.by_powers(last, parameter(claim.variable))) - 1
        highest = max(own, 0 if tail is Tail.PLAIN else max(before._log_power, 1))
        return [0] * bound.power + [max(bound.log_power + 1, 0)] * (highest > bound.log_power)

    def failure(self, k: int, extent: Sequence[int], gap: ExactValue | None) -> Check:
        """The outcome where the claim is first wrong at order k, by this much if that is known."""
        where = f"order {k} in {self.truth.variable}"
        summary = f"The claim fails: it first differs at {where}."
        if extent[k] == 1:
            summary = (
                f"The claim fails: its O term has no logarithm, and at {where} the difference has "
                "one."
            )
        elif extent[k]:
            summary = f"The claim fails: at {where}, its O term allows too few logarithms."
        return Check(self.question, self.truth.notation, summary, False, k, gap)


def _gap(truth: Series, claimed: Sequence[ExactValue], k: int) -> ExactValue:
    """Coefficient k of the claim less the true one."""
    return log_polynomials.difference(truth.point.in_own_variables(claimed[k], k), truth.terms[k])


def _exact_failure(examined: _Examination, claim: Claim, extent: Sequence[int]) -> Check | None:
    truth = examined.to_order(len(extent) - 1)
    assert isinstance(truth, Series)  # a claim that is held against decimals counts as rounded
    with located("the claim"):
        claimed = claim.coefficients(truth.order)
    distance = parameter(claim.variable)
    for k, (*both, least) in enumerate(zip(claimed, truth.point.in_distance(truth.terms), extent)):
        weights = (log_polynomials.by_powers(value, distance)[least:] for value in both)
        if any(starmap(examined.differ, zip_longest(*weights, fillvalue=LogLinear()))):
            return examined.failure(k, extent, _gap(truth, claimed, k))
    return None


def _rounded_failure(examined: _Examination, claim: Claim, extent: Sequence[int]) -> Check | None:
    truth = examined.to_order(len(extent) - 1)
    radii = [radius for _, radius in examined.statement.rounded]
    with located("the claim"):
        miss = tolerance.first_miss(
            examined.moved, radii, truth, extent, examined.digits or 0, examined.points
        )
    if miss is None:
        return None
    if miss.is_wrong:
        gap = None
        if isinstance(truth, Series) and len(truth.question.subject.parameters) == 1:
            gap = _gap(truth, claim.coefficients(miss.order), miss.order)
        return examined.failure(miss.order, extent, gap)
    summary = f"The claim has more digits at order {miss.order} than can be confirmed."
    return Check(examined.question, truth.notation, summary, False)


def check(
    subject: Subject,
    typed: "str | Expr",
    values: Mapping[Name, NumberLike] | None,
    statistic: type[Statistic] = Expectation,
    /,
    *,
    rounded: bool = False,
    **options: object,
) -> Check:
    """Hold a claim against the series with these options.

    An O(ε^m) says that every coefficient below m is right, so those are checked too, past the order
    if need be. It also says that coefficient m has the claim's own multiple of log ε. If the claim
    is `rounded`, its decimals need only be rightly rounded.
    """
    subject = statistic.prepared(subject)
    given = {str(name): value for name, value in (values or {}).items()}
    with located("the claim"):
        statement = _statement(typed, rounded, options.get("around"))
    defined = {n: str(value) for n, value in given.items() if n not in subject.parameters}
    subject, statement, gone = _applied(subject, statement, given)
    places = (-decimals.magnitude(radius) for _, radius in statement.rounded if radius)
    digits = max([_LEAST_PLACES, *places]) + 1 if rounded else None
    question = ask(subject, AsSeries, statistic, **options)
    truth = _series(question, question.form.order, digits)
    point, shift = truth.point, truth.point.substitution
    step = ONE if point.several else parameter(point.variable) - point.around
    settings = {
        name: functions.substitute(value, shift) for name, value in (gone | {STEP: step}).items()
    }

    saved = defined | {name: exact.verbatim(value) for name, value in gone.items()}
    details = {"claim": str(typed), "values": saved, "rounded": rounded}
    question = question.with_details(**{key: value for key, value in details.items() if value})
    examined = _Examination(question, statement, settings | shift, truth, digits)
    with located("the claim"):
        claim = examined.claim()
    extent = examined.extent(claim)
    in_decimals = isinstance(examined.to_order(len(extent) - 1), DecimalSeries)
    if in_decimals and not rounded:
        option = either(python="`rounded=True`", command="--rounded")
        raise InputError(
            f"a series of the {question.statistic.noun} has only decimals: give {option}"
        )
    approximate = statement.rounded or in_decimals
    failure = (_rounded_failure if approximate else _exact_failure)(examined, claim, extent)
    if failure is not None:
        return failure
    reach = f"through order {extent.count(0) - 1} in {truth.variable}"
    if point.has_corner or analytic.has_corner(examined.branching, point.variable):
        reach += f", for {point.side_text}"
    summary = (
        f"The claim holds {reach}, to the rounding of its decimals."
        if approximate
        else f"The claim holds exactly {reach}."
    )
    if examined.agreements:
        agreed = min(examined.agreements)
        where = ", at the values of its parameters that were tried" * (len(subject.parameters) > 1)
        summary = f"The claim agrees to {agreed} digits {reach}{where}. It is not proved exact."
    if isinstance(truth, DecimalSeries) and isinstance(truth._least_sure, Estimate):
        summary += " The series that it was held against is an estimate."
    if question.statistic.is_formal:
        summary += " The series that it was held against is formal."
    if point.several and claim.remainder() is not None:
        summary += " Its O term holds along almost every ray from 0, and perhaps not uniformly."
    return Check(question, truth.notation, summary, True)
