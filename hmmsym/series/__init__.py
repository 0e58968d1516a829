"""Series of a rate or of D_N in a small parameter ε, with terms ε^k and ε^k·log ε.

`expansion` is the entry: it checks the `hypotheses`, and runs the engine in `skeleton/` on each
term. `infinite_sums` runs it for decimals. `enumeration` shares nothing with it, and is its judge.
`settling` finds where the coefficients of D_N become final. docs/methods/series.md works an example
by hand, and has the proof.
"""
