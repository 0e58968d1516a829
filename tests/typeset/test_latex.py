import shutil
import subprocess

import pytest
import sympy as sp
from helpers import example, positive, run
from reading import differ, from_latex

import hmmsym as hs
from hmmsym.typeset.names import symbol

AWKWARD = hs.HMM(
    [["1 - lambda", "lambda"], ["p_up", "1 - p_up"]],
    [["1 - eps", "eps"], ["Ω*é_1_x*eps", "1 - Ω*é_1_x*eps"]],
)
FLIPS = [["1 - epsilon", "epsilon"], ["epsilon", "1 - epsilon"]]
GOLDEN, GOLDEN_Q = hs.HMM([["1 - q", "q"], [1, 0]], FLIPS), (3 - sp.sqrt(5)) / 2
ONE_PAGE = "high SNR", "almost memoryless", "third order"


def general(a, b):
    return hs.HMM([[f"1 - {a}", a], [b, f"1 - {b}"]], FLIPS)


RESULTS = {
    "bsc to order 16": lambda: hs.entropy_series(example("bsc"), 16),
    "a rational pair to order 40": lambda: hs.kl_series(example("p-snr"), example("q-snr"), 40),
    "D_4": lambda: hs.finite(example("p-snr"), example("q-snr"), 4),
    "a settling table": lambda: hs.settling(example("p-snr"), example("q-snr"), 6),
    "high SNR": lambda: hs.closed_form("high-snr", 2),
    "almost memoryless": lambda: hs.closed_form("almost-memoryless", 2),
    "order 3": lambda: hs.closed_form(
        "high-snr", 3, bits=True, at=[example("p-snr"), example("q-snr")]
    ),
    "third order": lambda: hs.closed_form("high-snr", 3),
    "sixth order": lambda: hs.closed_form("almost-memoryless", 6),
    "general chains": lambda: hs.kl_series(general("a", "b"), general("c", "d"), 2),
    "logarithms": lambda: hs.entropy_series(GOLDEN, 4, bits=True),
    "run lengths": lambda: hs.information_series(hs.rll(2, 7), hs.binary_symmetric_channel(), 1),
    "long decimals": lambda: hs.entropy_series(general("a", 0.381966), 2),
    "Fisher": lambda: hs.fisher_information(hs.iid(["1 - p_up", "p_up"]), {"p_up": 0.5}),
    "SymPy": lambda: sp.sympify(hs.entropy_series(GOLDEN, 2)).diff("q").subs("q", GOLDEN_Q),
    "awkward names": lambda: hs.entropy_series(AWKWARD, 2, bits=True),
    "many digits": lambda: hs.kl_rate(example("p"), example("q"), 150),
    "decimals": lambda: hs.kl_series(example("p"), example("p-theta"), 4, digits=40, around="0.1"),
    "names": lambda: hs.distances(
        {r"\input{x}$&#_^~%" * 3: positive(0, 2, 2), "[漢é]": positive(1, 2, 2)}
    ),
}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", RESULTS)
def test_it_compiles_without_an_overfull_box(tmp_path, name):
    result = RESULTS[name]()
    for width in ("one-column", "two-column"):
        (tmp_path / "a.tex").write_text(
            hs.latex(result, width, label="eq:a", standalone=True), encoding="utf-8"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "a.tex"],
            cwd=tmp_path,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0 and "Overfull" not in log, log[-1500:]
        assert name not in ONE_PAGE or "(1 page" in log.replace("\n", "")


@pytest.mark.parametrize("width", [150, "two-column", 2000])
def test_broken_lines_keep_their_meaning(width):
    for series in (
        hs.entropy_series(example("bsc"), 9),
        hs.kl_series(example("p-am"), example("q-snr").subs(epsilon="delta"), 6),
    ):
        assert not differ(from_latex(series.latex(width)), series.as_expr())


def test_notation():
    names = {
        "eps": r"\epsilon",
        "lambda": r"\lambda",
        "p_up": r"p_{\textrm{up}}",
        "p1": "p_{1}",
        "δ": r"\delta",
    }
    assert {name: symbol(name)[0] for name in names} == names
    assert r"m_{\lambda} (X_{1},X_{2})" in hs.closed_form("high-snr", 0).latex()
    renamed = run(
        "formula",
        "--regime",
        "high-snr",
        "--order",
        0,
        "--format",
        "latex",
        "--rename",
        "lambda=P",
        "--label",
        "eq:x",
    ).stdout
    assert "m_{P}" in renamed and r"\label{eq:x}" in renamed
    assert r"\input" not in hs.entropy_series(example("bsc"), 0).latex(rename={"p": r"x\input{y}"})
    with pytest.raises(hs.InputError):
        hs.closed_form("high-snr", 0).latex(label="}{")


def test_two_names_never_print_alike():
    series = hs.entropy_series(hs.gilbert_elliott("p1", "p_1", "epsilon", "1 - epsilon"), 0)
    assert "p_{1}" in series.latex() and r"\texttt{p" in series.latex()
    with pytest.raises(hs.InputError, match="alike"):
        series.latex(rename={"p1": "a", "p_1": "a"})
