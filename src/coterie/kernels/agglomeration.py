"""Average linkage of weighted groups, by the nearest-neighbour chain (Müllner, 2011)."""

import numpy as np

from coterie.kernels.groupby import renumbered
from coterie.kernels.jit import lean_kernel


def average_linkage(distances: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The merges from the closest, as int32 pairs of members, and the distance of each."""
    count = len(sizes)
    merges, heights = np.empty((count - 1, 2), np.int32), np.empty(count - 1, np.float32)
    # Rounding can make a pair differ by direction, and the chain would then run in a circle.
    symmetric = np.minimum(distances, distances.T).astype(np.float32)
    symmetric[np.isnan(symmetric)] = np.inf
    _link(symmetric, sizes.astype(float), np.empty(count, int), merges, heights)
    order = np.argsort(heights, kind="stable")
    return merges[order], heights[order]


def cut(merges: np.ndarray, n_groups: int) -> np.ndarray:
    """Each member's group, from 0, once all but the last `n_groups - 1` merges are made."""
    return components(merges[: max(len(merges) + 1 - n_groups, 0)], len(merges) + 1)


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """Each of `count` members' group, from 0, where each pair is in one group."""
    parents = np.arange(count)
    _unite(np.ascontiguousarray(pairs, np.int32), parents)
    return renumbered(parents)


@lean_kernel
def _link(
    distances: np.ndarray, sizes: np.ndarray, chain: np.ndarray,
    merges: np.ndarray, heights: np.ndarray,
) -> None:  # fmt: skip
    length = first = 0
    for step in range(len(merges)):
        if not length:
            while sizes[first] < 0:
                first += 1
            chain[0], length = first, 1
        while True:
            last, nearest = chain[length - 1], chain[length - 2] if length > 1 else -1
            least = distances[last, nearest] if length > 1 else np.float32(np.inf)
            for other in range(len(sizes)):
                is_nearer = distances[last, other] < least or nearest < 0
                if is_nearer and other != last and sizes[other] >= 0:
                    least, nearest = distances[last, other], other
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length], length = nearest, length + 1
        kept, gone, length = min(last, nearest), max(last, nearest), length - 2
        merges[step, 0], merges[step, 1], heights[step] = kept, gone, least
        share = np.float32((sizes[gone] + 1e-9) / (sizes[kept] + sizes[gone] + 2e-9))
        for other in range(len(sizes)):
            mean = distances[kept, other] * (1 - share) + distances[gone, other] * share
            distances[kept, other] = distances[other, kept] = max(mean, least)
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], -1


@lean_kernel
def _unite(merges: np.ndarray, parents: np.ndarray) -> None:
    """Union-find in which a parent is lower than its child, so one last pass finds all roots."""
    for step in range(len(merges)):
        one, two = np.int64(merges[step, 0]), np.int64(merges[step, 1])
        while parents[one] != one:
            parents[one] = one = parents[parents[one]]
        while parents[two] != two:
            parents[two] = two = parents[parents[two]]
        parents[max(one, two)] = min(one, two)
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]
