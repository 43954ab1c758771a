"""From a sample to a dendrogram: search, make micro-clusters, link them, and measure them."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from coterie.kernels.agglomeration import average_linkage
from coterie.kernels.groupby import mean_by, renumbered
from coterie.methods.engine.bisection import bisect
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.search import Search
from coterie.methods.engine.space import Space
from coterie.methods.engine.stability import node_stability, temperature
from coterie.methods.engine.subsampling import WORKING_ROWS

ROWS_PER_CLUSTER = 16  # that are drawn when there are too many clusters for the working rows
SETTLED_MICRO_CLUSTERS = 32  # room to cut finer, where there is nothing finer to find
ROWS_PER_MICRO_CLUSTER = 8

MakeSpace = Callable[[int], Space]  # from the number of rows to draw


def learn(make_space: MakeSpace, asked: int | range | None) -> Dendrogram[Any]:
    least = asked if isinstance(asked, int) else min(asked or [1])
    space = make_space(max(WORKING_ROWS, ROWS_PER_CLUSTER * least))
    found = None
    if not isinstance(asked, int) and not space.is_exhaustive:
        space, found = _closer_if_clumped(space, make_space)
    search = Search(space)
    found = found or search.clusters(asked if isinstance(asked, int) else None)
    if isinstance(asked, range) and found.n_clusters not in asked:
        n_found = found.n_clusters
        found = search.clusters(min(asked, key=lambda count: abs(count - n_found)))
    return _built(space, found)


def _built(space: Space, found: Found) -> Dendrogram[Any]:
    found = _without_slivers(space, found)
    look, micro_clusters, pairs = _micro_clusters(space, found)
    stability, trend = node_stability(pairs, micro_clusters, found)
    n_found, softness = found.n_clusters, temperature(space, look, micro_clusters, found)
    return Dendrogram((look,), pairs, n_found, found.structure, stability, softness, trend, {})


def _without_slivers(space: Space, found: Found) -> Found:
    if not found.is_parted and space.is_odd.mean() < 0.5 / found.n_clusters:
        found = dataclasses.replace(found, labels=np.where(space.is_odd, -1, found.labels))
    sizes = np.bincount(found.labels[space.is_individual] + 1, minlength=found.n_clusters + 1)[1:]
    is_kept = np.append(sizes >= min(space.fewest_in_cluster, sizes.max()), False)
    return dataclasses.replace(
        found, labels=renumbered(np.where(is_kept[found.labels], found.labels, -1))
    )


def second_look(first: Dendrogram[Any], space: Space) -> Dendrogram[Any]:
    """With the groups among rows that were far from every cluster.

    The other rows of the space are ordinary ones, against which a group must stand out.
    """
    if len(space.nodes[0]) < 3:
        return first
    labels = Search(space).far_groups(first.assign(space.rows) < 0)
    if labels.max() < 0:
        return first
    more = _built(
        space, Found(labels, "groups", [[labels.clip(0)]], is_parted=True, is_settled=True)
    )
    return first.followed_by(more)


def _closer_if_clumped(space: Space, make_space: MakeSpace) -> tuple[Space, Found | None]:
    """Thousands of groups show first as twos and threes, and as groups only among more rows."""
    if len(space.nodes[0]) < 3 or space.templates(None) is not None:
        return space, None
    size = space.density.clump_size(space.points.shape[1])
    if size is not None:
        larger = make_space(int(space.count * max(ROWS_PER_CLUSTER / max(size - 1, 1), 2)))
        if found := Search(larger).clumps():
            return larger, found
    return space, None


def _micro_clusters(space: Space, found: Found) -> tuple[Look, np.ndarray, np.ndarray]:
    """The look, each working row's micro-cluster, and the merges of those."""
    kept = (found.labels >= 0) & space.is_individual
    points, clusters = space.assigned_points(found)[kept], found.labels[kept]
    count = min(len(points) // ROWS_PER_MICRO_CLUSTER, space.most_micro_clusters)
    if found.is_settled and not space.has_valleys:
        count = 0
    count = max(count, SETTLED_MICRO_CLUSTERS)
    groups, splits = bisect(points, clusters, count, space.fewest)
    # A look wants the micro-clusters of a cluster side by side.
    cluster_of = np.zeros(groups.max() + 1, np.int32)
    cluster_of[groups] = clusters
    place_of = np.argsort(np.argsort(cluster_of, kind="stable")).astype(np.int32)
    pairs = np.vstack([np.array(splits, int).reshape(-1, 2), _ward_order(points, clusters)])
    micro_clusters = np.full(space.count, -1, np.int32)
    micro_clusters[kept] = place_of[groups]
    return space.look(found, micro_clusters), micro_clusters, place_of[pairs]


def _ward_order(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The merges of clusters, by average linkage on the scatter that each pair would add."""
    means, sizes = mean_by(clusters, points), np.bincount(clusters).astype(np.float32)
    squares = np.square(means).sum(axis=1)
    costs = squares[:, None] + squares - 2 * means @ means.T
    costs /= 1 / sizes[:, None] + 1 / sizes
    return average_linkage(costs, sizes)[0]
