"""The constant in the entropy rate of a bit that flips rarely, seen through fixed noise."""

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from page import OPTIONS, Page, models, small

import hmmsym as hs

(MODEL,) = models("bsc")
NOISE = sp.Rational(1, 10)
WINDOW = 17 if OPTIONS.quick else 21
p = sp.Symbol("p")


def constant(noise, digits=12):
    """K, from the library's series."""
    series = hs.entropy_series(MODEL.subs(epsilon=noise), 1, digits=digits)
    assert series.ok and series[1].logarithm == -1
    return 1 - sp.sympify(series[1].constant)


def by_certified_rate(noise, flip):
    """What K would be if the series had no remainder at this chance of a flip."""
    rate = hs.entropy_rate(MODEL.subs(epsilon=noise, p=flip), digits=12 - int(sp.log(flip, 10)))
    assert rate.kind == "certified" and rate.reached
    plain = -noise * sp.log(noise) - (1 - noise) * sp.log(1 - noise)
    return (1 - sp.log(flip) - (sp.sympify(rate) - plain) / flip).evalf(20)


def total_doubt(noise, n):
    """n + 1 times the entropy of the time of one change in n bits, given them through noise.

    Each of the n + 1 times is equally likely. Every word is counted.
    """
    before = np.array([1 - noise, noise])
    chances = np.ones((1, 1))  # at [time of the change, word]
    for _ in range(n):
        chances = np.vstack([np.kron(chances, before[::-1]), np.kron(chances[-1], before)])
    return -(chances * np.log(chances / chances.sum(axis=0))).sum()


def first_order(page):
    K = constant(NOISE)
    page.say(
        r"In \texttt{bsc}, hold the noise $\epsilon$ fixed and let the chance $p$ of a flip go to "
        "0. The filter then forgets ever more slowly, so neither of Zuk's regimes applies."
    )
    page.say(
        r"\paragraph{Proved.} $H = h(\epsilon) + O(p \log p)$, where $h$ is the binary entropy. "
        r"Indeed $h(\epsilon) \le H \le h(\epsilon) + h(p)$, as the output is the sum of the noise "
        "and the hidden chain."
    )
    page.say(
        r"\paragraph{Conjectured, from an argument.} Flips are about $1/p$ symbols apart, and each "
        r"is noticed within about $\log(1/p)$, so their costs should add. The output shows that a "
        "flip happened, but leaves its time in doubt. With $K$ the mean entropy of that time,"
        r"\[ H = h(\epsilon) + p\,(1 - K - \log p) + o(p). \]"
        "No bound on what this neglects is written out. The library finds $K$ from a linear "
        r"equation for a Laplace transform, as an estimate. At $\epsilon = 1/10$ it is "
        f"${K:.11f}$."
    )

    counted = total_doubt(float(NOISE), WINDOW) - total_doubt(float(NOISE), WINDOW - 1)
    assert 0 < abs(K - counted) < 0.6**WINDOW
    rows = []
    for exponent in (3, 5, 7, 9):
        flip = sp.Rational(1, 10**exponent)
        seen = by_certified_rate(NOISE, flip)
        assert 0.5 < (seen - K) / (flip * sp.log(flip) ** 2) < 2
        rows.append([f"$10^{{-{exponent}}}$", f"${seen:.10f}$", small(seen - K)])
    page.say(
        rf"\paragraph{{Checked.}} Counting every word of {WINDOW} bits that holds one change gives "
        rf"$K$ from its definition, to within {small(abs(K - counted))}. And certified rates, "
        r"solved for $K$ as if there were no remainder, tend to it. Each misses by about "
        r"$p \log^2 p$."
    )
    page.table(["$p$", "$K$ from the rate", "less the library's"], rows)


def against_the_noise(page):
    noises = [sp.Rational(k, 50) for k in range(1, 16, 2 if OPTIONS.quick else 1)]
    marked = [sp.Rational(k, 50) for k in (1, 5, 9, 13)]
    curve = {noise: constant(noise, 6) for noise in noises}
    seen = [by_certified_rate(noise, sp.Rational(1, 10**7)) for noise in marked]
    assert all(abs(value - curve[noise]) < 1e-3 for noise, value in zip(marked, seen))
    _, ax = plt.subplots(figsize=(3.3, 2.4), layout="constrained")
    ax.plot(noises, list(curve.values()), "k", linewidth=0.8, label="from the series")
    ax.plot(marked, seen, "o", markerfacecolor="none", label="from certified rates")
    ax.set(xlabel=r"$\epsilon$", ylabel="$K$ (nats)")
    ax.legend(frameon=False)
    page.say(r"More noise leaves more doubt. The points are from rates at $p = 10^{-7}$.")
    page.figure(ax)


def divergence(page):
    flip, other = MODEL.subs(epsilon=NOISE), MODEL.subs(epsilon=NOISE, p="c*p")
    series, c = hs.kl_series(flip, other, 1, var="p"), sp.Symbol("c")
    assert series[0] == 0 and sp.expand(series[1] - (c - 1 - sp.log(c))) == 0
    tiny = sp.Rational(1, 10**9)
    rate = hs.kl_rate(flip.subs(p=tiny), other.subs(p=tiny, c=3), digits=20)
    gap = abs(sp.sympify(rate) / tiny - series[1].subs(c, 3))
    assert rate.kind == "certified" and gap < 1e-6
    page.say(
        r"\paragraph{Conjectured likewise, and checked.} Against the same model with flips of "
        r"chance $cp$, the constant cancels, and $D = (c - 1 - \log c)\,p + o(p)$ as if there were "
        rf"no noise. At $c = 3$ and $p = 10^{{-9}}$, the certified $D/p$ is within {small(gap)}."
    )


with Page("The constant of rare transitions") as section:
    for part in (first_order, against_the_noise, divergence):
        part(section)
