"""A proved bound on the remainder of a series, as a statement."""

from __future__ import annotations

from dataclasses import dataclass

from flint import fmpq, fmpz

from hmmsym.series.point import Point
from hmmsym.typeset import decimals, exact
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Block, Equation, Prose


@dataclass(frozen=True)
class Remainder:
    """|rate − its sum to `order`| ≤ constant·t^(order + 1), at distances t up to `reach`."""

    point: Point
    order: int
    reach: fmpq
    constant: fmpq

    @property
    def text(self) -> str:
        return decimals.significant(self.constant, 3)

    def blocks(self, letter: str, step: t.Tree) -> list[Block]:
        """The statement, about a rate called by a letter whose series is in powers of `step`."""
        coefficient = t.Literal(f"{letter}^(k)", f"{letter}^{{(k)}}", 2.1)
        partial = t.Literal(
            f"sum_{{k<={self.order}}} {coefficient.text}",
            rf"{{\textstyle\sum_{{k \le {self.order}}}}} {coefficient.latex}",
            4.6 + 0.4 * len(str(self.order)),
        )
        index, distance = t.Literal("k", "k"), exact.factored(self.point.distance)
        terms = t.multiply([partial, t.Power(step, index)])
        gap = t.Call("Abs", t.add([t.Literal(letter, letter), t.Negative(terms)]))
        bound = t.multiply([t.decimal(self.text), t.power(distance, self.order + 1)])
        trees: dict[str, t.Tree] = {
            "range": t.Relation(
                "≤", (fmpz(0), distance, exact.number(self.reach, fractions_below=0))
            ),
            "coefficient": coefficient,
            "k": index,
        }
        opening = "With $coefficient$ for coefficient $k$, it is proved for $range$ that"
        return [Prose(opening, trees), Equation(gap, bound, relation="≤")]
