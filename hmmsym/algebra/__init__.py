"""Exact scalars and logarithms, truncated series, balls, and finite Markov chains."""
