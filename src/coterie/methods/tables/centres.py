"""The look of tables and vectors: micro-clusters as means, and the nearest of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from coterie.data.state import require, require_array
from coterie.data.table import BLOCK_CELLS, MatrixTable, Table
from coterie.kernels.bending import LARGEST_FEATURE
from coterie.kernels.groupby import mean_by
from coterie.kernels.threads import map_blocks, serial_blas
from coterie.methods.engine.looks import Look
from coterie.methods.tables.encoding import Encoding
from coterie.methods.tables.missing import fill_missing
from coterie.methods.tables.nearest import LACKING, Index

FULL_TILES = 512  # rows in a block, so that each hub has several to compare at once


class Centres[E](Look):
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
        spreads, tame = np.hypot(self.spreads, self.slants), self._encoder.tame
        share = self.encoding.tame_share if isinstance(self.encoding, Encoding) else 1.0
        return Index(
            self.projection, self.hubs, self.starts, self.means, self.radii, spreads, tame, share
        )

    @cached_property
    def _lenders(self) -> tuple[np.ndarray, np.ndarray]:
        return self.means.T.copy(), np.square(self.projection).sum(axis=1)

    def _aligned_with(self, rows: Table) -> Self:
        """With its columns in the order of a matrix, whose rows then need no rearranging."""
        encoding = self.encoding
        if not (isinstance(encoding, Encoding) and isinstance(rows, MatrixTable)):
            return self
        if (
            rows.names == encoding.numbers
            or not len(rows.names) == len(encoding.numbers) == encoding.width
        ):
            return self
        if (last := vars(self).get("_aligned")) is None or last.encoding.numbers != rows.names:
            encoding, order = encoding.in_order(rows.names)
            by_feature = ("means", "spreads", "slants", "loadings")
            fields = {name: getattr(self, name).take(order, axis=1) for name in by_feature}
            last = replace(self, encoding=encoding, projection=self.projection[order], **fields)
            vars(self)["_aligned"] = last
        return last

    def _filled(self, features: np.ndarray) -> np.ndarray:
        fill_missing(features, *self._lenders, np.empty(len(self), np.float32))
        return features

    def _by_blocks(self, rows: Table, work: Any) -> None:
        width = max(self._encoder.width, 16)
        block = max(4 * BLOCK_CELLS // width, min(FULL_TILES, 16 * BLOCK_CELLS // width), 16)
        if len(rows) <= 64:  # too small a product for BLAS to share out
            work(0, len(rows))
            return
        with serial_blas():
            map_blocks(work, len(rows), block)

    def assign(self, rows: Table, keep_far: bool = False, to_hubs: bool = False) -> np.ndarray:
        if (aligned := self._aligned_with(rows)) is not self:
            return aligned.assign(rows, keep_far, to_hubs)
        found, index = np.empty(len(rows), np.int32), self._index
        encode = self._encoder.of_blocks(rows)

        def assign_block(start: int, stop: int) -> None:
            features = encode(slice(start, stop))
            places = index.nearest(features, keep_far, to_hubs)
            if places.min(initial=0) == LACKING:
                lacking = np.flatnonzero(places == LACKING)
                again = index.nearest(self._filled(features[lacking]), keep_far, to_hubs)
                places[lacking] = again.clip(-1)
            found[start:stop] = places

        self._by_blocks(rows, assign_block)
        return found

    def affinities(self, rows: Table) -> np.ndarray:
        if (aligned := self._aligned_with(rows)) is not self:
            return aligned.affinities(rows)
        scores = np.empty((self.n_hubs, len(rows)), np.float32)
        slopes, offsets = self.hubs @ self.projection.T, np.square(self.hubs).sum(axis=1) / 2
        encode = self._encoder.of_blocks(rows)

        def score_block(start: int, stop: int) -> None:
            features = encode(slice(start, stop))
            if np.isnan(features.min(initial=0)):
                np.nan_to_num(self._filled(features), copy=False)
            np.subtract(slopes @ features.T, offsets[:, None], out=scores[:, start:stop])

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
