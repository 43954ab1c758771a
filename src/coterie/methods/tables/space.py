"""From a sample of a table to the points that the engine searches."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.kernels.pca import principal_axes
from coterie.methods.engine.dependence import have_related_pair, is_independent, share_a_factor
from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.peaks import Density
from coterie.methods.engine.space import Space
from coterie.methods.tables import features as prepare
from coterie.methods.tables.drawing import working_rows
from coterie.methods.tables.encoding import FLAG, Encoding, is_beyond
from coterie.methods.tables.glance import round_groups
from coterie.methods.tables.metric import leading_axes, learn_projection, with_random_axes
from coterie.methods.tables.summarising import outlier_radii, summarise

AXES = 32  # more add noise to neighbours, and time to every row
COMPACT_AXES = 12
TESTED_COLUMNS = 64  # of a wide table; as many pairs as that makes show any dependence
MODEL_CELLS = 330_000  # micro-clusters times features: three such arrays make a file of 4 MB
AGREEMENT, COARSE_AGREEMENT = 0.66, 0.3  # more where flags make any communities repeat
MOST_AGREEMENT = 0.84  # communities that repeat so well are taken, whatever the columns
FEW_COARSE = 14  # such columns; many more blur into a continuum of their own
SCALED_CELLS, FEWEST_SCALED = 1 << 22, 500  # from which the scales of a wide table are learned
SUPPORTED = 0.5  # the correlation from which another column fully bears a coarse one out
AGREEING = 0.9  # and that from which two columns of categories say the same
LEAST_WEIGHT = 0.05  # keeps rows apart that differ in an unsupported column alone
NOISE_WEIGHT = 0.3  # of a fine number with one mode, which no other column bears out
TIGHT = 0.25  # a wild group's deviation, at most, over its distance from the others
STANDS_OUT = 4.0  # deviations of the other rows, in a column that sets far rows apart
PAST_WILD = np.array([[-0.5], [0.5]], np.float32)
TIED = 0.15  # the share of one value, from which a column is like a flag
WIDE = 256  # features; among more, no single column can dictate the clusters


class TableSpace(Space):
    _earlier_projection: np.ndarray | None = None

    def __init__(
        self,
        sample: Sample[Table],
        fewest: int,
        most: int,
        names: Sequence[str],
        emphasis: Mapping[str, float],
        scales: Encoding | None = None,
    ) -> None:
        names, drawn = working_rows(sample, names, most)
        super().__init__(drawn, fewest)
        scaled = slice(max(SCALED_CELLS // len(names), FEWEST_SCALED))
        self.encoding = Encoding.learn(self.rows.take(scaled), names, fewest, scales)
        self.given = self.encoding.encode(self.rows)
        self.features = prepare.completed(self.given, self.keys, self.encoding)
        self.is_odd = self.encoding.is_wild(self.features) | np.isnan(self.given).all(axis=1)
        self.n_numbers = len(self.encoding.numbers)
        self.column_of = np.arange(self.encoding.width)
        for place, flags in enumerate(self.encoding.flags.values(), self.n_numbers):
            self.column_of[flags] = place
        given = np.array([emphasis.get(name, 1) for name in self.encoding.names], np.float32)
        self.emphasis = given[self.column_of]
        self.most_micro_clusters = min(
            self.most_micro_clusters, MODEL_CELLS // max(self.encoding.width, 1)
        )

    @cached_property
    def _round_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        encoding, is_complete = self.encoding, self.features is self.given
        is_fine = not (encoding.categories or encoding.grids or self.is_odd.any())
        is_even = (self.emphasis == 1).all()
        return round_groups(self.features) if is_complete and is_fine and is_even else None

    def at_a_glance(self) -> np.ndarray | None:
        return self._round_groups[0] if self._round_groups else None

    @cached_property
    def noise(self) -> np.ndarray:
        return prepare.cell_noise(self.keys, len(self.encoding.names))

    @cached_property
    def margins(self) -> prepare.Margins:
        return self._margins(slice(None))

    @cached_property
    def steps(self) -> np.ndarray:
        """The gap between adjacent values of each feature."""
        steps = np.full(self.encoding.width, FLAG, np.float32)
        steps[: self.n_numbers] = self.margins.typical_steps
        return steps

    def _margins(self, rows: np.ndarray | slice) -> prepare.Margins:
        numbers = slice(self.n_numbers)
        # A tight group may straddle the bound of the wild values, so the test looks past it.
        is_wild = is_beyond(self.features[rows], self.encoding.tame[0] + PAST_WILD)
        tame = np.where(is_wild[:, None], np.nan, self.given[rows, numbers])
        return prepare.Margins.of(tame, self.noise[rows, numbers], self.encoding)

    def _is_independent(self, rows: np.ndarray | slice) -> bool:
        given = self.given[rows][:2000]
        numbers = given[:, : self.n_numbers : self.n_numbers // TESTED_COLUMNS + 1]
        flags = given[:, self.n_numbers :]
        if self.n_numbers > TESTED_COLUMNS and share_a_factor(given[:400]):
            return False
        return all(
            is_independent(prepare.indicators(numbers, flags, most))
            for most in (3, 8)[: 1 + (len(given) > 128 and numbers.shape[1] <= 24)]
        )

    def is_plain(self, rows: np.ndarray | slice) -> bool:
        return self._is_independent(rows) and not self._margins(rows).has_modes.any()

    def is_one_cloud(self, rows: np.ndarray) -> bool:
        if self._is_independent(rows):
            return not self._margins(rows).has_modes.any()
        if self._n_axes > 2 * AXES:  # categories that agree blur into a cloud on any axes
            return False
        points = self.points[rows][:2000]
        points = points - points.mean(axis=0)
        points = points @ principal_axes(points, points.shape[1])
        are_unrelated = all(
            is_independent(prepare.indicators(points, points[:, :0], most)) for most in (3, 8)
        )
        return are_unrelated and not prepare.have_modes(points.T)[0].any()

    @cached_property
    def is_featureless(self) -> bool:
        return self._is_unrelated and not self.margins.has_modes.any()

    @cached_property
    def _is_unrelated(self) -> bool:
        if not self._is_independent(slice(None)):
            return False
        numbers = self.given[:2000, : min(self.n_numbers, TESTED_COLUMNS)]
        if numbers.shape[1] < 2:
            return True
        bins = (prepare.indicators(numbers, numbers[:, :0], most) for most in (4, 8))
        return not any(have_related_pair(b.reshape(len(b), -1, numbers.shape[1])) for b in bins)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Low for a coarse column that no other bears out, since it would split any table."""
        weights, is_coarse = 1 / np.sqrt(1 + self.steps**2), self.steps > prepare.COARSE
        if self._is_unrelated and self._sharpness.any():  # the other columns are noise
            weights[:] = 0
            weights[: self.n_numbers] = self._sharpness
        elif is_coarse.any() and len(self.encoding.names) <= WIDE and len(weights) <= 8 * WIDE:
            centred = self.features - self.features.mean(axis=0)
            centred /= np.linalg.norm(centred, axis=0) + np.float32(1e-9)
            correlations = np.abs(centred.T @ centred) * (self.column_of[:, None] != self.column_of)
            strongest = np.zeros(len(weights), np.float32)
            np.maximum.at(strongest, self.column_of, correlations.max(1) - 2 / np.sqrt(self.count))
            agreeing = np.bincount(self.column_of, strongest[self.column_of] > AGREEING).max()
            least = np.where(is_coarse, LEAST_WEIGHT, NOISE_WEIGHT * prepare.blur_of(int(agreeing)))
            least[: self.n_numbers][self.margins.has_modes] = 1
            support = (strongest[self.column_of] / SUPPORTED).clip(least, 1)
            weights *= np.where(self.emphasis == 1, support, 1)
        return weights * self.emphasis

    @cached_property
    def _sharpness(self) -> np.ndarray:
        """One over the spread of each number that parts rows by itself, and 0 for the others."""
        sharpness = self.margins.has_modes / self.margins.spreads.clip(1e-3)
        if self.is_far is None or self.is_far.all() or not self.is_far.any():
            return sharpness
        far, near = (self.features[rows, : self.n_numbers] for rows in (self.is_far, ~self.is_far))
        spreads = near.std(axis=0).clip(1e-3)
        is_out = np.abs(far - near.mean(axis=0)) > STANDS_OUT * spreads
        return np.maximum(sharpness, (is_out.sum(axis=0) >= self.fewest) / spreads)

    @cached_property
    def _n_axes(self) -> int:
        """Each category needs an axis of its own, or the rarer ones would all fall on one point."""
        return int(np.clip(np.bincount(self.column_of).max() + AXES // 2, AXES, 4 * AXES))

    @property
    def may_hide_shapes(self) -> bool:  # type: ignore[override]
        is_smooth = not self.encoding.categories and (self.margins.ties <= TIED).all()
        return bool(is_smooth and 2 <= self.n_numbers <= 3)

    @property
    def has_flags(self) -> bool:  # type: ignore[override]
        return bool(np.mean(self.steps > prepare.COARSE) > 0.5)

    def strays(self, labels: np.ndarray, density: Density) -> np.ndarray:
        """Wild values lie close only once they are bent, unless their group is tight unbent."""
        is_stray = density.strays(labels) | np.isnan(self.given).all(axis=1)
        is_wild = 2 * np.bincount(labels, self.is_odd) > np.bincount(labels)
        is_stray |= self.is_odd & ~is_wild[labels]
        for label in np.flatnonzero(is_wild):
            values = self.encoding.unbent(
                self.features[labels == label, : self.n_numbers].astype(float)
            )
            is_stray[labels == label] |= (
                values.var(axis=0).sum() > TIGHT**2 * np.square(values.mean(axis=0)).sum()
            )
        return is_stray

    @cached_property
    def _principal(self) -> np.ndarray:
        n_axes = int(np.count_nonzero(self._weights))
        return leading_axes(self.features, self._weights, min(max(n_axes, 1), self._n_axes))

    @cached_property
    def _projection(self) -> np.ndarray:
        if self._round_groups:
            labels, deviations = self._round_groups
            weights = deviations.min() / deviations
            if len(weights) <= 2 * AXES:
                return np.diag(weights)
            return leading_axes(self.features, weights, max(labels.max(), AXES))
        if self._is_unrelated:
            return self._principal
        if self._n_axes > 2 * AXES:  # too many categories for a metric's rows
            return with_random_axes(self._principal[:, :AXES], self._weights, self._n_axes)
        blur = np.minimum((self.steps / 2) ** 2, self.features.var(axis=0))
        return learn_projection(self.features, self._weights, self._principal, blur, self._n_axes)

    @cached_property
    def points(self) -> np.ndarray:
        smooth = prepare.dequantised(self.features, self.margins.steps, self.noise, self.encoding)
        return self.projected(smooth, self._projection)

    def _compact_projection(self, n_clusters: int) -> np.ndarray:
        if self._earlier_projection is not None:
            return self._earlier_projection
        return np.ascontiguousarray(self._principal[:, : max(COMPACT_AXES, n_clusters)])

    def continue_segments(self, look: Any) -> None:
        super().continue_segments(look)
        if (self.emphasis == 1).all():
            self._earlier_projection = self.encoding.carried_over(look.encoding, look.projection)

    def compact_points(self, n_clusters: int) -> np.ndarray:
        return self.projected(self.features, self._compact_projection(n_clusters))

    @property
    def needed_agreement(self) -> float:  # type: ignore[override]
        is_tied = np.ones(len(self.steps), bool)
        is_tied[: self.n_numbers] = self.margins.ties > TIED
        variances = self.features.var(axis=0) * self._weights**2
        coarse = variances[is_tied].sum() / (variances.sum() + 1e-30)
        coarse *= min(FEW_COARSE / max(len(np.unique(self.column_of[is_tied])), 1), 1)
        return float(min(AGREEMENT + COARSE_AGREEMENT * coarse, MOST_AGREEMENT))

    def _assigning(self, found: Found) -> np.ndarray:
        return self._compact_projection(found.n_clusters) if found.is_compact else self._projection

    def assigned_points(self, found: Found) -> np.ndarray:
        return self.projected(self.features, self._assigning(found))

    def look(self, found: Found, micro_clusters: np.ndarray, points: np.ndarray) -> Look:
        projection = np.ascontiguousarray(self._assigning(found))
        look, distances = summarise(
            self.encoding, self.features, projection, points, found, micro_clusters
        )
        # Another category or flag alone is never far.
        n_coarse = len(self.encoding.categories)
        if not found.is_parted:
            n_coarse += np.square(self.margins.typical_steps).max(initial=0)
        return replace(
            look, radii=outlier_radii(self.features, distances, found, micro_clusters, n_coarse)
        )
