"""Opening up a tree that is too wide for a line.

TeX cannot break a fraction or a number, so the breaks are found here. A part that fits stays whole.
"""

from itertools import chain

from flint import fmpz

from hmmsym.typeset import boxes
from hmmsym.typeset import tree as t
from hmmsym.typeset.boxes import Measurer, TexBox

_BRACKET = 0.75
_SHORT_START = 0.6  # of a row: the first factors of a product are never parted within this
_SLASH = TexBox(r"\big/", 0.9, joint=boxes.Joint())
_HALF = t.Fraction(fmpz(1), fmpz(2))


class Breaker(Measurer):
    """Sets a tree as a list of boxes, between which a row may break."""

    def pieces(self, tree: t.Tree, room: float, *bracketed: type) -> list[TexBox]:
        """The tree as boxes, with joints between them that are at most `room` apart."""
        whole = self.box(tree, *bracketed)
        if whole.width <= room:
            return [whole]
        if isinstance(tree, bracketed):
            return self._between("(", tree, ")", room)
        match tree:
            case fmpz():
                return boxes.digit_groups(whole.code)
            case t.Measured():
                return boxes.decimal_parts(tree)
            case t.Negative() | t.Sum():
                return [box for term in self.terms(tree, room) for box in term]
            case t.Product(factors):
                return self._factors(factors, room)
            case t.Fraction(top, bottom):
                if len(lowered := self._lowered(tree, room)) > 1:
                    return self._factors(lowered, room)
                under = self.pieces(bottom, room - _SLASH.width, t.Sum, t.Product, t.Fraction)
                return [*self.pieces(top, room, t.Sum), _SLASH, *under]
            case t.Power(base, exponent):
                raised = self.superscript(exponent)
                return [*self.pieces(base, room - raised.width, object), raised]
            case t.Call("Abs", argument):
                return self._between("|", argument, "|", room)
            case t.Call("sqrt", argument):
                return self.pieces(t.Power(argument, _HALF), room)
            case t.Call(function, argument) if function in boxes.FUNCTIONS:
                name = boxes.FUNCTIONS[function]
                return [name, *self.pieces(argument, room - name.width, object)]
            case t.Summation(indices, body):
                sigma = self.sigma(indices)
                return [sigma, *self.pieces(body, room - sigma.width, t.Sum, t.Negative)]
            case t.Mean(body):
                return [boxes.MEAN, *self._between("[", body, "]", room - boxes.MEAN.width)]
        return [whole]

    def terms(self, tree: t.Tree, room: float) -> list[list[TexBox]]:
        """For each term, its sign and then its pieces. A term that must be broken starts a row."""
        terms = []
        for sign, term in boxes.signed_terms(tree):
            first, *rest = self.pieces(term, room - boxes.OPERATOR, t.Sum)
            if sign.joint and rest:
                sign = sign._replace(joint=sign.joint._replace(forced=True))
            terms.append([sign, first, *rest])
        return terms

    def _between(self, left: str, tree: t.Tree, right: str, room: float) -> list[TexBox]:
        """The pieces of a tree in brackets, which are a size larger if it holds large ones."""
        room -= boxes.INDENT + _BRACKET
        # A row inside has one sign, its own, and `room` has allowed for one already.
        terms = self.terms(tree, room + boxes.OPERATOR) if isinstance(tree, t.Sum) else None
        first, *inside = chain(*terms) if terms else self.pieces(tree, room)
        size = (
            r"\bigg"
            if any(box.opens or r"\left" in box.code for box in (first, *inside))
            else r"\Big"
        )
        opening = TexBox(f"{size}l{left}", _BRACKET, opens=1)
        closing = TexBox(f"{size}r{right}", _BRACKET, opens=-1)
        return [opening, first._replace(joint=boxes.Joint()), *inside, closing]

    def _factors(self, factors: tuple[t.Tree, ...], room: float) -> list[TexBox]:
        """The pieces of a product. An opening bracket stays with short factors before it."""
        parts = [part for factor in factors for part in self._lowered(factor, room)]
        pieces: list[TexBox] = []
        for i, part in enumerate(parts):
            # A fraction that is broken gets a slash, and so needs brackets among other factors.
            slashed = (t.Fraction,) if self.box(part).width > room else ()
            first, *rest = self.pieces(part, room, t.Sum, t.Negative, *slashed)
            if i and boxes.needs_dot(parts[i - 1], part):
                first = boxes.row(boxes.DOT, first)._replace(joint=boxes.BEFORE_SIGN)
            elif i and sum(box.width for box in (*pieces, first)) > _SHORT_START * room:
                first = first._replace(joint=boxes.BEFORE_FACTOR)
            pieces += [first, *rest]
        return pieces

    def _lowered(self, tree: t.Tree, room: float) -> tuple[t.Tree, ...]:
        """A fraction whose numerator is too wide, as a short fraction times the rest of it."""
        if not isinstance(tree, t.Fraction) or self.box(tree).width <= room:
            return (tree,)
        *short, last = factors = t.factors_of(tree.top)
        front = t.Fraction(t.multiply(short), tree.bottom)
        if isinstance(last, t.Sum) and self.box(front).width <= room:
            return front, last
        reciprocal = t.Fraction(fmpz(1), tree.bottom)
        if short and self.box(reciprocal).width <= room:
            return reciprocal, *factors
        return (tree,)
