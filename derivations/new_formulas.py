"""The first-order almost memoryless formula, and the second-order formulas of both regimes."""

from page import Page

import hmmsym as hs

with Page("New: formulas for any alphabet") as page:
    page.say(
        "The library derives these by a cluster expansion, which is exact at each order. Each is also checked "
        "against exact enumeration, and in mpmath, at random rational models on two and three symbols."
    )
    for title, regime, order in (
        (r"Almost memoryless, first order in $\delta$", "almost-memoryless", 1),
        ("Almost memoryless, second order", "almost-memoryless", 2),
        (r"High SNR, second order in $\epsilon$", "high-snr", 2),
    ):
        formula = hs.closed_form(regime, order, verify=True)
        assert formula.verification
        page.say(rf"\paragraph{{{title}.}}")
        page.show(formula)
