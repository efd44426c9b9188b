"""Sparse co-occurrence counts, PMI and pair occurrences."""
