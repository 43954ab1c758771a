"""Kinds of row that are too rare for the principal axes, as chains of rows that are mates."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from coterie.kernels.agglomeration import components
from coterie.kernels.groupby import renumbered

PROBED_ROWS = 128
MATED = 0.6  # the share of the rows with a mate, from which the data may be all rare kinds
COVERED = 0.9  # and the share in such kinds, from which it is


class RareKinds:
    def __init__(self, mates: Callable[[np.ndarray], np.ndarray], count: int, fewest: int) -> None:
        """`mates` gives the pairs of one of some rows and any other row, out of `count`."""
        self._mates, self._rows, self._fewest = mates, np.arange(count), max(fewest, 2)

    @cached_property
    def typical_size(self) -> float | None:
        """About how many rows a kind has, if most rows are of rare kinds."""
        probed = self._rows[:PROBED_ROWS]
        n_mates = np.bincount(self._mates(probed)[:, 0], minlength=len(probed))
        return float(n_mates.mean() + 1) if np.mean(n_mates > 0) >= MATED else None

    def among(self, rows: np.ndarray | slice) -> np.ndarray:
        """Each row's kind, if one of these rows has a mate in it and it is no sliver, or -1."""
        kinds = components(self._mates(self._rows[rows]), len(self._rows))
        return renumbered(np.where(np.bincount(kinds)[kinds] >= self._fewest, kinds, -1))

    @cached_property
    def labels(self) -> np.ndarray:
        """The same among all rows."""
        return self.among(slice(None))

    def of_all(
        self, cosines: Callable[[np.ndarray], np.ndarray], least: float
    ) -> np.ndarray | None:
        """The kinds, if nearly every row is in one and has the `least` cosine with it."""
        if (self.typical_size or 0) < self._fewest or (kinds := self.labels).max() < 1:
            return None
        return kinds if np.mean((kinds >= 0) & (cosines(kinds + 1) > least)) >= COVERED else None


def overlaid(groups: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The groups, from which each kind has taken its rows."""
    return renumbered(np.where(kinds < 0, groups, groups.max() + 1 + kinds))
