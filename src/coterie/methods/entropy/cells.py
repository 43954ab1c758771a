"""The cuts of a refinement, and the cells of their grid that rows occupy."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coterie.data.distinct import distinct
from coterie.data.hashing import splitmix
from coterie.data.state import State, require, require_array, require_lists
from coterie.kernels.jit import kernel

OPEN = np.finfo(np.float64).max  # the upper bound of a column's last interval


class _Intervals(NamedTuple):
    columns: np.ndarray  # those that have a cut, in order
    starts: np.ndarray  # of each one's intervals
    bounds: np.ndarray  # the upper bound of each interval
    hashes: np.ndarray


class Cuts(State):
    """Cuts in the order of the refinement. The first `ends[s]` are made by the first `s` steps.

    A cell is given by its *corner*: its upper bound in each column that has a cut. It is known by
    its key, the sum of its intervals' 64-bit hashes.
    """

    columns: np.ndarray  # int64
    values: np.ndarray  # float64; a value equal to a cut lies below it
    ends: np.ndarray  # int64

    def __post_init__(self) -> None:
        require_array(self.columns, np.int64, [None], low=0)
        require_array(self.values, np.float64, self.columns.shape, high=OPEN)
        require_lists(self.ends, None, len(self.columns))
        require((np.diff(self.ends) > 0).all(), "a cut in each step")

    @property
    def n_steps(self) -> int:
        return len(self.ends) - 1

    @property
    def used(self) -> np.ndarray:
        """The columns that have a cut."""
        return self._intervals.columns

    def head(self, n_steps: int) -> Cuts:
        if n_steps >= self.n_steps:
            return self
        end = self.ends[n_steps]
        return Cuts(self.columns[:end], self.values[:end], self.ends[: n_steps + 1])

    def keys(self, block: np.ndarray, source: Cuts | None = None) -> np.ndarray:
        """The cell of each row. With a `source`, the rows are corners in that finer grid."""
        return self._locate(block, source)[0]

    def corners(self, block: np.ndarray, source: Cuts | None = None) -> np.ndarray:
        """The distinct cells of the rows, which are as in `keys`."""
        keys, intervals = self._locate(block, source)
        _, starts, bounds, _ = self._intervals
        return np.ascontiguousarray(bounds[intervals.T[distinct(keys)] + starts[:-1]])

    def _locate(self, block: np.ndarray, source: Cuts | None) -> tuple[np.ndarray, np.ndarray]:
        used, starts, bounds, hashes = self._intervals
        places = used if source is None else source.used.searchsorted(used)
        block, values = np.require(block, None, ["C", "W"]), np.empty(len(block))
        keys = np.zeros(len(block), np.uint64)
        intervals = np.zeros((len(used), len(block)), np.uint32)
        _locate(block, places, starts, bounds, hashes, values, intervals, keys)
        return keys, intervals

    @cached_property
    def _intervals(self) -> _Intervals:
        used, n_cuts = np.unique(self.columns, return_counts=True)
        bounds = np.append(self.values, np.full(len(used), OPEN))
        bounds = bounds[np.lexsort([bounds, np.append(self.columns, used)])]
        starts = np.append(0, np.cumsum(n_cuts + 1))
        return _Intervals(used, starts, bounds, splitmix(np.arange(len(bounds))))


@dataclass(frozen=True)
class Occupied:
    """The cells that some rows occupy, at the first step that has `enough` or else at the last.

    More rows can only bring that step forward, so the sum over batches is that of the whole.
    """

    cuts: Cuts
    corners: np.ndarray
    counts: np.ndarray  # of cells at the root and after each step
    enough: int

    @classmethod
    def among(cls, corners: np.ndarray, cuts: Cuts, enough: int) -> Occupied:
        counts = np.ones(cuts.n_steps + 1, np.int64)
        places = cuts.used.searchsorted(cuts.columns)
        scratch = np.zeros((3, len(corners)), np.int64)
        n_steps = _count_cells(corners, places, cuts.values, cuts.ends, enough, scratch, counts)
        head = cuts.head(n_steps)
        return cls(head, head.corners(corners, cuts), counts[: n_steps + 1], enough)

    def __add__(self, other: Occupied) -> Occupied:
        cuts = min(self.cuts, other.cuts, key=lambda each: each.n_steps)
        both = np.concatenate([cuts.corners(side.corners, side.cuts) for side in (self, other)])
        return Occupied.among(cuts.corners(both, cuts), cuts, self.enough)


class Index:
    """Finds cells by key."""

    def __init__(self, keys: np.ndarray) -> None:
        self.cells = np.argsort(keys).astype(np.int32)
        self.keys = keys[self.cells]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The position of each among the index's keys, or -1."""
        places = np.zeros(len(keys), np.uint32)
        _search(self.keys, keys, places)
        return np.where(self.keys.take(places) == keys, self.cells.take(places), np.int32(-1))


@kernel
def _search(ordered: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    """Move `places` from 0 to the first that holds at least each value, or else to the last.

    All values take each halving together. One at a time, it compiles to branches that are
    guessed wrong half the time.
    """
    length = len(ordered)
    while length > 1:
        half = length >> 1
        ahead = ordered[half - 1 :]
        for i in range(len(values)):
            places[i] += half * (ahead[places[i]] < values[i])
        length -= half


@kernel
def _locate(
    block: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    hashes: np.ndarray,
    values: np.ndarray,
    intervals: np.ndarray,
    keys: np.ndarray,
) -> None:
    for i in range(len(places)):
        column, found, own_hashes = np.uint64(places[i]), intervals[i], hashes[starts[i] :]
        for row in range(len(keys)):
            values[row] = block[row, column]
        _search(bounds[starts[i] : starts[i + 1]], values, found)
        for row in range(len(keys)):
            keys[row] += own_hashes[found[row]]


@kernel
def _count_cells(
    corners: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
    enough: int,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Count the occupied cells after each step until there are enough. Return the steps taken."""
    cell_of, side_of, split_into = scratch[0], scratch[1], scratch[2]
    n_cells, step = 1, 0
    while step + 1 < len(ends) and n_cells < enough:
        for cut in range(ends[step], ends[step + 1]):
            for cell in range(min(n_cells, len(corners))):
                side_of[cell], split_into[cell] = -1, 0
            for row in range(len(corners)):
                cell, side = cell_of[row], corners[row, places[cut]] > values[cut]
                if side_of[cell] < 0:  # the cell stays with the side of its first row
                    side_of[cell] = side
                elif side_of[cell] != side:
                    if not split_into[cell]:
                        split_into[cell] = n_cells
                        n_cells += 1
                    cell_of[row] = split_into[cell]
        step += 1
        counts[step] = n_cells
    return step
