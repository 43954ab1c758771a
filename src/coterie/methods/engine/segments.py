"""Compact segments, by k-means, and how they return in half-samples."""

import numpy as np

from coterie.kernels.groupby import mean_by, renumbered
from coterie.kernels.kmeans import inertia, lloyd, nearest_centre, seeded_centres
from coterie.methods.engine.subsampling import uniform

COUNTS = range(3, 9)  # two say little, and nobody presents more than eight
PRICE = 0.05  # the share of the variance that each segment must explain
LOYALTY = 0.01  # the share that other segments must gain to replace those of an earlier model
HALVES = 8
HALF_ROWS = 600  # enough to tell a good start from a bad one
STARTS, QUICK_STARTS = 2, 4  # on each half, and for a draft
CLOSE, CAREFUL_STARTS = 0.004, 12  # drafts err by this share, so a closer call is made again
SLIVER = 0.03  # of the mean size
ROUNDS = 12  # on a half; three times as many on all rows
LOYAL_ROUNDS = 2  # from earlier segments; with more, they would wander where all are as good

Fit = tuple[np.ndarray, np.ndarray]  # labels and means


def worthwhile_count(points: np.ndarray, keys: np.ndarray, earlier: int = 0) -> int:
    """The number of segments after which one more explains too little of the variance.

    That share hardly moves from sample to sample, where an estimate of stability would.
    """
    points = points - points.mean(axis=0)
    total = float(np.square(points, dtype=float).sum()) + 1e-30

    def worth(count: int, seedings: list[np.ndarray], rounds: int) -> float:
        explained = -inertia(*_best_fit(points, seedings, count, rounds)) / total
        return explained - PRICE * count + LOYALTY * (count == earlier)

    quick = _seedings(points, keys, max(COUNTS), QUICK_STARTS)
    worths = {count: worth(count, quick, ROUNDS) for count in COUNTS}
    close = [count for count in COUNTS if worths[count] > max(worths.values()) - CLOSE]
    if len(close) == 1:
        return close[0]
    careful = _seedings(points, keys, max(close), CAREFUL_STARTS)
    return max(close, key=lambda count: worth(count, careful, 4 * ROUNDS))


def draft(points: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """A quick partition, to choose among numbers by."""
    seedings = _seedings(points, keys, count, QUICK_STARTS)
    return renumbered(_best_fit(points, seedings, count, ROUNDS)[0])


def _seedings(points: np.ndarray, keys: np.ndarray, count: int, n_starts: int) -> list[np.ndarray]:
    return [seeded_centres(points, count, uniform(keys, seed + 1)) for seed in range(n_starts)]


def _best_fit(points: np.ndarray, seedings: list[np.ndarray], count: int, rounds: int) -> Fit:
    fits = (lloyd(points, seeds[:count], rounds) for seeds in seedings)
    return min(fits, key=lambda fit: inertia(*fit))


def segments(
    points: np.ndarray, keys: np.ndarray, count: int, fitted: np.ndarray, fewest: int,
    earlier: np.ndarray | None = None,
) -> tuple[np.ndarray, list[np.ndarray]]:  # fmt: skip
    """The best k-means partition that was found, and what each half-sample gives instead.

    A fit that spends a segment on a few outliers counts only if every fit does.
    """
    usable, keys = (points[fitted], keys[fitted]) if len(fitted) >= 2 * count else (points, keys)
    size = max(min(len(usable) // 2, max(HALF_ROWS, 20 * count)), 2 * count)

    def best_of(fits: list[Fit]) -> Fit:
        def rank(fit: Fit) -> tuple[bool, float]:
            sizes = np.bincount(fit[0], minlength=count)
            least = max(fewest * len(fit[0]) // len(usable), SLIVER * len(fit[0]) / count, 1)
            return bool(sizes.min() < least), inertia(*fit)

        return min(fits, key=rank)

    halves = []
    for turn in range(HALVES):
        seeds = range(turn * (STARTS + 1) + 1, (turn + 1) * (STARTS + 1) + 1)
        drawn = np.argpartition(uniform(keys, seeds[0]), min(size, len(keys) - 1))[:size]
        half = usable[drawn]
        starts = (seeded_centres(half, count, uniform(keys[drawn], seed)) for seed in seeds[1:])
        halves.append(best_of([lloyd(half, centres, ROUNDS) for centres in starts]))
    best = best_of([lloyd(usable, centres, 3 * ROUNDS) for _, centres in halves])
    if earlier is not None and earlier.max() + 1 == count:
        moved = lloyd(usable, mean_by(earlier + 1, points)[1:], LOYAL_ROUNDS)
        slack = LOYALTY * float(usable.var(axis=0).sum()) * len(usable)
        best = moved if inertia(*moved) < inertia(*best) + slack else best
    labels = [renumbered(nearest_centre(points, fit[1])) for fit in (best, *halves)]
    return labels[0], labels[1:]
