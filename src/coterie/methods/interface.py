"""What a model needs from any method."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.state import State, require_array
from coterie.kernels.groupby import looked_up

Structure = Literal["groups", "continuum", "none"]


class Trend(State):
    """The score that a method cut on, for each number of clusters that it weighed."""

    name: str  # as a chart's axis shows it
    clusters: np.ndarray  # int64
    scores: np.ndarray  # float64

    def __post_init__(self) -> None:
        require_array(self.clusters, np.int64, [None], low=1)
        require_array(self.scores, np.float64, self.clusters.shape)


class MicroClusters(State):
    """What a method has learned: small groups of rows, of which clusters are made.

    They are CABOSFV's initial clusters, the occupied cells of the entropy method's grid, and the
    leaves of a default's dendrogram.
    """

    @property
    def n_micro_clusters(self) -> int:
        raise NotImplementedError

    def assign(self, rows: Rows) -> np.ndarray:
        """The int32 micro-cluster of each row, or -1. It depends on that row alone."""
        raise NotImplementedError

    def label(self, rows: Rows, cluster_of: np.ndarray) -> np.ndarray:
        """The cluster of each row, given that of each micro-cluster and last -1."""
        return looked_up(cluster_of, self.assign(rows))

    @property
    def columns(self) -> Sequence[str] | None:
        """The columns that `assign` reads, if those are fewer than the schema has."""
        return None

    @property
    def columns_left_out(self) -> dict[str, str]:
        """Why each of the other columns could not help."""
        return {}

    @property
    def trend(self) -> Trend | None:
        return None

    # The rest is for the defaults. The papers' methods have none of it.

    @property
    def merges(self) -> np.ndarray | None:
        """The dendrogram: merge `i` joins the groups that hold these two micro-clusters."""
        return None

    @property
    def levels(self) -> list[tuple[int, float]]:
        """The plausible numbers of clusters, rising, each with its stability."""
        return []

    def structure(self, cluster_of: np.ndarray) -> Structure | None:
        """Whether gaps part these clusters, or they divide a continuum, or nothing but noise."""
        return None

    def stability(self, cluster_of: np.ndarray) -> np.ndarray | None:
        """From 0 to 1 by cluster number: its mean Jaccard index with its match in resamples."""
        return None

    def probabilities(self, rows: Rows, cluster_of: np.ndarray) -> np.ndarray:
        """Rows by cluster numbers. A row in no cluster has zeros, and any other sums to 1."""
        labels = self.label(rows, cluster_of)
        return (labels[:, None] == np.arange(cluster_of.max() + 1)).astype(np.float32)
