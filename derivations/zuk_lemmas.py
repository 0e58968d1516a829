"""Zuk's Lemmas 1 to 3 and (25), with a separate parameter at each site, in both regimes."""

from functools import cache
from itertools import product

import sympy as sp
from page import Page, models, same

import hmmsym as hs


def check(p, q, name):
    @cache
    def F(n):  # (17)
        return hs.conditional_kl(hs.sitewise(p, name, n), hs.sitewise(q, name, n), n)

    @cache
    def derivative(k):  # (22)
        sites = sp.symbols(f"{name}_1:{len(k) + 1}")
        function = F(len(k)).xreplace({site: 0 for site, times in zip(sites, k) if not times})
        for site, times in zip(sites, k):
            for _ in range(times):  # SymPy is slower at a higher derivative in one call
                function = function.diff(site)
            function = function.xreplace({site: 0})
        return function

    # Lemma 1, for N = 4 and j = 2 or 3, as an identity in the other parameters.
    for j in (2, 3):
        sites = [hs.sitewise(model, name, 4) for model in (p, q)]
        for row in sites:
            row[j - 1] = row[j - 1].subs({f"{name}_{j}": 0})
        assert (
            hs.finite(*sites, 4).conditional
            == hs.finite(*(row[j - 1 :] for row in sites), 5 - j).conditional
        )

    for k in [(0, 1), (0, 2), (0, 1, 0), (0, 1, 1)]:  # Lemma 2
        assert same(derivative(k), derivative((0, *k)))

    weight_two = [k for k in product(range(3), repeat=4) if sum(k) == 2]
    blocked = [k for k in weight_two if any(k[i] > k[j] == 0 for j in range(3) for i in range(j))]
    assert len(blocked) == 6 and all(same(derivative(k), 0) for k in blocked)  # Lemma 3

    truth = hs.kl_series(p, q, 2, n=4)[2]
    corrected = sum(derivative(k) / sp.prod(map(sp.factorial, k)) for k in weight_two)
    printed = sum(derivative(k) for k in weight_two) / 2
    assert same(corrected, truth) and not same(printed, truth)
    return truth, corrected, printed


with Page("Zuk's Lemmas 1 to 3, and (25)") as page:
    page.say(
        r"$F_N$ of (17) has its own $\epsilon_i$, or $\delta_i$, at each site. For \texttt{p-snr} "
        r"and \texttt{q-snr}, and for \texttt{p-am} and \texttt{q-am}, these hold exactly: Lemma "
        "1 at $N = 4$, as an identity in the other parameters; Lemma 2 for four vectors; and "
        "Lemma 3 for all six vectors of length 4 and weight 2 that it covers."
    )
    rows = [
        ["high SNR", *check(*models("p-snr", "q-snr"), "epsilon")],
        ["almost memoryless", *check(*models("p-am", "q-am"), "delta")],
    ]
    page.misprint(
        "(25)", r"Each term needs its own $k_1! \cdots k_N!$, in place of one $k!$ for the sum."
    )
    page.table(["", "$D_4^{(2)}$", "corrected", "as printed"], rows)
