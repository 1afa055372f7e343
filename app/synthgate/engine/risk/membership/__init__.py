"""Membership: whether the release tells who was trained on, and the evidence to judge that by."""
