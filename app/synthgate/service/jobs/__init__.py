"""Jobs: submitting, running and cancelling them, and their reports."""
