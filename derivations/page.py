"""What the derivations share: their options, their models, and the section that each writes."""

import argparse
import sys
from pathlib import Path

import sympy as sp

import hmmsym as hs

HERE = Path(__file__).parent
_parser = argparse.ArgumentParser()
_parser.add_argument(
    "--quick", action="store_true", help="lower the orders of the long derivations"
)
_parser.add_argument("--output", type=Path, default=HERE.parent / "build" / "derivations")
OPTIONS = _parser.parse_args()
OPTIONS.output.mkdir(parents=True, exist_ok=True)


def models(*names):
    return [hs.example(name) for name in names]


def same(a, b):
    """Exact equality of sums of logarithms of rational numbers, by factoring them."""

    def split(number):
        return sum(
            power * sp.Symbol(f"log {prime}") for prime, power in sp.factorrat(number).items()
        )

    return sp.expand(sp.sympify(a - b).replace(sp.log, split)) == 0


def keep(series, name):
    """Save a series. A full run also checks the copy that is kept in the folder `results`."""
    saved = OPTIONS.output / f"{name}-{series.order}.json"
    saved.write_text(series.json() + "\n", encoding="utf-8")
    assert hs.check_result(saved if OPTIONS.quick else HERE / "results" / saved.name)


def meets_the_rate(series, model, values):
    """Whether the sum at 10^-6 is within a thousandth of its last term of the certified rate.

    Enumeration reaches only low orders, and this tests them all.
    """
    point, digits = {series.variable: sp.Rational(1, 10**6)}, 6 * series.order + 20
    rate = hs.entropy_rate(model.subs(values | point), digits=digits)
    terms = [c.subs(values | point) / 10 ** (6 * k) for k, c in enumerate(series)]
    gap = abs(sum(terms).evalf(digits + 10) - sp.sympify(rate))
    return rate.kind == "certified" and gap + rate.error < abs(terms[-1]) / 1000


class Page:
    """A section, written when the block ends with all its assertions met."""

    def __init__(self, title):
        self.name = Path(sys.argv[0]).stem
        script = self.name.replace("_", r"\_")
        self.parts = [
            rf"\section[{title}]{{\raggedright {title}}}",
            rf"\noindent\emph{{Script:}} \texttt{{{script}.py}}\par\nopagebreak",
        ]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure is None:
            (OPTIONS.output / f"{self.name}.tex").write_text(
                "\n".join(self.parts) + "\n", encoding="utf-8"
            )

    def say(self, latex):
        self.parts.append(f"\n{latex}")

    def misprint(self, where, latex):
        self.say(rf"\paragraph{{Misprint in our copy: {where}.}} {latex}")

    def show(self, result):
        self.parts.append(result.latex())

    def equation(self, left, right):
        self.parts.append(rf"\[ {left} = {sp.latex(right)} \]")

    def table(self, heading, rows):
        def cell(value):
            if isinstance(value, str):
                return value
            return f"${value}$" if isinstance(value, int) else f"${float(value):.7f}$"

        lines = [" & ".join(map(cell, row)) + r" \\" for row in (heading, *rows)]
        opening = rf"\begin{{center}}\begin{{tabular}}{{{'r' * len(heading)}}}\hline"
        self.parts += [opening, lines[0], r"\hline", *lines[1:], r"\hline\end{tabular}\end{center}"]

    def figure(self, ax):
        name = f"{self.name}-{len(self.parts)}.pdf"
        ax.figure.savefig(OPTIONS.output / name)
        self.parts.append(rf"\begin{{center}}\includegraphics{{{name}}}\end{{center}}")


def small(number):
    """A small number in LaTeX, to two digits."""
    mantissa, exponent = f"{float(number):.1e}".split("e")
    return rf"${mantissa}\times10^{{{int(exponent)}}}$"
