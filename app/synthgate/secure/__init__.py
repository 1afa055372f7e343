"""Training a classifier on secret shares. Neither the service nor its workers import this."""
