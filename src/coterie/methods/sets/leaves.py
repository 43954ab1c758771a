"""The leaves of a model of sets: they assign rows, and take in rows and other leaves."""

from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from coterie.data.baskets import Baskets, has_repeats
from coterie.data.hashing import hash_baskets
from coterie.data.state import State, require, require_array, require_lists
from coterie.data.vocabulary import Vocabulary
from coterie.methods.sets.scoring import Scorer
from coterie.methods.sets.seeds import seeded
from coterie.methods.sets.smoothing import Smoothing
from coterie.methods.sets.summaries import Summaries
from coterie.methods.sets.weighted import TINY, WeightedRows, renumbered

KNOWN = 0.6  # rows of two groups are of one kind from this share of the likeness within either
SUSPECTS = 4096  # of a batch's rows, those that fit worst are searched for new kinds
SUSPECTS_PER_GROUP = 16
LARGEST = 1e18  # bounds sizes and masses, so that their products stay finite


class SetLeaves(State):
    """A row goes to the leaf under which its items are likeliest.

    Pins serve a fit that was asked for more clusters than the votes can tell apart: the row whose
    known items hash to `pins[i]` belongs to leaf `pinned[i]`.
    """

    items: Vocabulary
    summaries: Summaries
    smoothing: Smoothing
    pins: np.ndarray  # uint64, rising
    pinned: np.ndarray  # int32

    def __post_init__(self) -> None:
        summaries = self.summaries
        require_array(summaries.sizes, np.float64, [None], low=TINY, high=LARGEST)
        require_array(summaries.grains, np.float64, [len(self)], low=TINY**2, high=LARGEST)
        require_array(summaries.groups, np.int32, [None], low=0, high=len(self))
        require_array(summaries.masses, np.float32, summaries.groups.shape, TINY**2, LARGEST)
        require_lists(summaries.starts, len(self.items), len(summaries.groups))
        repeats = has_repeats(summaries.starts, summaries.groups, len(self))
        require(len(self) and not repeats, "leaves that list an item once")
        require(self.smoothing.of_background, "leaves smoothed by the background")
        require_array(self.pins, np.uint64, [None])
        require_array(self.pinned, np.int32, self.pins.shape, low=0, high=len(self))

    @classmethod
    def of(cls, items: Vocabulary, summaries: Summaries, smoothing: Smoothing) -> Self:
        return cls(items, summaries, smoothing, np.zeros(0, np.uint64), np.zeros(0, np.int32))

    def with_pins(self, hashes: np.ndarray, leaves: np.ndarray | None = None) -> Self:
        """With these pins as well, by default one for each leaf. An earlier pin holds."""
        leaves = np.arange(len(hashes)) if leaves is None else leaves
        pins, firsts = np.unique(np.append(self.pins, hashes), return_index=True)
        return replace(
            self, pins=pins, pinned=np.append(self.pinned, leaves)[firsts].astype(np.int32)
        )

    def __len__(self) -> int:
        return len(self.summaries)

    def assign(self, rows: Baskets) -> np.ndarray:
        """The leaf of each row, or -1 if it shares no item with any."""
        return self._scored(rows)[0]

    def absorb(self, rows: Baskets) -> tuple[Self, np.ndarray]:
        """Add each row of a known kind to its leaf. The mask marks the new kinds, left out."""
        rows = rows.compact()
        labels, scores = self._scored(rows)
        is_full = rows.lengths > 0
        is_new = is_full & (labels < 0)
        fits = np.where(is_full, scores / np.maximum(rows.lengths, 1), np.inf)
        suspects = np.lexsort([rows.hashes(), fits])[: min(SUSPECTS, np.count_nonzero(is_full))]
        if len(suspects):
            is_new[suspects] |= self.of_new_kinds(rows.take(suspects))
        known = np.flatnonzero(is_full & ~is_new)
        if not len(known):
            return self, is_new
        rows = rows.take(known).compact()
        summaries, _ = WeightedRows.of(rows, np.ones(len(rows))).summarise(
            renumbered(labels[known])
        )
        return self._with(rows.items, summaries, np.unique(labels[known])), is_new

    def join(self, other: Self) -> tuple[Self, np.ndarray]:
        """Add leaves learned apart, and say where each went.

        A leaf of a known kind adds into the one most like it. The rest follow these.
        """
        places = self._kinds_of(other.items, other.summaries)
        is_new = places < 0
        places[is_new] = len(self) + np.arange(np.count_nonzero(is_new))
        joined = self._with(other.items, other.summaries, places)
        return joined.with_pins(other.pins, places[other.pinned]), places

    @cached_property
    def _scorer(self) -> Scorer:
        summaries = self.summaries
        length = summaries.sizes.sum() / summaries.grains.sum()
        scale, bias = self.smoothing.scales(summaries.sizes, length)
        return Scorer.of(summaries, 1 / np.maximum(summaries.background, TINY**2), scale, bias)

    def _scored(self, rows: Baskets) -> tuple[np.ndarray, np.ndarray]:
        indices, items = rows.to_look_up()
        positions = self.items.find(items)
        labels, scores = self._scorer.best(rows.starts, indices, positions)
        if len(self.pins):
            hashes = np.empty(len(rows), np.uint64)
            hash_baskets(rows.starts, indices, items.hashes * (positions >= 0), hashes)
            nearest = np.searchsorted(self.pins, hashes).clip(max=len(self.pins) - 1)
            labels = np.where(self.pins[nearest] == hashes, self.pinned[nearest], labels)
        return labels, scores

    def of_new_kinds(self, suspects: Baskets) -> np.ndarray:
        """Which rows are like no leaf. One noisy row says little, so they are judged in groups."""
        suspects = suspects.compact()
        rows = WeightedRows.of(suspects, np.ones(len(suspects)))
        labels = seeded(rows, -(-len(rows) // SUSPECTS_PER_GROUP), 0)
        labels = rows.moved(labels, self.smoothing, 2)
        places = self._kinds_of(suspects.items, rows.summarise(labels)[0])
        return (labels >= 0) & (places[labels] < 0)

    def _side_by_side(self, items: Vocabulary, others: Summaries) -> tuple[Vocabulary, Summaries]:
        """These leaves followed by other groups, over both vocabularies."""
        union, positions = self.items.union(items)
        own = self.summaries
        at_items = np.append(own.entry_items, positions[others.entry_items])
        at_groups = np.append(own.groups, others.groups + len(own))
        entries = np.append(own.masses, others.masses), (at_items, at_groups)
        matrix = sparse.csr_array(entries, (len(union), len(own) + len(others)))
        sizes, grains = np.append(own.sizes, others.sizes), np.append(own.grains, others.grains)
        return union, Summaries.from_matrix(matrix, sizes, grains)

    def _with(self, items: Vocabulary, others: Summaries, places: np.ndarray) -> Self:
        union, both = self._side_by_side(items, others)
        places = np.append(np.arange(len(self)), places)
        return replace(self, items=union, summaries=both.regrouped(places, places.max() + 1))

    def _kinds_of(self, items: Vocabulary, others: Summaries) -> np.ndarray:
        """The leaf that each other group is most like, or -1 if it is like none.

        The likeness of two groups is the mean idf-weighted overlap of a row from each.
        """
        _, both = self._side_by_side(items, others)
        idf = np.log1p(both.grains.sum() / both.sizes.sum() / np.maximum(both.background, TINY**2))
        within = both.likeness(idf)
        ours, theirs = slice(len(self)), slice(len(self), None)
        shares = (both.matrix * (1 / both.sizes)).tocsc()
        between = (shares[:, theirs].T @ (shares[:, ours] * idf[:, None])).tocoo()
        others_at, leaves_at = between.row, between.col
        closeness = between.data / np.sqrt(within[ours][leaves_at] + between.data)
        order = np.lexsort([leaves_at, -closeness])
        best = order[np.unique(others_at[order], return_index=True)[1]]
        lesser = np.minimum(within[theirs][others_at[best]], within[ours][leaves_at[best]])
        best = best[between.data[best] >= KNOWN * lesser]
        places = np.full(len(others), -1)
        places[others_at[best]] = leaves_at[best]
        return places
