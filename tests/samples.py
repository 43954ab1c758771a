"""Small planted data for the tests that every estimator must pass."""

import numpy as np
import pandas as pd

from coterie import CABOSFV, EntropyTrend, SetClusterer, TableClusterer
from coterie.datasets import make_planted_sets


def sets(n_rows=600, n_clusters=4, seed=0, n_items=10**6, **noise):
    """Lists of named items, and their clusters. With so many items, no two clusters share one."""
    matrix, truth = make_planted_sets(n_rows, n_items, n_clusters, seed=seed, **noise)
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    return [[f"item {number}" for number in row] for row in rows], truth


def noisy_sets(n_rows=600, n_clusters=4, seed=0):
    return sets(n_rows, n_clusters, seed, 100 * n_clusters, drop=0.3, noise_items=2)


def table(n_rows=600, n_clusters=4, seed=0):
    """A frame of boxes that are apart in every column, and their clusters."""
    random = np.random.default_rng(seed)
    truth = random.choice(n_clusters, n_rows)
    cores = np.column_stack([random.permutation(n_clusters) * 10.0 for _ in "abc"])
    return pd.DataFrame(cores[truth] + random.uniform(-1, 1, (n_rows, 3)), columns=[*"abc"]), truth


def pick(rows, positions):
    return [rows[i] for i in positions] if isinstance(rows, list) else rows.iloc[positions]


DEFAULTS = [(SetClusterer, noisy_sets), (TableClusterer, table)]
METHODS = [(CABOSFV, sets), (EntropyTrend, table), *DEFAULTS]
