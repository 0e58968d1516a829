"""The radius of convergence of the binary symmetric entropy at high SNR."""

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from page import OPTIONS, Page

import hmmsym as hs
from hmmsym.analyticity.proposals import growth

ORDER = 80 if OPTIONS.quick else 200
FLIPS = [
    sp.Rational(k, 100) for k in ((10, 20, 30, 40) if OPTIONS.quick else (5, *range(10, 46, 5)))
]
TOLERANCE = 0.005 if OPTIONS.quick else 0.001

p, eps, t, A = sp.symbols("p epsilon t A")
R = ((1 - p) / sp.sqrt(1 - 2 * p) - 1) / 2


def conjecture(page):
    found = hs.convergence(hs.binary_symmetric(p))
    assert sp.simplify(found.exact - R) == 0 and found.word == ("0", "1")
    page.say(
        r"Zuk leaves the radius open. \paragraph{Conjectured.} For \texttt{bsc} with $p < 1/2$, "
        r"the library searches the periodic words for the nearest singularity. It finds the word "
        r"$01$, whose two eigenvalues meet at $\epsilon = -R$, and derives"
    )
    page.equation("R", R)


def lower_bound(page):
    """The algebra in the proof by hand."""
    g, strength = 1 - 2 * p + A / (1 + t), -4 * (1 - 2 * p) * eps * (1 - eps)
    mean = t / (
        1 - 2 * eps
    )  # of the hidden bit, as ±1, when the symbol 1 has probability (1 + t)/2
    posterior = (mean + 1 - 2 * eps) / (1 + t)
    assert sp.cancel((1 - 2 * eps) * (1 - 2 * p) * posterior - g.subs(A, strength)) == 0
    assert sp.simplify(strength.subs(eps, -R) - p**2) == 0
    phi = sp.exp(sp.Symbol("c") * g)  # exponentials span the analytic functions
    curvature = sp.Symbol("c") ** 2 * phi * A**2 / (1 + t) ** 3
    assert sp.simplify(((1 + t) * phi).diff(t, 2) - curvature) == 0
    page.say(
        r"\paragraph{Proved by hand: the radius is at least $R$, for every $p < 1/2$.} Let the "
        r"next symbol $y = \pm1$ have probability $(1 + ys)/2$. It takes $s$ to $y\,g(ys)$, "
        r"where\[ g(t) = 1 - 2p + \frac{A}{1 + t}, \qquad A = -4(1 - 2p)\epsilon(1 - \epsilon). "
        r"\]For complex $|\epsilon| \le R$ we have $|A| \le p^2$, so $g$ maps the disc $|t| \le 1 "
        r"- p$ into itself. The entropy of a symbol after $n$ others is $(L^n f)(0)$, where "
        r"$f(s)$ is the entropy of the prediction and $(L\varphi)(s) = \sum_{t = \pm s} "
        r"\varphi(g(t))(1 + t)/2$. The second derivative of $(1 + t)\varphi(g(t))$ is "
        r"$\varphi''(g(t)) A^2/(1 + t)^3$, so $L$ shrinks $\sup|\varphi''|$ by the factor $p$. "
        r"Each $L^n f$ is even, so the entropies converge uniformly, and their limit is analytic. "
        r"No other word can therefore take over as $p$ nears $1/2$. That the rate is singular at "
        r"$-R$ is not proved."
    )


def fitted_radius(flip):
    series = hs.entropy_series(hs.binary_symmetric(flip), ORDER)
    return growth.fitted([term.ball(60) for term in series.terms], ORDER // 2)


def comparison(page):
    flips, formula = np.array(FLIPS, dtype=float), sp.lambdify(p, R)
    proved = np.array([hs.convergence(hs.binary_symmetric(flip)).proved for flip in FLIPS])
    fitted = np.array([fitted_radius(flip) for flip in FLIPS])
    shares, misfit = proved / formula(flips), abs(fitted / formula(flips) - 1).max()
    assert ((shares > 0.9) & (shares < 1)).all() and misfit < TOLERANCE
    page.say(
        r"\paragraph{Proved by the library.} Its general proof, in ball arithmetic, ignores "
        rf"this symmetry, and reaches ${int(100 * shares.min())}\%$ of $R$ or more at these $p$. "
        r"\paragraph{Checked.} A fit of $\log|c_k| = -k \log r - a k^{1/3} + b \log k + c$ to the "
        rf"exact coefficients of orders ${ORDER // 2}$ to ${ORDER}$ gives an $r$ within "
        rf"${np.ceil(1e4 * misfit) / 100:.2f}\%$ of $R$."
    )
    _, (top, bottom) = plt.subplots(
        2, figsize=(3.3, 3.6), sharex=True, height_ratios=(2, 1), layout="constrained"
    )
    grid = np.linspace(0.04, 0.47, 200)
    for ax, curve, scale in ((top, formula(grid), 1), (bottom, grid**0, formula(flips))):
        ax.plot(grid, curve, "k", linewidth=0.8, label="conjectured $R$")
        ax.plot(flips, fitted / scale, "o", markerfacecolor="none", label="fitted growth")
        ax.plot(flips, proved / scale, "+", label="proved bound")
    top.set(yscale="log", ylabel=r"radius in $\epsilon$")
    top.legend(frameon=False)
    bottom.set(xlabel="$p$", ylabel="share of $R$", ylim=(0.95, 1.01))
    page.figure(top)


def remainder(page):
    model, x = hs.binary_symmetric("1/5"), sp.Rational(1, 200)
    series = hs.entropy_series(model, 3)
    rate = sp.sympify(hs.entropy_rate(model.subs(epsilon=x), digits=20))
    at_end = abs(rate - series.as_expr().subs(eps, x).n(30)) / x**4
    least = max(at_end, abs(hs.entropy_series(model, 4)[4].n()))
    assert least <= series.remainder_bound(x) <= 1.02 * least
    page.say(
        r"\paragraph{A proved remainder.} At $p = 1/5$, with a constant within $2\%$ of the "
        r"least:"
    )
    page.show(series.with_bound(x))


with Page("The radius of convergence") as section:
    for part in (conjecture, lower_bound, comparison, remainder):
        part(section)
