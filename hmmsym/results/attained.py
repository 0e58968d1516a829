"""Numbers that come with what attains them: a capacity with a source, and a rate with a cycle."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import arb, fmpq

from hmmsym.formats import keys
from hmmsym.model.hmm import HMM
from hmmsym.question.options import Json
from hmmsym.results.checks import Verification
from hmmsym.results.digits import as_mpf
from hmmsym.results.rates import Certified, Exact, Rate
from hmmsym.typeset import decimals
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Prose

if TYPE_CHECKING:
    from mpmath import mpf


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Capacity(Certified):
    """A capacity, proved from both sides, with a source that attains its floor.

    Attributes
    ----------
    floor, ceiling : mpmath.mpf
        The proved bounds, rounded outwards. They are closer together than `value` ± `error`.
    input : HMM
        A Markov source that obeys the constraint, and whose information rate is at least `floor`.

    Examples
    --------
    >>> noise = hs.binary_symmetric_channel(0.01)
    >>> best = hs.capacity(hs.rll(1, 3), noise, 4)
    >>> bool(best.floor <= hs.information_rate(best.input, noise, 12).value <= best.ceiling)
    True
    """

    input: HMM
    _ends: tuple[fmpq, fmpq, int]  # the floor, the ceiling, and their decimal places

    @staticmethod
    def of(rate: Rate, nats: arb, source: HMM) -> Capacity:
        ball = rate.question.subject.unit.ball(nats)
        centre, radius = decimals.rational(ball), decimals.rational(ball.rad())
        places = 1 - decimals.magnitude(radius or fmpq(1))
        low, high = (
            end * fmpq(10) ** places for end in (max(centre - radius, fmpq(0)), centre + radius)
        )
        ends = low.floor() / fmpq(10) ** places, high.ceil() / fmpq(10) ** places, places
        return Capacity(**vars(rate), input=source, _ends=ends)

    @property
    def floor(self) -> mpf:
        return as_mpf(self._ends[0])

    @property
    def ceiling(self) -> mpf:
        return as_mpf(self._ends[1])

    @property
    def _texts(self) -> list[str]:
        return [decimals.fixed(end, self._ends[2]) for end in self._ends[:2]]

    def _fields(self) -> dict[str, Json]:
        floor, ceiling = self._texts
        return super()._fields() | {
            "floor": floor,
            "ceiling": ceiling,
            "input": keys.to_table(self.input),
        }

    def _blocks(self, latex: bool) -> list[Block]:
        floor, ceiling = map(t.decimal, self._texts)
        states = f"{self.input.states} states" if self.input.states > 1 else "no memory"
        sentence = (
            f"It is proved that $bounds$, and a Markov source with {states} attains the floor."
        )
        return [
            *super()._blocks(latex),
            Prose(sentence, {"bounds": t.Relation("≤", (floor, self.name, ceiling))}),
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class OnCycle(Rate):
    """Repeating the word `cycle` attains the value: exactly, or within its error."""

    cycle: tuple[str, ...]
    verification: Verification | None = None

    @property
    def ok(self) -> bool:
        return super().ok and (self.verification is None or self.verification.ok)

    def _fields(self) -> dict[str, Json]:
        fields = super()._fields()
        fields["cycle"] = [*self.cycle]
        if self.verification is not None:
            fields["verification"] = self.verification._fields()
        return fields

    def _blocks(self, latex: bool) -> list[Block]:
        checks = [] if self.verification is None else self.verification._blocks(latex)
        return super()._blocks(latex) + checks

    def _notes(self) -> list[str]:
        word = ("" if all(len(symbol) == 1 for symbol in self.cycle) else " ").join(self.cycle)
        how = "attained" if isinstance(self, Exact) else "attained, within the error,"
        return [*super()._notes(), f"{how} by repeating {word}"]


@dataclass(frozen=True, repr=False, eq=False)
class CertifiedOnCycle(OnCycle, Certified):
    """A `Certified` with its `cycle`."""


@dataclass(frozen=True, repr=False, eq=False)
class ExactOnCycle(OnCycle, Exact):
    """An `Exact` with its `cycle`."""


def on_cycle(rate: Rate, cycle: tuple[str, ...]) -> OnCycle:
    kind = ExactOnCycle if isinstance(rate, Exact) else CertifiedOnCycle
    return kind(**vars(rate), cycle=cycle)
