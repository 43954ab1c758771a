"""The motion of `motion.py` as the paper has it: every event looks at every point again.

For a few points this beats the heap, since its loops have no branch to guess. Gaps times counts
must fit in 64 bits.
"""

from math import log

import numpy as np

from coterie.kernels.jit import lean_kernel

NEVER = (1 << 63) - 1

# The rows of the work array. The caller fills the first two, and reads the next three.
GAPS, COUNTS, KEPT_GAPS, KEPT_COUNTS, CLOSED_AT, ORIGINS, RIGHTWARD = range(7)
N_ROWS = 7


@lean_kernel
def sweep(
    work: np.ndarray, tolerance: int, until: int, unit: float, shift: float, entropies: np.ndarray
) -> tuple[int, int]:
    """Move the points until one is left, and keep the last moment that has at least `until`.

    Returns how many points that moment has, and how many entropies were written.
    """
    gaps, counts, closed_at = work[GAPS], work[COUNTS], work[CLOSED_AT]
    origins, rightward = work[ORIGINS], work[RIGHTWARD]
    n_points, n_rows = len(gaps), 0.0
    for point in range(n_points):
        n_rows += counts[point]
    event = n_levels = n_kept = 0
    while True:
        # An event joins points in pairs, so it leaves at least half of them.
        if not n_kept or until <= n_points < 2 * until:
            event, n_kept = 0, n_points
            for point in range(n_points):
                work[KEPT_GAPS, point], work[KEPT_COUNTS, point] = gaps[point], counts[point]
                origins[point] = point
        if n_points <= len(entropies):
            entropy = 0.0
            for point in range(n_points - 1):
                log_density = log(counts[point] / (n_rows * (gaps[point] * unit))) + shift
                entropy -= counts[point] / n_rows * log_density
            entropies[n_levels] = entropy
            n_levels += 1
        if n_points == 1:
            return n_kept, n_levels

        last, wait = n_points - 1, NEVER
        for left in range(last):
            rightward[left + 1] = counts[left + 1] * gaps[left] > counts[left] * gaps[left + 1]
        rightward[0], rightward[last] = 1, 0
        for point in range(last):
            wait = min(wait, gaps[point] | NEVER * (rightward[point] <= rightward[point + 1]))
        for point in range(last):
            gaps[point] += (rightward[point + 1] - rightward[point]) * wait

        # Only a closing gap can fall under the tolerance. Its point is carried into the next one.
        event += 1
        left_over, gap, count = np.uint64(0), 0, 0
        for point in range(last):
            own, origin = gaps[point], origins[point]
            gap, count = gap + own, count + counts[point]
            gaps[left_over], counts[left_over], origins[left_over] = gap, count, origin
            closed_at[np.uint64(origin)] = event
            joins = (own - tolerance) >> 63  # all ones or all zeros
            left_over, gap, count = left_over + np.uint64(1 + joins), gap & joins, count & joins
        gaps[left_over], counts[left_over] = 0, count + counts[last]
        n_points = int(np.int64(left_over)) + 1
