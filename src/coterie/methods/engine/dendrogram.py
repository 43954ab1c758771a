"""What a default has learned: its looks, and the dendrogram over their micro-clusters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import field
from msgspec.structs import replace

from coterie.data.sketch import Sketch
from coterie.data.state import require, require_array
from coterie.data.table import BLOCK_CELLS
from coterie.data.vocabulary import Vocabulary
from coterie.kernels.agglomeration import cut
from coterie.kernels.groupby import cross_counts, looked_up
from coterie.kernels.threads import map_blocks
from coterie.methods.engine.looks import Look
from coterie.methods.interface import MicroClusters, Structure, Trend

PLAUSIBLE = 0.7  # the stability from which a level is listed; under 0.6 clusters dissolve


class Dendrogram[L: Look](MicroClusters):
    """A row that one look finds far goes to the next.

    Merge `i` joins the groups that hold micro-clusters `pairs[i]`. The nodes are the
    micro-clusters and then the merges.
    """

    looks: tuple[L, ...]
    pairs: np.ndarray  # int32 (micro-clusters - 1, 2)
    n_found: int  # the level that the verdict is about
    verdict: Structure | None  # None in a file of format 1, as are the two that follow
    node_stability: np.ndarray | None  # float32
    temperature: float | None  # the gap in affinity at which a cluster's odds are halved
    score: Trend
    left_out: dict[str, str] = {}  # noqa: RUF012 (the reason, by column)
    constants: dict[str, Vocabulary] = {}  # noqa: RUF012 (the value of each constant column)
    fewest: int = 1  # rows that each stored item and micro-cluster stands for
    rare_items: Sketch = field(default_factory=Sketch.empty)  # their counts, for updates
    keeps_far: bool = False  # every row that holds anything gets a cluster

    def __post_init__(self) -> None:
        count = self.n_micro_clusters
        require(1 <= self.n_found <= count, "a look, and a level of the dendrogram")
        require_array(self.pairs, np.int32, [count - 1, 2], low=0, high=count)
        require(not cut(self.pairs, 1).any(), "merges that form a tree")
        require(self.temperature is None or 1e-12 < self.temperature < 1e12, "a temperature")
        if self.node_stability is not None:
            require_array(self.node_stability, np.float32, [2 * count - 1], low=0, high=1.001)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each look's micro-clusters start, and last how many there are."""
        return np.cumsum([0, *map(len, self.looks)]).tolist()

    @property
    def n_micro_clusters(self) -> int:
        return self.offsets[-1]

    def label(self, rows: Any, cluster_of: np.ndarray) -> np.ndarray:
        return looked_up(cluster_of, self.assign(rows, to_hubs=self._keeps_hubs_whole(cluster_of)))

    def _keeps_hubs_whole(self, cluster_of: np.ndarray) -> bool:
        """If so, the micro-clusters of a hub need not be told apart."""
        look = self.looks[0]
        return np.array_equal(cluster_of[: len(look)], cluster_of[look.starts[look.hub_of]])

    def assign(self, rows: Any, keep_far: bool = False, to_hubs: bool = False) -> np.ndarray:
        keep_far |= self.keeps_far
        found = self.looks[0].assign(rows, keep_far and len(self.looks) == 1, to_hubs)
        later = [(look, at, False) for look, at in zip(self.looks, self.offsets, strict=False)][1:]
        if later and keep_far:
            later.append((self.looks[0], 0, True))
        for look, offset, is_last in later:
            if len(left := np.flatnonzero(found < 0)):
                places = look.assign(rows.take(left), is_last)
                found[left] = np.where(places < 0, -1, places + offset)
        return found

    @property
    def has_segments(self) -> bool:
        """Whether compact segments of a continuum were found."""
        return self.verdict == "continuum" and self.looks[0].n_hubs <= self.n_found

    def followed_by(self, other: Dendrogram[L]) -> Dendrogram[L]:
        """With a later look. Its clusters are small, so they are the first to join another."""
        count = self.n_micro_clusters
        inside, more_inside = count - self.n_found, other.n_micro_clusters - other.n_found
        firsts = count + np.unique(other.cut(other.n_found), return_index=True)[1]
        joins = np.column_stack([np.zeros_like(firsts), firsts])
        pairs = [other.pairs[:more_inside] + count, self.pairs[:inside], joins, self.pairs[inside:]]
        ours, theirs = np.asarray(self.node_stability), np.asarray(other.node_stability)
        groups = np.append(self.cut(self.n_found), -1)
        of_host = np.full(len(joins), np.asarray(self.stability(groups))[groups[0]])
        stability = [ours[:count], theirs[: other.n_micro_clusters + more_inside]]
        stability += [ours[count : count + inside], of_host, ours[count + inside :]]
        is_finer = self.score.clusters >= self.n_found
        return replace(
            self,
            looks=self.looks + other.looks,
            pairs=np.vstack(pairs).astype(np.int32),
            n_found=self.n_found + other.n_found,
            verdict="groups" if self.verdict == "none" else self.verdict,
            node_stability=np.concatenate(stability).astype(np.float32),
            score=replace(self.score, clusters=self.score.clusters + is_finer * other.n_found),
        )

    def cut(self, n_clusters: int) -> np.ndarray:
        return cut(self.pairs, n_clusters)

    @property
    def columns(self) -> Sequence[str] | None:
        needed = [look.columns for look in self.looks]
        return (
            None if needed[0] is None else list(dict.fromkeys(n for c in needed for n in c or ()))
        )

    @property
    def columns_left_out(self) -> dict[str, str]:
        return self.left_out

    @property
    def trend(self) -> Trend:
        return self.score

    @property
    def merges(self) -> np.ndarray:
        return self.pairs

    @property
    def levels(self) -> list[tuple[int, float]]:
        if self.verdict is None:
            return []
        pairs = zip(self.score.clusters.tolist(), self.score.scores.tolist(), strict=True)
        return [
            (count, score) for count, score in pairs if score >= PLAUSIBLE or count == self.n_found
        ]

    def structure(self, cluster_of: np.ndarray) -> Structure | None:
        """A cut through a group has no gap to show for it."""
        if self.verdict != "groups":
            return self.verdict
        found = self.cut(self.n_found)
        n_pieces = len(np.unique(found * np.int64(len(found) + 2) + cluster_of[:-1]))
        return "groups" if n_pieces == self.n_found else "continuum"

    def stability(self, cluster_of: np.ndarray) -> np.ndarray | None:
        """That of a cluster's node, or the mean over the nodes that were combined into it."""
        if self.node_stability is None:
            return None
        clusters, widths = cluster_of[:-1].tolist(), [1] * self.n_micro_clusters
        is_top = np.ones(len(self.node_stability), bool)
        for one, two in children(self.pairs):
            is_whole = clusters[one] == clusters[two] != -1
            clusters.append(clusters[one] if is_whole else -1)
            widths.append(widths[one] + widths[two])
            is_top[[one, two]] = not is_whole
        weights, owners = is_top * widths, np.array(clusters) + 1
        totals = np.bincount(owners, weights * self.node_stability)[1:]
        return totals / np.bincount(owners, weights)[1:].clip(1)

    def probabilities(self, rows: Any, cluster_of: np.ndarray) -> np.ndarray:
        if (temperature := self.temperature) is None:
            return super().probabilities(rows, cluster_of)
        look, n_clusters = self.looks[0], int(cluster_of.max()) + 1
        found = self.assign(rows, to_hubs=self._keeps_hubs_whole(cluster_of))
        of_hub = cross_counts(look.hub_of, cluster_of[: len(look)].clip(0)).argmax(axis=1)
        affinities, chances = look.affinities(rows), np.empty((len(rows), n_clusters), np.float32)

        def weigh_block(start: int, stop: int) -> None:
            labels, is_later = cluster_of[found[start:stop]], found[start:stop] >= len(look)
            gaps = cluster_gaps(affinities[start:stop], of_hub, n_clusters)
            odds = odds_of(gaps, temperature)
            # So that a row's own cluster wins a tie. A later look takes only rows far from all.
            odds *= np.float32(0.999) * ~is_later
            odds[labels, np.arange(len(labels))] = 1
            odds *= (labels >= 0) / odds.sum(axis=0)
            chances[start:stop] = odds.T

        map_blocks(weigh_block, len(rows), max(BLOCK_CELLS // look.n_hubs, 256))
        return chances


def cluster_gaps(affinities: np.ndarray, cluster_of_hub: np.ndarray, n_clusters: int) -> np.ndarray:
    """Clusters by rows: how far each cluster's best hub falls short of the best of all."""
    order = np.argsort(cluster_of_hub, kind="stable")
    clusters, firsts = np.unique(cluster_of_hub[order], return_index=True)
    best = affinities.T[order]
    if len(clusters) < len(order):
        best = np.maximum.reduceat(best, firsts)
    gaps = np.full((n_clusters, len(affinities)), np.inf, np.float32)
    gaps[clusters] = best.max(axis=0) - best
    return gaps


def odds_of(gaps: np.ndarray, temperature: float) -> np.ndarray:
    """A refit can move a whole border, so they fall far more slowly than those of a softmax."""
    return np.float32(temperature) / (gaps + np.float32(temperature))


def children(pairs: np.ndarray) -> list[tuple[int, int]]:
    """The two nodes that each merge joins."""
    parents, joined = list(range(2 * len(pairs) + 1)), []

    def top(node: int) -> int:
        while parents[node] != node:
            parents[node] = node = parents[parents[node]]
        return node

    for node, (one, two) in enumerate(pairs.tolist(), len(pairs) + 1):
        joined.append((top(one), top(two)))
        parents[joined[-1][0]] = parents[joined[-1][1]] = node
    return joined
