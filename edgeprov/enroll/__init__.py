"""First contact with a board: its host key, a login key, its profile, and a place in the lab."""
