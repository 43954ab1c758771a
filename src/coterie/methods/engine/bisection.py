"""Micro-clusters by bisecting k-means, whose splits are the lower part of the dendrogram."""

import heapq

import numpy as np

from coterie.kernels.jit import summing_kernel

LLOYD_ROUNDS = 4


def bisect(
    points: np.ndarray, clusters: np.ndarray, count: int, fewest: int
) -> tuple[np.ndarray, list[list[int]]]:
    """Halve the group with the most to gain until there are `count`, each of `fewest` points.

    Returns each point's group, and the merges that undo the splits. The clusters, which are the
    first groups, keep their numbers.
    """
    merges: list[list[int]] = []
    order = np.argsort(clusters, kind="stable")
    ends = np.cumsum(np.bincount(clusters)).tolist()
    group_of, centres = clusters.copy(), np.empty((4, points.shape[1]), np.float32)
    queue: list[tuple[float, int, int, int, int]] = []

    def offer(group: int, start: int, stop: int) -> None:
        if stop - start < 2 * fewest:
            return
        members = order[start:stop]
        n_first, gain = _halve(points, members, centres)
        if 0 < n_first < len(members):
            if min(n_first, len(members) - n_first) < fewest:  # move the border along its line
                members[:] = members[np.argsort(points[members] @ (centres[1] - centres[0]))]
                n_first, gain = min(max(n_first, fewest), len(members) - fewest), gain / fewest
            heapq.heappush(queue, (-gain, group, start, start + n_first, stop))

    for cluster, (start, stop) in enumerate(zip([0, *ends], ends, strict=False)):
        if len(ends) < count:
            offer(cluster, start, stop)
    while queue and (new := len(ends) + len(merges)) < count:
        _, group, start, middle, stop = heapq.heappop(queue)
        group_of[order[middle:stop]] = new
        merges.append([group, new])
        offer(group, start, middle)
        offer(new, middle, stop)
    return group_of, merges[::-1]


@summing_kernel
def _halve(points: np.ndarray, members: np.ndarray, centres: np.ndarray) -> tuple[int, float]:
    """2-means. Moves one half of `members` to the front; returns its size and the scatter saved."""
    n_axes, count = np.uint64(points.shape[1]), len(members)
    seed = members[0]
    for side in range(2):  # the farthest point from any, then the farthest from that
        origin, farthest = seed, np.float32(0)
        for member in members:
            square = np.float32(0)
            for axis in range(n_axes):
                offset = points[member, axis] - points[origin, axis]
                square += offset * offset
            if square > farthest:
                seed, farthest = member, square
        for axis in range(n_axes):
            centres[side, axis] = points[seed, axis]
    n_first, gap = 0, 0.0
    for _ in range(LLOYD_ROUNDS):
        n_first, gap = 0, 0.0
        for axis in range(n_axes):
            centres[2, axis] = centres[3, axis] = 0
        for place in range(count):
            member, lean = members[place], np.float32(0)
            for axis in range(n_axes):
                first, second = centres[0, axis], centres[1, axis]
                lean += (points[member, axis] - first + points[member, axis] - second) * (
                    first - second
                )
            side = 2 if lean > 0 else 3
            for axis in range(n_axes):
                centres[side, axis] += points[member, axis]
            if lean > 0:
                members[place], members[n_first] = members[n_first], member
                n_first += 1
        if n_first == 0 or n_first == count:
            break
        for axis in range(n_axes):
            centres[0, axis] = centres[2, axis] / n_first
            centres[1, axis] = centres[3, axis] / (count - n_first)
            offset = centres[0, axis] - centres[1, axis]
            gap += offset * offset
    return n_first, gap * n_first * (count - n_first) / count
