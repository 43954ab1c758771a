"""k-means: Lloyd's rounds from k-means++ seeds (Arthur and Vassilvitskii, 2007)."""

import numpy as np

from coterie.kernels.jit import lean_kernel, summing_kernel

SETTLED = 0.002  # rounds end when a smaller share of the points moves


def seeded_centres(points: np.ndarray, count: int, draws: np.ndarray) -> np.ndarray:
    """Up to `count` distinct points. Every head of them is a seeding too.

    Each point brings its own uniform draw, so a point that is not chosen can go unmissed.
    """
    chosen, squares = np.empty(count, np.int64), np.empty(len(points))
    return points[chosen[: _seed(points, -np.log(draws), squares, chosen)]]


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
def _seed(points: np.ndarray, clocks: np.ndarray, squares: np.ndarray, chosen: np.ndarray) -> int:
    """A race of exponential clocks, each of which runs down at its point's squared distance."""
    point = 0
    for other in range(len(points)):
        point = other if clocks[other] < clocks[point] else point
    elapsed = clocks[point]
    for turn in range(len(chosen)):
        chosen[turn], winner, soonest = point, -1, 1e200
        if turn + 1 == len(chosen):
            break
        for other in range(len(points)):
            square = np.float32(0)
            for axis in range(np.uint64(points.shape[1])):
                offset = points[other, axis] - points[point, axis]
                square += offset * offset
            clocks[other] -= elapsed * squares[other] if turn else elapsed
            squares[other] = min(squares[other], square) if turn else square
            if squares[other] > 0 and clocks[other] < soonest * squares[other]:
                winner, soonest = other, clocks[other] / squares[other]
        if winner < 0:
            return turn + 1
        point, elapsed = winner, soonest
    return len(chosen)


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
