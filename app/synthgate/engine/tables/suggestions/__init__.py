"""Suggesting each column's role."""
