"""A fitted `EntropyTrend`: a refinement, its occupied cells, and the step that it stopped at."""

from functools import cached_property, partial, reduce
from itertools import islice
from operator import add
from typing import Any

import numpy as np

from coterie.data.batches import Batches
from coterie.data.state import require, require_array
from coterie.data.table import Table
from coterie.errors import DataError
from coterie.kernels.threads import map_blocks
from coterie.methods.entropy import numbers
from coterie.methods.entropy.cells import Cuts, Index, Occupied
from coterie.methods.entropy.column import MOST_FOUND, ColumnDendrogram
from coterie.methods.entropy.components import Components
from coterie.methods.entropy.refinement import Step, best_stop, cuts_of, refine
from coterie.methods.interface import MicroClusters, Trend

MOST_CLUSTERS = 10_000  # each level's entropy sums over its points: k levels of one column cost k^2


class Grid(MicroClusters):
    """It goes some steps past `step`, so that it can be cut finer. Its finest cells are kept."""

    n_columns: int
    components: Components | None  # if there are any, the cuts' columns are components
    cuts: Cuts
    corners: np.ndarray  # float64, a row for each of those cells, as `Cuts` describes
    clusters: np.ndarray  # int64: occupied cells at the root and after each step
    entropies: np.ndarray  # float64: likewise
    step: int

    def __post_init__(self) -> None:
        width = self.n_columns
        if self.components is not None:
            require(len(self.components.mean) == width, "a mean for each column")
            width = self.components.axes.shape[1]
        require(width >= 1 and (self.cuts.columns < width).all(), "cuts in columns that exist")
        require_array(self.clusters, np.int64, [self.cuts.n_steps + 1], low=1)
        require((np.diff(self.clusters) >= 0).all(), "counts of clusters that never fall")
        require_array(self.entropies, np.float64, self.clusters.shape)
        require_array(self.corners, np.float64, [self.clusters[-1], len(self.cuts.used)])
        require(self.cuts.n_steps or len(self.corners) == 1, "one cell where there is no cut")
        require(0 <= self.step <= self.cuts.n_steps, "a step of the refinement")

    @classmethod
    def learn(
        cls,
        batches: Batches,
        n_columns: int,
        n_clusters: int | None,
        tolerance: float | None,
        pca: bool,
    ) -> Grid:
        components, width = None, n_columns
        if pca:
            components = Components.learn(batches, n_columns)
            batches, width = components.turned(batches), components.axes.shape[1]
        # A column with k intervals makes k clusters by itself, so no refinement goes deeper.
        n_intervals = min(max(n_clusters or 1, MOST_FOUND), MOST_CLUSTERS)
        grow = partial(
            ColumnDendrogram, tolerance=tolerance, n_intervals=n_intervals, n_columns=width
        )
        dendrograms = batches.map_columns(grow, width, numbers.column)
        n_rows = dendrograms[0].n_rows
        wanted = min(n_clusters or 1, n_rows)
        if wanted > MOST_CLUSTERS:
            raise DataError(f"n_clusters can be at most {MOST_CLUSTERS:,}, got {n_clusters:,}.")

        refinement = refine(dendrograms, clear_first=tolerance is None)
        steps: list[Step] = []
        # Only a pass over the rows can tell how many steps it takes, so guess and then go further.
        horizon = MOST_FOUND + wanted + sum(dendrogram.n_clear for dendrogram in dendrograms)
        enough = min(max(wanted, MOST_FOUND), n_rows)
        while True:
            steps += islice(refinement, horizon - len(steps))
            cells = batches.total("Counting cells", partial(_occupy, cuts_of(steps), enough))
            if cells.counts[-1] >= wanted or len(steps) < horizon:
                break
            horizon *= 8

        del steps[cells.cuts.n_steps :]
        stop = best_stop(steps) if n_clusters is None else _first_with(cells.counts, n_clusters)
        entropies = np.array([0.0, *(step.entropy for step in steps)])
        corners = _in_order(cells.corners)
        return cls(n_columns, components, cells.cuts, corners, cells.counts, entropies, stop)

    @property
    def n_micro_clusters(self) -> int:
        return len(self.corners)

    @property
    def trend(self) -> Trend:
        """Each number of clusters at its first step, where `recut` stops."""
        clusters, firsts = np.unique(self.clusters, return_index=True)
        return Trend("Sum of entropy", clusters, self.entropies[firsts])

    def step_with(self, n_clusters: int) -> int:
        """The first step with at least this many clusters, or else the last."""
        return _first_with(self.clusters, n_clusters)

    def assign(self, rows: Any) -> np.ndarray:
        return self._find(rows, self.cuts, self._cells)

    def label(self, rows: Any, cluster_of: np.ndarray) -> np.ndarray:
        """A row in no finest cell may yet lie in an occupied cell of the coarser grid at `step`."""
        return self._find(rows, self._chosen, self._clusters)

    def cluster_of_cell(self) -> np.ndarray:
        return self._clusters.find(self._chosen.keys(self.corners, self.cuts))

    def _find(self, rows: Table, cuts: Cuts, index: Index) -> np.ndarray:
        require(len(rows.names) == self.n_columns, f"rows of {self.n_columns} columns")
        found = np.empty(len(rows), np.int32)

        def fill(start: int, stop: int) -> None:
            block = numbers.block(rows, start, stop)
            if self.components is not None:
                block = self.components.project(block)
            found[start:stop] = index.find(cuts.keys(block))

        map_blocks(fill, len(rows), numbers.block_rows(rows))
        return found

    @cached_property
    def _cells(self) -> Index:
        return Index(self.cuts.keys(self.corners, self.cuts))

    @cached_property
    def _chosen(self) -> Cuts:
        return self.cuts.head(self.step)

    @cached_property
    def _clusters(self) -> Index:
        corners = _in_order(self._chosen.corners(self.corners, self.cuts))
        return Index(self._chosen.keys(corners, self._chosen))


def _occupy(cuts: Cuts, enough: int, rows: Table) -> Occupied:
    def occupy(cuts: Cuts, start: int, stop: int) -> Occupied:
        return Occupied.among(cuts.corners(numbers.block(rows, start, stop)), cuts, enough)

    size = numbers.block_rows(rows)
    first = occupy(cuts, 0, size)  # rules out most of the steps that are not needed
    rest = map_blocks(
        lambda start, stop: occupy(first.cuts, size + start, size + stop), len(rows) - size, size
    )
    return reduce(add, rest, first)


def _first_with(counts: np.ndarray, n_clusters: int) -> int:
    return min(int(counts.searchsorted(min(n_clusters, counts[-1] + 1))), len(counts) - 1)


def _in_order(corners: np.ndarray) -> np.ndarray:
    """Cells by their first column, then their second, so that batches cannot renumber them."""
    return corners[np.lexsort(corners.T[::-1])] if corners.size else corners
