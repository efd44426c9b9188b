"""The `Model` interface: text encoding and nearest-neighbour search."""
