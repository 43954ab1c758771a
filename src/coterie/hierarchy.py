"""What the two defaults share: sample, learn leaves and their tree, cut, assign, and stream."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from coterie import progress
from coterie.base import Streaming, check_count
from coterie.data.baskets import Rows
from coterie.data.batches import Batches
from coterie.data.convert import Names
from coterie.data.sample import Sample
from coterie.errors import require_rows
from coterie.groups import count_by
from coterie.numbering import adopted, by_size, inherited
from coterie.state import State, require
from coterie.tally import Tally
from coterie.threads import serial_blas
from coterie.tree import Leaves, Tree, Trend

L = TypeVar("L", bound=Leaves)

RELEARN_GROWTH = 1.1  # learning anew only as the rows grow by a tenth keeps small batches cheap
FEWEST_NEW_ROWS = 5  # fewer rows of a new kind are strays, and not a cluster


class Hierarchy(State, Generic[L]):
    leaves: L
    tree: Tree

    def __post_init__(self) -> None:
        require(len(self.leaves) == self.tree.n_leaves, "a tree over all leaves")

    @property
    def n_parts(self) -> int:
        return len(self.leaves)


class HierarchyClusterer(Streaming):
    """A subclass says only how to learn leaves and their tree from a sample."""

    _state: Hierarchy[Any]
    _sample: Sample[Any] | None = None  # kept while it holds every distinct row; never saved
    _learned_from: int = 0  # rows seen when the leaves were last learned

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

    def _columns_to_update(self) -> Sequence[str] | None:
        return self._needed_columns() if self._sample is None else None

    def _fit(self, batches: Batches) -> None:
        sample = batches.total("Sampling", Sample.of)
        require_rows(len(sample))
        group_of_leaf = self._learn_state(sample)
        parts, tally = self._assign(batches, len(group_of_leaf))
        self._settle(parts, tally, by_size(group_of_leaf, tally.counts[:-1]))

    def _learn_state(self, sample: Sample[Any]) -> np.ndarray:
        """Learn the leaves and their tree. Returns the group of each leaf at the cut."""
        progress.report("Learning")
        with serial_blas():
            leaves, tree, n_clusters = self._learn(sample, self.n_clusters)
        if self.n_clusters is not None and self.n_clusters > len(leaves):
            from sklearn.exceptions import ConvergenceWarning

            n_clusters = len(leaves)
            warnings.warn(
                f"{self.n_clusters} clusters were asked for, "
                f"but the rows can be told apart into only {n_clusters}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._state = Hierarchy(leaves, tree)
        self._sample = sample if sample.is_whole else None
        self._learned_from = int(sample.copies.sum())
        return tree.cut(n_clusters)

    def _update(self, batches: Batches) -> None:
        sample = batches.total("Sampling", Sample.of)
        whole = self._whole_with(sample)
        if whole is not None and whole.copies.sum() >= RELEARN_GROWTH * self._learned_from:
            cluster_of_leaf, counts = self._relearn(whole)
            parts, tally = self._assign(batches, len(cluster_of_leaf))
            tally = Tally(counts, (self._with_new_leaves(self._tally) + tally).examples)
        else:
            self._sample = whole
            cluster_of_leaf = self._absorb(sample)
            parts, tally = self._assign(batches, len(cluster_of_leaf))
            tally = self._tally + tally
        self._settle(parts, tally, cluster_of_leaf)

    def _merge(self, other: "HierarchyClusterer") -> None:
        if (whole := self._whole_with(other._sample)) is not None:
            cluster_of_leaf, counts = self._relearn(whole)
            examples = self._with_new_leaves(self._tally + other._tally).examples
            self._settle(None, Tally(counts, examples), cluster_of_leaf)
            return
        self._sample = None
        sizes = other._tally.counts[:-1]
        cluster_of_leaf, places = self._graft(other._state, other._cluster_of[:-1], sizes)
        tally = self._tally + other._tally.moved(places, len(cluster_of_leaf))
        self._settle(None, tally, cluster_of_leaf)

    def _whole_with(self, sample: Sample[Any] | None) -> Sample[Any] | None:
        """Every distinct row seen so far and in this sample, if one sample can hold them."""
        if self._sample is None or sample is None:
            return None
        both = self._sample + sample
        return both if both.is_whole else None

    def _relearn(self, whole: Sample[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Learn as one fit on all rows would. Returns each leaf's cluster and count."""
        seen: Any = self._sample
        before = self._labels_of(seen.rows)
        group_of_leaf = self._learn_state(whole)
        counts = count_by(self._parts_of(whole.rows), len(group_of_leaf), whole.copies)
        group_of_leaf = by_size(group_of_leaf, counts[:-1])
        after = np.append(group_of_leaf, -1)[self._parts_of(seen.rows)]
        numbers = inherited(before, after, seen.copies, group_of_leaf.max() + 1, self._next_number)
        return numbers[group_of_leaf], counts

    def _with_new_leaves(self, tally: Tally) -> Tally:
        if tally.examples is None:
            return tally
        parts = self._parts_of(tally.examples.rows)
        return replace(tally, examples=replace(tally.examples, parts=parts))

    def _absorb(self, sample: Sample[Any]) -> np.ndarray:
        """Add known kinds of rows to their leaves, and graft leaves for the new kinds."""
        if not len(sample):
            return self._cluster_of[:-1]
        with serial_blas():
            leaves, is_new = self._state.leaves.absorb(sample.rows)
            self._state = Hierarchy(leaves, self._state.tree)
            if sample.copies[is_new].sum() < FEWEST_NEW_ROWS:
                return self._cluster_of[:-1]
            new = sample.take(np.flatnonzero(is_new))
            leaves, tree, n_clusters = self._learn(new, None)
        sizes = np.bincount(leaves.assign(new.rows) + 1, new.weights, len(leaves) + 1)[1:]
        return self._graft(Hierarchy(leaves, tree), tree.cut(n_clusters), sizes)[0]

    def _graft(
        self, other: Hierarchy[Any], groups: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take in leaves with their groups and sizes. Returns all clusters, and the places."""
        with serial_blas():
            leaves, places = self._state.leaves.join(other.leaves)
        before = np.full(len(leaves), -1)
        before[: self._state.n_parts] = self._cluster_of[:-1]
        clusters = adopted(before, places, groups, sizes, self._next_number)
        tree = self._state.tree.graft(other.tree, places, clusters)
        self._state = Hierarchy(leaves, tree)
        if self.n_clusters is not None:  # the number asked for holds, so the closest clusters join
            cut = tree.cut(min(self.n_clusters, len(leaves)))
            old = slice(len(self._tally.counts) - 1)
            rows = before[old], cut[old], self._tally.counts[old]
            clusters = inherited(*rows, cut.max() + 1, self._next_number)[cut]
        return clusters, places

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
        other.n_clusters, other._inherited = n_clusters, None
        cluster_of_leaf = by_size(tree.cut(n_clusters), self._tally.counts[:-1])
        other._settle(self._parts, self._tally, cluster_of_leaf)
        return other
