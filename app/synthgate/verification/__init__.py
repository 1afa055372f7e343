"""What the service signs, and how to check it with no service at hand. Light to import."""
