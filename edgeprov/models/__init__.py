"""Models: how they are declared, fetched and checked, in a form that engines start from."""
