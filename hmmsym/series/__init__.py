"""Series of a rate or of D_N in a small parameter ε, with terms ε^k and ε^k·log ε.

`point` moves the point of expansion to 0. `expansion` is the entry: it checks the `hypotheses`,
runs the engine in `skeleton/` on each term, and adds up the `coefficients`. `infinite_sums` runs
that engine for decimals. `enumeration` shares no recursion with it, and is its judge. It also
answers where Q has `finite_memory`, and for a D_N whose skeleton is infinite. `settling` finds
where the coefficients of D_N become final. docs/methods/series.md works an example by hand, and has
the proof.
"""
