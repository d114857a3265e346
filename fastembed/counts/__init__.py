"""Counting what occurs together, weighting the counts, and factoring them."""
