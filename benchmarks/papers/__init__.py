"""The experiments of both papers, run anew."""
