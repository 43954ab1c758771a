"""From features to patches, the order in which they merge, and the number of clusters."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.threads import together
from coterie.methods.engine.dendrogram import Dendrogram, Trend
from coterie.methods.tables.borders import straightened
from coterie.methods.tables.clouds import is_cloud
from coterie.methods.tables.cutting import around_clouds
from coterie.methods.tables.graph import FEW_AXES, FEWEST_NEIGHBOURS, Graph
from coterie.methods.tables.islands import islands
from coterie.methods.tables.merging import FOR_MANY_AXES, FOR_SHAPES, Merges, link_layers

SCORE_NAME = "separation"
MOST_CLUSTERS = 500  # that are found unasked; the working rows give each of them ten
REPEATED = 3  # copies from which each of a handful of distinct rows is a cluster of its own
TESTABLE = 30  # rows from which the test for a cloud is sharp enough to overrule islands
STRAY = 5.0  # a stray's neighbourhood is this many times wider than its neighbours' own


class Grouping(NamedTuple):
    patch_of: np.ndarray  # by row
    cluster_of: np.ndarray  # by row
    is_stray: np.ndarray  # by row
    tree: Dendrogram  # over the patches, some of which may be empty

    @classmethod
    def of(
        cls, features: np.ndarray, points: np.ndarray, weights: np.ndarray, asked: int | None
    ) -> "Grouping":
        """`points` are the features under the projection."""
        graph, has_shapes = Graph.of(points), points.shape[1] <= FEW_AXES
        repeated = len(points) <= FEWEST_NEIGHBOURS and weights.min() >= REPEATED
        patch_of, is_stray, links = together(
            lambda: np.arange(len(points)) if repeated else graph.patches(graph.weights),
            lambda: _strays(graph),
            lambda: link_layers(graph),
        )
        merges = Merges.of(points, graph.neighbours, links, patch_of)
        scores = merges.scores(FOR_SHAPES if has_shapes else FOR_MANY_AXES)[: MOST_CLUSTERS - 1]
        trend = Trend(SCORE_NAME, np.arange(len(scores), dtype=np.int64) + 2, scores)
        pairs, n_clusters = merges.pairs, len(merges.pairs) + 1
        if not repeated:
            n_clusters = int(scores.argmax()) + 2 if len(scores) else 1
            kept = ~is_stray
            pairs, n_clusters = around_clouds(features[kept], patch_of[kept], pairs, n_clusters)
        cluster_of = Dendrogram(pairs.astype(np.int32), trend).cut(n_clusters)[patch_of]
        patch_of, bridges, on_island = _with_islands(features, points, patch_of, cluster_of)
        tree = Dendrogram(
            np.insert(pairs, len(pairs) + 1 - n_clusters, bridges, 0).astype(np.int32), trend
        )
        n_clusters += len(bridges)
        level = asked or n_clusters
        if not has_shapes and not len(bridges) and 1 < level < tree.n_leaves:
            patch_of = straightened(points, graph, patch_of, tree.cut(level))
        return cls(patch_of, tree.cut(n_clusters)[patch_of], is_stray & ~on_island, tree)


def _strays(graph: Graph) -> np.ndarray:
    widths = graph.distances[:, -1]
    return widths > STRAY * np.median(widths[graph.neighbours], axis=1)


def _with_islands(
    features: np.ndarray, points: np.ndarray, patch_of: np.ndarray, cluster_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make a patch of each island. Also the merges that rejoin them, and which rows they hold."""
    patch_of, on_island = patch_of.copy(), np.zeros(len(points), bool)
    n_patches, bridges = int(patch_of.max()) + 1, []
    for cluster in range(cluster_of.max() + 1):
        rows = np.flatnonzero(cluster_of == cluster)
        if (island_of := islands(points[rows])).any() and _bear_out_islands(features[rows]):
            first, new = patch_of[rows[0]], n_patches + np.arange(island_of.max())
            patch_of[rows], on_island[rows] = np.append(first, new)[island_of], True
            bridges += [(first, patch) for patch in new]
            n_patches += len(new)
    return patch_of, np.array(bridges, np.intp).reshape(-1, 2), on_island


def _bear_out_islands(features: np.ndarray) -> bool:
    """A projection learned from few rows, or chance along a line, can fake islands."""
    return bool(islands(features).any()) and not (len(features) >= TESTABLE and is_cloud(features))
