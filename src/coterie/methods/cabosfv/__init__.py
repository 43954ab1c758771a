"""CABOSFV (Wu and Gao, 2004)."""
