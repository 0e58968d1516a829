"""Processes seen through a window of n symbols, on which they are finite Markov chains.

For inputs, `constraints` lists the allowed words, and `outputs` sends laws on them through a
channel. For a model, `memory` proves how long a window must be, and `predictions` scores its words.
`chain` then perturbs the chain on windows order by order, in one of the `rings`.
"""
