"""Methods that make a synthetic table, behind one protocol."""
