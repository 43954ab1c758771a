"""From the clusters of a sample's first rows to the leaves and the tree of a model."""

import dataclasses
from functools import cache

import numpy as np
from msgspec.structs import replace

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.errors import DataError
from coterie.kernels.groupby import count_by
from coterie.kernels.threads import together
from coterie.methods.engine.dendrogram import Dendrogram, Trend
from coterie.methods.sets.leaves import SetLeaves
from coterie.methods.sets.levels import cheapest_merges, relabelled
from coterie.methods.sets.search import Found, find_clusters, row_weights
from coterie.methods.sets.summaries import Summaries
from coterie.methods.sets.survey import GROUP_ROWS
from coterie.methods.sets.weighted import WeightedRows, renumbered

LEAVES_PER_CLUSTER = 4  # room to cut finer
FEWEST_LEAVES = 32  # if the rows can fill them
SUMMARY_CELLS = 1 << 20  # enough rows to know the items that new rows will hold
FEW_ROWS = 100  # among these, an ordinary item may well be seen only once
SUSPECT_SHARE = 0.02  # of the rows, those that fit worst are searched for rare clusters
FEWEST_RARE = 16  # rows that make such a cluster
COHERENT = 0.7  # its rows overlap at least this much, beside those of the median cluster

Merges = list[tuple[int, int]]  # pairs of leaves


def build(
    sample: Sample[Baskets], found: Found, n_clusters: int | None
) -> tuple[SetLeaves, Dendrogram, int]:
    """Leaves that each win a row of the sample, their tree, and where to cut it."""
    affordable = int(np.searchsorted(sample.rows.starts, SUMMARY_CELLS))
    sample = sample.head(max(affordable, len(found.labels), (n_clusters or 0) + 1))
    if not sample.rows.n_cells:
        raise DataError("Every row is empty, so there is nothing to cluster by.")
    # An item seen once is often an identifier, so the model keeps it only if nothing else will do.
    rows = sample.rows.without_lone_items(sample.copies)
    if n_clusters is not None:  # then every row that holds an item is in a cluster
        rows = sample.rows.without_lone_items(sample.copies + (rows.lengths == 0))
    linking = dataclasses.replace(sample, rows=rows)
    for source in (linking, sample) if sample.copies.sum() > FEW_ROWS else (sample,):
        if source.rows.n_cells:
            draft = _Draft(source, found)
            may_add_clusters = n_clusters is None and found.labels.max() > 0
            draft.take_in_other_rows(may_add_clusters)
            if may_add_clusters and len(sample) > len(found.labels) and not found.bursty:
                leaves, merges = draft.settled_with_rare_clusters()
            else:
                leaves, merges = draft.settled(), None
            if draft.n_clusters >= (n_clusters or 0):
                break
    if n_clusters is not None and n_clusters > draft.n_clusters:
        merges = draft.set_odd_rows_apart(n_clusters - draft.n_clusters)
        leaves = draft.pinned()
    elif merges is None:
        merges = _merges(leaves.summaries, draft.clusters)
    tree = Dendrogram(np.array(merges, np.int32).reshape(-1, 2), _trend(found))
    return leaves, tree, n_clusters or draft.n_clusters


