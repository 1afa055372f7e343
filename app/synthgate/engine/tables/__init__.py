"""Reading, typing, profiling and writing tables."""
