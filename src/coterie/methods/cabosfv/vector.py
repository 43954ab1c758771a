"""The paper's sparse feature vector (section 2), one at a time and many in flat arrays."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import Self, overload

import numpy as np

from coterie.data.baskets import Baskets, has_repeats
from coterie.data.state import State, require, require_array, require_lists
from coterie.data.vocabulary import Vocabulary

MOST_ROWS = 1 << 40  # keeps the kernels' products inside 64 bits


@dataclass(frozen=True)
class SparseFeatureVector:
    """All that CABOSFV keeps of a set of rows. Two vectors add to the vector of both sets.

    Examples
    --------
    >>> pair = SparseFeatureVector.of("abc") + SparseFeatureVector.of("abd")
    >>> pair.size, sorted(pair.shared_items), sorted(pair.varying_items), pair.dissimilarity
    (2, ['a', 'b'], ['c', 'd'], Fraction(1, 2))
    """

    size: int
    shared_items: frozenset[Hashable]  # the paper's S: in every row
    varying_items: frozenset[Hashable] = frozenset()  # its NS: in some rows, and not in all

    @classmethod
    def of(cls, row: Iterable[Hashable]) -> Self:
        """The vector of a single row."""
        return cls(1, frozenset(row))

    @property
    def dissimilarity(self) -> Fraction | float:
        """The paper's SFD, exactly. It is infinite where the rows share nothing."""
        if not self.shared_items:
            return inf
        return Fraction(len(self.varying_items), self.size * len(self.shared_items))

    def __add__(self, other: SparseFeatureVector) -> SparseFeatureVector:
        if not isinstance(other, SparseFeatureVector):
            return NotImplemented
        shared = self.shared_items & other.shared_items
        seen = self.shared_items | self.varying_items | other.shared_items | other.varying_items
        return SparseFeatureVector(self.size + other.size, shared, seen - shared)


class Vectors(State):
    """Vector `v` has the items at `indices[starts[v]:starts[v + 1]]`, the shared ones first."""

    sizes: np.ndarray
    n_shared: np.ndarray
    starts: np.ndarray
    indices: np.ndarray
    items: Vocabulary

    def __post_init__(self) -> None:
        require_array(self.sizes, np.int64, [None], low=1, high=MOST_ROWS)
        require_array(self.n_shared, np.int64, self.sizes.shape, low=1)
        require_array(self.indices, np.int32, [None], low=0, high=len(self.items))
        require_lists(self.starts, len(self.sizes), len(self.indices))
        require((self.n_shared <= np.diff(self.starts)).all(), "no more shared items than items")
        repeats = has_repeats(self.starts, self.indices, len(self.items))
        require(not repeats, "each item once in a vector")

    @classmethod
    def none(cls, items: Vocabulary) -> Self:
        empty = np.empty(0, np.int64)
        return cls(empty, empty, np.zeros(1, np.int64), np.empty(0, np.int32), items)

    @property
    def n_micro_clusters(self) -> int:
        return len(self.sizes)

    @property
    def unions(self) -> Baskets:
        """Every item of each vector."""
        return Baskets(self.starts, self.indices, self.items)

    def take(self, positions: np.ndarray) -> Self:
        unions = self.unions.take(positions)
        sizes, n_shared = self.sizes[positions], self.n_shared[positions]
        return type(self)(sizes, n_shared, unions.starts, unions.indices, self.items)


class VectorList(Sequence[SparseFeatureVector]):
    """Makes each vector when it is asked for, since there can be one for every row."""

    def __init__(self, vectors: Vectors, cluster_of: np.ndarray) -> None:
        self._vectors, self._by_cluster = vectors, cluster_of.argsort()
        self._starts = np.bincount(cluster_of + 1).cumsum()

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, position: int) -> SparseFeatureVector: ...
    @overload
    def __getitem__(self, position: slice) -> list[SparseFeatureVector]: ...
    def __getitem__(self, position: int | slice) -> SparseFeatureVector | list[SparseFeatureVector]:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        cluster = range(len(self))[position]
        # Clusters that the user has combined add up, and leave numbers that have no rows.
        own = self._vectors.take(self._by_cluster[slice(*self._starts[cluster : cluster + 2])])
        vectors = [
            SparseFeatureVector(int(size), frozenset(items[:n_shared]), frozenset(items[n_shared:]))
            for size, n_shared, items in zip(own.sizes, own.n_shared, own.unions, strict=True)
        ]
        return sum(vectors[1:], vectors[0]) if vectors else SparseFeatureVector(0, frozenset())
