"""One view of a result, rendered to HTML and PDF."""
