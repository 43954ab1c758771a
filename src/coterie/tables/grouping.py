"""From features to patches, the order in which they merge, and the number of clusters."""

from typing import NamedTuple

import numpy as np

from coterie.tables.clouds import TESTED_ROWS, is_cloud
from coterie.tables.graph import FEWEST_NEIGHBOURS, Graph
from coterie.tables.merging import Merges
from coterie.tree import Tree, Trend

SCORE_NAME = "separation"
MOST_CLUSTERS = 500
REPEATED = 3  # copies from which one of a handful of distinct rows is a cluster of its own
STRAY = 5.0  # a stray's neighbourhood is this many times wider than its neighbours' own


class Grouping(NamedTuple):
    patch_of: np.ndarray
    pairs: np.ndarray  # as in `Merges`
    n_clusters: int
    trend: Trend
    is_stray: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, points: np.ndarray, weights: np.ndarray) -> "Grouping":
        """`points` are the features under the projection."""
        graph = Graph.of(points)
        repeated = len(points) <= FEWEST_NEIGHBOURS and weights.min() >= REPEATED
        patch_of = np.arange(len(points)) if repeated else graph.patches(graph.weights)
        merges = Merges.of(points, graph, patch_of)
        scores = merges.scores()[: MOST_CLUSTERS - 1]
        trend = Trend(SCORE_NAME, np.arange(len(scores), dtype=np.int64) + 2, scores)
        widths = graph.distances[:, -1]
        is_stray = widths > STRAY * np.median(widths[graph.neighbours], axis=1)
        if repeated or not len(scores):
            pairs, n_clusters = merges.pairs, len(merges.pairs) + 1
        else:
            pairs, n_clusters = merges.pairs, int(scores.argmax()) + 2
        if not repeated:
            kept = ~is_stray
            pairs, n_clusters = _keeping_clouds(features[kept], patch_of[kept], pairs, n_clusters)
        return cls(patch_of, pairs, n_clusters, trend, is_stray)

    def cluster_of(self) -> np.ndarray:
        """Each row's cluster."""
        return Tree(self.pairs.astype(np.int32), self.trend).cut(self.n_clusters)[self.patch_of]


def _keeping_clouds(
    features: np.ndarray, patch_of: np.ndarray, pairs: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, int]:
    """Move below the cut the merges that rebuild one cloud. Returns the pairs and the new cut."""
    group_of, members = np.arange(len(pairs) + 1), {}
    n_below = len(pairs) + 1 - n_clusters
    for step, (kept, gone) in enumerate(pairs):
        group_of[group_of == gone] = kept
        if step >= n_below:
            members[step] = group_of == kept
    is_above, in_cloud = np.arange(len(pairs)) >= n_below, np.zeros(len(group_of), bool)
    for step in reversed(members):
        if not in_cloud[pairs[step, 0]]:
            rows = np.flatnonzero(members[step][patch_of])
            if is_cloud(features[rows[:TESTED_ROWS]]):
                in_cloud |= members[step]
        is_above[step] = not in_cloud[pairs[step, 0]]
    return pairs[np.argsort(is_above, kind="stable")], int(is_above.sum()) + 1
