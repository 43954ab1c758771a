"""From features to patches, the order in which they merge, and the number of clusters."""

from typing import NamedTuple

import numpy as np

from coterie.tables.borders import straightened
from coterie.tables.clouds import TESTED_ROWS, is_cloud
from coterie.tables.graph import FEW_AXES, FEWEST_NEIGHBOURS, Graph
from coterie.tables.merging import FOR_MANY_AXES, FOR_SHAPES, Merges
from coterie.tree import Tree, Trend

SCORE_NAME = "separation"
MOST_CLUSTERS = 500  # that are found unasked; the working rows give each of them ten
REPEATED = 3  # copies from which each of a handful of distinct rows is a cluster of its own
STRAY = 5.0  # a stray's neighbourhood is this many times wider than its neighbours' own


class Grouping(NamedTuple):
    patch_of: np.ndarray  # by row
    cluster_of: np.ndarray  # by row
    is_stray: np.ndarray  # by row
    pairs: np.ndarray  # as in `Merges`
    trend: Trend

    @classmethod
    def of(
        cls, features: np.ndarray, points: np.ndarray, weights: np.ndarray, asked: int | None
    ) -> "Grouping":
        """`points` are the features under the projection."""
        graph, has_shapes = Graph.of(points), points.shape[1] <= FEW_AXES
        widths = graph.distances[:, -1]
        is_stray = widths > STRAY * np.median(widths[graph.neighbours], axis=1)
        repeated = len(points) <= FEWEST_NEIGHBOURS and weights.min() >= REPEATED
        patch_of = np.arange(len(points)) if repeated else graph.patches(graph.weights)
        merges = Merges.of(points, graph, patch_of)
        scores = merges.scores(FOR_SHAPES if has_shapes else FOR_MANY_AXES)[: MOST_CLUSTERS - 1]
        trend = Trend(SCORE_NAME, np.arange(len(scores), dtype=np.int64) + 2, scores)
        pairs, n_clusters = merges.pairs, len(merges.pairs) + 1
        if not repeated:
            n_clusters = int(scores.argmax()) + 2 if len(scores) else n_clusters
            kept = ~is_stray
            pairs, n_clusters = _keeping_clouds(features[kept], patch_of[kept], pairs, n_clusters)
        tree = Tree(pairs.astype(np.int32), trend)
        if not has_shapes and 1 < (level := asked or n_clusters) < tree.n_leaves:
            patch_of = straightened(points, graph, patch_of, tree.cut(level))
        return cls(patch_of, tree.cut(n_clusters)[patch_of], is_stray, pairs, trend)


def _keeping_clouds(
    features: np.ndarray, patch_of: np.ndarray, pairs: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, int]:
    """Move below the cut the merges that rebuild one cloud. Returns the pairs and the new cut."""
    group_of, members = np.arange(len(pairs) + 1), {}
    n_below = len(pairs) + 1 - n_clusters
    for step, (kept, gone) in enumerate(pairs.tolist()):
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
