"""The skeleton engine: the series of one cross entropy, from Q's belief to lowest order in ε.

Read it in this order. `leading` tabulates the powers of ε in the two models. `patterns` and `nodes`
find the values of the belief to lowest order, by the search in `exploration`. `masses` gives their
probabilities. `steps` writes what one symbol does to the corrections, and `integer_steps` clears
its denominators. `tables`, from `powers`, or else `shears` make that a linear map on the moments of
the corrections, as `pricing` chooses. `moments`, with `arrivals`, solves for them. `merging`,
`tails` and `cutting` serve only where the nodes are infinitely many.
"""
