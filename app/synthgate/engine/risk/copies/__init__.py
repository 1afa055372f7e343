"""Checks for copies. They can raise `copied` or fail a release, but never earn it a pass."""
