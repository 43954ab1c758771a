"""Step 2 of the paper: the points of one column move and join, in exact integer arithmetic.

Time is doubled, so a gap changes by -1, 0 or 1 in each unit of time and stays an integer. A point
moves toward its denser side, which only makes that side denser. So it keeps its heading until it
joins or its left neighbour does, and a heap of meeting times replaces the paper's rescans.
"""

from dataclasses import dataclass, replace
from math import log

import numpy as np

from coterie.kernels.jit import inner_kernel, kernel, lean_kernel
from coterie.kernels.simd import LINE_WORDS, prefetch_line
from coterie.methods.entropy import sweep

MOST_SWEPT = 2048  # points; a sweep takes time in step with points times events
STRIDE = 8  # rows that are compared with a point at once
CLOSING = -1  # the rate of a gap whose two points head for each other
NONE = -1  # the neighbour of an end point

# A point's fields lie together, since meetings come in no order and each misses the cache.
GAP, COUNT, JOINED_AT, BEFORE, AFTER, RIGHTWARD, RATE = range(7)
N_FIELDS = 7


@dataclass(slots=True)
class Points:
    """A column at one moment. The motion from there on depends on nothing else."""

    gaps: np.ndarray  # int64: from each point to the next; the last means nothing
    counts: np.ndarray  # int64: the rows in each point
    tolerance: int  # points join when their gap is less; at least 1
    is_small: bool  # no gap times a count can pass 63 bits

    @classmethod
    def of(cls, positions: np.ndarray, tolerance: int) -> Points:
        """Join each of the sorted positions to the last kept one, if closer than the tolerance."""
        span = positions.item(-1) - positions.item(0)
        return cls(*_coalesce(positions, tolerance), tolerance, span * len(positions) < 1 << 63)

    def history(
        self, n_points: int, measured: int, unit: float, shift: float
    ) -> tuple[Points, np.ndarray, np.ndarray]:
        """A late moment that still has `n_points`, if there are so many, and what follows it.

        That is the event, from 1, at which each of its gaps closes, and the entropy of each level
        from the root. A level's entropy takes time in step with its points, so only levels of at
        most `measured` points get one. A gap of 1 has length `unit / exp(shift)` in the entropy.
        """
        entropies = np.empty(measured)
        if self.is_small and len(self.gaps) <= MOST_SWEPT:
            work = np.empty((sweep.N_ROWS, len(self.gaps)), np.int64)
            work[sweep.GAPS], work[sweep.COUNTS] = self.gaps, self.counts
            n_kept, n_levels = sweep.sweep(work, self.tolerance, n_points, unit, shift, entropies)
            kept = work[sweep.KEPT_GAPS, :n_kept].copy(), work[sweep.KEPT_COUNTS, :n_kept].copy()
            late, closed_at = (
                Points(*kept, self.tolerance, True),
                work[sweep.CLOSED_AT, : n_kept - 1],
            )
        else:
            # An event joins points in pairs, so it leaves at least half of them.
            records, _ = self._run(2 * n_points - 1, unit, shift, entropies[:0])
            is_left = records[:, JOINED_AT] == 0
            late = replace(self, gaps=records[is_left, GAP], counts=records[is_left, COUNT])
            records, n_levels = late._run(1, unit, shift, entropies)
            closed_at = records[1:, JOINED_AT].copy()
        return late, closed_at, entropies[:n_levels][::-1]

    def _run(
        self, until: int, unit: float, shift: float, entropies: np.ndarray
    ) -> tuple[np.ndarray, int]:
        n_points = len(self.gaps)
        records, to_aim = np.zeros((n_points, N_FIELDS), np.int64), np.arange(n_points)
        records[:, GAP], records[:, COUNT] = self.gaps, self.counts
        heap = np.empty((4 * n_points, 2), np.int64)  # each gap once, and three more for each join
        return records, _move(records, self.tolerance, until, unit, shift, entropies, to_aim, heap)


@kernel
def _coalesce(positions: np.ndarray, tolerance: int) -> tuple[np.ndarray, np.ndarray]:
    """The gaps and the counts of the first points."""
    firsts = np.empty(len(positions) + 1, np.int64)
    n_points, row = 0, 0
    while row < len(positions):
        firsts[n_points], reach = row, positions[row] + tolerance
        n_points, n_near = n_points + 1, STRIDE
        while n_near == STRIDE and row + STRIDE <= len(positions):  # counting guesses no branch
            n_near = 0
            for ahead in range(STRIDE):
                n_near += positions[np.uint64(row + ahead)] < reach
            row += n_near
        while row < len(positions) and positions[row] < reach:
            row += 1
    firsts[n_points] = len(positions)
    gaps, counts = np.empty(n_points, np.int64), np.empty(n_points, np.int64)
    for point in range(len(gaps)):
        first, stop = firsts[point], firsts[point + 1]
        gaps[point] = positions[min(stop, len(positions) - 1)] - positions[first]
        counts[point] = stop - first
    return gaps, counts


