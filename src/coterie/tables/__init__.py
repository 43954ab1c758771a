"""The default for tables."""
