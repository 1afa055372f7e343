"""The ledger of differential privacy: what each file may spend, and what it has spent."""
