"""The estimator of Zhang and Fang's entropy-trend method."""

from copy import copy
from math import inf
from numbers import Real
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from coterie.base import Clusterer, check_count
from coterie.data.batches import Batches
from coterie.data.convert import Names
from coterie.data.table import Table
from coterie.entropy.grid import Grid
from coterie.tree import Trend


class EntropyTrend(Clusterer):
    """Cut each column of a numeric table by its own tree. Clusters are the occupied cells.

    Parameters
    ----------
    n_clusters : int, optional
        Stop at the first step with at least this many clusters, or at the last step if none has.
        By default, stop when the cuts through gaps and valleys are made.
    tolerance : float, optional
        Points closer than this, in the data's units, join at once, and the steps are exactly the
        paper's. By default each column gets its own, units do not matter, and the cuts through
        gaps and valleys come first.
    pca : bool, default False
        Cut the principal components and not the columns.
    columns, ignore : list of names or positions, optional
        The columns that form clusters, or those that only describe them.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their place in the first column, then in the second, and so on.
    n_clusters_ : int
    trend_ : list of (int, float)
        The number of clusters and the sum of the columns' entropies after each step taken.

    Examples
    --------
    >>> from coterie.datasets import make_boxes
    >>> X, _ = make_boxes([[0, 0], [0, 10], [10, 10]], radii=1, counts=100)
    >>> model = EntropyTrend().fit(X)
    >>> [clusters for clusters, entropy in model.trend_]
    [2, 3]
    >>> model.predict([[0, 9], [10, 0]]).tolist()
    [1, -1]
    """

    _takes_sets = False
    _state: Grid

    def __init__(
        self,
        n_clusters: int | None = None,
        tolerance: float | None = None,
        pca: bool = False,
        *,
        columns: Names = None,
        ignore: Names = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.tolerance = tolerance
        self.pca = pca
        self.columns = columns
        self.ignore = ignore

    @property
    def trend_(self) -> list[tuple[int, float]]:
        self._require_fitted()
        grid, taken = self._state, slice(1, self._state.step + 1)
        return list(zip(grid.clusters[taken].tolist(), grid.entropies[taken].tolist(), strict=True))

    def recut(self, n_clusters: int) -> Self:
        """A new model at the first step with at least `n_clusters`. This one is unchanged."""
        self._require_fitted()
        check_count("n_clusters", n_clusters)
        if n_clusters > self._state.n_parts:
            raise ValueError(
                f"The stored steps end at {self._state.n_parts} clusters. "
                f"Fit again with n_clusters={n_clusters}."
            )
        other = copy(self)
        other.n_clusters = n_clusters
        other._state = replace(self._state, step=self._state.step_with(n_clusters))
        other._settle(self._parts, self._tally, other._state.cluster_of_part())
        return other

    def _check_parameters(self) -> None:
        check_count("n_clusters", self.n_clusters, optional=True)
        tolerance: Any = self.tolerance
        is_number = isinstance(tolerance, Real) and not isinstance(tolerance, bool)
        if not (tolerance is None or (is_number and 0 <= tolerance < inf)):
            raise ValueError(f"tolerance must be a finite number from 0, got {tolerance!r}.")
        if not isinstance(self.pca, bool | np.bool_):
            raise ValueError(f"pca must be True or False, got {self.pca!r}.")

    def _fit(self, batches: Batches) -> None:
        n_clusters = None if self.n_clusters is None else int(self.n_clusters)
        tolerance = None if self.tolerance is None else float(self.tolerance)
        self._state = Grid.learn(batches, len(self._layout.names), n_clusters, tolerance, self.pca)
        self._settle(*self._assign(batches, self._state.n_parts), self._state.cluster_of_part())

    def _parts_of(self, rows: Table) -> np.ndarray:
        return self._state.parts_of(rows)

    def _labels_of(self, rows: Any) -> np.ndarray:
        return self._state.clusters_of(rows)

    def _trend(self) -> Trend:
        """Each number of clusters at its first step, where `recut` stops."""
        clusters, firsts = np.unique(self._state.clusters, return_index=True)
        return Trend("Sum of entropy", clusters, self._state.entropies[firsts])
