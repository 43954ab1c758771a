"""Clusters too small for the graph, whose neighbours reach across the gaps between them."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import cdist, pdist

MOST_WORK = 1_000_000  # rows squared times axes; the graph sees the gaps in a larger group
FEWEST_ROWS = 3
MOAT = 1.25  # the empty space around an island, in its widths
CHANCE = 6.0  # a few values lie close by chance, so this over their number widens the moat
ADRIFT = 0.2  # the share of rows that may lie on no island


def islands(points: np.ndarray) -> np.ndarray:
    """Each point's island, from 0, or all 0 unless the points are nothing but islands.

    An island is a group under single linkage that lies farther from the rest than it is wide.
    """
    count, n_axes = points.shape
    island_of = np.zeros(count, np.intp)
    if count < 2 * FEWEST_ROWS or count * count * n_axes > MOST_WORK:
        return island_of
    tree = linkage(pdist(points), "single")
    order, children = leaves_list(tree), tree[:, :2].astype(int).tolist()
    sizes = np.append(np.ones(count, int), tree[:, 3].astype(int))
    starts, gaps = np.zeros(len(sizes), int), np.zeros(len(sizes))
    for merge in range(count - 2, -1, -1):  # each node's rows are one stretch of `order`
        left, right = children[merge]
        starts[left] = starts[count + merge]
        starts[right] = starts[left] + sizes[left]
    gaps[tree[:, :2].astype(int)] = tree[:, 2:3]
    moats = (MOAT + CHANCE / (sizes * n_axes)) * _widths(points[order], starts, sizes)
    is_island = (sizes >= FEWEST_ROWS) & (gaps > moats)
    found, ashore = [], np.zeros(count, bool)
    for node in np.flatnonzero(is_island)[::-1]:  # the largest of nested islands comes first
        members = order[starts[node] : starts[node] + sizes[node]]
        if not ashore[members[0]]:
            found.append(members)
            ashore[members] = True
    if ashore.mean() < 1 - ADRIFT:
        return island_of
    for members in found:
        island_of[members] = island_of.max() + 1 + islands(points[members])
    adrift = ~ashore
    island_of[adrift] = island_of[ashore][cdist(points[adrift], points[ashore]).argmin(axis=1)]
    return island_of - 1


def _widths(points: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The root mean square distance between two points, for each stretch of the points."""
    centred = np.vstack([np.zeros(points.shape[1]), points - points[0].astype(float)])
    sums = np.cumsum(np.column_stack([centred, np.square(centred).sum(axis=1)]), axis=0)
    means = (sums[starts + sizes] - sums[starts]) / sizes[:, None]
    variances = (means[:, -1] - np.square(means[:, :-1]).sum(axis=1)).clip(0)
    return np.sqrt(2 * variances * sizes / (sizes - 1).clip(1))
