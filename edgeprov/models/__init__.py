"""The smoke model, in a form that every engine can start from."""
