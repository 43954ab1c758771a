"""The leaves of a table: small groups of rows, each kept as a count and a mean."""

from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace

from coterie.data.state import State, require, require_array
from coterie.data.table import BLOCK_CELLS, Table
from coterie.kernels.groupby import membership
from coterie.kernels.threads import map_blocks, serial_blas
from coterie.methods.tables.encoding import LARGEST_FEATURE, WILD, Encoding
from coterie.methods.tables.search import Index

NEAR_SIDE = 0.3  # in reaches: closer than this, a leaf lies among the known rows
LOST_SHARE = 0.5  # of a new leaf's distance from the old ones, which the projection may hide
MOST_AXES = 256  # bounds the index, which holds the leaves' centres once for each hub


class TableLeaves(State):
    """A row belongs to the leaf whose mean is nearest under the projection.

    Whether it is near enough is measured over all features, so that nothing hides in a direction
    which the projection drops.
    """

    encoding: Encoding
    projection: np.ndarray  # float32 (features, axes)
    counts: np.ndarray  # float64: the rows that each leaf stands for
    means: np.ndarray  # float32 (leaves, features)
    kinds: np.ndarray  # int32: the cluster that each leaf was learned in, whatever the cut now
    reaches: np.ndarray  # float32: how far from each leaf the rows of its kind lie
    limits: np.ndarray  # float32: beyond this a row is in no cluster
    left_out: dict[str, str]  # the reason for each column that is not encoded

    def __post_init__(self) -> None:
        width, most = self.encoding.width, 4 * LARGEST_FEATURE
        require_array(self.counts, np.float64, [None], low=0)
        require_array(self.projection, np.float32, [width, None], low=-most, high=most)
        require_array(self.means, np.float32, [len(self), width], low=-most, high=most)
        require_array(self.kinds, np.int32, [len(self)], low=0, high=len(self))
        require_array(self.reaches, np.float32, [len(self)], low=0)
        require_array(self.limits, np.float32, [len(self)], low=0)
        require(len(self) and self.counts.all(), "leaves that hold rows")
        require(self.projection.shape[1] <= min(width, MOST_AXES), "fewer axes")

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def n_kinds(self) -> int:
        return int(self.kinds.max()) + 1

    @cached_property
    def index(self) -> Index:
        return Index.of(self.means, self.projection, self.n_kinds)

    @cached_property
    def _block_rows(self) -> int:
        return max(16, 2 * BLOCK_CELLS // max(self.encoding.width, 16))

    def assign(self, rows: Table) -> np.ndarray:
        found = np.empty(len(rows), np.int32)

        def assign_block(start: int, stop: int) -> None:
            leaves, distances = self._place(self.encoding.encode(rows, slice(start, stop)))
            found[start:stop] = np.where(distances <= self.limits[leaves], leaves, -1)

        map_blocks(assign_block, len(rows), self._block_rows)
        return found

    def absorb(self, rows: Table) -> tuple[Self, np.ndarray]:
        grown, is_new = self, np.empty(len(rows), bool)
        for start in range(0, len(rows), self._block_rows):
            block = slice(start, start + self._block_rows)
            features = self.encoding.encode(rows, block)
            leaves, distances = self._place(features)
            is_new[block] = distances > self.reaches[leaves]
            known = distances <= self.reaches[leaves]  # a row with no usable cell is neither
            grown = grown._adding(features[known], np.ones(known.sum()), leaves[known])
        return grown, is_new

    def join(self, other: Self) -> tuple[Self, np.ndarray]:
        wider = self._covering(other)  # else our tails would draw its far leaves close
        means = wider.encoding.translate(other.means, other.encoding)
        places, squares = wider.index.nearest(means)
        gaps = np.sqrt(squares) / self.reaches[places].clip(1e-12)  # NaN with no shared column
        beyond = np.bincount(other.kinds, other.counts * ~(gaps <= 1))
        of_new_kind = (2 * beyond > np.bincount(other.kinds, other.counts))[other.kinds]
        # A new cluster stays whole, though its near side may lie within reach.
        is_new = gaps > np.where(of_new_kind, NEAR_SIDE, 1)
        base = wider if is_new.any() else self
        means = base.encoding.translate(other.means, other.encoding)
        means = np.where(np.isnan(means), base.means[places], means)
        joined = base._adding(means[~is_new], other.counts[~is_new], places[~is_new])
        if is_new.any():
            stretch = base._stretch_from(other)[is_new]
            joined = joined.followed_by(
                other.counts[is_new],
                means[is_new],
                np.unique(other.kinds[is_new], return_inverse=True)[1],
                other.reaches[is_new] * stretch,
                other.limits[is_new] * stretch,
            )
            places[is_new] = np.arange(len(self), len(joined))
        return joined, places

    def followed_by(
        self,
        counts: np.ndarray,
        means: np.ndarray,
        kinds: np.ndarray,
        reaches: np.ndarray,
        limits: np.ndarray,
    ) -> Self:
        """With more leaves, and any axes that it takes to tell them from the rest."""
        everything = np.concatenate([self.means, means])
        with serial_blas():
            projection = _revealing(self.projection, everything, self.reaches, reaches)
        return replace(
            self,
            projection=projection,
            counts=np.concatenate([self.counts, counts]),
            means=everything,
            reaches=np.concatenate([self.reaches, reaches], dtype=np.float32),
            limits=np.concatenate([self.limits, limits], dtype=np.float32),
            kinds=np.concatenate([self.kinds, self.n_kinds + kinds], dtype=np.int32),
        )

    def _place(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's leaf and distance. A wild number is far, however many others are near."""
        leaves, squares = self.index.nearest(features)
        if not -WILD <= features.min(initial=0) <= features.max(initial=0) <= WILD:
            wild = np.flatnonzero(self.encoding.is_wild(features))
            squares[wild[self.encoding.is_wild(features[wild] - self.means[leaves[wild]])]] = np.inf
        return leaves, np.sqrt(squares)

    def _adding(self, features: np.ndarray, counts: np.ndarray, leaves: np.ndarray) -> Self:
        totals = self.counts + np.bincount(leaves, counts, len(self))
        sums = self.means * self.counts[:, None] + membership(leaves, len(self), counts) @ features
        return replace(self, counts=totals, means=(sums / totals[:, None]).astype(np.float32))

    def _covering(self, other: Self) -> Self:
        encoding, places = self.encoding.covering(other.encoding)
        projection = np.zeros((encoding.width, self.projection.shape[1]), np.float32)
        projection[places] = self.projection
        means = encoding.translate(self.means, self.encoding)
        return replace(self, encoding=encoding, projection=projection, means=means)

    def _stretch_from(self, other: Self) -> np.ndarray:
        """How much longer a step from each of another model's leaves is on these scales."""
        here, moved = (self.encoding.translate(other.means + s, other.encoding) for s in (0, 0.1))
        steps = np.nan_to_num(moved - here) / 0.1
        return np.sqrt(np.square(steps).sum(axis=1) / max(other.encoding.width, 1))


def _revealing(
    projection: np.ndarray, means: np.ndarray, reaches: np.ndarray, new_reaches: np.ndarray
) -> np.ndarray:
    """Add axes until no new leaf seems close to a leaf that is really far from it."""
    reaches = np.concatenate([reaches, new_reaches])
    gain = np.linalg.norm(projection, 2) if projection.size else 1.0
    for leaf in range(len(means) - len(new_reaches), len(means)):
        offsets = means[:leaf] - means[leaf]
        gaps = np.linalg.norm(offsets, axis=1)
        offsets = offsets[gaps > reaches[:leaf]] / gaps[gaps > reaches[:leaf], None]
        while len(offsets):
            seen = np.linalg.norm(offsets @ projection, axis=1)
            if seen.min() >= LOST_SHARE * gain:
                break
            projection = np.column_stack([projection, gain * offsets[seen.argmin()]])
    if projection.shape[1] > min(len(projection), MOST_AXES):  # the same metric in fewer axes
        axes, lengths, _ = np.linalg.svd(projection, full_matrices=False)
        projection = (axes * lengths)[:, :MOST_AXES]
    return projection.astype(np.float32)
