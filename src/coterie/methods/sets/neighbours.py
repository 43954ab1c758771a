"""The descent for bursty rows, such as documents and baskets, over a graph of near neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from coterie.kernels.jit import lean_kernel
from coterie.kernels.louvain import Adjacency
from coterie.kernels.threads import map_blocks
from coterie.kernels.topk import keep_smallest, padded_width
from coterie.methods.sets.levels import (
    ONE_BY_ONE,
    Descent,
    Level,
    cheapest_merges,
    relabelled,
    round_size,
)
from coterie.methods.sets.smoothing import Smoothing
from coterie.methods.sets.weighted import TINY, WeightedRows, entropy, renumbered

NEIGHBOURS = 30
FEWEST_PARTS = 6  # a row's neighbours are at most one in this many rows
COMMON = 0.2  # an item in a larger share of the rows says little, and would cost the most...
FEW_ROWS = 200  # ...unless that is fewer rows than this
LONG_ROW = 12  # items. In a shorter row one rare item would decide, so idf counts for less
BLOCK_ROWS = 32  # whose scores stay in cache
FIRST_RESOLUTION = 6  # of modularity, which then gives a few dozen groups or more
FIRST_PASSES = 3
RESOLUTION = 1.5  # above 1, so that large groups do not drain small ones
MOVES_BY_ITEMS = 24  # groups: finer levels skip these costly moves
MOST_CLUSTERS = 16  # leaves a round of those moves to settle before any level is scored
STRAY_LINK = 0.1  # added between all groups, so that those with no link merge smallest first
CRISP = 0.85  # separation from which the groups are as good as a mixture's

# A level's score is its separation times H^0.3 exp(-0.1 H), for entropy H. Separation alone
# always prefers two groups. This weight rises steeply at first, and peaks at 20 equal groups.
DETAIL, CROWDING = 0.3, 0.1
TOLERANCE = 0.02  # scores that differ by this share are about equally good


@dataclass(frozen=True)
class Neighbours:
    """A graph that links each row to those most like it."""

    rows: WeightedRows
    smoothing: Smoothing
    links: Adjacency

    @classmethod
    def of(cls, rows: WeightedRows, smoothing: Smoothing) -> Self:
        n_rows, matrix = len(rows), rows.matrix()
        squares = rows.idf() ** np.clip(2 * rows.length / LONG_ROW, 1, 2)
        squares *= np.diff(rows.item_starts) <= max(COMMON * n_rows, FEW_ROWS)
        scales = 1 / np.sqrt(matrix @ squares + TINY)
        # Long rows are a little like all others. Their usual cosine is taken off.
        totals = np.maximum(scales * (matrix @ (squares * (matrix.T @ scales))) - 1, 0)
        typical = totals / np.sqrt(totals.sum() + TINY)
        count = int(np.clip(n_rows // FEWEST_PARTS, 1, NEIGHBOURS))
        ends, strengths = np.zeros((n_rows, count), np.int32), np.zeros((n_rows, count), np.float32)
        squares, scales, typical = (each.astype(np.float32) for each in (squares, scales, typical))

        def search(start: int, stop: int) -> None:
            scores = np.zeros((stop - start, padded_width(n_rows)), np.float32)
            _compare(
                rows.starts, rows.indices, rows.item_starts, rows.item_rows,
                squares, scales, typical, start, scores,
            )  # fmt: skip
            keep_smallest(scores, ends[start:stop], strengths[start:stop])

        map_blocks(search, n_rows, BLOCK_ROWS)
        strengths = np.maximum(-strengths, 0)
        strengths *= (rows.weights / (strengths.mean(axis=1) + TINY))[:, None]
        entries = strengths.ravel(), ends.ravel(), np.arange(n_rows + 1) * count
        graph = sparse.csr_array(entries, (n_rows, n_rows))
        graph = graph + graph.T
        starts, degrees = graph.indptr.astype(np.int64), graph.sum(axis=1).astype(float)
        links = Adjacency(starts, graph.indices.astype(np.int32), graph.data, degrees)
        return cls(rows, smoothing, links)

    def descend(self, seed: int, stop_at: int) -> Descent:
        """Merge the groups with the most links for their size, and move rows after each round."""
        order = np.random.default_rng(seed).permutation(len(self.rows))
        labels = renumbered(np.where(self.links.degrees > 0, np.arange(len(order)), -1))
        labels = self.links.local_moves(labels, order, max(FIRST_RESOLUTION, stop_at), FIRST_PASSES)
        labels = renumbered(labels)
        levels: list[Level] = []
        by_items = False
        while True:
            links = self.links.between(labels)
            count, volumes = len(links), links.sum(axis=1) + TINY
            spread = entropy(volumes)
            # Until rows have moved by their items too, a level looks better than it is.
            is_scored = by_items and count <= max(MOST_CLUSTERS, stop_at)
            weight = spread**DETAIL * np.exp(-CROWDING * spread) if is_scored else TINY
            levels.append(Level(labels, count, _separation(links) * weight))
            if count <= max(stop_at, 2):
                return levels
            costs = np.outer(volumes, volumes) / (links + STRAY_LINK)
            labels = relabelled(labels, cheapest_merges(costs, round_size(count, stop_at))[0])
            moved = renumbered(self.links.local_moves(labels, order, RESOLUTION, 1))
            by_items = moved.max() < max(MOVES_BY_ITEMS, 2 * stop_at)
            moved = self.rows.moved(moved, self.smoothing, int(by_items))
            labels = moved if moved.max() + 1 >= max(stop_at, 2) else labels

    def is_crisp(self, level: Level) -> bool:
        return _separation(self.links.between(level.labels)) > CRISP


def central_level(descents: Sequence[Descent]) -> tuple[Level, Descent]:
    """The best level at the middle of the good ones. On a flat trend the very best is luck."""
    pairs = [(level, descent) for descent in descents for level in descent]
    scores = np.log([level.score + TINY**2 for level, _ in pairs])
    sizes = np.log([level.count for level, _ in pairs])
    distances = abs(sizes - np.average(sizes, weights=np.exp((scores - scores.max()) / TOLERANCE)))
    is_central = distances <= distances.min() + 1 / ONE_BY_ONE
    return pairs[np.where(is_central, scores, -np.inf).argmax()]


def _separation(links: np.ndarray) -> float:
    """The share of links that stay within groups, from 0 at chance to 1: Cohen's kappa."""
    volumes = links.sum(axis=1) / links.sum()
    chance = volumes @ volumes
    return max(0.0, float((np.trace(links) / links.sum() - chance) / (1 - chance + TINY)))


@lean_kernel
def _compare(
    starts: np.ndarray, indices: np.ndarray, item_starts: np.ndarray, item_rows: np.ndarray,
    squares: np.ndarray, scales: np.ndarray, typical: np.ndarray, first: int, scores: np.ndarray,
) -> None:  # fmt: skip
    """Score each pair by what is typical of both rows less their cosine. Links are under zero."""
    for place in range(len(scores)):
        row, products = first + place, scores[place]
        for cell in range(starts[row], starts[row + 1]):
            item = indices[cell]
            square = squares[item]
            if square > 0:
                for entry in range(np.uint64(item_starts[item]), np.uint64(item_starts[item + 1])):
                    products[np.uint32(item_rows[entry])] += square
        products[row] = 0
        scale, usual = scales[row], typical[row]
        for other in range(len(scales)):
            products[other] = typical[other] * usual - products[other] * scales[other] * scale
        products[len(scales) :] = np.inf
