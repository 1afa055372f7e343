"""The pages that people use in a browser. They call the same services as the API."""
