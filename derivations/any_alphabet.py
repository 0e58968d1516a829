"""The first-order almost memoryless formula, and the second and third orders."""

from page import Page

import hmmsym as hs

with Page("Formulas for any alphabet") as page:
    page.say(
        "These are not in the papers that we cite. The library derives them by a cluster "
        "expansion, which is exact at each order. Each is checked against exact enumeration, and "
        "in mpmath, at random rational models on two and three symbols. Its printed text is then "
        "read back, and evaluated exactly."
    )
    for title, regime, order in (
        ("Almost memoryless, first order", "almost-memoryless", 1),
        ("Almost memoryless, second order", "almost-memoryless", 2),
        ("High SNR, second order", "high-snr", 2),
        ("High SNR, third order", "high-snr", 3),
    ):
        formula = hs.closed_form(regime, order, verify=True)
        saved = formula.to_dict()
        assert formula.verification and formula.is_spelled_by(saved["short"], saved["where"])
        page.say(rf"\paragraph{{{title}.}}")
        page.show(formula)
