"""The top of one column's tree."""

import numpy as np

from coterie.errors import require_rows
from coterie.methods.entropy import ruler, valleys
from coterie.methods.entropy.motion import Points

MOST_FOUND = 256  # the stopping rule looks no further than this many intervals or clusters
FIRST_MEASURED = 32  # most descents stay above the level of this many points


class ColumnTree:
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
        positions, steps, n_wild, *self._unit = (
            ruler.in_own_units(values)
            if tolerance is None
            else ruler.in_data_units(values, tolerance)
        )
        # An event joins points in pairs, so it leaves at least half of them.
        self._points = Points.of(positions, steps).moved_until(2 * n_intervals - 1)
        closed_at, self._entropies = self._points.history(FIRST_MEASURED, *self._unit)
        ranks = self._points.counts.cumsum()[np.argsort(-closed_at, kind="stable")]
        self.ends = np.append(0, np.bincount(closed_at)[:0:-1].cumsum())
        self.cuts = _between(values[ranks - 1], values[ranks])
        tame = positions[n_wild : len(positions) - n_wild]
        self.merits = np.full(len(ranks), -self.n_rows)  # positive for a clear cut
        self.merits[: MOST_FOUND - 1] = valleys.merits(
            tame, ranks[: MOST_FOUND - 1] - n_wild, n_columns
        )

    @property
    def n_levels(self) -> int:
        return len(self.ends)

    def clear_levels(self) -> list[int]:
        """The levels that bring a clear cut."""
        return sorted(
            set(self.ends.searchsorted(np.flatnonzero(self.merits > 0), "right").tolist())
        )

    def entropy(self, level: int) -> float:
        """Deep levels are dear, so they are measured when the descent first comes to them."""
        if level >= len(self._entropies):
            measured = 2 * (int(self.ends[level]) + 1)
            _, self._entropies = self._points.history(measured, *self._unit)
        return float(self._entropies[level])


def _between(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    middle = lower / 2 + upper / 2
    return np.where((lower <= middle) & (middle < upper), middle, lower)  # adjacent floats
