"""The sweep of operators: many small seeded models, each run on a real GPU back end."""
