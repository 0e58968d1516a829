"""Deciding whether a series that a user typed is right, O term and all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from hmmsym.algebra import syntax
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import Scalar, all_names, substitute
from hmmsym.answers.path import answer
from hmmsym.answers.series_types import Series
from hmmsym.checking.expressions import BigO, Claim
from hmmsym.model import entries
from hmmsym.model.entries import located
from hmmsym.question.forms import AsSeries
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import ask
from hmmsym.question.statistics import Expectation, Statistic
from hmmsym.question.subjects import Subject
from hmmsym.results.checks import Check
from hmmsym.results.truncated import Tail
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import either
from hmmsym.typeset import exact, text

if TYPE_CHECKING:
    from sympy import Expr


def _names(tree: syntax.Syntax) -> set[str]:
    if isinstance(tree, syntax.Operation):
        return set().union(*map(_names, tree.operands))
    return {tree} if isinstance(tree, str) else set()


def _applied(
    subject: Subject, names: set[str], values: dict[str, Scalar]
) -> tuple[Subject, dict[str, Scalar]]:
    """The subject with its parameters set, and the meaning of the claim's other names.

    After p = p/2, the claim's p is the new one. After p = 1/5, it is that number.
    """
    defined = {name: values[name] for name in (values.keys() & names) - set(subject.parameters)}
    settings = {name: value for name, value in values.items() if name not in defined}
    subject = subject.with_values(settings)
    gone = {name: value for name, value in settings.items() if name not in subject.parameters}
    meanings = gone | {name: substitute(value, gone) for name, value in defined.items()}
    if unknown := sorted(
        {*(names - meanings.keys()), *all_names(meanings.values())} - set(subject.parameters)
    ):
        known = ", ".join(subject.parameters)
        raise InputError(
            f"the claim: {unknown[0]} is not a parameter of the models ({known}). "
            f"{either(python='`values`', command='--set')} can define it"
        )
    return subject, meanings


def _to_order(truth: Series, order: int) -> Series:
    """The same series, to the order that a claim's O term speaks of."""
    if order == truth.order:
        return truth
    question = replace(truth.question, form=replace(truth.question.form, order=order))
    try:
        longer: Series = answer(question)
    except HypothesisError as error:
        raise HypothesisError(f"the claim's O term needs order {order}: {error}") from None
    return longer


def _differences(claim: Claim, truth: Series) -> list[LogLinear]:
    """The claim's coefficients less the true ones."""
    with located("the claim"):
        claimed, _ = truth.point.restored(claim.expansion(truth.order))
    return [a - b for a, b in zip(claimed, truth.terms)]


def _stray_logarithm(claim: Claim, truth: Series, bound: BigO | None) -> LogLinear | None:
    """The difference at the order of an O(ε^m), if it holds the log ε that this O forbids."""
    if bound is None or bound.log_power:
        return None
    with located("the claim"):
        claims_logarithm = claim.expansion(bound.power).logs[-1]
    if truth._tail is Tail.PLAIN and not claims_logarithm:
        return None
    differences = _differences(claim, _to_order(truth, bound.power))
    in_distance = truth.point.in_distance(differences)[-1]
    return differences[-1] if truth.point.variable in in_distance.names else None


def check(
    subject: Subject,
    typed: "str | Expr",
    values: Mapping[Name, NumberLike] | None,
    statistic: type[Statistic] = Expectation,
    /,
    **options: object,
) -> Check:
    """Hold a claim against the series with these options.

    An O(ε^m) says that every coefficient below m is right, so those are checked too, past the order
    if need be. It also says that coefficient m has the claim's own multiple of log ε.
    """
    with located("the claim"):
        sympy = entries.is_sympy(typed)
        tree = entries.sympy_syntax(typed, {}) if sympy else syntax.parse(str(typed))
    subject, meanings = _applied(subject, _names(tree), entries.settings(values or {}, {}))
    question = ask(subject, AsSeries, statistic, **options)
    truth: Series = answer(question)
    point, shift = truth.point, truth.point.substitution
    settings = {name: substitute(value, shift) for name, value in meanings.items()} | shift
    with located("the claim"):
        claim = Claim(tree, point.variable, settings, truth.notation.signs, subject.unit)
        if (bound := claim.remainder()) is not None and bound.power <= truth.order:
            raise InputError(f"its O term comes too soon: it is short of order {truth.order}")
    if bound is not None:
        truth = _to_order(truth, bound.power if bound.log_power < 0 else bound.power - 1)

    spelled = {name: text.source(exact.scalar(value)) for name, value in meanings.items()}
    question = question.with_details(claim=str(typed), **({"values": spelled} if spelled else {}))
    order, variable = truth.order, truth.variable
    for k, difference in enumerate(_differences(claim, truth)):
        if difference:
            summary = f"The claim fails: it first differs at order {k} in {variable}."
            return Check(question, truth.notation, summary, False, k, difference)
    if stray := _stray_logarithm(claim, truth, bound):
        summary = (
            f"The claim fails: its O term has no logarithm, and at order {order + 1} in {variable} "
            "the difference has one."
        )
        return Check(question, truth.notation, summary, False, order + 1, stray)
    summary = f"The claim holds exactly through order {order} in {variable}."
    if bound is not None and point.several:
        summary += " Its O term holds along almost every ray from 0, and perhaps not uniformly."
    return Check(question, truth.notation, summary, True)
