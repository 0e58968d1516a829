"""Checking a result: a typed claim, a saved file, or a fresh series against the definition."""
