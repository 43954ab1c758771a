"""The look of tables and vectors: micro-clusters as means, and the nearest of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from coterie.data.state import require, require_array
from coterie.data.table import BLOCK_CELLS, Table
from coterie.kernels.groupby import mean_by
from coterie.kernels.threads import map_blocks, serial_blas
from coterie.methods.engine.looks import Look
from coterie.methods.tables.encoding import LARGEST_FEATURE, Encoding
from coterie.methods.tables.nearest import Index, fill_missing, measure

E = TypeVar("E")


class Centres(Look, Generic[E]):
    """A row is encoded, projected, and given to the nearest hub and micro-cluster.

    Whether it is near enough is measured over all features, so that nothing hides in a direction
    which the projection drops.
    """

    encoding: E
    projection: np.ndarray  # float32 (features, axes)
    hubs: np.ndarray  # float32 (hubs, axes)
    means: np.ndarray  # float32 (micro-clusters, features)
    radii: np.ndarray  # float32: beyond this distance from its mean, a row is an outlier
    spreads: np.ndarray  # float32 like `means`: the deviations within each micro-cluster
    slants: np.ndarray  # float32 likewise: a deviation along its main axis, which those leave out
    loadings: np.ndarray  # float32 (factors, features): how those deviations go together

    def __post_init__(self) -> None:
        super().__post_init__()
        width, most = self._encoder.width, 4 * LARGEST_FEATURE
        require_array(self.projection, np.float32, [width, None], low=-most, high=most)
        require(self.projection.shape[1] <= width, "no more axes than features")
        require_array(self.hubs, np.float32, [self.n_hubs, self.projection.shape[1]])
        require_array(self.means, np.float32, [len(self), width], low=-most, high=most)
        require_array(self.spreads, np.float32, self.means.shape, low=0, high=most)
        require_array(self.slants, np.float32, self.means.shape, low=-most, high=most)
        require_array(self.radii, np.float32, [len(self)], low=0)
        require_array(self.loadings, np.float32, [None, width], low=-2, high=2)

    @property
    def _encoder(self) -> Any:
        return self.encoding

    @property
    def columns(self) -> Sequence[str] | None:
        return self.encoding.names if isinstance(self.encoding, Encoding) else None

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.hubs, self.means @ self.projection, self.starts)

    @cached_property
    def _lenders(self) -> tuple[np.ndarray, np.ndarray]:
        return self.means.T.copy(), np.square(self.projection).sum(axis=1)

    def _features(self, rows: Table, start: int, stop: int) -> np.ndarray:
        features = self._encoder.encode(rows, slice(start, stop))
        if np.isnan(features.min(initial=0)):
            fill_missing(features, *self._lenders, np.empty(len(self), np.float32))
        return features

    def _by_blocks(self, rows: Table, work: Any) -> None:
        block = max(256, BLOCK_CELLS // max(self._encoder.width, 8))
        if len(rows) <= 64:  # too small a product for BLAS to share out
            work(0, len(rows))
            return
        with serial_blas():
            map_blocks(work, len(rows), block)

    def assign(self, rows: Table, keep_far: bool = False) -> np.ndarray:
        found = np.empty(len(rows), np.int32)

        def assign_block(start: int, stop: int) -> None:
            features = self._features(rows, start, stop)
            nearest = self._index.nearest(features @ self.projection)
            squares = np.empty(len(nearest), np.float32)
            measure(features, self.means, nearest, squares)
            is_near = squares == squares if keep_far else np.sqrt(squares) <= self.radii[nearest]
            if not keep_far:
                is_near[self._encoder.wild_beside(features, self.means, nearest)] = False
            found[start:stop] = np.where(is_near, nearest, -1)

        self._by_blocks(rows, assign_block)
        return found

    def affinities(self, rows: Table) -> np.ndarray:
        scores = np.empty((self.n_hubs, len(rows)), np.float32)
        slopes, offsets = self.hubs @ self.projection.T, np.square(self.hubs).sum(axis=1) / 2

        def score_block(start: int, stop: int) -> None:
            features = np.nan_to_num(self._features(rows, start, stop), copy=False)
            scores[:, start:stop] = slopes @ features.T - offsets[:, None]

        self._by_blocks(rows, score_block)
        return scores.T

    def stand_ins(self, counts: np.ndarray, random: np.random.Generator) -> Table:
        """Gaussian rows, shifted so that each micro-cluster's have exactly its mean."""
        owners = np.repeat(np.arange(len(self)), counts)
        unique = np.sqrt((1 - np.square(self.loadings).sum(axis=0)).clip(0))
        noise = (
            random.standard_normal((len(owners), len(self.loadings)), np.float32) @ self.loadings
        )
        noise += unique * random.standard_normal(noise.shape, np.float32)
        noise -= mean_by(owners, noise)[owners]
        noise /= np.sqrt(mean_by(owners, noise * noise))[owners] + np.float32(1e-9)
        means = self.means[owners]
        turns = np.arange(len(owners)) - np.searchsorted(owners, owners)
        sizes = counts[owners]
        along = (turns - (sizes - 1) / 2) / np.sqrt((sizes * sizes - 1).clip(1) / 12)
        offsets = (
            noise * self.spreads[owners] + along.astype(np.float32)[:, None] * self.slants[owners]
        )
        return self._encoder.decode(means, offsets, random)
