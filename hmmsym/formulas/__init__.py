"""Closed forms for any alphabet: their derivation, evaluation and printed form."""
