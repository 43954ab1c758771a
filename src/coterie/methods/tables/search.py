"""The nearest leaf of each row.

No sum here is reordered and none goes through BLAS, so a row's leaf does not depend on its place
in a block.
"""

from typing import Any, NamedTuple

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

FEWEST_HUBS = 16
MOST_HUBS = 128  # each holds a copy of the leaves' centres
SLACK = np.float32(2.001)  # 2, and room for rounding


class Index(NamedTuple):
    """Leaves laid out for the search. Hubs are a few leaves that lie far apart.

    The last side of `projection`, `hubs` and `centres` is padded to whole lines.
    """

    means: np.ndarray  # (leaves, features)
    means_by_feature: np.ndarray  # (features, leaves)
    importance: np.ndarray  # of each feature: its squared length under the projection
    projection: np.ndarray  # (features, axes)
    hubs: np.ndarray  # (1, axes, hubs)
    leaves_by_hub: np.ndarray  # (hubs, leaves), nearest first
    gaps: np.ndarray  # (hubs, leaves): their distances from the hub
    centres: np.ndarray  # (hubs, axes, leaves): their places

    @classmethod
    def of(cls, means: np.ndarray, projection: np.ndarray, n_kinds: int) -> "Index":
        padded = _padded(projection, 0)
        centres = np.einsum("lf,fa->la", means, projection)
        n_hubs = min(_up(max(n_kinds, FEWEST_HUBS), LANES), MOST_HUBS, len(means))
        hubs, gaps = farthest_first(centres, n_hubs)
        order = np.argsort(gaps, axis=1, kind="stable")
        return cls(
            np.require(means, np.float32, ["C", "W"]),
            means.T.copy(),
            np.square(padded).sum(axis=1),
            padded,
            _padded(centres[hubs].T, np.inf)[None],
            order.astype(np.int32),
            np.take_along_axis(gaps, order, axis=1),
            _padded(centres[order].transpose(0, 2, 1), np.inf),
        )

    def nearest(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's leaf, and its squared distance over all features: NaN if it has none.

        Missing features are filled in place, from the leaf that best fits the others.
        """
        leaves, squares = np.empty(len(features), np.int32), np.empty(len(features), np.float32)
        scratch = np.zeros((2, max(self.centres.shape[2], self.projection.shape[1])), np.float32)
        if np.isnan(features.sum()):
            _fill(features, self.means_by_feature, self.importance, scratch[0])
        _search(features, *self[3:], scratch, leaves)
        _measure(features, self.means, leaves, squares)
        return leaves, squares


def fill_from(donors: np.ndarray, features: np.ndarray) -> None:
    """Fill each row's missing features, in place, from the donor nearest in its other features."""
    alike = np.ones(features.shape[1], np.float32)
    _fill(features, donors.T.copy(), alike, np.empty(len(donors), np.float32))


def _up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _padded(table: np.ndarray, filler: float) -> np.ndarray:
    padded = np.full((*table.shape[:-1], _up(table.shape[-1], LANES)), filler, np.float32)
    padded[..., : table.shape[-1]] = table
    return padded


def farthest_first(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points that each lie farthest from those before, and all points' distances from them."""
    chosen, gaps = np.zeros(count, np.intp), np.empty((count, len(points)), np.float32)
    nearest = np.full(len(points), np.inf, np.float32)
    for turn in range(count):
        chosen[turn] = nearest.argmax()
        offsets = points - points[chosen[turn]]
        gaps[turn] = np.sqrt(np.einsum("pa,pa->p", offsets, offsets))
        np.minimum(nearest, gaps[turn], out=nearest)
    return chosen, gaps


@lean_kernel
def _fill(
    features: np.ndarray, means: np.ndarray, importance: np.ndarray, squares: np.ndarray
) -> None:
    width, n_leaves = np.uint64(means.shape[0]), np.uint64(means.shape[1])
    for row in range(len(features)):
        n_missing = 0
        for feature in range(width):
            n_missing += np.isnan(features[row, feature])
        if n_missing == 0 or n_missing == means.shape[0]:
            continue
        for leaf in range(n_leaves):
            squares[leaf] = 0
        for feature in range(width):
            value, weight = features[row, feature], importance[feature]
            if not np.isnan(value):
                for leaf in range(n_leaves):
                    offset = value - means[feature, leaf]
                    squares[leaf] += weight * offset * offset
        best = np.uint64(0)
        for leaf in range(n_leaves):
            best = np.uint64(leaf) if squares[leaf] < squares[best] else best
        for feature in range(width):
            if np.isnan(features[row, feature]):
                features[row, feature] = means[feature, best]


@inner_kernel
def _closest(
    point: np.ndarray, tables: np.ndarray, table: Any, count: int, squares: np.ndarray
) -> tuple[int, np.float32]:
    """The first of a table's first `count` columns that is closest to the point, and its square."""
    _, n_axes, width = tables.shape
    least = line_of(np.float32(np.inf))
    for first in range(0, count, LANES):
        sums, start = line_of(np.float32(0)), table * n_axes * width + first
        for axis in range(n_axes):
            offsets = load_line(tables, start + axis * width) - line_of(point[np.uint64(axis)])
            sums = sums + offsets * offsets
        store_line(squares, first, sums)
        least = lesser_lanes(least, sums)
    square, best = least_lane(least), 0
    for first in range((count - 1) // LANES * LANES, -1, -LANES):  # no branch to guess wrong
        lanes = lanes_not_above(load_line(squares, first), line_of(square))
        best = first + lowest_one(lanes | np.uint64(1 << LANES)) if lanes else best
    return best, square


@lean_kernel
def _search(
    features: np.ndarray,
    projection: np.ndarray,
    hubs: np.ndarray,
    leaves_by_hub: np.ndarray,
    gaps: np.ndarray,
    centres: np.ndarray,
    scratch: np.ndarray,
    leaves: np.ndarray,
) -> None:
    squares, point, n_leaves, width = scratch[0], scratch[1], gaps.shape[1], projection.shape[1]
    for row in range(np.uint64(len(features))):
        for first in range(0, width, LANES):
            sums = line_of(np.float32(0))
            for feature in range(features.shape[1]):
                value = line_of(features[row, np.uint64(feature)])
                sums = sums + value * load_line(projection, feature * width + first)
            store_line(point, first, sums)
        hub, square = _closest(point, hubs, np.int64(0), len(gaps), squares)
        # A leaf that beats the hub has d(hub, leaf) <= d(hub, row) + d(row, leaf) < 2 d(hub, row).
        bound, count = SLACK * np.sqrt(square), LANES
        while count < n_leaves and gaps[hub, count] <= bound:
            count += LANES
        best, _ = _closest(point, centres, hub, min(count, n_leaves), squares)
        leaves[row] = leaves_by_hub[hub, best]


@summing_kernel
def _measure(
    features: np.ndarray, means: np.ndarray, leaves: np.ndarray, squares: np.ndarray
) -> None:
    for row in range(np.uint64(len(features))):
        leaf, total = np.uint64(leaves[row]), np.float32(0)
        for feature in range(np.uint64(features.shape[1])):
            offset = features[row, feature] - means[leaf, feature]
            total += offset * offset
        squares[row] = total
