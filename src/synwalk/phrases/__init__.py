"""Observed vectors, the self-check and the posterior."""
