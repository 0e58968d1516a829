"""The capacity of a channel under a constraint, certified from both sides.

The ceiling comes from a law on windows, which are lengthened until it stops falling. That law is
then cut to a Markov source, whose certified information rate is the floor. So a reader must trust
`proofs/ceiling.py`, `windows/outputs.py`, `windows/constraints.py`, and `_floor` here.
"""

from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from hmmsym.algebra import chains
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.precision import working_precision
from hmmsym.algebra.rational import ONE, ZERO
from hmmsym.model import composition, supports
from hmmsym.model.channels import Channel
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Labels, Process
from hmmsym.numeric import enclosures
from hmmsym.numeric.outcome import Goal, Method, Outcome
from hmmsym.numeric.proofs import rounding
from hmmsym.numeric.proofs.ceiling import WindowProblem
from hmmsym.numeric.proposals import inputs
from hmmsym.numeric.proposals.inputs import Gibbs, InputGuess
from hmmsym.runtime import limits
from hmmsym.runtime.errors import LimitError
from hmmsym.windows.constraints import FORBIDDEN, Constraint, InputDriven, Windows

_FINEST, _COARSEST = 1.2e-14, 1e-6  # of the errors that are aimed at, in doubles
_SEARCH_IS_FINER = 3000  # times, than the excess before it
_BUDGETS, _PATIENCE = 4, 4  # quick budgets for the ceiling; the factor on that for named digits
_FLOOR_SHARE = 0.25  # of that budget, which the floor gets besides
_ENTRY, _WINDOW, _POSITION = 7e-9, 4e-7, 1.2e-4  # seconds, in one pass
_ALTERNATING_PASSES, _NEWTON_PASSES = 16, 200  # that each search usually takes
_MOST_CONTEXTS = 1500  # for Newton's method, which inverts a matrix on them
_MOST_STATES = 240  # of the source, unless the constraint needs more
_PLACES = 10  # of the source's entries. Rounding them loses only the square of the change.


class Attained(NamedTuple):
    """A ball that holds the capacity, and a source whose information rate is in that ball."""

    value: Outcome
    source: Process


class _Solved(NamedTuple):
    problem: WindowProblem
    guess: InputGuess


def _pass_seconds(problem: WindowProblem) -> float:
    windows = problem.windows
    return _ENTRY * problem.outputs.entries + _WINDOW * len(windows) + _POSITION * windows.length


def _extended(short: Windows, law: Array, windows: Windows) -> Array:
    """The law on longer windows of the Markov source that a law on short ones defines."""
    return Gibbs(windows).law(np.log(inputs.moves(short, law))[windows.endings(short.length)])


class _Ladder:
    """The best laws on ever longer windows. Once alternation stalls, Newton's method takes over."""

    def __init__(
        self, constraint: Constraint, channel: InputDriven, shortest: int, seconds: float
    ) -> None:
        self._shortest = shortest
        self._constraint, self._channel, self._seconds = constraint, channel, seconds
        self._stalls = False
        self.rungs: list[_Solved] = []

    @property
    def best(self) -> _Solved:
        return min(self.rungs, key=lambda rung: rung.guess.bound)

    @property
    def excess(self) -> float:
        """An estimate of how far the best ceiling is above the capacity, beyond its rounding.

        It is what the last falls suggest is still to come, and what its own search left.
        """
        if len(self.rungs) < (3 if self._shortest > 1 else 1):  # at 1, nothing has any memory
            return 1.0
        left = self.best.guess.gap
        if self._shortest > 1:
            bounds = [rung.guess.bound for rung in self.rungs[-3:]]
            before, last = -np.diff(np.minimum.accumulate(bounds))
            left += last * min(1, 2 * last / (before + _FINEST))
        return max(float(left) - _FINEST / 2, 0)

    def _climb(self, length: int, finest: float) -> None:
        """Add a rung. Newton's method, which costs more, aims only well below the next fall."""
        tolerance = max(
            finest, min(self.excess / _SEARCH_IS_FINER, _COARSEST) if self._shortest > 1 else 0
        )
        problem = WindowProblem(self._constraint.windows(length), self._channel)
        windows, passes = problem.windows, max(int(self._seconds / _pass_seconds(problem)), 0)
        law = plain = Gibbs(windows).law(np.zeros(len(windows)))
        if self.rungs:
            law = _extended(self.rungs[-1].problem.windows, self.rungs[-1].guess.law, windows)
        found = [] if self._stalls else [inputs.by_alternation(problem, law, finest, passes)]
        self._stalls = self._stalls or not found[0].gap < 4 * tolerance
        if self._stalls and (windows.contexts <= _MOST_CONTEXTS or not found):
            found.append(inputs.by_newton(problem, (9 * law + plain) / 10, tolerance, passes))
        self._seconds -= problem.outputs.passes * _pass_seconds(problem)
        self.rungs.append(_Solved(problem, reduce(InputGuess.merged, found)))

    def _stride(self) -> int:
        """By how many symbols the budget lets the window grow next, up to 2."""
        problem = self.rungs[-1].problem
        growth = problem.outputs.prefixes.size / (problem.outputs.prefixes.max() + 1)
        growth = max(growth, len(problem.windows) / problem.windows.contexts)
        passes = _NEWTON_PASSES if self._stalls else _ALTERNATING_PASSES
        for stride, runs in (2, 1 + growth), (1, 1):
            seconds = runs * passes * growth**stride * _pass_seconds(problem)
            fits = (
                not self._stalls or problem.windows.contexts * growth**stride <= 2 * _MOST_CONTEXTS
            )
            if fits and seconds <= self._seconds:
                return stride
        return 0

    def reach(self, tolerance: float) -> bool:
        """Climb once, and on until the `excess` is within a tolerance. False if it cannot."""
        steps = len(self.rungs)
        if not self.rungs:
            self._climb(self._shortest, tolerance / 4)
        with suppress(LimitError):
            while self._shortest > 1 and (self.excess > tolerance or len(self.rungs) == steps):
                if not (stride := self._stride()):
                    break
                self._climb(self.rungs[-1].problem.windows.length + stride, tolerance / 4)
        return len(self.rungs) > steps


