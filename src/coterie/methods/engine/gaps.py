"""The groups that gaps and valleys part, where those leave no doubt."""

from functools import cached_property
from itertools import islice

import numpy as np

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.kernels.groupby import cross_counts, mean_by, renumbered
from coterie.methods.engine import borders, segments, valleys
from coterie.methods.engine.found import MINOR, Found
from coterie.methods.engine.kinds import overlaid
from coterie.methods.engine.neighbourhoods import Neighbourhoods

CLUMP_NEIGHBOURS = 4  # which a group of five rows holds within itself
CLUMPS_BY_CHANCE = 9  # that spikes and flags can make of independent columns
PIECE_RESOLUTION = 2.0  # of modularity: its communities seldom span a valley
VALLEY = 1.25  # of evidence; over 1, since communities end where rows are thinnest
WELL_SAMPLED = 12  # rows along each intrinsic axis, from which a valley would have shown
DOMINANT = 0.85  # a group with a larger share of the rows is the data, and the others its fringe
ISOLATED = 0.998  # the separation of groups that hardly an edge joins
SEPARATE = 0.8  # with no density to go by, the separation from which clusters are groups
BLURRED = 0.62  # the separation under which no number of segments is better than another
LATENT_CLASSES = 2, 3, 4
APART = 3.8  # deviations; the halves of a Gaussian lie 2.7 apart, and those of a box 3.5
CHANCE = 0.02  # the share of borders inside a group that show a valley by chance
DISTANT = 0.98  # and that from which a group need only be one cloud
CLOSED = 0.9  # the share of a far group's rows that must be far, with no neighbour outside it
UNTESTED = 30  # rows, in fewer of which no test finds anything
MOST_TESTED = 8  # the largest groups: if those are plain, the rest are taken to be


def is_spread(labels: np.ndarray) -> bool:
    return bool(np.bincount(labels + 1).max() < DOMINANT * len(labels))


