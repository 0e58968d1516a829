"""What the engines measure: a sum of signed cross entropies C(P, Q) = −E_P log Q(Y | past)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hmmsym.algebra.rational import Scalar
from hmmsym.model import supports
from hmmsym.model.process import Process
from hmmsym.runtime.errors import HypothesisError


class Term(NamedTuple):
    """sign · C(source, scorer). The two have their symbols in one order."""

    sign: int
    source: Process
    scorer: Process

    @property
    def is_entropy(self) -> bool:
        return self.source == self.scorer


class Infinite(NamedTuple):
    """Why a value is +∞. The `witness` is a shortest word that shows it, if one word does."""

    reason: str
    witness: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Quantity:
    """The sum of its terms. Messages call the source of the first term P."""

    terms: tuple[Term, ...]

    @staticmethod
    def entropy(p: Process) -> Quantity:
        return Quantity((Term(+1, p, p),))

    @staticmethod
    def cross_entropy(p: Process, q: Process) -> Quantity:
        return Quantity((Term(+1, p, q),))

    @staticmethod
    def divergence(p: Process, q: Process) -> Quantity:
        return Quantity((Term(+1, p, q), Term(-1, p, p)))

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    @property
    def sources(self) -> list[Process]:
        return list(dict.fromkeys(term.source for term in self))

    @property
    def processes(self) -> list[Process]:
        """Every source and scorer, once."""
        return list(dict.fromkeys(p for term in self for p in (term.source, term.scorer)))

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(sorted({name for p in self.processes for name in p.parameters}))

    def mapped(self, change: Callable[[Process], Process]) -> Quantity:
        """The same sum, with each process changed once, however many terms hold it."""
        changed = cache(change)
        return Quantity(tuple(Term(sign, changed(p), changed(q)) for sign, p, q in self))

    def substituted(self, settings: dict[str, Scalar]) -> Quantity:
        return self.mapped(lambda process: process.substituted(settings))

    def infinite(self) -> Infinite | None:
        """The shortest word that a term's source can emit and its scorer cannot, if there is one.

        The sum is +∞ from that length on. If such a term is subtracted, the sum has no value.
        """
        found = []
        for sign, source, scorer in self:
            if (word := supports.impossible_word(source, scorer)) is not None:
                emits, lacks = "PQ" if source == self.terms[0].source else "QP"
                spelled = supports.spelled(word, source, scorer)
                reason = f"{emits} can emit the word {spelled} and {lacks} cannot"
                if sign < 0:
                    raise HypothesisError(f"an infinite term is subtracted: {reason}")
                symbols = supports.shared_alphabet(source, scorer)
                found.append(Infinite(reason, tuple(symbols[y] for y in word)))
        return min(found, key=lambda infinite: len(infinite.witness or ()), default=None)

    def require_finite(self) -> None:
        if infinite := self.infinite():
            raise HypothesisError(f"{infinite.reason}: the rate is infinite")
