"""A second person's decision on giving a job's release to a recipient."""
