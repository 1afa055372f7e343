"""Privacy gain: shadow models attack the method, and not one release."""
