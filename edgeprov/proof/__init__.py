"""Proof that a smoke inference was right, and that the accelerator did the work."""
