"""The top of one column's dendrogram."""

from collections.abc import Sequence

import numpy as np

from coterie.errors import require_rows
from coterie.kernels.jit import kernel
from coterie.methods.entropy import ruler, valleys
from coterie.methods.entropy.motion import Points

MOST_FOUND = 256  # the stopping rule looks no further than this many intervals or clusters
FIRST_MEASURED = 16  # most columns are never cut down to the level of this many points


class ColumnDendrogram:
    """Levels from the root, at 0, down to one of at least `n_intervals`. It holds no rows.

    Level `i` has the cuts `cuts[: ends[i]]`. A value equal to a cut lies below it.
    """

    def __init__(
        self, values: np.ndarray, tolerance: float | None, n_intervals: int, n_columns: int
    ) -> None:
        """`values` is sorted in place."""
        require_rows(len(values))
        values.sort()
        self.n_rows = len(values)
        positions, steps, n_outliers, self._unit, self._shift = (
            ruler.in_own_units(values)
            if tolerance is None
            else ruler.in_data_units(values, tolerance)
        )
        self._points, closed_at, self._entropies = Points.of(positions, steps).history(
            n_intervals, FIRST_MEASURED, self._unit, self._shift
        )
        ranks, self.cuts, self.ends = _from_the_root(values, self._points.counts, closed_at)
        tame = positions[n_outliers : len(positions) - n_outliers]
        self._merits, self.n_clear = valleys.merits(
            tame, ranks[: MOST_FOUND - 1] - n_outliers, n_columns
        )

    def merit(self, cut: int) -> int:
        """As in `valleys.merits`. A cut too deep to be judged counts as the worst."""
        return self._merits.item(cut) if cut < len(self._merits) else -self.n_rows

    @property
    def n_levels(self) -> int:
        return len(self.ends)

    def clear_levels(self) -> Sequence[int]:
        """The levels that bring a clear cut."""
        if not self.n_clear:
            return range(0)
        return sorted(
            set(self.ends.searchsorted((self._merits > 0).nonzero()[0], "right").tolist())
        )

    def entropy(self, level: int) -> float:
        """Deep levels are dear, so they are measured when the refinement first comes to them."""
        if level >= len(self._entropies):
            measured = 2 * (int(self.ends[level]) + 1)
            points = self._points
            self._entropies = points.history(len(points.gaps), measured, self._unit, self._shift)[2]
        return float(self._entropies[level])


@kernel
def _from_the_root(
    values: np.ndarray, counts: np.ndarray, closed_at: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gaps from the last closed: the rows below each, its cut, and where each level ends."""
    n_events = 0
    for event in closed_at:
        n_events = max(n_events, event)
    ends = np.zeros(n_events + 1, np.int64)
    for event in closed_at:
        ends[n_events + 1 - event] += 1
    for level in range(n_events):
        ends[level + 1] += ends[level]
    ranks, cuts, filled, rank = np.empty_like(closed_at), np.empty(len(closed_at)), ends.copy(), 0
    for gap in range(len(closed_at)):
        rank += counts[gap]
        at, lower, upper = filled[n_events - closed_at[gap]], values[rank - 1], values[rank]
        filled[n_events - closed_at[gap]] += 1
        middle = lower / 2 + upper / 2
        ranks[at], cuts[at] = rank, middle if lower <= middle < upper else lower  # adjacent floats
    return ranks, cuts, ends
