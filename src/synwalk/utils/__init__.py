"""Array, linear algebra, file and table utilities."""
