"""Move the cut up or down in each branch of the tree, according to which groups are clouds."""

from collections.abc import Callable
from functools import cache

import numpy as np

from coterie.methods.tables.clouds import TESTED_ROWS, is_cloud
from coterie.methods.tables.graph import FEW_AXES

MANY_CLOUDS = 5  # from this many, if they are a third of the clusters, the data is made of clouds
COMPACT = 0.15  # of the whole's variance: a group with more may be a ring or a frame around them


def around_clouds(
    features: np.ndarray, patch_of: np.ndarray, pairs: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, int]:
    """The merges in a new order, and the number of clusters at which to cut them.

    A cloud is never split. In few axes, where small clouds touch and the cut leaves them in
    bunches, a compact bunch is split until only clouds remain.
    """
    n_patches = len(pairs) + 1
    node_of, children = list(range(n_patches)), []
    members = np.eye(2 * n_patches - 1, n_patches, dtype=bool)
    for node, (kept, gone) in enumerate(pairs.tolist(), n_patches):
        children.append([node_of[kept], node_of[gone]])
        members[node], node_of[kept] = members[node_of[kept]] | members[node_of[gone]], node

    def rows_of(node: int, count: int = TESTED_ROWS) -> np.ndarray:
        return features[np.flatnonzero(members[node][patch_of])[:count]]

    @cache
    def cloudy(node: int) -> bool:
        """One cloud in a few hundred fails the test, so a large group must fail it twice."""
        first, second = np.split(rows_of(node, 2 * TESTED_ROWS), [TESTED_ROWS])
        return is_cloud(first) or (len(second) == TESTED_ROWS and is_cloud(second))

    is_split = np.zeros(len(pairs), bool)

    def descend(nodes: list[int], may_split: Callable[[int], bool]) -> list[int]:
        ends = []
        while nodes:
            node = nodes.pop()
            if node >= n_patches and may_split(node) and not cloudy(node):
                is_split[node - n_patches] = True
                nodes += children[node - n_patches]
            else:
                ends.append(node)
        return ends

    clusters = descend([len(members) - 1], lambda node: node >= 2 * n_patches - n_clusters)
    if features.shape[1] <= FEW_AXES and len(clusters) >= MANY_CLOUDS:
        most = COMPACT * features.var(axis=0).sum()
        if sum(map(cloudy, clusters)) >= max(MANY_CLOUDS, len(clusters) / 3):
            descend(clusters, lambda node: bool(rows_of(node).var(axis=0).sum() < most))
    return pairs[np.argsort(is_split, kind="stable")], int(is_split.sum()) + 1
