"""Uploaded files: storing, reading, correcting and destroying them."""
