"""Scoring of a model on analogy, similarity, classification and retrieval data sets."""
