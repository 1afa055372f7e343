"""Another table's columns read in the real table's terms, so that a copy equals its original."""
