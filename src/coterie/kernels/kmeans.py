"""k-means: Lloyd's rounds from k-means++ seeds (Arthur and Vassilvitskii, 2007)."""

import numpy as np

from coterie.kernels.jit import lean_kernel, summing_kernel

SETTLED = 0.002  # rounds end when a smaller share of the points moves


def seeded_centres(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to `count` distinct points. Every head of them is a seeding too."""
    chosen = np.empty(count, np.int64)
    draws, squares = np.random.default_rng(seed).random(count), np.full(len(points), np.inf)
    return points[chosen[: _seed(points, draws, squares, chosen)]]


def lloyd(points: np.ndarray, centres: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The int32 group of each float32 point, and the groups' means. A group may be empty."""
    labels, centres = np.full(len(points), -1, np.int32), centres.copy()
    sums, sizes = np.zeros((len(centres) + 1, points.shape[1])), np.zeros(len(centres) + 1, int)
    scratch = np.empty(len(points), np.float32), np.zeros(len(points), np.int32)
    for _ in range(rounds):
        n_moved = _move(points, centres @ points.T, centres, *scratch, sums, sizes, labels)
        if n_moved <= SETTLED * len(points):
            break
    return labels, centres


def nearest_centre(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return lloyd(points, centres, 1)[0]


def inertia(labels: np.ndarray, centres: np.ndarray) -> float:
    """The sum of squared distances to the means, less that of the points' own squares."""
    sizes = np.bincount(labels, minlength=len(centres))
    return -float(sizes @ np.square(centres, dtype=float).sum(axis=1))


@summing_kernel
def _seed(points: np.ndarray, draws: np.ndarray, squares: np.ndarray, chosen: np.ndarray) -> int:
    point = int(draws[0] * len(points))
    for turn in range(len(chosen)):
        chosen[turn], total = point, 0.0
        for other in range(len(points)):
            square = np.float32(0)
            for axis in range(np.uint64(points.shape[1])):
                offset = points[other, axis] - points[point, axis]
                square += offset * offset
            squares[other] = min(squares[other], square)
            total += squares[other]
        if total <= 0 or turn + 1 == len(chosen):
            return turn + 1
        rest, point = draws[turn + 1] * total, 0
        while point + 1 < len(points) and rest >= squares[point]:
            rest -= squares[point]
            point += 1
    return 0


@lean_kernel
def _move(
    points: np.ndarray, products: np.ndarray, centres: np.ndarray, best: np.ndarray,
    winners: np.ndarray, sums: np.ndarray, sizes: np.ndarray, labels: np.ndarray,
) -> int:  # fmt: skip
    """The nearest centre has the highest `p.c - |c|^2 / 2`. Only movers change the sums."""
    count, n_axes, n_moved = np.uint64(len(points)), np.uint64(points.shape[1]), 0
    best[:] = -np.inf
    for group in range(len(centres)):
        half = np.float32(0)
        for axis in range(n_axes):
            half += np.float32(0.5) * centres[group, axis] * centres[group, axis]
        for point in range(count):
            score = products[group, point] - half
            winners[point] = np.int32(group) if score > best[point] else winners[point]
            best[point] = score if score > best[point] else best[point]
    for point in range(count):
        old, new = labels[point], winners[point]
        if old != new:  # -1, for no group yet, has the spare last row
            labels[point], n_moved = new, n_moved + 1
            sizes[old] -= 1
            sizes[new] += 1
            for axis in range(n_axes):
                sums[old, axis] -= points[point, axis]
                sums[new, axis] += points[point, axis]
    for group in range(len(centres)):
        for axis in range(n_axes if sizes[group] else np.uint64(0)):
            centres[group, axis] = sums[group, axis] / sizes[group]
    return n_moved
