"""The result of CABOSFV's scan, and the clusters that step 5 keeps."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from coterie.data.state import require
from coterie.methods.cabosfv.scan import Finder
from coterie.methods.cabosfv.vector import Vectors
from coterie.methods.interface import MicroClusters


class InitialClusters(MicroClusters):
    """The paper's initial clusters. Outliers stay among them, since later rows may join them."""

    vectors: Vectors
    threshold: str  # a fraction, since 0.3 as a float is not 3/10
    min_cluster_size: int

    def __post_init__(self) -> None:
        require("e" not in self.threshold.lower(), "a threshold with no exponent")
        require(Fraction(self.threshold) >= 0, "a threshold of at least 0")

    @property
    def n_micro_clusters(self) -> int:
        return self.vectors.n_micro_clusters

    @cached_property
    def kept(self) -> np.ndarray:
        """Step 5: the positions of the clusters that are large enough."""
        return np.flatnonzero(self.vectors.sizes >= self.min_cluster_size).astype(np.int32)

    @cached_property
    def _finder(self) -> tuple[Finder, np.ndarray]:
        finder = Finder(self.vectors.take(self.kept), Fraction(self.threshold))
        return finder, np.append(self.kept, np.int32(-1))

    def assign(self, rows: Any) -> np.ndarray:
        finder, positions = self._finder
        return positions[finder(rows)]
