"""The variance and the excess entropy of the binary symmetric process."""

import numpy as np
import sympy as sp
from page import OPTIONS, Page, models, small

import hmmsym as hs

(MODEL,) = models("bsc")
ORDER = 3 if OPTIONS.quick else 5
LENGTH = 2 * ORDER + 4
p, eps = sp.symbols("p epsilon")


def block_statistics(flip, noise, n):
    """The mean and the variance of −log P(Y_1..Y_n), over all words, at complex noises."""
    moves = np.array([[1 - flip, flip], [flip, 1 - flip]])
    emits = np.stack([1 - noise, noise], axis=-1)[:, None]
    forward = np.full((len(noise), 1, 2), 0.5)  # at [noise, word, state]
    for _ in range(n):
        forward = np.hstack([forward * emits, forward * emits[..., ::-1]]) @ moves
    chances = forward.sum(axis=2)
    mean = -(chances * np.log(chances)).sum(axis=1)
    return mean, (chances * (np.log(chances) + mean[:, None]) ** 2).sum(axis=1)


def by_enumeration(flip, n):
    """The coefficients of Var_n − Var_(n−1) and of n·H_(n−1) − (n − 1)·H_n, by Cauchy's formula."""
    radius, points = min(flip, 1 - flip) ** 2 / 4, 32
    circle = radius * np.exp(2j * np.pi * np.arange(points) / points)
    (shorter, before), (longer, after) = (block_statistics(flip, circle, m) for m in (n - 1, n))
    values = after - before, n * shorter - (n - 1) * longer
    return [
        np.fft.fft(v).real[: ORDER + 1] / points / radius ** np.arange(ORDER + 1) for v in values
    ]


def series(page):
    variance, excess = hs.variance_series(MODEL, order=ORDER), hs.excess_series(MODEL, order=ORDER)
    worst = 0
    for flip in (0.3, 0.4, 0.75):
        for derived, counted in zip((variance, excess), by_enumeration(flip, LENGTH)):
            exact = np.array([float(c.subs(p, flip)) for c in derived])
            worst = max(worst, abs(counted / exact - 1).max())
    assert worst < 1e-5
    page.say(
        r"On a long block of \texttt{bsc}, $-\log P(Y_1 \dots Y_n)$ has a mean of about $nH + E$ "
        r"and a variance of about $n\sigma^2$. The excess entropy $E$ is also the "
        "information between the past and the future."
    )
    page.say(
        r"\paragraph{Proved, but for one step.} To any order in $\epsilon$, the last few symbols "
        "fix the prediction of the next, so the process is a Markov chain on them. The library "
        "proves how many, and solves that chain exactly. That the errors keep their order when "
        "they are summed over all lags is argued, and not written out. For $0 < p < 1$,"
    )
    page.show(hs.variance_series(MODEL, order=2))
    page.show(hs.excess_series(MODEL, order=3))
    page.say(
        rf"\paragraph{{Checked.}} Counting all words of {LENGTH - 1} and {LENGTH} symbols in "
        r"doubles, at complex $\epsilon$, gives both series from their definitions. To order "
        f"{ORDER}, at $p = 0.3$, $0.4$ and $0.75$, no coefficient differs by a share of more than "
        f"{small(worst)}."
    )
    return variance, excess


def numbers(page, variance, excess):
    at = {p: sp.Rational(3, 10), eps: sp.Rational(1, 200)}
    model, rows = MODEL.subs(at), []
    found = hs.log_likelihood_variance(model, digits=14), hs.excess(model, digits=14)
    assert [number.kind for number in found] == ["estimate", "certified"]
    for name, derived, number in zip((r"\sigma^2", "E"), (variance, excess), found):
        gap = float(sp.sympify(number) - derived.as_expr().subs(at))
        assert abs(gap) + number.error < abs((derived[ORDER] * eps**ORDER).subs(at)) / 10
        rows.append([f"${name}$", f"${number:.13f}$", number.kind, small(gap)])
    page.say(
        r"At $p = 3/10$ and $\epsilon = 1/200$, each sum also meets the number that the transfer "
        "operator gives, to within a tenth of its last term."
    )
    page.table(["", "number", "kind", "less the sum"], rows)


with Page("The variance and the excess entropy") as section:
    numbers(section, *series(section))
