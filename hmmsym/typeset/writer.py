"""The exact values of one page, and the definitions of the names that shorten them."""

from collections.abc import Collection, Sequence

from flint import fmpz

from hmmsym.algebra import functions, reals
from hmmsym.algebra.log_polynomials import ExactValue
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import parameter
from hmmsym.typeset import decimals, exact, pieces, rounding
from hmmsym.typeset import tree as t
from hmmsym.typeset.arranging import ENTROPY, Arranger
from hmmsym.typeset.compact import LAW
from hmmsym.typeset.document import Block, Definitions, Prose, Remark

_MANY_COMPLEMENTS = 8  # times that 1 − x stands on a page, from which it is written with a bar
_DIGITS, _DIGITS_IN_LATEX = 12, 7  # of a rounded number
_ROOTS = "lambda", "mu", "nu"
_DUMMIES = "xyzuvw"  # the first that is no parameter is the argument in a definition
_ROUNDED = (
    "The models hold long decimals, so numbers are rounded. JSON and SymPy have them exactly."
)


def is_rounded(tree: t.Tree) -> bool:
    return any(isinstance(part, t.Measured) for part in t.parts(tree))


def _barred(tree: t.Tree) -> t.Tree:
    """The tree with a bar over x for each 1 − x."""

    def bar(part: t.Tree) -> t.Tree | None:
        return t.Call("bar", t.negative(t.terms_of(part)[1])) if t.is_complement(part) else None

    return t.substituted(tree, bar)


def _entropy_line(bits: bool, x: t.Tree, complement: t.Tree) -> tuple[t.Tree, t.Tree]:
    terms = (t.multiply([y, t.Call("log2" if bits else "log", y)]) for y in (x, complement))
    return t.Call(ENTROPY, x), t.add(map(t.Negative, terms))


def _named_constants(
    values: Sequence[ExactValue | None], parameters: Collection[str]
) -> dict[reals.Hidden, str]:
    """Names for π and for the roots of polynomials that the values hold, also inside functions."""
    found = reals.nested(name for value in values if value for name in value.hidden)
    roots = dict.fromkeys(name for name in found if name.function == reals.ROOT_OF)
    numbered = (f"rho_{k + 1}" for k in range(len(roots) + len(parameters)))
    names = dict(zip(roots, (name for name in (*_ROOTS, *numbered) if name not in parameters)))
    return names | ({functions.PI: LAW} if functions.PI in found and LAW not in parameters else {})


def _root_sentence(root: reals.Hidden, name: str) -> Block:
    """What CRootOf means, with the root's decimal."""
    decimal = t.decimal(decimals.significant(reals.approximate(parameter(root), 80), _DIGITS))
    return Prose(
        f"$name$ is real root {root.number} of its polynomial, counted upwards from 0, and is "
        "about $decimal$.",
        {"name": name, "decimal": decimal},
    )


def written(
    values: Sequence[ExactValue | None],
    arranger: Arranger,
    parameters: Collection[str],
    *,
    law_is: str,
    round_long: bool = False,
    latex: bool = False,
) -> tuple[list[t.Tree], list[Block]]:
    """A tree for each value, where None is infinity, and the blocks that define their names.

    No name is one of the `parameters`, and `law_is` says what the stationary law is. With
    `round_long`, values that hold long integers are rounded if that is safe. Only `latex` can show
    a bar for 1 − x.
    """

    def tree(value: ExactValue | None) -> t.Tree:
        if value is None:
            return t.INFINITY
        if (
            round_long
            and isinstance(value, LogLinear)
            and rounding.is_better_rounded(value, arranger.variables)
        ):
            digits = _DIGITS_IN_LATEX if latex else _DIGITS
            return rounding.rounded(
                value, arranger.signs, arranger.variables, arranger.bits, digits
            )
        return arranger.tree(value)

    trees = list(map(tree, values))
    remarks: list[Block] = [Remark(_ROUNDED)] if round_long and any(map(is_rounded, trees)) else []
    if not any(value.names or functions.PI in value.hidden for value in values if value):
        return trees, remarks  # numbers alone need no names, but for π
    law = arranger.compact.definitions(trees)
    shortened, lines = pieces.named([*trees, *(value for _, value in law)], parameters)
    trees = shortened[: len(trees)]
    lines = [*zip((name for name, _ in law), shortened[len(trees) :]), *lines]
    constants = _named_constants(values, parameters)
    if spelled := {exact.scalar(parameter(key)): name for key, name in constants.items()}:
        trees = [t.substituted(tree, spelled.get) for tree in trees]
        lines = [(name, t.substituted(value, spelled.get)) for name, value in lines]
        # Plain text defines π too, so that it can be read back as a claim.
        lines += [(name, value) for value, name in spelled.items() if not (latex and name == LAW)]
    parts = [part for whole in (*trees, *(value for _, value in lines)) for part in t.parts(whole)]
    complements = list(filter(t.is_complement, parts))
    notation: list[tuple[t.Tree, t.Tree]] = []
    letter = next((name for name in _DUMMIES if name not in parameters), "t")
    x = t.Literal(letter, letter)
    one_less: t.Tree = t.Sum((fmpz(1), t.Negative(x)))
    if latex and len(complements) >= _MANY_COMPLEMENTS and len(set(complements)) > 1:
        trees, lines = list(map(_barred, trees)), [(name, _barred(value)) for name, value in lines]
        notation.append((t.Call("bar", x), one_less))
        one_less = t.Call("bar", x)
    if any(isinstance(part, t.Call) and part.function == ENTROPY for part in parts):
        notation.append(_entropy_line(arranger.bits, x, one_less))
    in_sentence, listed = (notation, lines) if latex else ([], lines + notation)
    roots = [_root_sentence(*pair) for pair in constants.items() if pair[0] != functions.PI]
    return trees, [*_where(in_sentence, law_is if law else "", listed), *roots, *remarks]


def _where(
    in_sentence: Sequence[tuple[t.Tree, t.Tree]],
    law_is: str,
    listed: Sequence[tuple[t.Tree, t.Tree]],
) -> list[Block]:
    """The sentence that follows the equations, and the list of definitions that it leads to."""
    trees: dict[str, t.Tree] = {str(k): t.Relation("=", line) for k, line in enumerate(in_sentence)}
    clauses = [f"${key}$" for key in trees] + ([f"${LAW}$ is {law_is}"] if law_is else [])
    if not listed:
        return [Prose(f"where {' and '.join(clauses)}.", trees)] if clauses else []
    ending = ":" if law_is else " and" if clauses else ""
    return [Prose(f"where {', '.join(clauses)}".strip() + ending, trees), Definitions(listed)]
