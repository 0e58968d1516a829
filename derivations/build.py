"""Run every derivation, and bind what they write into derivations.pdf."""

import subprocess
import sys

from page import HERE, OPTIONS

SCRIPTS = [
    "zuk_definitions",
    "zuk_lyapunov",
    "zuk_lemmas",
    "zuk_settling",
    "zuk_first_order",
    "zuk_memoryless",
    "karan_moments",
    "karan_streit",
    "any_alphabet",
    "binary_symmetric",
    "radius",
    "high_noise",
    "golden_mean",
    "golden_capacity",
    "run_lengths",
    "variance_and_excess",
    "rare_transitions",
    "low_snr",
    "hidden_moments",
]
OPENING = r"""\documentclass{article}
\usepackage{amsmath,graphicx}
\renewcommand{\arraystretch}{1.15}
\title{Derivations with hmmsym}\author{}\date{}
\begin{document}\sloppy\maketitle
\noindent Each section is written by a script that computes its claims and asserts them. ``Zuk'' is
O.~Zuk, \emph{The Relative Entropy Rate for Two Hidden Markov Processes}. ``Karan'' is M.~Karan,
B.~D.~O.~Anderson and R.~C.~Williamson, \emph{A note on the calculation of a probabilistic distance
between Hidden Markov Models}. Equation numbers are theirs. A misprint is one in our copy, which may
differ from the published text.

A claim is \emph{proved} if a proof is given, or if the library derives it in exact or ball
arithmetic by a method that is proved in \texttt{docs/methods}. It is \emph{checked} if an
independent computation agrees, as far as the text says, and otherwise \emph{conjectured}. Values
are in nats. Models in \texttt{this type} are written out by \texttt{hmmsym examples}.
\tableofcontents
"""

for script in SCRIPTS:
    print(script, flush=True)
    subprocess.run([sys.executable, HERE / f"{script}.py", *sys.argv[1:]], check=True)
sections = "".join(f"\\input{{{script}}}\n" for script in SCRIPTS)
(OPTIONS.output / "derivations.tex").write_text(f"{OPENING}{sections}\\end{{document}}\n")
for _ in range(3):  # the table of contents fills, and then moves the pages after it
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "derivations.tex"],
        cwd=OPTIONS.output,
        capture_output=True,
    )
if done.returncode or b"Overfull" in done.stdout:
    sys.exit(f"pdflatex failed, or a line is too long: see {OPTIONS.output / 'derivations.log'}")
print(OPTIONS.output / "derivations.pdf")
