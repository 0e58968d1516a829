"""Users' names and text in LaTeX. Whatever they hold, they stay text."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from hmmsym.runtime import wording
from hmmsym.runtime.errors import InputError

_GREEK_NAMES = """
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi
    rho varrho sigma tau upsilon phi varphi chi psi omega ell
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
"""
_GREEK = frozenset(_GREEK_NAMES.split())
_NARROW_ITALICS = frozenset("abcdegopqrstvyz")
_SPELLINGS = {"eps": "epsilon", "ϵ": "epsilon", "lamda": "lambda", "Lamda": "Lambda"}
_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"\ensuremath{\pm}",
    "≤": r"\ensuremath{\le}",
    "≥": r"\ensuremath{\ge}",
    "≈": r"\ensuremath{\approx}",
    "−": r"\ensuremath{-}",
    "…": r"\ldots{}",
    "‖": r"\ensuremath{\|}",
}


class Symbol(NamedTuple):
    code: str
    width: float  # an upper estimate, in ems


def greek(word: str) -> str:
    """The name of a Greek letter, spelled out or typed, or else nothing."""
    if len(word) == 1:
        found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(word, ""))
        if found:
            word = found[2].lower() if found[1] == "SMALL" else found[2].capitalize()
    word = _SPELLINGS.get(word, word)
    return word if word in _GREEK else ""


def _command(word: str) -> str:
    """The LaTeX command for a Greek letter. TeX's name for the shape ε is varepsilon."""
    return r"\varepsilon" if word == "ε" else f"\\{greek(word)}"


def escape(text: str) -> str:
    """Text for pdflatex. A character that its standard fonts lack appears as its code point."""

    def character(c: str) -> str:
        if c in _ESCAPES or c.isspace():
            return _ESCAPES.get(c, " ")
        if " " < c <= "~" or ("À" <= c <= "ÿ" and c not in "ÐÞðþ"):
            return c
        return rf"\ensuremath{{{_command(c)}}}" if greek(c) else f"U+{ord(c):04X}"

    return "".join(map(character, text))


def _character_width(c: str) -> float:
    """An upper estimate of a character's width, in ems."""
    if c.isdigit():
        return 0.5
    if c in "ijl.,-()[] ":
        return 0.42
    if c in "MW":
        return 1.1
    if c in "mw" or c.isupper():
        return 0.9
    if c.isascii():
        return 0.6
    return 0.8 if c < "Ā" or c in _ESCAPES or greek(c) else 4.5  # the last is a code point


def width(text: str) -> float:
    """An upper estimate, in ems."""
    return sum(map(_character_width, text))


def _word(word: str, font: str) -> Symbol:
    if name := greek(word):
        return Symbol(_command(word), 0.65 if name.islower() else 0.85)
    if word.isascii() and (word.isdigit() or (word.isalpha() and len(word) == 1)):
        return Symbol(word, 0.53 if word in _NARROW_ITALICS else width(word))
    return Symbol(rf"\{font}{{{escape(word)}}}", width(word))


def symbol(name: str) -> Symbol:
    """A name in mathematics: eps, lambda, p_up and p1 print as a paper would have them."""
    name = re.sub(r"_\{(\w+)\}$", r"_\1", name.removeprefix("\\"))  # SymPy users write \lambda_{1}
    if not name.isidentifier() or not name[0].isalpha():
        return Symbol(rf"\text{{{escape(name)}}}", width(name))
    head, *rest = (part for part in re.split(r"_|(?<=[^\W\d])(?=\d+$)", name) if part)
    base = _word(head, "textit")
    lower = [_word(part, "textrm") for part in rest]
    if not lower:
        return base
    code = f"{base.code}_{{{','.join(part.code for part in lower)}}}"
    widths = (0.4 * len(p.code) if p.code.isdigit() else 0.85 * p.width + 0.05 for p in lower)
    return Symbol(code, base.width + sum(widths) + 0.25 * len(lower) - 0.2)


class PageNames:
    """The names of one page. `rename` maps whole names, or their parts between underscores."""

    def __init__(self, rename: Mapping[str, str]) -> None:
        self._rename = rename
        self._owners: dict[str, str] = {}  # for each code, the first name that printed as it
        self._seen: set[str] = set()

    def renamed(self, name: str) -> Symbol:
        parts = name.split("_")
        self._seen.update(parts, [name])
        by_parts = "_".join(self._rename.get(part, part).removeprefix("\\") for part in parts)
        return symbol(self._rename.get(name) or by_parts)

    def distinct(self, name: str) -> Symbol:
        """The name's symbol, or its typed form if another has that symbol, as p1 and p_1 would."""
        printed = self.renamed(name)
        first = self._owners.setdefault(printed.code, name)
        if first == name:
            return printed
        if {first, name, *first.split("_"), *name.split("_")} & self._rename.keys():
            raise InputError(f"renamed, {first} and {name} would print alike")
        return Symbol(rf"\texttt{{{escape(name)}}}", max(width(name), 0.53 * len(name)))

    def require_renames_used(self) -> None:
        """Raise InputError if the finished page lacks a name to rename, which may be misspelt."""
        if absent := sorted(self._rename.keys() - self._seen):
            present = sorted(n for n in self._seen if "_" not in n and not n.isdigit())
            raise InputError(
                f"{wording.option('rename')} has {', '.join(absent)}, which the result does not. "
                + (f"Its names are {', '.join(present)}" if present else "It has no names")
            )
