"""First groups: rows far apart, each with the rows that are most like it."""

import numpy as np

from coterie.kernels.jit import kernel
from coterie.methods.sets.weighted import WeightedRows, renumbered

SAME = 1e-6  # a cosine distance below this is rounding


def seeded(rows: WeightedRows, count: int, seed: int) -> np.ndarray:
    """Up to `count` groups. A row that shares no item with any seed gets -1.

    The first seeds are drawn as in k-means++, so large clusters get several. The last are the
    rows farthest from all seeds, so a rare cluster gets one.
    """
    squares = rows.idf() ** 2
    norms = np.sqrt(rows.matrix() @ squares)
    is_full = norms > 0
    luck = is_full * rows.weights / np.random.default_rng(seed).exponential(size=len(rows))
    labels = np.full(len(rows), -1, np.int32)
    _seed(
        rows.starts, rows.indices, rows.item_starts, rows.item_rows, squares,
        1 / np.where(is_full, norms, 1), luck, count, is_full.astype(float), np.zeros(len(rows)),
        labels,
    )  # fmt: skip
    return renumbered(labels)


@kernel
def _seed(
    starts: np.ndarray, indices: np.ndarray, item_starts: np.ndarray, item_rows: np.ndarray,
    squares: np.ndarray, scales: np.ndarray, luck: np.ndarray, count: int,
    distances: np.ndarray, products: np.ndarray, labels: np.ndarray,
) -> None:  # fmt: skip
    chosen = -1
    for group in range(count + 1):
        top, scale, chosen = 0.0, scales[chosen], -1
        for row in range(len(labels)):
            if products[row]:
                distance = 1 - products[row] * scales[row] * scale
                if distance < distances[row]:
                    distances[row] = distance if distance > SAME else 0
                    labels[row] = group - 1
                products[row] = 0
            odds = luck[row] if 3 * group < 2 * count else 1 + SAME * min(luck[row], 1)
            if distances[row] ** 2 * odds > top:
                top, chosen = distances[row] ** 2 * odds, row
        if chosen < 0:
            break
        for cell in range(starts[chosen], starts[chosen + 1]):
            item = indices[cell]
            for entry in range(np.uint64(item_starts[item]), np.uint64(item_starts[item + 1])):
                products[np.uint32(item_rows[entry])] += squares[item]
