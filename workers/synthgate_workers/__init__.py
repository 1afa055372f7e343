"""Claims and supervises jobs, under Celery or the embedded dispatcher."""
