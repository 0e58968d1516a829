"""The divergence rates between many models, through joblib. Each entropy is computed once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from flint import arb, fmpq

from hmmsym.algebra.precision import working_precision
from hmmsym.model import supports
from hmmsym.model.hmm import HMM
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity
from hmmsym.numeric import costs, rates
from hmmsym.numeric.continuous import statistics
from hmmsym.numeric.continuous.problem import DensityProblem
from hmmsym.numeric.outcome import UNKNOWN, Certainty, Goal, Method, Outcome
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError
from hmmsym.runtime.progress import track
from hmmsym.typeset import decimals

Answer = TypeVar("Answer")
RateTable = list[list[Outcome | None]]  # None is infinity


@dataclass(frozen=True)
class _Parcel:
    """An outcome that can be sent between processes, as a ball cannot."""

    centre: fmpq
    radius: fmpq
    methods: tuple[Method, ...]
    certainty: Certainty

    @staticmethod
    def of(outcome: Outcome) -> "_Parcel":
        centre, radius = decimals.rational(outcome.ball), decimals.rational(outcome.ball.rad())
        return _Parcel(centre, radius, outcome.methods, outcome.certainty)

    def opened(self) -> Outcome:
        ball = arb(self.centre) + arb(0, arb(self.radius).upper())
        return Outcome(ball, self.methods, self.certainty)


def _entropy(model: Process, goal: Goal) -> _Parcel | None:
    found = rates.shared_entropy(model, goal)
    return _Parcel.of(found) if found.ball.is_finite() else None


def _rate(p: Process, q: Process, entropy: Outcome, goal: Goal, seed: rates.Seed) -> Outcome:
    """One divergence rate, on a small budget. If that gives no digit, it gets a usual one."""
    quantity = Quantity.divergence(p, q)
    try:
        outcome = rates.rate(quantity, goal, None, seed, {p: entropy})
    except HypothesisError:
        if goal.insists:
            raise
    else:
        if goal.insists or outcome.has_a_digit:
            return outcome
    return rates.rate(quantity, Goal(), None, seed)


def _column(
    models: Sequence[Process], entropies: Sequence[_Parcel | None], j: int, goal: Goal, seed: int
) -> list[_Parcel | None]:
    """The rate of every model from model j, each with its own seed.

    One scorer for a whole column lets the operator keep its tables.
    """
    column: list[_Parcel | None] = []
    with working_precision(goal.places):
        for i, (p, parcel) in enumerate(zip(models, entropies)):
            if supports.impossible_word(p, models[j]):
                column.append(None)
                continue
            entropy = parcel.opened() if parcel else Outcome.certified(UNKNOWN)
            column.append(_Parcel.of(_rate(p, models[j], entropy, goal, (seed, i, j))))
    return column


def _in_worker(lifted: bool, work: Callable[..., Answer], *arguments: object) -> Answer:
    with limits.unlimited() if lifted else nullcontext():
        return work(*arguments)


@contextmanager
def _workers(count: int, jobs: int | None) -> Iterator[Callable[..., list[Any]]]:
    """A function that takes a label, some work and a call of it for each of so many models."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    backend, configured = get_active_backend()
    if jobs is None and configured is None and count**2 >= costs.PAIRS_WORTH_WORKERS:
        jobs = -1
    streams = backend.supports_return_generator
    with Parallel(jobs, return_as="generator" if streams else "list") as parallel:

        def run(
            label: str, work: Callable[..., Answer], calls: Iterable[tuple[object, ...]]
        ) -> list[Answer]:
            tasks = (delayed(_in_worker)(limits.lifted(), work, *call) for call in calls)
            return list(track(parallel(tasks), label, count))

        yield run


def _table(columns: Sequence[Sequence[_Parcel | None]], goal: Goal) -> RateTable:
    with working_precision(goal.places):
        return [[parcel.opened() if parcel else None for parcel in row] for row in zip(*columns)]


def divergences(models: Sequence[Process], goal: Goal, seed: int, jobs: int | None) -> RateTable:
    """The table with D(i‖j) at [i][j], where None is infinity."""
    goal = replace(goal, quick=costs.PAIR_SECONDS)
    with _workers(len(models), jobs) as run:
        entropies = run("entropies", _entropy, ((model, goal) for model in models))
        calls = ((models, entropies, j, goal, seed) for j in range(len(models)))
        return _table(run("models", _column, calls), goal)


def _column_of_densities(
    models: Sequence[HMM], j: int, goal: Goal, seed: int
) -> list[_Parcel | None]:
    problems = (DensityProblem.of(Quantity.divergence, [p, models[j]]) for p in models)
    return [
        None if pair.infinite() else _Parcel.of(statistics.rate(pair, goal, None, (seed, i, j)))
        for i, pair in enumerate(problems)
    ]


def of_densities(models: Sequence[HMM], goal: Goal, seed: int, jobs: int | None) -> RateTable:
    """That table for models with Gaussian or Poisson emissions."""
    places = goal.places if goal.insists else costs.PAIR_PLACES
    quick = replace(goal, places=places, quick=costs.PAIR_SECONDS / 2)
    calls = [(models, j, quick, seed) for j in range(len(models))]
    with _workers(len(models), jobs) as run:
        return _table(run("models", _column_of_densities, calls), goal)


def symmetrised(table: RateTable, goal: Goal) -> RateTable:
    def mean(a: Outcome | None, b: Outcome | None) -> Outcome | None:
        if a is None or b is None:
            return None
        both = Outcome.derived((a.ball + b.ball) / 2, a, b)
        return replace(both, certainty=Certainty.weakest([a.certainty, b.certainty]))

    with working_precision(goal.places):
        return [
            [mean(a, b) for a, b in zip(row, column)] for row, column in zip(table, zip(*table))
        ]
