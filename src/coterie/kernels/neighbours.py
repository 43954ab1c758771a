"""The nearest neighbours of each point, exactly."""

import numpy as np

from coterie.kernels.threads import map_blocks
from coterie.kernels.topk import keep_smallest, padded_width

FEW_AXES = 3  # up to here a k-d tree beats comparing all pairs
BLOCK = 128  # points whose distances to all others stay in cache
PRECISION = 1e-5  # of a float32 square found as a difference, beside the points' own squares


def nearest_neighbours(points: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The `degree` nearest other points of each float32 point, in order, and their distances."""
    found = np.zeros((len(points), degree + 1), np.int32)
    distances = np.empty(found.shape, np.float32)
    if points.shape[1] <= FEW_AXES or not _compare_all(points, found, distances):
        _query_tree(points, found, distances)
    is_other = found != np.arange(len(points))[:, None]
    is_other[is_other.all(axis=1), 0] = False  # among ties, a point may not have found itself
    return found[is_other].reshape(-1, degree), distances[is_other].reshape(-1, degree)


def _compare_all(points: np.ndarray, found: np.ndarray, distances: np.ndarray) -> bool:
    """Returns whether the result is sound: in tight groups far apart, rounding hides the order."""
    count, points = len(points), points - points.mean(axis=0)
    lengths = np.einsum("pa,pa->p", points, points)
    # |q|^2 - 2 p.q ranks the q as their distances from p do, and is one matrix product.
    left = np.column_stack([-2 * points, np.ones(count, np.float32)])
    right = np.zeros((left.shape[1], padded_width(count)), np.float32)
    right[:-1, :count], right[-1, :count], right[-1, count:] = points.T, lengths, 1e30

    def compare(start: int, stop: int) -> None:
        keep_smallest(left[start:stop] @ right, found[start:stop], distances[start:stop])

    map_blocks(compare, count, BLOCK)
    distances += lengths[:, None]
    is_sound = np.mean(distances[:, -1] < PRECISION * lengths) < 0.05
    np.sqrt(distances.clip(0), out=distances)
    return bool(is_sound)


def _query_tree(points: np.ndarray, found: np.ndarray, distances: np.ndarray) -> None:
    from scipy.spatial import KDTree

    tree = KDTree(points)

    def query(start: int, stop: int) -> None:
        distances[start:stop], found[start:stop] = tree.query(points[start:stop], found.shape[1])

    map_blocks(query, len(points), 8 * BLOCK)
