"""Tables in, frozen results out. Knows no HTTP, database or environment."""
