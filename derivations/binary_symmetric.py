"""The entropy rate of the binary symmetric process to order 50, in both regimes."""

import sympy as sp
from page import OPTIONS, Page, keep, meets_the_rate, models

import hmmsym as hs

ORDER = 16 if OPTIONS.quick else 50


def expand(page, name, other_parameter, shown):
    (model,) = models(name)
    series = hs.entropy_series(model, ORDER, verify=True)
    assert series.verification and series.verification.trials[0].through_order >= 6
    assert meets_the_rate(series, model, {sp.Symbol(other_parameter): sp.Rational(1, 5)})
    keep(series, name)
    page.show(hs.entropy_series(model, shown))


with Page("The binary symmetric entropy to order 50") as section:
    section.say(
        "At high SNR, Zuk, Kanter and Domany (arXiv cs/0507060) reach order 11. With flip "
        "probability $p$,"
    )
    expand(section, "bsc", "p", shown=5)
    section.say(
        "Almost memoryless, Zuk, Domany, Kanter and Aizenman (arXiv cs/0510005) reach order 12. "
        "With noise $e$,"
    )
    expand(section, "bsc-am", "e", shown=8)
    section.say(
        r"The coefficients to order 50 are in \texttt{derivations/results}, where \texttt{hmmsym "
        f"check}} accepts them. This run computed them to order {ORDER}. Orders to 6 equal those "
        "of exact enumeration. With the other parameter at $1/5$ and the variable at $10^{-6}$, "
        "the sum meets the certified rate to within a thousandth of its last term."
    )
