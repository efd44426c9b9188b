"""Composition methods: how the vectors of words combine into the vector of a text."""
