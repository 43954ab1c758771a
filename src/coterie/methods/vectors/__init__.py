"""The default for embeddings."""
