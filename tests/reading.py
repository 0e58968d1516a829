"""What we print, read back by SymPy's parser, which shares no code with ours."""

import re

import sympy as sp

FUNCTIONS = {"log2": lambda x: sp.log(x, 2), "ln": sp.log, "O": lambda _: sp.S.Zero}


def _defined(expression, definitions):
    """The expression with definitions, each a pair of texts, written in."""
    read = [[sp.sympify(side, FUNCTIONS) for side in line] for line in definitions]
    value = sp.sympify(expression, FUNCTIONS)
    for _ in range(4):  # definitions hold others
        for left, right in read:
            if left.is_Symbol:
                value = value.xreplace({left: right})
            else:
                value = value.replace(left.func, sp.Lambda(left.args, right))
    return value


def from_text(text):
    """The coefficients of a printed series."""
    definitions = re.findall(r"^(\w+(?:\(\w\))?) = (.*)$", text, re.MULTILINE)
    lines = dict(re.findall(r"^\S+\^\((\d+)\) [=≈] ([^≈\n]*)", text, re.MULTILINE))
    return [_defined(line, definitions) for line in lines.values()]


def _plain(latex):
    """One expression in LaTeX, in SymPy's syntax."""
    text = re.sub(r"\\backslash \\\\\n&(\\quad )+", "", latex)
    text = re.sub(r"\\left|\\right|\\Big[lr]|\\bigg[lr]|\\big", "", text)
    text = re.sub(r"\\times 10\^\{(-?\d+)\}", r"e\1", text)
    text = re.sub(r"\\\\|&|\\quad|\{\}|\\times|\\cdot|\\,", " ", text)
    text = re.sub(r"_\{(\d+)\}", r"_\1", text.replace(r"\log_{2}", r"\log2"))
    text = re.sub(r"\\bar\{(\w)\}(_\d+)?", r"bar(\1\2)", text)
    text = re.sub(r"\^\{(\d+)\}", r"**\1", text)
    text = re.sub(r"\\lvert(.*?)\\rvert", r"(Abs(\1))", text)
    fraction = r"\\frac\{([^{}]*)\}\{([^{}]*)\}"
    while re.search(fraction, text):
        text = re.sub(fraction, r"((\1)/(\2))", text)
    text = re.sub(r"\\(log2?|ln) (bar\(\w+\)|\\?\w+)", r"\1(\2)", text).replace("\\", "")
    text = re.sub(r"\b(log2?|ln|h|O) \(", r"\1(", " ".join(text.split()))
    return re.sub(r"(?<=[\w)]) (?=[\w(])", "*", text)


def from_latex(latex):
    """The right side of the first equation, without its O term."""
    first, *lists = re.findall(r"\\begin\{align\*\}(.*?)\\end\{align\*\}", latex, re.DOTALL)
    lines = re.findall(r"\$([^$]* = [^$]*)\$", "".join(re.findall("^where.*", latex, re.MULTILINE)))
    for listed in lists:
        lines += re.split(r", \\quad|\\\\\n&(?!\\quad)", listed)
    definitions = [[_plain(side) for side in line.split("=")] for line in lines]
    return _defined(_plain(re.split(r"=|\\approx", first)[1]), definitions)


def differ(a, b, tolerance=1e-30):
    """Whether two expressions differ at a point where each parameter is a small probability."""
    names = sorted((a - b).free_symbols, key=str)
    point = {name: sp.Rational(k + 2, 7 * k + 17) for k, name in enumerate(names)}
    return bool(abs(sp.N(a.xreplace(point), 60) - sp.N(b.xreplace(point), 60)) > tolerance)
