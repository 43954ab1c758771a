"""The default for sets."""
