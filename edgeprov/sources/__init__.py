"""Where inputs come from, and how each is verified."""
