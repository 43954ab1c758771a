"""The graph that joins each point to its nearest neighbours, and its small dense patches."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from coterie.kernels.jit import lean_kernel
from coterie.kernels.louvain import Adjacency
from coterie.kernels.threads import map_blocks
from coterie.kernels.topk import keep_smallest, padded_width

MOST_NEIGHBOURS = 20
FEWEST_NEIGHBOURS = 7
ONE_WAY = 0.08  # the weight of a link that is not returned, as from an outlier into a cluster
NEAR = 5  # neighbours whose distances set a point's own scale
DECAY = 0.8  # a bond weakens by this exponent for each of those scales that it spans
WIDEST_SPAN = 20.0  # keeps a bond above zero
FEW_AXES = 3  # up to here a k-d tree beats comparing all pairs
WIDENING = 1.5  # more neighbours in more axes, where fewer of them are mutual
BLOCK = 128  # points whose distances to all others stay in cache
SWEEPS = 8  # patches barely change after this many


class Graph(NamedTuple):
    """Each point's neighbours, nearest first. It is not its own."""

    neighbours: np.ndarray  # int32 (points, degree)
    distances: np.ndarray  # float32, likewise
    overlap: np.ndarray  # float32: the share of neighbours that the two have in common
    mutual: np.ndarray  # bool: whether the neighbour names the point too
    weights: np.ndarray  # float32: the overlap, and far less of it where that is not so

    @classmethod
    def of(cls, points: np.ndarray) -> "Graph":
        """Of two points or more."""
        count = len(points)
        widening = 1 if points.shape[1] <= FEW_AXES else WIDENING
        degree = int(widening * np.clip(np.sqrt(count), FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
        neighbours, distances = nearest(points, min(degree, max(count // 3, 1)))
        overlap, mutual = np.empty_like(distances), np.zeros(neighbours.shape, bool)

        def compare(start: int, stop: int) -> None:
            _compare(neighbours, start, stop, np.full(count, -1, np.int32), overlap, mutual)

        map_blocks(compare, count, 8 * BLOCK)
        weights = np.where(mutual, overlap, ONE_WAY * overlap)
        return cls(neighbours, distances, overlap, mutual, weights)

    @property
    def bonds(self) -> np.ndarray:
        """The weights, less for a link that is long beside the shortest links of its two ends."""
        distances = self.distances + np.float32(1e-6 * self.distances.mean() + 1e-15)
        scales = distances[:, :NEAR].mean(axis=1)
        spans = distances / np.sqrt(scales[:, None] * scales[self.neighbours])
        return self.weights * np.exp(-DECAY * np.minimum(spans, WIDEST_SPAN))

    def patches(self, weights: np.ndarray) -> np.ndarray:
        """Small groups, from 0: each point joins the neighbours that most raise modularity."""
        count = len(self.neighbours)
        # A link that only one end names is listed again from the other end.
        sizes = np.bincount(self.neighbours[~self.mutual], minlength=count) + weights.shape[1]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        links = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        graph = Adjacency(starts, *links, np.zeros(count))
        _list_links(self.neighbours, self.mutual, weights, starts[:-1].copy(), *graph[1:])
        patch_of = graph.local_moves(np.arange(count), np.arange(count), 1, SWEEPS)
        return np.unique(patch_of, return_inverse=True)[1]


def nearest(points: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The `degree` nearest other points of each float32 point, and their distances."""
    count = len(points)
    found = np.zeros((count, degree + 1), np.int32)
    distances = np.empty((count, degree + 1), np.float32)
    if points.shape[1] <= FEW_AXES:
        tree = KDTree(points)

        def query(start: int, stop: int) -> None:
            distances[start:stop], found[start:stop] = tree.query(points[start:stop], degree + 1)

        map_blocks(query, count, 8 * BLOCK)
    else:
        points = points - points.mean(axis=0)
        lengths = np.einsum("pa,pa->p", points, points)
        # |q|^2 - 2 p.q ranks the q as their distances from p do, and is one matrix product.
        left = np.column_stack([-2 * points, np.ones(count, np.float32)])
        right = np.zeros((left.shape[1], padded_width(count)), np.float32)
        right[:-1, :count], right[-1, :count], right[-1, count:] = points.T, lengths, 1e30

        def compare(start: int, stop: int) -> None:
            keep_smallest(left[start:stop] @ right, found[start:stop], distances[start:stop])

        map_blocks(compare, count, BLOCK)
        distances = np.sqrt(np.maximum(distances + lengths[:, None], 0))
    is_other = found != np.arange(count)[:, None]
    is_other[is_other.all(axis=1), 0] = False  # among ties, a point may not have found itself
    return found[is_other].reshape(count, degree), distances[is_other].reshape(count, degree)


@lean_kernel
def _compare(
    neighbours: np.ndarray, start: int, stop: int,
    named_by: np.ndarray, overlap: np.ndarray, mutual: np.ndarray,
) -> None:  # fmt: skip
    """Jaccard's index of two neighbourhoods, each with its own point."""
    degree = np.uint64(neighbours.shape[1])
    for point in range(start, stop):
        named_by[point] = point
        for place in range(degree):
            named_by[np.uint32(neighbours[point, place])] = point
        for place in range(degree):
            other, shared, returned = np.uint32(neighbours[point, place]), 1, False
            for theirs in range(degree):
                shared += named_by[np.uint32(neighbours[other, theirs])] == point
                returned |= neighbours[other, theirs] == point
            overlap[point, place] = shared / (2 * neighbours.shape[1] + 2 - shared)
            mutual[point, place] = returned


@lean_kernel
def _list_links(
    neighbours: np.ndarray, mutual: np.ndarray, weights: np.ndarray,
    free: np.ndarray, targets: np.ndarray, strengths: np.ndarray, volumes: np.ndarray,
) -> None:  # fmt: skip
    """List each point's own links, then those that it does not return. `free` is where they go."""
    for is_own in (True, False):
        for point in range(len(neighbours)):
            for place in range(neighbours.shape[1]):
                if is_own or not mutual[point, place]:
                    other = np.int64(neighbours[point, place])
                    source, target = (point, other) if is_own else (other, point)
                    targets[free[source]], strengths[free[source]] = target, weights[point, place]
                    volumes[source] += weights[point, place]
                    free[source] += 1
