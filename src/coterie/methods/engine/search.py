"""From points to clusters and a verdict: gaps first, then votes, and else compact segments."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.kernels.graph import Graph
from coterie.kernels.groupby import cross_counts, mean_by, renumbered
from coterie.methods.engine import segments, valleys
from coterie.methods.engine.agreement import adjusted_rand, entropy
from coterie.methods.engine.consensus import communities, consensus, resampled_graph
from coterie.methods.engine.found import Found
from coterie.methods.engine.space import Space
from coterie.methods.interface import Structure

PEAK_NEIGHBOURS = 2 / 3  # of the neighbours, for the density: more would reach across gaps
CLUMP_NEIGHBOURS = 4  # which a group of five rows holds within itself
GRAPH_NEIGHBOURS = (1 / 3, 1 / 2, 2 / 3, 0.8)  # a resample of the graph for each share
RESOLUTIONS = (0.15, 0.3, 0.6)  # of modularity; at its usual 1, most classes are cut in two
FINE_RESOLUTION = 1.5  # whose communities seldom span a valley
WELL_SAMPLED = 12  # rows along each intrinsic axis, from which a valley would have shown
DOMINANT = 0.85  # a piece with a larger share of the rows is the data, and the others its fringe
ISOLATED = 0.02  # the share of edges between groups that is as good as none
UNTESTED = 30  # rows, in fewer of which no test finds anything
MOST_TESTED = 12  # the largest groups: if those are plain, the rest are taken to be
MINOR = 0.1  # of the mean size: a smaller group does not use up a requested number
SEPARATED = 0.6  # the share of the borders that run through valleys, where clusters are groups
SEPARATE_SETS = 0.15  # with no density to go by, groups have under this share of edges between
VALLEY = 1.0
ISO = 0.001
SET_PRICE = 0.05
BIAS = 0
DETAIL = 0.3


class Search:
    """The steps share one neighbour search and one set of graphs, each made when first needed."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.firsts, self.node_of = space.nodes

    def clusters(self, asked: int | None) -> Found:
        if (templates := self.space.templates(asked)) is not None:
            return Found(
                templates, "groups", [[templates.clip(0)]], is_parted=True, is_settled=True
            )
        if len(self.firsts) < 3 or asked == 1:
            return self._whole() if asked is None else self._segments(asked, "none")
        found = self.clumps() or self._first()
        if asked is None:
            return found or self._best_guess()
        return self._exactly(asked, found)

    def clumps(self, by_chance: bool = False) -> Found | None:
        """Groups too small for the graph, if the rows are nothing but such."""
        density = self.space.density
        if density.clump_size(self.space.points.shape[1]) is None:
            return None
        close = density.nearest(CLUMP_NEIGHBOURS)
        peaks = close.peaks(min(self.space.fewest, CLUMP_NEIGHBOURS))
        crossing = np.mean(peaks[close.neighbours[:, 0]] != peaks)
        labels = peaks[self.node_of]
        if (
            not peaks.any()
            or crossing > ISOLATED
            or (self.space.is_featureless and peaks.max() < 9)
        ):
            return None
        is_stray = (
            close.strays(peaks)[self.node_of]
            & (close.radii > 3 * np.median(close.radii))[self.node_of]
        )
        found = self._as_groups(labels, is_stray)
        return found if found.is_settled else None

    def _first(self) -> Found | None:
        if not self.space.is_featureless:
            return self._gaps()
        found = self.space.is_smooth and self.space.points.shape[1] <= 3 and self._gaps()
        return found or self._whole()

    def _whole(self) -> Found:
        labels = np.zeros(self.space.count, np.int32)
        return Found(labels, "none", [[labels]], is_compact=True, is_settled=True)

    def _gaps(self) -> Found | None:
        """The groups that gaps and valleys part, if that is all there is to find."""
        if not self.space.has_valleys:
            return self._plain_unions()
        peaks = self._peaks
        if peaks.any() and (found := self._as_groups(peaks)).is_settled:
            return found
        parted = valleys.joined(*self._pieces, VALLEY)
        if not parted.any():
            return None
        found = self._as_groups(parted)
        edges = self._borders(parted)
        is_isolated = edges.trace() >= (1 - ISO) * edges.sum() and parted.max() == peaks.max()
        is_clear = self._is_well_sampled or is_isolated
        is_spread = np.bincount(parted).max() < DOMINANT * len(parted)
        return found if found.is_settled or (is_clear and is_spread) else None

    def _plain_unions(self) -> Found | None:
        pieces = communities([self._graph(2)], [1.0])[0][self.node_of]
        labels = self.space.plain_unions(pieces)
        if labels is None or not labels.any():
            return None
        found = self._as_groups(labels)
        return found if found.is_settled and found.n_clusters > 1 else None

    def far_groups(self, is_far: np.ndarray) -> np.ndarray:
        """Each far row's group, or -1: only tight groups that touch no other row count."""
        density = self.space.density.nearest(CLUMP_NEIGHBOURS + 2)
        peaks = self._peaks if is_far.sum() > 100 else density.peaks(self.space.fewest)
        labels = peaks[self.node_of]
        labels = np.where(self.space.strays(labels), -1, labels)
        sizes = np.bincount(labels + 1)
        leaving = np.bincount(
            labels + 1,
            (peaks[density.neighbours[:, :3]] != peaks[:, None]).any(axis=1)[self.node_of]
            | ~is_far,
        )
        is_group = (leaving <= 0.1 * sizes) & (sizes >= self.space.fewest)
        return renumbered(np.where(is_group[labels + 1] & is_far, labels, -1))

    def _best_guess(self) -> Found:
        """The consensus of the graph where its resamples agree, and else compact segments."""
        members = self._members(RESOLUTIONS)
        voted = self._voted(members, None)
        if not self.space.has_valleys:
            return self._best_for_sets(voted)
        if voted and self._agreement(voted.labels, members) > self.space.needed_agreement:
            return voted
        return self._segments(
            segments.worthwhile_count(self.space.compact_points(1), segments.COUNTS, segments.PRICE)
        )

    def _best_for_sets(self, voted: Found | None) -> Found:
        compact = self._segments(
            segments.worthwhile_count(self.space.compact_points(1), range(2, 9), SET_PRICE)
        )
        if not voted:
            return compact
        return voted if self._fit_of(voted) > self._fit_of(compact) + BIAS else compact

    def _fit_of(self, found: Found) -> float:
        edges = self._borders(found.labels)
        shares = edges.sum(axis=1) / edges.sum()
        kappa = (edges.trace() / edges.sum() - shares @ shares) / (1 - shares @ shares + 1e-9)
        return np.log(max(kappa, 1e-9)) + DETAIL * np.log(entropy(shares) + 1e-9)

    def _exactly(self, asked: int, found: Found | None) -> Found:
        if found and found.structure == "none":
            return self._segments(asked, "none")
        if found and found.n_clusters >= asked:
            sizes = np.bincount(found.labels + 1)[1:]
            is_major = sizes >= MINOR * sizes.sum() / max(asked, found.n_clusters)
            if is_major.sum() >= asked or found.is_settled:
                return self._merged(found, asked, is_major)
        if self.space.has_valleys and self._is_well_sampled:
            pieces, evidence = self._pieces
            for needed in np.unique(evidence[evidence > VALLEY / 2])[::-1]:
                if (parted := valleys.joined(pieces, evidence, needed)).max() + 1 >= asked:
                    found = self._as_groups(parted)
                    if np.bincount(parted).min() >= MINOR * len(parted) / asked:
                        return self._merged(found, asked, np.ones(found.n_clusters, bool))
                    break
        compact = self._segments(asked)
        resolution = self._resolution_for(asked)
        members = self._members((resolution / 1.5, resolution, resolution * 1.5))
        halves = [each[0][self.firsts] for each in compact.resamples[: len(members) // 2]]
        voted = self._voted([*members, *halves], asked)
        if not voted or voted.n_clusters < compact.n_clusters:
            return compact
        return voted

    # The parts of those steps.

    @cached_property
    def _degree(self) -> int:
        return max(round(PEAK_NEIGHBOURS * self.space.density.neighbours.shape[1]), 1)

    @cached_property
    def _peaks(self) -> np.ndarray:
        return self.space.density.nearest(self._degree).peaks(self.space.fewest)

    @cached_property
    def _is_well_sampled(self) -> bool:
        return bool(self.space.count ** (1 / self.space.density.dimension) >= WELL_SAMPLED)

    def _graph(self, turn: int) -> Graph:
        neighbours = self.space.density.neighbours
        degree = max(round(GRAPH_NEIGHBOURS[turn] * neighbours.shape[1]), 2)
        return resampled_graph(neighbours, degree, turn)

    @cached_property
    def _graphs(self) -> list[Graph]:
        return [self._graph(turn) for turn in range(len(GRAPH_NEIGHBOURS))]

    @cached_property
    def _pieces(self) -> tuple[np.ndarray, np.ndarray]:
        """Small communities, each under one peak, and the evidence of a valley for each two."""
        fine = consensus(communities(self._graphs, [FINE_RESOLUTION]))
        pieces = renumbered(fine * np.int64(self._peaks.max() + 1) + self._peaks)
        largest = cross_counts(self._peaks, pieces).argmax(axis=1)
        is_sliver = (
            np.bincount(pieces)
            < MINOR * np.bincount(fine)[fine[np.unique(pieces, return_index=True)[1]]]
        )
        pieces = renumbered(np.where(is_sliver[pieces], largest[self._peaks], pieces))
        peak_of = self._peaks[np.unique(pieces, return_index=True)[1]]
        edges = self._borders(pieces) * (peak_of[:, None] == peak_of)
        return pieces, valleys.valleys(self.space.points, pieces, edges)

    def _borders(self, labels: np.ndarray) -> np.ndarray:
        return valleys.borders(
            labels[self.firsts], self.space.density.neighbours[:, : self._degree], labels.max() + 1
        )

    def _members(self, resolutions: tuple[float, ...]) -> list[np.ndarray]:
        return communities(self._graphs, resolutions)

    def _resolution_for(self, n_clusters: int) -> float:
        low, high, graph = 0.01, 30.0, self._graphs[2]
        for _ in range(6):
            middle = np.sqrt(low * high)
            sizes = np.bincount(communities([graph], [middle])[0])
            is_coarse = np.sum(sizes >= MINOR * sizes.sum() / n_clusters) < n_clusters
            low, high = (middle, high) if is_coarse else (low, middle)
        return high

    def _agreement(self, labels: np.ndarray, members: list[np.ndarray]) -> float:
        tables = (cross_counts(labels[self.firsts], member) for member in members if member.any())
        return float(np.mean([adjusted_rand(table) for table in tables]))

    def _voted(self, members: list[np.ndarray], n_clusters: int | None) -> Found | None:
        if not (split := [member for member in members if member.any()]):
            return None
        labels = consensus(split, n_clusters)[self.node_of]
        refined = self.space.refined(labels)
        labels = labels if n_clusters and refined.max() < labels.max() else refined
        step = len(RESOLUTIONS)
        resamples = [
            [m[self.node_of] for m in members[at : at + step]]
            for at in range(0, step * len(self._graphs), step)
        ]
        return Found(labels, self._verdict(labels), resamples)

    def _segments(self, count: int, structure: Structure | None = None) -> Found:
        labels, halves = segments.segments(
            self.space.compact_points(count), count, ~self.space.is_odd, self.space.fewest
        )
        refined = self.space.refined(labels)
        labels = labels if refined.max() < labels.max() else refined
        resamples = [[half] for half in halves]
        return Found(labels, structure or self._verdict(labels), resamples, is_compact=True)

    def _verdict(self, labels: np.ndarray) -> Structure:
        edges = self._borders(labels)
        between = edges - np.diag(edges.diagonal())
        if not self.space.has_valleys:
            return "groups" if between.sum() < SEPARATE_SETS * edges.sum() else "continuum"
        evidence = valleys.valleys(self.space.points, labels, edges)
        return (
            "groups"
            if between[evidence > VALLEY].sum() >= SEPARATED * between.sum()
            else "continuum"
        )

    def _as_groups(self, labels: np.ndarray, is_stray: np.ndarray | None = None) -> Found:
        # What a fit without a row would say of it is the group of a row near it.
        near = self.space.density.neighbours[:, : min(CLUMP_NEIGHBOURS, self._degree)]
        resamples = [[labels[self.firsts][each][self.node_of]] for each in near.T]
        labels = np.where(self.space.strays(labels) if is_stray is None else is_stray, -1, labels)
        sizes = np.bincount(labels + 1)[1:]
        order = np.argsort(labels, kind="stable")[len(labels) - sizes.sum() :]
        groups = sorted(np.split(order, np.cumsum(sizes)[:-1]), key=len, reverse=True)
        tested = (rows for rows in groups[:MOST_TESTED] if len(rows) >= UNTESTED)
        is_settled = all(map(self.space.is_plain, tested))
        return Found(renumbered(labels), "groups", resamples, is_parted=True, is_settled=is_settled)

    def _merged(self, found: Found, asked: int, is_major: np.ndarray) -> Found:
        """So many of the groups: the minor ones become strays, and the best linked join."""
        sizes = np.bincount(found.labels + 1)[1:]
        is_major[np.argsort(-sizes, kind="stable")[:asked]] = True
        labels = renumbered(np.where(np.append(is_major, False)[found.labels], found.labels, -1))
        if labels.max() >= asked:
            sizes, means = sizes[is_major], mean_by(labels + 1, self.space.points)[1:]
            squares = np.square(means).sum(axis=1)
            squares = (squares[:, None] + squares - 2 * means @ means.T).clip(0)
            pairs = np.outer(sizes, sizes)
            closeness = (
                self._borders(labels + 1)[1:, 1:] + 1e-3 * squares.mean() / (squares + 1e-9)
            ) / pairs
            groups = cut(average_linkage(-closeness, sizes)[0], asked)
            labels = np.append(groups, np.int32(-1))[labels]
        return replace(found, labels=labels)
