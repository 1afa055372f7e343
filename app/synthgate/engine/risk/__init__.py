"""Disclosure risk: one module per measure or attack."""
