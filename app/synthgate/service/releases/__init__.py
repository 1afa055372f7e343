"""A job's synthetic table: keeping it, writing it in each format and handing it out."""
