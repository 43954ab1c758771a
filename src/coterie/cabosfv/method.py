"""The CABOSFV estimator."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from coterie.base import Streaming, check_count
from coterie.cabosfv.scan import Finder, add_rows, add_vectors
from coterie.cabosfv.vector import SparseFeatureVector, VectorList, Vectors
from coterie.data.baskets import Baskets
from coterie.data.batches import Batches
from coterie.data.convert import Names
from coterie.tally import Tally


class CABOSFV(Streaming):
    """Clustering based on sparse feature vectors (Wu and Gao, 2004), exactly.

    Each row in turn joins the cluster that would then have the least dissimilarity, if that is
    within the threshold, and else starts a cluster. The result depends on the order of the rows,
    and noise shatters it: for real data, prefer `SetClusterer`.

    Parameters
    ----------
    threshold : float, default=0.5
        The most dissimilarity that a cluster may have, read as a decimal: 0.3 is 3/10.
    min_cluster_size : int, default=2
        The rows of smaller clusters are outliers.
    columns, ignore : list of str, optional
        The columns of a frame that form clusters, and those that only describe them.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in order of creation. -1 is an outlier.
    n_clusters_ : int
    vectors_ : sequence of SparseFeatureVector, one for each cluster

    Examples
    --------
    >>> model = CABOSFV().fit([["tea", "milk"], ["nails"], ["tea", "milk", "jam"]])
    >>> model.labels_.tolist(), sorted(model.vectors_[0].shared_items)
    ([0, -1, 0], ['milk', 'tea'])
    """

    _takes_sets = True
    _state: Vectors  # the paper's initial clusters, outliers too, since later rows may join them

    def __init__(
        self,
        threshold: float = 0.5,
        min_cluster_size: int = 2,
        *,
        columns: Names = None,
        ignore: Names = None,
    ) -> None:
        self.threshold = threshold
        self.min_cluster_size = min_cluster_size
        self.columns = columns
        self.ignore = ignore

    @property
    def vectors_(self) -> Sequence[SparseFeatureVector]:
        self._require_fitted()
        return VectorList(self._state.take(self._kept_parts))

    @property
    def _kept_parts(self) -> np.ndarray:
        return np.flatnonzero(self._cluster_of >= 0).astype(np.int32)

    @property
    def _limit(self) -> Fraction:
        return Fraction(str(self.threshold))

    def _check_parameters(self) -> None:
        value = self.threshold
        if isinstance(value, bool) or not (
            isinstance(value, Real) and isfinite(value) and value >= 0
        ):
            raise ValueError(f"threshold must be a finite number of at least 0, got {value!r}.")
        check_count("min_cluster_size", self.min_cluster_size)

    def _fit(self, batches: Batches) -> None:
        self._keep_large(*self._scan(batches))

    def _update(self, batches: Batches) -> None:
        parts, tally = self._scan(batches)
        self._keep_large(parts, self._tally + tally)

    def _merge(self, other: "CABOSFV") -> None:
        if other._limit > self._limit:
            raise ValueError(
                "The other model has a higher threshold, so its clusters may not pass."
            )
        self._state, places = add_vectors(self._state, other._state, self._limit)
        tally = self._tally + other._tally.moved(places, self._state.n_parts)
        self._keep_large(None, tally)

    def _scan(self, batches: Batches) -> tuple[Any, Tally]:
        if hasattr(batches, "each"):  # on Dask's workers
            return self._scan_shards(batches)

        def place(rows: Baskets) -> np.ndarray:
            before = vars(self).get("_state") or Vectors.none(rows.items)
            self._state, parts = add_rows(before, rows, self._limit)
            return parts

        return batches.assign(place, lambda rows, parts: Tally.of(rows, parts, self._state.n_parts))

    def _scan_shards(self, batches: Any) -> tuple[Any, Tally]:
        """Scan each shard where it lives, then scan the shards' clusters in order."""
        finders, limit = [], self._limit
        for shard in batches.each(lambda rows: _scan_alone(rows, limit)[0]):
            before = vars(self).get("_state") or Vectors.none(shard.items)
            self._state, places = add_vectors(before, shard, limit)
            finders.append(partial(_place_shard, limit, np.append(places, np.int32(-1))))
        return batches.assign(finders, partial(Tally.of, n_parts=self._state.n_parts))

    def _keep_large(self, parts: Any, tally: Tally) -> None:
        """Step 5."""
        kept = self._state.sizes >= self.min_cluster_size
        self._settle(parts, tally, np.where(kept, np.cumsum(kept) - 1, -1))

    def _parts_of(self, rows: Baskets) -> np.ndarray:
        if "finder" not in self._derived:
            kept = self._kept_parts
            finder = Finder(self._state.take(kept), self._limit)
            self._derived["finder"] = finder, np.append(kept, np.int32(-1))
        finder, part_of = self._derived["finder"]
        return part_of[finder(rows)]


def _scan_alone(rows: Baskets, threshold: Fraction) -> tuple[Vectors, np.ndarray]:
    return add_rows(Vectors.none(rows.items), rows, threshold)


def _place_shard(threshold: Fraction, places: np.ndarray, rows: Baskets) -> np.ndarray:
    return places[_scan_alone(rows, threshold)[1]]
