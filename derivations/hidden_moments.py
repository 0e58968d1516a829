"""The repaired Streit formula on hidden Markov models, and a Fisher information rate."""

import numpy as np
from page import Page, models, small

import hmmsym as hs

with Page("Fractional moments and Fisher information") as page:
    p, q = models("p", "q")
    truth = hs.lyapunov_exponent(p, q, digits=20)
    values = {T: hs.repaired_streit(p, q, T, digits=20) for T in (1, 5, 10, 100, 1000)}
    scaled = {T: float(value.value - truth.value) * T**2 for T, value in values.items()}
    assert abs(scaled[1000] / scaled[100] - 1) < 0.01 and abs(scaled[1]) > 1e-4
    page.say(
        "Karan, Anderson and Williamson found no way to carry (4.4) to hidden Markov models. The "
        r"growth rate $\rho(t)$ of $E_P[Q^t]$ is the leading eigenvalue of the belief's transfer "
        r"operator, weighted by $Q(y \mid w)^t$, at any real $t$. For \texttt{p} and \texttt{q}, "
        r"the certified values of $T \log(\rho(1/T)^2/\sqrt{\rho(2/T)})$ approach "
        rf"$E \log Q = {float(truth):.12f}$ like $1/T^2$. At $T = 1$ this is Streit's formula."
    )
    page.table(
        ["$T$", "(4.4)", r"error $\times\ T^2$"],
        [[T, f"${float(v):.12f}$", small(scaled[T])] for T, v in values.items()],
    )

    fisher = hs.fisher_information(hs.binary_symmetric(), {"p": 0.2, "epsilon": 0.1}, digits=10)
    step = np.array([1e-6, -2e-6])
    nearby = hs.kl_rate(
        hs.binary_symmetric(0.2, 0.1), hs.binary_symmetric(0.200001, 0.099998), digits=25
    )
    assert abs(step @ fisher.values @ step / 2 / float(nearby) - 1) < 1e-4
    page.say(
        "Zuk asks how the rate behaves when one model is near the other. It is "
        r"$\frac12 v^{\mathsf T} F v$ to second order in the step $v$, where $F$ is the Fisher "
        r"information per symbol. This is an estimate of $F$ for \texttt{bsc} at $p = 0.2$, "
        r"$\epsilon = 0.1$. It predicts a certified divergence at a step of $10^{-6}$ to four "
        "digits."
    )
    page.show(fisher)
