"""One neighbour search over a space, and the graphs that every step of the search shares."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from coterie.kernels.graph import Graph
from coterie.kernels.groupby import least_by
from coterie.kernels.neighbours import nearest_neighbours
from coterie.kernels.threads import thread_map
from coterie.methods.engine.agreement import entropy
from coterie.methods.engine.peaks import Density
from coterie.methods.engine.space import Space
from coterie.methods.engine.subsampling import uniform

MOST_NEIGHBOURS = 31
NEAR = 2 / 3  # of those, for densities and borders: more would reach across gaps
RESAMPLED_DEGREES = (2 / 3, 1 / 3, 1 / 2, 0.8)  # likewise, for each resample of the graph
KEPT = 0.8  # the share of the nodes that others may name as neighbours, in one resample


class Neighbourhoods:
    """Labels go in and out by row, though copies of a row may share a node."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.firsts, self.node_of = space.nodes
        self._keys = space.keys[self.firsts]
        self._graphs: dict[int, Graph] = {}

    @cached_property
    def widest(self) -> Density:
        count = len(self.firsts)
        degree = min(int(np.clip(1.5 * np.sqrt(count), 4, MOST_NEIGHBOURS)), count - 1)
        neighbours, distances = nearest_neighbours(self.space.points[self.firsts], degree)
        positions = self.space.positions[self.firsts]
        is_copy = positions[neighbours] == positions[:, None]
        if 0 < is_copy[:, 0].mean() < 0.5:  # a few copies are no peak in the rows around them
            usual = np.median(distances[~is_copy[:, 0], 0])
            distances = np.maximum(distances, usual * is_copy.any(axis=1, keepdims=True))
        return Density.of(neighbours, distances)

    @cached_property
    def density(self) -> Density:
        return self.widest.nearest(max(round(NEAR * self.widest.neighbours.shape[1]), 1))

    def communities(
        self, resolutions: Sequence[float], n_resamples: int = len(RESAMPLED_DEGREES)
    ) -> list[list[np.ndarray]]:
        """For each resample of the graph, its Louvain communities at each resolution."""

        def descend(seed: int) -> list[np.ndarray]:
            # The first level costs the most and hardly depends on the resolution, so all share it.
            graph, turns = self._resampled(seed), uniform(self._keys, 2 * seed + 1)
            order = np.argsort(turns)
            fine = graph.local_moves(np.arange(len(order)), max(resolutions), order)
            coarse, turns = graph.contracted(fine), least_by(fine, turns)
            found = (coarse.louvain(each, turns)[fine] for each in resolutions)
            moved = map(
                graph.local_moves, found, resolutions, [order] * len(resolutions), strict=True
            )
            return [labels[self.node_of] for labels in moved]

        return thread_map(descend, range(n_resamples))

    @cached_property
    def _candidates(self) -> np.ndarray:
        """The stand-ins of one micro-cluster would form a clique, so most go to the back."""
        neighbours, origins = self.widest.neighbours, self.space.origins[self.firsts]
        if origins.max() < 0 or not self.space.has_valleys:
            return neighbours
        is_fellow = (origins[neighbours] == origins[:, None]) & (origins[:, None] >= 0)
        is_fellow &= is_fellow.cumsum(axis=1) > 1
        return np.take_along_axis(neighbours, is_fellow.argsort(axis=1, kind="stable"), axis=1)

    def _resampled(self, seed: int) -> Graph:
        """The graph of a subsample. Nodes left out still name neighbours, and so get a label."""
        if seed not in self._graphs:
            neighbours = self._candidates
            degree = max(round(RESAMPLED_DEGREES[seed] * neighbours.shape[1]), 2)
            is_dropped = uniform(self._keys, 2 * seed + 2) > KEPT
            self._graphs[seed] = Graph.shared_neighbours(neighbours, degree, is_dropped)
        return self._graphs[seed]

    def borders(self, labels: np.ndarray, mutual: bool = False) -> np.ndarray:
        """The edges between each two clusters, and on the diagonal those inside each."""
        count, labels = int(labels.max()) + 1, labels[self.firsts]
        cells = (labels[:, None] * np.int64(count) + labels[self.density.neighbours]).ravel()
        if mutual:
            near = self.density
            cells = cells[(near.distances <= near.distances[:, -1][near.neighbours]).ravel()]
        edges = np.bincount(cells, minlength=count * count).reshape(count, count)
        return edges + edges.T

    def share_inside(self, labels: np.ndarray) -> float:
        """The share of edges that stay within clusters."""
        labels = labels[self.firsts]
        return float(np.mean(labels[:, None] == labels[self.density.neighbours]))

    def separation(self, labels: np.ndarray) -> float:
        """That share, from 0 at chance to 1: Cohen's kappa."""
        inside, labels = self.share_inside(labels), labels[self.firsts]
        chance = np.square(np.bincount(labels) / len(labels)).sum()
        return max(float((inside - chance) / (1 - chance + 1e-9)), 0.0)

    def merit(self, labels: np.ndarray, detail: float) -> float:
        """Separation alone always prefers two clusters, so it is weighed by their entropy."""
        return self.separation(labels) * entropy(np.bincount(labels)) ** detail
