"""From a sample of sets to the points that the engine searches."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.errors import DataError
from coterie.kernels.groupby import mean_by, quantile_by
from coterie.kernels.pca import principal_axes, unit_rows
from coterie.methods.engine.dependence import MOST_INDICATORS, MOST_ROWS, is_independent
from coterie.methods.engine.found import Found
from coterie.methods.engine.kinds import RareKinds, overlaid
from coterie.methods.engine.looks import Look
from coterie.methods.engine.peaks import Density
from coterie.methods.engine.space import Space
from coterie.methods.engine.subsampling import draw, uniform
from coterie.methods.sets.mates import mates, rare_items
from coterie.methods.sets.profiles import Profiles
from coterie.methods.sets.templates import Repeats, has_long_tail
from coterie.methods.sets.unions import plain_unions, with_noise_absorbed
from coterie.methods.sets.vectorising import (
    Vectoriser,
    cosines_with_groups,
    own_cosines,
    profiles_of,
    reassigned,
)


class Tuning(NamedTuple):
    idf_power: float
    n_axes: int
    detail: float
    doubt: float
    spare_axes: int  # for each segment past two


# A rare word tells a text's topic, and texts have many. One rare item says little of a basket.
FOR_PROSE, FOR_ITEMS = Tuning(1.0, 100, 0.35, 0.1, 1), Tuning(0.75, 50, 0.2, 0.3, 0)
MOVES = 8  # rounds of reassignment
SUMMARY_CELLS = 600_000  # enough rows to know the items that new rows will hold
NEAR = 0.4  # of the median row's cosine with its group: under that a row is a stray
GOOD = 0.7  # the quantile of those cosines that a good row has
TIGHT = 0.55  # the median of those cosines in a rare kind; chance chains of mates reach 0.45
DECISIVE = 1.3  # times as like its own group as the next, for the median row
FEW_ITEMS = 64  # rows over so few items are flags, with too few values for a graph
MOST_CELLS = 500_000  # of the working rows, from which their likeness is clear
SHORT = 2  # items in the median row
LONG = 200  # items in a row, from which some may be passed over
LONGEST = 2  # times the median: longer rows hold everything, and would hide any pattern


class SetSpace(Space):
    has_valleys = False  # rows of items are all about as far from each other
    resolutions = (0.15, 0.3, 0.6), (0.5, 1.0, 2.0)
    most_micro_clusters = 256

    def __init__(
        self,
        sample: Sample[Baskets],
        fewest: int,
        most: int,
        emphasis: Mapping[str, float],
        is_text: bool,
        is_log: bool,
        admitted: np.ndarray,
        had_groups: bool,
    ) -> None:
        if not sample.rows.n_cells:
            raise DataError("Every row is empty, so there is nothing to cluster by.")
        self.has_topics, self.is_log = is_text and not is_log, is_log
        tuning = FOR_PROSE if self.has_topics else FOR_ITEMS
        power, self.n_axes, self.detail, self.doubt, self.spare_axes = tuning
        affordable = int(np.searchsorted(sample.rows.starts, SUMMARY_CELLS))
        self.sample = sample = sample.head(max(affordable, most))
        drawn = draw(sample, sample.hashes[: 2 * most], most, shows_copies=True)
        self.known = Vectoriser.learn(
            sample.rows, sample.copies, sample.weights, fewest, emphasis, power, admitted
        )
        if not len(self.known.items):
            raise DataError(
                f"No item occurs in {fewest} rows or more, so there is nothing to cluster by."
            )
        super().__init__(drawn._replace(rows=drawn.rows.compact()), fewest)
        self.blur = self.noise_factor**0.5 if had_groups else 1.0
        ones = np.ones(self.count)
        self.linked = _thinned(self.rows)
        self.linking = Vectoriser.learn(self.linked, ones, ones, min(fewest, 2), emphasis, power)
        self.vectors = self.linking.unit_rows(self.linked)
        self.has_flags = len(self.linking.items) <= FEW_ITEMS
        self.has_short_rows = bool(np.median(self.rows.lengths) <= SHORT) and not self.has_flags
        self.is_odd = np.diff(self.vectors.indptr) == 0

    @property
    def is_ample(self) -> bool:
        return not self.is_exhaustive or self.linked is not self.rows

    @cached_property
    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Copies of a row would be each other's only neighbours."""
        keys = self.vectors @ np.random.default_rng(0).random(self.vectors.shape[1])
        _, firsts, node_of = np.unique(keys.round(6), return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return firsts[order], np.argsort(order)[node_of]

    @cached_property
    def _components(self) -> np.ndarray:
        """Latent semantic analysis. The first axis is the mean row, which centring takes away."""
        points = unit_rows(self.vectors @ principal_axes(self.vectors, self.n_axes + 1, self.keys))
        points -= points.mean(axis=0)
        return points @ principal_axes(points, self.n_axes)

    @cached_property
    def points(self) -> np.ndarray:
        return unit_rows(self._components)

    def compact_points(self, n_clusters: int) -> np.ndarray:
        n_axes = 2 + max(n_clusters - 2, 0) * (1 + self.spare_axes)
        return unit_rows(self._components[:, :n_axes])

    def assigned_points(self, found: Found) -> np.ndarray:
        """The stand-ins of one micro-cluster differ only by chance, so they stay together."""
        if self.origins.max() < 0:
            return self.points
        own = -1 - np.arange(self.count)
        wholes = self.origins * (found.n_clusters + 1) + found.labels + 1
        whole_of = np.unique(np.where(self.origins < 0, own, wholes), return_inverse=True)[1]
        return mean_by(whole_of, self.points)[whole_of]

    def is_plain(self, rows: np.ndarray | slice) -> bool:
        chosen = np.arange(self.count)[rows][:MOST_ROWS]
        lengths = self.linked.lengths[chosen]
        some = self.linked.take(
            chosen[lengths <= LONGEST * np.median(lengths) + 1] if len(chosen) else chosen
        )
        held = np.bincount(some.indices, minlength=len(some.items))
        common = np.argsort(-held, kind="stable")[: min(np.sum(held > 2), MOST_INDICATORS)]
        columns = np.full(len(held), len(common))
        columns[common] = np.arange(len(common))
        counts = np.zeros((len(some), len(common) + 1), np.float32)
        cells = np.repeat(np.arange(len(some)), some.lengths), columns[some.indices]
        counts[cells] = 1 if some.counts is None else some.counts
        lengths = some.lengths.astype(float)
        crowding = np.mean(lengths * (lengths - 1)) / max(lengths.mean() ** 2, 1e-9)
        indicators = (counts > counts.mean(axis=0))[:, :-1].astype(np.float32)
        return is_independent(indicators, max(crowding, 1.0))

    @cached_property
    def is_featureless(self) -> bool:
        """The null tests only the commonest items, so a tight rare kind overrules it."""
        if not self.is_plain(slice(None)):
            return False
        kinds = self._kinds.labels + 1
        return not (quantile_by(kinds, own_cosines(self.vectors, kinds))[1:] > TIGHT).any()

    def is_decisive(self, labels: np.ndarray) -> bool:
        if self.has_short_rows:
            return False
        own, others = cosines_with_groups(self.vectors, labels)
        others[np.arange(len(labels)), labels] = 0
        return bool(np.median(own) > DECISIVE * np.median(others.max(axis=1)))

    def at_a_glance(self) -> np.ndarray | None:
        templates = self.templates(None)
        if templates is None and self.hidden_clump_size:
            return self._kinds.of_all(partial(own_cosines, self.vectors), NEAR)
        return templates

    @cached_property
    def _counts(self) -> sparse.csr_array:
        return self.linking.counted(self.linked)

    @cached_property
    def _kinds(self) -> RareKinds:
        pairs_of = partial(mates, rare_items(self._counts), self.linked.lengths)
        return RareKinds(pairs_of, self.count, self.fewest)

    @property
    def hidden_clump_size(self) -> float | None:
        return None if self.has_topics or self.has_flags else self._kinds.typical_size

    def templates(self, n_clusters: int | None) -> np.ndarray | None:
        if self.rows.form == "cells" or self._similarities is None:
            return None
        labels = self._similarities.templates(n_clusters, self.fewest)
        if labels is not None and (self.is_log or has_long_tail(labels, self.fewest)):
            self.fewest_in_cluster = 1
        return labels

    @cached_property
    def _similarities(self) -> Repeats | None:
        return Repeats.of(self.known.counted(self.linked), self.is_plain, self.blur)

    def plain_unions(self, pieces: np.ndarray) -> np.ndarray:
        counts, pieces = self._counts, overlaid(pieces, self._kinds.labels)
        is_typical = ~self.strays(pieces)
        unions = plain_unions(counts, pieces, lambda held: self.is_plain(held & is_typical))
        # A rare kind shares its piece with rows that only a rare item ties to it, so no idf here.
        unweighted = self.linking._replace(idf=np.ones_like(self.linking.idf)).unit_rows(
            self.linked
        )
        unions = with_noise_absorbed(counts, reassigned(unweighted, unions, 2))
        return reassigned(self.vectors, unions, 2)

    def strays(self, labels: np.ndarray, density: Density | None = None) -> np.ndarray:
        cosines = own_cosines(self.vectors, labels)
        # No group's standard is under a good row's, or strays could form a group.
        typical = np.maximum(quantile_by(labels, cosines), np.quantile(cosines, GOOD))
        return (cosines < NEAR * typical[labels]) | self.is_odd

    def refined(self, labels: np.ndarray, rounds: int | None = None) -> np.ndarray:
        return reassigned(self.vectors, labels, rounds or MOVES)

    def look(self, found: Found, micro_clusters: np.ndarray, points: np.ndarray) -> Look:
        kept = np.flatnonzero(micro_clusters >= 0)
        cluster_of = np.zeros(micro_clusters.max() + 1, int)
        cluster_of[micro_clusters[kept]] = found.labels[kept]
        starts = np.searchsorted(cluster_of, np.arange(found.n_clusters + 1))
        rows, owners, weights = self.rows.take(kept), micro_clusters[kept], np.ones(len(kept))
        look = profiles_of(self.known, rows, owners, weights, starts)
        if found.is_parted:
            some = rows.take(slice(np.searchsorted(rows.starts, MOST_CELLS)))
            look = replace(look, floors=self._floors(look, some))
        return look if self.is_exhaustive else self._with_whole_sample(look, kept, owners)

    def _floors(self, look: Profiles, rows: Baskets) -> np.ndarray:
        """The least cosine that each hub asks of a row. Texts vary more, so they get half."""
        places, cosines, _ = look.scored(rows)
        typical, medians = np.median(cosines), quantile_by(look.hub_of[places], cosines)
        medians = np.pad(medians, (0, look.n_hubs - len(medians)))
        lower = np.where(medians > 0, np.minimum(medians, typical), typical)
        return (NEAR / (1 + self.has_topics) * lower).astype(np.float32)

    def _with_whole_sample(self, look: Profiles, kept: np.ndarray, owners: np.ndarray) -> Profiles:
        """The rows that were not drawn add their items."""
        sample, drawn = self.sample, self.positions[kept]
        others = np.delete(np.arange(len(sample)), self.positions)
        places = look.assign(sample.rows.take(others))
        others, owners = others[places >= 0], np.append(owners, places[places >= 0])
        repeats = np.bincount(self.positions)[drawn]
        weights = np.append(sample.weights[drawn] / repeats, sample.weights[others])
        rows = sample.rows.take(np.append(drawn, others))
        profiles = profiles_of(self.known, rows, owners, weights, look.starts)
        return replace(profiles, floors=look.floors)


def _thinned(rows: Baskets) -> Baskets:
    """Long rows say the same many times over, so a share of the items stands for all."""
    share = max(MOST_CELLS, LONG / 2 * len(rows)) / rows.n_cells
    if share >= 1 or np.median(rows.lengths) < LONG:
        return rows
    cells = np.flatnonzero((uniform(rows.items.hashes) < share)[rows.indices])
    counts = None if rows.counts is None else rows.counts[cells]
    starts = np.searchsorted(cells, rows.starts)
    return rows.replace(starts=starts, indices=rows.indices[cells], counts=counts)
