"""The board: what it is asked, what it answers, and what is put on it."""
