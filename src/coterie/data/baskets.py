"""Rows that are sets of items."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from scipy import sparse

from coterie.data.hashing import hash_baskets
from coterie.data.table import Positions, Table, join_passthrough, take_passthrough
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

    @classmethod
    def from_entries(cls, starts: np.ndarray, indices: np.ndarray, items: Vocabulary) -> Self:
        """From rows that may repeat an item or hold -1 for none. It may overwrite both arrays."""
        starts = np.require(starts, np.int64, ["C", "W"])
        indices = np.require(indices, np.int32, ["C", "W"])
        _drop_repeats(starts, indices, np.full(len(items), -1, np.int64))
        return cls(starts, indices[: starts[-1]], items)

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
        firsts = np.ascontiguousarray(firsts)

        def copy_block(start: int, stop: int) -> None:
            _copy_rows(self.indices, firsts[start:stop], starts[start:], indices)

        map_blocks(copy_block, len(firsts), BLOCK_ROWS)
        passthrough = take_passthrough(self.passthrough, positions)
        return replace(self, starts=starts, indices=indices, passthrough=passthrough)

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

    def without_lone_items(self, copies: np.ndarray) -> Self:
        """Less the items that occur once, where row `r` occurs `copies[r]` times."""
        counts = self._item_counts() + self.take(np.flatnonzero(copies > 1))._item_counts()
        kept = np.flatnonzero(counts > 1)
        positions = np.full(len(self.items), -1, np.int32)
        positions[kept] = np.arange(len(kept))
        rows = self.from_entries(
            self.starts.copy(), looked_up(positions, self.indices), self.items.take(kept)
        )
        return replace(rows, form=self.form, passthrough=self.passthrough)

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

    def followed_by(self, other: "Baskets") -> Self:
        items, positions = self.items.union(other.items)
        return replace(
            self,
            starts=np.concatenate([self.starts, other.starts[1:] + self.starts[-1]]),
            indices=np.concatenate([self.indices, looked_up(positions, other.indices)]),
            items=items,
            passthrough=join_passthrough(self.passthrough, other.passthrough),
        )

    def hashes(self) -> np.ndarray:
        """A uint64 for each row's content."""
        hashes, item_hashes = np.empty(len(self), np.uint64), self.items.hashes

        def hash_block(start: int, stop: int) -> None:
            hash_baskets(self.starts[start:], self.indices, item_hashes, hashes[start:stop])

        map_blocks(hash_block, len(self), BLOCK_ROWS)
        return hashes


Rows = Baskets | Table


def has_repeats(starts: np.ndarray, indices: np.ndarray, n_values: int) -> bool:
    """Whether any list holds a value twice."""
    starts = starts.copy()
    _drop_repeats(starts, indices.copy(), np.full(n_values, -1, np.int64))
    return bool(starts[-1] < len(indices))


@kernel
def _drop_repeats(starts: np.ndarray, indices: np.ndarray, last_row: np.ndarray) -> None:
    kept = start = 0
    for row in range(len(starts) - 1):
        stop = starts[row + 1]
        for entry in range(start, stop):
            item = indices[entry]
            if item >= 0 and last_row[item] != row:
                last_row[item] = row
                indices[kept] = item
                kept += 1
        start, starts[row + 1] = stop, kept


@kernel
def _copy_rows(
    source: np.ndarray, firsts: np.ndarray, starts: np.ndarray, indices: np.ndarray
) -> None:
    for row in range(len(firsts)):
        first, start = np.uint64(firsts[row]), np.uint64(starts[row])
        for offset in range(np.uint64(starts[row + 1] - starts[row])):
            indices[start + offset] = source[first + offset]
