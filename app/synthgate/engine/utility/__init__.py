"""Utility: one module per family of measures."""
