"""A tree as one line of LaTeX, with an upper estimate of its width in ems of Computer Modern."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from flint import fmpz

from hmmsym.algebra import functions, reals
from hmmsym.typeset import names
from hmmsym.typeset import tree as t

OPERATOR, DIGIT, THIN_SPACE, INDENT = 1.23, 0.5, 0.17, 1.0
RELATION = 1.4  # the width of one of these:
RELATIONS = {sign: sign for sign in ("", *"=<>,")} | {
    "±": r"\pm",
    "≈": r"\approx",
    "≤": r"\le",
    "≥": r"\ge",
}
_SCRIPT = 0.85  # of the full width, in a subscript or an exponent
_SCRIPT_DIGIT = 0.45
_COMPOUND = t.Sum, t.Product, t.Fraction, t.Negative


class Joint(NamedTuple):
    """A place where a line may break: the code that ends the old line, and starts the new."""

    ending: str = ""
    opening: str = ""
    width: float = 0.0  # of the opening
    forced: bool = False


BEFORE_SIGN = Joint(opening="{}")
BEFORE_FACTOR = Joint(opening=r"{}\times", width=OPERATOR)
INSIDE_NUMBER = Joint(ending=r"\backslash")


class TexBox(NamedTuple):
    code: str
    width: float
    tall: bool = False
    joint: Joint | None = None  # before the box
    opens: int = 0  # the brackets that it leaves open, less the earlier ones that it closes


FUNCTIONS = {
    "log": TexBox(r"\log", 1.3 + 2 * THIN_SPACE),
    "ln": TexBox(r"\ln", 0.85 + 2 * THIN_SPACE),
    "log2": TexBox(r"\log_{2}", 1.8 + 2 * THIN_SPACE),
    "h": TexBox("h", 0.6),
    "O": TexBox("O", 0.8),
    "O_ray": TexBox(r"O_{\text{ray}}", 2.0),
    "o": TexBox("o", 0.5),
    "o_ray": TexBox(r"o_{\text{ray}}", 1.7),
} | {
    name: TexBox(rf"\operatorname{{{name}}}", 0.55 * len(name))
    for name in [*functions.DERIVATIVES, reals.ROOT_OF]
    if name != "log"
}
MEAN = TexBox(r"\mathrm{E}", 0.7 + THIN_SPACE)
DOT = TexBox(r"\cdot", 0.75)


def row(*boxes: TexBox) -> TexBox:
    codes, widths, talls, joints, opens = zip(*boxes)
    return TexBox(" ".join(filter(None, codes)), sum(widths), any(talls), joints[0], sum(opens))


def fenced(box: TexBox, left: str = "(", right: str = ")") -> TexBox:
    if box.tall:
        return TexBox(rf"\left{left} {box.code} \right{right}", box.width + 1.95, True)
    return TexBox(f"{left}{box.code}{right}", box.width + 0.78)


def digit_groups(digits: str) -> list[TexBox]:
    groups = [digits[i : i + 5] for i in range(0, len(digits), 5)]
    return [
        TexBox(group, DIGIT * len(group), joint=INSIDE_NUMBER if i else None)
        for i, group in enumerate(groups)
    ]


def _scientific(decimal: str) -> list[TexBox]:
    mantissa, _, exponent = decimal.partition("e")
    if not exponent:
        return digit_groups(mantissa)
    scale = TexBox(rf"\times 10^{{{int(exponent)}}}", 2.4 + DIGIT * len(exponent))
    return [*digit_groups(mantissa), scale]


def decimal_parts(number: t.Measured) -> list[TexBox]:
    value = [TexBox("", 0.3), *_scientific(number.value)]  # a minus sign is wider than a digit
    if not number.error:
        return value
    return [*value, TexBox(r"\pm ", OPERATOR, joint=BEFORE_SIGN), *_scientific(number.error)]


def decimal(number: t.Measured) -> TexBox:
    """A decimal and its error, unbroken."""
    parts = decimal_parts(number)
    return TexBox("".join(part.code for part in parts), sum(part.width for part in parts))


def signed_terms(tree: t.Tree) -> Iterator[tuple[TexBox, t.Tree]]:
    """Each term without its sign, after that sign."""
    for i, term in enumerate(t.terms_of(tree)):
        minus = isinstance(term, t.Negative)
        if i:
            sign = TexBox("-" if minus else "+", OPERATOR, joint=BEFORE_SIGN)
        else:
            sign = TexBox("-", 0.78) if minus else TexBox("", 0.0)
        yield sign, t.negative(term) if minus else term


def needs_dot(before: t.Tree, factor: t.Tree) -> bool:
    """Whether two factors side by side would read as one number, or as one argument."""
    base = factor.base if isinstance(factor, t.Power) else factor
    if isinstance(base, fmpz | t.Measured):
        return True
    return t.is_logarithm(before) and not t.is_logarithm(factor)


class Measurer:
    """Sets trees on one line, in the names of one page."""

    def __init__(self, notation: names.PageNames) -> None:
        self._notation = notation
        self._known: dict[
            int, tuple[t.Tree, TexBox]
        ] = {}  # holds the tree, so its id stays its own

    def box(self, tree: t.Tree, *bracketed: type) -> TexBox:
        """The tree, in brackets if it is of one of these types."""
        if isinstance(tree, bracketed):
            return fenced(self.box(tree))
        known = self._known.get(id(tree))
        if known is None:
            known = self._known[id(tree)] = tree, self._measured(tree)
        return known[1]

    def _measured(self, tree: t.Tree) -> TexBox:
        """The box of any tree, from the boxes of its parts."""
        match tree:
            case fmpz():
                return TexBox(digits := str(tree), DIGIT * len(digits))
            case str():
                return TexBox(*self._notation.distinct(tree))
            case t.Measured():
                return decimal(tree)
            case t.Negative() | t.Sum():
                pairs = ((sign, self.box(term, t.Sum)) for sign, term in signed_terms(tree))
                return row(*(box for pair in pairs for box in pair if box.code))
            case t.Product(factors):
                return self._product(factors)
            case t.Fraction(top, bottom):
                above, below = self.box(top), self.box(bottom)
                code = rf"\frac{{{above.code}}}{{{below.code}}}"
                return TexBox(code, max(above.width, below.width) + 0.3, True)
            case t.Power(base, exponent):
                is_letter = isinstance(base, str) or getattr(base, "function", "") == "bar"
                enclosed = () if is_letter else (*_COMPOUND, t.Power, t.Call, t.Measured)
                inner = self.box(base, *enclosed)
                raised = self.superscript(exponent)
                above_subscript = is_letter and re.search(r"_\{\d+\}$", inner.code)
                width = inner.width + raised.width - (_SCRIPT_DIGIT if above_subscript else 0)
                return TexBox(inner.code + raised.code, width, inner.tall)
            case t.Call():
                return self._call(tree)
            case t.Indexed(name, indices):
                listed = self._listed(indices, comma=0.45)
                return row(TexBox(*self._notation.renamed(name)), fenced(listed))
            case t.Summation(indices, body):
                return row(self.sigma(indices), self.box(body, t.Sum, t.Negative))
            case t.Relation(sign, members):
                first, *rest = map(self.box, members)
                between = TexBox(RELATIONS[sign], RELATION)
                return row(first, *(row(between, member) for member in rest))
            case t.Mean(body):
                inside = self.box(body)
                if inside.tall:
                    return row(MEAN, fenced(inside, "[", "]"))
                return row(MEAN, TexBox(rf"\bigl[ {inside.code} \bigr]", inside.width + 0.85))
        return TexBox(tree.latex, tree.width or names.width(tree.text))

    def _product(self, factors: tuple[t.Tree, ...]) -> TexBox:
        boxes = [self.box(factors[0], t.Sum, t.Negative)]
        for before, factor in pairwise(factors):
            if needs_dot(before, factor):
                boxes.append(DOT)
            elif isinstance(factor, t.Call) and factor.function == "h":  # or b·h(a) reads bh(a)
                boxes.append(TexBox(r"\,", THIN_SPACE))
            boxes.append(self.box(factor, t.Sum, t.Negative))
        return row(*boxes)

    def _call(self, call: t.Call) -> TexBox:
        """The box of a function of an argument, in that function's own notation."""
        inside = self.box(call.argument)
        match call.function:
            case "Abs":
                return fenced(inside, r"\lvert ", r"\rvert ")
            case "bar":
                letter, mark, subscript = inside.code.partition("_{")
                accent = "overline" if letter.startswith(r"\text") else "bar"
                return inside._replace(code=rf"\{accent}{{{letter}}}{mark}{subscript}")
            case "exp":
                raised = self.superscript(call.argument)
                return TexBox(rf"\mathrm{{e}}{raised.code}", 0.5 + raised.width)
            case "sqrt":
                return TexBox(rf"\sqrt{{{inside.code}}}", inside.width + 1.05, inside.tall)
        if not t.is_logarithm(call):
            return row(FUNCTIONS[call.function], fenced(inside))
        argument = self.box(call.argument, t.Sum, t.Product, t.Negative)
        return row(FUNCTIONS[call.function], argument)

    def _listed(self, indices: tuple[str, ...], comma: float) -> TexBox:
        symbols = [self._notation.renamed(index) for index in indices]
        width = sum(symbol.width + comma for symbol in symbols) - comma
        return TexBox(",".join(symbol.code for symbol in symbols), width)

    def superscript(self, exponent: int | t.Tree) -> TexBox:
        if isinstance(exponent, int):
            return TexBox(f"^{{{exponent}}}", _SCRIPT_DIGIT * len(str(exponent)))
        raised = self.box(exponent)
        if isinstance(exponent, t.Fraction):  # a stacked fraction would be too small to read
            top, bottom = self.box(exponent.top, t.Sum), self.box(exponent.bottom, *_COMPOUND)
            raised = row(top, TexBox("/", DIGIT), bottom)
        return TexBox(f"^{{{raised.code}}}", _SCRIPT * raised.width + 0.1)

    def sigma(self, indices: tuple[str, ...]) -> TexBox:
        below = self._listed(indices, comma=0.3)
        width = max(1.45, _SCRIPT * below.width + 0.24) + 2 * THIN_SPACE
        return TexBox(rf"\sum_{{{below.code}}}", width, True)
