"""The policies that jobs are judged by."""
