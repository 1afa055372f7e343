"""How numbers, dates and words are written, read and spelt for a whole array at once."""
