"""From a sample of vectors to the points that the engine searches."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.sample import Sample
from coterie.kernels.pca import principal_axes, unit_rows
from coterie.methods.engine.dependence import MOST_INDICATORS, is_independent, share_a_factor
from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.space import Space
from coterie.methods.engine.subsampling import draw
from coterie.methods.tables.space import MODEL_CELLS
from coterie.methods.tables.summarising import summarise
from coterie.methods.vectors.encoding import Directions

AXES = 64
AXES_ROWS = 2_048
NEAR = 0.5  # of the median row's cosine with its micro-cluster: under that a row is an outlier


class VectorSpace(Space):
    resolutions = (0.25, 0.6, 1.5), (1.0, 2.0, 4.0)  # embeddings often hold dozens of classes

    def __init__(self, sample: Sample[Any], fewest: int, most: int) -> None:
        super().__init__(draw(sample, sample.hashes, most, shows_copies=False), fewest)
        self.encoding = Directions.learn(self.rows)
        self.features = self.encoding.encode(self.rows)
        self.is_odd = np.isnan(self.features[:, 0])
        self.features[self.is_odd] = 0
        self.most_micro_clusters = min(self.most_micro_clusters, MODEL_CELLS // self.encoding.width)

    @cached_property
    def _axes(self) -> np.ndarray:
        return np.ascontiguousarray(principal_axes(self.features[:AXES_ROWS], AXES))

    @cached_property
    def points(self) -> np.ndarray:
        return unit_rows(self.features @ self._axes)

    def compact_points(self, n_clusters: int) -> np.ndarray:
        return self.features @ self._axes

    def is_plain(self, rows: np.ndarray | slice) -> bool:
        some = self.features[rows][:AXES_ROWS, : MOST_INDICATORS // 2]
        is_high = some > some.mean(axis=0)
        halves = np.hstack([is_high, ~is_high], dtype=np.float32)
        return is_independent(halves) and not share_a_factor(self.features[rows][:400])

    def look(self, found: Found, micro_clusters: np.ndarray) -> Look:
        look, _ = summarise(self.encoding, self.features, self._axes, found, micro_clusters)
        kept = micro_clusters >= 0
        owners, rows = micro_clusters[kept], self.features[kept]
        others = look.means[owners] * np.bincount(owners)[owners, None].astype(np.float32) - rows
        floor = NEAR * np.median(np.einsum("rf,rf->r", rows, unit_rows(others)))
        lengths = np.linalg.norm(look.means, axis=1)
        if found.structure == "none":
            floor = -1
        return replace(look, radii=np.sqrt(1 + lengths * (lengths - 2 * floor), dtype=np.float32))
