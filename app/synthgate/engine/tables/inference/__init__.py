"""Finding each column's type."""
