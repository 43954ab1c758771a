"""Shared-neighbour graphs, and their Louvain communities (Blondel and others, 2008)."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.groupby import least_by, renumbered
from coterie.kernels.jit import lean_kernel

SWEEPS = 6  # of local moves at one level: later ones move hardly a node


class Graph(NamedTuple):
    """Lists of edges by node. Each edge is listed from both of its ends."""

    starts: np.ndarray  # int64
    ends: np.ndarray  # int32
    weights: np.ndarray  # float32
    degrees: np.ndarray  # float64: the sum of each node's weights, with any inside the node

    @classmethod
    def shared_neighbours(
        cls, candidates: np.ndarray, degree: int, is_dropped: np.ndarray | None = None
    ) -> Graph:
        """Each node's edges to its first candidates, weighted by the Jaccard index of their own.

        A dropped node is named only where too few others are left.
        """
        count = len(candidates)
        neighbours = np.empty((count, min(degree, candidates.shape[1])), np.int32)
        _choose(candidates, np.zeros(count, bool) if is_dropped is None else is_dropped, neighbours)
        degree = neighbours.shape[1]
        jaccard, mutual = np.empty((count, degree), np.float32), np.empty((count, degree), bool)
        _compare(neighbours, np.full(count, -1, np.int32), jaccard, mutual)
        sizes = np.bincount(neighbours[~mutual], minlength=count) + degree
        starts = np.concatenate([[0], np.cumsum(sizes)])
        edges = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        graph = cls(starts, *edges, np.zeros(count))
        _list_edges(neighbours, mutual, jaccard, starts[:-1].copy(), *graph[1:])
        return graph

    def local_moves(self, labels: np.ndarray, resolution: float, order: np.ndarray) -> np.ndarray:
        """Move each node in turn to the community that raises modularity most."""
        labels = labels.astype(np.int32)
        volumes = np.bincount(labels, self.degrees)
        scale, pulls = resolution / volumes.sum(), np.zeros_like(volumes)
        _move_nodes(*self, order, scale, volumes, pulls, np.ones(len(labels), bool), labels)
        return renumbered(labels)

    def contracted(self, labels: np.ndarray) -> Graph:
        """The graph with a node for each community."""
        count = int(labels.max()) + 1
        starts, pulls = np.zeros(count + 1, np.int64), np.zeros(count, np.float32)
        ends, weights = np.empty_like(self.ends), np.empty_like(self.weights)
        order = np.argsort(labels.astype(np.uint16) if count < 1 << 16 else labels, kind="stable")
        _contract(*self[:3], labels, order, pulls, starts, ends, weights)
        edges = slice(starts[-1])
        return Graph(starts, ends[edges], weights[edges], np.bincount(labels, self.degrees))

    def louvain(self, resolution: float, turns: np.ndarray) -> np.ndarray:
        """Each node's community, from 0. Nodes move in the order of their `turns`."""
        graph, labels = self, np.arange(len(self.degrees), dtype=np.int32)
        while True:
            count = len(graph.degrees)
            moved = graph.local_moves(np.arange(count), resolution, np.argsort(turns))
            if moved.max() + 1 == count:
                return labels
            graph, labels, turns = graph.contracted(moved), moved[labels], least_by(moved, turns)


@lean_kernel
def _choose(candidates: np.ndarray, is_dropped: np.ndarray, neighbours: np.ndarray) -> None:
    for node in range(len(candidates)):
        filled = 0
        for takes_dropped in (False, True):
            for other in candidates[node]:
                if filled < neighbours.shape[1] and is_dropped[other] == takes_dropped:
                    neighbours[node, filled] = other
                    filled += 1


@lean_kernel
def _compare(
    neighbours: np.ndarray, named_by: np.ndarray, jaccard: np.ndarray, mutual: np.ndarray
) -> None:
    """A node counts among its own neighbours."""
    degree = np.uint64(neighbours.shape[1])
    for node in range(len(neighbours)):
        named_by[node] = node
        for place in range(degree):
            named_by[np.uint32(neighbours[node, place])] = node
        for place in range(degree):
            other, shared, returned = np.uint32(neighbours[node, place]), 1, False
            for theirs in range(degree):
                shared += named_by[np.uint32(neighbours[other, theirs])] == node
                returned |= neighbours[other, theirs] == node
            jaccard[node, place] = shared / (2 * neighbours.shape[1] + 2 - shared)
            mutual[node, place] = returned


@lean_kernel
def _list_edges(
    neighbours: np.ndarray, mutual: np.ndarray, jaccard: np.ndarray,
    free: np.ndarray, ends: np.ndarray, weights: np.ndarray, degrees: np.ndarray,
) -> None:  # fmt: skip
    """List each node's own edges, then those that it does not return. `free` is where they go."""
    for is_own in (True, False):
        for node in range(len(neighbours)):
            for place in range(neighbours.shape[1]):
                if is_own or not mutual[node, place]:
                    other = np.int64(neighbours[node, place])
                    source, target = (node, other) if is_own else (other, node)
                    ends[free[source]], weights[free[source]] = target, jaccard[node, place]
                    degrees[source] += jaccard[node, place]
                    free[source] += 1


@lean_kernel
def _move_nodes(
    starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, degrees: np.ndarray,
    order: np.ndarray, scale: float, volumes: np.ndarray, pulls: np.ndarray,
    is_due: np.ndarray, labels: np.ndarray,
) -> None:  # fmt: skip
    """A node is visited again only once a neighbour has moved elsewhere, as in Leiden."""
    for _ in range(SWEEPS):
        for node in order:
            if not is_due[node]:
                continue
            is_due[node] = False
            first, stop = np.uint64(starts[node]), np.uint64(starts[node + 1])
            for edge in range(first, stop):
                pulls[np.uint32(labels[np.uint32(ends[edge])])] += weights[edge]
            own = best = np.uint32(labels[node])
            volumes[own] -= degrees[node]
            price = scale * degrees[node]
            top = pulls[own] - price * volumes[own]
            for edge in range(first, stop):
                group = np.uint32(labels[np.uint32(ends[edge])])
                gain = pulls[group] - price * volumes[group]
                if gain > top:
                    top, best = gain, group
                pulls[group] = 0
            labels[node] = best
            volumes[best] += degrees[node]
            for edge in range(first, stop if best != own else first):
                other = np.uint32(ends[edge])
                is_due[other] |= labels[other] != best


@lean_kernel
def _contract(
    starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, labels: np.ndarray,
    order: np.ndarray, pulls: np.ndarray,
    new_starts: np.ndarray, new_ends: np.ndarray, new_weights: np.ndarray,
) -> None:  # fmt: skip
    """`order` lists the nodes by community."""
    filled = 0
    for place in range(len(order)):
        node = order[place]
        own = labels[node]
        for edge in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            group = np.uint32(labels[np.uint32(ends[edge])])
            if group != own:
                if not pulls[group]:
                    new_ends[filled] = group
                    filled += 1
                pulls[group] += weights[edge]
        if place + 1 == len(order) or labels[order[place + 1]] != own:
            for edge in range(new_starts[own], filled):
                new_weights[edge], pulls[new_ends[edge]] = pulls[new_ends[edge]], 0
            new_starts[own + 1] = filled
