"""A model's data, metadata and saved format."""
