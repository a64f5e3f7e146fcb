"""Putting a generation on a board, making it live, and going back."""
