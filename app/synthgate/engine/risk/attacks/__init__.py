"""Membership attacks: one module for each, and one line in the registry."""
