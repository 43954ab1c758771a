"""The look of sets: micro-clusters as sums of rows, and the most similar of them."""

from functools import cached_property

import numpy as np
from scipy import sparse

from coterie.data.baskets import Baskets, has_repeats
from coterie.data.hashing import hash_baskets
from coterie.data.state import State, require, require_array, require_lists
from coterie.data.vocabulary import Vocabulary
from coterie.kernels.groupby import looked_up, membership
from coterie.kernels.threads import map_blocks
from coterie.methods.engine.looks import Look
from coterie.methods.sets.scoring import Scorer

BLOCK_ROWS = 1 << 13
LARGEST = 1e18  # bounds sizes and masses, so that their products stay finite


class FixedVotes(State):
    """How a model of format 1 assigns: by given votes, and some rows by the hash of their items."""

    votes: np.ndarray  # float32 by entry
    bias: np.ndarray  # float32 by micro-cluster
    pins: np.ndarray  # uint64, rising
    pinned: np.ndarray  # int32: the micro-cluster of each pin


class Profiles(Look):
    """A row goes to the hub, and then the micro-cluster, with which its cosine is highest.

    A row is its tf-idf vector. A group is the square root of its rows' mean, as in Hellinger's
    distance, so that its many rarer items count beside its few common ones.
    """

    items: Vocabulary
    idf: np.ndarray  # float32 by item, and last of an unknown one
    item_starts: np.ndarray  # int64: the entries of each item
    owners: np.ndarray  # int32: the micro-cluster of each entry
    masses: np.ndarray  # float32: the item's share of that micro-cluster's rows, each of length 1
    rates: np.ndarray  # float32: the share of those rows that hold it
    counts: np.ndarray | None  # float32: how often they do, on average; None if always once
    floors: np.ndarray  # float32 by hub: under this cosine a row is an outlier
    fixed: FixedVotes | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_array(self.idf, np.float32, [len(self.items) + 1], low=0, high=LARGEST)
        require_array(self.owners, np.int32, [None], low=0, high=len(self))
        require_lists(self.item_starts, len(self.items), len(self.owners))
        require(not has_repeats(self.item_starts, self.owners, len(self)), "each item once")
        for values in self.masses, self.rates, self.rates if self.counts is None else self.counts:
            require_array(values, np.float32, self.owners.shape, low=0, high=LARGEST)
        require_array(self.floors, np.float32, [self.n_hubs])
        if (fixed := self.fixed) is not None:
            require(self.n_hubs == len(self), "a hub for each micro-cluster")
            require_array(fixed.votes, np.float32, self.owners.shape)
            require_array(fixed.bias, np.float32, [len(self)])
            require_array(fixed.pins, np.uint64, [None])
            require_array(fixed.pinned, np.int32, fixed.pins.shape, low=0, high=len(self))

    def _by_item(self, values: np.ndarray) -> sparse.csr_array:
        shape = len(self.items), len(self)
        return sparse.csr_array((values, self.owners, self.item_starts), shape)

    @cached_property
    def votes(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """What an item adds to a row's score for each hub, and for each micro-cluster."""
        if self.fixed is not None:
            return self._by_item(self.fixed.votes), self._by_item(self.fixed.votes)
        masses = self._by_item(self.masses)
        hubs = sparse.csr_array(masses @ membership(self.hub_of, self.n_hubs).T, dtype=np.float32)
        return self._hellinger(hubs), self._hellinger(masses)

    def _hellinger(self, masses: sparse.csr_array) -> sparse.csr_array:
        totals = np.bincount(masses.indices, masses.data, masses.shape[1]).astype(np.float32)
        roots = np.sqrt(masses.data / (totals[masses.indices] + np.float32(1e-30)))
        roots *= np.repeat(self.idf[:-1], np.diff(masses.indptr))
        return sparse.csr_array((roots, masses.indices, masses.indptr), masses.shape)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.of(*self.votes, self.starts, self.fixed.bias if self.fixed else None)

    @cached_property
    def _hub_scorer(self) -> Scorer:
        hubs, starts = self.votes[0], np.arange(self.n_hubs + 1)
        return self._scorer if self.n_hubs == len(self) else Scorer.of(hubs, hubs, starts)

    def scored(
        self, rows: Baskets, n_hubs: int = 0, to_hubs: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's micro-cluster or hub, and its cosine with its hub and the first `n_hubs`."""
        indices, items = rows.to_look_up()
        positions = self.items.find(items)
        squares = np.square(self.idf[positions])
        found, cosines = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
        by_hub = np.empty((len(rows), n_hubs), np.float32)
        scorer = self._hub_scorer if to_hubs else self._scorer

        def score_block(start: int, stop: int) -> None:
            starts = rows.starts[start : stop + 1]
            entries, block = slice(starts[0], starts[-1]), slice(start, stop)
            is_flat = rows.counts is None or self.fixed is not None
            amounts = squares[:0] if is_flat else damped(rows.counts[entries])  # type: ignore[index]
            results = found[block], cosines[block], by_hub[block]
            scorer.score(
                starts - starts[0], indices[entries], amounts, positions, squares, *results
            )

        map_blocks(score_block, len(rows), BLOCK_ROWS)
        if self.fixed is not None and len(pins := self.fixed.pins):
            hashes, known = np.empty(len(rows), np.uint64), self.items.hashes[positions]
            hash_baskets(rows.starts, indices, known * (positions >= 0), hashes)
            nearest = np.searchsorted(pins, hashes).clip(max=len(pins) - 1)
            found = np.where(pins[nearest] == hashes, self.fixed.pinned[nearest], found)
        return found, cosines, by_hub

    def assign(self, rows: Baskets, keep_far: bool = False, to_hubs: bool = False) -> np.ndarray:
        found, cosines, _ = self.scored(rows, to_hubs=to_hubs)
        if keep_far:  # a row that shares no item is as like the first cluster as any
            found[(found < 0) & (rows.lengths > 0)] = 0
        elif self.floors.any():
            floors = self.floors if to_hubs else self.floors[self.hub_of]
            found[cosines < looked_up(floors, found)] = -1
        firsts = np.append(self.starts[:-1], -1).astype(np.int32)
        return looked_up(firsts, found) if to_hubs else found

    def affinities(self, rows: Baskets) -> np.ndarray:
        return self.scored(rows, self.n_hubs, to_hubs=True)[2]

    def stand_ins(self, counts: np.ndarray, random: np.random.Generator) -> Baskets:
        """Each item goes to its share of a micro-cluster's rows, in strides from a random one."""
        sizes = counts[self.owners]
        held = np.minimum(self.rates * sizes + random.random(len(sizes)), sizes).astype(int)
        entries = np.repeat(np.arange(len(held)), held)
        turns = np.arange(len(entries)) - np.repeat(np.cumsum(held) - held, held)
        strides = PRIMES[random.integers(len(PRIMES), size=len(held))]  # they visit each row once
        places = random.integers(1 << 30, size=len(held))[entries] + turns * strides[entries]
        rows = (np.cumsum(counts) - counts)[self.owners[entries]] + places % sizes[entries]
        items = np.repeat(np.arange(len(self.items)), np.diff(self.item_starts))[entries]
        amounts = np.ones(len(rows), np.float32) if self.counts is None else self.counts[entries]
        matrix = sparse.csr_array((amounts, (rows, items)), (counts.sum(), len(self.items)))
        given = None if self.counts is None else matrix.data
        return Baskets.from_entries(matrix.indptr, matrix.indices, self.items, given)


PRIMES = np.array([n for n in range(100_003, 101_000, 2) if all(n % d for d in range(3, 318, 2))])


def damped(counts: np.ndarray) -> np.ndarray:
    """Term frequency: 1 for an item held once, 2 for three times, 3 for seven."""
    return np.log2(1 + counts)
