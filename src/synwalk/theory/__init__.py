"""Simulation of the syntactic RAND-WALK model, checks of its claims, and the paper's tables."""