@inner_kernel
def _exceeds(a: int, b: int, c: int, d: int) -> bool:
    """Whether a * b > c * d, exactly, for products up to 2**110.

    Floats decide unless the difference is small, and a small difference survives wrapping at 64
    bits.
    """
    rough = float(a) * float(b) - float(c) * float(d)
    if abs(rough) > 2.0**62:
        return rough > 0
    return bool(np.int64(np.uint64(a) * np.uint64(b) - np.uint64(c) * np.uint64(d)) > 0)


@inner_kernel
def _place(heap: np.ndarray, slot: int, time: int, point: int) -> None:
    """Put a meeting in a free slot at the bottom of the heap, and raise it to its place."""
    while slot and heap[(slot - 1) >> 1, 0] > time:
        parent = (slot - 1) >> 1
        heap[slot, 0], heap[slot, 1] = heap[parent, 0], heap[parent, 1]
        slot = parent
    heap[slot, 0], heap[slot, 1] = time, point


@inner_kernel
def _drop_first(heap: np.ndarray, last: int) -> None:
    slot = int(0.0)  # for a literal 0, numba would compile `_place` again
    child = 1
    while child < last:
        for line in range(3):  # the slots two levels down
            prefetch_line(heap, 2 * (4 * child + 3) + LINE_WORDS * line)
        child += heap[child + 1, 0] < heap[child, 0] if child + 1 < last else False
        heap[slot, 0], heap[slot, 1] = heap[child, 0], heap[child, 1]
        slot, child = child, 2 * child + 1
    _place(heap, slot, heap[last, 0], heap[last, 1])


@lean_kernel
def _move(
    records: np.ndarray,
    tolerance: int,
    until: int,
    unit: float,
    shift: float,
    entropies: np.ndarray,
    to_aim: np.ndarray,
    heap: np.ndarray,
) -> int:
    """Move until at most `until` points are left, and return how many entropies were written.

    While it runs, the gap after point `p` is `gaps[p] + rates[p] * now`.
    """
    gaps, counts, joined_at = records[:, GAP], records[:, COUNT], records[:, JOINED_AT]
    before, after = records[:, BEFORE], records[:, AFTER]
    rightward, rates = records[:, RIGHTWARD], records[:, RATE]
    n_points = n_to_aim = len(gaps)
    n_rows = 0.0
    for point in range(n_points):
        before[point], after[point] = point - 1, point + 1
        n_rows += counts[point]
    after[n_points - 1] = NONE
    now = event = n_meetings = n_levels = int(0.0)  # as in `_drop_first`

    while True:
        if n_points <= len(entropies):
            entropy, point = 0.0, 0
            while after[point] != NONE:
                length = (gaps[point] + rates[point] * now) * unit
                log_density = log(counts[point] / (n_rows * length)) + shift
                entropy -= counts[point] / n_rows * log_density
                point = after[point]
            entropies[n_levels] = entropy
            n_levels += 1
        if n_points <= until:
            break

        for i in range(n_to_aim):
            point = to_aim[i]
            left = before[point]
            if left == NONE or after[point] == NONE:
                rightward[point] = left == NONE
            else:
                left_gap = gaps[left] + rates[left] * now
                right_gap = gaps[point] + rates[point] * now
                rightward[point] = _exceeds(counts[point], left_gap, counts[left], right_gap)
        for i in range(2 * n_to_aim):
            point = to_aim[i >> 1] if i & 1 else before[to_aim[i >> 1]]
            if point != NONE and after[point] != NONE:
                rate = rightward[after[point]] - rightward[point]
                gaps[point] += (rates[point] - rate) * now
                if rate == CLOSING and rates[point] != CLOSING:
                    _place(heap, n_meetings, gaps[point], point)
                    n_meetings += 1
                rates[point] = rate

        # The next meeting is the event. Every other closing pair within the tolerance joins too.
        event += 1
        n_to_aim = 0
        while n_meetings and (not n_to_aim or heap[0, 0] - now < tolerance):
            time, point = heap[0, 0], heap[0, 1]
            n_meetings -= 1
            _drop_first(heap, n_meetings)
            for near in range(-1, 3):
                prefetch_line(records, (heap[0, 1] + near) * N_FIELDS)
            if rates[point] != CLOSING or gaps[point] != time:
                continue  # one of the pair has turned since
            if not n_to_aim:
                now = time
            gone = after[point]
            gaps[point], rates[point] = time - now + gaps[gone] + rates[gone] * now, 0
            counts[point] += counts[gone]
            after[point], joined_at[gone] = after[gone], event
            n_points -= 1
            to_aim[n_to_aim] = point
            n_to_aim += 1
            if after[point] != NONE:
                before[after[point]] = point
                to_aim[n_to_aim] = after[point]
                n_to_aim += 1

    for point in range(len(gaps)):
        gaps[point] += rates[point] * now
    return n_levels
