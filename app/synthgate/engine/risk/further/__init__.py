"""Measures that inform a review, and decide only where a policy requires them."""
