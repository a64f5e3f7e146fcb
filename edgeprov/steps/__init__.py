"""What each command does on one board, in a module of the command's name.

A step gets a `BoardSession`, and writes its results into that session's state. What it learns of
the board is never stored there for another step to change: it returns new facts, or a new plan.
"""
