"""Signed statements of which table was judged, how, and who approved it."""
