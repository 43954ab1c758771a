"""Counts, sums and means of groups of rows."""

import numpy as np
from scipy import sparse

from coterie.kernels.jit import lean_kernel
from coterie.kernels.threads import map_blocks

BLOCK_ROWS = 1 << 16
FEW_ROWS = 1 << 12  # for fewer, loading a kernel costs more than it saves


def count_by(groups: np.ndarray, n_groups: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The rows in each group, and last those in none, so that -1 indexes it.

    The counts are int64, unless weights give them fractions.
    """

    def count(start: int, stop: int) -> np.ndarray:
        some = None if weights is None else weights[start:stop]
        return np.bincount(groups[start:stop] + 1, some, n_groups + 1)

    counts = sum(map_blocks(count, len(groups), max(BLOCK_ROWS, 4 * n_groups)), count(0, 0))
    return np.roll(counts, -1).astype(float if (counts % 1).any() else np.int64)


def looked_up(table: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """`table[groups]`. NumPy would first copy all the positions to 64 bits."""
    if len(groups) < FEW_ROWS or not table.dtype == groups.dtype == np.int32:
        return table.take(groups)
    found, table = np.empty(len(groups), np.int32), table.copy()
    map_blocks(lambda a, b: _look_up(table, groups[a:b], found[a:b]), len(groups), 4 * BLOCK_ROWS)
    return found


@lean_kernel
def _look_up(table: np.ndarray, groups: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(groups)):
        found[row] = table[groups[row]]


def membership(
    groups: np.ndarray, n_groups: int, weights: np.ndarray | None = None
) -> sparse.csc_array:
    """Times a matrix, it gives the sum of each group's rows."""
    weights = np.ones(len(groups), np.int32) if weights is None else weights
    entries = weights, groups.astype(np.int32), np.arange(len(groups) + 1, dtype=np.int32)
    return sparse.csc_array(entries, shape=(n_groups, len(groups)))


def mean_by(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean of each group's rows, in float32. It is zero for a group with none."""
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), rows.shape[1]))
    _add_rows(groups.astype(np.int64), np.require(rows, np.float32, ["C", "W"]), sums)
    return (sums / sizes.clip(1)[:, None]).astype(np.float32)


@lean_kernel
def _add_rows(groups: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        own, values = sums[groups[row]], rows[row]
        for column in range(len(values)):
            own[column] += values[column]


def least_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    least = np.full(groups.max() + 1, np.inf)
    np.minimum.at(least, groups, values)
    return least


def quantile_by(groups: np.ndarray, values: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Each group's least value with at least this share of the others under it, or zero."""
    sizes = np.bincount(groups)
    places = np.cumsum(sizes) - sizes + np.ceil(share * (sizes - 1)).astype(int)
    return np.where(sizes > 0, values[np.lexsort([values, groups])[places]], 0)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same groups as int32 from 0 with no gaps. -1, for no group, stays."""
    is_used = np.zeros(labels.max(initial=-1) + 2, bool)
    is_used[labels] = True
    numbers = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    numbers[-1] = -1
    return numbers[labels]


def cross_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The contingency table of two labellings from 0."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    cells = first * np.int64(shape[1]) + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