def _cut(
    constraint: Constraint, shortest: int, solved: _Solved, wanted: float
) -> tuple[Windows, Array, float]:
    """The law on the shortest windows whose Markov source loses little, if any is small enough.

    An estimate of what it loses comes last.
    """
    windows, law = solved.problem.windows, solved.guess.law
    for length in range(shortest, windows.length + 1):
        short, marginal = constraint.windows(length), np.bincount(windows.endings(length), law)
        loss = solved.guess.value - inputs.value(
            solved.problem, _extended(short, marginal, windows)
        )
        if loss < wanted or len(short) > _MOST_STATES:
            break
    return short, marginal, loss


def _transitions(windows: Windows, law: Array) -> Array:
    """The moves of a law, as short decimals that sum to 1 from each context."""
    whole = np.rint(inputs.moves(windows, law) * 10**_PLACES).astype(np.int64)
    for context in range(windows.contexts):
        (own,) = np.nonzero(windows.origins == context)
        whole[own[whole[own].argmax()]] += 10**_PLACES - whole[own].sum()
    return each(lambda count: fmpq(int(count), 10**_PLACES), whole)


def _source(windows: Windows, law: Array, like: Process) -> tuple[Process, Array]:
    """A Markov source with the symbols of `like` and about these moves, and each state's word.

    Its state is its last symbols, and emits the last of them. It has one closed class.
    """
    chances, words = _transitions(windows, law), windows.context_words
    transition = filled((windows.contexts,) * 2, ZERO)
    emission = filled((windows.contexts, like.alphabet_size), ZERO)
    np.add.at(transition, (windows.origins, windows.targets), chances)
    emission[windows.targets, windows.words[:, -1]] = chances if windows.length == 1 else ONE
    names = tuple(supports.spelled(word, like) or "any" for word in words)
    whole = Process(
        StateEmitting(transition, emission), None, Labels("", like.labels.symbols, names)
    )
    shares = np.bincount(windows.origins, law)
    closed = chains.closed_classes(whole.moves, range(whole.states))
    kept = max(closed, key=lambda members: shares[members].sum())
    return whole.on_states(kept), words[kept]


def _floor(
    source: Process, words: Array, channel: InputDriven, error: float, seconds: float
) -> arb:
    """A number that the source's information rate, H(Y) − H(Y | X), is proved not to be below.

    The word of each state holds the inputs that fix the output's law, unless it is empty.
    """
    rows, noise = channel.rows, channel.entropies
    if words.shape[1]:
        uses = channel.uses(words)
        emission, noise = rows[uses], noise[uses]
    else:
        emission, noise = source.emits @ rows, source.emits @ noise
    output = Process(StateEmitting(source.M, emission))
    entropy = enclosures.by_suffixes(output, output, precise=False, floor=_FINEST)
    entropy.refine(arb(error), seconds)
    rate = entropy.ball - rounding.stationary_law(source) @ noise
    return rate.lower() if rate > 0 else arb(0)


def bracket(allowed: Process, channel: Channel, goal: Goal) -> Attained:
    """The capacity for sources that emit only the words of `allowed`. The channel is rational."""
    allowed = composition.on_inputs(allowed, channel)
    constraint, driven = Constraint.of(allowed), InputDriven.of(channel)
    shortest = max(constraint.memory, driven.memory and driven.memory + 1) + 1
    if (constraint.follows != FORBIDDEN).sum() == len(constraint.follows):  # one cycle says nothing
        windows = constraint.windows(shortest)
        source, _ = _source(windows, np.ones(len(windows)), allowed)
        return Attained(Outcome.certified(arb(0), Method.WINDOWS), source)
    limits.CAPACITY_CONTEXTS.check(constraint.windows(shortest).contexts)
    tolerance = max(float(goal.tolerance), _FINEST) / 2
    seconds = _BUDGETS * goal.quick * (_PATIENCE if goal.insists else 1)
    found: list[Attained] = []
    with working_precision(15):
        ladder, aim = _Ladder(constraint, driven, shortest, seconds), tolerance
        # The estimate of the excess may be hopeful, so the proved width has the last word.
        while ladder.reach(aim):
            best, wanted = ladder.best, max(aim, ladder.excess / 4)
            windows, law, loss = _cut(constraint, shortest, best, wanted)
            source, words = _source(windows, law, allowed)
            error = max(wanted / 2, loss / 4, _FINEST)
            floor = _floor(source, words, driven, error, seconds * _FLOOR_SHARE)
            ball = floor.union(best.problem.ceiling(best.guess.outputs, best.guess.h))
            found.append(Attained(Outcome.certified(ball, Method.WINDOWS), source))
            is_stuck = len(found) > 1 and not ball.rad() < found[-2].value.ball.rad() / 2
            if (
                ball.rad() <= 2 * tolerance + _FINEST
                or is_stuck
                or source.states > _MOST_STATES / 2
            ):
                break
            aim = max(aim / 10, _FINEST / 2)
    return min(found, key=lambda attained: attained.value.ball.rad())
