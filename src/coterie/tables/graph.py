"""The graph that joins each point to its nearest neighbours, and its small dense patches."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from coterie.jit import kernel
from coterie.threads import map_blocks

MOST_NEIGHBOURS = 20
FEWEST_NEIGHBOURS = 7
ONE_WAY = 0.08  # the weight of a link that is not returned, as from an outlier into a cluster
NEAR = 5  # neighbours whose distances set a point's own scale
DECAY = 0.8  # a bond weakens by this exponent for each of those scales that it spans
WIDEST_SPAN = 20.0  # keeps a bond above zero
FEW_AXES = 3  # up to here a k-d tree beats comparing all pairs
WIDENING = 1.5  # more neighbours in more axes, where fewer of them are mutual
BLOCK = 128  # points whose distances to all others stay in cache
CLASSES = 256  # a multiple of the stride, and well above the degree
STRIDE = 32  # distances that one vectorised test rules out
SWEEPS = 8  # patches barely change after this many


class Graph(NamedTuple):
    """Each point's neighbours, nearest first. It is not its own."""

    neighbours: np.ndarray  # int32 (points, degree)
    distances: np.ndarray  # float32, likewise
    overlap: np.ndarray  # float32: the share of neighbours that the two have in common
    mutual: np.ndarray  # bool: whether the neighbour names the point too

    @classmethod
    def of(cls, points: np.ndarray) -> "Graph":
        """Of two points or more."""
        count = len(points)
        widening = 1 if points.shape[1] <= FEW_AXES else WIDENING
        degree = int(widening * np.clip(np.sqrt(count), FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
        neighbours, distances = nearest(points, min(degree, max(count // 3, 1)))
        overlap, mutual = np.empty_like(distances), np.zeros(neighbours.shape, bool)
        _compare(neighbours, np.full(count, -1, np.int32), overlap, mutual)
        return cls(neighbours, distances, overlap, mutual)

    @property
    def weights(self) -> np.ndarray:
        return np.where(self.mutual, self.overlap, ONE_WAY * self.overlap)

    @property
    def bonds(self) -> np.ndarray:
        """The weights, less for a link that is long beside the shortest links of its two ends."""
        distances = self.distances + np.float32(1e-6 * self.distances.mean() + 1e-15)
        scales = distances[:, :NEAR].mean(axis=1)
        spans = distances / np.sqrt(scales[:, None] * scales[self.neighbours])
        return self.weights * np.exp(-DECAY * np.minimum(spans, WIDEST_SPAN))

    def patches(self, weights: np.ndarray) -> np.ndarray:
        """Small groups, from 0: each point joins the neighbours that most raise modularity."""
        count, degree = self.neighbours.shape
        # A link that only one end names is listed again from the other end.
        one_way = np.flatnonzero(~self.mutual.ravel())
        sources = np.concatenate(
            [np.arange(count * degree) // degree, self.neighbours.flat[one_way]]
        )
        order = np.argsort(sources.astype(np.min_scalar_type(count)), kind="stable")
        targets = np.concatenate([self.neighbours.ravel(), one_way // degree], dtype=np.int32)
        weights = np.concatenate([weights.ravel(), weights.flat[one_way]])
        starts = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=count))])
        volumes = np.bincount(sources, weights, count)
        patch_of = np.arange(count, dtype=np.int32)
        links = starts, targets[order], weights[order]
        _gather(*links, volumes, volumes.copy(), volumes.sum(), np.zeros(count), patch_of)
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
        right = np.zeros((left.shape[1], count + -count % CLASSES), np.float32)
        right[:-1, :count], right[-1, :count], right[-1, count:] = points.T, lengths, 1e30

        def compare(start: int, stop: int) -> None:
            scores = left[start:stop] @ right
            # Each class of the others has a least score, so enough scores lie under this bound.
            minima = scores.reshape(len(scores), -1, CLASSES).min(axis=1)
            bounds = np.partition(minima, degree)[:, degree : degree + 1]
            distances[start:stop] = np.nextafter(bounds, np.float32(np.inf))
            _keep_least(scores, found[start:stop], distances[start:stop])

        map_blocks(compare, count, BLOCK)
        distances = np.sqrt(np.maximum(distances + lengths[:, None], 0))
    is_other = found != np.arange(count)[:, None]
    is_other[is_other.all(axis=1), 0] = False  # among ties, a point may not have found itself
    return found[is_other].reshape(count, degree), distances[is_other].reshape(count, degree)


@kernel
def _keep_least(scores: np.ndarray, found: np.ndarray, least: np.ndarray) -> None:
    """Insert each row's lowest scores, in order, into `least`, which starts as a bound on them."""
    count, last = scores.shape[1], least.shape[1] - 1
    for row in range(np.uint64(len(scores))):
        worst = least[row, last]
        for start in range(0, count, STRIDE):
            any_better = False
            for offset in range(STRIDE):
                any_better |= scores[row, np.uint64(start + offset)] < worst
            if not any_better:
                continue
            for other in range(start, start + STRIDE):
                score = scores[row, np.uint64(other)]
                if score < worst:
                    place = np.uint64(last)
                    while place and least[row, place - np.uint64(1)] > score:
                        before = place - np.uint64(1)
                        least[row, place], found[row, place] = (
                            least[row, before],
                            found[row, before],
                        )
                        place = before
                    least[row, place], found[row, place] = score, other
                    worst = least[row, last]


@kernel
def _compare(
    neighbours: np.ndarray, named_by: np.ndarray, overlap: np.ndarray, mutual: np.ndarray
) -> None:
    """Jaccard's index of two neighbourhoods, each with its own point."""
    degree = np.uint64(neighbours.shape[1])
    for point in range(len(neighbours)):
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


@kernel
def _gather(
    starts: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    patch_volumes: np.ndarray,
    total: float,
    pull: np.ndarray,
    patch_of: np.ndarray,
) -> None:
    """The first phase of the Louvain method (Blondel and others, 2008)."""
    for _ in range(SWEEPS):
        moved = False
        for point in range(len(patch_of)):
            first, last = np.uint64(starts[point]), np.uint64(starts[point + 1])
            for link in range(first, last):
                pull[np.uint32(patch_of[np.uint32(targets[link])])] += weights[link]
            own = best = np.uint32(patch_of[point])
            patch_volumes[own] -= volumes[point]
            share = volumes[point] / total
            best_gain = pull[own] - share * patch_volumes[own]
            for link in range(first, last):
                patch = np.uint32(patch_of[np.uint32(targets[link])])
                gain = pull[patch] - share * patch_volumes[patch]
                if pull[patch] and gain > best_gain:
                    best, best_gain = patch, gain
                pull[patch] = 0
            patch_volumes[best] += volumes[point]
            patch_of[point] = best
            moved |= best != own
        if not moved:
            break
