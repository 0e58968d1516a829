"""Any SymPy expression as LaTeX, with this package's line breaking."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hmmsym.model.parameters import USUAL_VARIABLES
from hmmsym.question.options import Name
from hmmsym.results.base import Result
from hmmsym.runtime.errors import InputError
from hmmsym.typeset import document
from hmmsym.typeset.latex import Style

if TYPE_CHECKING:
    from sympy import Basic, MatrixBase


def latex(
    expr: Basic | MatrixBase | Result | float,
    width: float | str = "one-column",
    rename: Mapping[Name, str] | None = None,
    label: str | None = None,
    *,
    var: Name | None = None,
    standalone: bool = False,
) -> str:
    r"""An expression as a display for amsmath, with its lines broken to a width.

    Sums ascend in powers of the small parameter, logarithms come last in their terms, and names
    stay text whatever they hold. The expression is printed as it is, and not simplified.

    Parameters
    ----------
    expr : sympy.Basic, number or result
        An equation or an inequality is aligned at its sign. A result gives its own `latex`.
    width : {"one-column", "two-column"} or float
        A number is in points, at a font of 10 pt.
    rename : mapping, optional
        Names to print as others, such as ``{"epsilon": "varepsilon"}``.
    label : str, optional
        Numbers the equation, under this label.
    var : str or sympy.Symbol, optional
        The small parameter, if it is not epsilon or delta.
    standalone : bool
        A whole document.

    Returns
    -------
    str

    Raises
    ------
    InputError
        If `expr` is text, which is never parsed, or lacks a name in `rename` or `var`.

    Examples
    --------
    >>> import sympy
    >>> series = sympy.sympify(hs.entropy_series(hs.iid(["1 - q*epsilon", "q*epsilon"]), 2))
    >>> print(hs.latex(series.diff("q").subs("q", sympy.sqrt(5)).expand()))
    \begin{align*}
    &- \frac{1}{2} \epsilon \log 5 - \epsilon \log \epsilon - \sqrt{5} \epsilon^{2}
    \end{align*}
    """
    if isinstance(expr, Result):
        return expr.latex(width, rename, label, standalone)
    import sympy

    from hmmsym.typeset.from_sympy import SympyReader

    try:
        value = sympy.sympify(expr, strict=True)
    except sympy.SympifyError:
        raise InputError(f"expected a SymPy expression, not {type(expr).__name__}") from None
    wanted = USUAL_VARIABLES if var is None else [str(var)]
    variables = {s for s in value.free_symbols if str(s).removeprefix("\\") in wanted}
    if var is not None and not variables:
        raise InputError(f"`var` is {var}, which the expression does not hold")
    style = Style(width, {str(name): str(new) for name, new in (rename or {}).items()}, label)
    return document.as_latex(
        [SympyReader(style.notation, variables).equation(value)], style, standalone
    )
