"""Exact values as a reader gets them: in log₂ for bits, and in small fractions where they are long.

JSON and SymPy get the plainer trees of `Notation`, which need no definitions beside them.
"""

from collections.abc import Mapping, Sequence

from flint import fmpz

from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import Scalar, substitute
from hmmsym.question.subjects import Subject, Unit
from hmmsym.results.notation import Notation
from hmmsym.typeset import exact
from hmmsym.typeset import tree as t
from hmmsym.typeset.compact import Compact
from hmmsym.typeset.document import Block, Equation, Prose

_LAW = "pi"


class Page:
    """For one result. `origin` has the values of a series' variables at its point of expansion."""

    def __init__(
        self, subject: Subject, notation: Notation, origin: Mapping[str, Scalar] | None = None
    ) -> None:
        self._subject, self._notation, self._origin = subject, notation, origin or {}
        self._compact = Compact(self._stationary_law)

    def _stationary_law(self) -> dict[str, Scalar]:
        """By name, unless the models use those names themselves."""
        if any(name.startswith((_LAW, "π")) for name in self._subject.parameters):
            return {}
        try:
            law = [substitute(p, self._origin) for p in self._subject.p.long_run]
        except ZeroDivisionError:
            return {}
        return {f"{_LAW}_{state}": p for state, p in enumerate(law)}

    def tree(self, value: LogLinear | None) -> t.Tree:
        """A value in nats. None is infinity."""
        if value is None:
            return t.INFINITY
        notation = self._notation
        nats = exact.log_linear(value, notation.signs, notation.variables, self._compact.write)
        return exact.in_base_two(nats) if notation.unit is Unit.BITS else nats

    def where(self) -> list[Block]:
        """The definitions of the names in the trees so far."""
        at = ", at the point of expansion" if self._origin else ""
        meaning = f"where ${_LAW}$ is the stationary law of the source's hidden states{at}:"
        return self._compact.where(Prose(meaning))

    def equations(self, names: Sequence[t.Tree], values: Sequence[LogLinear | None]) -> list[Block]:
        """Each value under its name and with its decimal, and then any definitions."""
        lines: list[Block] = []
        for name, value in zip(names, values):
            tree = self.tree(value)
            whole = isinstance(tree, fmpz)
            lines.append(Equation(name, tree, "" if whole else self._notation.decimal(value)))
        return lines + self.where()