class _Draft:
    """The leaf of each row and the cluster of each leaf, while they change."""

    def __init__(self, sample: Sample[Baskets], found: Found) -> None:
        # A leaf's size decides doubtful rows, but would draw most short baskets to one cluster.
        self.sample, self.smoothing = sample, replace(found.smoothing, by_size=not found.bursty)
        self.rows = WeightedRows.of(sample.rows, row_weights(sample))
        self.is_full = sample.rows.lengths > 0
        self.labels = np.full(len(sample), -1, np.int32)
        self.labels[: len(found.labels)], self.clusters = _split(found)

    @property
    def n_clusters(self) -> int:
        return len(np.unique(self.clusters))

    def take_in_other_rows(self, own_cluster: bool) -> None:
        """Rows that share nothing with any leaf, even once the rest are in, get their own."""
        for _ in range(2):
            is_out = self.is_full & (self.labels < 0)
            if is_out.any() and len(self.clusters):
                outsiders = self.sample.rows.take(np.flatnonzero(is_out))
                self.labels[is_out] = self._leaves().assign(outsiders)
        if (is_out := self.is_full & (self.labels < 0)).any():
            sizes = np.bincount(self.clusters, self.rows.sizes(self.labels), 1)
            is_apart = own_cluster and self.sample.is_whole
            self.labels[is_out] = len(self.clusters)
            self.clusters = np.append(self.clusters, len(sizes) if is_apart else sizes.argmin())

    def settled_with_rare_clusters(self) -> tuple[SetLeaves, Merges | None]:
        """There is seldom one, so other threads settle and merge the leaves as if there were none.

        Those merges come too, if they still hold.
        """
        leaves = cache(self._leaves)
        rare, merges, (_, wins) = together(
            self._rare_clusters,
            lambda: _merges(leaves().summaries, self.clusters),
            lambda: self._winners(leaves()),
        )
        if wins.all() and not rare:
            return leaves(), merges
        for mask in rare:
            self.labels[mask] = len(self.clusters)
            self.clusters = np.append(self.clusters, self.clusters.max() + 1)
        self._drop_empty_leaves()
        return self.settled(), None

    def _rare_clusters(self) -> list[np.ndarray]:
        """A mask for each cluster of which the first rows held too few to pay for it."""
        clusters = relabelled(self.labels, self.clusters)
        count = int(SUSPECT_SHARE * len(clusters))
        summaries, fits = self.rows.fits(clusters)
        suspects = np.flatnonzero(fits <= np.partition(fits, count)[count])  # fewer to sort
        suspects = np.sort(suspects[np.argsort(fits[suspects], kind="stable")[:count]])
        known = SetLeaves.of(self.sample.rows.items, summaries, self.smoothing)
        new = suspects[known.of_new_kinds(self.sample.rows.take(suspects))]
        if len(new) < FEWEST_RARE:
            return []
        kinds = np.full(len(clusters), -1, np.int32)
        kinds[new] = find_clusters(self.sample.take(new), None).labels
        rare = self._summaries(kinds)
        is_coherent = _overlaps(rare) >= COHERENT * np.median(_overlaps(summaries))
        return [kinds == kind for kind in np.flatnonzero(is_coherent & (rare.sizes >= FEWEST_RARE))]

    def set_odd_rows_apart(self, count: int) -> Merges:
        """Make a cluster of each of the rows that fit worst. Returns the merges of all leaves."""
        clusters = relabelled(self.labels, self.clusters)
        oddness = self.rows.fits(renumbered(clusters))[1] + np.log(self.rows.weights)  # rare first
        order = np.argsort(oddness, kind="stable")[: np.count_nonzero(self.is_full)]
        plainest = len(order) - 1 - np.unique(clusters[order[::-1]], return_index=True)[1]
        odd = np.delete(order, plainest)[:count]
        self.labels[odd] = -1
        self._drop_empty_leaves()
        merges = _merges(self._summaries(self.labels), self.clusters)
        numbers, first_leaves = np.unique(self.clusters, return_index=True)
        hosts = first_leaves[np.searchsorted(numbers, clusters[odd])]
        self.labels[odd] = len(self.clusters) + np.arange(len(odd))
        at_cut = len(self.clusters) - len(numbers)
        merges[at_cut:at_cut] = zip(hosts[::-1], self.labels[odd[::-1]], strict=True)
        return merges

    def settled(self) -> SetLeaves:
        """The leaves, once those that win no row have given theirs up."""
        while True:
            leaves = self._leaves()
            winners, wins = self._winners(leaves)
            if wins.all():
                return leaves
            self.labels = np.where(wins[self.labels], self.labels, winners)
            self._drop_empty_leaves()

    def pinned(self) -> SetLeaves:
        """The leaves, each with a row that is its own whatever the votes say."""
        labels, firsts = np.unique(self.labels, return_index=True)
        return self._leaves().with_pins(self.sample.hashes[firsts[labels >= 0]])

    def _winners(self, leaves: SetLeaves) -> tuple[np.ndarray, np.ndarray]:
        """The leaf that each row is assigned, and whether each leaf wins any."""
        winners = leaves.assign(self.sample.rows)
        return winners, count_by(winners, len(leaves))[:-1] > 0

    def _drop_empty_leaves(self) -> None:
        self.clusters = self.clusters[np.unique(self.labels[self.labels >= 0])]
        self.labels = renumbered(self.labels)

    def _leaves(self) -> SetLeaves:
        return SetLeaves.of(self.sample.rows.items, self._summaries(self.labels), self.smoothing)

    def _summaries(self, labels: np.ndarray) -> Summaries:
        rows, held = self.rows, np.flatnonzero(labels >= 0)
        if 0 < 4 * len(held) < len(rows):  # quicker to transpose these few than to pass over all
            rows = WeightedRows.of(self.sample.rows.take(held), rows.weights[held])
            labels = labels[held]
        return rows.summarise(labels)[0]


