"""Variants of the tensor fit that serve the theory: joint training, a dense core and PMI3."""
