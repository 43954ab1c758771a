"""Clusters too small for the graph, whose neighbours reach across the gaps between them."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import cdist, pdist

MOST_WORK = 1_000_000  # rows squared times axes; the graph sees the gaps in a larger group
FEWEST_ROWS = 3
MOAT = 1.2  # the empty space around an island, in its radii
CHANCE = 20.0  # a few values lie close by chance, so this over their number widens the moat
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
    order, found, n_adrift = leaves_list(tree), [], 0
    pending = [(2 * count - 2, 0, count, 0.0)]
    while pending:
        node, start, stop, gap = pending.pop()
        members = order[start:stop]
        if len(members) < FEWEST_ROWS:
            if (n_adrift := n_adrift + len(members)) > ADRIFT * count:
                return island_of
        elif gap > _moat(points[members]):
            found.append(members)
        else:
            left, right = tree[node - count, :2].astype(int)
            middle = start + (1 if left < count else int(tree[left - count, 3]))
            gap = tree[node - count, 2]
            pending += [(left, start, middle, gap), (right, middle, stop, gap)]
    for members in found:
        island_of[members] = island_of.max() + 1 + islands(points[members])
    adrift, ashore = island_of == 0, island_of > 0
    island_of[adrift] = island_of[ashore][cdist(points[adrift], points[ashore]).argmin(axis=1)]
    return island_of - 1


def _moat(points: np.ndarray) -> float:
    return float((MOAT + CHANCE / points.size) * np.sqrt(points.var(axis=0).sum()))
