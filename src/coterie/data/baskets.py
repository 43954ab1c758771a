"""Rows that are sets of items."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from coterie.data.hashing import hash_baskets, splitmix
from coterie.data.table import (
    Positions,
    Table,
    join_ones,
    join_passthrough,
    take_passthrough,
    take_weights,
)
from coterie.data.vocabulary import Vocabulary
from coterie.kernels.groupby import count_by, looked_up
from coterie.kernels.jit import kernel
from coterie.kernels.threads import map_blocks

# Where items came from: lists, columns of counts (the item is the column's name or number),
# or columns of categories (the item is the pair of column name and value).
Form = Literal["items", "counts", "cells"]

BLOCK_ROWS = 1 << 15  # long enough to hide a thread's start, short enough to share out evenly


@dataclass(frozen=True, repr=False)
class Baskets:
    """Row `r` holds the items at `indices[starts[r]:starts[r + 1]]`, each once, in any order."""

    starts: np.ndarray  # int64
    indices: np.ndarray  # int32 positions in `items`
    items: Vocabulary
    form: Form = "items"
    passthrough: Table | None = None  # columns that only describe the clusters
    counts: np.ndarray | None = None  # float32 above 0 for each entry, or None if all are 1
    weights: np.ndarray | None = None  # float64 by row, or None if every row counts once

    @classmethod
    def from_entries(
        cls,
        starts: np.ndarray,
        indices: np.ndarray,
        items: Vocabulary,
        counts: np.ndarray | None = None,
        positions: np.ndarray | None = None,
    ) -> Self:
        """From rows that may hold -1 for none, or repeat an item, whose counts then add up.

        With `positions`, an index stands for the item at that place. It may overwrite the arrays.
        """
        starts = np.require(starts, np.int64, ["C", "W"])
        indices = np.require(indices, np.int32, ["C", "W"])
        given = np.empty(0, np.float32) if counts is None else np.require(counts, "f4", ["C", "W"])
        added = np.zeros(len(indices), np.float32)  # its pages cost nothing until a repeat
        places = np.full(len(items), -1, np.int64)
        moved = np.require(() if positions is None else positions, np.int32, ["C", "W"])
        if _add_repeats(starts, indices, moved, given, added, places) or counts is not None:
            counts = added[: starts[-1]]
            counts += given[: starts[-1]] if len(given) else 1
        return cls(starts, indices[: starts[-1]], items, counts=as_counts(counts))

    def replace(self, **fields: Any) -> Self:
        return replace(self, **fields)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[list[Hashable]]:
        for start, stop in pairwise(self.starts):
            yield self.items.values[self.indices[start:stop]].tolist()

    def __repr__(self) -> str:
        return f"<Baskets of {len(self):,} rows and {len(self.items):,} items>"

    @property
    def n_cells(self) -> int:
        return len(self.indices)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def take(self, positions: Positions) -> Self:
        """Some rows, over the same items."""
        firsts = self.starts[:-1][positions]
        starts = np.zeros(len(firsts) + 1, np.int64)
        np.cumsum(self.starts[1:][positions] - firsts, out=starts[1:])
        indices = np.empty(starts[-1], np.int32)
        counts = None if self.counts is None else np.empty(starts[-1], np.float32)
        firsts = np.ascontiguousarray(firsts)

        def copy_block(start: int, stop: int) -> None:
            _copy_rows(self.indices, firsts[start:stop], starts[start:], indices)
            if self.counts is not None and counts is not None:  # as int32, to share the kernel
                source, target = self.counts.view(np.int32), counts.view(np.int32)
                _copy_rows(source, firsts[start:stop], starts[start:], target)

        map_blocks(copy_block, len(firsts), BLOCK_ROWS)
        passthrough = take_passthrough(self.passthrough, positions)
        return replace(
            self,
            starts=starts,
            indices=indices,
            passthrough=passthrough,
            counts=counts,
            weights=take_weights(self.weights, positions),
        )

    def to_look_up(self) -> tuple[np.ndarray, Vocabulary]:
        """`indices` and `items`, or for a few rows of a wide matrix, just their entries' items."""
        if self.n_cells < len(self.items):
            return np.arange(self.n_cells, dtype=np.int32), self.items.take(self.indices)
        return self.indices, self.items

    def indices_in(self, items: Vocabulary) -> np.ndarray:
        """Each entry's position in another vocabulary, or -1. It may be a view: only read it."""
        if items is self.items:
            return self.indices
        indices, own = self.to_look_up()
        return looked_up(items.find(own), indices)

    def matrix(self) -> sparse.csr_array:
        """Of booleans, with a column for each item."""
        starts = self.starts.astype(np.int32 if self.n_cells < 2**31 else np.int64)
        entries = np.ones(self.n_cells, bool), self.indices, starts
        return sparse.csr_array(entries, (len(self), len(self.items)))

    def held_items(self) -> np.ndarray:
        """The positions of the items that some row holds."""
        return np.flatnonzero(self._item_counts() > 0)

    def renumbered(self, positions: np.ndarray, items: Vocabulary) -> Self:
        """Over other items, where `positions` gives each present item's new place, or -1."""
        counts = None if self.counts is None else self.counts.copy()
        rows = self.from_entries(self.starts.copy(), self.indices.copy(), items, counts, positions)
        return replace(rows, form=self.form, passthrough=self.passthrough, weights=self.weights)

    def folded(self) -> Self:
        """With one item for all the spellings of a value."""
        items, positions = self.items.folded(self._item_counts)
        return (
            replace(self, items=items) if positions is None else self.renumbered(positions, items)
        )

    def compact(self) -> Self:
        """Over just the items that occur, numbered by hash, so row order leaves no trace."""
        used = self.held_items()
        used = used[np.argsort(self.items.hashes[used])]
        positions = np.empty(len(self.items), np.int32)
        positions[used] = np.arange(len(used))
        return replace(
            self, indices=looked_up(positions, self.indices), items=self.items.take(used)
        )

    def _item_counts(self) -> np.ndarray:
        return count_by(self.indices, len(self.items))[:-1]

    def followed_by(self, other: Baskets) -> Self:
        items, positions = self.items.union(other.items)
        return replace(
            self,
            starts=np.concatenate([self.starts, other.starts[1:] + self.starts[-1]]),
            indices=np.concatenate([self.indices, looked_up(positions, other.indices)]),
            items=items,
            passthrough=join_passthrough(self.passthrough, other.passthrough),
            counts=join_ones(self.counts, self.n_cells, other.counts, other.n_cells),
            weights=join_ones(self.weights, len(self), other.weights, len(other)),
        )

    def hashes(self) -> np.ndarray:
        """A uint64 for each row's content."""
        hashes, item_hashes = np.empty(len(self), np.uint64), self.items.hashes

        def hash_block(start: int, stop: int) -> None:
            starts, found = self.starts[start:], hashes[start:stop]
            if self.counts is None:
                hash_baskets(starts, self.indices, item_hashes, found)
            else:
                _sum_counted_hashes(starts, self.indices, self.counts, item_hashes, found)
                found[:] = splitmix(found)

        map_blocks(hash_block, len(self), BLOCK_ROWS)
        return hashes


