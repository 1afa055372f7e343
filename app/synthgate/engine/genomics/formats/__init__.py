"""The files that hold cohorts."""
