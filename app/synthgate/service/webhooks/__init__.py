"""Telling other systems what happened, to the Standard Webhooks scheme."""
