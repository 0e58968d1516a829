"""Exact results: enumeration of words, the belief-moment recursion, settling, and checks."""
