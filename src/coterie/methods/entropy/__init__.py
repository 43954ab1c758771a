"""Entropy-trend clustering (Zhang and Fang, 2017)."""
