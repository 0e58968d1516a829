"""A result as a list of equations, sentences and tables, written out as text or LaTeX."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from hmmsym.typeset import latex, names, tables, text
from hmmsym.typeset import tree as t
from hmmsym.typeset.latex import WIDTHS, Link, Style

_SCREEN = 1500  # characters of one equation that a terminal shows whole
_LINE = 100  # characters of an exact value that its decimal may follow, and of a line of prose
_ABRIDGED = re.compile(r"<\d+ (digits|characters)>")
_NOTEBOOK_POINTS, _NOTEBOOK_CHARACTERS = 600, 30_000


@dataclass(frozen=True)
class Equation:
    """A left side, one of = ≈ < ≤ > ≥, and a right side, whose `decimal` value may follow it."""

    left: t.Tree | None
    right: t.Tree
    decimal: str = ""
    relation: str = "="

    @property
    def chain(self) -> list[Link]:
        """Each relation with what follows it: the right side, and then any decimal."""
        first = "" if self.left is None else self.relation, self.right
        return [first, ("≈", t.decimal(self.decimal))] if self.decimal else [first]


@dataclass(frozen=True)
class Definitions:
    """A "where" list of names and their values."""

    lines: Sequence[tuple[t.Tree, t.Tree]]


@dataclass(frozen=True)
class Remark:
    """Plain text, which may be a user's. In LaTeX it is a comment, unless it is `printed`."""

    text: str
    printed: bool = False


@dataclass(frozen=True)
class Prose:
    """Our own sentences, for the page. Between two $ stands a key of `trees`, or else a name.

    As text it is one line, unless it is a `paragraph`.
    """

    template: str
    trees: Mapping[str, t.Tree] = field(default_factory=dict)
    paragraph: bool = False

    def __str__(self) -> str:
        return self.written(str, text.source)

    def written(self, words: Callable[[str], str], maths: Callable[[t.Tree], str]) -> str:
        """The sentences, with one function applied to their words and one to their mathematics."""
        parts = self.template.split("$")
        parts[0::2] = map(words, parts[0::2])
        parts[1::2] = (maths(self.trees.get(key, key)) for key in parts[1::2])
        return "".join(parts)


@dataclass(frozen=True)
class Table:
    """Cells in rows. The first row and the first column are headings."""

    rows: Sequence[Sequence[str | Prose]]


Block = Equation | Definitions | Remark | Prose | Table


def _decimals_first(blocks: Sequence[Block]) -> list[Block]:
    """A decimal that would be buried behind a long exact value gets a line of its own, before."""
    arranged: list[Block] = []
    for block in blocks:
        if isinstance(block, Equation) and block.decimal and len(text.source(block.right)) > _LINE:
            arranged.append(Equation(block.left, t.decimal(block.decimal), relation="≈"))
            arranged.append(Equation(block.left, block.right))
        else:
            arranged.append(block)
    return arranged


def _equation_text(equation: Equation, abridged: bool) -> str:
    written = text.readable(equation.right) if abridged else text.source(equation.right)
    if abridged and len(written) > _SCREEN:
        written = f"{written[: _SCREEN // 2]} … <{len(written)} characters>"
    if equation.left is not None:
        written = f"{text.source(equation.left)} {equation.relation} {written}"
    return f"{written}  ≈ {equation.decimal}" if equation.decimal else written


def as_text(blocks: Sequence[Block], abridged: bool) -> str:
    """The blocks as lines of text. If `abridged`, long values are cut short."""
    lines = []
    for block in _decimals_first(blocks):
        match block:
            case Remark(sentence):
                lines.append(sentence)
            case Prose(paragraph=True):
                lines += textwrap.wrap(str(block), _LINE, break_long_words=False)
            case Prose():
                lines.append(str(block))
            case Equation():
                lines.append(_equation_text(block, abridged))
            case Definitions():
                lines += [_equation_text(Equation(*line), abridged) for line in block.lines]
            case Table(cells):
                rows = [list(map(str, row)) for row in cells]
                widths = [max(map(len, column)) for column in zip(*rows)]
                lines += ["  ".join(cell.rjust(w) for cell, w in zip(row, widths)) for row in rows]
    if abridged and any(_ABRIDGED.search(line) for line in lines):
        lines.append("Long values are abridged here. JSON and -o FILE hold them whole.")
    return "\n".join(lines)


def _set_cell(cell: str | Prose, style: Style) -> tables.SetCell:
    if isinstance(cell, str):
        return tables.plain_cell(cell, style.points / 10)
    return tables.SetCell(cell.written(names.escape, style.inline), names.width(str(cell)) + 1)


def _body(blocks: Sequence[Block], style: Style) -> list[str]:
    """The LaTeX of each block. The label goes to the first equation."""
    blocks = _decimals_first(blocks)
    first = next((block for block in blocks if isinstance(block, Equation)), None)
    parts = []
    for block in blocks:
        match block:
            case Remark(sentence) if first is None:  # a table's legend, or all that there is
                parts.append(names.escape(sentence) + "\n")
            case Remark(sentence, printed):
                parts.append(names.escape(sentence) if printed else f"% {names.escape(sentence)}")
            case Prose():
                parts.append(block.written(names.escape, style.inline))
            case Equation(left):
                parts.append(style.display(style.equation(left, block.chain), block is first))
            case Definitions():
                parts.append(style.display(style.definitions(block.lines), labelled=False))
            case Table(cells):
                rows = [[_set_cell(cell, style) for cell in row] for row in cells]
                parts += tables.tabulars(rows, style.points / 10)
    return parts


def as_latex(blocks: Sequence[Block], style: Style, standalone: bool) -> str:
    body = "\n".join(_body(blocks, style))
    style.notation.require_renames_used()
    return document(body, style) if standalone else body


def for_notebook(blocks: Sequence[Block]) -> str | None:
    """LaTeX for Jupyter, or None if it is long, or has a table or no equation."""
    kinds = set(map(type, blocks))
    if Table in kinds or Equation not in kinds:
        return None
    style = Style(_NOTEBOOK_POINTS)
    parts = []
    for block in _decimals_first(blocks):
        match block:
            case Equation(left):
                parts.append(latex.aligned(style.equation(left, block.chain)))
            case Definitions():
                parts.append(latex.aligned(style.definitions(block.lines)))
            case Prose():
                parts.append(block.written(str, style.inline))
            case Remark(sentence, printed=True):
                parts.append(re.sub(r"[\\$]", " ", sentence))  # either would start mathematics
    code = "\n".join(parts)
    return code if len(code) < _NOTEBOOK_CHARACTERS else None


def document(body: str, style: Style) -> str:
    """A whole file, whose columns have the style's width."""
    columns = "twocolumn" if style.points == WIDTHS["two-column"] else "onecolumn"
    preamble = [
        rf"\documentclass[10pt,{columns}]{{article}}",
        r"\usepackage{amsmath}",
        r"\usepackage{graphicx}",
    ]
    if style.points not in WIDTHS.values():
        page = f"textwidth={style.points}pt,paperwidth={style.points + 144}pt"
        preamble.append(rf"\usepackage[{page}]{{geometry}}")
    return "\n".join(
        [*preamble, r"\sloppy", r"\begin{document}", r"\noindent", body, r"\end{document}"]
    )
