"""The queue of work that runs outside the API: reading a dataset, or running a job."""
