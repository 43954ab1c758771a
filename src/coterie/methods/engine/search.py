"""From points to clusters and a verdict: gaps first, then votes, and else compact segments."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from coterie.kernels.groupby import cross_counts
from coterie.methods.engine import segments, valleys
from coterie.methods.engine.agreement import adjusted_rand
from coterie.methods.engine.consensus import consensus
from coterie.methods.engine.found import MINOR, Found
from coterie.methods.engine.gaps import BLURRED, SEPARATE, Gaps, is_spread
from coterie.methods.engine.neighbourhoods import Neighbourhoods
from coterie.methods.engine.space import Space
from coterie.methods.interface import Structure

IN_VALLEYS = 0.6  # the share of the borders that run through valleys, where clusters are groups
COMPACT_VOTES = 6  # beside twelve of the graph, when the number is given
HYSTERESIS = 0.06  # more agreement, for communities to replace an earlier model's segments
HANDFUL = 6  # segments, for that case
FEW_SEGMENTS = (2, 3, 4, 5, 6, 8)


class Search:
    def __init__(self, space: Space) -> None:
        self.space, self.graph = space, Neighbourhoods(space)
        self.gaps = Gaps(self.graph)

    def clusters(self) -> Found:
        """As many as the data shows."""
        return self.beyond_doubt or self._best_guess()

    def exactly(self, asked: int) -> Found:
        """So many, if the rows can be told apart that far."""
        if (templates := self.space.templates(asked)) is not None:
            return _as_certain(templates)
        found = self.beyond_doubt
        if asked == 1 or (found and found.structure == "none"):
            return self._segments(asked, found.structure if found else "continuum")
        return self.gaps.exactly(asked, found) or self._voted_to(asked)

    @cached_property
    def beyond_doubt(self) -> Found | None:
        """Templates, groups that gaps part, or one cluster where nothing depends on anything."""
        if (plain := self.space.at_a_glance()) is not None:
            return _as_certain(plain)
        zeros = np.zeros(self.space.count, np.int32)
        whole = Found(zeros, "none", [[zeros]], is_compact=True, is_settled=True)
        if len(self.graph.firsts) < 3:
            return whole if self.space.is_featureless else _as_certain(self.graph.node_of)
        if found := self.gaps.clumps():
            return found
        if self.space.is_featureless:
            found = self.gaps.groups() if self.space.may_hide_shapes else None
            return found if found and is_spread(found.labels) else whole
        return self.gaps.groups()

    def _best_guess(self) -> Found:
        if not self.space.has_valleys:
            return self._best_separated()
        votes = filter(None, map(self._voted, self.space.resolutions))
        voted = max(votes, key=_agreement, default=None)
        earlier = 0 if self.space.earlier is None else int(self.space.earlier.max()) + 1
        if voted and _agreement(voted) > self.space.needed_agreement + HYSTERESIS * (earlier > 0):
            return voted._replace(structure=self._verdict(voted.labels))
        rows = self.space.weighed_rows
        points, keys = self.space.compact_points(1)[rows], self.space.keys[rows]
        return self._segments(segments.worthwhile_count(points, keys, earlier))

    def _best_separated(self) -> Found:
        """With no density to go by, each candidate is judged by the edges that it cuts."""
        space, graph = self.space, self.graph
        drafts = [
            space.refined(segments.draft(space.compact_points(count), space.keys, count), 1)
            for count in FEW_SEGMENTS
        ]
        votes = [found for each in space.resolutions if (found := self._voted(each))]
        candidates = [*drafts, *(found.labels for found in votes)]
        merits = np.array([graph.merit(labels, space.detail) for labels in candidates])
        merits[len(drafts) :] *= [max(_agreement(found), 0) ** space.doubt for found in votes]
        best = int(merits.argmax())
        needed = SEPARATE if space.has_short_rows else BLURRED
        if graph.separation(candidates[best]) < needed and not space.has_topics:
            return self._segments(HANDFUL)
        if best < len(drafts):
            return self._segments(FEW_SEGMENTS[best])
        return votes[best - len(drafts)]._replace(structure=self._verdict(candidates[best]))

    def _voted_to(self, asked: int) -> Found:
        """Communities of about that number vote, and so do compact segments."""
        compact, middle = self._segments(asked), self._resolution_for(asked)
        halves = [partitions[0] for partitions in compact.resamples]
        voted = self._voted((middle / 1.5, middle, middle * 1.5), asked, halves[:COMPACT_VOTES])
        if not voted or np.bincount(voted.labels, minlength=asked).min() < self.space.fewest:
            return compact
        return voted._replace(structure=self._verdict(voted.labels))

    def _resolution_for(self, n_clusters: int) -> float:
        ladder = np.geomspace(0.02, 20, 13).tolist()
        for rungs in ladder[:7], ladder[7:]:
            for rung, labels in zip(rungs, self.graph.communities(rungs, 1)[0], strict=True):
                if np.sum(np.bincount(labels) >= MINOR * len(labels) / n_clusters) >= n_clusters:
                    return rung
        return ladder[-1]

    def _voted(
        self,
        resolutions: Sequence[float],
        n_clusters: int | None = None,
        others: Sequence[np.ndarray] = (),
    ) -> Found | None:
        resamples = self.graph.communities(resolutions)
        if not (members := [labels for each in resamples for labels in each if labels.any()]):
            return None
        labels = consensus([*members, *others], n_clusters)
        refined = self.space.refined(labels)
        is_short = n_clusters and refined.max() < labels.max()
        return Found(labels if is_short else refined, "continuum", resamples)

    def _segments(self, count: int, structure: Structure | None = None) -> Found:
        space = self.space
        points = space.compact_points(count)
        labels, halves = segments.segments(
            points, space.keys, count, space.weighed_rows, space.fewest, space.earlier
        )
        refined = space.refined(labels)
        labels = labels if refined.max() < labels.max() else refined
        resamples = [[half] for half in halves]
        return Found(labels, structure or self._verdict(labels), resamples, is_compact=True)

    def _verdict(self, labels: np.ndarray) -> Structure:
        if not self.space.has_valleys:
            return "groups" if self.graph.separation(labels) > SEPARATE else "continuum"
        edges = self.graph.borders(labels)
        is_valley = valleys.valleys(self.space.points, labels, edges, self.space.is_odd) > 1
        np.fill_diagonal(edges, 0)
        return "groups" if edges[is_valley].sum() >= IN_VALLEYS * edges.sum() else "continuum"


def _as_certain(labels: np.ndarray) -> Found:
    return Found(labels, "groups", [[labels.clip(0)]], is_parted=True, is_settled=True)


def _agreement(voted: Found) -> float:
    members = (labels for each in voted.resamples for labels in each if labels.any())
    return float(np.mean([adjusted_rand(cross_counts(voted.labels, each)) for each in members]))
