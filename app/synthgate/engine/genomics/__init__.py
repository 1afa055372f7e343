"""Genomic cohorts: reading, synthesis, utility and privacy."""
