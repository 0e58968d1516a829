import pytest
import sympy as sp
from helpers import eps, example

import hmmsym as hs
from hmmsym.typeset import symbolic
from hmmsym.typeset.from_sympy import SympyReader
from hmmsym.typeset.names import PageNames

x, q = sp.symbols("x q")


def body(expression, **options):
    _, *lines, _ = hs.latex(expression, 2000, **options).splitlines()
    return " ".join(" ".join(lines).removeprefix("&").split())


@pytest.mark.parametrize(
    "expression, latex",
    [
        ((3 - sp.sqrt(5)) / 2, r"\frac{3}{2} - \frac{\sqrt{5}}{2}"),
        (
            eps**2 / q - eps * sp.log(eps) + 1,
            r"1 - \epsilon \log \epsilon + \frac{1}{q} \epsilon^{2}",
        ),
        (sp.Float("1.25e-20") * x - 0.5, r"- 0.5 + 1.25\times 10^{-20} x"),
        (2 * 3 ** sp.Rational(1, 3), r"2 \cdot 3^{1 / 3}"),
        (sp.log(q) ** 2 / sp.sqrt(x), r"\frac{1}{\sqrt{x}} (\log q)^{2}"),
        (sp.exp(-x) * sp.pi, r"\pi e^{- x}"),
        ((-2) ** x, r"(- 2)^{x}"),
        (x ** (-q), r"x^{- q}"),
        (1 + sp.O(eps**2 * sp.log(eps)), r"1 + O (\epsilon^{2} \log \epsilon)"),
        (sp.Eq(sp.Symbol("H"), sp.Abs(x)), r"H &= \lvert x\rvert"),
        (sp.Integer(0), "0"),
    ],
    ids=str,
)
def test_notation(expression, latex):
    assert body(expression) == latex


def test_the_tree_has_the_value_of_the_expression():
    series = sp.sympify(hs.entropy_series(hs.binary_symmetric("q"), 4))
    for expression in (series.diff(q, 2), series.subs(q, (3 - sp.sqrt(5)) / 2) - series):
        tree = SympyReader(PageNames({}), {eps}).tree(expression)
        gap = (symbolic.expression(tree, {}) - expression).subs({q: sp.Rational(1, 7), eps: 3})
        assert abs(sp.N(gap, 40, maxn=100)) < 1e-25


def test_names_stay_text_even_inside_what_sympy_prints():
    name = r"\input{x}$%"
    symbol, function = sp.Symbol(name), sp.Function(name + "f")
    for expression in (
        symbol + 1,
        sp.sin(symbol),
        function(x) ** 2,
        sp.Derivative(function(symbol), symbol),
        sp.IndexedBase(name)[x],
        sp.Matrix([[symbol, 1]]),
        sp.MatrixSymbol(name, 2, 2),
        sp.sin(sp.Dummy(name)),
        sp.sin(sp.Wild(name)),
    ):
        latex = hs.latex(expression)
        assert "input" in latex and r"\input" not in latex and "}$" not in latex


def test_renaming_and_labels():
    assert body(sp.sin(q) + q, rename={q: "theta"}).count(r"\theta") == 2
    assert r"\label{eq:a}" in hs.latex(q, label="eq:a")
    assert body(x**2 / q + x, var=x) == r"x + \frac{1}{q} x^{2}"


def test_text_is_never_parsed():
    with pytest.raises(hs.InputError, match="SymPy expression"):
        hs.latex("1 + x")


def test_a_result_prints_itself():
    series = hs.entropy_series(example("bsc"), 2)
    assert hs.latex(series, "two-column") == series.latex("two-column")
