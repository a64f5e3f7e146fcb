"""Testing a generation: its engines' smoke tests, its apps' checks, and the diagnosis."""
