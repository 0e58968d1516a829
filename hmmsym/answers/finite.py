"""Answers that come from enumerating the words of N symbols."""

from hmmsym.model.quantity import Quantity
from hmmsym.question.forms import AsSettling, AtLength
from hmmsym.question.question import Question
from hmmsym.question.subjects import Subject
from hmmsym.results.finite import Finite
from hmmsym.results.settling import Settling
from hmmsym.runtime.errors import InputError
from hmmsym.series.settling import settle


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
    sites = _at_each_site(question.subject, question.form)
    return Finite(question, question.statistic.finite(sites))


def settling(question: Question[AsSettling]) -> Settling:
    form = question.form
    return Settling(question, settle(question.subject.quantity, form.var, form.order, form.n))
