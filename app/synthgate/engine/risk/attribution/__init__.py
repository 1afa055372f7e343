"""Attribution: what an attacker learns by matching known people to rows of the release."""
