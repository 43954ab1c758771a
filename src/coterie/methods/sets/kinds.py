"""Kinds of row that are too rare for the principal axes, found by the rare items they share."""

from functools import cached_property

import numpy as np
from scipy import sparse

from coterie.kernels.agglomeration import components
from coterie.kernels.groupby import renumbered

MOST_HOLDERS = 100  # of a rare item
PAIRS_PER_ROW = 500  # an item costs the square of its holders, so only the rarest may be affordable
FEWEST_SHARED, ALIKE = 3, 0.4  # rare items, and the cosine that they give, for two rows to be mates
PROBED_ROWS = 128
MATED = 0.4  # the share of the rows with a mate, from which the data may be all rare kinds


class RareKinds:
    def __init__(self, counts: sparse.csr_array, lengths: np.ndarray) -> None:
        """`lengths` has each row's items, with those that no other row holds."""
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        costs = np.cumsum(np.bincount(holders, np.square(holders))[: MOST_HOLDERS + 1])
        is_rare = holders < np.searchsorted(costs, PAIRS_PER_ROW * len(lengths))
        self._held, self._lengths = counts[:, is_rare].sign(), lengths

    def _mates(self, n_rows: int) -> np.ndarray:
        """The pairs of one of the first rows and any other."""
        shared = (self._held @ self._held[:n_rows].T).tocoo()
        is_close = (shared.data >= FEWEST_SHARED) & (shared.row != shared.col)
        pairs = np.column_stack([shared.col[is_close], shared.row[is_close]])
        return pairs[shared.data[is_close] >= ALIKE * np.sqrt(self._lengths[pairs]).prod(axis=1)]

    @cached_property
    def typical_size(self) -> float | None:
        """About how many rows a kind has, if many rows are of rare kinds."""
        n_probed = min(PROBED_ROWS, len(self._lengths))
        n_mates = np.bincount(self._mates(n_probed)[:, 0], minlength=n_probed)
        return float(n_mates.mean() + 1) if np.mean(n_mates > 0) >= MATED else None

    def labels(self, fewest: int) -> np.ndarray:
        """Each row's kind, which a chain of mates joins, or -1 in one of under `fewest` rows."""
        kinds = components(self._mates(count := len(self._lengths)), count)
        return renumbered(np.where(np.bincount(kinds)[kinds] >= max(fewest, 2), kinds, -1))
