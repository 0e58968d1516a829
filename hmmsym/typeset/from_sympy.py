"""Any SymPy expression as a tree. Importing this module imports SymPy."""

import sympy
from flint import fmpq, fmpz
from sympy.printing.latex import LatexPrinter

from hmmsym.typeset import decimals, exact, names
from hmmsym.typeset import tree as t
from hmmsym.typeset.document import Equation

_RELATIONS = {"==": "=", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_CONSTANTS = {
    sympy.oo: t.INFINITY,
    sympy.pi: t.Literal("pi", r"\pi", 0.65),
    sympy.E: t.Literal("E", "e", 0.5),
}


class _Printer(LatexPrinter):  # type: ignore[misc]
    """SymPy's own LaTeX, for what has no tree, but with every name kept as text."""

    def __init__(self, notation: names.PageNames) -> None:
        super().__init__()
        self.notation = notation

    def _deal_with_super_sub(self, name: str, style: str = "plain") -> str:
        return self.notation.distinct(name).code

    def _print_Function(self, call: sympy.Expr, exp: str | None = None) -> str:
        if not isinstance(call, sympy.core.function.AppliedUndef):
            return str(super()._print_Function(call, exp))
        name = self._deal_with_super_sub(call.name)
        code = rf"{name}\left({', '.join(map(self._print, call.args))}\right)"
        return code if exp is None else f"{code}^{{{exp}}}"

    def _print_str(self, text: object) -> str:
        return rf"\text{{{names.escape(str(text))}}}"

    _print_Str = _print_UndefinedFunction = emptyPrinter = _print_str


def _degree(term: sympy.Expr, variables: set[sympy.Symbol]) -> sympy.Rational:
    """The total power of those factors that are plain powers of these variables."""
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term))
    return sum(power for base, power in powers if base in variables and power.is_Rational)


class SympyReader:
    """Reads expressions for one page. A sum ascends in those `variables` that it holds."""

    def __init__(self, notation: names.PageNames, variables: set[sympy.Symbol]) -> None:
        self._printer, self._variables = _Printer(notation), variables

    def equation(self, value: sympy.Basic) -> Equation:
        if isinstance(value, sympy.Rel) and (relation := _RELATIONS.get(value.rel_op)):
            return Equation(self.tree(value.lhs), self.tree(value.rhs), relation=relation)
        return Equation(None, self.tree(value))

    def tree(self, value: sympy.Basic) -> t.Tree:
        """The tree of an expression. What has no tree of ours keeps SymPy's own LaTeX."""
        match value:
            case sympy.Rational():
                return exact.scalar(fmpq(value.p, value.q))
            case sympy.Float():
                return _decimal(value)
            case sympy.Symbol():
                return str(value.name)
            case sympy.MatrixExpr():
                return self._foreign(value)
            case sympy.Add():
                return self._sum(value)
            case sympy.Mul() | sympy.Pow() if value.is_commutative:
                return self._product(value)
            case sympy.log() if len(value.args) == 1:
                return t.Call("log", self.tree(value.args[0]))
            case sympy.exp():
                return t.Power(_CONSTANTS[sympy.E], self.tree(value.args[0]))
            case sympy.Abs():
                return t.Call("Abs", self.tree(value.args[0]))
            case sympy.Order() if not any(value.point):
                return t.Call("O", self.tree(value.expr))
        if value is -sympy.oo:
            return t.Negative(t.INFINITY)
        return _CONSTANTS.get(value) or self._foreign(value)

    def _foreign(self, value: sympy.Basic) -> t.Literal:
        code = self._printer.doprint(value)
        return t.Literal(str(value), code, names.width(str(value)))

    def _enclosed(self, value: sympy.Expr, *, bare: bool) -> t.Tree:
        """A value's tree. Unless `bare`, SymPy's own notation gets brackets around it."""
        tree = self.tree(value)
        if isinstance(tree, t.Literal) and not bare:
            return t.Literal(tree.text, rf"\left({tree.latex}\right)", names.width(tree.text) + 2)
        return tree

    def _sum(self, value: sympy.Add) -> t.Tree:
        """A sum in ascending powers, with logarithms later in each power and the O term last."""
        variables = (self._variables & value.free_symbols) or value.free_symbols

        def place(term: sympy.Expr) -> tuple[bool, sympy.Rational, bool, bool, bool]:
            logarithms = term.atoms(sympy.log)
            singular = any(variables & logarithm.free_symbols for logarithm in logarithms)
            minus = term.could_extract_minus_sign()
            return term.is_Order, _degree(term, variables), singular, bool(logarithms), minus

        terms = (self.tree(term) for term in sorted(value.args, key=place))
        return t.add(terms)

    def _product(self, value: sympy.Expr) -> t.Tree:
        """A fraction, then powers of the series' variables, then logarithms."""
        above: list[t.Tree] = []
        below: list[t.Tree] = []
        after: list[t.Tree] = []
        for factor in sorted(sympy.Mul.make_args(value), key=lambda f: not f.is_Number):
            base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
            if factor.is_Rational:
                above.append(exact.scalar(fmpq(factor.p)))
                below.append(fmpz(factor.q))
            elif exponent.is_Rational and exponent < 0:
                below.append(self._power(base, -exponent))
            elif base in self._variables or isinstance(base, sympy.log):
                after.append(self._power(base, exponent))
            else:
                above.append(self._power(base, exponent))
        return t.multiply([t.divide(t.multiply(above), t.multiply(below)), *after])

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> t.Tree:
        if exponent is sympy.S.One:
            return self._enclosed(base, bare=base.is_Atom or base.is_Function)
        if exponent is sympy.S.Half:
            return t.Call("sqrt", self.tree(base))
        return t.Power(self._enclosed(base, bare=base.is_Atom), self.tree(exponent))


def _decimal(number: sympy.Float) -> t.Tree:
    """A float as a decimal, with the digits that it has and no trailing zeros."""
    value = sympy.Rational(abs(number))
    digits = max(1, int(number._prec * 0.30103))
    tree = t.Measured(decimals.significant(fmpq(value.p, value.q), digits, trim=True))
    return t.Negative(tree) if number < 0 else tree
