"""From a sample of vectors to the points that the engine searches."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.sample import Sample
from coterie.kernels.groupby import mean_by
from coterie.kernels.pca import principal_axes, unit_rows
from coterie.methods.engine.dependence import MOST_INDICATORS, is_independent, share_a_factor
from coterie.methods.engine.found import Found
from coterie.methods.engine.kinds import RareKinds, overlaid
from coterie.methods.engine.looks import Look
from coterie.methods.engine.space import Space
from coterie.methods.engine.subsampling import draw
from coterie.methods.tables.space import MODEL_CELLS
from coterie.methods.tables.summarising import summarise
from coterie.methods.vectors.encoding import Directions
from coterie.methods.vectors.mates import mates

AXES = 64
AXES_ROWS, AXES_CELLS = 2_048, 1 << 23
TESTED_WIDTH = 1_024  # dimensions in which a group is shown to be plain
DOUBTFUL = 0.85  # of the median cosine with its group: a row under that may be of a rare kind
MOST_DOUBTFUL = 0.08  # with more such rows, the groups are only loose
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
        count = int(np.clip(AXES_CELLS // self.encoding.width, AXES_ROWS // 4, AXES_ROWS))
        return np.ascontiguousarray(principal_axes(self.features[:count], AXES))

    @cached_property
    def _components(self) -> np.ndarray:
        return self.projected(self.features, self._axes)

    @cached_property
    def points(self) -> np.ndarray:
        return unit_rows(self._components)

    def compact_points(self, n_clusters: int) -> np.ndarray:
        return self._components

    @cached_property
    def _kinds(self) -> RareKinds:
        return RareKinds(partial(mates, self.features), self.count, self.fewest)

    @property
    def hidden_clump_size(self) -> float | None:
        return self._kinds.typical_size if self.encoding.width > AXES else None

    def at_a_glance(self) -> np.ndarray | None:
        return self._kinds.of_all(self._cosines, NEAR) if self.hidden_clump_size else None

    def with_rare_kinds(self, groups: np.ndarray) -> np.ndarray:
        if not groups.any() or self.encoding.width <= AXES:
            return groups
        cosines = self._cosines(groups)
        is_doubtful = cosines < DOUBTFUL * np.median(cosines)
        if is_doubtful.mean() > MOST_DOUBTFUL:
            return groups
        return overlaid(groups, self._kinds.among(is_doubtful))

    def _cosines(self, groups: np.ndarray) -> np.ndarray:
        """Of each row with the mean of its group."""
        return np.einsum(
            "rf,rf->r", self.features, unit_rows(mean_by(groups, self.features))[groups]
        )

    def is_plain(self, rows: np.ndarray | slice) -> bool:
        chosen = np.arange(self.count)[rows]
        some = self.features[chosen[:AXES_ROWS], : MOST_INDICATORS // 2]
        is_high = some > some.mean(axis=0)
        halves = np.hstack([is_high, ~is_high], dtype=np.float32)
        width = None if len(chosen) == self.count else TESTED_WIDTH
        return is_independent(halves) and not share_a_factor(self.features[chosen[:400], :width])

    def look(self, found: Found, micro_clusters: np.ndarray, points: np.ndarray) -> Look:
        look, distances = summarise(
            self.encoding, self.features, self._axes, self._components, found, micro_clusters
        )
        lengths, owners = np.linalg.norm(look.means, axis=1), micro_clusters[micro_clusters >= 0]
        # A row's cosine with the other rows of its micro-cluster follows from its distance.
        sizes, squares = np.bincount(owners)[owners], np.square(lengths[owners])
        products = sizes * (1 + squares - distances**2 * (sizes - 1) / (sizes + 1)) / 2
        others = np.sqrt((sizes * sizes * squares - 2 * products + 1).clip(1e-9))
        cosines = (products - 1) / others * (sizes > 1)
        real = cosines[self.origins[micro_clusters >= 0] < 0]  # stand-ins lie closer than those
        typical = min(np.median(each) for each in (cosines, real) if len(each))
        floor = -1 if found.structure == "none" else NEAR * typical
        return replace(look, radii=np.sqrt(1 + lengths * (lengths - 2 * floor), dtype=np.float32))
