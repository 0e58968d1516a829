"""Exact values as a reader gets them: arranged, with names for long pieces, and in log₂ for bits.

JSON and SymPy get the plainer trees of `Notation`, which need no definitions beside them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flint import fmpz

from hmmsym.algebra import functions
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.rational import RationalFunction, Scalar
from hmmsym.question.subjects import Subject, Unit
from hmmsym.results.notation import Notation
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import rounding, writer
from hmmsym.typeset import tree as t
from hmmsym.typeset.arranging import ENTROPY, Arranger
from hmmsym.typeset.compact import LAW, Compact
from hmmsym.typeset.document import Block, Equation


@dataclass(frozen=True)
class Page:
    """The values of one result. `origin` has a series' variables at its point of expansion.

    `others` are parameters that the values may hold beside the subject's own.
    """

    subject: Subject
    notation: Notation
    origin: Mapping[str, Scalar] = field(default_factory=dict)
    others: tuple[str, ...] = ()

    @property
    def _parameters(self) -> tuple[str, ...]:
        return *self.subject.parameters, *self.others

    def _stationary_law(self) -> dict[str, Scalar]:
        """The source's stationary probabilities by name, or none if parameters have such names."""
        if any(name.startswith((LAW, "π")) for name in self._parameters):
            return {}
        try:
            law = [functions.substitute(p, self.origin) for p in self.subject.processes[0].long_run]
        except (ZeroDivisionError, InputError):
            return {}
        return {f"{LAW}_{state}": p for state, p in enumerate(law)}

    def written(
        self, values: Sequence[ExactValue | None], latex: bool
    ) -> tuple[list[t.Tree], list[Block]]:
        """A tree for each value in nats, where None is infinity, and the blocks to follow."""
        subject, notation = self.subject, self.notation
        processes = subject.processes
        entries = [entry for process in processes for entry in process.values()]
        symbolic = [entry for entry in entries if isinstance(entry, RationalFunction)]
        arranger = Arranger(
            notation.signs,
            notation.variables,
            notation.unit is Unit.BITS,
            Compact(self._stationary_law),
            None if ENTROPY in self._parameters else symbolic,
            notation.dimension,
        )
        rescaled = any(process.labels.rescaled for process in processes)
        at = ", at the point of expansion" if self.origin else ""
        return writer.written(
            values,
            arranger,
            self._parameters,
            law_is=f"the stationary law of the source's hidden states (counted from 0){at}",
            round_long=rounding.has_long_decimal([*self.origin.values(), *entries], rescaled),
            latex=latex,
        )

    def equations(
        self,
        names: Sequence[t.Tree],
        values: Sequence[ExactValue | None],
        latex: bool,
        decimals: Sequence[str] = (),
    ) -> list[Block]:
        """Each value under its name, with its decimal unless that is given, and any definitions."""
        trees, where = self.written(values, latex)
        decimals = decimals or [self.notation.decimal(value) for value in values]
        return [*map(equation, names, trees, decimals), *where]


def equation(name: t.Tree, tree: t.Tree, decimal: str = "") -> Equation:
    """A value under its name. Its decimal follows it, or stands for it if it was rounded anyway."""
    if writer.is_rounded(tree):
        return Equation(name, t.decimal(decimal) if decimal else tree, relation="≈")
    return Equation(name, tree, "" if isinstance(tree, fmpz) else decimal)
