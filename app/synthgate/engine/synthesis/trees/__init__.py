"""The `trees` synthesiser: each column is drawn from a model of it given the earlier ones."""
