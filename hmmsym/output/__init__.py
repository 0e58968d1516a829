"""Figures, and sending results to the terminal or to files."""
