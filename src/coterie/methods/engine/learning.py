"""From a sample to a dendrogram: search, make micro-clusters, link them, and measure them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coterie.kernels.agglomeration import average_linkage
from coterie.kernels.groupby import mean_by, renumbered
from coterie.methods.engine.bisection import bisect
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.found import Found
from coterie.methods.engine.search import Search
from coterie.methods.engine.space import Space
from coterie.methods.engine.stability import node_stability, temperature
from coterie.methods.engine.subsampling import WORKING_ROWS

ROWS_PER_CLUSTER = 16  # that are drawn when there are too many clusters for the working rows
ROWS_PER_MICRO_CLUSTER = 5
FEWEST_MICRO_CLUSTERS = 32  # room to cut finer, even where there is nothing finer to find

MakeSpace = Callable[[int], Space]  # from the number of rows to draw


def first_search(make_space: MakeSpace, least: int) -> Search:
    """Over the working rows, or over more if there are too many groups for those.

    Thousands of groups show first as twos and threes, and as groups only among more rows.
    """
    search = Search(space := make_space(max(WORKING_ROWS, ROWS_PER_CLUSTER * least)))
    if space.is_exhaustive or space.templates(None) is not None or len(space.nodes[0]) < 3:
        return search
    if (size := space.hidden_clump_size) and size < ROWS_PER_CLUSTER:
        larger = make_space(_rows_for_clumps(space, size))
        if larger.at_a_glance() is not None:
            return Search(larger)
    if space.at_a_glance() is not None:
        return search
    if size := search.graph.widest.clump_size(space.points.shape[1]):
        wider = Search(make_space(_rows_for_clumps(space, size)))
        if (found := wider.beyond_doubt) and found.is_settled and found.is_parted:
            return wider
    return search


def _rows_for_clumps(space: Space, size: float) -> int:
    return int(space.count * max(ROWS_PER_CLUSTER / max(size - 1, 1), 2))


def second_look(first: Dendrogram[Any], space: Space) -> Dendrogram[Any]:
    """With the groups among the rows that are far from every cluster.

    The other rows of the space are ordinary ones, against which a group must stand out.
    """
    if len(space.nodes[0]) < 3:
        return first
    space.is_far = first.assign(space.rows) < 0
    labels = Search(space).gaps.far_groups(space.is_far)
    if labels.max() < 0:
        return first
    found = Found(labels, "groups", [[labels.clip(0)]], is_parted=True, is_settled=True)
    return first.followed_by(dendrogram_of(space, found))


def dendrogram_of(space: Space, found: Found) -> Dendrogram[Any]:
    found = _without_slivers(space, found)
    points = space.assigned_points(found)
    micro_clusters, pairs = _micro_clusters(space, found, points)
    look = space.look(found, micro_clusters, points)
    stability, trend = node_stability(pairs, micro_clusters, found)
    softness = temperature(space, look, micro_clusters, found)
    return Dendrogram((look,), pairs, found.n_clusters, found.structure, stability, softness, trend)


def _without_slivers(space: Space, found: Found) -> Found:
    """Odd rows, and clusters too small to describe, become strays."""
    labels = found.labels
    if not found.is_parted and space.is_odd.mean() < 0.5 / found.n_clusters:
        labels = np.where(space.is_odd, -1, labels)
    sizes = np.bincount(labels + 1, minlength=found.n_clusters + 1)[1:]
    is_kept = np.append(sizes >= min(space.fewest_in_cluster, int(sizes.max())), False)
    return found._replace(labels=renumbered(np.where(is_kept[labels], labels, -1)))


def _micro_clusters(
    space: Space, found: Found, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each working row's micro-cluster, numbered cluster by cluster, and the merges of those."""
    kept = found.labels >= 0
    points, clusters = points[kept], found.labels[kept]
    count = min(len(points) // ROWS_PER_MICRO_CLUSTER, space.most_micro_clusters)
    count = max(count, found.n_clusters * 3 // 2)
    if found.is_settled and space.is_ample:
        count = min(count, found.n_clusters * (2 if space.has_valleys else 1))
    groups, splits = bisect(points, clusters, max(count, FEWEST_MICRO_CLUSTERS), space.fewest)
    cluster_of = np.zeros(groups.max() + 1, np.int32)
    cluster_of[groups] = clusters
    place_of = np.argsort(np.argsort(cluster_of, kind="stable")).astype(np.int32)
    pairs = np.vstack([np.array(splits, int).reshape(-1, 2), _ward_order(points, clusters)])
    micro_clusters = np.full(space.count, -1, np.int32)
    micro_clusters[kept] = place_of[groups]
    return micro_clusters, place_of[pairs]


def _ward_order(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The merges of clusters, by average linkage on the scatter that each pair would add."""
    means, sizes = mean_by(clusters, points), np.bincount(clusters).astype(np.float32)
    squares = np.square(means).sum(axis=1)
    costs = squares[:, None] + squares - 2 * means @ means.T
    costs /= 1 / sizes[:, None] + 1 / sizes
    return average_linkage(costs, sizes)[0]
