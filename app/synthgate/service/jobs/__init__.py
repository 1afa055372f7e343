"""Jobs: submitting, running and cancelling them, and handing out what they made."""
