"""The skeleton engine: the series of one cross entropy, from Q's belief to lowest order in ε.

Read it in this order. `leading` tabulates the powers of ε in the two models. `patterns` and `nodes`
find the values of the belief to lowest order, by the search in `exploration`. `masses` gives their
probabilities. `steps` writes what one symbol does to the corrections, `tables` and `shears` make
that a linear map on their moments, and `moments`, with `arrivals`, solves for them. `tails` and
`cutting` serve only where the nodes are infinitely many.
"""
