"""A tree as one line of LaTeX, with an upper estimate of its width in ems of Computer Modern."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from flint import fmpz

from hmmsym.typeset import names
from hmmsym.typeset import tree as t

OPERATOR, DIGIT, THIN_SPACE = 1.23, 0.5, 0.17
_SCRIPT = 0.85  # of the full width, in a subscript or an exponent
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
    opens: bool = False  # a bracket that closes in a later box


FUNCTIONS = {
    "log": TexBox(r"\log", 1.3 + 2 * THIN_SPACE),
    "ln": TexBox(r"\ln", 0.85 + 2 * THIN_SPACE),
    "log2": TexBox(r"\log_{2}", 1.8 + 2 * THIN_SPACE),
    "O": TexBox("O", 0.8),
    "O_ray": TexBox(r"O_{\text{ray}}", 2.0),
}
MEAN = TexBox(r"\mathrm{E}", 0.7 + THIN_SPACE)
DOT = TexBox(r"\cdot", 0.75)


def row(*boxes: TexBox) -> TexBox:
    codes, widths, talls, joints, opens = zip(*boxes)
    return TexBox(" ".join(filter(None, codes)), sum(widths), any(talls), joints[0], any(opens))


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
        match tree:
            case fmpz():
                return TexBox(digits := str(tree), DIGIT * len(digits))
            case str():
                return TexBox(*self._notation.distinct(tree))
            case t.Measured():
                parts = decimal_parts(tree)
                return TexBox("".join(p.code for p in parts), sum(p.width for p in parts))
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
                inner = self.box(base, *_COMPOUND, t.Power, t.Call, t.Measured)
                raised = self.superscript(exponent)
                return TexBox(inner.code + raised.code, inner.width + raised.width, inner.tall)
            case t.Call():
                return self._call(tree)
            case t.Indexed(name, indices):
                listed = self._listed(indices, comma=0.45)
                return row(TexBox(*self._notation.renamed(name)), fenced(listed))
            case t.Summation(indices, body):
                return row(self.sigma(indices), self.box(body, t.Sum, t.Negative))
            case t.Inequalities(members):
                first, *rest = map(self.box, members)
                return row(first, *(row(TexBox(r"\le", 1.4), member) for member in rest))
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
            boxes.append(self.box(factor, t.Sum, t.Negative))
        return row(*boxes)

    def _call(self, call: t.Call) -> TexBox:
        inside = self.box(call.argument)
        match call.function:
            case "Abs":
                return fenced(inside, r"\lvert ", r"\rvert ")
            case "sqrt":
                return TexBox(rf"\sqrt{{{inside.code}}}", inside.width + 1.05, inside.tall)
            case "O" | "O_ray":
                return row(FUNCTIONS[call.function], fenced(inside))
        argument = self.box(call.argument, t.Sum, t.Product, t.Negative)
        return row(FUNCTIONS[call.function], argument)

    def _listed(self, indices: tuple[str, ...], comma: float) -> TexBox:
        symbols = [self._notation.renamed(index) for index in indices]
        width = sum(symbol.width + comma for symbol in symbols) - comma
        return TexBox(",".join(symbol.code for symbol in symbols), width)

    def superscript(self, exponent: int | t.Tree) -> TexBox:
        if isinstance(exponent, int):
            return TexBox(f"^{{{exponent}}}", 0.4 * len(str(exponent)) + 0.1)
        raised = self.box(exponent)
        if isinstance(exponent, t.Fraction):  # a stacked fraction would be too small to read
            top, bottom = self.box(exponent.top, t.Sum), self.box(exponent.bottom, *_COMPOUND)
            raised = row(top, TexBox("/", DIGIT), bottom)
        return TexBox(f"^{{{raised.code}}}", _SCRIPT * raised.width + 0.1)

    def sigma(self, indices: tuple[str, ...]) -> TexBox:
        below = self._listed(indices, comma=0.3)
        width = max(1.45, _SCRIPT * below.width + 0.24) + 2 * THIN_SPACE
        return TexBox(rf"\sum_{{{below.code}}}", width, True)
