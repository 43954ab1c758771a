"""The rows that a fit learns from, and their moves between groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.kernels.jit import lean_kernel
from coterie.methods.sets.scoring import Scorer
from coterie.methods.sets.smoothing import COUNTS, Smoothing
from coterie.methods.sets.summaries import Summaries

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
        )

    @cached_property
    def indices(self) -> np.ndarray:
        """Each row's items as int32. They are sorted, so their given order leaves no trace."""
        return self._by_item().T.tocsr().indices.astype(np.int32)

    @cached_property
    def background(self) -> np.ndarray:
        """Each item's share of the mass."""
        return self._by_item() @ (self.weights / self.lengths) / self.weights.sum()

    def _by_item(self) -> sparse.csr_array:
        entries = np.ones(len(self.item_rows), bool), self.item_rows, self.item_starts
        return sparse.csr_array(entries, (self.n_items, len(self)))

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_items(self) -> int:
        return len(self.item_starts) - 1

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
        room = len(self.item_rows) + 1
        groups, masses = np.empty(room, np.int32), np.empty(room, np.float32)
        row_scale = item_scale = votes[:0]
        if smoothing is not None:
            scale, _ = smoothing.scales(np.maximum(sizes - 1, TINY), self.length)
            row_scale, item_scale = np.append(scale, 0)[labels], self._item_scale(smoothing)
        grains, odds = self.weights / self.lengths, np.ones(len(self))
        _summarise(
            self.item_starts, self.item_rows, labels, grains, 1 / self.lengths, item_scale,
            row_scale, np.zeros(len(sizes) + 1), np.empty(len(self), np.uint32),
            starts, groups, masses, votes, odds,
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
    labels = labels.astype(np.int32)
    _renumber(labels, np.zeros(labels.max(initial=0) + 2, np.int32))
    return labels


def entropy(sizes: np.ndarray) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-shares @ np.log(shares))


@lean_kernel
def _renumber(labels: np.ndarray, numbers: np.ndarray) -> None:
    for label in labels:
        numbers[label + 1] = 1
    numbers[0] = -1
    for slot in range(1, len(numbers)):
        numbers[slot] += numbers[slot - 1]
    for row in range(len(labels)):
        labels[row] = numbers[labels[row] + 1]


@lean_kernel
def _summarise(
    item_starts: np.ndarray, item_rows: np.ndarray, labels: np.ndarray,
    row_masses: np.ndarray, copy_masses: np.ndarray, item_scale: np.ndarray, row_scale: np.ndarray,
    totals: np.ndarray, slots: np.ndarray,
    starts: np.ndarray, groups: np.ndarray, masses: np.ndarray, votes: np.ndarray, odds: np.ndarray,
) -> None:  # fmt: skip
    """A group's slot in `totals` is its number plus one, so that rows in none need no branch."""
    filled = np.uint64(0)
    for item in range(len(starts) - 1):
        rows = item_rows[item_starts[item] : item_starts[item + 1]]
        for cell in range(len(rows)):  # apart, since a store whose place comes late holds up loads
            slots[cell] = labels[np.uint32(rows[cell])] + 1
        for cell in range(len(rows)):
            totals[slots[cell]] += row_masses[np.uint32(rows[cell])]
        totals[0] = 0
        for cell in range(len(rows) if len(row_scale) else 0):
            row = np.uint32(rows[cell])
            rest = totals[slots[cell]] - copy_masses[row]
            product = odds[row] * (1 + rest * item_scale[item] * row_scale[row])
            if product > HUGE:  # a product for each item is far cheaper than a log
                votes[row] += np.log(product)
                product = 1.0
            odds[row] = product
        by_rows = len(rows) < len(totals)
        for place in range(min(len(rows), len(totals))):
            slot = slots[place] if by_rows else np.uint32(place)
            total, totals[slot] = totals[slot], 0
            groups[filled], masses[filled] = np.int32(slot) - 1, total
            filled += np.uint64(total > 0)
        starts[item + 1] = filled
