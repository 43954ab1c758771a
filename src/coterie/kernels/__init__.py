"""Compiled building blocks that know only flat arrays."""
