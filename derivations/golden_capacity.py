"""The capacity of the golden mean constraint through flips and through erasures."""

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from page import OPTIONS, Page, models, small

import hmmsym as hs

GOLDEN, FLIPS, ERASURES = models("golden", "flip", "erase")
MOST_ENTROPY = hs.max_entropy(GOLDEN)
ORDER = 4 if OPTIONS.quick else 5
eps = sp.Symbol("epsilon")


def certified(channel, noise, digits):
    capacity = hs.capacity(GOLDEN, channel.subs(epsilon=noise), digits=digits)
    assert capacity.kind == "certified" and capacity.reached
    return capacity


def terms(series, noise):
    """The value of each term of a series."""
    return [float((sp.sympify(c) * eps**k).subs(eps, noise)) for k, c in enumerate(series)]


def exact_series(page, channel):
    """Show the capacity to order 2, and what the source of most entropy loses against it."""
    capacity = hs.capacity_series(GOLDEN, channel, 2)
    information = hs.information_series(MOST_ENTROPY, channel, 2)
    assert hs.check(MOST_ENTROPY, channel, claim=capacity[0] + capacity[1] * eps, order=1)
    loss = sp.expand((capacity[2] - information[2]).evalf(30))
    weights = sp.Poly(loss, sp.log(eps)).all_coeffs()
    assert weights[0] > 0 and not sp.Poly(weights, eps).real_roots()  # it is positive at every ε
    page.show(capacity)
    page.say(
        r"\paragraph{Checked.} Orders 0 and 1 are exactly those of the information rate of the "
        "source of most entropy, which another engine derives with a proved remainder. That source "
        r"falls short at order 2, by $\epsilon^2$ times"
    )
    page.parts.append(hs.latex(loss.evalf(6)))


def against_numbers(page, channel, near, far):
    """Hold the series against certified capacities: closely at `near`, and in a figure to `far`."""
    series, rows = hs.capacity_series(GOLDEN, channel, ORDER, digits=14), []
    for noise in near:
        capacity, values = certified(channel, noise, 12), terms(series, noise)
        gap = float(capacity) - sum(values)
        assert abs(gap) + capacity.error < abs(values[-1]) / 4
        rows.append([f"${float(noise)}$", f"${capacity:.11f}$", small(values[-1]), small(gap)])
    page.say(
        rf"\paragraph{{Proved, and a check.}} Each capacity below is proved from both sides, to "
        rf"within $10^{{-12}}$ before rounding. The series to order {ORDER} misses it by less than "
        "a quarter of its last term."
    )
    page.table([r"$\epsilon$", "$C$", "last term", "$C$ less the sum"], rows)

    noises = [far * sp.Rational(k, 6) for k in range(1, 7)]
    capacities = [float(certified(channel, noise, 4)) for noise in noises]
    rates = [hs.information_rate(MOST_ENTROPY, channel.subs(epsilon=x), digits=6) for x in noises]
    assert all(rate < capacity + 1e-4 for rate, capacity in zip(rates, capacities))
    grid = np.linspace(1e-6, float(far), 100)
    sums = np.cumsum([terms(series, noise) for noise in grid], axis=1)
    _, ax = plt.subplots(figsize=(3.3, 2.4), layout="constrained")
    for order, style in ((1, ":"), (2, "--"), (ORDER, "-")):
        ax.plot(grid, sums[:, order], style, linewidth=0.8, label=f"to order {order}")
    ax.plot(noises, capacities, "k.", label="certified")
    ax.set(xlabel=r"$\epsilon$", ylabel="$C$ (nats)", ylim=(0, 0.5))
    ax.legend(frameon=False)
    page.figure(ax)


with Page("The golden mean's capacity") as section:
    section.say(
        "Let $C$ be the greatest information rate of any source that never sends 11. Its series "
        r"below are \emph{conjectured}: each coefficient is derived exactly, from the conditions "
        "for a best source, but no remainder is proved."
    )
    section.say(r"\subsection*{Through flips of chance $\epsilon$}")
    exact_series(section, FLIPS)
    against_numbers(section, FLIPS, [sp.Rational(1, 100), sp.Rational(1, 200)], sp.Rational(3, 10))
    section.say(r"\subsection*{Through erasures of chance $\epsilon$}")
    exact_series(section, ERASURES)
    against_numbers(section, ERASURES, [sp.Rational(1, 10), sp.Rational(1, 20)], sp.Rational(3, 4))
