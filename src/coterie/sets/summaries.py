"""Weighted rows, and the additive summaries of groups of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from coterie.jit import kernel
from coterie.sets.scoring import Scorer

UNIT = 1024  # votes to a nat


@dataclass(frozen=True)
class WeightedRows:
    by_row: sparse.csr_array
    starts: np.ndarray
    indices: np.ndarray
    item_starts: np.ndarray
    item_rows: np.ndarray
    weights: np.ndarray
    length: float

    @classmethod
    def of(cls, starts, indices, n_items, weights) -> Self:
        matrix = sparse.csr_array(
            (np.ones(len(indices), bool), indices, starts), (len(weights), n_items)
        )
        columns = matrix.tocsc()
        length = float(weights @ np.diff(starts) / weights.sum())
        return cls(
            matrix,
            starts,
            indices,
            columns.indptr.astype(np.int64),
            columns.indices.astype(np.int32),
            weights,
            length,
        )

    def __len__(self):
        return len(self.weights)

    def tally(self, labels, n_groups):
        shares = self.length / np.maximum(np.diff(self.starts), 1)
        starts = np.zeros(len(self.item_starts), np.int64)
        groups, masses = (
            np.empty(len(self.indices), np.int32),
            np.empty(len(self.indices), np.float32),
        )
        own = np.zeros(len(self))
        _tally(
            self.item_starts,
            self.item_rows,
            labels.astype(np.int32),
            shares * self.weights,
            shares,
            np.zeros(n_groups),
            starts,
            groups,
            masses,
            own,
        )
        sizes = np.bincount(labels + 1, self.weights, n_groups + 1)[1:]
        return (
            starts,
            groups[: starts[-1]],
            masses[: starts[-1]],
            sizes,
            own / np.maximum(np.diff(self.starts), 1),
        )


def scorer(starts, groups, masses, sizes, length):
    votes = (np.log1p(masses) * UNIT + 1).astype(np.int32)
    return Scorer.of(
        starts, groups, votes, UNIT * (np.log(sizes + 1e-9) / length - np.log1p(sizes))
    )


@kernel
def _tally(item_starts, item_rows, labels, row_masses, shares, totals, starts, groups, masses, own):
    filled = 0
    for item in range(len(starts) - 1):
        for cell in range(item_starts[item], item_starts[item + 1]):
            row = item_rows[cell]
            group = labels[row]
            if group >= 0:
                if not totals[group]:
                    groups[filled] = group
                    filled += 1
                totals[group] += row_masses[row]
        for cell in range(item_starts[item], item_starts[item + 1]):
            row = item_rows[cell]
            if labels[row] >= 0:
                own[row] += np.log(np.float32(1 + totals[labels[row]] - shares[row]))
        for entry in range(starts[item], filled):
            masses[entry], totals[groups[entry]] = totals[groups[entry]], 0
        starts[item + 1] = filled


@kernel
def overlaps(starts, groups, masses, shared):
    for item in range(len(starts) - 1):
        for one in range(starts[item], starts[item + 1]):
            a = np.float64(masses[one])
            for two in range(starts[item], one):
                b = np.float64(masses[two])
                shared[groups[one], groups[two]] += a * np.log(1 + b / a) + b * np.log(1 + a / b)
