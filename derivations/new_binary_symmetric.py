"""The entropy rate of the binary symmetric process to order 50, in both regimes."""

import sympy as sp
from page import HERE, OPTIONS, Page, models

import hmmsym as hs

ORDER = 16 if OPTIONS.quick else 50

with Page("New: the binary symmetric entropy to order 50") as page:
    for name, shown, text in (
        (
            "bsc",
            5,
            r"At high SNR, Zuk, Kanter and Domany (arXiv cs/0507060) reach order 11. With flip probability $p$,",
        ),
        (
            "bsc-am",
            8,
            "Almost memoryless, Zuk, Domany, Kanter and Aizenman (arXiv cs/0510005) reach order 12. With noise "
            "$e$,",
        ),
    ):
        (model,) = models(name)
        series = hs.entropy_series(model, ORDER, verify=True)
        assert series.verification
        saved = OPTIONS.output / f"{name}-{ORDER}.json"
        saved.write_text(series.json() + "\n")
        assert hs.check_result(saved)
        if not OPTIONS.quick:
            assert hs.check_result(HERE / "results" / saved.name)

        # The enumeration reaches only low orders. A certified rate at a tiny parameter tests them all.
        fixed = model.subs({model.parameters[1]: "1/5"})
        tiny = {series.variable: "1/10**6"}
        rate = hs.entropy_rate(fixed.subs(tiny), digits=6 * ORDER + 20)
        terms = [c.subs(model.parameters[1], "1/5") / 10 ** (6 * k) for k, c in enumerate(series)]
        assert abs(sum(terms).evalf(6 * ORDER + 30) - sp.sympify(rate)) < abs(terms[-1]) / 1000
        page.say(text)
        page.show(hs.entropy_series(model, shown))
    page.say(
        r"The coefficients to order 50 are in \texttt{derivations/results}, where \texttt{hmmsym check} accepts "
        f"them. This run computed them to order {ORDER}. Orders to 6 equal those of exact enumeration. With the "
        "other parameter at $1/5$ and the variable at $10^{-6}$, the sum meets the certified rate to within a "
        "thousandth of its last term."
    )
