"""Rows as bytes, and the neighbour search over them."""
