"""A fitted model, the functions that make one, and its file."""
