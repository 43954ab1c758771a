"""Steps 2 to 4 while items and clusters are few: every row meets every cluster, as bitsets."""

import numpy as np

from coterie.kernels.jit import kernel
from coterie.kernels.simd import count_ones

WORDS = 4
MOST_ITEMS = 64 * WORDS
MOST_CLUSTERS = 128  # about where an index starts to pay


@kernel
def scan_narrow(
    starts: np.ndarray,
    indices: np.ndarray,
    item_bits: np.ndarray,
    limit: tuple[int, int],
    sizes: np.ndarray,
    shared: np.ndarray,
    seen: np.ndarray,
    n_clusters: int,
    assignments: np.ndarray,
) -> tuple[int, int]:
    """Place rows until the clusters' arrays are full. Returns the rows done and the clusters."""
    for row in range(len(assignments)):
        r0 = r1 = r2 = r3 = np.uint64(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            item = np.uint32(indices[entry])
            r0, r1 = r0 | item_bits[item, 0], r1 | item_bits[item, 1]
            r2, r3 = r2 | item_bits[item, 2], r3 | item_bits[item, 3]
        bits = (r0, r1, r2, r3)
        best, (above, below) = n_clusters, limit
        for cluster in range(n_clusters - 1, -1, -1):  # newest first, so a tie goes to the oldest
            n_shared = n_seen = 0
            for word in range(WORDS):
                n_shared += count_ones(shared[cluster, word] & bits[word])
                n_seen += count_ones(seen[cluster, word] | bits[word])
            varying, weight = n_seen - n_shared, (sizes[cluster] + 1) * n_shared
            wins = (varying * below <= above * weight) & (n_shared > 0)
            best = cluster if wins else best
            above, below = (varying, weight) if wins else (above, below)
        if not (r0 | r1 | r2 | r3):
            assignments[row] = -1
            continue
        if best == len(sizes):
            return row, n_clusters
        n_clusters += best == n_clusters
        assignments[row] = best
        sizes[best] += 1
        for word in range(WORDS):
            shared[best, word] &= bits[word]
            seen[best, word] |= bits[word]
    return len(assignments), n_clusters
