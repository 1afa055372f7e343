"""The queue of work outside the API: reading a dataset, running a job or writing a release."""
