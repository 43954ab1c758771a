"""The tree over a default's leaves, and what leaves must be able to do."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from coterie.data.state import State, require, require_array
from coterie.methods.interface import MicroClusters, Trend


class Leaves(Protocol):
    """Additive summaries of small groups of rows. Immutable, and a `State`."""

    def __len__(self) -> int: ...

    def assign(self, rows: Any) -> np.ndarray:
        """The int32 leaf of each row, or -1. It depends on that row's content alone."""

    def absorb(self, rows: Any) -> tuple[Self, np.ndarray]:
        """Add each row of a known kind to its leaf. The mask marks the new kinds, left out."""

    def join(self, other: Self) -> tuple[Self, np.ndarray]:
        """Add leaves learned apart, and say where each went.

        A leaf of a known kind adds into one of these, which keep their places. The rest follow.
        """


class Dendrogram(State):
    """The order in which leaves merge.

    Merge `i` joins the group that holds leaf `merges[i, 0]` with the one that holds
    `merges[i, 1]`. So the first `n_leaves - k` merges leave `k` groups.
    """

    merges: np.ndarray  # int32, (n_leaves - 1, 2)
    trend: Trend

    def __post_init__(self) -> None:
        require_array(self.merges, np.int32, [None, 2], low=0, high=self.merges.size // 2 + 1)
        useful, _ = _spanning(self.merges.tolist(), self.n_leaves)
        require(len(useful) == len(self.merges), "merges that form a tree")

    @property
    def n_leaves(self) -> int:
        return len(self.merges) + 1

    def cut(self, n_groups: int) -> np.ndarray:
        """The group of each leaf, from 0."""
        _, roots = _spanning(self.merges[: self.n_leaves - n_groups].tolist(), self.n_leaves)
        return np.unique(roots, return_inverse=True)[1]

    def graft(self, other: "Dendrogram", places: np.ndarray, group_of: np.ndarray) -> "Dendrogram":
        """Take in a tree whose leaves now stand at `places`, so that `group_of` is a level."""
        _, firsts, groups = np.unique(group_of, return_index=True, return_inverse=True)
        leaves = np.arange(len(group_of))
        to_first = np.column_stack([firsts[groups], leaves])
        to_root = np.column_stack([np.zeros_like(leaves), leaves])
        pairs = np.concatenate([self.merges, places[other.merges], to_first, to_root])
        between = groups[pairs[:, 0]] != groups[pairs[:, 1]]
        useful, _ = _spanning(pairs[np.argsort(between, kind="stable")].tolist(), len(group_of))
        return Dendrogram(np.array(useful, np.int32).reshape(-1, 2), self.trend)


L = TypeVar("L", bound=Leaves)


class Hierarchy(MicroClusters, Generic[L]):
    leaves: L
    tree: Dendrogram

    def __post_init__(self) -> None:
        require(len(self.leaves) == self.tree.n_leaves, "a tree over all leaves")

    @property
    def n_micro_clusters(self) -> int:
        return len(self.leaves)

    def assign(self, rows: Any) -> np.ndarray:
        return self.leaves.assign(rows)

    @property
    def columns(self) -> Sequence[str] | None:
        return self.leaves.encoding.names if hasattr(self.leaves, "encoding") else None

    @property
    def columns_left_out(self) -> dict[str, str]:
        return getattr(self.leaves, "left_out", {})

    @property
    def trend(self) -> Trend:
        return self.tree.trend


def _spanning(pairs: Iterable[list[int]], n_leaves: int) -> tuple[list[list[int]], list[int]]:
    """Union-find: the pairs that joined two groups, and each leaf's lowest fellow at the end."""
    parent = list(range(n_leaves))

    def root(leaf: int) -> int:
        while parent[leaf] != leaf:
            parent[leaf] = parent[parent[leaf]]
            leaf = parent[leaf]
        return leaf

    useful = []
    for pair in pairs:
        low, high = sorted(map(root, pair))
        if low != high:
            parent[high] = low
            useful.append(pair)
    return useful, [root(leaf) for leaf in range(n_leaves)]
