"""Names for the long pieces that repeat on a page."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TypeGuard

from hmmsym.typeset import nesting
from hmmsym.typeset import tree as t

_SHORTEST = 6  # letters in a piece that may get a name
_SAVING = 2  # letters that the name must save, beyond its own definition
_LETTERS, _DENOMINATOR = "ABCFGKMUVW", "Z"  # none is a quantity's letter, or a name of SymPy


def _is_piece(tree: t.Tree) -> TypeGuard[t.Sum]:
    """Whether a tree is a sum that is worth a name if it repeats: a long one, of no functions."""
    if not isinstance(tree, t.Sum) or nesting.length(tree) < _SHORTEST:
        return False
    return not any(isinstance(part, t.Call | t.Measured) for part in t.parts(tree))


def _is_long_divisor(fraction: t.Fraction) -> bool:
    """Whether a long denominator divides a whole sum of functions, and so counts as repeated."""
    holds_functions = any(isinstance(part, t.Call) for part in t.parts(fraction.top))
    return holds_functions and nesting.length(fraction.bottom) > 1.5 * _SHORTEST


def repeated(trees: Sequence[t.Tree]) -> list[t.Tree]:
    """The pieces whose names would shorten the trees, in the order in which they first come.

    What lies inside a repeated piece is counted once, as it will be printed once.
    """
    counts: Counter[t.Tree] = Counter()
    pending = list(reversed(trees))
    while pending:
        if _is_piece(tree := pending.pop()):
            counts[tree] += 1
            if counts[tree] > 1:
                continue
        if isinstance(tree, t.Fraction) and _is_long_divisor(tree):
            pending.append(tree.bottom)
        pending += reversed(t.children(tree))
    return [
        piece
        for piece, count in counts.items()
        if (count - 1) * nesting.length(piece) - count - 2 >= _SAVING
    ]


def named(
    trees: Sequence[t.Tree], taken: Collection[str]
) -> tuple[list[t.Tree], list[tuple[t.Tree, t.Tree]]]:
    """The trees with their repeated pieces named, and each name with its piece.

    The first piece that is a denominator is Z. No name begins like one that is `taken`.
    """
    found, initials = repeated(trees), {name[0] for name in taken}
    letters = [letter for letter in _LETTERS if letter not in initials]
    if not found or not letters:
        return list(trees), []
    bottoms = (p.bottom for tree in trees for p in t.parts(tree) if isinstance(p, t.Fraction))
    below = (part for bottom in bottoms for part in t.parts(bottom) if part in found)
    first = None if _DENOMINATOR in initials else next(below, None)
    names: dict[t.Tree, str] = {} if first is None else {first: _DENOMINATOR}
    others = [piece for piece in found if piece not in names]
    if len(others) > len(letters):
        letters = [f"{letters[0]}_{k + 1}" for k in range(len(others))]
    names |= dict(zip(others, letters))

    def short(tree: t.Tree) -> t.Tree:
        return t.substituted(tree, lambda part: names.get(part) if type(part) is t.Sum else None)

    lines = [(name, t.add(map(short, t.terms_of(piece)))) for piece, name in names.items()]
    return list(map(short, trees)), list(lines)


def cost(trees: Sequence[t.Tree]) -> float:
    """The length of the trees once their pieces are named, with that of the definitions."""
    short, lines = named(trees, ())
    return sum(map(nesting.length, short)) + sum(3 + nesting.length(piece) for _, piece in lines)
