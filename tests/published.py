"""Published coefficients, typed from their papers."""

# The entropy rate of the binary symmetric process in epsilon, with lam = 1 - 2p.
# Zuk, Kanter and Domany, arXiv cs/0507060.
HIGH_SNR = [
    "-p*log(p)-(1-p)*log(1-p)",
    "2*(1-2*p)*log((1-p)/p)",
    "-2*(1-2*p)*log((1-p)/p)-(1-2*p)**2/(2*p**2*(1-p)**2)",
    "-16*lam**2*(5*lam**4-10*lam**2-3)/(3*(1-lam**2)**4)",
    "8*lam**2*(109*lam**8+20*lam**6-114*lam**4-140*lam**2-3)/(3*(1-lam**2)**6)",
    "-128*lam**4*(95*lam**10+336*lam**8+762*lam**6-708*lam**4-769*lam**2-100)/(15*(1-lam**2)**8)",
    "128*lam**4*(125*lam**14-321*lam**12+9525*lam**10+16511*lam**8-7825*lam**6-17995*lam**4-4001*lam**2-115)"
    "/(15*(1-lam**2)**10)",
    "-256*lam**4*(280*lam**18-45941*lam**16-110888*lam**14+666580*lam**12+1628568*lam**10-270014*lam**8"
    "-1470296*lam**6-524588*lam**4-37296*lam**2-245)/(105*(1-lam**2)**12)",
    "64*lam**4*(56*lam**22-169169*lam**20-2072958*lam**18-5222301*lam**16+12116328*lam**14+35666574*lam**12"
    "+3658284*lam**10-29072946*lam**8-14556080*lam**6-1872317*lam**4-48286*lam**2-49)/(21*(1-lam**2)**14)",
]

# The same, almost memoryless, in delta squared, with mu = 1 - 2e.
# Zuk, Domany, Kanter and Aizenman, arXiv cs/0510005.
ALMOST_MEMORYLESS = [
    "log(2)",
    "-2*mu**4",
    "-mu**4*4*(7*mu**4-12*mu**2+6)/3",
    "-mu**4*32*(46*mu**8-120*mu**6+120*mu**4-60*mu**2+15)/15",
    "-mu**4*32*(1137*mu**12-4088*mu**10+5964*mu**8-4536*mu**6+1946*mu**4-504*mu**2+84)/21",
]


def claim(coefficients, variable):
    return " + ".join(f"({c})*({variable})**{k}" for k, c in enumerate(coefficients))
