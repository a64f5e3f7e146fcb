"""Reading a board, writing to it, and getting it back after a hang."""
