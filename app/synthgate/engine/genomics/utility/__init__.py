"""How well a synthetic cohort keeps what geneticists measure."""
