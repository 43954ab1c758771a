"""The closest of some centres to each point, and the points that lie too far from theirs."""

import numpy as np

from coterie.kernels.jit import inner_kernel, lean_kernel
from coterie.kernels.simd import (
    LANES,
    count_ones,
    lanes_not_above,
    lesser_lanes,
    line_of,
    load_line,
    load_some,
    multiply_add,
    store_line,
    sum_of_lanes,
    transpose_eight,
    where_less,
)


def closest(
    points: np.ndarray, rows: np.ndarray, centres: np.ndarray, offsets: np.ndarray,
    found: np.ndarray, starts: np.ndarray | None = None, first_axis: int = 0,
) -> None:  # fmt: skip
    """Set `found` at these rows of float32 points to the first of their closest centres.

    With `offsets`, the centres are slopes, and the closest has the least `slope.point + offset`.
    With `starts`, a row that was found in group `g` meets only `starts[g]` to `starts[g + 1]`.
    The centres may cover only some axes, from `first_axis` on.
    """
    ends = np.array([len(rows)])
    if starts is not None:
        ends, given, rows = np.zeros(len(starts), np.int64), rows, np.empty_like(rows)
        _sort_by_group(given, found, ends, rows)
    ranges = np.array([0, len(centres)], np.int32) if starts is None else starts
    tile = np.empty((centres.shape[1] + 8, LANES), np.float32)
    scratch = tile, np.empty(LANES, np.int64), np.empty(LANES, np.int32)
    _search(points, rows, ends, first_axis, centres, offsets, ranges, *scratch, found)


def outside(
    points: np.ndarray, rows: np.ndarray, centres: np.ndarray, found: np.ndarray,
    limits: np.ndarray, largest: float = np.inf,
) -> np.ndarray:  # fmt: skip
    """Those of these rows that are not within the squared distance `limits[0]` of their centre.

    Out to `limits[1]` a row is still inside, if no coordinate is beyond the `largest` either way.
    """
    others = np.empty_like(rows)
    return others[: _list_outside(points, rows, centres, found, limits, largest, others)]


@lean_kernel
def _sort_by_group(
    rows: np.ndarray, groups: np.ndarray, ends: np.ndarray, ordered: np.ndarray
) -> None:
    for row in rows:
        ends[np.uint64(groups[np.uint64(row)] + 1)] += 1
    for group in range(1, len(ends)):
        ends[group] += ends[group - 1]
    for row in rows:
        own = np.uint32(groups[np.uint64(row)])
        ordered[np.uint64(ends[own])] = row
        ends[own] += 1


@inner_kernel
def _best_in_tile(
    tile: np.ndarray, centres: np.ndarray, offsets: np.ndarray, start: int, stop: int,
    best: np.ndarray,
) -> None:  # fmt: skip
    """A point is a lane. Four centres at a time keep the multipliers busy."""
    least, places = line_of(np.float32(np.inf)), line_of(np.int32(start))
    n_axes, last = np.uint64(centres.shape[1]), stop - 1
    for first in range(start, stop, 4):
        a, b = np.uint32(first), np.uint32(min(first + 1, last))
        c, d = np.uint32(min(first + 2, last)), np.uint32(min(first + 3, last))
        if len(offsets):
            one, two = line_of(offsets[a]), line_of(offsets[b])
            three, four = line_of(offsets[c]), line_of(offsets[d])
            for axis in range(n_axes):
                values = load_line(tile, axis * LANES)
                one = multiply_add(values, line_of(centres[a, axis]), one)
                two = multiply_add(values, line_of(centres[b, axis]), two)
                three = multiply_add(values, line_of(centres[c, axis]), three)
                four = multiply_add(values, line_of(centres[d, axis]), four)
        else:
            one = two = three = four = line_of(np.float32(0))
            for axis in range(n_axes):
                values = load_line(tile, axis * LANES)
                step = values - line_of(centres[a, axis])
                one, step = multiply_add(step, step, one), values - line_of(centres[b, axis])
                two, step = multiply_add(step, step, two), values - line_of(centres[c, axis])
                three, step = multiply_add(step, step, three), values - line_of(centres[d, axis])
                four = multiply_add(step, step, four)
        for scores, place in (one, a), (two, b), (three, c), (four, d):
            places = where_less(scores, least, line_of(np.int32(place)), places)
            least = lesser_lanes(least, scores)
    store_line(best, 0, places)


@lean_kernel
def _search(
    points: np.ndarray, rows: np.ndarray, ends: np.ndarray, first_axis: int, centres: np.ndarray,
    offsets: np.ndarray, ranges: np.ndarray, tile: np.ndarray, cells: np.ndarray,
    best: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    n_axes, begin = centres.shape[1], 0
    for group in range(len(ranges) - 1):
        start, stop, end = ranges[group], ranges[group + 1], ends[group]
        for first in range(begin, end, LANES):
            best[:] = start
            if stop > start + 1:
                for lane in range(LANES):  # the last row fills the spare lanes
                    row = rows[np.uint64(min(first + lane, end - 1))]
                    cells[lane] = row * points.shape[1] + first_axis
                for axis in range(0, n_axes, 8):
                    transpose_eight(points, cells, 0, axis, n_axes - axis, tile)
                    transpose_eight(points, cells, 8, axis, n_axes - axis, tile)
                _best_in_tile(tile, centres, offsets, start, stop, best)
            for lane in range(np.uint64(min(LANES, end - first))):
                found[np.uint64(rows[np.uint64(first) + lane])] = best[lane]
        begin = end


@lean_kernel
def _list_outside(
    points: np.ndarray, rows: np.ndarray, centres: np.ndarray, found: np.ndarray,
    limits: np.ndarray, largest: float, others: np.ndarray,
) -> int:  # fmt: skip
    width, count, bound = points.shape[1], 0, line_of(np.float32(largest * largest))
    whole = (width - 1) // LANES * LANES
    for row in rows:
        own = np.uint32(found[np.uint64(row)])
        ours, theirs = row * width, own * width
        step = load_some(points, ours + whole, width - whole)
        step = step - load_some(centres, theirs + whole, width - whole)
        sums = step * step
        for first in range(0, whole, LANES):
            step = load_line(points, ours + first) - load_line(centres, theirs + first)
            sums = multiply_add(step, step, sums)
        square = sum_of_lanes(sums)
        if square <= limits[0, own]:
            continue
        is_inside = square <= limits[1, own]
        for first in range(0, width if is_inside else 0, LANES):
            values = load_some(points, ours + first, width - first)
            is_inside &= count_ones(lanes_not_above(values * values, bound)) == LANES
        others[np.uint64(count)] = row
        count += not is_inside
    return count
