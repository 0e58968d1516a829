"""Information rates through Gaussian noise at low SNR, for a Markov input and for dicode."""

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from page import OPTIONS, Page, models, small

import hmmsym as hs

FAIR, PLAIN = models("fair", "awgn")
DICODE = hs.gaussian_channel(["epsilon", "-epsilon"], ["1/2", "-1/2"], 1)
MARKOV = hs.markov_chain([["1 - p", "p"], ["p", "1 - p"]])
DICODE_ORDER = 12 if OPTIONS.quick else 16
p, eps = sp.symbols("p epsilon")

BY_CUMULANTS = r"""
\paragraph{Checked, by another route.} Let the signal have the spectrum $S$, the fourth cumulant
$\kappa$, and a law that a change of sign leaves alone. Expanding the likelihood in cumulants gives,
formally, the rate of a Gaussian input less a first correction:
\[ I = \frac{1}{4\pi} \int_0^{2\pi} \log\bigl(1 + \epsilon^2 S(\omega)\bigr)\,d\omega
   - \frac{\epsilon^8}{48} \sum_{a,b,c} \kappa(0, a, b, c)^2 + O(\epsilon^{10}). \]
Both series above equal this exactly, the first as an identity in $p$. So through $\epsilon^6$ these
binary inputs do as well as Gaussian ones with their spectra.
"""


def by_cumulants(spectral_moment, squared_cumulants):
    """Coefficients 0 to 8, from the means of S^m and the sum of the squares of κ."""
    terms = [0] * 9
    for m in range(1, 5):
        terms[2 * m] = (-1) ** (m + 1) * spectral_moment(m) / (2 * m)
    terms[8] -= squared_cumulants / 48
    return terms


def markov_input(page):
    series = hs.information_series(MARKOV, PLAIN, 8)
    # Sorted times with the gaps a, b and c have κ = −2·λ^(a + 2b + c), where λ = 1 − 2p. The
    # integers count the orders of four times, for each choice of which gaps are not 0.
    x = (1 - 2 * p) ** 2
    outer, middle = x / (1 - x), x**2 / (1 - x**2)
    orders = 1 + 8 * outer + 12 * outer**2 + middle * (6 + 24 * outer + 24 * outer**2)
    expected = by_cumulants(lambda m: sp.legendre(m - 1, (1 + x) / (1 - x)), 4 * orders)
    assert all(sp.cancel(a - b) == 0 for a, b in zip(series, expected, strict=True))
    page.say(
        r"Bits are sent as $\pm\epsilon$, and meet Gaussian noise of variance 1. The library "
        "replaces the noise by a finite law with its first moments, which leaves the coefficients "
        "as they are."
    )
    page.say(
        r"\paragraph{Proved.} Each observation that is so replaced moves the information by no "
        "more than the remainder's order, whatever the other observations are. If each bit differs "
        "from the last with chance $0 < p < 1$,"
    )
    page.show(series)


def dicode(page):
    series = hs.information_series(FAIR, DICODE, DICODE_ORDER)
    # S is sin²(ω/2). With the correlations r = −1/4, 1/2, −1/4, the squares of κ sum to 4·Σ r⁴.
    squares = 4 * sum(sp.Rational(r, 4) ** 4 for r in (-1, 2, -1))
    assert series[:9] == by_cumulants(lambda m: sp.binomial(2 * m, m) / 4**m, squares)
    page.say("For fair bits through the dicode filter, whose taps are $1/2$ and $-1/2$,")
    page.show(series)
    page.say(BY_CUMULANTS)

    def rate(level, digits):
        return hs.information_rate(FAIR, DICODE.subs(epsilon=level), digits=digits)

    level = sp.Rational(1, 4)
    measured = rate(level, 12)
    gap = abs(sp.sympify(measured) - series.as_expr().subs(eps, level))
    assert gap < abs(series[DICODE_ORDER]) * level**DICODE_ORDER / 4 + 3 * measured.error
    page.say(
        r"\paragraph{Checked.} Quadrature of the true densities, which is an estimate, is within "
        rf"{small(gap)} of the dicode sum at $\epsilon = 1/4$. The figure has both."
    )
    _, ax = plt.subplots(figsize=(3.3, 2.4), layout="constrained")
    levels, grid = np.arange(1, 8) / 5, np.linspace(0, 1.4, 200)
    for order, style in ((4, ":"), (8, "--"), (DICODE_ORDER, "-")):
        sums = np.polynomial.polynomial.polyval(grid, [float(c) for c in series[: order + 1]])
        ax.plot(grid, sums, style, linewidth=0.8, label=f"to order {order}")
    ax.plot(levels, [float(rate(x, 4)) for x in levels], "k.", label="quadrature")
    ax.set(xlabel=r"$\epsilon$", ylabel="$I$ (nats)", ylim=(0, 0.35))
    ax.legend(frameon=False)
    page.figure(ax)
    page.say(r"\paragraph{Left open.} Whether either series converges anywhere.")


with Page("Gaussian noise at low SNR") as section:
    for part in (markov_input, dicode):
        part(section)
