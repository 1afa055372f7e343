"""The HTTP API and what it stores."""
