"""The first phase of the Louvain method (Blondel and others, 2008), which both defaults use."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import lean_kernel


class Adjacency(NamedTuple):
    """A graph as lists of edges by row. Each edge is listed from both of its ends."""

    starts: np.ndarray  # int64
    ends: np.ndarray  # int32
    strengths: np.ndarray  # float32
    degrees: np.ndarray  # float64: the sum of each row's strengths

    def local_moves(
        self, labels: np.ndarray, order: np.ndarray, resolution: float, passes: int
    ) -> np.ndarray:
        """Move each row in turn to the group that raises modularity most. A row of -1 stays."""
        labels = labels.astype(np.int32)
        volumes = np.bincount(labels + 1, self.degrees)[1:]
        scale, pulls = resolution / self.degrees.sum(), np.zeros_like(volumes)
        for _ in range(passes):
            if not _follow(*self, order, scale, volumes, pulls, labels):
                break
        return labels

    def between(self, labels: np.ndarray) -> np.ndarray:
        """The strength of the edges between each two groups."""
        totals = np.zeros((labels.max() + 1,) * 2)
        _add_edges(self.starts, self.ends, self.strengths, labels, totals)
        return totals


@lean_kernel
def _follow(
    starts: np.ndarray, ends: np.ndarray, strengths: np.ndarray, degrees: np.ndarray,
    order: np.ndarray, scale: float, volumes: np.ndarray, pulls: np.ndarray, labels: np.ndarray,
) -> bool:  # fmt: skip
    """One pass. Returns whether any row moved."""
    moved = False
    for row in order:
        if labels[row] < 0:
            continue
        first, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        for edge in range(first, stop):
            label = labels[np.uint32(ends[edge])]
            if label >= 0:
                pulls[np.uint32(label)] += strengths[edge]
        own = best = np.uint32(labels[row])
        volumes[own] -= degrees[row]
        price = scale * degrees[row]
        top = pulls[own] - price * volumes[own]
        for edge in range(first, stop):
            label = labels[np.uint32(ends[edge])]
            if label >= 0:
                group = np.uint32(label)
                gain = pulls[group] - price * volumes[group]
                if pulls[group] > 0 and gain > top:
                    top, best = gain, group
                pulls[group] = 0
        labels[row] = best
        volumes[best] += degrees[row]
        moved |= best != own
    return moved


@lean_kernel
def _add_edges(
    starts: np.ndarray, ends: np.ndarray, strengths: np.ndarray, labels: np.ndarray,
    totals: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(labels)):
        for edge in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            group = labels[np.uint32(ends[edge])]
            if group >= 0 and labels[row] >= 0:
                totals[np.uint32(labels[row]), np.uint32(group)] += strengths[edge]
