"""Rows that share several rare items."""

import numpy as np
from scipy import sparse

MOST_HOLDERS, MOST_SHARE = 100, 0.25  # a rare item has at most so many rows, and this share
PAIRS_PER_ROW = 500  # an item costs the square of its holders, so only the rarest may be affordable
FEWEST_SHARED, ALIKE = 3, 0.4  # rare items, and the cosine that they give, for two rows to be mates


def rare_items(counts: sparse.csr_array) -> sparse.csr_array:
    """The 0/1 columns of the items that few rows hold."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    most = min(MOST_HOLDERS, int(MOST_SHARE * counts.shape[0]))
    costs = np.cumsum(np.bincount(holders, np.square(holders))[: most + 1])
    return counts[:, holders < np.searchsorted(costs, PAIRS_PER_ROW * counts.shape[0])].sign()


def mates(rare: sparse.csr_array, lengths: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The pairs of one of the `rows` and any other. `lengths` counts all of each row's items."""
    shared = (rare @ rare[rows].T).tocoo()
    is_close = (shared.data >= FEWEST_SHARED) & (shared.row != rows[shared.col])
    pairs = np.column_stack([rows[shared.col[is_close]], shared.row[is_close]])
    return pairs[shared.data[is_close] >= ALIKE * np.sqrt(lengths[pairs].prod(axis=1))]
