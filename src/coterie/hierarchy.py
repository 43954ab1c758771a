"""What the two defaults share: sample, learn leaves and their tree, cut, assign, and stream."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from coterie import progress
from coterie.base import Clusterer, Tally, check_count, require_rows
from coterie.data.baskets import Rows
from coterie.data.batches import Batches, InMemory
from coterie.data.convert import Names
from coterie.data.sample import Sample
from coterie.errors import DataError
from coterie.state import State, require
from coterie.threads import serial_blas
from coterie.tree import Leaves, Tree, Trend

L = TypeVar("L", bound=Leaves)


class Hierarchy(State, Generic[L]):
    leaves: L
    tree: Tree

    def __post_init__(self) -> None:
        require(len(self.leaves) == self.tree.n_leaves, "a tree over all leaves")

    @property
    def n_parts(self) -> int:
        return len(self.leaves)


class HierarchyClusterer(Clusterer):
    """A subclass says only how to learn leaves and their tree from a sample."""

    _state: Hierarchy[Any]
    _sample: Sample[Any] | None  # a loaded model has none

    def __init__(
        self, n_clusters: int | None = None, *, columns: Names = None, ignore: Names = None
    ) -> None:
        self.n_clusters = n_clusters
        self.columns = columns
        self.ignore = ignore

    @abstractmethod
    def _learn(self, sample: Sample[Any], n_clusters: int | None) -> tuple[Leaves, Tree, int]:
        """Leaves, their tree, and the number of clusters to cut it at.

        Each leaf is assigned at least one row of the sample. There are at least `n_clusters`
        leaves if the sample has that many distinct rows.
        """

    def _check_parameters(self) -> None:
        check_count("n_clusters", self.n_clusters, optional=True)

    def _parts_of(self, rows: Rows) -> np.ndarray:
        return self._state.leaves.assign(rows)

    def _trend(self) -> Trend:
        return self._state.tree.trend

    def _fit(self, batches: Batches) -> None:
        self._sample = batches.total("Sampling", Sample.of)
        require_rows(self._sample.rows)
        progress.report("Learning")
        with serial_blas():
            leaves, tree, n_clusters = self._learn(self._sample, self.n_clusters)
        if self.n_clusters is not None and self.n_clusters > len(leaves):
            raise DataError(
                f"{self.n_clusters} clusters were asked for, "
                f"but the rows can be told apart into only {len(leaves)}."
            )
        self._state = Hierarchy(leaves, tree)
        parts, tally = self._assign(batches, len(leaves))
        self._settle(parts, tally, by_size(tree.cut(n_clusters), tally.counts[:-1]))

    def recut(self, n_clusters: int) -> Self:
        """A new model with the same tree, cut into `n_clusters`. This one is unchanged."""
        self._require_fitted()
        check_count("n_clusters", n_clusters)
        tree = self._state.tree
        if n_clusters > tree.n_leaves:
            raise ValueError(
                f"The tree has {tree.n_leaves} leaves, too few for {n_clusters} clusters. "
                f"Fit again with n_clusters={n_clusters}."
            )
        other = copy(self)
        other.n_clusters = n_clusters
        cluster_of_leaf = by_size(tree.cut(n_clusters), self._tally.counts[:-1])
        other._settle(self._parts, self._tally, cluster_of_leaf)
        return other


def by_size(group_of_leaf: np.ndarray, leaf_sizes: np.ndarray) -> np.ndarray:
    """Number the groups from the largest."""
    order = np.argsort(-np.bincount(group_of_leaf, leaf_sizes), kind="stable")
    return np.argsort(order)[group_of_leaf]
