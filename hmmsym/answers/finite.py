"""Answers that come from enumerating the words of N symbols."""

from dataclasses import replace

from hmmsym.algebra import relations
from hmmsym.algebra.rational import ZERO
from hmmsym.algebra.signs import Signs
from hmmsym.answers import real_entries
from hmmsym.model.quantity import Quantity
from hmmsym.question.forms import AsSettling, AtLength
from hmmsym.question.question import Question
from hmmsym.question.subjects import Subject
from hmmsym.results.finite import Finite
from hmmsym.results.settling import Settling
from hmmsym.runtime.errors import InputError
from hmmsym.series.settling import Column, settle


def _at_each_site(subject: Subject, form: AtLength) -> list[Quantity]:
    """The quantity at each of the n sites, which is the same at all unless `sites` are given."""
    if form.sites is None:
        return [subject.quantity] * form.n
    processes = [model.process for model in subject.models]
    rows = processes[: form.sites[0]], processes[-form.sites[-1] :]
    p, q = (row * form.n if len(row) == 1 else row for row in rows)
    if any(len({site.states for site in row}) > 1 for row in (p, q)):
        raise InputError("the models of all sites must have one number of states")
    return [subject.kind.terms(*subject.operands(*site)) for site in zip(p, q)]


def values(question: Question[AtLength]) -> Finite:
    real_entries.require_one_formula(question.subject)
    sites = _at_each_site(question.subject, question.form)
    found = question.statistic.finite(sites)
    if found.conditional is not None and found.block is not None:
        conditional, block = relations.restored([found.conditional, found.block])
        found = found._replace(conditional=conditional, block=block)
    return Finite(question, found)


def _restored(column: Column, signs: Signs) -> Column:
    """A column at the true values of real entries, where it may settle sooner than in general."""
    values = relations.restored(column.values)
    first = len(values)
    while first > 1 and relations.decided_equal(values[first - 2], values[-1], signs):
        first -= 1
    is_in_table = column.proved_at is not None and column.proved_at <= len(values)
    return Column(
        values, first if is_in_table else column.proved_at, first if first < len(values) else None
    )


def settling(question: Question[AsSettling]) -> Settling:
    subject, form = question.subject, question.form
    quantity, point = real_entries.about(subject, (form.var,), ZERO, form.order)
    found = settle(quantity, form.var, form.order, form.n)
    if subject.hidden:
        parts = found.whole, found.plain, found.logarithmic
        signs = Signs(found.facts)
        whole, plain, logarithmic = ([_restored(c, signs) for c in columns] for columns in parts)
        found = replace(found, whole=whole, plain=plain, logarithmic=logarithmic)
    return Settling(question, found, point)
