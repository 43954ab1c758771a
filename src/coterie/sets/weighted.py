"""The rows that a fit learns from, and their moves between groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.jit import kernel
from coterie.sets.scoring import Scorer
from coterie.sets.smoothing import COUNTS, Smoothing
from coterie.sets.summaries import Summaries

SETTLED = 0.005  # moves stop when a pass moves a smaller share of the rows
TINY, HUGE = 1e-9, 1e200


@dataclass(frozen=True)
class WeightedRows:
    """Rows and their transpose. A row of weight `w` counts as `w` equal rows."""

    starts: np.ndarray  # int64
    item_starts: np.ndarray  # int64
    item_rows: np.ndarray  # int32, rising within an item
    weights: np.ndarray
    lengths: np.ndarray  # at least 1, for division
    length: float  # the mean
    background: np.ndarray  # each item's share of the mass

    @classmethod
    def of(cls, baskets: Baskets, weights: np.ndarray) -> Self:
        by_item = baskets.matrix().tocsc()
        lengths = np.maximum(baskets.lengths, 1.0)
        return cls(
            baskets.starts,
            by_item.indptr.astype(np.int64),
            by_item.indices.astype(np.int32, copy=False),
            weights,
            lengths,
            float(weights @ lengths / weights.sum()),
            by_item.T @ (weights / lengths) / weights.sum(),
        )

    @cached_property
    def indices(self) -> np.ndarray:
        """Each row's items as int32. They are sorted, so their given order leaves no trace."""
        entries = np.ones(len(self.item_rows), bool), self.item_rows, self.item_starts
        return sparse.csc_array(entries, (len(self), self.n_items)).tocsr().indices.astype(np.int32)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_items(self) -> int:
        return len(self.background)

    def matrix(self) -> sparse.csr_array:
        entries = np.ones(len(self.indices)), self.indices, self.starts
        return sparse.csr_array(entries, (len(self), self.n_items))

    def idf(self) -> np.ndarray:
        frequencies = self.matrix().T @ self.weights
        return np.log((self.weights.sum() + 1) / frequencies)

    def sizes(self, labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels + 1, self.weights)[1:]

    def summarise(
        self, labels: np.ndarray, smoothing: Smoothing | None = None
    ) -> tuple[Summaries, np.ndarray]:
        """The groups' summaries, and given a smoothing, each row's votes for its own group.

        One copy of the row is left out first, or rare items would hold every row where it is.
        """
        sizes = self.sizes(labels)
        starts, votes = np.zeros(self.n_items + 1, np.int64), np.zeros(len(self))
        groups, masses = np.empty_like(self.item_rows), np.empty_like(self.item_rows, np.float32)
        row_scale = item_scale = votes[:0]
        if smoothing is not None:
            row_scale = smoothing.scales(np.maximum(sizes - 1, TINY), self.length)[0][labels]
            item_scale = self._item_scale(smoothing)
        grains, odds = self.weights / self.lengths, np.ones(len(self))
        _summarise(
            self.item_starts, self.item_rows, labels, grains, 1 / self.lengths, item_scale,
            row_scale, np.zeros(len(sizes)), starts, groups, masses, votes, odds,
        )  # fmt: skip
        filled = slice(starts[-1])
        grains = np.bincount(labels + 1, grains)[1:]
        votes += np.log(odds)
        return Summaries(starts, groups[filled], masses[filled], sizes, grains), votes

    def fits(self, labels: np.ndarray) -> tuple[Summaries, np.ndarray]:
        """The summaries, and how usual each row's items are in its group: their mean log share."""
        summaries, votes = self.summarise(labels, COUNTS)
        fits = votes / self.lengths - np.log(summaries.sizes - 1 + COUNTS.amount)[labels]
        return summaries, np.where(labels >= 0, fits, np.inf)

    def moved(self, labels: np.ndarray, smoothing: Smoothing, passes: int) -> np.ndarray:
        """The labels once each row has gone to its likeliest group. Emptied groups drop out."""
        positions = np.arange(self.n_items, dtype=np.int32)
        for _ in range(passes):
            summaries, own = self.summarise(labels, smoothing)
            scale, bias = smoothing.scales(summaries.sizes, self.length)
            scorer = Scorer.of(summaries, self._item_scale(smoothing), scale, bias)
            others, scores = scorer.best(self.starts, self.indices, positions, labels)
            own_bias = smoothing.scales(np.maximum(summaries.sizes - 1, TINY), self.length)[1]
            staying = own + self.lengths * (own_bias[labels] - bias.max())
            leaves = (others >= 0) & ((scores > staying) | (own <= 0))
            labels = renumbered(np.where(leaves, others, labels))
            if np.count_nonzero(leaves) <= SETTLED * len(self):
                break
        return labels

    def _item_scale(self, smoothing: Smoothing) -> np.ndarray:
        return 1 / self.background if smoothing.of_background else np.ones(self.n_items)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same groups as int32 from 0 with no gaps. -1, for no group, stays."""
    used = np.bincount(labels + 1) > 0
    used[0] = True
    return (np.cumsum(used) - 2).astype(np.int32)[labels + 1]


def entropy(sizes: np.ndarray) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-shares @ np.log(shares))


@kernel
def _summarise(
    item_starts: np.ndarray, item_rows: np.ndarray, labels: np.ndarray,
    row_masses: np.ndarray, copy_masses: np.ndarray, item_scale: np.ndarray, row_scale: np.ndarray,
    totals: np.ndarray, starts: np.ndarray, groups: np.ndarray, masses: np.ndarray,
    votes: np.ndarray, odds: np.ndarray,
) -> None:  # fmt: skip
    filled = np.uint64(0)
    for item in range(len(starts) - 1):
        first, stop = np.uint64(item_starts[item]), np.uint64(item_starts[item + 1])
        for cell in range(first, stop):
            row = np.uint32(item_rows[cell])
            if labels[row] >= 0:
                group = np.uint32(labels[row])
                groups[filled] = group  # kept only if the group is new to this item
                filled += np.uint64(totals[group] == 0)
                totals[group] += row_masses[row]
        if len(row_scale):
            for cell in range(first, stop):
                row = np.uint32(item_rows[cell])
                if labels[row] >= 0:
                    rest = totals[np.uint32(labels[row])] - copy_masses[row]
                    odds[row] *= 1 + rest * item_scale[item] * row_scale[row]
                    if odds[row] > HUGE:  # a product for each item is far cheaper than a log
                        votes[row] += np.log(odds[row])
                        odds[row] = 1
        for entry in range(np.uint64(starts[item]), filled):
            group = np.uint32(groups[entry])
            masses[entry], totals[group] = totals[group], 0
        starts[item + 1] = filled