def _overlaps(summaries: Summaries) -> np.ndarray:
    """The share of its items that a row has in common with another of its group."""
    even = np.ones(len(summaries.starts) - 1)
    return summaries.likeness(even) * summaries.sizes / summaries.grains


def _split(found: Found) -> tuple[np.ndarray, np.ndarray]:
    """Each row's leaf and each leaf's cluster, from a finer level of the same descent.

    A finer group becomes a leaf of the cluster that holds most of it. Its other rows go to the
    largest leaf of their own cluster.
    """
    labels, held = found.labels, found.labels >= 0
    if not held.any():
        return labels, np.zeros(0, int)
    wanted = max(
        LEAVES_PER_CLUSTER * (labels.max() + 1), min(FEWEST_LEAVES, len(labels) // GROUP_ROWS)
    )
    enough = [level for level in found.descent if level.count >= wanted]
    fine = (enough[-1] if enough else found.descent[0]).labels + 1
    width = np.int64(fine.max() + 1)
    cells, cell_of, sizes = np.unique(
        (labels * width + fine)[held], return_inverse=True, return_counts=True
    )
    clusters, groups = np.divmod(cells, width)
    by_size = np.argsort(-sizes, kind="stable")
    target = by_size[np.unique(clusters[by_size], return_index=True)[1]][clusters]
    majorities = by_size[np.unique(groups[by_size], return_index=True)[1]]
    target[majorities] = majorities
    leaves = labels.copy()
    leaves[held] = renumbered(target)[cell_of]
    return leaves, clusters[np.unique(target)]


def _merges(summaries: Summaries, clusters: np.ndarray) -> Merges:
    """Pairs of leaves by the information that they lose, those within a cluster first."""
    merges: Merges = []
    first_leaves, n_clusters = np.arange(len(summaries)), len(np.unique(clusters))
    while (count := len(summaries)) > 1:
        costs, _ = summaries.merge_losses(clusters if count > n_clusters else None)
        places, pairs = cheapest_merges(costs, max(1, count // 3))
        merges += [(first_leaves[a], first_leaves[b]) for a, b in pairs]
        firsts = np.unique(places, return_index=True)[1]
        first_leaves, clusters = first_leaves[firsts], clusters[firsts]
        summaries = summaries.regrouped(places, len(firsts))
    return merges


def _trend(found: Found) -> Trend:
    counts = np.array([level.count for level in found.descent], np.int64)
    clusters, places = np.unique(counts, return_inverse=True)
    scores = np.zeros(len(clusters))
    np.maximum.at(scores, places, found.scores)
    return Trend("Separation", clusters, scores)
