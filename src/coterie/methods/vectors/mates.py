"""Vectors that are far more like a few others than like the rest, in all their dimensions."""

import numpy as np

from coterie.kernels.threads import map_blocks

MOST_MATES = 31  # a kind with more is a peak of the density
DROP = 0.55  # of the last mate's cosine, under which the next row's must fall
LEAST_COSINE = 0.3
BLOCK = 256


def mates(units: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The pairs of one of the `rows` and any other, among vectors of length 1."""
    n_ranked = min(MOST_MATES + 1, len(units) - 1)

    def of_block(start: int, stop: int) -> np.ndarray:
        own = rows[start:stop]
        cosines = units[own] @ units.T
        cosines[np.arange(len(own)), own] = -1
        ranked = np.sort(np.partition(cosines, -n_ranked)[:, -n_ranked:])
        is_drop = (ranked[:, :-1] < DROP * ranked[:, 1:]) & (ranked[:, 1:] > LEAST_COSINE)
        floors = np.where(is_drop, ranked[:, 1:], np.inf).min(axis=1, initial=np.inf)
        places, others = np.nonzero(cosines >= floors[:, None])
        return np.column_stack([own[places], others])

    return np.vstack([np.empty((0, 2), int), *map_blocks(of_block, len(rows), BLOCK)])
