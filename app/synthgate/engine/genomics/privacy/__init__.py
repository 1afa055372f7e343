"""What a synthetic cohort gives away, measured person by person."""
