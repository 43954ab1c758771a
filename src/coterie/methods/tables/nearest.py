"""The nearest hub of each point, and then the nearest of that hub's micro-clusters."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, lean_kernel, summing_kernel
from coterie.kernels.simd import (
    LANES,
    lanes_not_above,
    least_lane,
    lesser_lanes,
    line_of,
    load_line,
    lowest_one,
    store_line,
)


class Index(NamedTuple):
    """The hubs and then each hub's centres, as stretches of whole lines in one table."""

    table: np.ndarray  # float32 (axes, columns), with infinity in the spare columns
    firsts: np.ndarray  # the column where each hub's centres start, and last the table's width
    starts: np.ndarray  # the number of each hub's first micro-cluster

    @classmethod
    def of(cls, hubs: np.ndarray, centres: np.ndarray, starts: np.ndarray) -> "Index":
        counts = np.diff(starts)
        widths = np.append(len(hubs), counts * (counts > 1))
        firsts = np.cumsum(widths + -widths % LANES)
        table = np.full((hubs.shape[1], firsts[-1]), np.inf, np.float32)
        table[:, : len(hubs)] = hubs.T
        columns = np.repeat(firsts[:-1] - starts[:-1], counts) + np.arange(len(centres))
        has_fellows = np.repeat(counts > 1, counts)
        table[:, columns[has_fellows]] = centres[has_fellows].T
        return cls(table, firsts, starts.copy())

    def nearest(self, points: np.ndarray) -> np.ndarray:
        found = np.empty(len(points), np.int32)
        _search(points, *self, np.empty(self.table.shape[1], np.float32), found)
        return found


@lean_kernel
def fill_missing(
    features: np.ndarray, means: np.ndarray, importance: np.ndarray, squares: np.ndarray
) -> None:
    """In place, from the column of `means` that best fits a row's other features."""
    width, count = np.uint64(means.shape[0]), np.uint64(means.shape[1])
    for row in range(len(features)):
        n_missing = 0
        for feature in range(width):
            n_missing += np.isnan(features[row, feature])
        if n_missing == 0 or n_missing == means.shape[0]:
            continue
        squares[:] = 0
        for feature in range(width):
            value, weight = features[row, feature], importance[feature]
            if not np.isnan(value):
                for other in range(count):
                    offset = value - means[feature, other]
                    squares[other] += weight * offset * offset
        best = np.uint64(0)
        for other in range(count):
            best = np.uint64(other) if squares[other] < squares[best] else best
        for feature in range(width):
            if np.isnan(features[row, feature]):
                features[row, feature] = means[feature, best]


@summing_kernel
def measure(
    features: np.ndarray, means: np.ndarray, found: np.ndarray, squares: np.ndarray
) -> None:
    """The squared distance of each row from its mean."""
    for row in range(np.uint64(len(features))):
        own, total = np.uint64(found[row]), np.float32(0)
        for feature in range(np.uint64(features.shape[1])):
            offset = features[row, feature] - means[own, feature]
            total += offset * offset
        squares[row] = total


@inner_kernel
def _closest(
    point: np.ndarray, table: np.ndarray, start: int, stop: int, squares: np.ndarray
) -> int:
    """The first of some columns that is closest to the point, counted from `start`."""
    least, width = line_of(np.float32(np.inf)), table.shape[1]
    for first in range(start, stop, LANES):
        sums = odd = line_of(np.float32(0))  # two sums, so that each add need not wait for the last
        for axis in range(len(point)):
            offsets = load_line(table, first + axis * width) - line_of(point[np.uint64(axis)])
            sums, odd = odd + offsets * offsets, sums
        store_line(squares, first, sums + odd)
        least = lesser_lanes(least, sums + odd)
    square, best = least_lane(least), start
    for first in range(stop - LANES, start - 1, -LANES):  # no branch to guess wrong
        lanes = lanes_not_above(load_line(squares, first), line_of(square))
        best = first + lowest_one(lanes | np.uint64(1 << LANES)) if lanes else best
    return best - start


@lean_kernel
def _search(
    points: np.ndarray, table: np.ndarray, firsts: np.ndarray, starts: np.ndarray,
    squares: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """A point with NaN is as near to a spare column as to any, so both steps are bounded."""
    for row in range(len(points)):
        hub = min(_closest(points[row], table, firsts[0] * 0, firsts[0], squares), len(firsts) - 2)
        place = _closest(points[row], table, firsts[hub], firsts[hub + 1], squares)
        found[row] = min(starts[hub] + place, starts[hub + 1] - 1)