Rows = Baskets | Table


def as_counts(values: np.ndarray | None) -> np.ndarray | None:
    """Values above zero as the `counts` of baskets."""
    if values is None or not len(values):
        return None
    with np.errstate(over="ignore"):
        counts, limits = np.require(values, np.float32, ["C", "W"]), np.finfo(np.float32)
    least, most = counts.min(), counts.max()
    if least < limits.tiny or most > limits.max:
        counts = counts.clip(limits.tiny, limits.max)
    return None if least == 1 == most else counts


def has_repeats(starts: np.ndarray, indices: np.ndarray, n_values: int) -> bool:
    """Whether any list holds a value twice."""
    rows = Baskets.from_entries(starts.copy(), indices.copy(), Vocabulary(np.arange(n_values)))
    return rows.n_cells < len(indices)


@kernel
def _add_repeats(
    starts: np.ndarray,
    indices: np.ndarray,
    positions: np.ndarray,
    counts: np.ndarray,
    added: np.ndarray,
    places: np.ndarray,
) -> bool:
    """Keep each item's first entry in a row, and sum the counts of its later ones in `added`.

    `positions` and `counts` may be empty. `places` is where each item was last kept.
    """
    kept = start = 0
    has_repeat = False
    for row in range(len(starts) - 1):
        first, stop = kept, starts[row + 1]
        for entry in range(np.uint64(start), np.uint64(stop)):
            item = indices[entry]
            if len(positions) and item >= 0:
                item = positions[np.uint32(item)]
            if item < 0:
                continue
            if places[np.uint32(item)] >= first:
                added[places[item]] += counts[entry] if len(counts) else np.float32(1)
                has_repeat = True
                continue
            places[np.uint32(item)], indices[np.uint64(kept)] = kept, item
            if len(counts):
                counts[kept] = counts[entry]
            kept += 1
        start, starts[row + 1] = stop, kept
    return has_repeat


@kernel
def _sum_counted_hashes(
    starts: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    item_hashes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """An entry whose count is 1 adds just its item's hash, as it does in rows without counts."""
    one = np.float32(1).view(np.uint32)
    for row in range(len(sums)):
        total = np.uint64(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            own = item_hashes[np.uint32(indices[entry])]
            change = own * np.uint64(np.float32(counts[entry]).view(np.uint32) ^ one)
            total += own + (change ^ (change >> np.uint64(29)))
        sums[row] = total


@kernel
def _copy_rows(
    source: np.ndarray, firsts: np.ndarray, starts: np.ndarray, indices: np.ndarray
) -> None:
    for row in range(len(firsts)):
        first, start = np.uint64(firsts[row]), np.uint64(starts[row])
        for offset in range(np.uint64(starts[row + 1] - starts[row])):
            indices[start + offset] = source[first + offset]
