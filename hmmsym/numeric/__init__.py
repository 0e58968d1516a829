"""Rates as numbers: exact cases, the transfer operator, bounds by words, sampling, and moments."""
