"""Equations for amsmath, whose lines break to a stated width."""

import re
from collections.abc import Iterable, Mapping, Sequence

from hmmsym.runtime import wording
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import boxes, names
from hmmsym.typeset import tree as t
from hmmsym.typeset.boxes import RELATION, RELATIONS, TexBox
from hmmsym.typeset.breaking import Breaker

WIDTHS = {"one-column": 345.0, "two-column": 229.5}  # points, as in the article class at 10pt
Link = tuple[str, t.Tree]  # one of the RELATIONS, and what stands on its right
_SLACK, _BETWEEN = 0.3, 1.5  # ems left free in a row, and between two definitions in one
_LINES = 200  # in one environment, which TeX holds in memory whole
_UNBROKEN = 3  # lines that stay on one page


def _points(width: float | str) -> float:
    given = str(width).removesuffix("pt")
    points = float(given) if re.fullmatch(r"[0-9]+\.?[0-9]*", given) else WIDTHS.get(given, 0.0)
    if not 150 <= points <= 2000:
        raise InputError(
            f"{wording.option('width')} must be one-column, two-column, or from 150 to 2000 points"
        )
    return points


def _words(pieces: Iterable[TexBox]) -> list[TexBox]:
    """The pieces, joined wherever a line may not break."""
    words: list[TexBox] = []
    for box in pieces:
        if box.joint or not words:
            words.append(box)
        else:
            words[-1] = boxes.row(words[-1], box)
    return words


class Style:
    """How one page is set.

    `width` is in points at a 10pt font, or "one-column" or "two-column". `rename` maps names to
    names. `label` is for the page's first equation.
    """

    def __init__(
        self,
        width: float | str = "one-column",
        rename: Mapping[str, str] | None = None,
        label: str | None = None,
    ) -> None:
        if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/-]+", label):
            raise InputError("a label may hold only letters, digits and : . _ / -")
        self.points, self.label = _points(width), label
        self.notation = names.PageNames(rename or {})
        self._breaker = Breaker(self.notation)

    def inline(self, tree: t.Tree) -> str:
        """The tree as mathematics inside a sentence."""
        return f"${self._breaker.box(tree).code}$"

    def equation(self, left: t.Tree | None, chain: Sequence[Link]) -> list[str]:
        """The rows of an alignment, at the first relation if that leaves them room."""
        if left is not None:
            head, full = self._breaker.box(left), self.points / 10
            rest = sum(RELATION + self._breaker.box(right).width for _, right in chain)
            if head.width <= full / 7 or head.width + rest + _SLACK <= full:
                return self._filled(f"{head.code} &", chain, margin=head.width, used=head.width)
        return self.flush_left(left, chain)

    def flush_left(self, left: t.Tree | None, chain: Sequence[Link]) -> list[str]:
        """The rows of an alignment at the left edge."""
        head = TexBox("", 0.0) if left is None else self._breaker.box(left)
        return self._filled(f"&{head.code}", chain, margin=0, used=head.width)

    def definitions(self, lines: Sequence[tuple[t.Tree, t.Tree]]) -> list[str]:
        """The rows of a list of names and values, in which short ones stand side by side."""
        rows: list[str] = []
        free = 0.0
        for name, value in lines:
            width = self._breaker.box(name).width + RELATION + self._breaker.box(value).width
            first, *rest = self.flush_left(name, [("=", value)])
            if not rest and width + _BETWEEN <= free:
                rows[-1] += rf", \quad {first.removeprefix('&')}"
                free -= width + _BETWEEN
            else:
                rows += [first, *rest]
                free = self.points / 10 - _SLACK - width
        return rows

    def _filled(self, opening: str, chain: Sequence[Link], margin: float, used: float) -> list[str]:
        """The rows that hold an opening and a chain of relations, each as full as it can be.

        The opening takes `used` ems, of which `margin` are left of the &.
        """
        full, lines = self.points / 10, [opening]
        room = full - margin - boxes.INDENT - 2 * _SLACK
        pieces: list[TexBox] = []
        for relation, right in chain:
            link = TexBox(RELATIONS[relation], RELATION if relation else 0.0)
            pieces.append(link._replace(joint=boxes.BEFORE_SIGN) if pieces else link)
            pieces += [box for term in self._breaker.terms(right, room) for box in term]
        if used > margin:  # a wide left side may have to stand alone on its row
            pieces[1] = pieces[1]._replace(joint=boxes.Joint())
        depth = 1  # of indentation: one step, and one more for each open bracket
        for word in _words(pieces):
            joint = word.joint
            if joint and (joint.forced or used + word.width + _SLACK > full):
                lines[-1] += joint.ending
                lines.append("&" + depth * r"\quad " + joint.opening)
                used = margin + depth * boxes.INDENT + joint.width
            touching = joint == boxes.INSIDE_NUMBER or lines[-1].endswith("&")
            lines[-1] += word.code if touching or not word.code else f" {word.code}"
            used, depth = used + word.width, depth + word.opens
        return lines

    def display(self, lines: list[str], labelled: bool) -> str:
        """Rows in amsmath's align, free to break across pages. A label numbers the last."""
        label = self.label if labelled else None
        *earlier, last = (lines[i : i + _LINES] for i in range(0, len(lines), _LINES))
        code = "\n".join([*map(aligned, earlier), aligned(last, label)])
        if len(lines) <= _UNBROKEN:
            return code
        return f"\\begingroup\\allowdisplaybreaks\n{code}\n\\endgroup"


def aligned(lines: list[str], label: str | None = None) -> str:
    """The rows as one `align` environment, which is numbered only if it has a label."""
    if label:
        name, body = "align", " \\notag\\\\\n".join(lines) + f" \\label{{{label}}}"
    else:
        name, body = "align*", " \\\\\n".join(lines)
    return f"\\begin{{{name}}}\n{body}\n\\end{{{name}}}"
