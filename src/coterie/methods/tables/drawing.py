"""The order in which to learn from a sample's rows, whatever the units and unused columns."""

from collections.abc import Sequence

import numpy as np

from coterie.data.distinct import distinct
from coterie.data.hashing import splitmix
from coterie.data.sample import Sample, keys
from coterie.data.table import Column, Table


def draw(sample: Sample[Table], names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Positions of the rows that differ in these columns, and how many rows each stands for.

    Every head of the positions is a fair sample.
    """
    rows = sample.rows
    if len(names) == len(rows.names):
        firsts, weights = np.arange(len(rows)), sample.weights
    else:
        hashes = rows.select(names).hashes()
        _, firsts, same = np.unique(hashes, return_index=True, return_inverse=True)
        weights = np.bincount(same, sample.weights)
    if not sample.is_whole:  # which rows it holds already depends on their units
        order = np.argsort(firsts)
        return firsts[order], weights[order]
    hashes = np.zeros(len(firsts), np.uint64)
    for name in names:
        hashes = splitmix(hashes + _unit_free(rows.columns[name])[firsts])
        if len(distinct(hashes)) == len(hashes):
            break
    order = np.argsort(keys(~hashes, weights))
    return firsts[order], weights[order]


def _unit_free(column: Column) -> np.ndarray:
    if column.kind == "category":
        return column.category_hashes()
    return np.unique(column.values, return_inverse=True)[1].astype(np.uint64)
