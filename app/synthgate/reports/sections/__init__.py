"""Each section is a function of the result, which gives None if it has nothing to say."""