class Gaps:
    def __init__(self, graph: Neighbourhoods) -> None:
        self.graph, self.space = graph, graph.space

    def groups(self) -> Found | None:
        """The groups, if they are plain inside, or if whatever else they held would have shown."""
        classes = self._latent_classes() if self.space.has_flags else None
        if classes and np.bincount(classes.labels + 1)[1:].min() >= UNTESTED:
            return classes
        # A class that is too small to test may be two.
        return max(
            filter(None, [classes, self._parted()]),
            key=lambda found: found.n_clusters,
            default=None,
        )

    def _latent_classes(self) -> Found | None:
        """A few flags have too few values for a graph, so compact segments are put to the test."""
        for count in LATENT_CLASSES:
            points = self.space.compact_points(max(LATENT_CLASSES) * 2)
            labels = segments.draft(points, self.space.keys, count)
            if (
                labels.any()
                and valleys.least_gap(points, labels) > APART
                and (found := self._settled(labels))
            ):
                return found
        return None

    def _parted(self) -> Found | None:
        if not self.space.has_valleys:
            unions = self.space.plain_unions(self.graph.communities([1.0], 1)[0][0])
            is_apart = self.graph.separation(unions) > SEPARATE or (
                self.graph.share_inside(unions) > BLURRED and self.space.is_decisive(unions)
            )
            return self._settled(unions) if is_apart else None
        if found := self._settled(self._with_islands(self._peaks)):
            return found
        parted = self._confirmed(valleys.joined(*self._pieces, VALLEY * self.space.noise_factor))
        if not parted.any():
            return None
        found = self._as_groups(self._with_islands(parted))
        evidence = self._pieces[1]
        is_smooth_inside = (
            np.sum(evidence > 1) - np.isinf(evidence).sum() <= CHANCE * np.isfinite(evidence).sum()
        )
        is_isolated = self.graph.separation(parted) > ISOLATED and (
            is_smooth_inside  # a curve shows valleys along any straight line
            or borders.are_thin(parted, self.space.points, self.graph.density).all()
        )
        is_whole_story = is_spread(parted) and (self._is_well_sampled or is_isolated)
        return found if found.is_settled or is_whole_story else None

    def clumps(self) -> Found | None:
        """Groups too small for the graph, if the rows are nothing but such."""
        if (size := self.graph.widest.clump_size(self.space.points.shape[1])) is None:
            return None
        close = self.graph.widest.nearest(max(int(size / 2), CLUMP_NEIGHBOURS))
        peaks = close.peaks(min(self.space.fewest, CLUMP_NEIGHBOURS))
        if peaks.max() < (CLUMPS_BY_CHANCE if self.space.is_featureless else 1):
            return None
        is_stray, rows = close.strays(peaks) & close.strays(0 * peaks), self.graph.node_of
        if self.space.has_valleys or peaks.max() < CLUMPS_BY_CHANCE:
            found = self._as_groups(peaks[rows], is_stray[rows])
        else:  # sets that lack the same few items of their kind are a clump too
            found = self._as_groups(self.space.plain_unions(peaks[rows]))
        return found if found.is_settled and found.n_clusters > 1 else None

    def far_groups(self, is_far: np.ndarray) -> np.ndarray:
        """Each far row's group, or -1: only tight groups that touch no other row count."""
        close = self.graph.widest.nearest(CLUMP_NEIGHBOURS + 2)
        is_few = is_far.sum() < 5 * self.graph.density.neighbours.shape[1]
        peaks = close.peaks(self.space.fewest) if is_few else self._peaks
        is_closed = (peaks[close.neighbours[:, : CLUMP_NEIGHBOURS - 1]] == peaks[:, None]).all(1)
        labels = peaks[self.graph.node_of]
        labels = np.where(self.space.strays(labels, self.graph.density), -1, labels)
        sizes = np.bincount(labels + 1)
        n_closed = np.bincount(labels + 1, is_closed[self.graph.node_of] & is_far)
        is_group = (n_closed >= CLOSED * sizes) & (n_closed >= self.space.fewest)
        return renumbered(np.where(is_group[labels + 1] & is_far, labels, -1))

    def exactly(self, asked: int, found: Found | None) -> Found | None:
        """So many groups: the found ones less some, or more by shallower valleys."""
        if found and found.n_clusters >= asked:
            sizes = np.bincount(found.labels + 1)[1:]
            is_major = sizes >= MINOR * sizes.sum() / found.n_clusters
            if is_major.sum() >= asked or found.is_settled:
                is_major[np.argsort(-sizes, kind="stable")[:asked]] = True
                return self._merged(found, is_major, asked)
        if self.space.has_valleys and self._is_well_sampled:
            pieces, evidence = self._pieces
            for needed in np.unique(evidence[evidence > VALLEY / 3])[::-1]:
                sizes = np.bincount(parted := valleys.joined(pieces, evidence, needed))
                if np.sum(sizes >= MINOR * len(parted) / asked) >= asked:
                    found = self._as_groups(parted)
                    return self.exactly(asked, found) if found.n_clusters == len(sizes) else None
        return None

    def _merged(self, found: Found, is_kept: np.ndarray, count: int) -> Found:
        """The minor groups become strays, and the best linked of the others join."""
        labels = renumbered(np.where(np.append(is_kept, False)[found.labels], found.labels, -1))
        if labels.max() >= count:
            sizes, means = np.bincount(labels + 1)[1:], mean_by(labels + 1, self.space.points)[1:]
            squares = np.square(means).sum(axis=1)
            squares = (squares[:, None] + squares - 2 * means @ means.T).clip(1e-9)
            # Far less than one edge, so that it orders only the groups that no edge joins.
            nearness = 1e-3 * squares.mean() / squares
            links = (self.graph.borders(labels + 1)[1:, 1:] + nearness) / np.outer(sizes, sizes)
            labels = np.append(cut(average_linkage(-links, sizes)[0], count), np.int32(-1))[labels]
        return found._replace(labels=labels)

    @cached_property
    def _peaks(self) -> np.ndarray:
        """In many dimensions a corner of the scales is a peak too, so a line must bear it out."""
        space, peaks = (
            self.space,
            self.graph.density.peaks(self.space.fewest, self.space.noise_factor),
        )
        if self._is_well_sampled or not space.has_valleys or not peaks.any():
            return peaks
        evidence = valleys.valleys(space.points, peaks, self.graph.borders(peaks), space.is_odd)
        return valleys.absorbed(peaks, evidence, 1 / 2)

    @cached_property
    def _is_well_sampled(self) -> bool:
        return bool(self.space.count ** (1 / self.graph.density.dimension) >= WELL_SAMPLED)

    @cached_property
    def _pieces(self) -> tuple[np.ndarray, np.ndarray]:
        """Small communities, each under one peak, and the evidence of a valley for each two."""
        communities, peaks = self.graph.communities([PIECE_RESOLUTION], 1)[0][0], self._peaks
        shared = cross_counts(communities, peaks)
        # The few rows of a community that lie under another peak go with that peak's largest.
        is_sliver = shared < MINOR * shared.sum(axis=1, keepdims=True)
        owners = np.where(is_sliver[communities, peaks], shared.argmax(axis=0)[peaks], communities)
        pieces = renumbered(owners * np.int64(peaks.max() + 1) + peaks)
        peak_of = peaks[np.unique(pieces, return_index=True)[1]]
        # A sparse group names a dense one beside it, which does not name it back.
        edges = self.graph.borders(pieces, mutual=True) * (peak_of[:, None] == peak_of)
        return pieces, valleys.valleys(self.space.points, pieces, edges, self.space.is_odd)

    def _confirmed(self, groups: np.ndarray) -> np.ndarray:
        if not self._is_well_sampled:
            return groups
        return borders.confirmed(groups, self.space.points, self.graph.density)

    def _with_islands(self, groups: np.ndarray) -> np.ndarray:
        return self.space.with_rare_kinds(overlaid(groups, self._islands))

    @cached_property
    def _islands(self) -> np.ndarray:
        return self.graph.widest.islands(self.space.fewest)

    def _settled(self, labels: np.ndarray) -> Found | None:
        found = self._as_groups(labels) if labels.any() else None
        return found if found and found.is_settled and found.n_clusters > 1 else None

    def _as_groups(self, labels: np.ndarray, is_stray: np.ndarray | None = None) -> Found:
        # What a fit without a row would say of it is the group of a row near it.
        near = self.graph.widest.neighbours[self.graph.node_of, :CLUMP_NEIGHBOURS]
        resamples = [[labels[self.graph.firsts[each]]] for each in near.T]
        is_apart = self.graph.separation(labels) > DISTANT
        is_plain = self.space.is_one_cloud if is_apart else self.space.is_plain
        is_stray = self.space.strays(labels, self.graph.density) if is_stray is None else is_stray
        labels = renumbered(np.where(is_stray & ~is_stray.all(), -1, labels))
        sizes = np.bincount(labels + 1)[1:]
        # Doubt of a fringe is no reason to cut up a plain group that is nearly all the rows.
        largest = np.argsort(-sizes)[: MOST_TESTED if is_spread(labels) else 1]
        tested = largest[sizes[largest] >= UNTESTED]
        doubts = (each for each in tested if not is_plain(np.flatnonzero(labels == each)))
        by_chance = int(len(sizes) >= 2 * MOST_TESTED)  # among so many, one may fail
        is_settled = next(islice(doubts, by_chance, None), None) is None
        return Found(labels, "groups", resamples, is_parted=True, is_settled=is_settled)
