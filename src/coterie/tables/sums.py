"""Sums and means of groups of rows."""

import numpy as np
from scipy import sparse


def sum_by(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    """The weighted sum of each group's rows."""
    members = weights, groups, np.arange(len(rows) + 1)
    return sparse.csc_array(members, shape=(n_groups, len(rows))) @ rows


def mean_by(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean of each group's rows, in their dtype. It is zero for a group with none."""
    sizes = np.bincount(groups)
    return sum_by(groups, rows, (1 / sizes[groups]).astype(rows.dtype), len(sizes))
