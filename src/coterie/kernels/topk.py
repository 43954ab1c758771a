"""The lowest scores in each row of a block, by which both defaults pick neighbours."""

import numpy as np

from coterie.kernels.jit import lean_kernel
from coterie.kernels.simd import (
    LANES,
    count_ones,
    lanes_not_above,
    lesser_lanes,
    line_of,
    load_line,
    lowest_one,
    store_line,
)

CLASSES = 64  # of columns: whole lines, and twice the most that are kept


def padded_width(n_columns: int) -> int:
    """How wide a block must be. The spare columns need scores that are never lowest."""
    return n_columns + -n_columns % CLASSES


def keep_smallest(scores: np.ndarray, found: np.ndarray, least: np.ndarray) -> None:
    """Fill `least` with each row's lowest float32 scores, in order, and `found` with their columns.

    Of equal scores the first is kept.
    """
    _keep_least(scores, np.empty(CLASSES, np.float32), found, least)


@lean_kernel
def _keep_least(
    scores: np.ndarray, minima: np.ndarray, found: np.ndarray, least: np.ndarray
) -> None:
    width, wanted = scores.shape[1], least.shape[1]
    for row in range(len(scores)):
        for lane in range(0, CLASSES, LANES):
            lowest = line_of(np.float32(np.inf))
            for first in range(row * width + lane, (row + 1) * width, CLASSES):
                lowest = lesser_lanes(lowest, load_line(scores, first))
            store_line(minima, lane, lowest)
        # Each class of columns has a least score, so enough scores lie under one of those.
        bound = np.float32(np.inf)
        for minimum in minima:
            rank = 0
            for lane in range(0, CLASSES, LANES):
                rank += count_ones(lanes_not_above(load_line(minima, lane), line_of(minimum)))
            bound = min(bound, minimum if rank >= wanted else np.float32(np.inf))
        kept = 0
        for first in range(0, width, LANES):
            lanes = lanes_not_above(load_line(scores, row * width + first), line_of(bound))
            while lanes:
                column = first + lowest_one(lanes)
                lanes &= lanes - np.uint64(1)
                score, place = scores[row, np.uint64(column)], np.uint64(min(kept, wanted - 1))
                if kept >= wanted and not score < least[row, place]:
                    continue
                while place and least[row, place - np.uint64(1)] > score:
                    before = place - np.uint64(1)
                    least[row, place], found[row, place] = least[row, before], found[row, before]
                    place = before
                least[row, place], found[row, place] = score, column
                kept += 1
